(comment) @comment

((list . (symbol) @_require . (quote (symbol) @import)) (#eq? @_require "require"))
((list . (symbol) @_provide . (quote (symbol) @module)) (#eq? @_provide "provide"))

(function_definition name: (_) @name parameters: (_) @head docstring: (_)? @doc) @definition.function
(macro_definition name: (_) @name parameters: (_) @head docstring: (_)? @doc) @definition.macro
((list . (symbol) @_def . (symbol) @name) @definition.function
 (#match? @_def "^(cl-def(un|generic|method|subst)|define-(\\w+-mode|inline)|ert-deftest|transient-define-\\w+)$"))
((list . (symbol) @_def . (quote (symbol) @name)) @definition.function (#eq? @_def "defalias"))
((list . (symbol) @_def . (symbol) @name) @definition.macro (#eq? @_def "cl-defmacro"))
((list . (symbol) @_def . [(symbol) @name (list . (symbol) @name)]) @definition.struct (#any-of? @_def "cl-defstruct" "defclass"))
(special_form "defvar" . (symbol) @name . (_) . (string)? @doc) @definition.variable
(special_form "defconst" . (symbol) @name . (_) . (string)? @doc) @definition.constant
((list . (symbol) @_def . (symbol) @name . (_) . (string)? @doc) @definition.variable
 (#any-of? @_def "defcustom" "defvar-local" "defface"))

; Functions and variables have separate names.
(function_definition parameters: (list (symbol) @local.value))
(macro_definition parameters: (list (symbol) @local.value))
(special_form "lambda" . (list (symbol) @local.value))
(special_form ["let" "let*"] . (list [(symbol) @local.value (list . (symbol) @local.value)]))
((list . (symbol) @_let . (list (list . (symbol) @local.value))) (#match? @_let "^(when|if|and)-let[*]?$"))
((list . (symbol) @_loop . (list . (symbol) @local.value)) (#any-of? @_loop "dolist" "dotimes"))
((symbol) @ignore (#match? @ignore "^[:&]|^(when|unless|dolist|dotimes|declare|require|provide)$"))
(quote "'" (list) @uncalled)

(list . (symbol) @call)
(symbol) @reference
