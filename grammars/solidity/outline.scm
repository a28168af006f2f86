(comment) @comment

(import_directive import_name: (identifier) @import.name source: (string) @import.path)
(import_directive !import_name source: (string) @import.path)

(contract_declaration name: (_) @name) @definition.class
(library_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(struct_declaration name: (_) @name) @definition.struct
(struct_member name: (_) @name) @definition.field
(enum_declaration name: (_) @name) @definition.enum
(enum_value) @name @definition.constant
(event_definition name: (_) @name) @definition.type
(error_declaration name: (_) @name) @definition.type
(user_defined_type_definition name: (_) @name) @definition.type
(function_definition name: (_) @name) @definition.function
(modifier_definition name: (_) @name) @definition.method
(constructor_definition "constructor" @name) @definition.constructor
(fallback_receive_definition ["fallback" "receive"] @name) @definition.method
(state_variable_declaration name: (_) @name) @definition.field
(constant_variable_declaration name: (_) @name) @definition.constant

(parameter name: (_) @local)
(event_parameter name: (_) @local)
(error_parameter name: (_) @local)
(variable_declaration name: (_) @local)
((identifier) @ignore (#any-of? @ignore "_" "this" "super" "msg" "block" "abi" "require" "assert"))

(inheritance_specifier (user_defined_type (identifier) @extends .))
(call_expression
  function: (expression [(identifier) @call
                         (member_expression property: (_) @call.qualified)
                         (new_expression (type_name (user_defined_type (identifier) @call .)))]))
(modifier_invocation (identifier) @call)
(emit_statement name: (expression [(identifier) @call (member_expression property: (_) @call.qualified)]))
(revert_statement error: (expression [(identifier) @call (member_expression property: (_) @call.qualified)]))
(member_expression property: (_) @reference.qualified)
(identifier) @reference
