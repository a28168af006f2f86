"""Walks literals: strings, numbers, arrays and objects."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.typescript.syntax.bindings import CONTEXTUALLY_TYPED, FUNCTIONS
from graphmind.languages.typescript.syntax.classes import ClassWalker
from graphmind.syntax.facts import EXTERNAL, NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

# An array literal up to this length keeps a type for each position. A longer one has one element type.
_MAX_TUPLE = 8
_LITERALS = ("string", "true", "false", "number")


class LiteralWalker(ClassWalker):
    @cached_property
    def empty_arrays(self) -> dict[Expr, tuple[Expr, list[Expr]]]:
        """Maps each empty array literal to the placeholder for its element type, and to the values pushed onto it."""
        return {}

    def finish(self) -> None:
        super().finish()
        for element, values in self.empty_arrays.values():
            self.fill(element, self.union(values) if values else UNKNOWN)

    def visit_keeping_literal(self, node: Node) -> Expr:
        """Visits an expression. A literal keeps its text, which may select an overload or an option of a union."""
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
    on_comment = on_jsx_text = ClassWalker.skip

    def on_array(self, node: Node) -> Expr:
        expected, parts = self.expected_types.pop(node.id, UNKNOWN), children(node)
        if not parts:
            element = self.placeholder()
            array = self.builtin("Array", element)
            self.empty_arrays[array] = (element, [])
            return array
        is_tuple = len(parts) <= _MAX_TUPLE and not child_of_type(node, "spread_element")
        values = []
        for position, part in enumerate(parts):
            item_type = UNKNOWN
            if expected and part.type in CONTEXTUALLY_TYPED:
                item_type = self.make(Op.ITEM, expected, position if is_tuple else 0)
            values.append(self.visit_expecting(part, item_type))
        return self.make(Op.TUPLE, tuple(values)) if is_tuple else self.builtin("Array", self.union(values))

    def on_object(self, node: Node) -> Expr:
        expected, placeholder = self.expected_types.pop(node.id, UNKNOWN), self.placeholder()
        fields: list[tuple[str, Expr]] = []
        receiver = self.special("object_this", placeholder, expected)
        for part in children(node):
            kind = part.type
            if kind == "shorthand_property_identifier":
                fields.append((self.text(part), self.visit(part)))
            elif kind == "spread_element":
                fields.append(("...", self.last_value(part)))
            elif kind in ("pair", "method_definition"):
                if field := self._walk_property(part, expected, receiver):
                    fields.append(field)
            else:
                self.visit(part)
        value = self.record(fields)
        self.fill(placeholder, value)
        return value

    def _walk_property(self, part: Node, expected: Expr, receiver: Expr) -> tuple[str, Expr] | None:
        """Returns the key and value of one property of an object literal, or None for a setter or broken syntax."""
        is_pair = part.type == "pair"
        name = part.child_by_field_name("key" if is_pair else "name")
        node = part.child_by_field_name("value") if is_pair else part
        if name is None or node is None:
            return None
        key = self.key_text(name)
        if name.type == "computed_property_name":
            self.visit(name)
        if is_pair and node.type not in CONTEXTUALLY_TYPED:
            value = self.literal_value(node) if node.type == "string" and key in ("type", "kind") else self.visit(node)
            return key, self.jsdoc_type(part) or value
        expected = self.member(expected, key) if expected else UNKNOWN
        if is_pair and node.type not in FUNCTIONS:
            return key, self.visit_expecting(node, expected)
        accessor = None if is_pair else child_of_type(part, "get", "set")
        kind = "property" if accessor else "method"
        method = self.define_function(
            node, name, part, kind=kind, name_text=key, receiver=receiver, expected=expected, signature_start=part
        )
        return None if accessor and accessor.type == "set" else (key, self.reference(method))
