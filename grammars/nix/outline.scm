(comment) @comment

((apply_expression function: (_) @_import argument: (path_expression) @import.path) (#match? @_import "^(import|(\\w+[.])*callPackage)$"))

(binding (attrpath (_)* @qualifier . (identifier) @name .) expression: (function_expression body: (_) @body)) @definition.function
(let_expression (binding_set (binding (attrpath . (identifier) @name .)) @definition.variable))
(source_code (_ (binding_set (binding (attrpath (_)* @qualifier . (identifier) @name .)) @definition.variable)))
(function_expression body: (_ (binding_set (binding (attrpath (_)* @qualifier . (identifier) @name .)) @definition.field)))
(let_expression body: (_ (binding_set (binding (attrpath (_)* @qualifier . (identifier) @name .)) @definition.field)))

; The file's own parameters are not locals: they are usually given the definitions of their names.
(formal name: (identifier) @local)
(function_expression universal: (identifier) @local)
((variable_expression (identifier) @ignore) (#any-of? @ignore "true" "false" "null" "import" "builtins"))

(apply_expression function: [(variable_expression (identifier) @call) (select_expression (attrpath (identifier) @call.qualified .))])
(select_expression (attrpath (identifier) @reference.qualified))
(inherited_attrs (identifier) @reference.qualified)
(variable_expression (identifier) @reference)
