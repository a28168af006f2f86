(comment) @comment

(include_compiler_directive (double_quoted_string) @import.path)
(package_import_item (package_identifier) @import)

(module_declaration (module_header (simple_identifier) @name)) @definition.class
(interface_declaration (_ (interface_identifier) @name)) @definition.interface
(package_declaration . (package_identifier) @name) @definition.namespace
(class_declaration . (class_identifier) @name) @definition.class
(function_declaration (function_body_declaration . (_)? . (function_identifier) @name)) @definition.function
(task_declaration (task_body_declaration . (_)? . (task_identifier) @name)) @definition.function
(type_declaration (simple_identifier) @name) @definition.type
(param_assignment (parameter_identifier) @name) @definition.constant
(text_macro_definition (text_macro_name (text_macro_identifier) @name)) @definition.macro

(class_declaration (class_type (class_identifier) @extends))
; An instance of a module counts as a call of it. The grammar cannot tell a module from the other three.
(module_instantiation . (simple_identifier) @call)
(checker_instantiation (checker_identifier) @call)
(udp_instantiation . (simple_identifier) @call)
(interface_instantiation (interface_identifier) @call)
(tf_call . (simple_identifier) @call)
(method_call_body (method_identifier) @call.member)
(text_macro_usage (text_macro_identifier) @reference)
