(comment) @comment

(preproc_include path: (string_literal) @import.path)
(preproc_include path: (system_lib_string) @import)
(module_import path: (identifier) @import)

; A method goes by the first part of its selector.
(class_interface "@interface" . (identifier) @name . "(") @extension
(class_implementation "@implementation" . (identifier) @name . "(") @extension
(class_interface "@interface" . (identifier) @name) @definition.class
(class_implementation "@implementation" . (identifier) @name) @definition.class
(protocol_declaration "@protocol" . (identifier) @name) @definition.interface
(_ (method_type) . (identifier) @name (compound_statement) @body) @definition.method
(method_declaration (method_type) . (identifier) @name) @definition.method
(property_declaration
  (struct_declaration (struct_declarator [(identifier) @name (pointer_declarator declarator: (identifier) @name)]))) @definition.property
(function_definition
  declarator: [(function_declarator declarator: (identifier) @name)
               (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))]) @definition.function
(preproc_function_def name: (identifier) @name) @definition.macro
(preproc_def name: (identifier) @name) @definition.macro
(type_definition declarator: (type_identifier) @name) @definition.type
(struct_specifier name: (type_identifier) @name body: (_)) @definition.struct
(enum_specifier name: (type_identifier) @name body: (_)) @definition.enum
(enumerator name: (identifier) @name) @definition.constant
(_
  declarator: (init_declarator declarator: [(identifier) @name (pointer_declarator declarator: (identifier) @name)])) @definition.variable

(method_parameter (identifier) @local)
(parameter_declaration declarator: [(identifier) @local (pointer_declarator declarator: (identifier) @local)])
(_ category: (identifier) @ignore)
((method_parameter) . (identifier) @ignore)
((identifier) @ignore (#any-of? @ignore "self" "super" "nil" "YES" "NO"))

(class_interface superclass: (identifier) @extends)
(class_interface (parameterized_arguments (type_name (type_identifier) @implements)))
(protocol_reference_list (identifier) @extends)
(message_expression receiver: (_) . method: (identifier) @call.member)
(message_expression ":" . (_) . method: (identifier) @ignore)
(call_expression function: (identifier) @call)
(field_identifier) @reference.member
[(identifier) (type_identifier)] @reference
