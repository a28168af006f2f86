"""C#'s implicit conversions, and which of two overloads is the better."""

from __future__ import annotations

from graphmind.languages.csharp.resolve.shortlists import Shortlists
from graphmind.languages.nominal.resolve.forms import (
    INT,
    VOID,
    WILDCARD,
    Form,
    Group,
    Lambda,
    has_flag,
    has_gaps,
    inside,
    is_vague,
    short_name,
)
from graphmind.languages.nominal.resolve.overloads import Candidate
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import method_key
from graphmind.resolve.calls import EXACT, FITS, MISFIT, UNSURE, Arguments
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Signature,
    TypeParameter,
    Value,
    inner_values,
    substitute,
    type_parameters_in,
)

LITERAL = Form(keys.INTEGER_LITERAL)

_REALS = ("float", "double", "decimal")
_UNSIGNED = ("byte", "ushort", "uint", "ulong", "nuint")
_BOXES = {"bool": "Boolean", "char": "Char", "byte": "Byte", "sbyte": "SByte", "short": "Int16", "ushort": "UInt16"}
_BOXES |= {"int": "Int32", "uint": "UInt32", "long": "Int64", "ulong": "UInt64", "nint": "IntPtr", "nuint": "UIntPtr"}
_BOXES |= {"float": "Single", "double": "Double", "decimal": "Decimal", LITERAL.name: "Int32"}
_WIDENINGS = {
    "sbyte": ("short", "int", "nint", "long", *_REALS),
    "byte": ("short", "ushort", "int", "uint", "nint", "long", "ulong", *_REALS),
    "short": ("int", "nint", "long", *_REALS),
    "ushort": ("int", "uint", "nint", "long", "ulong", *_REALS),
    "char": ("ushort", "int", "uint", "long", "ulong", *_REALS),
    "int": ("nint", "long", *_REALS),
    "nint": ("long", *_REALS),
    "nuint": ("ulong", *_REALS),
    "uint": ("long", "nuint", "ulong", *_REALS),
    "long": _REALS,
    "ulong": _REALS,
    "float": ("double",),
    "double": (),
    "decimal": (),
    LITERAL.name: ("int", "uint", "long", "ulong", *_REALS, "byte", "sbyte", "short", "ushort", "nint", "nuint"),
}
_BETTER, _SAME, _NEITHER, _WORSE, _OPEN = range(5)


