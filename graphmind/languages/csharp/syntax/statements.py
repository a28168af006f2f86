"""C# statements, patterns and queries: where local variables come from."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.csharp.syntax.values import Values
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children


class Statements(Values):
    on_for_statement = on_while_statement = on_using_statement = on_fixed_statement = on_catch_clause = Values.block

    def on_labeled_statement(self, node: Node) -> Expr:
        return self.visit(node.children[-1])

    def on_goto_statement(self, node: Node) -> Expr:
        return self.last_value(node) if child_of_type(node, "case") else UNKNOWN

    def on_return_statement(self, node: Node) -> Expr:
        value = node.children[-2] if node.child_count > 2 else None
        return self.returned(value)

    def on_yield_statement(self, node: Node) -> Expr:
        return self.visit_as(next(iter(children(node)), None), self.make(Op.ELEMENT, self.scope.frame.expected))

    def initial_value(self, declarator: Node) -> Node | None:
        return declarator.children[-1] if child_of_type(declarator, "=") else None

    def on_variable_declaration(self, node: Node) -> Expr:
        type_ = self.type_field(node)
        for declarator in node.named_children:
            if declarator.type == "variable_declarator":
                first = declarator.children[0]
                if type_:
                    self.local(self.name_of(first), type_)
                value = self.visit_as(self.initial_value(declarator), type_)
                if not type_:
                    self.take_apart(first, self.special("stored", value))
        return UNKNOWN

    def on_foreach_statement(self, node: Node) -> Expr:
        type_, source = self.type_field(node), self.field(node, "right")
        self.push()
        if left := node.child_by_field_name("left"):
            self.take_apart(left, type_ or self.make(Op.ELEMENT, source))
        self.field(node, "body")
        self.pop()
        return UNKNOWN

    def on_catch_declaration(self, node: Node) -> Expr:
        self.local(self.name_of(node.child_by_field_name("name")), self.type_field(node))
        return UNKNOWN

    # Patterns.

    def take_apart(self, pattern: Node, value: Expr) -> None:
        self.within_depth(self._take_apart, pattern, value)

    def _take_apart(self, node: Node, value: Expr) -> None:
        kind = node.type
        if kind == "identifier":
            self.local(self.name_of(node), value)
        elif kind in ("declaration_expression", "declaration_pattern", "var_pattern"):
            self.take_apart(node.children[-1], self.type_field(node) or value)
        elif kind in ("parenthesized_variable_designation", "tuple_pattern", "positional_pattern_clause"):
            for at, item in enumerate(children(node)):
                self.take_apart(item.children[-1] if item.type == "subpattern" else item, self.make(Op.ITEM, value, at))
        elif kind == "tuple_expression":
            for at, item in enumerate(self.listed_arguments(node)[0]):
                if item.type in ("declaration_expression", "tuple_expression"):
                    self.take_apart(item, self.make(Op.ITEM, value, at))
                else:
                    self.visit(item)
        elif kind == "recursive_pattern":
            value = self.type_field(node) or self.special("present", value)
            for part in children(node)[node.child_by_field_name("type") is not None :]:
                self.take_apart(part, value)
        elif kind == "property_pattern_clause":
            for item in children(node):
                self.take_apart(item.children[-1], self._property(value, item.children[0]))
        elif kind in ("and_pattern", "or_pattern", "negated_pattern", "parenthesized_pattern", "slice_pattern"):
            for part in children(node):
                self.take_apart(part, value)
        elif kind == "list_pattern":
            for part in children(node):
                whole = part.type in ("slice_pattern", "identifier")
                self.take_apart(part, value if whole else self.make(Op.ELEMENT, value))
        elif kind == "type_pattern":
            self.type_field(node)
        elif kind == "constant_pattern" and node.children[0].type == "generic_name":
            self.written_type(node.children[0])
        else:
            self.visit(node)

    def _property(self, owner: Expr, path: Node) -> Expr:
        names = []
        while path.type == "member_access_expression":
            names.append(path.children[-1])
            path = path.children[0]
        for name in reversed([*names, path] if path.type == "identifier" else []):
            owner = self.use("references", self.member(self.special("present", owner), self.name_of(name)), name)
        return owner

    def on_is_pattern_expression(self, node: Node) -> Expr:
        self.take_apart(node.children[-1], self.visit(node.children[0]))
        return self.form("bool")

    def _arm(self, parts: list[Node], subject: Expr) -> None:
        for part in parts:
            if part.type.endswith("_pattern"):
                self.take_apart(part, subject)
            else:
                self.visit(part)

    def on_switch_statement(self, node: Node) -> Expr:
        subject = self.field(node, "value")
        self.push()
        for section in children(node.child_by_field_name("body")):
            self._arm(children(section), subject)
        self.pop()
        return UNKNOWN

    def on_switch_expression(self, node: Node) -> Expr:
        subject, values = self.visit(node.children[0]), []
        for arm in node.named_children:
            if arm.type == "switch_expression_arm":
                self.push()
                self._arm([each for each in arm.children[:-1] if each.is_named], subject)
                values.append(self.visit_as(arm.children[-1], self.target(node)))
                self.pop()
        return self.either(values)

    # Queries.

    def on_query_expression(self, node: Node) -> Expr:
        self.push()
        element = UNKNOWN
        for clause in children(node):
            name = clause.child_by_field_name("name")
            parts = [each for each in children(clause) if each not in (name, clause.child_by_field_name("type"))]
            if clause.type == "identifier":
                self.local(self.name_of(clause), element)
            elif clause.type == "let_clause" and parts:
                self.local(self.name_of(name), self.special("stored", self.visit(parts[-1])))
            elif clause.type in ("from_clause", "join_clause") and parts:
                source = self.make(Op.ELEMENT, self.visit(parts[0]))
                self.local(self.name_of(name), item := self.type_field(clause) or source)
                self.visit_all(each for each in parts[1:] if each.type != "join_into_clause")
                if into := child_of_type(clause, "join_into_clause"):
                    self.local(self.name_of(into.children[-1]), self._sequence(item))
            elif clause.type == "group_clause":
                element = self.builtin("System.Linq.IGrouping`2", *reversed(self.visit_all(parts)))
            else:
                element = self.last_value(clause)
        self.pop()
        return self._sequence(element)

    def _sequence(self, element: Expr) -> Expr:
        return self.builtin("System.Collections.Generic.IEnumerable`1", element)
