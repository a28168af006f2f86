(comment) @comment

(use_clause (selected_name prefix: (_) @import))

(entity_declaration name: (_) @name) @definition.class
(architecture_body name: (_) @name entity: (_) @qualifier) @definition.namespace
(package_declaration name: (_) @name) @definition.namespace
(package_body package: (_) @name) @definition.namespace
(full_type_declaration name: (_) @name) @definition.type
(subtype_declaration name: (_) @name) @definition.type
(function_declaration designator: (_) @name) @definition.function
(function_body designator: (_) @name) @definition.function
(procedure_declaration designator: (_) @name) @definition.function
(procedure_body designator: (_) @name) @definition.function
(process_statement (label (identifier) @name)) @definition.function
(constant_declaration (identifier_list (identifier) @name)) @definition.constant
(signal_declaration (identifier_list (identifier) @name)) @definition.variable
(variable_declaration (identifier_list (identifier) @name)) @definition.variable
(entity_header (_ (_ (identifier_list (identifier) @name)) @definition.field))

(process_statement) @scope
(identifier_list (identifier) @local)

; An instance of an entity counts as a call of it.
(entity_instantiation entity: [(simple_name) @call (selected_name suffix: (_) @call)])
(component_instantiation component: (simple_name) @call)
(procedure_call_statement procedure: [(simple_name) @call (selected_name suffix: (_) @call)])
(function_call function: (simple_name) @call)
(ambiguous_name prefix: (simple_name) @call)
(simple_name) @reference.qualified
