"""Ruby's control flow and pattern matching. Every statement has a value."""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from graphmind.languages.ruby.syntax.values import CONSTANTS, Values
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.flow import Body
from graphmind.syntax.visitor import child_of_type, children

_CLAUSES = ("rescue", "else", "ensure")


class Control(Values):
    # What `next` has given in the block in hand.
    block_values: list[Expr] | None = None

    def run(self, nodes: list[Node]) -> Expr:
        value = NULL
        for node in nodes:
            if node.type == "heredoc_body":
                self.visit(node)
            elif node.type not in ("comment", "empty_statement"):
                value = self.visit(node)
        return value

    def on_then(self, node: Node) -> Expr:
        return self.run(node.named_children)

    on_else = on_do = on_block_body = on_program = on_then

    def on_parenthesized_statements(self, node: Node) -> Expr:
        value = self.run(node.named_children)
        self.propagate_tests(node, next(iter(children(node)), None))
        return value

    def on_body_statement(self, node: Node) -> Expr:
        parts = node.named_children
        clauses = [part for part in parts if part.type in _CLAUSES]
        if not clauses:
            return self.run(parts)
        attempt = partial(self.run, [part for part in parts if part.type not in ("rescue", "ensure")])
        value = self.walk_branches(
            [(None, attempt), *((None, it) for it in clauses if it.type == "rescue")], exhaustive=True
        )
        self.visit(child_of_type(node, "ensure"))
        return value

    on_begin = on_body_statement

    def on_rescue(self, node: Node) -> Expr:
        classes = self.visit_all(children(node.child_by_field_name("exceptions")))
        for target in children(node.child_by_field_name("variable")):
            self.store(target, self.union(map(self.instance, classes)) if classes else UNKNOWN)
        return self.visit(body) if (body := node.child_by_field_name("body")) else NULL

    def on_rescue_modifier(self, node: Node) -> Expr:
        return self.walk_branches([(None, part) for part in children(node)], exhaustive=True)

    def _branch(self, node: Node, *names: str) -> Body:
        return next(filter(None, map(node.child_by_field_name, names)), None) or (lambda: NULL)

    def on_if(self, node: Node) -> Expr:
        arms: list[tuple[Node | None, Body]] = []
        clause: Node | None = node
        while clause is not None and (clause is node or clause.type == "elsif"):
            arms.append((clause.child_by_field_name("condition"), self._branch(clause, "consequence", "body")))
            clause = clause.child_by_field_name("alternative")
        return self.walk_branches([*arms, (None, clause or (lambda: NULL))], exhaustive=True)

    def on_unless(self, node: Node) -> Expr:
        otherwise = (node.child_by_field_name("condition"), self._branch(node, "alternative"))
        return self.walk_branches([otherwise, (None, self._branch(node, "consequence", "body"))], exhaustive=True)

    on_if_modifier = on_conditional = on_if
    on_unless_modifier = on_unless

    def on_while(self, node: Node) -> Expr:
        return self.walk_loop(node.child_by_field_name("condition"), node.child_by_field_name("body"))

    def on_until(self, node: Node) -> Expr:
        """Also `begin ... end while`, whose body comes first."""
        return self.walk_loop(None, partial(self.run, node.named_children))

    on_while_modifier = on_until_modifier = on_until

    def on_for(self, node: Node) -> Expr:
        source = node.child_by_field_name("value")
        if source and (target := node.child_by_field_name("pattern")):
            self.store(target, self.make(Op.ELEMENT, self.last_value(source)))
        return self.walk_loop(None, node.child_by_field_name("body"))

    def on_case(self, node: Node) -> Expr:
        subject = node.child_by_field_name("value")
        value = self.visit(subject)
        arms: list[tuple[Node | None, Body]] = []
        for clause in children(node):
            if clause.type in ("when", "in_clause"):
                arms.append((None, partial(self._when, clause, subject, value)))
        otherwise = child_of_type(node, "else")
        return self.walk_branches([*arms, (None, otherwise or (lambda: NULL))], exhaustive=True)

    on_case_match = on_case

    def _when(self, clause: Node, subject: Node | None, value: Expr) -> Expr:
        patterns = clause.children_by_field_name("pattern")
        if clause.type == "in_clause":
            matched = self.union([self._pattern(pattern, value) for pattern in patterns])
        else:
            tests = [each for pattern in patterns for each in children(pattern)]
            values = self.visit_all(tests)
            classes = all(each.type in CONSTANTS for each in tests)
            matched = self.union([self._narrow(value, each) for each in values]) if classes else value
            if subject is None and len(tests) == 1:
                self.assume(tests[0], holds=True)
        if subject is not None and matched != value and (found := self.find(self.text(subject))):
            self.set_current(found[0], matched)
        self.field(clause, "guard")
        return self.visit(body) if (body := clause.child_by_field_name("body")) else NULL

    def _narrow(self, value: Expr, class_: Expr) -> Expr:
        return self.make(Op.NARROW, value, self.instance(class_))

    def on_match_pattern(self, node: Node) -> Expr:
        value = self.field(node, "value")
        if pattern := node.child_by_field_name("pattern"):
            self._pattern(pattern, value)
        return self.boolean

    on_test_pattern = on_match_pattern

    def _pattern(self, node: Node, value: Expr) -> Expr:
        """Bind what a pattern captures, and return the value as far as the pattern narrows it."""
        kind, parts = node.type, children(node)
        inner = partial(self.within_depth, self._pattern)
        if kind == "identifier" or (kind == "keyword_pattern" and len(parts) == 1):
            self.store(parts[0] if parts else node, value)
        elif kind in CONSTANTS:
            return self._narrow(value, self.visit(node))
        elif kind == "alternative_pattern":
            return self.union([inner(part, value) for part in parts])
        elif kind in ("as_pattern", "parenthesized_pattern"):
            for part in parts:
                value = inner(part, value)
        elif kind.endswith(("_pattern", "splat_parameter")) and not kind.endswith("reference_pattern"):
            class_ = node.child_by_field_name("class")
            for part in parts:
                narrowed = inner(part, value if part == class_ else UNKNOWN)
                value = narrowed if part == class_ else value
        else:
            self.visit(node)
        return value

    def given(self, node: Node) -> Expr:
        """The value after `return` or `next`. Several make an array."""
        listed = child_of_type(node, "argument_list")
        if listed is None:
            return NULL
        single = len(children(listed)) == 1 and not child_of_type(listed, "splat_argument")
        return self.last_value(listed) if single else self.on_array(listed)

    def on_return(self, node: Node) -> Expr:
        return self.record_return(self.given(node))

    def on_next(self, node: Node) -> Expr:
        value = self.given(node)
        if self.block_values is not None:
            self.block_values.append(value)
        return self.walk_jump(node)

    def on_break(self, node: Node) -> Expr:
        self.given(node)
        return self.walk_jump(node)

    on_retry = on_redo = on_break
