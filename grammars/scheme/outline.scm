[(comment) (block_comment)] @comment

((list . (symbol) @_use (list) @import) (#any-of? @_use "import" "use-modules") (#set! part "[(]([^()]*)[)]"))
((list . (symbol) @_load . (string) @import.path) (#any-of? @_load "load" "include"))

((list . (symbol) @_def . (list . (symbol) @name) @head . (string)? @doc) @definition.function
 (#any-of? @_def "define" "define*" "define-public" "define*-public" "define-method" "define-inlinable"))
((list . (symbol) @_def . (symbol) @name . (list . (symbol) @_lambda)) @definition.function
 (#any-of? @_def "define" "define-public") (#any-of? @_lambda "lambda" "lambda*" "case-lambda"))
((list . (symbol) @_def . [(symbol) @name (list . (symbol) @name)]) @definition.macro
 (#any-of? @_def "define-syntax" "define-syntax-rule" "define-macro"))
((list . (symbol) @_def . (symbol) @name) @definition.struct (#any-of? @_def "define-record-type" "define-class"))
((list . (symbol) @_def . (symbol) @name) @definition.variable (#any-of? @_def "define" "define-public"))

((list . (symbol) @_binds . (list (symbol) @local)) (#match? @_binds "^(define[*]?(-public)?|lambda[*]?)$"))
((list . (symbol) @_let . (symbol)? @local . (list (list . (symbol) @local))) (#match? @_let "^(let(rec)?[*]?|do)$"))
((symbol) @ignore (#match? @ignore "^(define.*|lambda[*]?|let(rec)?[*]?|if|cond|else|case|when|unless|and|or|begin|do|set!|[.]+|_)$"))
(quote) @uncalled

(list . (symbol) @call)
(symbol) @reference
