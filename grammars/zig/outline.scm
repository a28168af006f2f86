[(line_comment) (doc_comment)] @comment

((BUILTINIDENTIFIER) @_import . (FnCallArguments (_ (_ (STRINGLITERALSINGLE) @import.path)))
 (#eq? @_import "@import"))

(_ "const" . (IDENTIFIER) @name (_ (_ . (ContainerDecl (ContainerDeclType "enum") @head)))) @definition.enum
(_ "const" . (IDENTIFIER) @name (_ (_ . (ContainerDecl (ContainerDeclType) @head)))) @definition.struct
(_ "const" . (IDENTIFIER) @name (_ (_ . (ErrorSetDecl)))) @definition.enum
((FnProto function: (IDENTIFIER) @name) @definition.function . (Block)? @body)
((TestDecl (STRINGLITERALSINGLE) @name @head) @definition.function (#set! qualifier "test"))
; A name given to an import, or to a part of one, is not what a reader is looking for.
((VarDecl "const" (IDENTIFIER) @name) @definition.constant
 (#not-match? @definition.constant "^[^=]*= *(@import[(]|std[.][\\w.]+;)"))
(VarDecl "var" (IDENTIFIER) @name) @definition.variable
(ContainerField field_member: (IDENTIFIER) @name) @definition.field
(ContainerField . (ErrorUnionExpr (SuffixExpr . (IDENTIFIER) @name .))) @definition.constant
(ErrorSetDecl (IDENTIFIER) @name @definition.constant)

(Block) @scope
(ParamDecl (IDENTIFIER) @local)
(VarDecl (IDENTIFIER) @local)
([(Payload (IDENTIFIER) @local) (PtrPayload (IDENTIFIER) @local) (PtrListPayload (IDENTIFIER) @local) (PtrIndexPayload (IDENTIFIER) @local)])

(SuffixExpr . (IDENTIFIER) @call . (FnCallArguments))
(FieldOrFnCall function_call: (IDENTIFIER) @call.qualified)
(FieldOrFnCall field_access: (IDENTIFIER) @reference.qualified)
(FieldInit . (IDENTIFIER) @reference.member)
((SuffixExpr (IDENTIFIER) @reference) (#not-eq? @reference "_"))
