(comment) @comment

(include_statement (string) @import.path)

(struct_definition . (identifier) @name) @definition.struct
(union_definition . (identifier) @name) @definition.struct
(exception_definition (identifier) @name) @definition.struct
(enum_definition . (identifier) @name) @definition.enum
(enum_definition (identifier) @name @definition.constant)
(typedef_definition (typedef_identifier) @name) @definition.type
(const_definition (type) . (identifier) @name) @definition.constant
(service_definition . (identifier) @name) @definition.interface
(function_definition (identifier) @name (parameters) @head) @definition.method
(field (type) . (identifier) @name) @definition.field

(service_definition "extends" (identifier) @extends)
(type (identifier) @reference .)
