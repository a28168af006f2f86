; This grammar knows only words, brackets and blocks: a block holds the word before its brace.
[(line_comment) (block_comment)] @comment
(decorate) @annotation

((command . (unit) @_package . (unit) @module) (#eq? @_package "package"))
((command . (unit) @_import . (unit (identifier) @import.name .) @import .) (#eq? @_import "import"))

((command (unit) @_class . [(unit . (identifier) @name) (block . (unit . (identifier) @name))]) @definition.class (#eq? @_class "class"))
((command (unit) @_class . [(unit . (identifier) @name) (block . (unit . (identifier) @name))]) @definition.interface (#eq? @_class "interface"))
((command (unit) @_class . [(unit . (identifier) @name) (block . (unit . (identifier) @name))]) @definition.trait (#eq? @_class "trait"))
((command (unit) @_class . [(unit . (identifier) @name) (block . (unit . (identifier) @name))]) @definition.enum (#eq? @_class "enum"))
((command . (unit) @_task . (block . (unit . [(identifier) @name (func (identifier) @name)]))) @definition.function (#eq? @_task "task"))
((command (unit) @_type . (block . (unit . (func (identifier) @name) .) @head)) @definition.function
 (#not-match? @_type "^(else|return|new|throw|assert|in)$")
 (#not-match? @name "^(if|for|while|switch|catch|synchronized)$"))

((func (identifier) @ignore) (#any-of? @ignore "if" "for" "while" "switch" "catch" "synchronized" "return" "super" "this"))
(((unit) @_word . [(unit (identifier) @extends .) (block . (unit (identifier) @extends .))]) (#eq? @_word "extends"))
(((unit) @_word . [(unit (identifier) @implements .) (block . (unit (identifier) @implements .))]) (#eq? @_word "implements"))
(func (identifier) @call.qualified)
((identifier) @reference (#match? @reference "^[A-Z]"))
