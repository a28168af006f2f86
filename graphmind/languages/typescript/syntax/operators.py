"""Walks unary, binary and conditional operators, and records the type tests that narrow variables."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.typescript.syntax.literals import LiteralWalker
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op

_TYPEOF_RESULTS = {"string": "String", "number": "Number", "bigint": "Number", "boolean": "Boolean"}
# A member expression longer than this is not narrowed, because each type test would copy its text.
_MAX_SUBJECT_BYTES = 200
# This maps each equality operator to whether it is negated.
_EQUALITY = {"===": False, "==": False, "!==": True, "!=": True}


class OperatorWalker(LiteralWalker):
    # This is the byte range of the condition that is being walked. Only a call inside it can be a type guard.
    _condition_range = (0, 0)

    def in_condition(self, node: Node) -> bool:
        return self._condition_range[0] <= node.start_byte < self._condition_range[1]

    def mark_condition(self, node: Node | None) -> Node | None:
        """Marks the node that will be visited next as a condition, and returns it."""
        if (
            node is not None
            and not self._condition_range[0] <= node.start_byte < node.end_byte <= self._condition_range[1]
        ):
            self._condition_range = (node.start_byte, node.end_byte)
        return node

    def record_type_test(self, condition: Node, subject: Node, value: Expr, tested: Expr) -> None:
        subject = self.unwrap(subject)
        if subject.type == "member_expression":
            if subject.end_byte - subject.start_byte < _MAX_SUBJECT_BYTES:
                super().record_type_test(condition, subject, value, tested)
        elif subject.type == "identifier" and self.find(name := self.text(subject)):
            super().record_type_test(condition, subject, value, tested)
            if local := self.find(name):
                self.narrowed_variables.setdefault(self.scope.frame, {})[name] = local[0]

    def on_ternary_expression(self, node: Node) -> Expr:
        arms = [node.child_by_field_name("consequence"), node.child_by_field_name("alternative")]
        if expected := self.expected_types.pop(node.id, UNKNOWN):
            self.expected_types.update({arm.id: expected for arm in arms if arm is not None})
        condition = self.mark_condition(node.child_by_field_name("condition"))
        return self.walk_branches([(condition, arms[0]), (None, arms[1])], exhaustive=True)

    def on_unary_expression(self, node: Node) -> Expr:
        operator, argument = node.children[0].type, node.children[-1]
        self.visit(argument)
        if operator == "!":
            self.propagate_tests(node, argument, negated=True)
        if operator == "void":
            return NULL
        return self.builtin({"!": "Boolean", "typeof": "String"}.get(operator, "Number"))

    def on_binary_expression(self, node: Node) -> Expr:
        parts = node.children
        left, right = parts[0], parts[-1]
        operator = parts[1].type if len(parts) == 3 else self.text(node.child_by_field_name("operator"))
        if operator in ("&&", "||", "??"):
            if expected := self.expected_types.pop(node.id, UNKNOWN):
                self.expected_types[right.id] = expected
            return self.short_circuit(node, self.mark_condition(left), right, conjunction=operator == "&&")
        if operator in _EQUALITY:
            self._walk_equality(node, left, right, negated=_EQUALITY[operator])
            return self.builtin("Boolean")
        first, second = self.visit(left), self.visit(right)
        if operator == "instanceof":
            self.record_type_test(node, left, first, self.special("base_instance", second))
        elif operator == "in" and left.type == "string":
            self.record_type_test(node, right, second, self.computed_type(f"has {self.key_text(left)}"))
        if operator == "+":
            return first if first and first == second else self.builtin("String")
        # The relational operators are `in`, `instanceof`, and those that start with an angle bracket.
        return self.builtin("Boolean" if operator[:1] in "i<>" else "Number")

    def _walk_equality(self, node: Node, left: Node, right: Node, *, negated: bool) -> None:
        if left.type == "string":
            left, right = right, left
        subject, value = self.visit_comparand(left)
        self.record_equality_test(right, left, subject, value, right)
        self.propagate_tests(node, right, negated=negated)

    def visit_comparand(self, node: Node) -> tuple[Node | None, Expr]:
        """Visits one side of a comparison, and returns the node that the comparison can narrow, with its value.

        For `typeof shape` and for `shape.kind`, that node is `shape`. For any other expression the node is None.
        """
        node = self.unwrap(node)
        if node.type == "unary_expression" and node.children[0].type == "typeof":
            return node.children[-1], self.visit(node.children[-1])
        value = self.visit(node)
        while self.op(value) in (Op.NARROW, Op.EXCLUDE):
            value = self.table[value][1]
        if node.type == "member_expression" and self.op(value) == Op.MEMBER:
            return node.children[0], self.table[value][1]
        return None, UNKNOWN

    def record_equality_test(self, condition: Node, left: Node, subject: Node | None, value: Expr, right: Node) -> None:
        """Visits the right side of `typeof shape === right` or `shape.kind === right`, and records the type test.

        `subject` and `value` are what `visit_comparand` returned for `left`.
        """
        other, left = self.visit_keeping_literal(right), self.unwrap(left)
        if subject is None:
            return
        if left.type == "unary_expression":
            type_name = self.key_text(right) if right.type == "string" else ""
            if type_name in _TYPEOF_RESULTS:
                self.record_type_test(condition, subject, value, self.builtin(_TYPEOF_RESULTS[type_name]))
            elif type_name == "function":
                self.record_type_test(condition, subject, value, self.computed_type("callable"))
            return
        # A literal, or a capitalised name such as an enum's member, selects a member of a discriminated union.
        is_capitalised = self.source[right.start_byte : right.start_byte + 1].isupper()
        if is_capitalised or right.type in ("string", "true", "false"):
            tested = self.computed_type(f"where {self.text(left.children[-1])}", other)
            self.record_type_test(condition, subject, value, tested)
