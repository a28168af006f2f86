(comment) @comment

(source_statement file: (_) @import.path)

(function_definition
  (function_declaration
    name: [(identifier) @name (scoped_identifier (identifier) @name) (field_expression value: (_) @qualifier field: (_) @name)]) @head) @definition.function
(command_statement name: (_) @name) @definition.macro
((script_file (let_statement . (scoped_identifier (scope) @_scope (identifier) @name)) @definition.variable) (#any-of? @_scope "g:" "s:"))

(call_expression function: [(identifier) @call (scoped_identifier (identifier) @call) (field_expression field: (_) @call.qualified)])
(user_command (command_name) @call)
((scoped_identifier (scope) @_scope (identifier) @reference) (#any-of? @_scope "g:" "s:"))
