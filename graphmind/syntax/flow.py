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
        self._implied: dict[int, tuple[list[TypeTest], list[TypeTest]]] = {}
        self._deferred: deque[tuple[Scope, Callable[[], object]]] = deque()

    def defer(self, body: Callable[[], object]) -> None:
        """Queues a function's body, to be walked in this scope after every variable it can capture is declared."""
        self._deferred.append((self.scope, body))

    def run_deferred(self) -> None:
        while self._deferred:
            self.scope, body = self._deferred.popleft()
            self.unreachable = False
            body()

    def walk_branches(self, arms: Iterable[tuple[Node | None, Body]], *, exhaustive: bool = False) -> Expr:
        """Walks conditions in order, each with the body that it guards, and returns the union of their values."""
        start, was_unreachable = self.begin_branch(), self.unreachable
        values: list[Expr] = []
        ends: list[Changes] = []
        for condition, body in arms:
            self.visit(condition)
            mark, self.unreachable = self.begin_branch(), False
            self.assume(condition, holds=True)
            value = body() if callable(body) else self.visit(body)
            if not self.unreachable:
                values.append(value or UNKNOWN)
                ends.append(self.changes_since(start))
            self.end_branch(mark)
            self.assume(condition, holds=False)
        if not exhaustive:
            ends.append(self.changes_since(start))
        self.end_branch(start)
        self.join(ends)
        self.unreachable = was_unreachable or not ends
        return self.union(values)

    def walk_loop(self, condition: Node | None, body: Body) -> Expr:
        """Walks a loop, or anything else that `break` can leave."""
        start, was_unreachable = self.begin_branch(), self.unreachable
        ends: list[Changes] = []
        self.scope.frame.loops.append((start, ends))
        self.walk_branches([(condition, body)])
        self.scope.frame.loops.pop()
        ends.append(self.changes_since(start))
        self.end_branch(start)
        self.join(ends)
        self.unreachable = was_unreachable
        return UNKNOWN

    def walk_jump(self, node: Node) -> Expr:
        """Handles `break` and `continue`."""
        if self.scope.frame.loops:
            start, ends = self.scope.frame.loops[-1]
            ends.append(self.changes_since(start))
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
        if self._implied:
            side = 0 if conjunction else 1
            tests = (self._implications(left)[side] + self._implications(right)[side])[:_MAX_TESTS]
            self._implied[node.id] = (tests, []) if conjunction else ([], tests)
        return second if conjunction else self.union((first, second))

    def record_type_test(self, condition: Node, subject: Node, value: Expr, tested: Expr) -> None:
        """Records that a condition tests the type of `subject`, which is a variable or member that holds `value`."""
        variable, scope = self.find(self.text(subject)) or (None, None)
        if scope is not None and scope.frame is not self.scope.frame:
            # A captured variable is narrowed for this function alone.
            variable = self.bind(self.text(subject), value)
        elif variable is None:
            while self.op(value) in (Op.NARROW, Op.EXCLUDE):
                value = self.table[value][1]
            if self.op(value) != Op.MEMBER:
                return
            variable = self.scope.frame.narrowed_members.setdefault(value, Variable(value))
        self._implied[condition.id] = ([TypeTest(variable, tested, True)], [TypeTest(variable, tested, False)])

    def narrowed(self, member: Expr) -> Expr:
        """Returns a member's value as the type tests in this function have narrowed it."""
        variable = self.scope.frame.narrowed_members.get(member)
        return variable.current if variable else member

    def forget_tests(self, member: Expr) -> None:
        if variable := self.scope.frame.narrowed_members.get(member):
            self.set_current(variable, member)

    def propagate_tests(self, node: Node, inner: Node | None, *, negated: bool = False) -> None:
        """Passes the type tests of an inner condition on to the brackets or the negation around it."""
        if inner is not None and inner.id in self._implied:
            when_true, when_false = self._implied[inner.id]
            self._implied[node.id] = (when_false, when_true) if negated else (when_true, when_false)

    def walk_brackets(self, node: Node) -> Expr:
        """Handles an expression in brackets."""
        value = self.last_value(node)
        if self._implied and node.named_child_count:
            self.propagate_tests(node, node.named_child(0))
        return value

    def assume(self, condition: Node | None, *, holds: bool) -> None:
        """Narrows the variables that a condition tests, for code that runs only if it holds, or only if it fails."""
        if condition is None or condition.id not in self._implied:
            return
        when_true, when_false = self._implied[condition.id]
        for variable, tested, positive in when_true if holds else when_false:
            before = UNKNOWN if variable.current == NULL else variable.current
            self.set_current(variable, self.make(Op.NARROW if positive else Op.EXCLUDE, before, tested))

    def _implications(self, condition: Node | None) -> tuple[list[TypeTest], list[TypeTest]]:
        return ([], []) if condition is None else self._implied.get(condition.id, ([], []))
