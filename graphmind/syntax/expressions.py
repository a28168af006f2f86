"""Builds a file's table of expressions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from graphmind.syntax.facts import NULL, OPERANDS, UNKNOWN, Expr, Op

# The evaluator recurses through operands. Past this height a value is simply unknown.
MAX_HEIGHT = 250
MAX_UNION = 16

# For each operation, where it has an expression and where a list of them.
_OPERANDS = [
    [[at for at, it in enumerate(OPERANDS[op], 1) if it == kind] for kind in "eE"] for op in range(len(OPERANDS))
]


class Expressions:
    def __init__(self) -> None:
        self.table: list[tuple[Any, ...]] = [(Op.UNKNOWN,), (Op.NULL,), (Op.EXTERNAL,)]
        self._heights = [0, 0, 0]
        self._plain: dict[str, Expr] = {}  # Every literal asks for one of these.
        self._positions: dict[tuple[Any, ...], Expr] = {}

    def make(self, *expression: Any) -> Expr:
        """Return the position of an expression, adding it if it is new. Lists of operands must be tuples."""
        position = self._positions.get(expression)
        if position is not None:
            return position
        heights, height, (single, many) = self._heights, 0, _OPERANDS[expression[0]]
        for at in single:
            if heights[expression[at]] > height:
                height = heights[expression[at]]
        for at in many:
            for operand in expression[at]:
                if heights[operand] > height:
                    height = heights[operand]
        if height >= MAX_HEIGHT:
            return UNKNOWN
        position = self._positions[expression] = len(heights)
        self.table.append(expression)
        heights.append(height + 1)
        return position

    def later(self) -> Expr:
        """Reserve an expression whose value `fill` gives afterwards."""
        self.table.append((Op.LATER, UNKNOWN))
        self._heights.append(1)
        return len(self.table) - 1

    def fill(self, later: Expr, value: Expr) -> None:
        self.table[later] = (Op.LATER, value)

    def op(self, expr: Expr) -> int:
        op: int = self.table[expr][0]
        return op

    def union(self, values: Iterable[Expr]) -> Expr:
        flat: dict[Expr, None] = {}
        for value in values:
            expression = self.table[value]
            if expression[0] == Op.UNION:
                flat.update(dict.fromkeys(expression[1]))
            elif value != NULL:
                flat[value] = None
        if len(flat) <= 1:
            return flat.popitem()[0] if flat else NULL
        return self.make(Op.UNION, tuple(flat)) if len(flat) <= MAX_UNION else UNKNOWN

    def member(self, owner: Expr, name: str) -> Expr:
        """As `make`, for the commonest expression."""
        expression = (Op.MEMBER, owner, name)
        position = self._positions.get(expression)
        if position is None:
            heights = self._heights
            if heights[owner] >= MAX_HEIGHT:
                return UNKNOWN
            position = self._positions[expression] = len(heights)
            self.table.append(expression)
            heights.append(heights[owner] + 1)
        return position

    def instance(self, type_: Expr, arguments: Iterable[Expr] = ()) -> Expr:
        return self.make(Op.INSTANCE, type_, tuple(arguments))

    def builtin(self, name: str, *arguments: Expr) -> Expr:
        """A value of a standard-library type."""
        if not arguments and name in self._plain:
            return self._plain[name]
        value = self.make(Op.INSTANCE, self.make(Op.BUILTIN, name), arguments)
        if not arguments:
            self._plain[name] = value
        return value

    def arguments(self, values: Iterable[Expr] = (), keywords: Sequence[str] = (), types: Iterable[Expr] = ()) -> Expr:
        return self.make(Op.ARGUMENTS, tuple(values), tuple(keywords) if any(keywords) else (), tuple(types))

    def call(self, callee: Expr, *values: Expr) -> Expr:
        return self.make(Op.CALL, callee, self.arguments(values))

    def special(self, name: str, *values: Expr, text: str = "") -> Expr:
        return self.make(Op.SPECIAL, name, values, text)
