[(comment) (block_comment)] @comment

((defun (defun_header keyword: (_) @_def function_name: (sym_lit) @name) @head . (str_lit)? @doc) @definition.macro
 (#eq? @_def "defmacro"))
(defun (defun_header function_name: (sym_lit) @name) @head . (str_lit)? @doc) @definition.function
((list_lit . (sym_lit) @_def . [(sym_lit) @name (list_lit . (sym_lit) @name)]) @definition.class
 (#any-of? @_def "defclass" "defstruct" "define-condition"))
((list_lit . (sym_lit) @_def . (sym_lit) @name) @definition.type (#eq? @_def "deftype"))
((list_lit . (sym_lit) @_def . (sym_lit) @name) @definition.variable (#any-of? @_def "defvar" "defparameter"))
((list_lit . (sym_lit) @_def . (sym_lit) @name) @definition.constant (#eq? @_def "defconstant"))

; Functions and variables have separate names.
(defun_header lambda_list: (list_lit [(sym_lit) @local.value (list_lit . (sym_lit) @local.value)]))
((list_lit . (sym_lit) @_let . (list_lit [(sym_lit) @local.value (list_lit . (sym_lit) @local.value)])) (#any-of? @_let "let" "let*" "do" "do*"))
((list_lit . (sym_lit) @_let . (list_lit (list_lit . (sym_lit) @local))) (#any-of? @_let "flet" "labels" "macrolet"))
((list_lit . (sym_lit) @_def . (sym_lit) . (list_lit (sym_lit) @extends)) (#any-of? @_def "defclass" "define-condition"))
((sym_lit) @ignore
 (#match? @ignore "^(&.*|t|def(class|struct|type|var|parameter|constant)|let[*]?|flet|labels|if|when|unless|cond|case|and|or|progn|setf|setq|do[*]?|declare)$"))
(quoting_lit) @uncalled

(list_lit . [(sym_lit) @call (package_lit symbol: (_) @call.qualified)])
(sym_lit) @reference
