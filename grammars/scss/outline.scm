[(comment) (js_comment)] @comment

(use_statement (string_value) @import)
(forward_statement (string_value) @import)
(import_statement (string_value) @import)

(mixin_statement name: (_) @name (block) @body) @definition.macro
(function_statement name: (_) @name (block) @body) @definition.function
((stylesheet (declaration (property_name) @name) @definition.variable) (#match? @name "^[$]"))

(parameter (variable) @local.value)
((declaration (property_name) @local.value) (#match? @local.value "^[$]"))

(include_statement (identifier) @call)
(call_expression (function_name) @call)
(variable) @reference
