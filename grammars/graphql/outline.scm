(comment) @comment
(description) @annotation

(object_type_definition (description)? @doc (name) @name) @definition.class
(interface_type_definition (description)? @doc (name) @name) @definition.interface
(input_object_type_definition (description)? @doc (name) @name) @definition.struct
(enum_type_definition (description)? @doc (name) @name) @definition.enum
(union_type_definition (description)? @doc (name) @name) @definition.type
(scalar_type_definition (description)? @doc (name) @name) @definition.type
(directive_definition (description)? @doc (name) @name) @definition.macro
(object_type_extension (name) @name) @extension
(interface_type_extension (name) @name) @extension
(input_object_type_extension (name) @name) @extension
(enum_type_extension (name) @name) @extension
(field_definition (description)? @doc (name) @name) @definition.field
(input_fields_definition (input_value_definition (description)? @doc (name) @name) @definition.field)
(enum_value_definition (description)? @doc (enum_value) @name) @definition.constant
(operation_definition (name) @name (selection_set) @body) @definition.function
(fragment_definition (fragment_name) @name (selection_set) @body) @definition.function

(implements_interfaces (named_type) @implements)
(fragment_spread (fragment_name) @call)
(field (name) @reference.member)
(directive (name) @reference)
((named_type) @reference (#not-match? @reference "^(Int|Float|String|Boolean|ID)$"))
