"""Evaluates TypeScript's computed types: indexed access, mapped and conditional types, utility types and literals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import final

from msgspec.structs import replace

from graphmind.languages.typescript.resolve.modules import ModuleRules
from graphmind.languages.typescript.syntax import keys
from graphmind.resolve.calls import FITS, MISMATCH, NO_ARGUMENTS, Arguments, TypeArguments
from graphmind.resolve.names import DEREFERENCED_TYPES
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    NEVER,
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Record,
    Signature,
    Tuple,
    Type,
    TypeParameter,
    Value,
    merged,
    options,
    substitute,
    type_parameters_in,
    union,
)
from graphmind.syntax.facts import Expr

PRIMITIVES = ("String", "Number", "Boolean")
# These operators are never reduced to another type. The code that handles each of them reads its operands directly.
_UNEVALUATED_OPERATORS = ("keyof", "map", "Omit", "this", "...", "callable", "is ", "has ", "where ")


@final
class Operator(External, frozen=True):
    """Stands for a computed type, such as `T[K]`. Its `arguments` are the operands.

    To reduce an operator is to replace it with the type that it computes. That is done once the type parameters in the
    operands are known.
    """


class TypeOperatorRules(ModuleRules):
    def evaluate_type_operator(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        operands = self.evaluate_all(unit, exprs)
        return merged(operands) if name == "&" else self.dereference(Operator(name, operands))

    def evaluate_string_literal(self, unit: SourceUnit, _: Sequence[Expr], text: str) -> Value:
        return self.builtin_instance("String", External(text))

    def evaluate_number_literal(self, unit: SourceUnit, _: Sequence[Expr], text: str) -> Value:
        return self.builtin_instance("Number", External(text))

    def evaluate_boolean_literal(self, unit: SourceUnit, _: Sequence[Expr], text: str) -> Value:
        return self.builtin_instance("Boolean", External(text))

    def evaluate_typeof(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        return self.evaluate(unit, exprs[0])

    def evaluate_first_known(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return the first operand whose value is known and not null."""
        values = (self.evaluate(unit, expr) for expr in exprs)
        return next((value for value in values if value not in (UNKNOWN, NEVER, NULL)), UNKNOWN)

    def evaluate_widened_type(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Widen a value to its type: a literal to its primitive, and a function to its signature."""
        return self.map_options(unit, exprs[0], self._widen)

    def _widen(self, value: Value) -> Value:
        if isinstance(value, Function):
            return self.signature_of(value) or UNKNOWN
        if isinstance(value, Instance):
            return Instance(value.symbol, () if is_primitive(value) else value.arguments)
        return UNKNOWN if value is NULL else value

    def dereference(self, value: Value) -> Value:
        if type(value) in DEREFERENCED_TYPES:
            return value
        value = super().dereference(value)
        return self._reduce(value) if type(value) is Operator else value

    def reduce_with_bounds(self, value: Value) -> Value:
        """Reduce a computed type inside generic code, by replacing each type parameter with its bound."""
        if type(value) is not Operator or value.name.startswith(_UNEVALUATED_OPERATORS):
            return value
        bounds = {symbol: self.upper_bound(TypeParameter(symbol)) for symbol in _free_type_parameters(value)}
        value = self.dereference(substitute(value, bounds))
        return UNKNOWN if any(map(_is_deferred, options(value))) else value

    def boxed(self, value: Value) -> Value:
        return super().boxed(self.reduce_with_bounds(value))

    def _reduce(self, operator: Operator) -> Value:
        name = operator.name
        if name.startswith(_UNEVALUATED_OPERATORS) or not operator.arguments:
            return operator
        self.memo.count_step()
        subject, *others = operator.arguments
        subject = self.dereference(subject)
        if name == "index":
            others = [self.dereference(others[0])]
        undecided = name == "if" and _free_type_parameters(Tuple((subject, others[0])))
        needed = (*options(subject), *others) if name == "index" else options(subject)
        if undecided or any(map(_is_deferred, needed)):
            return replace(operator, arguments=(subject, *others))
        if subject is UNKNOWN or subject is NEVER:
            return subject
        if name == "if":
            return union([self._choose_branch(option, subject, *others) for option in options(subject)])
        return union([self._apply_operator(name, option, others) for option in options(subject)])

    def _apply_operator(self, name: str, subject: Value, others: list[Value]) -> Value:
        match name:
            case "index":
                return self.subscript(subject, Arguments(others))
            case "Awaited":
                return self.awaited(subject)
            case "AwaitedEach" if isinstance(subject, Tuple):
                return Tuple(tuple([self.awaited(item) for item in subject.items]))
            case "AwaitedEach":
                return self.builtin_instance("Array", self.awaited(self.element_type(subject)))
            case "Values":
                return self.subscript(subject, Arguments([UNKNOWN]))
            case "ReturnType":
                return self.dereference(self.call(subject, NO_ARGUMENTS))
            case "Parameters":
                signature = self.signature_of(subject)
                return Tuple(signature.inputs) if signature else UNKNOWN
            case "InstanceType":
                return self.instance_from_new(subject)
            case "Exclude":
                return NULL if self.is_assignable(subject, others[0]) else subject
            case "Extract":
                return NULL if self.is_assignable(subject, others[0]) is False else subject
        return UNKNOWN

    def _choose_branch(self, option: Value, subject: Value, expected: Value, then: Value, otherwise: Value) -> Value:
        """Evaluate `subject extends expected ? then : otherwise` for one option of the subject."""
        holds = self.is_assignable(option, expected)
        if holds is None:
            return UNKNOWN
        inferred: TypeArguments = {}
        self.unify(expected, option, inferred)
        infer_parameters = {
            symbol: UNKNOWN
            for symbol in type_parameters_in(expected)
            if symbol.definition.flags & keys.SIGNATURE_TYPE_PARAMETER
        }
        result = substitute(then, {**infer_parameters, **inferred}) if holds else otherwise
        return option if result == subject else self.dereference(result)

    def is_assignable(self, value: Value, expected: Value) -> bool | None:
        """Say whether a value is assignable to a type, or return None if that cannot be decided."""
        if expected is UNKNOWN or isinstance(expected, TypeParameter):
            return True
        if isinstance(expected, Tuple) and isinstance(value, Tuple):
            pairs = zip(value.items, expected.items, strict=False)
            results = [self.is_assignable(self.dereference(item), expected_item) for item, expected_item in pairs]
            if False in results or len(value.items) != len(expected.items):
                return False
            return None if None in results else True
        if isinstance(expected, Record):
            is_certain = True
            for name in expected.unit.expressions[expected.expr][1]:
                field = self.find_member(value, name)
                if field is None:
                    return False
                if (
                    self.argument_fit(self.dereference(self.member(expected, name)), self.dereference(field))
                    == MISMATCH
                ):
                    return False
                is_certain = is_certain and field is not UNKNOWN
            return True if is_certain else None
        fit = self.argument_fit(expected, value)
        if fit == MISMATCH:
            return False
        return True if fit >= FITS else None

    def instance_from_new(self, class_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        raise NotImplementedError

    # Members.

    def computed_member(self, operator: Operator, name: str) -> Value | None:
        """Return a member of a computed type, such as `Omit<Cart, "id">`, or None if there is no such member."""
        if operator.name == "Omit":
            subject, omitted = operator.arguments
            return (
                None
                if name in map(literal_text, options(omitted))
                else self.find_member(self.dereference(subject), name)
            )
        if operator.name == "map":
            return self._mapped_member(operator, name)
        if operator.name.startswith(_UNEVALUATED_OPERATORS):
            return self.find_member(self.builtin_instance("String"), name)
        return self.find_member(self.reduce_with_bounds(operator), name)

    def _mapped_member(self, operator: Operator, name: str) -> Value | None:
        """Return a member of the mapped type `{[key in names]: value}`."""
        names, key, value = operator.arguments
        names = self.dereference(names)
        if not isinstance(key, TypeParameter):
            return UNKNOWN
        if name == keys.INDEX:
            return self.dereference(substitute(value, {key.symbol: UNKNOWN}))
        if isinstance(names, Operator) and names.name == "keyof":
            member = self.find_member(self.dereference(names.arguments[0]), name)
            if member is None or value == Operator("index", (names.arguments[0], key)):
                return member
        texts = [literal_text(option) for option in options(names)]
        if name not in texts and all(text is not None and "." not in text for text in texts):
            return None
        if isinstance(value, Operator) and value.name == "index" and value.arguments[1] == key:
            return self.find_member(self.dereference(value.arguments[0]), name)
        return self.dereference(substitute(value, {key.symbol: self.builtin_instance("String", External(name))}))


def is_primitive(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.unit.external and value.symbol.definition.name in PRIMITIVES


def literal_text(value: Value) -> str | None:
    """Return the text of a literal type, or None if the value is not a literal."""
    if isinstance(value, Instance) and value.arguments and is_primitive(value):
        return value.arguments[0].name if isinstance(value.arguments[0], External) else None
    return None


def is_operator(value: Value, prefix: str) -> bool:
    return isinstance(value, Operator) and value.name.startswith(prefix)


def is_function(value: Value) -> bool:
    return isinstance(value, Function | Signature | Type)


def _free_type_parameters(value: Value) -> list[Symbol]:
    """Return the type parameters in a value, except those that a function type, `infer` or mapped type declares."""
    return [
        symbol for symbol in type_parameters_in(value) if not symbol.definition.flags & keys.SIGNATURE_TYPE_PARAMETER
    ]


def _is_deferred(value: Value) -> bool:
    """Say whether a type cannot be computed yet, because it is a type parameter or an operator that depends on one."""
    return isinstance(value, TypeParameter) or (
        isinstance(value, Operator) and not value.name.startswith(_UNEVALUATED_OPERATORS)
    )
