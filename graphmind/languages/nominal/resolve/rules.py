"""Evaluates the special expressions that both the Java walker and the C# walker emit.

The walker records `special("name", ...)` for an expression that needs a rule of its own, and the method `evaluate_name`
evaluates it.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.nominal.resolve.overloads import OverloadRules
from graphmind.languages.nominal.resolve.values import BuiltinType, Lambda, MethodGroup, unwrap
from graphmind.languages.nominal.syntax import keys
from graphmind.resolve.evaluator import Expression
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import UNKNOWN, External, Function, Instance, Signature, Super, Type, Union, Value, union
from graphmind.store.schema import Guess
from graphmind.syntax.facts import Expr, Op


class NominalRules(OverloadRules):
    def guess_kind(self, expression: Expression, name: str) -> int:
        """Returns the `Guess` that says which same-named definitions are possible targets of an unresolved use."""
        if expression[0] == Op.SPECIAL and expression[1] in ("method", "overload"):
            has_receiver = bool(expression[3])
            return Guess.MEMBER if has_receiver or expression[1] == "overload" else Guess.NONE
        return super().guess_kind(expression, name)

    def element_type(self, iterable: Value) -> Value:
        return unwrap(iterable, keys.ARRAY) or self.iteration_type(iterable)

    def iteration_type(self, iterable: Value) -> Value:
        """Returns the type of the variable in a for-each loop over something other than an array."""
        raise NotImplementedError

    def scope_at(self, unit: SourceUnit, expr: Expr) -> Symbol:
        """Returns the definition that encloses a call. The walker stored a reference to that definition as `expr`."""
        return self.symbol(unit, unit.expressions[expr][1])

    def evaluate_structural_type(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Evaluates a primitive, an array or another type that no class declares."""
        return BuiltinType(text, self.evaluate_all(unit, exprs))

    def evaluate_lambda(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Evaluates a lambda from its result and its parameter types. `text` is empty if it need not return a value."""
        result, *inputs = self.evaluate_all(unit, exprs)
        return Lambda(tuple(inputs), result, bool(text))

    def evaluate_method_group(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return MethodGroup(self.evaluate(unit, exprs[0]))

    def evaluate_conditional(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type of a conditional expression from the types of its branches."""
        values = self.evaluate_all(unit, exprs)
        distinct = list(dict.fromkeys(map(self.unboxed, values)))
        if all(map(self.is_primitive, distinct)) and len(set(values)) > 1:
            return self.common_type(distinct)
        common = self.common_type(values)
        return self.as_type_argument(common) if len(set(values)) > 1 else common

    def evaluate_operator(self, unit: SourceUnit, exprs: Sequence[Expr], operator: str) -> Value:
        operands = self.evaluate_all(unit, exprs[:1] if operator in ("<<", ">>", ">>>") else exprs)
        for operand in operands:
            if operator == "+" and self.is_builtin(operand, "String"):
                return operand
            if operator in "&|^":
                # On booleans, these operators give a boolean.
                unboxed = self.unboxed(operand)
                if self.is_primitive(unboxed) and not self.promoted_type([unboxed]):
                    return unboxed
        return self.promoted_type(operands) or self.operator_result(operator, operands)

    def operator_result(self, operator: str, operands: Sequence[Value]) -> Value:
        """Returns the result of an operator whose operands are not all known to be numbers."""
        return UNKNOWN

    def evaluate_method(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves a method call. `exprs` holds the callee, the arguments and the enclosing definition."""
        member = self.resolve_reference(unit, exprs[0])
        arguments = self.arguments(unit, exprs[1])
        chosen = self.resolve_call(member, arguments, self.scope_at(unit, exprs[2]))
        return chosen or self.resolve_inapplicable_call(member, arguments, unit.expressions[exprs[0]][-1])

    def evaluate_argument_target(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type that a call expects for the argument whose position is in `text`."""
        target = (lambda: self.evaluate(unit, exprs[2])) if exprs[2] else None
        return self.argument_target_type(
            self.evaluate(unit, exprs[0]), self.arguments(unit, exprs[1]), int(text), target
        )

    def evaluate_overload(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves a name that may be a method group, choosing the overloads that match the expected function type."""
        member = self.resolve_reference(unit, exprs[0])
        if not isinstance(member, Function):
            return member
        signature = self.signature_of(self.evaluate(unit, exprs[1])) if len(member.symbols) > 1 else None
        if signature and (resolved := self.resolve_method_reference(member, signature.inputs)):
            function, _ = resolved
            return self.restrict_to(function, list(function.symbols))
        return member

    # Constructors.

    def constructed_type(self, unit: SourceUnit, expr: Expr) -> Value:
        """Returns the type that a constructor call builds. For `super(...)`, that type is the base class."""
        value = self.evaluate(unit, expr)
        return self.superclass(value.symbol) if isinstance(value, Super) else value

    def evaluate_class(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        type_ = self.constructed_type(unit, exprs[0])
        if isinstance(type_, Union):
            return union([Type(option) for option in type_.options])
        return UNKNOWN if type_ is UNKNOWN else Type(type_)

    def evaluate_constructor(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        type_ = self.constructed_type(unit, exprs[0])
        constructors = self.constructors(type_) if isinstance(type_, Instance) else None
        if constructors:
            arguments = self.arguments(unit, exprs[1])
            scope = self.scope_at(unit, exprs[2])
            if chosen := self.resolve_call(constructors, arguments, scope):
                return chosen
        return Signature((), type_ if isinstance(type_, External) else self.infer_from_target(type_, UNKNOWN))

    def evaluate_diamond(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Evaluates a generic type whose type arguments come from the target type, as in `new ArrayList<>()`."""
        return self.infer_from_target(self.evaluate(unit, exprs[0]), self.evaluate(unit, exprs[1]))
