"""Tracks local variables through blocks, branches and closures, to tell which values each read can return."""

from __future__ import annotations

from graphmind.syntax.expressions import ExpressionTable
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op


class Variable:
    __slots__ = ("any_value", "assigned", "current", "declared", "is_definition")

    def __init__(self, declared: Expr = UNKNOWN) -> None:
        self.declared = declared  # This is a value of the declared type, or UNKNOWN if there is no declared type.
        self.current: Expr = declared or NULL
        self.assigned: list[Expr] = []
        self.any_value: Expr = UNKNOWN  # This is the union of all values ever assigned. It is made on demand.
        # If true, the variable stands for a definition or an import, so reading the variable is a reference.
        self.is_definition = False


class Frame:
    """Holds the state of one function body, or of the top level of the file."""

    __slots__ = ("expected", "loops", "narrowed_members", "returns", "yields")

    def __init__(self, expected: Expr = UNKNOWN) -> None:
        self.expected = expected  # This is the function's declared return type, or the type its context expects.
        self.returns: list[Expr] = []
        self.yields: list[Expr] = []
        self.narrowed_members: dict[Expr, Variable] = {}  # A type test has narrowed these members, such as `self.body`.
        # For each open loop, this holds the result of `begin_branch`, and the assignments made on each path out.
        self.loops: list[tuple[int, list[Changes]]] = []


class Scope:
    __slots__ = ("container", "frame", "lookup_scope", "outer", "owner", "receiver", "variables")

    def __init__(self, outer: Scope | None, frame: Frame) -> None:
        self.outer = outer
        self.frame = frame
        self.variables: dict[str, Variable] = {}
        self.container: int | None = None  # In a class or module body, this is that class or module.
        self.owner: int = outer.owner if outer else 0  # This is the definition that the scope's code belongs to.
        # A name that is not local is looked up in this definition first, and then in the enclosing definitions.
        self.lookup_scope: int = outer.lookup_scope if outer else 0
        self.receiver: Expr = outer.receiver if outer else UNKNOWN  # This is the value of `this` or `self`.


# This maps each variable that a branch assigned to its value at the end of the branch.
Changes = dict[Variable, Expr]


class VariableTracker(ExpressionTable):
    """Follows assignments in one pass. A loop's body is walked once, so later iterations are not modelled."""

    def __init__(self) -> None:
        super().__init__()
        self.scope = Scope(None, Frame())
        self.scope.container = 0
        self.open_branches = 0
        # This lists each variable that an open branch assigned, with its earlier value.
        self._undo_log: list[tuple[Variable, Expr]] = []
        self._captured: list[Variable] = []

    def push(self, frame: Frame | None = None) -> Scope:
        """Opens a block or, with a frame, a function."""
        self.scope = Scope(self.scope, frame or self.scope.frame)
        return self.scope

    def pop(self) -> None:
        assert self.scope.outer is not None
        self.scope = self.scope.outer

    def function_scope(self) -> Scope:
        """Returns the scope of the enclosing function, class or module, passing over the scopes of blocks."""
        scope = self.scope
        while scope.container is None and scope.outer is not None and scope.outer.frame is scope.frame:
            scope = scope.outer
        return scope

    def declare(self, name: str, declared: Expr = UNKNOWN, scope: Scope | None = None) -> Variable:
        """Declares a new variable, which shadows any other variable of the same name."""
        variable = (scope or self.scope).variables[name] = Variable(declared)
        return variable

    def bind(self, name: str, value: Expr, *, is_definition: bool = False) -> Variable:
        """Declares a new variable that holds a value."""
        variable = self.scope.variables[name] = Variable()
        variable.current, variable.is_definition = value, is_definition
        variable.assigned.append(value)
        return variable

    def assign(self, variable: Variable, value: Expr) -> None:
        variable.assigned.append(value)
        if variable.declared:
            value = self.make(Op.ASSIGNED, variable.declared, value) if value > NULL else variable.declared
        self.set_current(variable, value)

    def set_current(self, variable: Variable, value: Expr) -> None:
        if self.open_branches:
            self._undo_log.append((variable, variable.current))
        variable.current = value

    def find(self, name: str) -> tuple[Variable, Scope] | None:
        """Returns a local variable and its scope. Inside a function, the members of a class or module are not local."""
        scope: Scope | None = self.scope
        frame = self.scope.frame
        while scope is not None:
            variable = scope.variables.get(name)
            if variable is not None and (scope.frame is frame or scope.container is None):
                return variable, scope
            scope = scope.outer
        return None

    def read(self, variable: Variable, scope: Scope) -> Expr:
        if scope.frame is self.scope.frame and variable.current != NULL:
            return variable.current
        # The current value cannot be used here. Either the read is in a closure, which can run at any time, or the
        # variable is still empty and will be assigned by a loop or a closure.
        if variable.declared:
            return variable.declared
        if variable.is_definition and len(variable.assigned) == 1:
            return variable.assigned[0]
        if not variable.any_value:
            variable.any_value = self.placeholder()
            self._captured.append(variable)
        return variable.any_value

    def lookup(self, name: str) -> Expr:
        """Returns the value of a name, without recording a use of it."""
        local = self.find(name)
        return self.read(*local) if local else self.make(Op.NAME, self.scope.lookup_scope, name)

    def begin_branch(self) -> int:
        """Starts to record assignments, and returns the mark that `changes_since` and `end_branch` take."""
        self.open_branches += 1
        return len(self._undo_log)

    def changes_since(self, mark: int) -> Changes:
        if len(self._undo_log) == mark:
            return {}
        return {variable: variable.current for variable, _ in self._undo_log[mark:]}

    def end_branch(self, mark: int) -> None:
        """Undoes all that was assigned since `begin_branch`."""
        while len(self._undo_log) > mark:
            variable, before = self._undo_log.pop()
            variable.current = before
        self.open_branches -= 1

    def join(self, branches: list[Changes]) -> None:
        """Merges the assignments of the branches that reach their end. `{}` stands for a path that assigns nothing."""
        if not any(branches):
            return
        values_by_variable: dict[Variable, list[Expr]] = {}
        for changes in branches:
            for variable, value in changes.items():
                values_by_variable.setdefault(variable, []).append(value)
        for variable, values in values_by_variable.items():
            unchanged_value = [variable.current] if len(values) < len(branches) else []
            self.set_current(variable, self._merge_values(variable.current, [*values, *unchanged_value]))

    def _merge_values(self, before: Expr, values: list[Expr]) -> Expr:
        for value in values:
            if self.table[value][0] in (Op.NARROW, Op.EXCLUDE):
                break
        else:
            return self.union([before, *values] if before in values else values)
        # After both branches of a type test have joined, the variable is no longer narrowed.
        narrowed = {value for value in values if self._is_narrowing_of(value, before)}
        if before in narrowed or {self.op(value) for value in narrowed} == {Op.NARROW, Op.EXCLUDE}:
            values = [before, *(value for value in values if value not in narrowed)]
        return self.union(values)

    def _is_narrowing_of(self, value: Expr, before: Expr) -> bool:
        while value != before and self.op(value) in (Op.NARROW, Op.EXCLUDE):
            value = self.table[value][1]
        return value == before

    def close_variables(self) -> None:
        """Fills in each placeholder that `read` returned with the union of all the values assigned to its variable."""
        for variable in self._captured:
            self.fill(variable.any_value, self.union(variable.assigned))
