"""Evaluates the expressions that both adapters make."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.nominal.resolve.forms import Form, Group, Lambda, inside
from graphmind.languages.nominal.resolve.overloads import Overloads
from graphmind.languages.nominal.syntax import keys
from graphmind.resolve.evaluator import Expression
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    UNKNOWN,
    External,
    Function,
    Instance,
    Signature,
    Super,
    Type,
    Union,
    Value,
    union,
)
from graphmind.store.schema import Guess
from graphmind.syntax.facts import Expr, Op


class Nominal(Overloads):
    def guess_kind(self, expression: Expression, name: str) -> int:
        if expression[0] == Op.SPECIAL and expression[1] in ("method", "overload"):
            return Guess.MEMBER if expression[3] or expression[1] == "overload" else Guess.NONE
        return super().guess_kind(expression, name)

    def element_type(self, iterable: Value) -> Value:
        return inside(iterable, keys.ARRAY) or self.iterated(iterable)

    def iterated(self, iterable: Value) -> Value:
        raise NotImplementedError

    def scope_at(self, unit: SourceUnit, expr: Expr) -> Symbol:
        return self.symbol(unit, unit.expressions[expr][1])

    def evaluate_form(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return Form(text, self.evaluate_all(unit, exprs))

    def evaluate_lambda(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        result, *inputs = self.evaluate_all(unit, exprs)
        return Lambda(tuple(inputs), result, bool(text))

    def evaluate_group(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return Group(self.evaluate(unit, exprs[0]))

    def evaluate_either(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        values = self.evaluate_all(unit, exprs)
        distinct = list(dict.fromkeys(map(self.unboxed, values)))
        if all(map(self.is_primitive, distinct)) and len(set(values)) > 1:
            return self.common_type(distinct)
        common = self.common_type(values)
        return self.as_type_argument(common) if len(set(values)) > 1 else common

    def evaluate_operator(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        operands = self.evaluate_all(unit, exprs[:1] if text in ("<<", ">>", ">>>") else exprs)
        for operand in operands:
            if text == "+" and self.is_builtin(operand, "String"):
                return operand
            if text in "&|^" and self.is_primitive(truth := self.unboxed(operand)) and not self.promoted([truth]):
                return truth
        return self.promoted(operands) or self.operated(text, operands)

    def operated(self, operator: str, operands: Sequence[Value]) -> Value:
        """The result of an operator on operands that are not all known to be numbers."""
        return UNKNOWN

    def evaluate_method(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        found, arguments = self.resolve_reference(unit, exprs[0]), self.arguments(unit, exprs[1])
        picked = self.pick(found, arguments, self.scope_at(unit, exprs[2]))
        return picked or self.last_resort(found, arguments, unit.expressions[exprs[0]][-1])

    def evaluate_wanted(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        target = (lambda: self.evaluate(unit, exprs[2])) if exprs[2] else None
        return self.wanted(self.evaluate(unit, exprs[0]), self.arguments(unit, exprs[1]), int(text), target)

    def evaluate_overload(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """A name that may be a method's, passed where a function is called for."""
        named = self.resolve_reference(unit, exprs[0])
        if not isinstance(named, Function):
            return named
        signature = self.signature_of(self.evaluate(unit, exprs[1])) if len(named.symbols) > 1 else None
        found = signature and self.referenced(named, signature.inputs)
        return self.only(found[0], list(found[0].symbols)) if found else named

    # Constructors.

    def made(self, unit: SourceUnit, expr: Expr) -> Value:
        """The type that a constructor call builds. That of `super(...)` is the base class."""
        value = self.evaluate(unit, expr)
        return self.superclass(value.symbol) if isinstance(value, Super) else value

    def evaluate_class(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        made = self.made(unit, exprs[0])
        if isinstance(made, Union):
            return union([Type(option) for option in made.options])
        return UNKNOWN if made is UNKNOWN else Type(made)

    def evaluate_constructor(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        made = self.made(unit, exprs[0])
        found = self.constructors(made) if isinstance(made, Instance) else None
        picked = found and self.pick(found, self.arguments(unit, exprs[1]), self.scope_at(unit, exprs[2]))
        return picked or Signature((), made if isinstance(made, External) else self.completed_by(made, UNKNOWN))

    def evaluate_diamond(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return self.completed_by(self.evaluate(unit, exprs[0]), self.evaluate(unit, exprs[1]))
