"""Literals: strings, arrays and objects."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.typescript.syntax.classes import Classes
from graphmind.languages.typescript.syntax.declarations import CONTEXTUAL, FUNCTIONS
from graphmind.syntax.facts import EXTERNAL, NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_MAX_TUPLE = 8
_LITERALS = ("string", "true", "false", "number")


class Literals(Classes):
    @cached_property
    def pushed(self) -> dict[Expr, tuple[Expr, list[Expr]]]:
        """For each `[]`, the expression that stands for its elements, and what has been pushed onto it."""
        return {}

    def finish(self) -> None:
        super().finish()
        for element, values in self.pushed.values():
            self.fill(element, self.union(values) if values else UNKNOWN)

    def argument(self, node: Node) -> Expr:
        """Visit a value whose exact text may choose an overload, a member or an option of a union."""
        return self.literal_value(node) if node.type in _LITERALS else self.visit(node)

    def on_string(self, node: Node) -> Expr:
        return self.builtin("String")

    def on_template_string(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("String")

    def on_number(self, node: Node) -> Expr:
        return self.builtin("Number")

    def on_true(self, node: Node) -> Expr:
        return self.builtin("Boolean")

    def on_regex(self, node: Node) -> Expr:
        return self.builtin("RegExp")

    def on_null(self, node: Node) -> Expr:
        return NULL

    def on_meta_property(self, node: Node) -> Expr:
        return EXTERNAL

    on_false = on_true
    on_undefined = on_null
    on_comment = on_jsx_text = Classes.skip

    def on_array(self, node: Node) -> Expr:
        wanted, parts = self.wanted.pop(node.id, UNKNOWN), children(node)
        if not parts:
            element = self.placeholder()
            array = self.builtin("Array", element)
            self.pushed[array] = (element, [])
            return array
        short = len(parts) <= _MAX_TUPLE and not child_of_type(node, "spread_element")
        values = []
        for position, part in enumerate(parts):
            contextual = wanted and part.type in CONTEXTUAL
            values.append(self.visit_as(part, self.make(Op.ITEM, wanted, position * short) if contextual else UNKNOWN))
        return self.make(Op.TUPLE, tuple(values)) if short else self.builtin("Array", self.union(values))

    def on_object(self, node: Node) -> Expr:
        wanted, itself = self.wanted.pop(node.id, UNKNOWN), self.placeholder()
        fields: list[tuple[str, Expr]] = []
        receiver = self.special("object", itself, wanted)
        for part in children(node):
            kind = part.type
            if kind == "shorthand_property_identifier":
                fields.append((self.text(part), self.visit(part)))
            elif kind == "spread_element":
                fields.append(("...", self.last_value(part)))
            elif kind in ("pair", "method_definition"):
                if field := self._property_of(part, wanted, receiver):
                    fields.append(field)
            else:
                self.visit(part)
        value = self.record(fields)
        self.fill(itself, value)
        return value

    def _property_of(self, part: Node, wanted: Expr, receiver: Expr) -> tuple[str, Expr] | None:
        is_pair = part.type == "pair"
        name = part.child_by_field_name("key" if is_pair else "name")
        node = part.child_by_field_name("value") if is_pair else part
        if name is None or node is None:
            return None
        key = self.key(name)
        if name.type == "computed_property_name":
            self.visit(name)
        if is_pair and node.type not in CONTEXTUAL:
            value = self.literal_value(node) if node.type == "string" and key in ("type", "kind") else self.visit(node)
            return key, self.stated(part) or value
        wanted = self.member(wanted, key) if wanted else UNKNOWN
        if is_pair and node.type not in FUNCTIONS:
            return key, self.visit_as(node, wanted)
        accessor = None if is_pair else child_of_type(part, "get", "set")
        kind = "property" if accessor else "method"
        method = self.function(node, name, part, kind=kind, called=key, receiver=receiver, wanted=wanted, lead=part)
        return None if accessor and accessor.type == "set" else (key, self.reference(method))
