"""Operators, and the conditions that narrow types."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.typescript.syntax.literals import Literals
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op

_TYPEOF = {"string": "String", "number": "Number", "bigint": "Number", "boolean": "Boolean"}
_EQUALITY = {"===": False, "==": False, "!==": True, "!=": True}


class Conditions(Literals):
    # The bytes of the condition being walked, outside which a call cannot be a type test.
    _condition = (0, 0)

    def in_condition(self, node: Node) -> bool:
        return self._condition[0] <= node.start_byte < self._condition[1]

    def condition(self, node: Node | None) -> Node | None:
        """Mark the node that is visited next as one whose truth matters."""
        if node is not None and not self._condition[0] <= node.start_byte < node.end_byte <= self._condition[1]:
            self._condition = (node.start_byte, node.end_byte)
        return node

    def record_type_test(self, condition: Node, subject: Node, value: Expr, tested: Expr) -> None:
        subject = self.unwrapped(subject)
        if subject.type == "member_expression":
            if subject.end_byte - subject.start_byte < 200:
                super().record_type_test(condition, subject, value, tested)
        elif subject.type == "identifier" and self.find(name := self.text(subject)):
            super().record_type_test(condition, subject, value, tested)
            if found := self.find(name):
                self.tested.setdefault(self.scope.frame, {})[name] = found[0]

    def on_ternary_expression(self, node: Node) -> Expr:
        arms = [node.child_by_field_name("consequence"), node.child_by_field_name("alternative")]
        if wanted := self.wanted.pop(node.id, UNKNOWN):
            self.wanted.update({arm.id: wanted for arm in arms if arm is not None})
        condition = self.condition(node.child_by_field_name("condition"))
        return self.walk_branches([(condition, arms[0]), (None, arms[1])], exhaustive=True)

    def on_unary_expression(self, node: Node) -> Expr:
        operator, argument = node.children[0].type, node.children[-1]
        self.visit(argument)
        if operator == "!":
            self.propagate_tests(node, argument, negated=True)
        return (
            NULL if operator == "void" else self.builtin({"!": "Boolean", "typeof": "String"}.get(operator, "Number"))
        )

    def on_binary_expression(self, node: Node) -> Expr:
        parts = node.children
        left, right = parts[0], parts[-1]
        operator = parts[1].type if len(parts) == 3 else self.text(node.child_by_field_name("operator"))
        if operator in ("&&", "||", "??"):
            if wanted := self.wanted.pop(node.id, UNKNOWN):
                self.wanted[right.id] = wanted
            return self.short_circuit(node, self.condition(left), right, conjunction=operator == "&&")
        if operator in _EQUALITY:
            self._compare(node, left, right, negated=_EQUALITY[operator])
            return self.builtin("Boolean")
        first, second = self.visit(left), self.visit(right)
        if operator == "instanceof":
            self.record_type_test(node, left, first, self.special("base", second))
        elif operator == "in" and left.type == "string":
            self.record_type_test(node, right, second, self.operator(f"has {self.key(left)}"))
        if operator == "+" and (first != second or not first):
            return self.builtin("String")
        return first if operator == "+" else self.builtin("Boolean" if operator[:1] in "i<>" else "Number")

    def _compare(self, node: Node, left: Node, right: Node, *, negated: bool) -> None:
        if left.type == "string":
            left, right = right, left
        subject, value = self.compared(left)
        self.test_equal(right, left, subject, value, right)
        self.propagate_tests(node, right, negated=negated)

    def compared(self, node: Node) -> tuple[Node | None, Expr]:
        """Visit one side of a comparison. Return what it could tell the type of, and the value that it reads."""
        node = self.unwrapped(node)
        if node.type == "unary_expression" and node.children[0].type == "typeof":
            return node.children[-1], self.visit(node.children[-1])
        value = self.visit(node)
        while self.op(value) in (Op.NARROW, Op.EXCLUDE):
            value = self.table[value][1]
        if node.type == "member_expression" and self.op(value) == Op.MEMBER:
            return node.children[0], self.table[value][1]
        return None, UNKNOWN

    def test_equal(self, condition: Node, left: Node, subject: Node | None, value: Expr, right: Node) -> None:
        """Visit what `typeof subject` or `subject.tag` is compared with."""
        other, left = self.argument(right), self.unwrapped(left)
        if subject is None:
            return
        if left.type == "unary_expression":
            word = self.key(right) if right.type == "string" else ""
            if word in _TYPEOF or word == "function":
                tested = self.builtin(_TYPEOF[word]) if word in _TYPEOF else self.operator("callable")
                self.record_type_test(condition, subject, value, tested)
        elif (
            right.type in ("string", "true", "false") or self.source[right.start_byte : right.start_byte + 1].isupper()
        ):
            self.record_type_test(
                condition, subject, value, self.operator(f"where {self.text(left.children[-1])}", other)
            )
