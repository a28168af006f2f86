"""Namespaces, classes, enums, aliases and templates."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.c.syntax import marks
from graphmind.languages.c.syntax.values import Values
from graphmind.syntax.facts import ALIAS, CLASS_KINDS, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.visitor import child_of_type, children

_AROUND = ("template_declaration", "type_definition", "declaration", "field_declaration", "friend_declaration")


class Classes(Values):
    template: tuple[int, ...] = ()  # The parameters that wait for the definition that they belong to.
    template_node: Node | None = None

    def on_translation_unit(self, node: Node) -> Expr:
        self.in_order(node)
        return UNKNOWN

    def finish(self) -> None:
        # The tree ends with the last code, and the macros after that have variables too.
        self.catch_up(len(self.source) + 1)
        self.close_variables()

    on_declaration_list = on_field_declaration_list = on_translation_unit

    @property
    def class_(self) -> int | None:
        """The class whose body is being walked."""
        holder = self.scope.holder
        return holder if holder is not None and self.definitions[holder].kind in CLASS_KINDS else None

    def add(self, kind: str, name: Node, node: Node, signature: str, flags: int = 0, called: str | None = None) -> int:
        """Add a definition, with its template's parameters, its comment and the `#if` that it is in."""
        extent = self.template_node or node
        # What a macro declares belongs to each place that uses it.
        flags |= Flag.HIDDEN if self.macro_start is not None else 0
        doc = "" if flags & Flag.HIDDEN else self.comment_above(extent)
        definition = self.define(kind, name, extent, signature=signature, doc=doc, flags=flags, called=called)
        self.definitions[definition].type_parameters = list(self.template)
        for parameter in self.template:
            self.definitions[parameter].parent = definition
        self.template, self.template_node = (), None
        self.note_conditions(definition, name.start_byte)
        return definition

    def show(self, key: str, definition: int) -> None:
        """Make a definition visible in the scope that is being walked."""
        if self.scope.holder is None:
            self.declare_name(key, self.reference(definition))
        elif (class_ := self.class_) is not None:
            self.add_member(class_, key, self.reference(definition))
        else:
            self.offer(key, definition)

    def qualify(self, definition: int, owner: Expr, qualified: Node) -> str:
        """Note the class or namespace that a definition is written outside of. Return the key that finds it."""
        names: list[str] = []
        node: Node | None = qualified
        while node is not None and node.type == "qualified_identifier":
            names.append(self.text(node.child_by_field_name("scope")).partition("<")[0].strip())
            node = node.child_by_field_name("name")
        it, outline = self.definitions[definition], self.outlines[definition]
        it.flags |= marks.QUALIFIED
        self.add_member(definition, marks.QUALIFIER, owner)
        outline.label = ".".join(filter(None, (self.outlines[it.parent].label, *names, it.name)))
        return f"{marks.DEFINED}{names[-1]}::{it.name}" if names[-1] else marks.DEFINED + it.name

    # Namespaces.

    def on_namespace_definition(self, node: Node) -> Expr:
        outer, name = self.scope, node.child_by_field_name("name")
        names = [] if name is None else [name]
        while names and names[-1].type == "nested_namespace_specifier":
            names += children(names.pop())
        if not names:
            namespace = self.define("namespace", node, node, flags=Flag.HIDDEN | marks.TRANSPARENT, called="unnamed")
            self.outlines[namespace].label = self.outlines[outer.owner].label
            self.definitions[namespace].flags |= marks.INTERNAL
            self.enter(namespace)
        for each in names:
            flags = marks.TRANSPARENT if node.children[0].type == "inline" else 0
            namespace = self.add("namespace", each, node, f"namespace {self.text(each)}", flags)
            self.offer(self.text(each), namespace)
            self.enter(namespace)
        self.field(node, "body")
        self.scope = outer
        return UNKNOWN

    def on_namespace_alias_definition(self, node: Node) -> Expr:
        name, *target = children(node)
        self._using(self.text(name), name, self._namespace(target[-1]) if target else UNKNOWN)
        return UNKNOWN

    def _namespace(self, node: Node) -> Expr:
        first, *rest = "".join(self.text(node).split()).split("::")
        found = self.find(first)
        value = self.read(*found) if found else self.make(Op.NAME, self.scope.lookup_scope, marks.NAMESPACE + first)
        value = value if first else self.special("root")
        for name in rest:
            value = self.member(value, marks.NAMESPACE + name)
        return value

    def on_using_declaration(self, node: Node) -> Expr:
        for target in children(node):
            if child_of_type(node, "namespace") is None:
                value, name, _ = self.named(target)
                if name is not None:
                    self.use("imports", self.target(value, UNKNOWN, node.start_byte), name)
                    self._using(self.spelling(name), name, value)
            elif self.scope.holder is None and self.scope.lookup_scope:
                self.definitions[self.scope.lookup_scope].wildcards.append(self._namespace(target))
            else:
                self._using(marks.DIRECTIVES, target, self._namespace(target))
        return UNKNOWN

    def _using(self, key: str, name: Node, value: Expr) -> None:
        if self.scope.holder is None:
            self.declare_name(key, value)
            return
        using = self.add(marks.USING, name, name, "", Flag.HIDDEN, key)
        self.definitions[using].type = value
        self.show(key, using)

    # Templates.

    def on_template_declaration(self, node: Node) -> Expr:
        outer, parameters = self.scope, node.child_by_field_name("parameters")
        # The parameters get a scope of their own, but what the template declares belongs to the one around it.
        self.push().holder = None
        made = tuple([self._template_parameter(each) for each in children(parameters)])
        self.push().holder = outer.holder
        self.template, self.template_node = made, self.template_node or node
        self.visit_all([child for child in node.named_children if child != parameters])
        self.template, self.template_node, self.scope = (), None, outer
        return UNKNOWN

    def _template_parameter(self, node: Node) -> int:
        if node.type == "template_template_parameter_declaration":
            node = node.named_children[-1]
        name = node.child_by_field_name("name") or child_of_type(node, "type_identifier")
        if "type_parameter" not in node.type:
            name = self.declarator(node.child_by_field_name("declarator"), UNKNOWN).name
        parameter = self.define(TYPE_PARAMETER, name or node, node, flags=Flag.HIDDEN, called=self.text(name) or "_")
        self.definitions[parameter].value = self.type(node.child_by_field_name("default_type"))
        if "type_parameter" in node.type:
            self.bind(self.text(name), self.reference(parameter), named=True)
        else:
            self.hold(self.text(name), self.type_of(node))
        return parameter

    on_template_instantiation = on_concept_definition = on_requires_clause = Values.skip

    # Aliases.

    def on_alias_declaration(self, node: Node) -> Expr:
        if name := node.child_by_field_name("name"):
            alias = self.add(ALIAS, name, node, self.header(node))
            self.definitions[alias].type = self.type(node.child_by_field_name("type"))
            self.show(self.text(name), alias)
        return UNKNOWN

    def on_type_definition(self, node: Node) -> Expr:
        specifier, declarators = node.child_by_field_name("type"), node.children_by_field_name("declarator")
        body = specifier.child_by_field_name("body") if specifier else None
        plain = next((each for each in declarators if each.type == "type_identifier"), None)
        tag = specifier.child_by_field_name("name") if specifier and body else None
        # In `typedef struct {...} Point` and `typedef struct Point {...} Point`, the alias is the struct.
        if specifier and body and plain and (tag is None or self.text(tag) == self.text(plain)):
            base = self._compound(specifier, tag or plain, node)
            declarators.remove(plain)
        else:
            base = self.type_of(node)
        for declarator in declarators:
            name, value, function, _, _ = self.declarator(declarator, base)
            if function is not None:
                self.parameter_types(function)
                value = self.make(Op.SIGNATURE, (), value)
            if name is not None:
                signature = f"{self.header(node, body)} {self.text(declarator)}" if body else self.header(node)
                alias = self.add(ALIAS, name, node, signature)
                self.definitions[alias].type = value
                self.show(self.text(name), alias)
        return UNKNOWN

    # Classes and enums.

    def on_struct_specifier(self, node: Node) -> Expr:
        name, around = node.child_by_field_name("name"), node.parent
        if node.child_by_field_name("body") is not None:
            return self._compound(node, name, around if around and around.type in _AROUND else node)
        if name is None:
            return UNKNOWN
        alone = around is None or around.child_by_field_name("declarator") is None
        if (
            alone
            and name.type == "type_identifier"
            and around
            and around.type not in ("type_descriptor", "parameter_declaration")
        ):
            self.show(self.text(name), self.add("class", name, node, "", Flag.HIDDEN | marks.DECLARED))
            return UNKNOWN
        return self.tag(name)

    on_class_specifier = on_union_specifier = on_enum_specifier = on_struct_specifier

    def _compound(self, node: Node, written: Node | None, extent: Node) -> Expr:
        body, outer = node.child_by_field_name("body"), self.scope
        kind = {"class_specifier": "class", "enum_specifier": "enum"}.get(node.type, "struct")
        if (
            written is None
            and kind != "enum"
            and self.class_ is not None
            and not extent.child_by_field_name("declarator")
        ):
            return self.visit(body)  # Its members are those of the class around it.
        if written is None:
            class_ = self.add(kind, node, extent, "", Flag.HIDDEN, "unnamed")
            self.outlines[class_].label = self.outlines[outer.owner].label
        else:
            class_ = self._named(kind, written, extent, self.header(extent, body))
        self.push().owner = class_
        for base in children(child_of_type(node, "base_class_clause")):
            if base.type != "access_specifier":
                self.definitions[class_].bases.append(self.type(base, "extends"))
        if kind == "enum":
            self.scope = outer
            self._enumerators(node, class_)
        else:
            self.enter(class_)
            self.visit(body)
        self.scope = outer
        return self.instance(self.reference(class_))

    def _named(self, kind: str, written: Node, extent: Node, signature: str) -> int:
        owner, name = self.qualifier(written)
        name, pattern = name or written, UNKNOWN
        if name.type == "template_type":
            pattern, name = self.make(Op.TUPLE, self.template_arguments(name)), name.named_children[0]
        class_ = self.add(kind, name, extent, signature, marks.SPECIALISED if pattern else 0)
        text, self.definitions[class_].type = self.text(name), pattern
        key = marks.DEFINED + text if owner is None else self.qualify(class_, owner, written)
        if pattern:
            self.offer(text + marks.SPECIALISATIONS, class_)
            return class_
        if owner is None:
            self.show(text, class_)
        if self.scope.holder is None:
            self.show(marks.TAG + text, class_)
        elif self.class_ is None or owner is not None:
            self.offer(key, class_, linked=True)
        elif not self.repaired.cpp:
            # In C, a struct that is defined inside another belongs to the file.
            self.offer(text, class_)
        return class_

    def _enumerators(self, node: Node, enum: int) -> None:
        scoped = child_of_type(node, "class", "struct") is not None
        self.definitions[enum].flags |= marks.EXPLICIT if scoped else 0
        for item in children(node.child_by_field_name("body")):
            if name := item.child_by_field_name("name"):
                self.push().owner = enum
                constant = self.add("constant", name, item, self.first_line(item))
                self.definitions[constant].type = self.instance(self.reference(enum))
                self.field(item, "value")
                self.pop()
                self.add_member(enum, self.text(name), self.reference(constant))
                if not scoped:
                    self.show(self.text(name), constant)
