"""Local variables: which values can reach a read, through blocks, branches and closures."""

from __future__ import annotations

from graphmind.syntax.expressions import Expressions
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op


class Variable:
    __slots__ = ("anywhere", "assigned", "current", "declared", "named")

    def __init__(self, declared: Expr = UNKNOWN) -> None:
        self.declared = declared
        self.current: Expr = declared or NULL
        self.assigned: list[Expr] = []
        self.anywhere: Expr = UNKNOWN  # Stands for every value it is ever given; made when first needed.
        self.named = False  # It names a definition or an import, so reading it is a reference.


class Frame:
    """One function body, or the top level of the file."""

    __slots__ = ("expected", "loops", "paths", "returns", "yields")

    def __init__(self, expected: Expr = UNKNOWN) -> None:
        self.expected = expected  # The result that is declared or called for.
        self.returns: list[Expr] = []
        self.yields: list[Expr] = []
        self.paths: dict[Expr, Variable] = {}  # Members such as `self.body`, once a test has narrowed them.
        self.loops: list[tuple[int, list[Changes]]] = []  # For each open loop, its mark and the ways out of it.


class Scope:
    __slots__ = ("frame", "holder", "home", "outer", "owner", "receiver", "variables")

    def __init__(self, outer: Scope | None, frame: Frame) -> None:
        self.outer = outer
        self.frame = frame
        self.variables: dict[str, Variable] = {}
        self.holder: int | None = None  # The class or module whose members are declared here; None in a block.
        self.owner: int = outer.owner if outer else 0  # The definition that the code here belongs to.
        self.home: int = outer.home if outer else 0  # Where the resolver starts to look for other names.
        self.receiver: Expr = outer.receiver if outer else UNKNOWN  # What `this` means here.


Changes = dict[Variable, Expr]


class Scopes(Expressions):
    """Follows assignments in one pass. A loop is walked once: its later rounds are not modelled."""

    def __init__(self) -> None:
        super().__init__()
        self.scope = Scope(None, Frame())
        self.scope.holder = 0
        self.open_branches = 0
        self._trail: list[tuple[Variable, Expr]] = []
        self._captured: list[Variable] = []

    def push(self, frame: Frame | None = None) -> Scope:
        """Open a block or, with a frame, a function."""
        self.scope = Scope(self.scope, frame or self.scope.frame)
        return self.scope

    def pop(self) -> None:
        assert self.scope.outer is not None
        self.scope = self.scope.outer

    def declare(self, name: str, declared: Expr = UNKNOWN, scope: Scope | None = None) -> Variable:
        """Start a new variable, which shadows any other of its name."""
        variable = (scope or self.scope).variables[name] = Variable(declared)
        return variable

    def bind(self, name: str, value: Expr, *, named: bool = False) -> Variable:
        """Start a new variable that holds a value."""
        variable = self.scope.variables[name] = Variable()
        variable.current, variable.named = value, named
        variable.assigned.append(value)
        return variable

    def assign(self, variable: Variable, value: Expr) -> None:
        variable.assigned.append(value)
        if variable.declared:
            value = self.make(Op.ASSIGNED, variable.declared, value) if value > NULL else variable.declared
        self.set_current(variable, value)

    def set_current(self, variable: Variable, value: Expr) -> None:
        if self.open_branches:
            self._trail.append((variable, variable.current))
        variable.current = value

    def find(self, name: str) -> tuple[Variable, Scope] | None:
        """Find a local variable. Members of a class or module are left to the resolver, once inside a function."""
        scope: Scope | None = self.scope
        frame = self.scope.frame
        while scope is not None:
            variable = scope.variables.get(name)
            if variable is not None and (scope.frame is frame or scope.holder is None):
                return variable, scope
            scope = scope.outer
        return None

    def read(self, variable: Variable, scope: Scope) -> Expr:
        if scope.frame is self.scope.frame and variable.current != NULL:
            return variable.current
        # A closure can run at any time, and a variable that is still empty is filled by a loop or a closure.
        if variable.declared:
            return variable.declared
        if variable.named and len(variable.assigned) == 1:
            return variable.assigned[0]
        if not variable.anywhere:
            variable.anywhere = self.later()
            self._captured.append(variable)
        return variable.anywhere

    def lookup(self, name: str) -> Expr:
        found = self.find(name)
        return self.read(*found) if found else self.make(Op.NAME, self.scope.home, name)

    def begin_branch(self) -> int:
        self.open_branches += 1
        return len(self._trail)

    def changes_since(self, mark: int) -> Changes:
        if len(self._trail) == mark:
            return {}
        return {variable: variable.current for variable, _ in self._trail[mark:]}

    def end_branch(self, mark: int) -> None:
        """Undo all that was assigned since `begin_branch`."""
        while len(self._trail) > mark:
            variable, before = self._trail.pop()
            variable.current = before
        self.open_branches -= 1

    def join(self, branches: list[Changes]) -> None:
        """Continue after the branches that reach their end. An empty one stands for a path that skips them all."""
        if not any(branches):
            return
        given: dict[Variable, list[Expr]] = {}
        for changes in branches:
            for variable, value in changes.items():
                given.setdefault(variable, []).append(value)
        for variable, values in given.items():
            skipped = [variable.current] if len(values) < len(branches) else []
            self.set_current(variable, self._either(variable.current, [*values, *skipped]))

    def _either(self, before: Expr, values: list[Expr]) -> Expr:
        for value in values:
            if self.table[value][0] in (Op.NARROW, Op.EXCLUDE):
                break
        else:
            return self.union([before, *values] if before in values else values)
        # A test whose two sides meet again has taught nothing.
        tested = {value for value in values if self._untested(value, before)}
        if before in tested or {self.op(value) for value in tested} == {Op.NARROW, Op.EXCLUDE}:
            values = [before, *(value for value in values if value not in tested)]
        return self.union(values)

    def _untested(self, value: Expr, before: Expr) -> bool:
        while value != before and self.op(value) in (Op.NARROW, Op.EXCLUDE):
            value = self.table[value][1]
        return value == before

    def close_variables(self) -> None:
        for variable in self._captured:
            self.fill(variable.anywhere, self.union(variable.assigned))
