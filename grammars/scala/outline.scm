[(comment) (block_comment)] @comment
(annotation) @annotation

(package_clause name: (package_identifier) @name body: (_)) @definition.namespace
(package_clause name: (package_identifier) @module !body)
(import_declaration . (identifier) @import ("." @import (identifier) @import)* . (namespace_wildcard))
(import_declaration . (identifier) @import ("." @import (identifier) @import)* . (namespace_selectors
  [(identifier) @import.name
   (arrow_renamed_identifier name: (identifier) @import.name alias: (_) @import.alias)
   (as_renamed_identifier name: (identifier) @import.name alias: (_) @import.alias)]))
(import_declaration . (identifier) @import (identifier) @import @import.name .)

(class_definition name: (_) @name) @definition.class
(object_definition name: (_) @name) @definition.class
(package_object name: (_) @name) @definition.namespace
(trait_definition name: (_) @name) @definition.trait
(enum_definition name: (_) @name) @definition.enum
(simple_enum_case name: (_) @name) @definition.constant
(full_enum_case name: (_) @name) @definition.class
(type_definition name: (_) @name) @definition.type
(given_definition name: (_) @name) @definition.variable
((function_definition name: (_) @name) @definition.constructor (#eq? @name "this"))
(template_body (function_definition name: (_) @name) @definition.method)
(extension_definition (function_definition name: (_) @name) @definition.method)
(function_definition name: (_) @name) @definition.function
(function_declaration name: (_) @name) @definition.method
(class_parameter ["val" "var"] name: (_) @name) @definition.field
(class_definition "case" (class_parameters (class_parameter name: (_) @name) @definition.field))
(val_definition pattern: (identifier) @name) @definition.variable
(var_definition pattern: (identifier) @name) @definition.variable
(val_declaration name: (_) @name) @definition.variable
(var_declaration name: (_) @name) @definition.variable

[(block) (indented_block) (lambda_expression) (case_clause) (for_expression)] @scope
(parameter name: (_) @local)
(class_parameter name: (_) @local)
(lambda_expression parameters: (identifier) @local)
(binding name: (_) @local)
(enumerator . (identifier) @local)
(type_parameters name: (_) @local)
([(case_clause pattern: (identifier) @local)
  (case_class_pattern pattern: (identifier) @local)
  (tuple_pattern (identifier) @local)
  (typed_pattern pattern: (identifier) @local)]
 (#match? @local "^[a-z]"))
((identifier) @ignore (#any-of? @ignore "this" "super" "_"))

(extends_clause
  [(type_identifier) @extends
   (stable_type_identifier (type_identifier) @extends)
   (generic_type type: [(type_identifier) @extends (stable_type_identifier (type_identifier) @extends)])])
(call_expression function: [(identifier) @call (field_expression field: (_) @call.qualified)])
(generic_function function: [(identifier) @call (field_expression field: (_) @call.qualified)])
(instance_expression [(type_identifier) @call (generic_type type: (type_identifier) @call)])
(infix_expression operator: (identifier) @call.member)
(field_expression field: (_) @reference.qualified)
[(identifier) (type_identifier)] @reference
