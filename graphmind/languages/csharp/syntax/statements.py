"""Walks C#'s statements, patterns and query expressions, which declare the local variables.

`special("name", ...)` makes an expression that the resolution rule `evaluate_name` evaluates later.
"""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.csharp.syntax.expressions import ExpressionWalker
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children


class StatementWalker(ExpressionWalker):
    on_for_statement = on_while_statement = on_using_statement = on_fixed_statement = on_catch_clause = (
        ExpressionWalker.walk_block
    )

    def on_labeled_statement(self, node: Node) -> Expr:
        return self.visit(node.children[-1])

    def on_goto_statement(self, node: Node) -> Expr:
        return self.last_value(node) if child_of_type(node, "case") else UNKNOWN

    def on_return_statement(self, node: Node) -> Expr:
        value = node.children[-2] if node.child_count > 2 else None
        return self.walk_returned(value)

    def on_yield_statement(self, node: Node) -> Expr:
        return self.visit_with_target(
            next(iter(children(node)), None), self.make(Op.ELEMENT, self.scope.frame.expected)
        )

    def initial_value(self, declarator: Node) -> Node | None:
        return declarator.children[-1] if child_of_type(declarator, "=") else None

    def on_variable_declaration(self, node: Node) -> Expr:
        type_ = self.type_field(node)
        for declarator in node.named_children:
            if declarator.type == "variable_declarator":
                target = declarator.children[0]
                if type_:
                    self.declare_local(self.name_of(target), type_)
                value = self.visit_with_target(self.initial_value(declarator), type_)
                if not type_:
                    self.bind_pattern(target, self.special("inferred_var", value))
        return UNKNOWN

    def on_foreach_statement(self, node: Node) -> Expr:
        type_, collection = self.type_field(node), self.visit_field(node, "right")
        self.push()
        if left := node.child_by_field_name("left"):
            self.bind_pattern(left, type_ or self.make(Op.ELEMENT, collection))
        self.visit_field(node, "body")
        self.pop()
        return UNKNOWN

    def on_catch_declaration(self, node: Node) -> Expr:
        self.declare_local(self.name_of(node.child_by_field_name("name")), self.type_field(node))
        return UNKNOWN

    # Patterns.

    def bind_pattern(self, pattern: Node, value: Expr) -> None:
        self.within_depth(self._bind_pattern, pattern, value)

    def _bind_pattern(self, node: Node, value: Expr) -> None:
        kind = node.type
        if kind == "identifier":
            self.declare_local(self.name_of(node), value)
        elif kind in ("declaration_expression", "declaration_pattern", "var_pattern"):
            self.bind_pattern(node.children[-1], self.type_field(node) or value)
        elif kind in ("parenthesized_variable_designation", "tuple_pattern", "positional_pattern_clause"):
            for position, item in enumerate(children(node)):
                self.bind_pattern(
                    item.children[-1] if item.type == "subpattern" else item, self.make(Op.ITEM, value, position)
                )
        elif kind == "tuple_expression":
            for position, item in enumerate(self.split_arguments(node)[0]):
                if item.type in ("declaration_expression", "tuple_expression"):
                    self.bind_pattern(item, self.make(Op.ITEM, value, position))
                else:
                    self.visit(item)
        elif kind == "recursive_pattern":
            value = self.type_field(node) or self.special("non_null", value)
            has_type = node.child_by_field_name("type") is not None
            for part in children(node)[1:] if has_type else children(node):
                self.bind_pattern(part, value)
        elif kind == "property_pattern_clause":
            for item in children(node):
                self.bind_pattern(item.children[-1], self._pattern_property(value, item.children[0]))
        elif kind in ("and_pattern", "or_pattern", "negated_pattern", "parenthesized_pattern", "slice_pattern"):
            for part in children(node):
                self.bind_pattern(part, value)
        elif kind == "list_pattern":
            for part in children(node):
                matches_slice = part.type in ("slice_pattern", "identifier")
                self.bind_pattern(part, value if matches_slice else self.make(Op.ELEMENT, value))
        elif kind == "type_pattern":
            self.type_field(node)
        elif kind == "constant_pattern" and node.children[0].type == "generic_name":
            self.walk_type(node.children[0])
        else:
            self.visit(node)

    def _pattern_property(self, owner: Expr, path: Node) -> Expr:
        """Returns the member that a property pattern tests, such as `A.B` in `{ A.B: 1 }`."""
        names = []
        while path.type == "member_access_expression":
            names.append(path.children[-1])
            path = path.children[0]
        if path.type != "identifier":
            return owner
        for name in reversed([*names, path]):
            owner = self.use("references", self.member(self.special("non_null", owner), self.name_of(name)), name)
        return owner

    def on_is_pattern_expression(self, node: Node) -> Expr:
        self.bind_pattern(node.children[-1], self.visit(node.children[0]))
        return self.structural_type("bool")

    def _walk_switch_arm(self, parts: list[Node], subject: Expr) -> None:
        """Walks the patterns, guard and statements of one switch section or arm."""
        for part in parts:
            if part.type.endswith("_pattern"):
                self.bind_pattern(part, subject)
            else:
                self.visit(part)

    def on_switch_statement(self, node: Node) -> Expr:
        subject = self.visit_field(node, "value")
        self.push()
        for section in children(node.child_by_field_name("body")):
            self._walk_switch_arm(children(section), subject)
        self.pop()
        return UNKNOWN

    def on_switch_expression(self, node: Node) -> Expr:
        subject, values = self.visit(node.children[0]), []
        for arm in node.named_children:
            if arm.type == "switch_expression_arm":
                self.push()
                self._walk_switch_arm([child for child in arm.children[:-1] if child.is_named], subject)
                values.append(self.visit_with_target(arm.children[-1], self.target_type(node)))
                self.pop()
        return self.conditional_type(values)

    # Queries.

    def on_query_expression(self, node: Node) -> Expr:
        self.push()
        element = UNKNOWN
        for clause in children(node):
            name = clause.child_by_field_name("name")
            parts = [child for child in children(clause) if child not in (name, clause.child_by_field_name("type"))]
            if clause.type == "identifier":
                self.declare_local(self.name_of(clause), element)
            elif clause.type == "let_clause" and parts:
                self.declare_local(self.name_of(name), self.special("inferred_var", self.visit(parts[-1])))
            elif clause.type in ("from_clause", "join_clause") and parts:
                source_element = self.make(Op.ELEMENT, self.visit(parts[0]))
                range_type = self.type_field(clause) or source_element
                self.declare_local(self.name_of(name), range_type)
                self.visit_all(child for child in parts[1:] if child.type != "join_into_clause")
                if into := child_of_type(clause, "join_into_clause"):
                    self.declare_local(self.name_of(into.children[-1]), self._enumerable_of(range_type))
            elif clause.type == "group_clause":
                element = self.builtin("System.Linq.IGrouping`2", *reversed(self.visit_all(parts)))
            else:
                element = self.last_value(clause)
        self.pop()
        return self._enumerable_of(element)

    def _enumerable_of(self, element: Expr) -> Expr:
        return self.builtin("System.Collections.Generic.IEnumerable`1", element)
