"""Walks CommonJS's `require` and `module.exports`, and other calls that act as declarations, such as `inherits`."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.modules import ModuleWalker
from graphmind.store.node_facts import ImportTiming
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.visitor import children

# TypeScript and Babel emit these helpers when they compile `export *` and `import` to CommonJS.
_EXPORT_STAR_HELPERS = {"__exportStar", "tslib_1.__exportStar", "__export"}
_INTEROP_HELPERS = {"__importDefault", "__importStar", "_interopRequireDefault", "_interopRequireWildcard"}
_INHERITANCE_CALLS = {"inherits", "util.inherits", "Object.setPrototypeOf"}
_DECLARING_CALLS = {
    "require",
    "import",
    "Object.assign",
    "Object.defineProperty",
    *_EXPORT_STAR_HELPERS,
    *_INTEROP_HELPERS,
    *_INHERITANCE_CALLS,
}


class CommonJSWalker(ModuleWalker):
    def assign_module_exports(self, name: Node, right_side: Node | Expr | None, extent: Node) -> Expr:
        self.definitions[0].flags |= keys.IS_MODULE
        # `module.exports = exports = value` exports `value`.
        if isinstance(right_side, Node) and self.source.startswith(b"exports =", right_side.start_byte):
            right_side = right_side.children[-1]
        value = (
            self.default_export_value(name, right_side, extent)
            if isinstance(right_side, Node)
            else right_side or UNKNOWN
        )
        self.add_member(self.scope.lookup_scope, keys.EXPORT_ASSIGNMENT, value)
        return value

    def declare_required(self, target: Node, node: Node) -> bool:
        member = node.children[-1] if node.type == "member_expression" else None
        source = self.required_specifier(node.children[0] if member else node)
        is_destructuring = target.type == "object_pattern" and member is None
        if source is None or not (target.type == "identifier" or is_destructuring):
            return False
        # Each pair is an exported name and the local name that it is given.
        pairs = []
        for part in children(target):
            if part.type == "shorthand_property_identifier_pattern":
                pairs.append((part, part))
            elif part.type == "pair_pattern" and not part.children[-1].child_count:
                pairs.append((part.children[0], part.children[-1]))
            else:
                return False  # A default, a rest element or a nested pattern is walked as ordinary destructuring.
        specifier, module = self.module_of_specifier(source)
        exports = self.special("require", module)
        if target.type == "identifier" and member is None:
            self.bind_import(target, target, specifier, module, exports, None)
        for name, local in [(member, target)] if member else pairs:
            exported_name = self.key_text(name)
            value = self.special("import", module, text=exported_name)
            self.bind_import(name, local, specifier, module, value, exported_name)
        return True

    def walk_declaring_call(self, callee: str, node: Node, arguments: list[Node]) -> Expr | None:
        if callee not in _DECLARING_CALLS or not arguments:
            return None
        first, function = arguments[0], node.children[0]
        if callee in ("require", "import"):
            if first.type != "string":
                return None
            if callee == "require":
                specifier, module = self.module_of_specifier(first)
                self.add_import(node, specifier, module)
                return self.special("require", module)
            module = self.make(Op.IMPORT, self.key_text(first))
            self.add_import(node, self.key_text(first), module, timing=ImportTiming.DEFERRED)
            return self.builtin("Promise", module)
        if callee in _EXPORT_STAR_HELPERS or callee in _INTEROP_HELPERS:
            if (source := self.required_specifier(first)) is None:
                return None
            self.visit_use(function, "calls")
            specifier, module = self.module_of_specifier(source)
            self.add_import(node, specifier, module, "*" if callee in _EXPORT_STAR_HELPERS else None)
            if callee in _EXPORT_STAR_HELPERS:
                self.definitions[0].wildcards.append(module)
            return module
        if self.is_typescript or len(arguments) < 2:
            return None
        if callee in _INHERITANCE_CALLS:
            return self._walk_inherits(function, arguments)
        text = self.text(first) if first.type in ("identifier", "member_expression") else ""
        if text not in ("exports", "module.exports") and not text.endswith(".prototype"):
            return None
        self.visit_use(function, "calls")
        owner = self.visit(first)
        if callee == "Object.assign":
            self._walk_object_assign(owner, arguments[1:])
        else:
            self._walk_define_property(owner, arguments[1:])
        return owner

    def _walk_inherits(self, function: Node, arguments: list[Node]) -> Expr:
        """Walks `inherits(Derived, Base)` or `Object.setPrototypeOf(Derived, Base)`, and records the base class."""
        self.visit_use(function, "calls")
        derived, base = self.visit(arguments[0]), arguments[1]
        self.visit_all(arguments[2:])
        target = self.member_target(derived)
        if target is None or self.definitions[target.container].kind != "class":
            self.visit(base)
            return derived
        self.push().owner = target.container
        self.definitions[target.container].bases.append(self.base_class_of(base))
        self.pop()
        return derived

    def _walk_object_assign(self, owner: Expr, sources: list[Node]) -> None:
        """Walks `Object.assign(owner, ...sources)`, which gives the owner the members of each source."""
        target = self.member_target(owner)
        for source in sources:
            if source.type == "object":
                self.assign_properties(owner, source)
            elif (value := self.visit(source)) and target is not None:
                if target.container == 0:
                    self.definitions[0].wildcards.append(value)
                else:
                    self.definitions[target.container].bases.append(value)

    def _walk_define_property(self, owner: Expr, arguments: list[Node]) -> None:
        """Walks `Object.defineProperty(owner, name, descriptor)`, and adds the member."""
        target, descriptor = self.member_target(owner), self.visit_all(arguments)[-1]
        if target is not None and arguments[0].type == "string" and self.op(descriptor) == Op.RECORD:
            names = self.table[descriptor][1]
            value = self.member(descriptor, "value") if "value" in names else self.call(self.member(descriptor, "get"))
            if target.container == 0:
                self.definitions[0].flags |= keys.HAS_ASSIGNED_MEMBERS
            self.add_member(target.container, target.key_prefix + self.key_text(arguments[0]), value)
