(comment) @comment

(use_statement (module_name) @import (included_items (identifier) @import.name))
(use_statement (module_name) @import .)
(include_statement path: (_) @import.path)

(module (module_statement (name) @name)) @definition.namespace
(submodule (submodule_statement (name) @name)) @definition.namespace
(program (program_statement (name) @name)) @definition.function
(subroutine (subroutine_statement name: (_) @name) @head) @definition.function
(function (function_statement name: (_) @name) @head) @definition.function
(module_procedure (module_procedure_statement name: (_) @name)) @definition.function
(interface (interface_statement (name) @name)) @definition.function
(derived_type_definition (derived_type_statement (type_name) @name)) @definition.struct
(procedure_statement declarator: [(binding (binding_name) @name) (method_name) @name]) @definition.method
; Indexing looks just like a call, so every declared array is a local.
(variable_declaration
  declarator: [(identifier) @name (sized_declarator . (identifier) @name)
               (init_declarator left: [(identifier) @name (sized_declarator . (identifier) @name)])]) @definition.variable

(base_type_specifier (identifier) @extends)
(subroutine_call subroutine: [(identifier) @call (derived_type_member_expression (type_member) @call.member)])
(call_expression . [(identifier) @call (derived_type_member_expression (type_member) @call.member)])
(type_member) @reference.member
(parameters) @ignore
[(identifier) (type_name) (method_name)] @reference
