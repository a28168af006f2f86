"""Classes, interfaces and enums."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.declarations import FUNCTIONS
from graphmind.languages.typescript.syntax.functions import Functions
from graphmind.store.node_facts import NodeFlag
from graphmind.syntax.facts import UNKNOWN, Expr, Flag, Op
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import child_of_type, children

_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
_UNNAMED = {"call_signature": keys.CALL, "construct_signature": keys.NEW}
_PROPERTY_MARKS = {"accessibility_modifier", "readonly", "override_modifier"}


class Classes(Functions):
    def named(self, node: Node, kind: str) -> Expr:
        """Visit an expression. If it is a name or a member, record it as that kind of use."""
        raise NotImplementedError

    def decorate(self, node: Node) -> None:
        for child in node.children:
            if child.type == "decorator":
                self.on_decorator(child)

    def on_decorator(self, node: Node) -> Expr:
        return self.named(node.children[-1], "calls")

    def on_class_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is not None:
            self.class_(node, name, self.extent(node), visible=True)
        return UNKNOWN

    on_abstract_class_declaration = on_class_declaration

    def on_class(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        return self.reference(self.class_(node, name or node, node, called=None if name else "(class)"))

    def class_(
        self,
        node: Node,
        name: Node,
        extent: Node,
        *,
        visible: bool = False,
        parent: int | None = None,
        called: str | None = None,
    ) -> int:
        body, tags = node.child_by_field_name("body"), self.tags(extent)
        start = next((child for child in node.children if child.type not in ("decorator", "comment")), node)
        signature = self.header(start, body or start)
        class_ = self.define(
            "class", name, extent, signature=signature, doc=self.doc(extent), parent=parent, called=called
        )
        self.frames[class_] = self.scope.frame
        if visible:
            self.name_definition(class_)
            if self.scope.holder is None:
                self.name_type(class_)
        scope = self.push()
        scope.owner = class_
        if not visible and (own_name := node.child_by_field_name("name")):
            for key in (self.text(own_name), f":{self.text(own_name)}"):
                self.bind(key, self.reference(class_), named=True)
        self.decorate(node)
        if extent.type == "export_statement":
            self.decorate(extent)
        self.type_parameters(node, class_)
        self.templates(tags, class_)
        bases = self._heritage(child_of_type(node, "class_heritage"))
        stated = self.tagged(tags, "extends", "augments")
        self.definitions[class_].bases = [self.first(stated, bases[0]), *bases[1:]] if bases else []
        for tag in tags:
            if tag.word == "implements" and (base := self.tag_type(tag, "implements")):
                self.definitions[class_].bases.append(base)
        scope.receiver = self.make(Op.SELF, class_)
        self._class_body(body, class_)
        self.pop()
        return class_

    def _heritage(self, node: Node | None) -> list[Expr]:
        bases: list[Expr] = []
        for clause in children(node):
            if clause.type == "implements_clause":
                bases += [self.annotation(each, "implements") for each in children(clause)]
                continue
            written = clause.child_by_field_name("value") if clause.type == "extends_clause" else clause
            if written is not None:
                if written.type == "call_expression":
                    self.outlines[self.scope.owner].flags |= NodeFlag.HAS_COMPUTED_BASE
                value = self.named(written, "extends")
                arguments = self.type_arguments(clause.child_by_field_name("type_arguments"))
                bases.append(self.special("base", value, *arguments))
        return bases

    def _class_body(self, body: Node | None, class_: int) -> None:
        decorators: list[Node] = []
        for member in children(body):
            kind = member.type
            if kind == "decorator":
                decorators.append(member)
                continue
            if kind in _METHODS:
                self._method(member, class_, decorators)
            elif kind in ("public_field_definition", "field_definition"):
                self._field(member, class_)
            elif kind == "index_signature":
                self.add_member(class_, keys.INDEX, self.type_field(member, "type"))
            elif kind == "class_static_block":
                self.push(Frame()).receiver = self.make(Op.TYPE, self.scope.receiver)
                self.field(member, "body")
                self.pop()
            else:
                self.visit(member)
            decorators = []

    def _placed(self, member: Node, name: Node) -> tuple[str, int, Expr, set[str]]:
        """A member's key, flags and receiver, and the words before its name."""
        marks = {child.type for child in member.children if child.end_byte <= name.start_byte}
        if name.type == "computed_property_name":
            self.visit(name)
        key = self.key(name)
        flags = Flag.PRIVATE if key.startswith("#") else 0
        if "static" in marks or "static get" in marks:
            return keys.STATIC + key, flags | Flag.STATIC, self.make(Op.TYPE, self.scope.receiver), marks
        return key, flags, self.scope.receiver, marks

    def _method(self, node: Node, class_: int, decorators: Sequence[Node]) -> None:
        name = node.child_by_field_name("name")
        if name is None:
            return
        key, flags, receiver, marks = self._placed(node, name)
        accessor = bool(marks & {"get", "set", "static get"})
        kind = "property" if accessor else "constructor" if key == "constructor" else "method"
        method = self.function(node, name, node, kind=kind, flags=flags, called=self.key(name), receiver=receiver)
        self.push().owner = method
        self.visit_all(decorators)
        self.decorate(node)
        self.pop()
        if decorators:
            self.add_decorators(method, decorators)
            self.outlines[method].line_start = decorators[0].start_point[0] + 1
        self.declared.setdefault((class_, key), method)
        if not accessor:
            self.group_overloads(class_, key, method, implemented=node.type == "method_definition")
        if "set" not in marks:
            self.add_member(class_, key, self.reference(method))
        if kind == "constructor" and self.typed:
            self._parameter_properties(node, class_, method)

    def _parameter_properties(self, node: Node, class_: int, constructor: int) -> None:
        written = children(node.child_by_field_name("parameters"))
        for each, parameter in zip(written, self.definitions[constructor].parameters, strict=False):
            name = each.child_by_field_name("pattern")
            if name is not None and any(child.type in _PROPERTY_MARKS for child in each.children):
                field = self.define("field", name, each, signature=self.first_line(each), parent=class_)
                self.definitions[field].type = parameter.type
                self.properties[each.id] = field
                self.add_member(class_, parameter.name, self.reference(field))

    def _field(self, node: Node, class_: int) -> None:
        name = node.child_by_field_name("name") or node.child_by_field_name("property")
        if name is None:
            return
        key, flags, receiver, marks = self._placed(node, name)
        value, called = node.child_by_field_name("value"), self.key(name)
        declared = self.type_field(node, "type")
        self.push().receiver = receiver
        if value is not None and (inner := self.unwrapped(value)).type in FUNCTIONS:
            field = self.function(
                inner,
                name,
                node,
                kind="method",
                flags=flags,
                called=called,
                receiver=receiver,
                wanted=declared,
                declared=bool(declared),
                lead=node,
            )
            self.scope.owner = field
        else:
            signature = self.first_line(node)
            field = self.define(
                "field", name, node, signature=signature, doc=self.doc(node), flags=flags, called=called
            )
            self.definitions[field].type = declared or self.stated(node)
            self.definitions[field].value = self.union(())
            self.scope.owner = field
            if value is not None:
                self.defer(partial(self._initialise, field, value, constant="readonly" in marks))
        self.decorate(node)
        self.pop()
        self.declared.setdefault((class_, key), field)
        self.add_member(class_, key, self.reference(field))

    def _initialise(self, field: int, node: Node, *, constant: bool) -> None:
        definition = self.definitions[field]
        self.push(Frame())
        value = self.visit_as(node, definition.type)
        if constant and node.type == "string":
            value = self.literal_value(node)
        if self.typed and not definition.type:
            definition.type = value if constant else self.loosened(value)
        elif not definition.type:
            self.add_value(field, value)

    def on_interface_declaration(self, node: Node) -> Expr:
        name, body, extent = node.children[1], node.child_by_field_name("body"), self.extent(node)
        interface = self.define("interface", name, extent, signature=self.header(node, body), doc=self.doc(extent))
        self.name_type(interface)
        scope = self.push()
        scope.owner, scope.receiver = interface, self.make(Op.SELF, interface)
        self.type_parameters(node, interface)
        bases = children(child_of_type(node, "extends_type_clause"))
        self.definitions[interface].bases = [self.annotation(base, "extends") for base in bases]
        for key, value in self._members(body, interface):
            self.add_member(interface, key, value)
        self.pop()
        return UNKNOWN

    def members(self, body: Node, holder: int | None) -> list[tuple[str, Expr]]:
        grouped: dict[str, list[Expr]] = {}
        for key, value in self._members(body, holder):
            grouped.setdefault(key, []).append(value)
        return [(key, self.make(Op.MERGED, tuple(it)) if len(it) > 1 else it[0]) for key, it in grouped.items()]

    def _members(self, body: Node | None, holder: int | None) -> list[tuple[str, Expr]]:
        found: list[tuple[str, Expr]] = []
        for member in children(body):
            kind, name = member.type, member.child_by_field_name("name")
            key = _UNNAMED.get(kind) or self.key(name)
            if kind == "index_signature":
                found.append((keys.INDEX, self.type_field(member, "type")))
            elif kind == "property_signature" and name is not None:
                found.append((key, self._property(member, name, holder)))
            elif kind in ("method_signature", *_UNNAMED) and self.in_comment:
                found.append((key, self.type_function_type(member)))
            elif kind in _UNNAMED:
                function = self.function(member, member, member, kind="method", flags=Flag.HIDDEN, called=key)
                found.append((key, self.reference(function)))
            elif kind == "method_signature" and name is not None and not child_of_type(member, "set"):
                role = "property" if child_of_type(member, "get") else "method"
                function = self.function(member, name, member, kind=role, called=key, receiver=self.scope.receiver)
                self.group_overloads(body, key, function, implemented=False)
                found.append((key, self.reference(function)))
        return found

    def _property(self, node: Node, name: Node, holder: int | None) -> Expr:
        if holder is None:
            return self.type_field(node, "type")
        field = self.define(
            "field", name, node, signature=self.first_line(node), doc=self.doc(node), called=self.key(name)
        )
        self.push().owner = field
        self.definitions[field].type = self.type_field(node, "type")
        self.pop()
        return self.reference(field)

    def on_enum_declaration(self, node: Node) -> Expr:
        name, body, extent = node.child_by_field_name("name"), node.child_by_field_name("body"), self.extent(node)
        if name is None:
            return UNKNOWN
        enum = self.define("enum", name, extent, signature=self.header(node, body), doc=self.doc(extent))
        self.definitions[enum].bases = [self.builtin("String")]
        self.name_definition(enum)
        for member in children(body):
            written = member.child_by_field_name("name") or member
            key, signature = self.key(written), self.first_line(member)
            case = self.define(
                "constant", written, member, signature=signature, doc=self.doc(member), parent=enum, called=key
            )
            self.definitions[case].type = self.literal(f"{self.text(name)}.{key}")
            self.add_member(enum, keys.STATIC + key, self.reference(case))
            self.field(member, "value")
        return UNKNOWN
