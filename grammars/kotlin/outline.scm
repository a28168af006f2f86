[(line_comment) (multiline_comment)] @comment
(annotation) @annotation

(package_header (identifier) @module)
(import_header (identifier) @import (wildcard_import))
(import_header (identifier (simple_identifier) @import.name .) @import . (import_alias (type_identifier) @import.alias))
((import_header (identifier (simple_identifier) @import.name .) @import) @_header (#not-match? @_header "^[^\n]*[.][*]"))
(import_header (identifier) @ignore (wildcard_import))

(class_declaration "interface" (type_identifier) @name (class_body)? @body) @definition.interface
(class_declaration (type_identifier) @name (enum_class_body) @body) @definition.enum
(class_declaration (type_identifier) @name (class_body)? @body) @definition.class
(object_declaration (type_identifier) @name (class_body)? @body) @definition.class
(companion_object (type_identifier) @name (class_body)? @body) @definition.class
(type_alias (type_identifier) @name) @definition.type
(enum_entry (simple_identifier) @name) @definition.constant
(secondary_constructor "constructor" @name (function_value_parameters) @head) @definition.constructor
(class_body (function_declaration (simple_identifier) @name (function_body)? @body) @definition.method)
(source_file
  (function_declaration
    receiver: (receiver_type [(user_type (type_identifier) @qualifier) (nullable_type (user_type (type_identifier) @qualifier))])
    (simple_identifier) @name
    (function_body)? @body) @definition.method)
(function_declaration (simple_identifier) @name (function_body)? @body) @definition.function
(class_parameter (binding_pattern_kind) (simple_identifier) @name) @definition.property
(class_body (property_declaration (variable_declaration (simple_identifier) @name)) @definition.property)
(enum_class_body (property_declaration (variable_declaration (simple_identifier) @name)) @definition.property)
(source_file (property_declaration (receiver_type) (variable_declaration (simple_identifier) @name)) @definition.property)
(source_file (property_declaration (variable_declaration (simple_identifier) @name)) @definition.variable)

; A variable hides a function of its name only if it can be called.
[(lambda_literal) (anonymous_initializer) (getter) (setter) (object_literal) (for_statement)] @scope
(parameter (simple_identifier) @local [(function_type) (nullable_type (parenthesized_type (function_type)))])
(property_declaration (variable_declaration (simple_identifier) @local) (lambda_literal))
(parameter (simple_identifier) @local.value)
(class_parameter (simple_identifier) @local.value)
(variable_declaration (simple_identifier) @local.value)
(catch_block (simple_identifier) @local.value)
(type_parameter (type_identifier) @local.value)
(value_argument (simple_identifier) @ignore . "=")
((simple_identifier) @ignore (#eq? @ignore "it"))

(delegation_specifier (constructor_invocation (user_type (type_identifier) @extends . (type_arguments)? .)))
(delegation_specifier (user_type (type_identifier) @implements . (type_arguments)? .))
(explicit_delegation (user_type (type_identifier) @implements . (type_arguments)? .))
(call_expression . (simple_identifier) @call)
(call_expression . (navigation_expression (navigation_suffix (simple_identifier) @call.qualified)))
; `1 + f<T>()` is parsed as a call of the sum.
(call_expression . (_ [(simple_identifier) @call (navigation_expression (navigation_suffix (simple_identifier) @call.qualified))] .))
(infix_expression . (_) . (simple_identifier) @call.member)
(navigation_suffix (simple_identifier) @reference.qualified)
(callable_reference (simple_identifier) @reference.qualified)
[(simple_identifier) (type_identifier) (interpolated_identifier)] @reference
