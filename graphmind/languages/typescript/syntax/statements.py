"""Walks blocks and control-flow statements."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from graphmind.languages.typescript.syntax.commonjs import CommonJSWalker
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.flow import Body
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import MAX_DOC

_HOISTED = {"function_declaration", "generator_function_declaration", "function_signature"}


class StatementWalker(CommonJSWalker):
    def on_program(self, node: Node) -> Expr:
        # A first comment that is followed by a blank line documents the file.
        first, second, *_ = [*node.children[:2], None, None]
        if first and second and first.type == "comment" and second.start_point[0] > first.end_point[0] + 1:
            self.outlines[0].doc = " ".join(self.text(first)[:MAX_DOC].replace("*", " ").strip("/ ").split())
        self.declare_from_comments(node)
        self.walk_statements(node)
        return UNKNOWN

    def walk_statements(self, block: Node | None) -> None:
        self._walk_hoisted(children(block))

    def _walk_hoisted(self, parts: list[Node]) -> None:
        """Walks a list of statements. Function declarations are hoisted, so they are walked first."""
        later = []
        for part in parts:
            inner = part.children[-1] if part.type == "export_statement" else part
            if inner.type in _HOISTED and (not self.is_typescript or self.scope.container is None):
                self.visit(part)
            else:
                later.append(part)
        for part in later:
            self.visit(part)

    def on_statement_block(self, node: Node) -> Expr:
        self.push()
        self.walk_statements(node)
        self.pop()
        return UNKNOWN

    def on_expression_statement(self, node: Node) -> Expr:
        inner = node.children[0]
        if inner.type in ("assignment_expression", "internal_module"):
            self.include_wrapper(inner, node)
        elif inner.type == "member_expression" and self.jsdoc_tags(node):
            # `/** @type {Wheel} */ this.wheel;` declares a field.
            self.assign_to(inner, None, node)
            return UNKNOWN
        self.visit(inner)
        return UNKNOWN

    def on_if_statement(self, node: Node) -> Expr:
        clauses: list[tuple[Node | None, Node | None]] = []
        current: Node | None = node
        while current is not None and current.type == "if_statement":
            clauses.append((current.child_by_field_name("condition"), current.child_by_field_name("consequence")))
            otherwise = current.child_by_field_name("alternative")
            current = otherwise.children[-1] if otherwise is not None else None
        if current is not None:
            clauses.append((None, current))
        self.walk_branches(
            ((self.mark_condition(test), body) for test, body in clauses), exhaustive=current is not None
        )
        return UNKNOWN

    def on_while_statement(self, node: Node) -> Expr:
        condition = self.mark_condition(node.child_by_field_name("condition"))
        return self.walk_loop(condition, node.child_by_field_name("body"))

    def on_do_statement(self, node: Node) -> Expr:
        self.walk_loop(None, node.child_by_field_name("body"))
        return self.visit_field(node, "condition")

    def on_for_statement(self, node: Node) -> Expr:
        self.push()
        self.visit_field(node, "initializer")
        self.on_while_statement(node)
        self.visit_field(node, "increment")
        self.pop()
        return UNKNOWN

    def on_for_in_statement(self, node: Node) -> Expr:
        element = self.make(Op.ELEMENT, self.visit_field(node, "right"))
        if child_of_type(node, "in"):
            element = self.builtin("String")
        elif child_of_type(node, "await"):
            element = self.make(Op.AWAIT, element)
        self.push()
        if target := node.child_by_field_name("left"):
            self.store(target, element, self.text(node.child_by_field_name("kind")))
        self.walk_loop(None, node.child_by_field_name("body"))
        self.pop()
        return UNKNOWN

    def on_switch_statement(self, node: Node) -> Expr:
        discriminant = node.child_by_field_name("value")
        if discriminant is None:
            return UNKNOWN
        subject, value = self.visit_comparand(discriminant)
        cases = children(node.child_by_field_name("body"))

        def arms() -> Iterator[tuple[None, Body]]:
            can_narrow = True  # A case narrows the subject only if no other case falls through into it.
            for case in cases:
                yield None, partial(self._walk_case, case, discriminant, subject if can_narrow else None, value)
                body = case.children_by_field_name("body")
                can_narrow = bool(body) and body[-1].type not in ("expression_statement", "lexical_declaration")

        self.push()
        exhaustive = any(case.type == "switch_default" for case in cases)
        self.walk_loop(None, lambda: self.walk_branches(arms(), exhaustive=exhaustive))
        self.pop()
        return UNKNOWN

    def _walk_case(self, case: Node, discriminant: Node, subject: Node | None, value: Expr) -> None:
        if label := case.child_by_field_name("value"):
            self.record_equality_test(case, discriminant, subject, value, label)
            self.assume(case, holds=True)
        self._walk_hoisted(case.children_by_field_name("body"))

    def on_try_statement(self, node: Node) -> Expr:
        arms = [(None, part) for part in children(node) if part.type != "finally_clause"]
        self.walk_branches(arms, exhaustive=True)
        was_unreachable, self.unreachable = self.unreachable, False
        self.visit_field(node, "finalizer")
        self.unreachable |= was_unreachable
        return UNKNOWN

    def on_catch_clause(self, node: Node) -> Expr:
        self.push()
        if parameter := node.child_by_field_name("parameter"):
            self.store(parameter, UNKNOWN, "let")
        self.visit_field(node, "body")
        self.pop()
        return UNKNOWN

    def on_labeled_statement(self, node: Node) -> Expr:
        return self.walk_loop(None, node.child_by_field_name("body"))

    on_throw_statement = CommonJSWalker.walk_throw
    on_break_statement = on_continue_statement = CommonJSWalker.walk_jump
