[(comment) (multiline_comment)] @comment
(attribute) @annotation

(import_declaration (identifier) @import)

(class_declaration declaration_kind: "extension" name: (_) @name) @extension
(class_declaration declaration_kind: "struct" name: (type_identifier) @name) @definition.struct
(class_declaration declaration_kind: "enum" name: (type_identifier) @name) @definition.enum
(class_declaration name: (type_identifier) @name) @definition.class
(protocol_declaration name: (type_identifier) @name) @definition.interface
(typealias_declaration "typealias" . (type_identifier) @name) @definition.type
(associatedtype_declaration "associatedtype" . (type_identifier) @name) @definition.type
(enum_entry name: (simple_identifier) @name) @definition.constant
(init_declaration "init" @name) @definition.constructor
(deinit_declaration "deinit" @name) @definition.method
(subscript_declaration "subscript" @name (computed_property) @body) @definition.method
(function_declaration "func" . _ @name) @definition.function
(protocol_function_declaration "func" . _ @name) @definition.method
(protocol_property_declaration (pattern (simple_identifier) @name)) @definition.property
(_ body: (_ (property_declaration (pattern (simple_identifier) @name) (computed_property)? @body) @definition.property))
(source_file (property_declaration (pattern (simple_identifier) @name)) @definition.variable)

; A variable hides a function of its name only if it can be called.
[(lambda_literal) (computed_property) (for_statement)] @scope
(parameter external_name: (simple_identifier) @ignore)
(parameter name: (simple_identifier) @local (function_type))
(property_declaration (pattern (simple_identifier) @local) value: (lambda_literal))
(parameter name: (simple_identifier) @local.value)
(lambda_parameter (simple_identifier) @local.value)
(_ bound_identifier: (simple_identifier) @local.value)
(type_parameter . (type_identifier) @local.value)
(value_argument_label) @ignore
((simple_identifier) @ignore (#match? @ignore "^([$][0-9]+|defer|self)$"))

(inheritance_specifier (user_type (type_identifier) @extends . (type_arguments)? .))
; Indexing is parsed as a call too, and `1 + f()` as a call of the sum.
(call_expression . (simple_identifier) @call . (call_suffix . [(value_arguments "(") (lambda_literal)]))
(call_expression
  . [(_ suffix: (navigation_suffix (simple_identifier) @call.qualified))
     (_ operation: "." (simple_identifier) @call.qualified)
     (_ rhs: [(simple_identifier) @call (_ suffix: (navigation_suffix (simple_identifier) @call.qualified))])
     (_ operation: _ target: (simple_identifier) @call)]
  . (call_suffix . [(value_arguments "(") (lambda_literal)]))
(constructor_expression (user_type (type_identifier) @call . (type_arguments)? .))
(navigation_suffix (simple_identifier) @reference.qualified)
(_ operation: "." (simple_identifier) @reference.qualified)
[(simple_identifier) (type_identifier)] @reference
