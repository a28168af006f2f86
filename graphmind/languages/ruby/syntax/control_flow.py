"""Walks Ruby's branches, loops, `rescue` clauses and pattern matching.

Every Ruby statement has a value, so each method here returns one. To narrow a value is to give it the more specific
type that a `when` or a pattern has matched.
"""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from graphmind.languages.ruby.syntax.assignments import AssignmentWalker
from graphmind.languages.ruby.syntax.expressions import CONSTANT_NODES
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.flow import Body
from graphmind.syntax.visitor import child_of_type, children

_EXCEPTION_CLAUSES = ("rescue", "else", "ensure")


class ControlFlowWalker(AssignmentWalker):
    # These are the values that the current block returns, through `next` or its last statement.
    block_values: list[Expr] | None = None

    def walk_statements(self, nodes: list[Node]) -> Expr:
        """Walks a sequence of statements, and returns the value of the last one."""
        value = NULL
        for node in nodes:
            if node.type == "heredoc_body":
                self.visit(node)
            elif node.type not in ("comment", "empty_statement"):
                value = self.visit(node)
        return value

    def on_then(self, node: Node) -> Expr:
        return self.walk_statements(node.named_children)

    on_else = on_do = on_block_body = on_program = on_then

    def on_parenthesized_statements(self, node: Node) -> Expr:
        value = self.walk_statements(node.named_children)
        self.propagate_tests(node, next(iter(children(node)), None))
        return value

    def on_body_statement(self, node: Node) -> Expr:
        parts = node.named_children
        clauses = [part for part in parts if part.type in _EXCEPTION_CLAUSES]
        if not clauses:
            return self.walk_statements(parts)
        body = partial(self.walk_statements, [part for part in parts if part.type not in ("rescue", "ensure")])
        value = self.walk_branches(
            [(None, body), *((None, clause) for clause in clauses if clause.type == "rescue")], exhaustive=True
        )
        self.visit(child_of_type(node, "ensure"))
        return value

    on_begin = on_body_statement

    def on_rescue(self, node: Node) -> Expr:
        classes = self.visit_all(children(node.child_by_field_name("exceptions")))
        for target in children(node.child_by_field_name("variable")):
            self.assign_to(target, self.union(map(self.instance, classes)) if classes else UNKNOWN)
        return self.visit(body) if (body := node.child_by_field_name("body")) else NULL

    def on_rescue_modifier(self, node: Node) -> Expr:
        return self.walk_branches([(None, part) for part in children(node)], exhaustive=True)

    def _arm_body(self, node: Node, *field_names: str) -> Body:
        """Returns the node's child under the first of these field names that exists, or else an empty body."""
        return next(filter(None, map(node.child_by_field_name, field_names)), None) or (lambda: NULL)

    def on_if(self, node: Node) -> Expr:
        arms: list[tuple[Node | None, Body]] = []
        clause: Node | None = node
        while clause is not None and (clause is node or clause.type == "elsif"):
            arms.append((clause.child_by_field_name("condition"), self._arm_body(clause, "consequence", "body")))
            clause = clause.child_by_field_name("alternative")
        return self.walk_branches([*arms, (None, clause or (lambda: NULL))], exhaustive=True)

    def on_unless(self, node: Node) -> Expr:
        # The `else` of an `unless` runs when the condition is true.
        else_arm = (node.child_by_field_name("condition"), self._arm_body(node, "alternative"))
        return self.walk_branches([else_arm, (None, self._arm_body(node, "consequence", "body"))], exhaustive=True)

    on_if_modifier = on_conditional = on_if
    on_unless_modifier = on_unless

    def on_while(self, node: Node) -> Expr:
        return self.walk_loop(node.child_by_field_name("condition"), node.child_by_field_name("body"))

    def on_until(self, node: Node) -> Expr:
        """Walks `until` loops, and loops that are written with a trailing `while` or `until`.

        Their parts are walked in source order, because in `begin ... end while` the body runs before the condition.
        """
        return self.walk_loop(None, partial(self.walk_statements, node.named_children))

    on_while_modifier = on_until_modifier = on_until

    def on_for(self, node: Node) -> Expr:
        collection = node.child_by_field_name("value")
        if collection and (target := node.child_by_field_name("pattern")):
            self.assign_to(target, self.make(Op.ELEMENT, self.last_value(collection)))
        return self.walk_loop(None, node.child_by_field_name("body"))

    def on_case(self, node: Node) -> Expr:
        subject = node.child_by_field_name("value")
        value = self.visit(subject)
        arms: list[tuple[Node | None, Body]] = []
        for clause in children(node):
            if clause.type in ("when", "in_clause"):
                arms.append((None, partial(self._walk_case_clause, clause, subject, value)))
        else_clause = child_of_type(node, "else")
        return self.walk_branches([*arms, (None, else_clause or (lambda: NULL))], exhaustive=True)

    on_case_match = on_case

    def _walk_case_clause(self, clause: Node, subject: Node | None, value: Expr) -> Expr:
        """Walks a `when` or `in` clause, with the subject of the `case` narrowed to what the clause matches."""
        patterns = clause.children_by_field_name("pattern")
        if clause.type == "in_clause":
            matched = self.union([self._walk_pattern(pattern, value) for pattern in patterns])
        else:
            tests = [test for pattern in patterns for test in children(pattern)]
            values = self.visit_all(tests)
            matches_by_class = all(test.type in CONSTANT_NODES for test in tests)
            matched = self.union([self._narrow(value, class_) for class_ in values]) if matches_by_class else value
            if subject is None and len(tests) == 1:
                self.assume(tests[0], holds=True)
        if subject is not None and matched != value and (local := self.find(self.text(subject))):
            self.set_current(local[0], matched)
        self.visit_field(clause, "guard")
        return self.visit(body) if (body := clause.child_by_field_name("body")) else NULL

    def _narrow(self, value: Expr, class_: Expr) -> Expr:
        return self.make(Op.NARROW, value, self.instance(class_))

    def on_match_pattern(self, node: Node) -> Expr:
        value = self.visit_field(node, "value")
        if pattern := node.child_by_field_name("pattern"):
            self._walk_pattern(pattern, value)
        return self.boolean

    on_test_pattern = on_match_pattern

    def _walk_pattern(self, node: Node, value: Expr) -> Expr:
        """Binds the variables that a pattern captures, and returns the value as the pattern narrows it."""
        kind, parts = node.type, children(node)
        walk_subpattern = partial(self.within_depth, self._walk_pattern)
        if kind == "identifier" or (kind == "keyword_pattern" and len(parts) == 1):
            self.assign_to(parts[0] if parts else node, value)
        elif kind in CONSTANT_NODES:
            return self._narrow(value, self.visit(node))
        elif kind == "alternative_pattern":
            return self.union([walk_subpattern(part, value) for part in parts])
        elif kind in ("as_pattern", "parenthesized_pattern"):
            for part in parts:
                value = walk_subpattern(part, value)
        elif kind.endswith(("_pattern", "splat_parameter")) and not kind.endswith("reference_pattern"):
            class_ = node.child_by_field_name("class")
            for part in parts:
                narrowed = walk_subpattern(part, value if part == class_ else UNKNOWN)
                value = narrowed if part == class_ else value
        else:
            self.visit(node)
        return value

    def _jump_value(self, node: Node) -> Expr:
        """Returns the value after `return`, `next` or `break`. Several values make an array."""
        arguments = child_of_type(node, "argument_list")
        if arguments is None:
            return NULL
        is_single = len(children(arguments)) == 1 and not child_of_type(arguments, "splat_argument")
        return self.last_value(arguments) if is_single else self.on_array(arguments)

    def on_return(self, node: Node) -> Expr:
        return self.record_return(self._jump_value(node))

    def on_next(self, node: Node) -> Expr:
        value = self._jump_value(node)
        if self.block_values is not None:
            self.block_values.append(value)
        return self.walk_jump(node)

    def on_break(self, node: Node) -> Expr:
        self._jump_value(node)
        return self.walk_jump(node)

    on_retry = on_redo = on_break
