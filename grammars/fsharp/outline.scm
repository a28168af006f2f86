[(line_comment) (block_comment)] @comment
(attributes) @annotation

(namespace name: (long_identifier) @module)
(named_module name: (long_identifier) @module)
(import_decl (long_identifier) @import)

(module_defn (identifier) @name) @definition.namespace
(record_type_defn (type_name type_name: (_) @name)) @definition.struct
(union_type_defn (type_name type_name: (_) @name)) @definition.enum
(enum_type_defn (type_name type_name: (_) @name)) @definition.enum
(anon_type_defn (type_name type_name: (_) @name)) @definition.class
(interface_type_defn (type_name type_name: (_) @name)) @definition.interface
(type_abbrev_defn (type_name type_name: (_) @name)) @definition.type
(type_extension (type_name type_name: (_) @name)) @extension
(exception_definition exception_name: (_) @name) @definition.class
(record_field . (identifier) @name) @definition.field
; `type Count = int` is parsed as a union.
((union_type_case (identifier) @name) @definition.constant (#match? @name "^[A-Z]"))
(enum_type_case (identifier) @name) @definition.constant
(member_defn (method_or_prop_defn name: (property_or_ident (identifier) @name .))) @definition.method
(member_defn (member_signature (identifier) @name)) @definition.method
(function_or_value_defn (function_declaration_left (identifier) @name)) @definition.function
(function_or_value_defn (value_declaration_left (identifier_pattern . (long_identifier_or_op) @name))) @definition.variable

(fun_expression) @scope
(argument_patterns (long_identifier (identifier) @local))
((identifier_pattern (long_identifier_or_op (identifier) @local)) (#match? @local "^[a-z]"))
(property_or_ident instance: (identifier) @local)
(value_declaration_left (identifier_pattern (long_identifier_or_op (identifier) @ignore)))

(class_inherits_decl (simple_type (long_identifier (identifier) @extends .)))
(interface_implementation (simple_type (long_identifier (identifier) @implements .)))
(application_expression
  . [(long_identifier_or_op [(identifier) @call (long_identifier (identifier) @call.qualified .)])
     (dot_expression field: (long_identifier_or_op (identifier) @call.member))])
(long_identifier (identifier) . (identifier) @reference.qualified)
(identifier) @reference
