(comment) @comment

((block . (identifier) @_block (body (attribute . (identifier) @_source . (expression (literal_value (string_lit) @import)))))
 (#eq? @_block "module") (#eq? @_source "source"))

; Each is labelled as an expression would name it: `aws_instance.web`, `data.aws_ami.base`, `var.region`.
((block . (identifier) @_block . (string_lit) @qualifier . (string_lit) @name . (block_start) @body) @definition.struct
 (#eq? @_block "resource"))
((block . (identifier) @qualifier @_block . (string_lit) @qualifier . (string_lit) @name . (block_start) @body) @definition.struct
 (#any-of? @_block "data" "ephemeral"))
((block . (identifier) @_block . (string_lit) @name
   (body (attribute . (identifier) @_key . (expression (literal_value (string_lit) @doc))))) @definition.variable
 (#eq? @_block "variable") (#eq? @_key "description") (#set! qualifier "var"))
((block . (identifier) @_block . (string_lit) @name) @definition.variable (#eq? @_block "variable") (#set! qualifier "var"))
((block . (identifier) @qualifier . (string_lit) @name
   (body (attribute . (identifier) @_key . (expression (literal_value (string_lit) @doc))))) @definition.constant
 (#eq? @qualifier "output") (#eq? @_key "description"))
((block . (identifier) @qualifier . (string_lit) @name) @definition.constant (#eq? @qualifier "output"))
((block . (identifier) @qualifier . (string_lit) @name) @definition.struct (#eq? @qualifier "module"))
((block . (identifier) @_block (body (attribute . (identifier) @name) @definition.variable))
 (#eq? @_block "locals") (#set! qualifier "local"))

(function_call (identifier) @call)
((variable_expr) @_root . (get_attr) . (get_attr (identifier) @reference) (#any-of? @_root "data" "module" "ephemeral"))
((variable_expr) @_root . (get_attr (identifier) @reference) (#match? @_root "^(var|local|module)$|_"))