class Overloads(Shortlists):
    boxes = _BOXES
    widenings = _WIDENINGS
    arithmetic = ("int", "uint", "nint", "nuint", "long", "ulong", *_REALS)
    unknown_argument = UNSURE

    def as_type_argument(self, value: Value) -> Value:
        return INT if value == LITERAL else value

    def is_value_type(self, value: Value) -> bool:
        if isinstance(value, TypeParameter):
            return self.is_builtin(self.type_of(value.symbol), "ValueType")
        if isinstance(value, Form):
            return self.is_primitive(value) or value.name[0] == "("
        return isinstance(value, Instance) and value.symbol.definition.kind in ("struct", "enum")

    def functional_method(self, class_: Symbol) -> str:
        return method_key("Invoke") if has_flag(class_, keys.DELEGATE) else ""

    def signature_of(self, value: Value) -> Signature | None:
        if isinstance(value, Instance | External) and len(value.arguments) == 1:
            name = value.symbol.definition.name if isinstance(value, Instance) else short_name(value)
            value = value.arguments[0] if name == "Expression" else value
        found = super().signature_of(value)
        return found and Signature(tuple([inside(it, keys.BY_REFERENCE) or it for it in found.inputs]), found.result)

    def shape(self, function: Function, symbol: Symbol) -> tuple[object, ...]:
        own = {each: Form(str(at)) for at, each in enumerate(self.type_parameters(symbol))}
        return len(own), *(_outline(substitute(each, own)) for each in self.parameter_types(function, symbol))

    # Conversions.

    def argument_fit(self, wanted: Value, given: Value, depth: int = 5) -> int:
        ours, theirs = inside(wanted, keys.BY_REFERENCE), inside(given, keys.BY_REFERENCE)
        if ours is None and theirs is None:
            return EXACT if wanted == INT and given == LITERAL else super().argument_fit(wanted, given, depth)
        if ours is None or theirs is None:
            return MISFIT
        if theirs == WILDCARD:
            return EXACT
        return min(super().argument_fit(ours, theirs, depth), super().argument_fit(theirs, ours, depth))

    def fit_null(self, wanted: Value, depth: int) -> int:
        if self.is_value_type(wanted) and not self.underlying(wanted):
            return FITS if depth > 2 and self._converts(wanted, NULL) else MISFIT
        return UNSURE if type(wanted) is External else FITS

    def fit_type(self, wanted: Value, given: Value, depth: int) -> int:
        if isinstance(given, Form) and given.name == keys.COLLECTION_LITERAL:
            element = self.element_type(wanted)
            if element is UNKNOWN or self.is_builtin(wanted, "String"):
                return UNSURE if type(wanted) is External else MISFIT
            return min([FITS, *[self.argument_fit(element, each, depth - 1) for each in given.arguments]])
        if inner := self.underlying(wanted):
            return min(FITS, self.argument_fit(inner, self.underlying(given) or given, depth - 1))
        if isinstance(wanted, Form) and isinstance(given, Form) and wanted.name[0] == given.name[0] in "(*":
            pairs = zip(wanted.arguments, given.arguments, strict=False)
            same = len(wanted.arguments) == len(given.arguments)
            return min([self.argument_fit(a, b, depth - 1) for a, b in pairs], default=EXACT) if same else MISFIT
        verdict = super().fit_type(wanted, given, depth)
        if verdict == UNSURE and isinstance(given, Instance) and not self._may_inherit(given, wanted):
            verdict = MISFIT
        if verdict != MISFIT:
            return verdict
        if given == LITERAL and isinstance(wanted, Instance) and wanted.symbol.definition.kind == "enum":
            return UNSURE  # It may be 0.
        if depth > 2 and self._converts(wanted, given):
            return FITS
        # What is out of sight may declare a conversion, though from nothing of ours.
        ours = isinstance(given, Instance) and not given.symbol.unit.external
        return UNSURE if type(wanted) is External and not ours and self.may_have_unlisted_member(wanted, "") else MISFIT

    def _may_inherit(self, given: Instance, wanted: Value) -> bool:
        """Interfaces that are out of sight lead to no class."""
        if type(wanted) is not External or not self.may_have_unlisted_member(wanted, ""):
            return True
        return any(
            not isinstance(each, Instance) and (is_vague(each) or self.may_have_unlisted_member(each, ""))
            for each in self.ancestors(given.symbol)
        )

    def _converts(self, wanted: Value, given: Value) -> bool:
        """Whether either type declares an implicit conversion between the two."""
        for owner in (wanted, given):
            for source, result in self.conversions_between(owner, wanted, given):
                if min(self.argument_fit(source, given, 2), self.argument_fit(wanted, result, 2)) > UNSURE:
                    return True
        return False

    def fit_function(self, wanted: Value, given: Lambda | Group | Function) -> int:
        if self.is_builtin(wanted, "Object", "Delegate"):
            return UNSURE
        if self.signature_of(wanted) is None and isinstance(wanted, Instance):
            return MISFIT
        return super().fit_function(wanted, given)

    def fit_result(self, wanted: Signature, given: Lambda) -> int:
        if wanted.result == VOID:
            return FITS
        return min(FITS, self.argument_fit(wanted.result, given.result))

    # Overloads.

    def provisional_types(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[Value] | None:
        own = self.type_parameters(symbol)
        if arguments.types and len(arguments.types) != len(own):
            return None
        declared = [self.parameter_type(symbol, each) for each in symbol.definition.parameters]
        mentioned = {each for type_ in declared for each in type_parameters_in(type_)}
        if not arguments.types and not mentioned.issuperset(own):
            return None
        settled = self.settle(function, symbol, arguments) if own else {}
        bound = dict(function.bindings)
        if len(settled) < len(own) and all(self._tells_all(arguments.value(at)) for at in range(arguments.count)):
            return None
        for parameter, value in settled.items():
            limit = substitute(self.erased(self.type_of(parameter), own), bound)
            if value == VOID or self.argument_fit(limit, value) == MISFIT:
                return None
        free = [each for each in self.free_parameters(function, symbol) if each not in settled]
        return [substitute(each, bound | dict.fromkeys(free, UNKNOWN) | settled) for each in declared]

    def _tells_all(self, argument: Value) -> bool:
        """Whether nothing is out of sight that could give a type argument."""
        argument = self.upper_bound(argument)
        if isinstance(argument, Instance):
            return not has_gaps(argument) and all(isinstance(it, Instance) for it in self.ancestors(argument.symbol))
        if isinstance(argument, Form):
            return argument.name != keys.COLLECTION_LITERAL and not has_gaps(argument)
        return argument is NULL

    def beats(self, first: Candidate, second: Candidate, given: list[Value], *, perhaps: bool = False) -> bool:
        for sign, nearer, farther in ((True, first, second), (False, second, first)):
            if self._hides(nearer.symbol, farther.symbol):
                return sign
        verdicts = {self._compare(*each) for each in zip(first.types, second.types, given, strict=True)}
        if _WORSE in verdicts or _OPEN in verdicts:
            return perhaps and _WORSE not in verdicts
        if _BETTER in verdicts:
            return True
        return self._rank(first) < self._rank(second) if _NEITHER not in verdicts else self._spare(first, second)

    def _hides(self, nearer: Symbol, farther: Symbol) -> bool:
        """A method that applies hides all those of its bases, however well they fit. An override is its base's."""
        ours, theirs = self.parent(nearer), self.parent(farther)
        if ours is None or theirs is None or has_flag(nearer, keys.OVERRIDE) or nearer.unit.external:
            return False
        ours, theirs = self.class_parts(ours)[0], self.class_parts(theirs)[0]
        if ours is theirs:
            return has_flag(farther, keys.OVERRIDE)
        return self.as_ancestor(Instance(ours), theirs) is not None

    def _spare(self, first: Candidate, second: Candidate) -> bool:
        return self._rank(first)[1:3] < self._rank(second)[1:3]

    def _rank(self, candidate: Candidate) -> tuple[int, ...]:
        """Orders overloads whose parameters, as called, are the same."""
        definition = candidate.symbol.definition
        declared = [self.parameter_type(candidate.symbol, each) for each in definition.parameters]
        defaults = not candidate.expanded and len(declared) > len(candidate.types)
        vagueness = sum(map(_vagueness, declared))
        only_declared = has_flag(candidate.symbol, keys.PARTIAL)
        count = -len(declared) if candidate.expanded else 0
        return bool(definition.type_parameters), candidate.expanded, defaults, count, vagueness, only_declared

    def _compare(self, ours: Value, theirs: Value, argument: Value) -> int:
        """Which of two types an argument converts to better."""
        if _outline(ours) == _outline(theirs):
            return _SAME
        argument = self.as_type_argument(argument)
        if isinstance(argument, Lambda | Function):
            first, second = self.signature_of(ours), self.signature_of(theirs)
            if first is None or second is None:
                return _OPEN if first is second else _WORSE if first is None else _BETTER
            applied = argument if isinstance(argument, Lambda) else self.apply_group(argument, first.inputs)
            if applied is None or applied.result is UNKNOWN:
                return _SAME if first == second else _OPEN
            if VOID in (first.result, second.result) and first.result != second.result:
                return _WORSE if first.result == VOID else _BETTER
            return self._compare(first.result, second.result, applied.result)
        known = not (is_vague(argument) or has_gaps(argument))
        if known and _outline(argument) in (_outline(ours), _outline(theirs)):
            return _BETTER if _outline(argument) == _outline(ours) else _WORSE
        forward, backward = self.argument_fit(theirs, ours), self.argument_fit(ours, theirs)
        if (forward > UNSURE) != (backward > UNSURE):
            # An argument out of sight may be of exactly the wider type, but then the narrower does not apply.
            return _BETTER if forward > UNSURE else _WORSE
        if self.is_primitive(ours) and self.is_primitive(theirs):
            unsigned = [isinstance(each, Form) and each.name in _UNSIGNED for each in (ours, theirs)]
            return _NEITHER if unsigned[0] == unsigned[1] else _WORSE if unsigned[0] else _BETTER
        if isinstance(argument, Form) and argument.name in (keys.COLLECTION_LITERAL, keys.ARRAY):
            spans = [self.is_builtin(each, "ReadOnlySpan", "Span") for each in (ours, theirs)]
            if spans[0] != spans[1]:
                return _BETTER if spans[0] else _WORSE
        return _OPEN if UNSURE in (forward, backward) else _NEITHER


def _outline(value: Value) -> object:
    """A type, less what differs between two spellings of it."""
    inner = tuple([_outline(each) for each in inner_values(value)])
    if isinstance(value, External):
        return short_name(value), inner
    if isinstance(value, TypeParameter):
        return value.symbol.definition.name
    return (value.symbol, inner) if isinstance(value, Instance) else value


def _vagueness(value: Value) -> int:
    """Lower for `List<T>` than for `T`, and lowest for a type without parameters."""
    if isinstance(value, TypeParameter):
        return 64
    return sum(map(_vagueness, inner_values(value))) // 4
