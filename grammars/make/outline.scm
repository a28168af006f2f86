(comment) @comment

(include_directive (list (word) @import.path))

((rule (targets (word) @name) (recipe)? @body) @definition.function (#not-match? @name "^[.][A-Z_]+$"))
(variable_assignment name: (word) @name ["=" ":=" "::=" "?="]) @definition.variable
(shell_assignment name: (word) @name) @definition.variable
(define_directive name: (word) @name) @definition.macro

((rule (targets) @_special (prerequisites) @ignore) (#match? @_special "^[.][A-Z_]+$"))
(prerequisites (word) @call)
((function_call "call" (arguments . (text) @call)) (#set! part "^([\\w.-]+)"))
(variable_assignment name: (word) @reference)
(variable_reference (word) @reference)
