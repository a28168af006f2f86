(comment) @comment

((list_lit . (sym_lit) @_ns . (sym_lit name: (_) @module)) (#eq? @_ns "ns"))
((list_lit . (kwd_lit) @_require (vec_lit . (sym_lit) @import . (kwd_lit) @_as . (sym_lit) @import.alias))
 (#eq? @_require ":require") (#eq? @_as ":as"))
((list_lit . (kwd_lit) @_require [(sym_lit) @import (vec_lit . (sym_lit) @import)]) (#any-of? @_require ":require" ":use"))
((list_lit . (sym_lit) @_ns) @uncalled (#any-of? @_ns "ns" "comment"))
(quoting_lit) @uncalled

((list_lit . (sym_lit) @_def . (sym_lit name: (_) @name) . (str_lit)? @doc) @definition.function
 (#any-of? @_def "defn" "defn-" "defmulti" "defmethod" "deftest"))
((list_lit . (sym_lit) @_def . (sym_lit name: (_) @name) . (str_lit)? @doc) @definition.macro (#eq? @_def "defmacro"))
((list_lit . (sym_lit) @_def . (sym_lit name: (_) @name) . (str_lit) @doc . (_)) @definition.variable (#eq? @_def "def"))
((list_lit . (sym_lit) @_def . (sym_lit name: (_) @name)) @definition.variable (#any-of? @_def "def" "defonce"))
((list_lit . (sym_lit) @_def . (sym_lit name: (_) @name) . (str_lit)? @doc) @definition.interface
 (#any-of? @_def "defprotocol" "definterface"))
((list_lit . (sym_lit) @_def . (sym_lit name: (_) @name)) @definition.class (#any-of? @_def "defrecord" "deftype"))
((list_lit . (sym_lit) @_def (list_lit . (sym_lit name: (_) @name) . (vec_lit)) @definition.method)
 (#any-of? @_def "defprotocol" "defrecord" "deftype"))

; A query cannot count, so a bound name is told from a bound value by standing first, or before a list.
((list_lit . (sym_lit) @_binds . (vec_lit)) @scope (#any-of? @_binds "let" "loop" "fn" "for" "doseq" "if-let" "when-let" "with-open"))
((list_lit . (sym_lit) @_binds . (vec_lit . (sym_lit name: (_) @local)))
 (#any-of? @_binds "let" "loop" "for" "doseq" "if-let" "when-let" "with-open"))
((list_lit . (sym_lit) @_binds . (vec_lit (sym_lit !namespace name: (_) @local) . (list_lit))) (#any-of? @_binds "let" "loop"))
((list_lit . (sym_lit) @_def (vec_lit (sym_lit name: (_) @local))) (#any-of? @_def "defn" "defn-" "defmacro" "defmethod" "fn"))
(list_lit . (vec_lit (sym_lit name: (_) @local)))
((list_lit . (sym_lit !namespace name: (_) @ignore))
 (#match? @ignore "^(def(n-?|macro|multi|method|once|protocol|record|type|test)?|ns|fn|let|loop|recur|if(-let|-not)?|when(-let|-not)?|cond|case|do|doseq|for|and|or|try|catch|finally|throw|quote|new|->>?)$"))

((list_lit . (sym_lit name: (_) @call.member)) (#match? @call.member "^[.]\\w") (#set! part "[.](.*)"))
(list_lit . (sym_lit namespace: (_) name: (_) @call.qualified))
(list_lit . (sym_lit name: (_) @call))
(anon_fn_lit . (sym_lit name: (_) @call))
(sym_lit namespace: (_) name: (_) @reference.qualified)
((sym_lit name: (_) @reference) (#not-match? @reference "^[%&_]\\d?$"))
