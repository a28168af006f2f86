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
(module
  (variable_declaration
    declarator: [(identifier) @name (_ . (identifier) @name) (_ . (_ . (identifier) @name))]) @definition.variable)
(derived_type_definition
  (variable_declaration
    declarator: [(identifier) @name (_ . (identifier) @name) (_ . (_ . (identifier) @name))]) @definition.field)

; Indexing looks just like a call, so a declared array hides calls. A plain name may be that of a function.
((variable_declaration (type_qualifier) @_array declarator: (identifier) @local) (#match? @_array "(?i)^dimension"))
(sized_declarator . (identifier) @local)
(variable_declaration declarator: [(identifier) @local.value (init_declarator . (identifier) @local.value)])

(base_type_specifier (identifier) @extends)
(subroutine_call subroutine: [(identifier) @call (derived_type_member_expression (type_member) @call.member)])
(call_expression . [(identifier) @call (derived_type_member_expression (type_member) @call.member)])
(type_member) @reference.member
(parameters) @ignore
[(identifier) (type_name) (method_name)] @reference
