[(comment) (statement_comment)] @comment
(attribute) @annotation

(import module: (module) @import)

(function name: (_) @name) @definition.function
(type_definition (type_name name: (_) @name)) @definition.enum
(data_constructor name: (_) @name) @definition.constant
(type_alias (type_name name: (_) @name)) @definition.type
(constant name: (_) @name) @definition.constant

[(anonymous_function) (case_clause)] @scope
(function_parameter name: (identifier) @local)
(let pattern: (identifier) @local.value)
(use_assignment (identifier) @local.value)

(function_call function: [(identifier) @call (field_access field: (_) @call.qualified)])
(binary_expression "|>" right: [(identifier) @call (field_access field: (_) @call.qualified)])
(field_access field: (_) @reference.qualified)
[(identifier) (type_identifier) (constructor_name)] @reference
