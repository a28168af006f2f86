"""Walks Java's statements and patterns, which declare the local variables.

`special("name", ...)` makes an expression that the resolver later evaluates with its method `evaluate_name`.
"""

from __future__ import annotations

import re

from tree_sitter import Node

from graphmind.languages.java.syntax.expressions import ExpressionWalker
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_NEGATED_PARENTHESIS = re.compile(rb"!\s*\(")


class StatementWalker(ExpressionWalker):
    on_block = on_constructor_body = on_for_statement = on_catch_clause = ExpressionWalker.walk_block
    on_try_with_resources_statement = ExpressionWalker.walk_block
    on_break_statement = on_continue_statement = ExpressionWalker.skip

    def on_labeled_statement(self, node: Node) -> Expr:
        return self.visit(node.children[-1])

    def on_return_statement(self, node: Node) -> Expr:
        return self.walk_returned(next(iter(children(node)), None))

    def _declare_variable(self, declarator: Node, type_: Expr) -> None:
        type_ = self.with_dimensions(type_, declarator)
        value = self.visit_with_target(declarator.child_by_field_name("value"), type_)
        self.declare_local(self.text(declarator.child_by_field_name("name")), type_ or value)

    def on_local_variable_declaration(self, node: Node) -> Expr:
        self.visit(child_of_type(node, "modifiers"))
        type_ = self.declared_type(node.child_by_field_name("type"))
        for declarator in node.children_by_field_name("declarator"):
            self._declare_variable(declarator, type_)
        return UNKNOWN

    def on_resource(self, node: Node) -> Expr:
        if type_node := node.child_by_field_name("type"):
            self._declare_variable(node, self.declared_type(type_node))
            return UNKNOWN
        return self.last_value(node)

    def on_enhanced_for_statement(self, node: Node) -> Expr:
        type_, iterable = self.declared_type(node.child_by_field_name("type")), self.visit_field(node, "value")
        self.push()
        name = self.text(node.child_by_field_name("name"))
        self.declare_local(name, self.with_dimensions(type_, node) if type_ else self.make(Op.ELEMENT, iterable))
        self.visit_field(node, "body")
        self.pop()
        return UNKNOWN

    def on_catch_formal_parameter(self, node: Node) -> Expr:
        types = self.visit_all(children(child_of_type(node, "catch_type")))
        self.declare_local(self.text(node.child_by_field_name("name")), self.conditional_type(types))
        return UNKNOWN

    def on_if_statement(self, node: Node) -> Expr:
        # A pattern's variables stay in scope after the `if` only when the test is negated, as in
        # `if (!(shape instanceof Circle circle)) return;`.
        condition = node.child_by_field_name("condition")
        condition_or_statement = condition or node
        negated = _NEGATED_PARENTHESIS.search(
            self.source, condition_or_statement.start_byte, condition_or_statement.end_byte
        )
        if not negated:
            self.push()
        self.visit(condition)
        self.visit_field(node, "consequence")
        if not negated:
            self.pop()
        self.visit_field(node, "alternative")
        return UNKNOWN

    # Patterns.

    def on_instanceof_expression(self, node: Node) -> Expr:
        subject, type_ = self.visit_field(node, "left"), self.visit_field(node, "right")
        if name := node.child_by_field_name("name"):
            self.declare_local(self.text(name), type_)
        self.visit_with_target(node.child_by_field_name("pattern"), subject)
        return self.structural_type("boolean")

    def on_type_pattern(self, node: Node) -> Expr:
        parts = [child for child in children(node) if child.type != "modifiers"]
        if len(parts) > 1:
            self.declare_local(self.text(parts[-1]), self.declared_type(parts[0]) or self.target_type(node))
        return UNKNOWN

    def on_record_pattern(self, node: Node) -> Expr:
        parts = children(node)
        record = self.special("diamond", self.class_type(parts[0]), self.target_type(node))
        for position, component in enumerate(children(parts[-1])):
            self.visit_with_target(component, self.make(Op.ITEM, record, position))
        return UNKNOWN

    on_record_pattern_component = on_type_pattern
    on_pattern = ExpressionWalker.on_parenthesized_expression

    def on_switch_expression(self, node: Node) -> Expr:
        selector, frame = self.visit_field(node, "condition"), self.scope.frame
        outer_yields, frame.yields = frame.yields, []
        self.push()
        for arm in children(node.child_by_field_name("body")):
            if is_rule := arm.type == "switch_rule":
                self.push()
            for part in children(arm):
                if part.type == "switch_label":
                    self._walk_case_label(part, selector)
                elif is_rule and part.type == "expression_statement":
                    frame.yields.append(self.visit_with_target(part.named_child(0), self.target_type(node)))
                else:
                    self.visit(part)
            if is_rule:
                self.pop()
        self.pop()
        values, frame.yields = frame.yields, outer_yields
        return self.conditional_type(values)

    def _walk_case_label(self, node: Node, selector: Expr) -> None:
        for label in children(node):
            if label.type == "identifier" and self.find(name := self.text(label)) is None:
                self.use("references", self.special("case_label", selector, self.lookup(name), text=name), label)
            else:
                self.visit_with_target(label, selector)

    def on_yield_statement(self, node: Node) -> Expr:
        self.scope.frame.yields.append(self.last_value(node))
        return UNKNOWN
