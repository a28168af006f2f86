"""Walks the control flow that all languages share: branches, loops, type tests and function bodies.

It tracks which values each local variable can hold, and how type tests narrow them.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.scopes import Changes, Scope, Variable
from graphmind.syntax.visitor import Visitor

# A long chain of `and` or `or` keeps only this many type tests, so that its cost stays linear.
_MAX_TESTS = 16

Body = Node | Callable[[], Expr | None] | None


class TypeTest(NamedTuple):
    variable: Variable
    tested: Expr  # This is a value of the type that is tested for.
    holds: bool  # If true, the variable is of that type. If false, it is not.


class ControlFlowWalker(Visitor):
    def __init__(self, source: bytes, grammar: Grammar) -> None:
        super().__init__(source, grammar)
        self.unreachable = False  # This is true after a `return`, `throw`, `break` or `continue`.
        # For a condition's node id, this holds the type tests that apply when it is true, and when it is false.
        self._type_tests: dict[int, tuple[list[TypeTest], list[TypeTest]]] = {}
        self._deferred: deque[tuple[Scope, Callable[[], object]]] = deque()

    def defer(self, body: Callable[[], object]) -> None:
        """Queues a function's body, which is walked in this scope once all the variables that it can capture exist."""
        self._deferred.append((self.scope, body))

    def run_deferred(self) -> None:
        while self._deferred:
            self.scope, body = self._deferred.popleft()
            self.unreachable = False
            body()

    def walk_branches(self, arms: Iterable[tuple[Node | None, Body]], *, exhaustive: bool = False) -> Expr:
        """Walks conditions in order, each with the body that it guards, and returns the union of the bodies' values.

        `exhaustive` says that one of the bodies always runs, as when there is an `else`.
        """
        start, was_unreachable = self.begin_branch(), self.unreachable
        values: list[Expr] = []
        exit_changes: list[Changes] = []
        for condition, body in arms:
            self.visit(condition)
            mark, self.unreachable = self.begin_branch(), False
            self.assume(condition, holds=True)
            value = body() if callable(body) else self.visit(body)
            if not self.unreachable:
                values.append(value or UNKNOWN)
                exit_changes.append(self.changes_since(start))
            self.end_branch(mark)
            self.assume(condition, holds=False)
        if not exhaustive:
            exit_changes.append(self.changes_since(start))
        self.end_branch(start)
        self.join(exit_changes)
        self.unreachable = was_unreachable or not exit_changes
        return self.union(values)

    def walk_loop(self, condition: Node | None, body: Body) -> Expr:
        """Walks a loop, or anything else that `break` can leave."""
        start, was_unreachable = self.begin_branch(), self.unreachable
        exit_changes: list[Changes] = []
        self.scope.frame.loops.append((start, exit_changes))
        self.walk_branches([(condition, body)])
        self.scope.frame.loops.pop()
        exit_changes.append(self.changes_since(start))
        self.end_branch(start)
        self.join(exit_changes)
        self.unreachable = was_unreachable
        return UNKNOWN

    def walk_jump(self, node: Node) -> Expr:
        """Handles `break` and `continue`."""
        if self.scope.frame.loops:
            start, exit_changes = self.scope.frame.loops[-1]
            exit_changes.append(self.changes_since(start))
        self.unreachable = True
        return NULL

    def walk_throw(self, node: Node) -> Expr:
        """Handles `throw` and `raise`."""
        self.visit_all(node.named_children)
        self.unreachable = True
        return NULL

    def record_return(self, value: Expr) -> Expr:
        """Records a value that the current function returns."""
        self.scope.frame.returns.append(value)
        self.unreachable = True
        return NULL

    def short_circuit(self, node: Node, left: Node | None, right: Node | None, *, conjunction: bool) -> Expr:
        """Walks `left and right` or `left or right`."""
        first = self.visit(left)
        mark = self.begin_branch()
        self.assume(left, holds=conjunction)
        second = self.visit(right)
        changes = self.changes_since(mark)
        self.end_branch(mark)
        self.join([changes, {}])
        if self._type_tests:
            side = 0 if conjunction else 1
            tests = (self._type_tests_of(left)[side] + self._type_tests_of(right)[side])[:_MAX_TESTS]
            self._type_tests[node.id] = (tests, []) if conjunction else ([], tests)
        return second if conjunction else self.union((first, second))

    def record_type_test(self, condition: Node, subject: Node, value: Expr, tested: Expr) -> None:
        """Records that a condition tests the type of `subject`, a variable or member that holds `value`.

        `tested` is a value of the type that is tested for.
        """
        variable, scope = self.find(self.text(subject)) or (None, None)
        if scope is not None and scope.frame is not self.scope.frame:
            # The variable belongs to an enclosing function, so a local copy is narrowed instead.
            variable = self.bind(self.text(subject), value)
        elif variable is None:
            while self.op(value) in (Op.NARROW, Op.EXCLUDE):
                value = self.table[value][1]
            if self.op(value) != Op.MEMBER:
                return
            variable = self.scope.frame.narrowed_members.setdefault(value, Variable(value))
        self._type_tests[condition.id] = ([TypeTest(variable, tested, True)], [TypeTest(variable, tested, False)])

    def narrowed(self, member: Expr) -> Expr:
        """Returns a member's value as the type tests in this function have narrowed it."""
        variable = self.scope.frame.narrowed_members.get(member)
        return variable.current if variable else member

    def forget_tests(self, member: Expr) -> None:
        """Undoes the narrowing of a member by earlier type tests."""
        if variable := self.scope.frame.narrowed_members.get(member):
            self.set_current(variable, member)

    def propagate_tests(self, node: Node, inner: Node | None, *, negated: bool = False) -> None:
        """Passes the type tests of an inner condition on to the brackets or the negation around it."""
        if inner is not None and inner.id in self._type_tests:
            when_true, when_false = self._type_tests[inner.id]
            self._type_tests[node.id] = (when_false, when_true) if negated else (when_true, when_false)

    def walk_brackets(self, node: Node) -> Expr:
        """Handles an expression in brackets."""
        value = self.last_value(node)
        if self._type_tests and node.named_child_count:
            self.propagate_tests(node, node.named_child(0))
        return value

    def assume(self, condition: Node | None, *, holds: bool) -> None:
        """Narrows the variables that a condition tests, assuming that the condition's result is `holds`."""
        if condition is None or condition.id not in self._type_tests:
            return
        when_true, when_false = self._type_tests[condition.id]
        for variable, tested, is_of_type in when_true if holds else when_false:
            before = UNKNOWN if variable.current == NULL else variable.current
            self.set_current(variable, self.make(Op.NARROW if is_of_type else Op.EXCLUDE, before, tested))

    def _type_tests_of(self, condition: Node | None) -> tuple[list[TypeTest], list[TypeTest]]:
        return ([], []) if condition is None else self._type_tests.get(condition.id, ([], []))
