(comment) @comment

((function_call name: (identifier) @_require (arguments . (string) @import .)) (#eq? @_require "require"))

(function_declaration name: (identifier) @name (parameters) @head) @definition.function
(function_declaration name: (dot_index_expression table: (_) @qualifier field: (_) @name) (parameters) @head) @definition.function
(function_declaration name: (method_index_expression table: (_) @qualifier method: (_) @name) (parameters) @head) @definition.method
(assignment_statement
  (variable_list . [(identifier) @name (dot_index_expression table: (_) @qualifier field: (_) @name)])
  (expression_list . (function_definition (parameters) @head))) @definition.function
(field name: (identifier) @name value: (function_definition (parameters) @head)) @definition.function
(chunk (variable_declaration (assignment_statement (variable_list name: (identifier) @name) (expression_list) @_value)) @definition.variable
  (#not-match? @_value "^require\\b"))
(chunk (assignment_statement
  (variable_list . [(identifier) @name (dot_index_expression table: (_) @qualifier field: (_) @name)])) @definition.variable)

[(function_definition) (for_statement)] @scope
(parameters (identifier) @local)
(for_generic_clause (variable_list (identifier) @local))
(for_numeric_clause name: (identifier) @local)
(variable_declaration (assignment_statement (variable_list (identifier) @local)))
; Often declared ahead of a local function.
(variable_declaration (variable_list (identifier) @local.value))
(field name: (identifier) @ignore)
((identifier) @ignore (#eq? @ignore "self"))

(function_call
  name: [(identifier) @call (dot_index_expression field: (_) @call.qualified) (method_index_expression method: (_) @call.qualified)])
(dot_index_expression field: (_) @reference.qualified)
(identifier) @reference
