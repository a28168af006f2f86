(comment) @comment
((unary_operator "@" (call target: (identifier) @_doc (arguments . [(string) (sigil)] @doc))) @comment
 (#any-of? @_doc "doc" "typedoc"))
((unary_operator "@" (call target: (identifier) @_attribute)) @annotation
 (#any-of? @_attribute "spec" "impl" "doc" "deprecated" "tag" "dialyzer" "compile"))

((call target: (identifier) @_directive (arguments . (alias) @import . (keywords (pair (keyword) @_as (alias) @import.alias))))
 (#eq? @_directive "alias") (#match? @_as "^as:"))
((call target: (identifier) @_directive (arguments . (alias) @import)) (#any-of? @_directive "alias" "import" "require" "use"))

((call target: (identifier) @_def (arguments . (alias) @name)
   (do_block . (unary_operator (call target: (identifier) @_doc (arguments . [(string) (sigil)] @doc)))) @body) @definition.namespace
 (#eq? @_def "defmodule") (#eq? @_doc "moduledoc"))
((call target: (identifier) @_def (arguments . (alias) @name) @head) @definition.namespace
 (#any-of? @_def "defmodule" "defprotocol"))
((call target: (identifier) @_def
   (arguments . [(identifier) @name (call target: (identifier) @name)
                 (binary_operator left: [(identifier) @name (call target: (identifier) @name)] "when")] @head)) @definition.function
 (#any-of? @_def "def" "defp" "defdelegate" "defn" "defnp") (#not-eq? @name "unquote") (#set! clause))
((call target: (identifier) @_def
   (arguments . [(identifier) @name (call target: (identifier) @name)
                 (binary_operator left: [(identifier) @name (call target: (identifier) @name)] "when")] @head)) @definition.macro
 (#any-of? @_def "defmacro" "defmacrop" "defguard" "defguardp") (#not-eq? @name "unquote") (#set! clause))
((unary_operator "@" (call target: (identifier) @_type
   (arguments (binary_operator left: [(identifier) @name (call target: (identifier) @name)] "::")))) @definition.type
 (#any-of? @_type "type" "typep" "opaque"))
((unary_operator "@" (call target: (identifier) @_callback
   (arguments (binary_operator left: (call target: (identifier) @name) "::")))) @definition.function
 (#eq? @_callback "callback"))

((unary_operator "@" (call target: (identifier) @_attribute)) @uncalled
 (#any-of? @_attribute "spec" "type" "typep" "opaque" "callback" "macrocallback"))
(unary_operator "@" (call target: (identifier) @ignore))
((call target: (identifier) @ignore)
 (#match? @ignore "^(def(p|module|macrop?|guardp?|impl|protocol|struct|delegate|exception|overridable)?|alias|import|require|use|if|unless|case|cond|for|with|try|receive|quote|unquote|unquote_splicing|raise|super)$"))

(call target: (identifier) @call)
(call target: (dot left: [(alias) (atom)] right: (identifier) @call))
(call target: (dot right: (identifier) @call) (arguments))
(binary_operator "|>" right: (identifier) @call)
(unary_operator "&" (binary_operator left: (identifier) @reference "/"))
(alias) @reference.qualified
