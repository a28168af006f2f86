[(line_comment) (block_comment)] @comment
(source_file (string_literal) @comment @doc)
(block (string_literal) @comment @doc)

(using_statement [(identifier) (import_path)] @import)
(import_statement [(identifier) (import_path)] @import)
(selected_import . (_) @import (identifier) @import.name)
((call_expression . (identifier) @_include . (argument_list . (string_literal) @import.path)) (#eq? @_include "include"))

(module_definition name: (_) @name) @definition.namespace
(struct_definition
  (type_head [(identifier) @name (parametrized_type_expression . (identifier) @name)
              (binary_expression . [(identifier) @name (parametrized_type_expression . (identifier) @name)])])) @definition.struct
(abstract_definition
  (type_head [(identifier) @name (parametrized_type_expression . (identifier) @name)
              (binary_expression . [(identifier) @name (parametrized_type_expression . (identifier) @name)])])) @definition.interface
(struct_definition (block [(identifier) @name (typed_expression . (identifier) @name)] @definition.field))
(macro_definition (signature (call_expression . (identifier) @name)) @head) @definition.macro
(function_definition
  (signature
    [(identifier) @name
     (call_expression . [(identifier) @name (field_expression value: (_) @qualifier (identifier) @name .)])
     (_ . (call_expression . [(identifier) @name (field_expression value: (_) @qualifier (identifier) @name .)]))
     (where_expression . (typed_expression . (call_expression . [(identifier) @name (field_expression value: (_) @qualifier (identifier) @name .)])))]) @head) @definition.function
(assignment
  . [(call_expression . [(identifier) @name (field_expression value: (_) @qualifier (identifier) @name .)])
     (where_expression . (call_expression . [(identifier) @name (field_expression value: (_) @qualifier (identifier) @name .)]))
     (typed_expression . (call_expression . (identifier) @name))] @head) @definition.function
(const_statement (assignment . (identifier) @name)) @definition.constant

[(arrow_function_expression) (do_clause) (for_statement)] @scope
(signature (call_expression (argument_list [(identifier) @local (_ . (identifier) @local)])))
(signature (_ . (call_expression (argument_list [(identifier) @local (_ . (identifier) @local)]))))
(assignment . (call_expression (argument_list [(identifier) @local (_ . (identifier) @local)])))
(block (assignment . (identifier) @local))
(for_binding . (identifier) @local)

(type_head (binary_expression (operator) . [(identifier) @extends (parametrized_type_expression . (identifier) @extends)]))
(call_expression . [(identifier) @call (field_expression (identifier) @call.qualified .) (parametrized_type_expression . (identifier) @call)])
(broadcast_call_expression . (identifier) @call)
(macro_identifier (identifier) @call)
(field_expression (_) . (identifier) @reference.qualified)
(identifier) @reference
