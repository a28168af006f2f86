"""Go statements. A variable keeps the type that it starts with, so only blocks matter here, and not control flow."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.go.syntax.values import Values
from graphmind.syntax.facts import EXTERNAL, NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children


class Statements(Values):
    def on_block(self, node: Node) -> Expr:
        self.push()
        self.visit_all(node.named_children)
        self.pop()
        return UNKNOWN

    on_if_statement = on_for_statement = on_expression_switch_statement = on_block
    on_expression_case = on_default_case = on_communication_case = on_block

    def spread(self, node: Node | None, count: int) -> list[Expr]:
        """The values that the right side of an assignment gives to this many names."""
        nodes = children(node) if node is not None and node.type == "expression_list" else [node] if node else []
        values = self.visit_all(nodes)
        if len(values) == 1 < count:
            call = self.op(values[0]) == Op.CALL
            values = [self.make(Op.ITEM, values[0], at) for at in range(count)] if call else [values[0], EXTERNAL]
        return (values + [UNKNOWN] * count)[:count]

    def local(self, name: str, value: Expr) -> None:
        variable = self.bind(name, value)
        if self.op(value) in (Op.NAME, Op.SPECIAL, Op.INDEX):
            # It may hold a function, and then a call of it is a call of any function that it is ever given.
            variable.any_value = self.placeholder()
            self._captured.append(variable)
            variable.current = self.special("local", value, variable.any_value)

    def _assign(self, node: Node, values: list[Expr]) -> None:
        declaring = child_of_type(node, ":=") is not None
        for target, value in zip(children(node.child_by_field_name("left")), values, strict=False):
            name = self.text(target) if target.type == "identifier" else ""
            if declaring and name and name not in self.scope.variables:
                self.local(name, value)
            elif found := name and self.find(name):
                found[0].assigned.append(value)
            else:
                self.visit(target)

    def on_assignment_statement(self, node: Node) -> Expr:
        count = len(children(node.child_by_field_name("left")))
        self._assign(node, self.spread(node.child_by_field_name("right"), count))
        return UNKNOWN

    on_short_var_declaration = on_receive_statement = on_assignment_statement

    def on_range_clause(self, node: Node) -> Expr:
        source = self.field(node, "right")
        self._assign(node, [self.special("range", source, text=part) for part in ("key", "value")])
        return UNKNOWN

    def on_type_switch_statement(self, node: Node) -> Expr:
        self.push()
        self.field(node, "initializer")
        subject, alias = self.field(node, "value"), self.text(node.child_by_field_name("alias"))
        for case in children(node):
            if case.type in ("type_case", "default_case"):
                written = [each for each in case.children_by_field_name("type") if each.is_named]
                types = [NULL if self.text(each) == "nil" else self.annotation(each) for each in written]
                self.push()
                self.bind(alias, types[0] if len(types) == 1 and types[0] != NULL else subject)
                self.visit_all([each for each in children(case) if each not in written])
                self.pop()
        self.pop()
        return UNKNOWN
