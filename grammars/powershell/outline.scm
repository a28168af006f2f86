(comment) @comment

(command (command_invokation_operator ".") command_name: (command_name_expr) @import.path)
((command command_name: (command_name) @_import (command_elements . (command_argument_sep) . (generic_token) @import))
 (#match? @_import "(?i)^import-module$"))

((function_statement (function_name) @name) @definition.function (#set! part "^(?:\\w+:)?(.*)"))
(class_statement . (simple_name) @name) @definition.class
(class_method_definition (simple_name) @name) @definition.method
((class_property_definition (variable) @name) @definition.field (#set! part "[$](.*)"))
(enum_statement (simple_name) @name) @definition.enum
(enum_member (simple_name) @name) @definition.constant

(class_statement (simple_name) @extends)
(command command_name: (command_name) @call)
(invokation_expression (member_name (simple_name) @call.member))
(member_access (member_name (simple_name) @reference.member))
(type_name (type_identifier) @reference .)
