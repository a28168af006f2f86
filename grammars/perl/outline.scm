(comment) @comment

((use_statement module: (package) @_use [(string_literal) (interpolated_string_literal) (quoted_word_list)] @extends)
 (#any-of? @_use "parent" "base" "Mojo::Base") (#set! part "([A-Z][\\w:]*)"))
((use_statement module: (package) @import) (#match? @import "^[A-Z]"))
(require_expression (bareword) @import)

(package_statement name: (package) @name (block) @body) @definition.class
((package_statement name: (package) @name) @definition.class (#set! section "1"))
(class_statement name: (package) @name (block) @body) @definition.class
((class_statement name: (package) @name) @definition.class (#set! section "1"))
(subroutine_declaration_statement name: (bareword) @name) @definition.function
(method_declaration_statement name: (bareword) @name) @definition.method
((use_statement module: (package) @_use . (list_expression . (autoquoted_bareword) @name)) @definition.constant (#eq? @_use "constant"))
((use_statement module: (package) @_use (anonymous_hash_expression (list_expression (autoquoted_bareword) @name @definition.constant)))
 (#eq? @_use "constant"))
(assignment_expression left: (variable_declaration "our" (_ (varname) @name))) @definition.variable

(refgen_expression (function (varname) @reference.qualified))
(function (varname) @call.qualified)
((function) @call.qualified
 (#match? @call.qualified "^\\w") (#not-match? @call.qualified "^(print|printf|say|die|warn|push|bless)$"))
((method) @call.member (#match? @call.member "^\\w"))
(bareword) @reference.qualified
