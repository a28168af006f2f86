"""Imports, exports and namespaces, in ECMAScript's form and in CommonJS's."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.assignments import Assignments
from graphmind.languages.typescript.syntax.declarations import FUNCTIONS
from graphmind.store.node_facts import ImportTiming, NodeFlag
from graphmind.syntax.facts import EXTERNAL, UNKNOWN, Expr, Import, Op
from graphmind.syntax.visitor import child_of_type, children

_STAR_HELPERS = {"__exportStar", "tslib_1.__exportStar", "__export"}
_INTEROP_HELPERS = {"__importDefault", "__importStar", "_interopRequireDefault", "_interopRequireWildcard"}
_INHERITING = {"inherits", "util.inherits", "Object.setPrototypeOf"}
_IDIOMS = {
    "require",
    "import",
    "Object.assign",
    "Object.defineProperty",
    *_STAR_HELPERS,
    *_INTEROP_HELPERS,
    *_INHERITING,
}


class Modules(Assignments):
    def _module(self, node: Node | None) -> tuple[str, Expr]:
        written = self.key(node)
        if self.scope.lookup_scope == 0:
            self.definitions[0].flags |= keys.IS_MODULE
        return written, self.make(Op.IMPORT, written)

    def _export(self, name: str, value: Expr) -> None:
        self.add_member(self.scope.lookup_scope, keys.EXPORT + name, value)

    def finish(self) -> None:
        super().finish()
        module = self.definitions[0]
        if not module.flags & keys.IS_MODULE and not self.path.endswith((".mjs", ".cjs", ".mts", ".cts")):
            prefix = keys.GLOBAL if self.path.endswith(".d.ts") else keys.SCRIPT
            self._publish_members(0, prefix)
        # A decorator may keep the types of parameters as values, and a component's template is not fully read.
        if self.typed and not self.has_decorators and not self.is_component:
            for imported in self._erasable_imports:
                if (imported.alias or imported.name or "").encode() not in self.value_names:
                    imported.timing = ImportTiming.TYPES

    @cached_property
    def _erasable_imports(self) -> list[Import]:
        """Lists the imports that TypeScript erases unless their name is read as a value."""
        return []

    def _mark_type_only(self, node: Node, first: int) -> None:
        """Marks the imports from position `first` on as erased, if a statement or a specifier says `type`."""
        if child_of_type(node, "type", "typeof"):
            for imported in self.imports[first:]:
                imported.timing = ImportTiming.TYPES

    def _publish_members(self, holder: int, prefix: str) -> None:
        for name, values in self.definitions[holder].members.items():
            for value in values if " " not in name else ():
                self.publish(prefix + name, value)

    # ECMAScript.

    def on_import_statement(self, node: Node) -> Expr:
        clause = child_of_type(node, "import_clause", "import_require_clause")
        source = node.child_by_field_name("source") or child_of_type(clause, "string")
        if source is None:
            return UNKNOWN
        written, module = self._module(source)
        first = len(self.imports)
        if clause is None:
            self.add_import(node, written, module)
        elif clause.type == "import_require_clause":
            self._bind(clause.children[0], clause.children[0], written, module, self.special("required", module), None)
            self._mark_type_only(node, first)
            return UNKNOWN
        for part in children(clause):
            if part.type == "identifier":
                self._bind(part, part, written, module, self.special("import", module, text="default"), "default")
            elif part.type == "namespace_import":
                self._bind(part.children[-1], part.children[-1], written, module, module, None)
            for item in children(part) if part.type == "named_imports" else ():
                if name := item.child_by_field_name("name"):
                    value = self.special("import", module, text=self.key(name))
                    self._bind(name, item.child_by_field_name("alias") or name, written, module, value, self.key(name))
                    self._mark_type_only(item, -1)
        self._mark_type_only(node, first)
        if clause is not None:
            self._erasable_imports.extend(self.imports[first:])
        return UNKNOWN

    def _bind(self, name: Node, local: Node, written: str, module: Expr, value: Expr, imported: str | None) -> None:
        alias = self.text(local)
        self.add_import(name, written, module, imported, None if alias == imported else alias, value)
        self.name_value(alias, self.use("imports", value, name))

    def on_import_alias(self, node: Node) -> Expr:
        parts = children(node)
        if len(parts) == 2:
            self.name_value(self.text(parts[0]), self.path_value(parts[1]))
        return UNKNOWN

    def on_export_statement(self, node: Node) -> Expr:
        if self.scope.lookup_scope == 0:
            self.definitions[0].flags |= keys.IS_MODULE
        declaration, value = node.child_by_field_name("declaration"), node.child_by_field_name("value")
        default = child_of_type(node, "default")
        if declaration is not None:
            self.wrap(declaration, node)
            count = len(self.fresh)
            self.visit(declaration)
            for name in self.fresh[count:]:
                self.exported_names.add((self.scope.lookup_scope, name))
                self._export("default" if default else name, self.make(Op.NAME, self.scope.lookup_scope, name))
        elif value is not None:
            if value.type == "identifier":
                self.exported_names.add((self.scope.lookup_scope, self.text(value)))
            self.export_default(self._anonymous(default or node, value, node))
        elif (equals := child_of_type(node, "=")) and (parts := children(node)):
            self.export_whole(equals, parts[-1], node)
        elif child_of_type(node, "namespace") and (name_node := child_of_type(node, "identifier")):
            self.publish(keys.GLOBAL + self.text(name_node), self.exported())
        else:
            first = len(self.imports)
            self._export_list(node, node.child_by_field_name("source"))
            self._mark_type_only(node, first)
        return UNKNOWN

    def export_default(self, value: Expr) -> None:
        self._export("default", value)

    def _export_list(self, node: Node, source: Node | None) -> None:
        written, module = self._module(source) if source is not None else ("", UNKNOWN)
        clause = child_of_type(node, "export_clause", "namespace_export")
        if clause is None and module:
            self.add_import(node, written, module, "*")
            self.definitions[self.scope.lookup_scope].wildcards.append(module)
        elif clause is not None and clause.type == "namespace_export":
            self.add_import(node, written, module, alias=self.key(clause.children[-1]))
            self._export(self.key(clause.children[-1]), module)
            return
        for item in children(clause):
            name, alias = item.child_by_field_name("name") or item, item.child_by_field_name("alias")
            if module:
                value = self.use("imports", self.special("import", module, text=self.key(name)), name)
                self.add_import(item, written, module, self.key(name), self.key(alias) or None, value)
                self._mark_type_only(item, -1)
            else:
                value = self.read_name(name)
                self.exported_names.add((self.scope.lookup_scope, self.text(name)))
            self._export(self.key(alias or name), value)

    def _anonymous(self, at: Node, given: Node, extent: Node) -> Expr:
        """The value of a default export. What has no name of its own is called after the file."""
        inner = self.unwrapped(given)
        own = inner.child_by_field_name("name") if inner.type in FUNCTIONS or inner.type == "class" else None
        called = None if own else self.definitions[0].name
        if inner.type in FUNCTIONS or inner.type == "class":
            define = self.class_ if inner.type == "class" else self.function
            exported = define(inner, own or at, extent, called=called)
            self.outlines[exported].flags |= NodeFlag.EXPORTED | (NodeFlag.USED_AS_VALUE if own else 0)
            return self.reference(exported)
        if inner.type in ("call_expression", "new_expression") and not self._required(inner) and not self.is_component:
            signature, doc = self.first_line(extent), self.doc(extent)
            made = self.define("constant", at, extent, signature=signature, doc=doc, called=called)
            self.push().owner = made
            self.definitions[made].value = self.visit(given)
            self.pop()
            return self.reference(made)
        return self.visit(given)

    @property
    def is_component(self) -> bool:
        return self.language.name in ("vue", "svelte")

    # CommonJS.

    def export_whole(self, name: Node, given: Node | Expr | None, extent: Node) -> Expr:
        self.definitions[0].flags |= keys.IS_MODULE
        if isinstance(given, Node) and self.source.startswith(b"exports =", given.start_byte):
            given = given.children[-1]
        value = self._anonymous(name, given, extent) if isinstance(given, Node) else given or UNKNOWN
        self.add_member(self.scope.lookup_scope, keys.WHOLE_EXPORT, value)
        return value

    def _required(self, node: Node) -> Node | None:
        """The string of `require("module")`."""
        if node.type != "call_expression" or not self.source.startswith(b"require", node.start_byte):
            return None
        parts = children(node.children[-1]) if self.text(node.children[0]) == "require" else []
        return parts[0] if len(parts) == 1 and parts[0].type == "string" else None

    def imported(self, target: Node, node: Node) -> bool:
        picked = node.children[-1] if node.type == "member_expression" else None
        source = self._required(node.children[0] if picked else node)
        if source is None or (target.type != "identifier" and (picked or target.type != "object_pattern")):
            return False
        pairs = [
            (part, part) if not part.child_count else (part.children[0], part.children[-1]) for part in children(target)
        ]
        simple = ("shorthand_property_identifier_pattern", "pair_pattern")
        if any(part.type not in simple for part in children(target)) or any(local.child_count for _, local in pairs):
            return False
        written, module = self._module(source)
        whole = self.special("required", module)
        if target.type == "identifier" and picked is None:
            self._bind(target, target, written, module, whole, None)
        for name, local in [(picked, target)] if picked else pairs:
            self._bind(
                name, local, written, module, self.special("import", module, text=self.key(name)), self.key(name)
            )
        return True

    def idiom(self, callee: str, node: Node, arguments: list[Node]) -> Expr | None:
        if callee not in _IDIOMS or not arguments:
            return None
        first, function = arguments[0], node.children[0]
        if callee in ("require", "import"):
            if first.type != "string":
                return None
            written, module = self._module(first) if callee == "require" else (self.key(first), UNKNOWN)
            module = module or self.make(Op.IMPORT, written)
            self.add_import(node, written, module, timing=ImportTiming.DEFERRED if callee == "import" else None)
            return self.special("required", module) if callee == "require" else self.builtin("Promise", module)
        if callee in _STAR_HELPERS or callee in _INTEROP_HELPERS:
            if (source := self._required(first)) is None:
                return None
            self.named(function, "calls")
            written, module = self._module(source)
            self.add_import(node, written, module, "*" if callee in _STAR_HELPERS else None)
            if callee in _STAR_HELPERS:
                self.definitions[0].wildcards.append(module)
            return module
        if self.typed or len(arguments) < 2:
            return None
        if callee in _INHERITING:
            return self._inherit(function, arguments)
        text = self.text(first) if first.type in ("identifier", "member_expression") else ""
        if text not in ("exports", "module.exports") and not text.endswith(".prototype"):
            return None
        self.named(function, "calls")
        owner = self.visit(first)
        if callee == "Object.assign":
            self._mix_in(owner, arguments[1:])
        else:
            self._define_property(owner, arguments[1:], node)
        return owner

    def _inherit(self, function: Node, arguments: list[Node]) -> Expr:
        self.named(function, "calls")
        derived, written = self.visit(arguments[0]), arguments[1]
        self.visit_all(arguments[2:])
        place = self.place(derived)
        if place is None or self.definitions[place[0]].kind != "class":
            self.visit(written)
            return derived
        self.push().owner = place[0]
        self.definitions[place[0]].bases.append(self.inherited_from(written))
        self.pop()
        return derived

    def _mix_in(self, owner: Expr, sources: list[Node]) -> None:
        place = self.place(owner)
        for source in sources:
            if source.type == "object":
                self.assign_all(owner, source)
            elif (value := self.visit(source)) and place is not None:
                holder = self.definitions[place[0]]
                (holder.bases if place[0] else holder.wildcards).append(value)

    def _define_property(self, owner: Expr, arguments: list[Node], node: Node) -> None:
        place, descriptor = self.place(owner), self.visit_all(arguments)[-1]
        if place is not None and arguments[0].type == "string" and self.op(descriptor) == Op.RECORD:
            names = self.table[descriptor][1]
            value = self.member(descriptor, "value") if "value" in names else self.call(self.member(descriptor, "get"))
            if not place[0]:
                self.definitions[0].flags |= keys.EXPANDED
            self.add_member(place[0], place[1] + self.key(arguments[0]), value)

    # Namespaces and ambient declarations.

    def on_ambient_declaration(self, node: Node) -> Expr:
        if child_of_type(node, "global"):
            holder = self._namespace(node.children[1], node, child_of_type(node, "statement_block"), "global")
            self._publish_members(holder, keys.GLOBAL)
            return UNKNOWN
        for part in children(node):
            self.wrap(part, node)
            self.visit(part)
        return UNKNOWN

    def on_internal_module(self, node: Node) -> Expr:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None:
            return UNKNOWN
        if name.type == "string":
            holder = self._namespace(name, self.extent(node), body, self.key(name))
            # In a module, the declaration adds to what the name already means.
            if self.definitions[0].flags & keys.IS_MODULE:
                self._publish_members(holder, keys.AUGMENTATION)
                self.add_member(holder, keys.AUGMENTED, self.make(Op.IMPORT, self.key(name)))
            else:
                self.publish(keys.AMBIENT + self.key(name), self.reference(holder) if body else EXTERNAL)
            return UNKNOWN
        names = []
        while name.type in ("nested_identifier", "member_expression"):
            names.append(name.children[-1])
            name = name.children[0]
        extent, scope, count = self.extent(node), self.scope, len(self.fresh) + 1
        for each in (name, *reversed(names)):
            signature = self.header(node, body)
            holder = self.define("namespace", each, extent, signature=signature, doc=self.doc(extent))
            self.name_definition(holder)
            self.enter(holder)
        self.statements(body)
        self.scope = scope
        del self.fresh[count:]
        return UNKNOWN

    on_module = on_internal_module

    def _namespace(self, name: Node, extent: Node, body: Node | None, called: str) -> int:
        holder = self.define("namespace", name, extent, signature=self.header(extent, body), called=called)
        count = len(self.fresh)
        self.enter(holder)
        self.statements(body)
        self.pop()
        del self.fresh[count:]
        return holder

    def statements(self, block: Node | None) -> None:
        raise NotImplementedError
