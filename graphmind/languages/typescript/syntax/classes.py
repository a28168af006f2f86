"""Walks classes, interfaces, enums and the members of object types."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.bindings import FUNCTIONS
from graphmind.languages.typescript.syntax.functions import FunctionWalker
from graphmind.store.node_facts import NodeFlag
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import child_of_type, children

_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
_UNNAMED_MEMBER_KEYS = {"call_signature": keys.CALL, "construct_signature": keys.NEW}
_PARAMETER_PROPERTY_MODIFIERS = {"accessibility_modifier", "readonly", "override_modifier"}


class ClassWalker(FunctionWalker):
    def visit_use(self, node: Node, kind: str) -> Expr:
        """Visits an expression. If it is a name or a member, the use is recorded with the given kind."""
        raise NotImplementedError

    def walk_decorators(self, node: Node) -> None:
        for child in node.children:
            if child.type == "decorator":
                self.on_decorator(child)

    def on_decorator(self, node: Node) -> Expr:
        return self.visit_use(node.children[-1], "calls")

    def on_class_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is not None:
            self.define_class(node, name, self.extent(node), bind_name=True)
        return UNKNOWN

    on_abstract_class_declaration = on_class_declaration

    def on_class(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        return self.reference(self.define_class(node, name or node, node, name_text=None if name else "(class)"))

    def define_class(
        self,
        node: Node,
        name: Node,
        extent: Node,
        *,
        bind_name: bool = False,
        parent: int | None = None,
        name_text: str | None = None,
    ) -> int:
        """Defines a class, and returns its position in `self.definitions`.

        `extent` is the whole declaration. `name_text` overrides the text of `name`. If `bind_name` is true, the class's
        name is declared in the enclosing scope.
        """
        body, tags = node.child_by_field_name("body"), self.jsdoc_tags(extent)
        start = next((child for child in node.children if child.type not in ("decorator", "comment")), node)
        signature = self.header(start, body or start)
        class_ = self.define(
            "class", name, extent, signature=signature, doc=self.doc_comment(extent), parent=parent, name_text=name_text
        )
        self.frames[class_] = self.scope.frame
        if bind_name:
            self.bind_definition(class_)
            if self.scope.container is None:
                self.bind_type(class_)
        scope = self.push()
        scope.owner = class_
        if not bind_name and (own_name := node.child_by_field_name("name")):
            for key in (self.text(own_name), f":{self.text(own_name)}"):
                self.bind(key, self.reference(class_), is_definition=True)
        self.walk_decorators(node)
        if extent.type == "export_statement":
            self.walk_decorators(extent)
        self.declare_type_parameters(node, class_)
        self.declare_template_tags(tags, class_)
        bases = self._walk_heritage(child_of_type(node, "class_heritage"))
        documented_base = self.find_tag_type(tags, "extends", "augments")
        self.definitions[class_].bases = [self.first_known(documented_base, bases[0]), *bases[1:]] if bases else []
        for tag in tags:
            if tag.keyword == "implements" and (base := self.tag_type(tag, "implements")):
                self.definitions[class_].bases.append(base)
        scope.receiver = self.make(Op.SELF, class_)
        self._walk_class_body(body, class_)
        self.pop()
        return class_

    def _walk_heritage(self, node: Node | None) -> list[Expr]:
        """Returns the base types in a class's `extends` and `implements` clauses."""
        bases: list[Expr] = []
        for clause in children(node):
            if clause.type == "implements_clause":
                bases += [self.annotation(interface, "implements") for interface in children(clause)]
                continue
            base = clause.child_by_field_name("value") if clause.type == "extends_clause" else clause
            if base is not None:
                if base.type == "call_expression":
                    self.outlines[self.scope.owner].flags |= NodeFlag.HAS_COMPUTED_BASE
                value = self.visit_use(base, "extends")
                arguments = self.type_arguments(clause.child_by_field_name("type_arguments"))
                bases.append(self.special("base_instance", value, *arguments))
        return bases

    def _walk_class_body(self, body: Node | None, class_: int) -> None:
        decorators: list[Node] = []
        for member in children(body):
            kind = member.type
            if kind == "decorator":
                decorators.append(member)
                continue
            if kind in _METHODS:
                self._define_method(member, class_, decorators)
            elif kind in ("public_field_definition", "field_definition"):
                self._define_field(member, class_)
            elif kind == "index_signature":
                self.add_member(class_, keys.INDEX, self.field_annotation(member, "type"))
            elif kind == "class_static_block":
                self.push(Frame()).receiver = self.make(Op.TYPE, self.scope.receiver)
                self.visit_field(member, "body")
                self.pop()
            else:
                self.visit(member)
            decorators = []

    def _member_header(self, member: Node, name: Node) -> tuple[str, int, Expr, set[str]]:
        """Returns a member's key, its flags, the value of `this` inside it, and its modifiers."""
        modifiers = {child.type for child in member.children if child.end_byte <= name.start_byte}
        if name.type == "computed_property_name":
            self.visit(name)
        key = self.key_text(name)
        flags = Flag.PRIVATE if key.startswith("#") else 0
        if "static" in modifiers or "static get" in modifiers:
            return keys.STATIC + key, flags | Flag.STATIC, self.make(Op.TYPE, self.scope.receiver), modifiers
        return key, flags, self.scope.receiver, modifiers

    def _define_method(self, node: Node, class_: int, decorators: Sequence[Node]) -> None:
        name = node.child_by_field_name("name")
        if name is None:
            return
        key, flags, receiver, modifiers = self._member_header(node, name)
        is_accessor = bool(modifiers & {"get", "set", "static get"})
        if is_accessor:
            kind = "property"
        elif key == "constructor":
            kind = "constructor"
        else:
            kind = "method"
        method = self.define_function(
            node, name, node, kind=kind, flags=flags, name_text=self.key_text(name), receiver=receiver
        )
        self.push().owner = method
        self.visit_all(decorators)
        self.walk_decorators(node)
        self.pop()
        if decorators:
            self.add_decorators(method, decorators)
            self.outlines[method].line_start = decorators[0].start_point[0] + 1
        self.member_definitions.setdefault((class_, key), method)
        if not is_accessor:
            self.group_overloads(class_, key, method, implemented=node.type == "method_definition")
        if "set" not in modifiers:
            self.add_member(class_, key, self.reference(method))
        if kind == "constructor" and self.is_typescript:
            self._define_parameter_properties(node, class_, method)

    def _define_parameter_properties(self, node: Node, class_: int, constructor: int) -> None:
        """Defines the fields that a constructor declares through parameters, such as `private name: string`."""
        nodes = children(node.child_by_field_name("parameters"))
        for parameter_node, parameter in zip(nodes, self.definitions[constructor].parameters, strict=False):
            name = parameter_node.child_by_field_name("pattern")
            has_modifier = any(child.type in _PARAMETER_PROPERTY_MODIFIERS for child in parameter_node.children)
            if name is not None and has_modifier:
                field = self.define(
                    "field", name, parameter_node, signature=self.first_line(parameter_node), parent=class_
                )
                self.definitions[field].type = parameter.type
                self.parameter_properties[parameter_node.id] = field
                self.add_member(class_, parameter.name, self.reference(field))

    def _define_field(self, node: Node, class_: int) -> None:
        name = node.child_by_field_name("name") or node.child_by_field_name("property")
        if name is None:
            return
        key, flags, receiver, modifiers = self._member_header(node, name)
        value, name_text = node.child_by_field_name("value"), self.key_text(name)
        declared = self.field_annotation(node, "type")
        self.push().receiver = receiver
        if value is not None and (inner := self.unwrap(value)).type in FUNCTIONS:
            field = self.define_function(
                inner,
                name,
                node,
                kind="method",
                flags=flags,
                name_text=name_text,
                receiver=receiver,
                expected=declared,
                is_annotated=bool(declared),
                signature_start=node,
            )
            self.scope.owner = field
        else:
            signature = self.first_line(node)
            field = self.define(
                "field", name, node, signature=signature, doc=self.doc_comment(node), flags=flags, name_text=name_text
            )
            self.definitions[field].type = declared or self.jsdoc_type(node)
            self.definitions[field].value = NULL
            self.scope.owner = field
            if value is not None:
                self.defer(partial(self._walk_field_initializer, field, value, constant="readonly" in modifiers))
        self.walk_decorators(node)
        self.pop()
        self.member_definitions.setdefault((class_, key), field)
        self.add_member(class_, key, self.reference(field))

    def _walk_field_initializer(self, field: int, node: Node, *, constant: bool) -> None:
        definition = self.definitions[field]
        self.push(Frame())
        value = self.visit_expecting(node, definition.type)
        if constant and node.type == "string":
            value = self.literal_value(node)
        if self.is_typescript and not definition.type:
            definition.type = value if constant else self.widen(value)
        elif not definition.type:
            self.add_value(field, value)

    def on_interface_declaration(self, node: Node) -> Expr:
        name, body, extent = node.children[1], node.child_by_field_name("body"), self.extent(node)
        interface = self.define(
            "interface", name, extent, signature=self.header(node, body), doc=self.doc_comment(extent)
        )
        self.bind_type(interface)
        scope = self.push()
        scope.owner, scope.receiver = interface, self.make(Op.SELF, interface)
        self.declare_type_parameters(node, interface)
        bases = children(child_of_type(node, "extends_type_clause"))
        self.definitions[interface].bases = [self.annotation(base, "extends") for base in bases]
        for key, value in self._walk_type_members(body, interface):
            self.add_member(interface, key, value)
        self.pop()
        return UNKNOWN

    def object_type_members(self, body: Node, container: int | None) -> list[tuple[str, Expr]]:
        grouped: dict[str, list[Expr]] = {}
        for key, value in self._walk_type_members(body, container):
            grouped.setdefault(key, []).append(value)
        # The overloads of a method share one key.
        return [
            (key, self.make(Op.MERGED, tuple(values)) if len(values) > 1 else values[0])
            for key, values in grouped.items()
        ]

    def _walk_type_members(self, body: Node | None, container: int | None) -> list[tuple[str, Expr]]:
        members: list[tuple[str, Expr]] = []
        for member in children(body):
            kind, name = member.type, member.child_by_field_name("name")
            key = _UNNAMED_MEMBER_KEYS.get(kind) or self.key_text(name)
            if kind == "index_signature":
                members.append((keys.INDEX, self.field_annotation(member, "type")))
            elif kind == "property_signature" and name is not None:
                members.append((key, self._walk_property_signature(member, name, container)))
            elif kind in ("method_signature", *_UNNAMED_MEMBER_KEYS) and self.in_comment:
                members.append((key, self.type_function_type(member)))
            elif kind in _UNNAMED_MEMBER_KEYS:
                function = self.define_function(member, member, member, kind="method", flags=Flag.HIDDEN, name_text=key)
                members.append((key, self.reference(function)))
            elif kind == "method_signature" and name is not None and not child_of_type(member, "set"):
                member_kind = "property" if child_of_type(member, "get") else "method"
                function = self.define_function(
                    member, name, member, kind=member_kind, name_text=key, receiver=self.scope.receiver
                )
                self.group_overloads(body, key, function, implemented=False)
                members.append((key, self.reference(function)))
        return members

    def _walk_property_signature(self, node: Node, name: Node, container: int | None) -> Expr:
        """Returns the value of an object type's property.

        The property gets a definition of its own only if the type has one, which is passed as `container`.
        """
        if container is None:
            return self.field_annotation(node, "type")
        field = self.define(
            "field",
            name,
            node,
            signature=self.first_line(node),
            doc=self.doc_comment(node),
            name_text=self.key_text(name),
        )
        self.push().owner = field
        self.definitions[field].type = self.field_annotation(node, "type")
        self.pop()
        return self.reference(field)

    def on_enum_declaration(self, node: Node) -> Expr:
        name, body, extent = node.child_by_field_name("name"), node.child_by_field_name("body"), self.extent(node)
        if name is None:
            return UNKNOWN
        enum = self.define("enum", name, extent, signature=self.header(node, body), doc=self.doc_comment(extent))
        self.definitions[enum].bases = [self.builtin("String")]
        self.bind_definition(enum)
        for member in children(body):
            member_name = member.child_by_field_name("name") or member
            key, signature = self.key_text(member_name), self.first_line(member)
            constant = self.define(
                "constant",
                member_name,
                member,
                signature=signature,
                doc=self.doc_comment(member),
                parent=enum,
                name_text=key,
            )
            self.definitions[constant].type = self.string_literal_type(f"{self.text(name)}.{key}")
            self.add_member(enum, keys.STATIC + key, self.reference(constant))
            self.visit_field(member, "value")
        return UNKNOWN
