"""Control flow that all languages share: branches, loops, type tests and function bodies."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.scopes import Changes, Scope, Variable
from graphmind.syntax.visitor import Visitor

_MAX_TESTS = 16

Body = Node | Callable[[], Expr | None] | None


class Test(NamedTuple):
    variable: Variable
    tested: Expr  # A value of the type that is tested for.
    holds: bool


class Flow(Visitor):
    def __init__(self, source: bytes, grammar: Grammar) -> None:
        super().__init__(source, grammar)
        self.exited = False  # The code being walked cannot be reached from what came before it.
        # What a condition implies when it is true, and when it is false.
        self._implied: dict[int, tuple[list[Test], list[Test]]] = {}
        self._deferred: deque[tuple[Scope, Callable[[], object]]] = deque()

    def defer(self, body: Callable[[], object]) -> None:
        """Walk a function's body, in the current scope, once all that it could capture has been declared."""
        self._deferred.append((self.scope, body))

    def run_deferred(self) -> None:
        while self._deferred:
            self.scope, body = self._deferred.popleft()
            self.exited = False
            body()

    def choose(self, arms: Iterable[tuple[Node | None, Body]], *, exhaustive: bool = False) -> Expr:
        """Walk conditions in order, each with the body it guards, and return the union of the bodies' values."""
        start, exited = self.begin_branch(), self.exited
        values: list[Expr] = []
        ends: list[Changes] = []
        for condition, body in arms:
            self.visit(condition)
            mark, self.exited = self.begin_branch(), False
            self.assume(condition, holds=True)
            value = body() if callable(body) else self.visit(body)
            if not self.exited:
                values.append(value or UNKNOWN)
                ends.append(self.changes_since(start))
            self.end_branch(mark)
            self.assume(condition, holds=False)
        if not exhaustive:
            ends.append(self.changes_since(start))
        self.end_branch(start)
        self.join(ends)
        self.exited = exited or not ends
        return self.union(values)

    def loop(self, condition: Node | None, body: Body) -> Expr:
        """Walk a loop, or anything else that `break` can leave."""
        start, exited = self.begin_branch(), self.exited
        ends: list[Changes] = []
        self.scope.frame.loops.append((start, ends))
        self.choose([(condition, body)])
        self.scope.frame.loops.pop()
        ends.append(self.changes_since(start))
        self.end_branch(start)
        self.join(ends)
        self.exited = exited
        return UNKNOWN

    def jump(self, node: Node) -> Expr:
        """The handler for `break` and `continue`."""
        if self.scope.frame.loops:
            start, ends = self.scope.frame.loops[-1]
            ends.append(self.changes_since(start))
        self.exited = True
        return NULL

    def leave(self, node: Node) -> Expr:
        """The handler for `throw`."""
        self.visit_all(node.named_children)
        self.exited = True
        return NULL

    def give_back(self, value: Expr) -> Expr:
        self.scope.frame.returns.append(value)
        self.exited = True
        return NULL

    def short_circuit(self, node: Node, left: Node | None, right: Node | None, *, conjunction: bool) -> Expr:
        """Walk `left and right` or `left or right`."""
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

    # Type tests.

    def test(self, condition: Node, subject: Node, value: Expr, tested: Expr) -> None:
        """Note that a condition is true when `subject`, a variable or a member with this value, has a type."""
        found = self.find(self.text(subject))
        if found and found[1].frame is self.scope.frame:
            variable = found[0]
        elif found:
            # A captured variable is narrowed for this function alone.
            variable = self.bind(self.text(subject), value)
        else:
            while self.op(value) in (Op.NARROW, Op.EXCLUDE):
                value = self.table[value][1]
            if self.op(value) != Op.MEMBER:
                return
            variable = self.scope.frame.paths.setdefault(value, Variable(value))
        self._implied[condition.id] = ([Test(variable, tested, True)], [Test(variable, tested, False)])

    def narrowed(self, member: Expr) -> Expr:
        variable = self.scope.frame.paths.get(member)
        return variable.current if variable else member

    def forget_tests(self, member: Expr) -> None:
        if variable := self.scope.frame.paths.get(member):
            self.set_current(variable, member)

    def imply(self, node: Node, inner: Node | None, *, negated: bool = False) -> None:
        """Pass what a condition implies to the brackets or the negation around it."""
        if inner is not None and inner.id in self._implied:
            when_true, when_false = self._implied[inner.id]
            self._implied[node.id] = (when_false, when_true) if negated else (when_true, when_false)

    def brackets(self, node: Node) -> Expr:
        """The handler for an expression in brackets."""
        value = self.last_value(node)
        if self._implied and node.named_child_count:
            self.imply(node, node.named_child(0))
        return value

    def assume(self, condition: Node | None, *, holds: bool) -> None:
        if condition is None or (implied := self._implied.get(condition.id)) is None:
            return
        for variable, tested, positive in implied[not holds]:
            before = UNKNOWN if variable.current == NULL else variable.current
            self.set_current(variable, self.make(Op.NARROW if positive else Op.EXCLUDE, before, tested))

    def _implications(self, condition: Node | None) -> tuple[list[Test], list[Test]]:
        return ([], []) if condition is None else self._implied.get(condition.id, ([], []))
