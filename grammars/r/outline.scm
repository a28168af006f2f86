(comment) @comment

((call function: (identifier) @_load (arguments . (argument !name value: [(identifier) (string)] @import)))
 (#any-of? @_load "library" "require" "requireNamespace"))
((call function: (identifier) @_load (arguments . (argument value: (string) @import.path))) (#eq? @_load "source"))

(binary_operator lhs: [(identifier) (string)] @name ["<-" "=" "<<-"] rhs: (function_definition body: (_) @body)) @definition.function
((binary_operator lhs: (identifier) @name ["<-" "="]
   rhs: (call function: [(identifier) @_class (namespace_operator rhs: (identifier) @_class)])) @definition.class
 (#any-of? @_class "R6Class" "setRefClass" "setClass" "ggproto" "new_class"))
((program (call function: (identifier) @_set (arguments . (argument value: (string) @name))) @definition.class) (#eq? @_set "setClass"))
((call function: (identifier) @_set (arguments . (argument value: (string) @name))) @definition.function
 (#any-of? @_set "setGeneric" "setMethod"))
((call function: (identifier) @_list
   (arguments (argument name: (identifier) @name value: (function_definition body: (_) @body)) @definition.function))
 (#any-of? @_list "list" "ggproto"))
(program (binary_operator lhs: (identifier) @name ["<-" "="]) @definition.variable)

; A call passes over variables that hold no function.
(function_definition) @scope
(parameter name: (identifier) @local.value)
(binary_operator lhs: (identifier) @local.value ["<-" "="])
(for_statement variable: (identifier) @local.value)
((argument name: (identifier) @_key value: (identifier) @extends) (#eq? @_key "inherit"))
(argument name: (identifier) @ignore)
((call function: (identifier) @ignore) (#eq? @ignore "return"))

(call function: [(identifier) @call (namespace_operator rhs: (identifier) @call) (extract_operator rhs: (identifier) @call.qualified)])
(extract_operator rhs: (identifier) @reference.qualified)
(identifier) @reference
