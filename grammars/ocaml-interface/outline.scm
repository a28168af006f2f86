(comment) @comment

(open_module module: (module_path) @import)

(module_binding (module_name) @name) @definition.namespace
(module_type_definition (module_type_name) @name) @definition.interface
(type_binding name: (type_constructor) @name) @definition.type
(constructor_declaration (constructor_name) @name) @definition.constant
(field_declaration (field_name) @name) @definition.field
(class_binding (class_name) @name) @definition.class
(method_specification (method_name) @name) @definition.method
(external (value_name) @name) @definition.function
; Here a doc comment usually follows.
((value_specification [(value_name) (parenthesized_operator)] @name (function_type) @head) @definition.function
 . (comment)? @doc)
((value_specification (value_name) @name) @definition.variable . (comment)? @doc)

(module_name) @reference.qualified
[(type_constructor) (module_type_name)] @reference
