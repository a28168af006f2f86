(comment) @comment

(package (full_ident) @module)
(import path: (string) @import.path)

(message (message_name) @name (message_body) @body) @definition.struct
(enum (enum_name) @name (enum_body) @body) @definition.enum
(service (service_name) @name @head) @definition.interface
(rpc (rpc_name) @name) @definition.method
(enum_field . (identifier) @name) @definition.constant
(field (identifier) @name) @definition.field
(map_field (identifier) @name) @definition.field
(oneof_field (identifier) @name) @definition.field

(message_or_enum_type (identifier) @reference .)
