(comment) @comment
(spec) @annotation

(module_attribute name: (atom) @module)
(pp_include file: (string) @import.path)
(pp_include_lib file: (string) @import.path)
(import_attribute module: (atom) @import (fa fun: (atom) @import.name))
(behaviour_attribute name: (atom) @import)

((fun_decl (function_clause name: (atom) @name args: (_) @head)) @definition.function (#set! clause))
(callback fun: (atom) @name) @definition.function
(pp_define (macro_lhs name: (_) @name)) @definition.macro
(record_decl name: (atom) @name) @definition.struct
(record_decl (record_field name: (atom) @name) @definition.field)
(type_alias (type_name name: (atom) @name)) @definition.type
(opaque (type_name name: (atom) @name)) @definition.type

[(spec) (callback) (type_alias) (opaque) (field_type)] @uncalled

(call expr: [(atom) @call (remote fun: (atom) @call)])
(macro_call_expr name: (_) @call (macro_call_args))
(macro_call_expr name: (_) @reference)
(record_name name: (atom) @reference)
(record_field_name name: (atom) @reference.member)
(record_field name: (atom) @reference.member)
(internal_fun fun: (atom) @reference)
(external_fun fun: (atom) @reference)
