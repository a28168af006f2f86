(comment) @comment
(annotation) @annotation

((call (identifier) @_load (arguments . (string) @import.path)) (#any-of? @_load "preload" "load") (#set! part "^.(?:res://)?(.*).$"))

; The rest of the file is the body of this class.
((class_name_statement name: (_) @name) @definition.class (#set! section "1"))
(class_definition name: (_) @name) @definition.class
(function_definition name: (_) @name) @definition.function
(constructor_definition "_init" @name) @definition.constructor
(signal_statement name: (_) @name) @definition.variable
(enum_definition name: (_) @name) @definition.enum
(enumerator left: (_) @name) @definition.constant
(const_statement name: (_) @name) @definition.constant
(variable_statement name: (_) @name) @definition.variable

(lambda) @scope
(parameters [(identifier) @local (_ . (identifier) @local)])
(for_statement left: (identifier) @local)
((identifier) @ignore (#any-of? @ignore "self" "super"))

(extends_statement (type (identifier) @extends))
(call . (identifier) @call)
(attribute_call . (identifier) @call.qualified)
(attribute (_) . (identifier) @reference.qualified)
(identifier) @reference
