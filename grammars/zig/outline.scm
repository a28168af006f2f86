[(line_comment) (doc_comment)] @comment

((SuffixExpr (BUILTINIDENTIFIER) @_import . (FnCallArguments (ErrorUnionExpr (SuffixExpr (STRINGLITERALSINGLE) @import.path))))
 (#eq? @_import "@import"))

(VarDecl (IDENTIFIER) @name (ErrorUnionExpr (SuffixExpr . (ContainerDecl (ContainerDeclType "enum") @head)))) @definition.enum
(VarDecl (IDENTIFIER) @name (ErrorUnionExpr (SuffixExpr . (ContainerDecl (ContainerDeclType) @head)))) @definition.struct
(VarDecl (IDENTIFIER) @name (ErrorUnionExpr (SuffixExpr . (ErrorSetDecl)))) @definition.enum
(Decl (FnProto function: (IDENTIFIER) @name) @head) @definition.function
((TestDecl (STRINGLITERALSINGLE) @name @head) @definition.function (#set! qualifier "test"))
; A name given to an import, or to a part of one, is not what a reader is looking for.
((VarDecl (IDENTIFIER) @ignore) @_alias (#match? @_alias "^[^=]*= *(@import[(]|std[.][\\w.]+;)"))
(Decl (VarDecl "const" (IDENTIFIER) @name) @_whole (#not-match? @_whole "^[^=]*= *(@import[(]|std[.][\\w.]+;)")) @definition.constant
(Decl (VarDecl "var" (IDENTIFIER) @name)) @definition.variable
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
(SuffixExpr (IDENTIFIER) @reference)
