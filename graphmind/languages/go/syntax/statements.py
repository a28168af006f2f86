"""Walks Go's statements. A variable's type never changes, so the walker tracks scopes but not control flow.

`special("name", ...)` makes an expression that the resolver later evaluates with its method `evaluate_name`.
"""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.go.syntax.expressions import ExpressionWalker
from graphmind.syntax.facts import EXTERNAL, NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children


class StatementWalker(ExpressionWalker):
    def on_block(self, node: Node) -> Expr:
        self.push()
        self.visit_all(node.named_children)
        self.pop()
        return UNKNOWN

    on_if_statement = on_for_statement = on_expression_switch_statement = on_block
    on_expression_case = on_default_case = on_communication_case = on_block

    def assigned_values(self, node: Node | None, count: int) -> list[Expr]:
        """Returns the values that the right side of an assignment gives to `count` names."""
        if node is None:
            return [UNKNOWN] * count
        values = self.visit_all(children(node) if node.type == "expression_list" else [node])
        if len(values) == 1 and count > 1:
            if self.op(values[0]) == Op.CALL:
                return [self.make(Op.ITEM, values[0], index) for index in range(count)]
            values.append(EXTERNAL)  # This is the boolean in `value, ok := ...`.
        return (values + [UNKNOWN] * count)[:count]

    def declare_local(self, name: str, value: Expr) -> None:
        variable = self.bind(name, value)
        if self.op(value) in (Op.NAME, Op.SPECIAL, Op.INDEX):
            # The variable may hold a function. Calling the variable then counts as a call of every function that is
            # ever assigned to the variable. The placeholder is filled in later, once all assignments are known.
            variable.any_value = self.placeholder()
            self._captured.append(variable)
            variable.current = self.special("local_variable", value, variable.any_value)

    def _assign(self, node: Node, values: list[Expr]) -> None:
        is_declaration = child_of_type(node, ":=") is not None
        for target, value in zip(children(node.child_by_field_name("left")), values, strict=False):
            name = self.text(target) if target.type == "identifier" else ""
            if is_declaration and name and name not in self.scope.variables:
                self.declare_local(name, value)
            elif name and (local := self.find(name)):
                local[0].assigned.append(value)
            else:
                self.visit(target)

    def on_assignment_statement(self, node: Node) -> Expr:
        count = len(children(node.child_by_field_name("left")))
        self._assign(node, self.assigned_values(node.child_by_field_name("right"), count))
        return UNKNOWN

    on_short_var_declaration = on_receive_statement = on_assignment_statement

    def on_range_clause(self, node: Node) -> Expr:
        iterable = self.visit_field(node, "right")
        self._assign(node, [self.special("key_or_value", iterable, text=part) for part in ("key", "value")])
        return UNKNOWN

    def on_type_switch_statement(self, node: Node) -> Expr:
        self.push()
        self.visit_field(node, "initializer")
        subject, alias = self.visit_field(node, "value"), self.text(node.child_by_field_name("alias"))
        for case in children(node):
            if case.type in ("type_case", "default_case"):
                type_nodes = [child for child in case.children_by_field_name("type") if child.is_named]
                types = [NULL if self.text(child) == "nil" else self.annotation(child) for child in type_nodes]
                self.push()
                self.bind(alias, types[0] if len(types) == 1 and types[0] != NULL else subject)
                self.visit_all([child for child in children(case) if child not in type_nodes])
                self.pop()
        self.pop()
        return UNKNOWN
