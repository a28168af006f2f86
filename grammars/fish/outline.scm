(comment) @comment

((command name: (word) @_source . argument: (_) @import.path) (#eq? @_source "source"))

((function_definition name: (_) @name option: (word) @_option . option: (_) @doc) @definition.function
 (#any-of? @_option "-d" "--description"))
(function_definition name: (_) @name) @definition.function

((command name: (word) @call) (#not-match? @call "^(set|source|test|echo|printf|exit|true|false|command|builtin)$"))
