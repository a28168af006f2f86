[(comment) (haddock)] @comment
(pragma) @annotation

(header module: (module) @module)
(import module: (module) @import alias: (module)? @import.alias)

(data_type name: (_) @name) @definition.struct
(newtype name: (_) @name) @definition.struct
(type_synomym name: (_) @name) @definition.type
(type_family name: (_) @name) @definition.type
(class name: (_) @name) @definition.trait
((instance patterns: (type_patterns . (_) @name)) @extension (#set! part "([A-Z][\\w']*|\\w+)"))
(data_constructor [(prefix name: (_) @name) (record name: (_) @name)]) @definition.constant
(newtype_constructor name: (_) @name) @definition.constant
(gadt_constructor name: (_) @name) @definition.constant
(field (field_name) @name) @definition.field

; What `where` and `let` bind is local, and in scope before it is bound.
(function (local_binds (_ name: (variable) @local))) @scope
(bind (local_binds (_ name: (variable) @local))) @scope
(local_binds (_ name: (variable) @local))

((declarations (signature name: (_) @name) @definition.function @head) (#set! clause))
((class_declarations (signature name: (_) @name) @definition.function @head) (#set! clause))
((function name: (_) @name) @definition.function (#set! clause))
((bind name: (_) @name) @definition.function (#set! clause))

[(lambda) (alternative)] @scope
(pattern/variable) @local

(instance name: (_) @implements)
(apply function: [(variable) @call (constructor) @call (qualified id: (_) @call.qualified)])
(infix_id [(variable) @call (qualified id: (_) @call.qualified)])
((infix left_operand: [(variable) @call (qualified id: (_) @call.qualified)] operator: (operator) @_dollar) (#eq? @_dollar "$"))
(qualified id: (_) @reference.qualified)
[(expression/variable) (constructor) (name)] @reference
