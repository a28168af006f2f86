(comment) @comment

(with_clause [(identifier) (selected_component)] @import)

(package_declaration name: (_) @name) @definition.namespace
(package_body name: (_) @name) @definition.namespace
(subprogram_body [(procedure_specification name: (_) @name) (function_specification name: (_) @name)] @head) @definition.function
(subprogram_declaration [(procedure_specification name: (_) @name) (function_specification name: (_) @name)] @head) @definition.function
(expression_function_declaration (function_specification name: (_) @name) @head) @definition.function
(full_type_declaration . (identifier) @name (record_type_definition)) @definition.struct
(full_type_declaration . (identifier) @name) @definition.type
(private_type_declaration . (identifier) @name) @definition.type
(subtype_declaration . (identifier) @name) @definition.type
(component_declaration . (identifier) @name) @definition.field
(object_declaration name: (identifier) @name) @definition.variable

(parameter_specification (identifier) @local . [":" ","])
(_ endname: (_) @ignore)

(procedure_call_statement name: [(identifier) @call (selected_component selector_name: (_) @call.qualified)])
(function_call name: [(identifier) @call (selected_component selector_name: (_) @call.qualified)])
(selected_component selector_name: (_) @reference.qualified)
(identifier) @reference
