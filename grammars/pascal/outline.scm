(comment) @comment

(unit (moduleName) @module)
(declUses (moduleName) @import)

(declType name: [(identifier) @name (genericTpl entity: (_) @name)] type: (declClass (kRecord))) @definition.struct
(declType name: [(identifier) @name (genericTpl entity: (_) @name)] type: (declClass (kEnd))) @definition.class
(declType name: [(identifier) @name (genericTpl entity: (_) @name)] type: (declIntf (kEnd))) @definition.interface
(declType name: (identifier) @name type: (type (declEnum))) @definition.enum
(declType name: (identifier) @name type: (type)) @definition.type
(declEnumValue name: (_) @name) @definition.constant
(defProc header: (declProc name: (genericDot lhs: (_) @qualifier rhs: (_) @name)) @head) @definition.method
(defProc header: (declProc name: (identifier) @name) @head) @definition.function
; A method is shown where it is implemented, unless it belongs to an interface.
(declIntf (declProc name: (identifier) @name) @definition.method)
(declProp name: (_) @name) @definition.property
(declField name: (identifier) @name) @definition.field
(declConst name: (_) @name) @definition.constant
(declVar name: (identifier) @name) @definition.variable

(declProc name: (_) @ignore)
(declArg name: (identifier) @local)
((identifier) @ignore (#match? @ignore "(?i)^(self|result|exit|break|continue)$"))

(declClass parent: (typeref (identifier) @extends))
(declIntf parent: (typeref (identifier) @extends))
(exprCall entity: [(identifier) @call (exprDot rhs: (identifier) @call.qualified)])
(statement . [(identifier) @call (exprDot rhs: (identifier) @call.qualified)] .)
(exprDot rhs: (identifier) @reference.qualified)
(identifier) @reference
