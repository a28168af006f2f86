(comment) @comment

(from_instruction (image_spec name: (_) @import @reference))

((from_instruction as: (image_alias) @name) @definition.struct (#set! section "1"))
((from_instruction "FROM" @name !as) @definition.namespace (#set! section "1"))
(arg_instruction name: (_) @name) @definition.constant
(env_pair name: (_) @name) @definition.constant

((param) @reference (#set! part "^--from=([\\w.-]+)$"))
(variable) @reference
