[(line_comment) (bracket_comment)] @comment

((normal_command (identifier) @_command (argument_list . (argument) @import.path)) (#match? @_command "(?i)^include$"))
((normal_command (identifier) @_command (argument_list . (argument) @import)) (#match? @_command "(?i)^(find_package|add_subdirectory)$"))

(function_def (function_command (argument_list . (argument) @name)) @head) @definition.function
(macro_def (macro_command (argument_list . (argument) @name)) @head) @definition.macro
((normal_command (identifier) @_command (argument_list . (argument) @name)) @definition.constant
 (#match? @_command "(?i)^add_(executable|library|custom_target)$") (#match? @name "^[\\w:.+-]+$"))
((normal_command (identifier) @_command (argument_list . (argument) @name)) @definition.variable
 (#match? @_command "(?i)^option$") (#match? @name "^\\w+$"))
((source_file (normal_command (identifier) @_command (argument_list . (argument) @name)) @definition.variable)
 (#match? @_command "(?i)^set$") (#match? @name "^\\w+$"))

(function_command (argument_list (argument) @local.value))
(macro_command (argument_list (argument) @local.value))
((normal_command (identifier) @_command (argument_list . (argument) @local.value)) (#match? @_command "(?i)^set$"))

((normal_command (identifier) @call) (#not-match? @call "(?i)^(set|unset|return|break|continue|include|option)$"))
((variable) @reference (#match? @reference "^\\w+$"))
