"""Java statements and patterns: where local variables come from."""

from __future__ import annotations

import re

from tree_sitter import Node

from graphmind.languages.java.syntax.values import Values
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_NEGATED_GROUP = re.compile(rb"!\s*\(")


class Statements(Values):
    on_block = on_constructor_body = on_for_statement = on_catch_clause = Values.block
    on_try_with_resources_statement = Values.block
    on_break_statement = on_continue_statement = Values.skip

    def on_labeled_statement(self, node: Node) -> Expr:
        return self.visit(node.children[-1])

    def on_return_statement(self, node: Node) -> Expr:
        return self.returned(next(iter(children(node)), None))

    def _variable(self, declarator: Node, type_: Expr) -> None:
        type_ = self.dimensioned(type_, declarator)
        value = self.visit_as(declarator.child_by_field_name("value"), type_)
        self.local(self.text(declarator.child_by_field_name("name")), type_ or value)

    def on_local_variable_declaration(self, node: Node) -> Expr:
        self.visit(child_of_type(node, "modifiers"))
        type_ = self.declared_type(node.child_by_field_name("type"))
        for declarator in node.children_by_field_name("declarator"):
            self._variable(declarator, type_)
        return UNKNOWN

    def on_resource(self, node: Node) -> Expr:
        if written := node.child_by_field_name("type"):
            self._variable(node, self.declared_type(written))
            return UNKNOWN
        return self.last_value(node)

    def on_enhanced_for_statement(self, node: Node) -> Expr:
        type_, source = self.declared_type(node.child_by_field_name("type")), self.field(node, "value")
        self.push()
        name = self.text(node.child_by_field_name("name"))
        self.local(name, self.dimensioned(type_, node) if type_ else self.make(Op.ELEMENT, source))
        self.field(node, "body")
        self.pop()
        return UNKNOWN

    def on_catch_formal_parameter(self, node: Node) -> Expr:
        types = self.visit_all(children(child_of_type(node, "catch_type")))
        self.local(self.text(node.child_by_field_name("name")), self.either(types))
        return UNKNOWN

    def on_if_statement(self, node: Node) -> Expr:
        # Only a negated test can leave its pattern's variables to the code that follows.
        condition = node.child_by_field_name("condition") or node
        negated = _NEGATED_GROUP.search(self.source, condition.start_byte, condition.end_byte)
        if not negated:
            self.push()
        self.visit(condition if condition is not node else None)
        self.field(node, "consequence")
        if not negated:
            self.pop()
        self.field(node, "alternative")
        return UNKNOWN

    # Patterns.

    def on_instanceof_expression(self, node: Node) -> Expr:
        subject, type_ = self.field(node, "left"), self.field(node, "right")
        if name := node.child_by_field_name("name"):
            self.local(self.text(name), type_)
        self.visit_as(node.child_by_field_name("pattern"), subject)
        return self.form("boolean")

    def on_type_pattern(self, node: Node) -> Expr:
        parts = [each for each in children(node) if each.type != "modifiers"]
        if len(parts) > 1:
            self.local(self.text(parts[-1]), self.declared_type(parts[0]) or self.target(node))
        return UNKNOWN

    def on_record_pattern(self, node: Node) -> Expr:
        parts = children(node)
        record = self.special("diamond", self.class_type(parts[0]), self.target(node))
        for at, component in enumerate(children(parts[-1])):
            self.visit_as(component, self.make(Op.ITEM, record, at))
        return UNKNOWN

    on_record_pattern_component = on_type_pattern
    on_pattern = Values.on_parenthesized_expression

    def on_switch_expression(self, node: Node) -> Expr:
        subject, frame = self.field(node, "condition"), self.scope.frame
        outer, frame.yields = frame.yields, []
        self.push()
        for arm in children(node.child_by_field_name("body")):
            if is_rule := arm.type == "switch_rule":
                self.push()
            for part in children(arm):
                if part.type == "switch_label":
                    self._label(part, subject)
                elif is_rule and part.type == "expression_statement":
                    frame.yields.append(self.visit_as(part.named_child(0), self.target(node)))
                else:
                    self.visit(part)
            if is_rule:
                self.pop()
        self.pop()
        values, frame.yields = frame.yields, outer
        return self.either(values)

    def _label(self, node: Node, subject: Expr) -> None:
        for label in children(node):
            if label.type == "identifier" and self.find(name := self.text(label)) is None:
                self.use("references", self.special("label", subject, self.lookup(name), text=name), label)
            else:
                self.visit_as(label, subject)

    def on_yield_statement(self, node: Node) -> Expr:
        self.scope.frame.yields.append(self.last_value(node))
        return UNKNOWN
