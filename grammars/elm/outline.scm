[(line_comment) (block_comment)] @comment

(module_declaration name: (_) @module)
(import_clause moduleName: (_) @import (as_clause name: (_) @import.alias)?)

(type_declaration name: (_) @name) @definition.enum
(union_variant name: (_) @name) @definition.constant
(type_alias_declaration name: (_) @name) @definition.type
(type_alias_declaration (type_expression (record_type (field_type name: (_) @name) @definition.field)))
(port_annotation name: (_) @name) @definition.function
((file (type_annotation name: (_) @name) @definition.function @head) (#set! clause))
((file (value_declaration (function_declaration_left . (lower_case_identifier) @name) @head) @definition.function) (#set! clause))

(let_in_expr (value_declaration (function_declaration_left . (lower_case_identifier) @local))) @scope
[(anonymous_function_expr) (case_of_branch)] @scope
(lower_pattern (lower_case_identifier) @local)

(function_call_expr target: (value_expr [(value_qid (dot) (lower_case_identifier) @call.qualified) (upper_case_qid (upper_case_identifier) @call .)]))
(function_call_expr target: (value_expr (value_qid . (lower_case_identifier) @call)))
(value_qid (dot) (lower_case_identifier) @reference.qualified)
(value_qid . (lower_case_identifier) @reference)
(upper_case_qid (upper_case_identifier) @reference .)
(field_access_expr (lower_case_identifier) @reference.member)
