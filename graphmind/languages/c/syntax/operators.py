"""Walks the operators and literals of C and C++.

`special(name, ...)` makes an expression that the resolver's method `evaluate_<name>` evaluates.
"""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.c.syntax.calls import CallWalker
from graphmind.syntax.facts import NULL, UNKNOWN, Expr

_BOOLEAN_OPERATORS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||", "and", "or", "!", "not"})


class OperatorWalker(CallWalker):
    def apply_operator(self, operator: str, *values: Expr) -> Expr:
        """Returns the result of applying an operator, which may be overloaded, to its operands."""
        return self.special("operator", *values, text=operator) if values[0] else UNKNOWN

    def on_pointer_expression(self, node: Node) -> Expr:
        value = self.visit_field(node, "argument")
        return self.pointer(value) if node.children[0].type == "&" else self.apply_operator("*", value)

    def on_subscript_expression(self, node: Node) -> Expr:
        container, *indexes = self.visit_all(node.named_children) or [UNKNOWN]
        return self.apply_operator("[]", container, *(indexes if self.cpp else ()))

    on_subscript_argument_list = CallWalker.last_value

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = self.visit_field(node, "left"), self.visit_field(node, "right")
        operator = self.text(node.child_by_field_name("operator"))
        if operator in _BOOLEAN_OPERATORS:
            return self.primitive("bool")
        return self.apply_operator(operator, left, right) if self.cpp else left

    def on_unary_expression(self, node: Node) -> Expr:
        value = self.visit_field(node, "argument")
        return self.primitive("bool") if node.children[0].type in _BOOLEAN_OPERATORS else value

    def on_update_expression(self, node: Node) -> Expr:
        return self.visit_field(node, "argument")

    def on_assignment_expression(self, node: Node) -> Expr:
        left = self.visit_field(node, "left")
        self.walk_initialiser(node.child_by_field_name("right"), left)
        return left

    def on_conditional_expression(self, node: Node) -> Expr:
        self.visit_field(node, "condition")
        first, second = self.visit_field(node, "consequence"), self.visit_field(node, "alternative")
        if self.cpp:
            return self.special("conditional", first, second)
        return first if first > NULL else second  # Only `UNKNOWN` and `NULL` are not greater than `NULL`.

    def on_cast_expression(self, node: Node) -> Expr:
        self.record_initialiser_uses(node.child_by_field_name("value"), UNKNOWN)
        return self.walk_type(node.child_by_field_name("type"))

    def on_sizeof_expression(self, node: Node) -> Expr:
        self.last_value(node)
        return self.primitive("unsigned long")

    # Literals.

    def on_number_literal(self, node: Node) -> Expr:
        if not self.cpp:
            return self.primitive("int")
        text = self.text(node).lower()
        if "." in text or ("e" in text and "x" not in text):
            return self.primitive("float" if text.endswith("f") else "double")
        suffix = text[len(text.rstrip("ul")) :]
        words = ["unsigned"] if "u" in suffix else []
        words += ["long"] * suffix.count("l")
        # The literal 0 has a type of its own, since it also converts to a pointer.
        return self.primitive(" ".join(words) or ("zero" if text == "0" else "int"))

    def on_string_literal(self, node: Node) -> Expr:
        character = self.primitive("wchar_t" if self.source[node.start_byte] == ord("L") else "char")
        return self.pointer(self.special("const", character)) if self.cpp else character

    on_raw_string_literal = on_string_literal

    def on_concatenated_string(self, node: Node) -> Expr:
        self.last_value(node)
        return self.on_string_literal(node)

    def on_char_literal(self, node: Node) -> Expr:
        return self.primitive("char")

    def on_true(self, node: Node) -> Expr:
        return self.primitive("bool")

    on_false = on_true

    def on_null(self, node: Node) -> Expr:
        return NULL
