"""Walks ECMAScript's `import` and `export`, and TypeScript's namespaces and ambient declarations."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.assignments import AssignmentWalker
from graphmind.languages.typescript.syntax.bindings import FUNCTIONS
from graphmind.store.node_facts import ImportTiming, NodeFlag
from graphmind.syntax.facts import EXTERNAL, UNKNOWN, Expr, Import, Op
from graphmind.syntax.visitor import child_of_type, children


class ModuleWalker(AssignmentWalker):
    def module_of_specifier(self, node: Node | None) -> tuple[str, Expr]:
        """Returns a module specifier's text and the module that it names, and marks this file as a module."""
        specifier = self.key_text(node)
        if self.scope.lookup_scope == 0:
            self.definitions[0].flags |= keys.IS_MODULE
        return specifier, self.make(Op.IMPORT, specifier)

    def _add_export(self, name: str, value: Expr) -> None:
        self.add_member(self.scope.lookup_scope, keys.EXPORT + name, value)

    def finish(self) -> None:
        super().finish()
        module = self.definitions[0]
        if not module.flags & keys.IS_MODULE and not self.path.endswith((".mjs", ".cjs", ".mts", ".cts")):
            prefix = keys.GLOBAL if self.path.endswith(".d.ts") else keys.SCRIPT
            self._publish_members(0, prefix)
        # TypeScript erases an import that is used only as a type. Two kinds of file are skipped. In a file with
        # decorators, the compiler may emit parameter types as values. In a Vue or Svelte file, the template may use an
        # import in a way that the walker does not see.
        if self.is_typescript and not self.has_decorators and not self.is_component:
            for imported in self._erasable_imports:
                if (imported.alias or imported.name or "").encode() not in self.value_names:
                    imported.timing = ImportTiming.TYPES

    @cached_property
    def _erasable_imports(self) -> list[Import]:
        """Lists the imports that TypeScript erases unless their name is read as a value."""
        return []

    def _mark_type_only(self, node: Node, first: int) -> None:
        """Marks `self.imports[first:]` as imports of types only, if the statement or specifier says `type`."""
        if child_of_type(node, "type", "typeof"):
            for imported in self.imports[first:]:
                imported.timing = ImportTiming.TYPES

    def _publish_members(self, container: int, prefix: str) -> None:
        """Publishes each named member of a definition, which lets any file find the member without an import."""
        for name, values in self.definitions[container].members.items():
            if " " in name:  # A key with a prefix, such as that of an export, is not a plain name.
                continue
            for value in values:
                self.publish(prefix + name, value)

    # ECMAScript.

    def on_import_statement(self, node: Node) -> Expr:
        clause = child_of_type(node, "import_clause", "import_require_clause")
        source = node.child_by_field_name("source") or child_of_type(clause, "string")
        if source is None:
            return UNKNOWN
        specifier, module = self.module_of_specifier(source)
        first = len(self.imports)
        if clause is None:
            self.add_import(node, specifier, module)
        elif clause.type == "import_require_clause":
            local = clause.children[0]
            self.bind_import(local, local, specifier, module, self.special("require", module), None)
            self._mark_type_only(node, first)
            return UNKNOWN
        for part in children(clause):
            if part.type == "identifier":
                value = self.special("import", module, text="default")
                self.bind_import(part, part, specifier, module, value, "default")
            elif part.type == "namespace_import":
                self.bind_import(part.children[-1], part.children[-1], specifier, module, module, None)
            if part.type != "named_imports":
                continue
            for item in children(part):
                if name := item.child_by_field_name("name"):
                    value = self.special("import", module, text=self.key_text(name))
                    local = item.child_by_field_name("alias") or name
                    self.bind_import(name, local, specifier, module, value, self.key_text(name))
                    self._mark_type_only(item, -1)
        self._mark_type_only(node, first)
        if clause is not None:
            self._erasable_imports.extend(self.imports[first:])
        return UNKNOWN

    def bind_import(
        self, name: Node, local: Node, specifier: str, module: Expr, value: Expr, imported: str | None
    ) -> None:
        """Records an import and declares its local name.

        `imported` is the name that the module exports, or None if the whole module is imported.
        """
        alias = self.text(local)
        self.add_import(name, specifier, module, imported, None if alias == imported else alias, value)
        self.bind_value(alias, self.use("imports", value, name))

    def on_import_alias(self, node: Node) -> Expr:
        parts = children(node)
        if len(parts) == 2:
            self.bind_value(self.text(parts[0]), self.dotted_name_value(parts[1]))
        return UNKNOWN

    def on_export_statement(self, node: Node) -> Expr:
        if self.scope.lookup_scope == 0:
            self.definitions[0].flags |= keys.IS_MODULE
        declaration, value = node.child_by_field_name("declaration"), node.child_by_field_name("value")
        default = child_of_type(node, "default")
        if declaration is not None:
            self.include_wrapper(declaration, node)
            count = len(self.declared_names)
            self.visit(declaration)
            for name in self.declared_names[count:]:
                self.exported_names.add((self.scope.lookup_scope, name))
                self._add_export("default" if default else name, self.make(Op.NAME, self.scope.lookup_scope, name))
        elif value is not None:
            if value.type == "identifier":
                self.exported_names.add((self.scope.lookup_scope, self.text(value)))
            self.export_default(self.default_export_value(default or node, value, node))
        elif (equals := child_of_type(node, "=")) and (parts := children(node)):
            self.assign_module_exports(equals, parts[-1], node)
        elif child_of_type(node, "namespace") and (name_node := child_of_type(node, "identifier")):
            self.publish(keys.GLOBAL + self.text(name_node), self.module_exports())
        else:
            first = len(self.imports)
            self._walk_export_list(node, node.child_by_field_name("source"))
            self._mark_type_only(node, first)
        return UNKNOWN

    def export_default(self, value: Expr) -> None:
        self._add_export("default", value)

    def _walk_export_list(self, node: Node, source: Node | None) -> None:
        """Walks `export { ... }`, `export * from` or `export * as name from`."""
        specifier, module = self.module_of_specifier(source) if source is not None else ("", UNKNOWN)
        clause = child_of_type(node, "export_clause", "namespace_export")
        if clause is None and module:
            self.add_import(node, specifier, module, "*")
            self.definitions[self.scope.lookup_scope].wildcards.append(module)
        elif clause is not None and clause.type == "namespace_export":
            self.add_import(node, specifier, module, alias=self.key_text(clause.children[-1]))
            self._add_export(self.key_text(clause.children[-1]), module)
            return
        for item in children(clause):
            name, alias = item.child_by_field_name("name") or item, item.child_by_field_name("alias")
            if module:
                value = self.use("imports", self.special("import", module, text=self.key_text(name)), name)
                self.add_import(item, specifier, module, self.key_text(name), self.key_text(alias) or None, value)
                self._mark_type_only(item, -1)
            else:
                value = self.read_name(name)
                self.exported_names.add((self.scope.lookup_scope, self.text(name)))
            self._add_export(self.key_text(alias or name), value)

    def default_export_value(self, keyword: Node, expression: Node, extent: Node) -> Expr:
        """Returns the value of a default export. A function, class or call without a name is named after the file."""
        inner = self.unwrap(expression)
        own_name = inner.child_by_field_name("name") if inner.type in FUNCTIONS or inner.type == "class" else None
        name_text = None if own_name else self.definitions[0].name
        if inner.type in FUNCTIONS or inner.type == "class":
            define = self.define_class if inner.type == "class" else self.define_function
            exported = define(inner, own_name or keyword, extent, name_text=name_text)
            self.outlines[exported].flags |= NodeFlag.EXPORTED | (NodeFlag.USED_AS_VALUE if own_name else 0)
            return self.reference(exported)
        is_call = inner.type in ("call_expression", "new_expression")
        if is_call and not self.required_specifier(inner) and not self.is_component:
            signature, doc = self.first_line(extent), self.doc_comment(extent)
            constant = self.define("constant", keyword, extent, signature=signature, doc=doc, name_text=name_text)
            self.push().owner = constant
            self.definitions[constant].value = self.visit(expression)
            self.pop()
            return self.reference(constant)
        return self.visit(expression)

    @property
    def is_component(self) -> bool:
        return self.language.name in ("vue", "svelte")

    def required_specifier(self, node: Node) -> Node | None:
        """Returns the string in `require("module")`, or None for any other expression."""
        if node.type != "call_expression" or not self.source.startswith(b"require", node.start_byte):
            return None
        parts = children(node.children[-1]) if self.text(node.children[0]) == "require" else []
        return parts[0] if len(parts) == 1 and parts[0].type == "string" else None

    # Namespaces and ambient declarations.

    def on_ambient_declaration(self, node: Node) -> Expr:
        if child_of_type(node, "global"):
            container = self._define_namespace(node.children[1], node, child_of_type(node, "statement_block"), "global")
            self._publish_members(container, keys.GLOBAL)
            return UNKNOWN
        for part in children(node):
            self.include_wrapper(part, node)
            self.visit(part)
        return UNKNOWN

    def on_internal_module(self, node: Node) -> Expr:
        """Walks `namespace A.B { ... }` or `declare module "name" { ... }`."""
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None:
            return UNKNOWN
        if name.type == "string":
            container = self._define_namespace(name, self.extent(node), body, self.key_text(name))
            # In a file that has an import or an export, this declaration adds to an existing module. In any other file
            # it declares a new module.
            if self.definitions[0].flags & keys.IS_MODULE:
                self._publish_members(container, keys.AUGMENTATION)
                self.add_member(container, keys.AUGMENTED, self.make(Op.IMPORT, self.key_text(name)))
            else:
                self.publish(keys.AMBIENT + self.key_text(name), self.reference(container) if body else EXTERNAL)
            return UNKNOWN
        names = []
        while name.type in ("nested_identifier", "member_expression"):
            names.append(name.children[-1])
            name = name.children[0]
        extent, scope = self.extent(node), self.scope
        # `export namespace A.B { ... }` exports only `A`, so the later names are dropped from `declared_names` below.
        count = len(self.declared_names) + 1
        for segment in (name, *reversed(names)):
            signature = self.header(node, body)
            container = self.define("namespace", segment, extent, signature=signature, doc=self.doc_comment(extent))
            self.bind_definition(container)
            self.enter(container)
        self.walk_statements(body)
        self.scope = scope
        del self.declared_names[count:]
        return UNKNOWN

    on_module = on_internal_module

    def _define_namespace(self, name: Node, extent: Node, body: Node | None, name_text: str) -> int:
        container = self.define("namespace", name, extent, signature=self.header(extent, body), name_text=name_text)
        count = len(self.declared_names)
        self.enter(container)
        self.walk_statements(body)
        self.pop()
        del self.declared_names[count:]
        return container

    def walk_statements(self, block: Node | None) -> None:
        raise NotImplementedError
