(comment) @comment

((call function: (identifier) @_load (argument_list . (string) @import (string (string_content) @import.name))) (#eq? @_load "load"))

(function_definition name: (_) @name body: (block . (expression_statement (string) @doc))) @definition.function
(function_definition name: (_) @name) @definition.function
(assignment left: (identifier) @name) @definition.variable
((module (expression_statement
   (call (argument_list (keyword_argument name: (_) @_key value: (string) @name @head))) @definition.constant))
 (#eq? @_key "name"))

(parameters [(identifier) @local (default_parameter name: (_) @local) (list_splat_pattern (identifier) @local) (dictionary_splat_pattern (identifier) @local)])
(for_statement left: [(identifier) @local (pattern_list (identifier) @local)])
(keyword_argument name: (_) @ignore)
((call function: (identifier) @ignore) (#eq? @ignore "load"))

(call function: [(identifier) @call (attribute attribute: (_) @call.qualified)])
(attribute attribute: (_) @reference.qualified)
((string_content) @reference (#match? @reference "^:[\\w.-]+$") (#set! part ":(.*)"))
(identifier) @reference
