(comment) @comment

(module_declaration (module_fqn) @module)
(imported (module_fqn) @import)

(class_declaration (class) . (identifier) @name (aggregate_body) @body) @definition.class
(struct_declaration (struct) . (identifier) @name (aggregate_body) @body) @definition.struct
(union_declaration (union) . (identifier) @name (aggregate_body) @body) @definition.struct
(interface_declaration (interface) . (identifier) @name (aggregate_body) @body) @definition.interface
(enum_declaration (enum) . (identifier) @name) @definition.enum
(enum_member . (identifier) @name) @definition.constant
(manifest_declarator . (identifier) @name) @definition.constant
(alias_declaration (alias_initializer . (identifier) @name)) @definition.type
(template_declaration (template) . (identifier) @name) @definition.macro
(constructor (this) @name (function_body)? @body) @definition.constructor
(function_declaration (identifier) @name (function_body)? @body) @definition.function
(variable_declaration (declarator . (identifier) @name)) @definition.variable
(auto_declaration variable: (identifier) @name) @definition.variable

[(block_statement) (function_literal)] @scope
(parameter (identifier) @local)
(foreach_type (identifier) @local)

(base_class [(identifier) @extends (template_instance . (identifier) @extends)] .)
(call_expression . (identifier) @call)
(call_expression
  . [(type [(identifier) @call.qualified (template_instance . (identifier) @call.qualified)] .)
     (property_expression [(identifier) @call.qualified (template_instance . (identifier) @call.qualified)] .)])
(new_expression (type (identifier) @call .))
("." . (identifier) @reference.qualified)
(identifier) @reference
