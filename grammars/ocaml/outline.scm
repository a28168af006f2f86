(comment) @comment

(open_module module: (module_path) @import)

(module_binding (module_name) @name) @definition.namespace
(module_type_definition (module_type_name) @name) @definition.interface
(type_binding name: (type_constructor) @name) @definition.type
(constructor_declaration (constructor_name) @name) @definition.constant
(field_declaration (field_name) @name) @definition.field
(class_binding (class_name) @name) @definition.class
(method_definition (method_name) @name) @definition.method
(external (value_name) @name) @definition.function
(value_specification (value_name) @name) @definition.function
(let_expression (value_definition (let_binding pattern: (value_name) @local)))
(let_binding pattern: [(value_name) (parenthesized_operator)] @name . (parameter)) @definition.function
(let_binding pattern: (value_name) @name body: [(fun_expression) (function_expression)]) @definition.function
(let_binding pattern: (value_name) @name) @definition.variable

[(fun_expression) (match_case) (let_expression)] @scope
(value_pattern) @local

(inheritance_definition (class_path (class_name) @extends))
(application_expression function: (value_path . (value_name) @call))
(application_expression function: (value_path (module_path) (value_name) @call.qualified))
(method_invocation (method_name) @call.member)
(value_path (module_path) (value_name) @reference.qualified)
(module_name) @reference.qualified
(field_name) @reference.member
[(value_name) (type_constructor) (constructor_name) (class_name) (module_type_name)] @reference
