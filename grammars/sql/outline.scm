[(comment) (marginalia)] @comment

(create_table (object_reference schema: (_)? @qualifier name: (_) @name) @head) @definition.struct
(create_view (object_reference schema: (_)? @qualifier name: (_) @name) @head) @definition.struct
(create_materialized_view (object_reference schema: (_)? @qualifier name: (_) @name) @head) @definition.struct
(create_function (object_reference schema: (_)? @qualifier name: (_) @name) . (function_arguments) (function_body)? @body) @definition.function
(create_trigger (keyword_trigger) . (object_reference name: (_) @name)) @definition.function
(create_type (keyword_type) . (object_reference schema: (_)? @qualifier name: (_) @name)) @definition.type
(create_sequence (object_reference schema: (_)? @qualifier name: (_) @name)) @definition.variable
(create_index column: (_) @name) @definition.constant
(create_schema (keyword_schema) (identifier) @name) @definition.namespace
(column_definitions (column_definition name: (_) @name) @definition.field)

(statement (cte)) @scope
(cte . (identifier) @local.value)

(invocation (object_reference name: (_) @call))
(create_trigger [(keyword_function) (keyword_procedure)] . (object_reference name: (_) @call))
(field (object_reference) @ignore)
(field name: (identifier) @reference.member)
(object_reference name: (_) @reference)
