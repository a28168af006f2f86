[(comment) (documentation_comment)] @comment
(annotation) @annotation

(import_specification (configurable_uri (uri) @import.path) (identifier)? @import.alias)
(library_export (configurable_uri (uri) @import.path))
(part_directive (uri) @import.path)

(class_definition name: (identifier) @name) @definition.class
(mixin_declaration (identifier) @name (class_body) @body) @definition.trait
(enum_declaration name: (identifier) @name) @definition.enum
(enum_constant name: (identifier) @name) @definition.constant
(extension_declaration class: (type_identifier) @name) @extension
(extension_type_declaration name: (identifier) @name) @definition.class
(type_alias (type_identifier) @name . ["=" (type_parameters) (formal_parameter_list)]) @definition.type

; A body is the sibling of its signature. A named constructor is called as a static method is.
((method_signature
   [(function_signature name: (identifier) @name)
    (setter_signature name: (identifier) @name)
    (operator_signature "operator" . _ @name)
    (constructor_signature "." . (identifier) @name)
    (factory_constructor_signature "." . (identifier) @name)]) @definition.method
 . (function_body) @body)
((method_signature (getter_signature name: (identifier) @name)) @definition.property . (function_body) @body)
((method_signature
   [(constructor_signature (identifier) @name . (formal_parameter_list) @head)
    (factory_constructor_signature (identifier) @name . (formal_parameter_list) @head)]) @definition.constructor
 . (function_body) @body)
(declaration
  [(function_signature name: (identifier) @name)
   (setter_signature name: (identifier) @name)
   (constructor_signature "." . (identifier) @name)
   (constant_constructor_signature "." . (identifier) @name)
   (redirecting_factory_constructor_signature "." . (identifier) @name . (formal_parameter_list))] @head) @definition.method
(declaration (getter_signature name: (identifier) @name)) @definition.property
(declaration
  [(constructor_signature (identifier) @name . (formal_parameter_list))
   (constant_constructor_signature (identifier) @name . (formal_parameter_list))] @head) @definition.constructor
([(function_signature name: (identifier) @name)
  (getter_signature name: (identifier) @name)
  (setter_signature name: (identifier) @name)] @definition.function
 . (function_body) @body)
(declaration (initialized_identifier_list (initialized_identifier . (identifier) @name))) @definition.field
(declaration (static_final_declaration_list (static_final_declaration . (identifier) @name))) @definition.constant
(program (initialized_identifier_list (initialized_identifier . (identifier) @name) @definition.variable))
(program (static_final_declaration_list (static_final_declaration . (identifier) @name) @definition.constant))

(function_expression) @scope
(formal_parameter (identifier) @local)
(initialized_variable_definition name: (identifier) @local)
(_ name: (identifier) @local . "in")
(type_parameter . (type_identifier) @local)
(label) @ignore
(extension_declaration name: (identifier) @ignore)
(constructor_signature (identifier) @ignore . ".")

(superclass (type_identifier) @extends)
(mixins (type_identifier) @extends)
(interfaces (type_identifier) @implements)
((identifier) @call . (selector (argument_part)))
((selector [(unconditional_assignable_selector (identifier) @call.qualified)
            (conditional_assignable_selector (identifier) @call.qualified)])
 . (selector (argument_part)))
((unconditional_assignable_selector (identifier) @call.member) . [(argument_part) (selector (argument_part))])
((cascade_selector (identifier) @call.member) . (argument_part))
(new_expression [(type_identifier) (identifier)] @call.qualified . (type_arguments)? . (arguments))
(constructor_invocation (identifier) @call.qualified)
(const_object_expression [(type_identifier) (identifier)] @call.qualified . (type_arguments)? . (arguments))
(unconditional_assignable_selector (identifier) @reference.qualified)
(conditional_assignable_selector (identifier) @reference.qualified)
(cascade_selector (identifier) @reference.member)
[(identifier) (type_identifier)] @reference
