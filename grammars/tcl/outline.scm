(comment) @comment

((command name: (simple_word) @_source (word_list . (simple_word) @import.path)) (#eq? @_source "source"))
((command name: (simple_word) @_package (word_list . (simple_word) @_require . (simple_word) @import))
 (#eq? @_package "package") (#eq? @_require "require"))

(procedure name: (simple_word) @name) @definition.function
((namespace (word_list . (simple_word) @_eval . (simple_word) @name)) @definition.namespace (#eq? @_eval "eval"))

((command name: (simple_word) @call)
 (#not-match? @call "^(return|break|continue|for|switch|variable|upvar|uplevel|incr|source|package|default)$"))
