(comment) @comment

((command name: (command_name) @_source . argument: (_) @import.path) (#any-of? @_source "source" "."))

(function_definition name: (word) @name) @definition.function
(program (variable_assignment name: (variable_name) @name) @definition.variable)
(program (declaration_command (variable_assignment name: (variable_name) @name)) @definition.variable)

(declaration_command ["local" "declare" "typeset"] [(variable_name) @local.value (variable_assignment name: (variable_name) @local.value)])
(for_statement variable: (variable_name) @local.value)

((command_name (word) @call)
 (#not-match? @call "^([.]|:|source|return|exit|break|continue|shift|set|eval|exec|true|false|echo|printf)$"))
((command name: (command_name) @_trap . argument: (word) @reference) (#eq? @_trap "trap"))
((variable_name) @reference (#match? @reference "^\\D"))
