"""Types that are computed from others: lookups, mapped and conditional types, and literals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import final

from msgspec.structs import replace

from graphmind.languages.typescript.resolve.modules import Modules
from graphmind.languages.typescript.syntax import keys
from graphmind.resolve.calls import FITS, MISFIT, NO_ARGUMENTS, Arguments, TypeArguments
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
# Operators that only describe a value, and are taken apart by the rule that meets them.
_DESCRIPTIVE = ("keyof", "map", "Omit", "this", "...", "callable", "is ", "has ", "where ")


@final
class Operator(External, frozen=True):
    """A computed type. It waits, with its operands as arguments, until their type parameters are known."""


class Operators(Modules):
    def evaluate_operator(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        operands = self.evaluate_all(unit, exprs)
        return merged(operands) if name == "&" else self.dereference(Operator(name, operands))

    def evaluate_literal(self, unit: SourceUnit, _: Sequence[Expr], text: str) -> Value:
        return self.builtin_instance("String", External(text))

    def evaluate_number(self, unit: SourceUnit, _: Sequence[Expr], text: str) -> Value:
        return self.builtin_instance("Number", External(text))

    def evaluate_flag(self, unit: SourceUnit, _: Sequence[Expr], text: str) -> Value:
        return self.builtin_instance("Boolean", External(text))

    def evaluate_typeof(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        return self.evaluate(unit, exprs[0])

    def evaluate_first(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        values = (self.evaluate(unit, expr) for expr in exprs)
        return next((value for value in values if value not in (UNKNOWN, NEVER, NULL)), UNKNOWN)

    def evaluate_loosened(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        return self.map_options(unit, exprs[0], self._loosened)

    def _loosened(self, value: Value) -> Value:
        if isinstance(value, Function):
            return self.signature_of(value) or UNKNOWN
        if isinstance(value, Instance):
            return Instance(value.symbol, () if is_primitive(value) else value.arguments)
        return UNKNOWN if value is NULL else value

    def dereference(self, value: Value) -> Value:
        if type(value) in DEREFERENCED_TYPES:
            return value
        value = super().dereference(value)
        return self._reduced(value) if type(value) is Operator else value

    def forced(self, value: Value) -> Value:
        """The most that is known of a computed type inside the generic code that uses it."""
        if type(value) is not Operator or value.name.startswith(_DESCRIPTIVE):
            return value
        value = self.dereference(
            substitute(value, {each: self.upper_bound(TypeParameter(each)) for each in _free_in(value)})
        )
        return UNKNOWN if any(map(_is_waiting, options(value))) else value

    def boxed(self, value: Value) -> Value:
        return super().boxed(self.forced(value))

    def _reduced(self, operator: Operator) -> Value:
        name = operator.name
        if name.startswith(_DESCRIPTIVE) or not operator.arguments:
            return operator
        self.memo.count_step()
        subject, *others = operator.arguments
        subject = self.dereference(subject)
        if name == "index":
            others = [self.dereference(others[0])]
        undecided = name == "if" and _free_in(Tuple((subject, others[0])))
        if undecided or any(map(_is_waiting, (*options(subject), *(others if name == "index" else ())))):
            return replace(operator, arguments=(subject, *others))
        if subject is UNKNOWN or subject is NEVER:
            return subject
        if name == "if":
            return union([self._branch(option, subject, *others) for option in options(subject)])
        return union([self._computed(name, option, others) for option in options(subject)])

    def _computed(self, name: str, subject: Value, others: list[Value]) -> Value:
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
                return self.instance_of(subject)
            case "Exclude":
                return NULL if self.assignable(subject, others[0]) else subject
            case "Extract":
                return NULL if self.assignable(subject, others[0]) is False else subject
        return UNKNOWN

    def _branch(self, option: Value, subject: Value, wanted: Value, then: Value, otherwise: Value) -> Value:
        holds = self.assignable(option, wanted)
        if holds is None:
            return UNKNOWN
        inferred: TypeArguments = {}
        self.unify(wanted, option, inferred)
        unsettled = {each: UNKNOWN for each in type_parameters_in(wanted) if each.definition.flags & keys.OF_SIGNATURE}
        result = substitute(then, {**unsettled, **inferred}) if holds else otherwise
        return option if result == subject else self.dereference(result)

    def assignable(self, value: Value, wanted: Value) -> bool | None:
        """None where that cannot be told."""
        if wanted is UNKNOWN or isinstance(wanted, TypeParameter):
            return True
        if isinstance(wanted, Tuple) and isinstance(value, Tuple):
            each = [self.assignable(self.dereference(a), b) for a, b in zip(value.items, wanted.items, strict=False)]
            return False if False in each or len(value.items) != len(wanted.items) else None if None in each else True
        if isinstance(wanted, Record):
            sure = True
            for name in wanted.unit.expressions[wanted.expr][1]:
                field = self.find_member(value, name)
                if (
                    field is None
                    or self.argument_fit(self.dereference(self.member(wanted, name)), self.dereference(field)) == MISFIT
                ):
                    return False
                sure = sure and field is not UNKNOWN
            return True if sure else None
        fit = self.argument_fit(wanted, value)
        return False if fit == MISFIT else True if fit >= FITS else None

    def instance_of(self, class_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        raise NotImplementedError

    # Members.

    def computed_member(self, operator: Operator, name: str) -> Value | None:
        if operator.name == "Omit":
            subject, omitted = operator.arguments
            return None if name in map(text_of, options(omitted)) else self.find_member(self.dereference(subject), name)
        if operator.name == "map":
            return self._mapped(operator, name)
        if operator.name.startswith(_DESCRIPTIVE):
            return self.find_member(self.builtin_instance("String"), name)
        return self.find_member(self.forced(operator), name)

    def _mapped(self, operator: Operator, name: str) -> Value | None:
        names, key, value = operator.arguments
        names = self.dereference(names)
        if not isinstance(key, TypeParameter):
            return UNKNOWN
        if name == keys.INDEX:
            return self.dereference(substitute(value, {key.symbol: UNKNOWN}))
        if isinstance(names, Operator) and names.name == "keyof":
            found = self.find_member(self.dereference(names.arguments[0]), name)
            if found is None or value == Operator("index", (names.arguments[0], key)):
                return found
        texts = [text_of(each) for each in options(names)]
        if name not in texts and all(text is not None and "." not in text for text in texts):
            return None
        if isinstance(value, Operator) and value.name == "index" and value.arguments[1] == key:
            return self.find_member(self.dereference(value.arguments[0]), name)
        return self.dereference(substitute(value, {key.symbol: self.builtin_instance("String", External(name))}))


def is_primitive(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.unit.external and value.symbol.definition.name in PRIMITIVES


def text_of(value: Value) -> str | None:
    """What a literal type says."""
    if isinstance(value, Instance) and value.arguments and is_primitive(value):
        return value.arguments[0].name if isinstance(value.arguments[0], External) else None
    return None


def is_operator(value: Value, prefix: str) -> bool:
    return isinstance(value, Operator) and value.name.startswith(prefix)


def is_function(value: Value) -> bool:
    return isinstance(value, Function | Signature | Type)


def _free_in(value: Value) -> list[Symbol]:
    """The type parameters that something outside the value will settle."""
    return [each for each in type_parameters_in(value) if not each.definition.flags & keys.OF_SIGNATURE]


def _is_waiting(value: Value) -> bool:
    return isinstance(value, TypeParameter) or (isinstance(value, Operator) and not value.name.startswith(_DESCRIPTIVE))
