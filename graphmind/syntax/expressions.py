"""Builds a file's table of expressions, in which equal expressions are stored once. `facts.py` describes them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from graphmind.syntax.facts import NULL, OPERANDS, UNKNOWN, Expr, Op

# The evaluator recurses through operands, so an expression that is nested deeper than this becomes unknown.
MAX_HEIGHT = 250
# A value with more alternatives than this becomes unknown, because it is costly to evaluate and says little.
MAX_UNION = 16


def _operand_indexes(op: int, letter: str) -> list[int]:
    return [index for index, operand in enumerate(OPERANDS[op], 1) if operand == letter]


# For each operation, this gives the indexes of the operands that are one expression, and of those that are a list.
_OPERAND_INDEXES = [(_operand_indexes(op, "e"), _operand_indexes(op, "E")) for op in range(len(OPERANDS))]


class ExpressionTable:
    def __init__(self) -> None:
        self.table: list[tuple[Any, ...]] = [(Op.UNKNOWN,), (Op.NULL,), (Op.EXTERNAL,)]
        self._heights = [0, 0, 0]  # This says how deeply each expression is nested.
        self._builtins_by_name: dict[str, Expr] = {}  # Every literal needs a builtin type, so these are cached.
        self._positions: dict[tuple[Any, ...], Expr] = {}

    def make(self, *expression: Any) -> Expr:
        """Returns the position of an expression, adding it if it is new. Lists of operands must be tuples."""
        position = self._positions.get(expression)
        if position is not None:
            return position
        heights, height = self._heights, 0
        single_indexes, list_indexes = _OPERAND_INDEXES[expression[0]]
        for index in single_indexes:
            if heights[expression[index]] > height:
                height = heights[expression[index]]
        for index in list_indexes:
            for operand in expression[index]:
                if heights[operand] > height:
                    height = heights[operand]
        if height >= MAX_HEIGHT:
            return UNKNOWN
        position = self._positions[expression] = len(heights)
        self.table.append(expression)
        heights.append(height + 1)
        return position

    def placeholder(self) -> Expr:
        """Returns a placeholder expression. Call `fill` later to give it a value."""
        self.table.append((Op.LATER, UNKNOWN))
        self._heights.append(1)
        return len(self.table) - 1

    def fill(self, placeholder: Expr, value: Expr) -> None:
        self.table[placeholder] = (Op.LATER, value)

    def op(self, expr: Expr) -> int:
        op: int = self.table[expr][0]
        return op

    def union(self, values: Iterable[Expr]) -> Expr:
        """Returns a value that is any one of these. Nested unions are flattened, and null is left out."""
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
        """Returns the expression for `owner.name`. This is a faster version of `make`, for the commonest expression."""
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
        """Returns a value of a standard-library type, with these type arguments."""
        if not arguments and name in self._builtins_by_name:
            return self._builtins_by_name[name]
        value = self.make(Op.INSTANCE, self.make(Op.BUILTIN, name), arguments)
        if not arguments:
            self._builtins_by_name[name] = value
        return value

    def arguments(self, values: Iterable[Expr] = (), keywords: Sequence[str] = (), types: Iterable[Expr] = ()) -> Expr:
        return self.make(Op.ARGUMENTS, tuple(values), tuple(keywords) if any(keywords) else (), tuple(types))

    def call(self, callee: Expr, *values: Expr) -> Expr:
        return self.make(Op.CALL, callee, self.arguments(values))

    def special(self, name: str, *values: Expr, text: str = "") -> Expr:
        """Returns an expression that the language's own rule `evaluate_<name>` evaluates."""
        return self.make(Op.SPECIAL, name, values, text)
