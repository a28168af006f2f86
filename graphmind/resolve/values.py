"""What an expression evaluates to. Values are immutable, so they can be compared, shared and used as keys."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Final, final

from msgspec import Struct
from msgspec.structs import replace

from graphmind.resolve.units import SourceUnit, Symbol

MAX_UNION = 12
# Recursive types would otherwise grow with every substitution.
MAX_NESTING = 6
# Room for the types of one large file. The caches are cleared between files.
_CACHED_VALUES = 2**15
_CACHED_SUBSTITUTIONS = 2**11


class Value(Struct, frozen=True, cache_hash=True, gc=False):
    """A struct's metaclass makes a failing `isinstance` slow, so hot code tests a final kind with `type() is`."""


Bindings = tuple[tuple[Symbol, Value], ...]
"""What each type parameter stands for. A class, as a key, stands for the type of its receiver."""


class Sentinel(Value, frozen=True):
    name: str


UNKNOWN: Final[Value] = Sentinel("unknown")
NULL: Final[Value] = Sentinel("null")
NEVER: Final[Value] = Sentinel("never")  # No value at all, as from a cycle that is still being evaluated.


class External(Value, frozen=True):
    """Something outside the workspace: a module, a type or a value, with its name if that is known."""

    name: str = ""
    arguments: tuple[Value, ...] = ()


EXTERNAL: Final = External()


@final
class ExternalMember(Value, frozen=True):
    """A member of something external. Using it is external, though the value it gives may be anything."""

    value: Value = UNKNOWN
    receiver: Value | None = None


class Module(Value, frozen=True):
    symbol: Symbol


class Package(Value, frozen=True):
    """A namespace that no one file defines. Only the language's `package_member` knows what its fields mean."""

    name: str
    origin: str = ""


class Instance(Value, frozen=True):
    symbol: Symbol
    arguments: tuple[Value, ...] = ()
    exact: bool = False  # Just constructed, so it is of no subclass.


@final
class TypeParameter(Value, frozen=True):
    """A value whose type is a parameter. With a class as its symbol, the receiver in that class."""

    symbol: Symbol


@final
class Type(Value, frozen=True):
    of: Value


class Super(Value, frozen=True):
    symbol: Symbol


class Function(Value, frozen=True):
    symbols: tuple[Symbol, ...]  # Its overloads.
    bindings: Bindings = ()
    receiver: Value | None = None  # What it was reached through.
    direct: bool = False  # Named through `super`, so no override can take its place.


@final
class Variable(Value, frozen=True):
    """A variable, field or alias before it is read: a reference stops here, while a receiver goes on to its value."""

    symbol: Symbol
    bindings: Bindings = ()
    held: Value | None = None
    receiver: Value | None = None


class Signature(Value, frozen=True):
    inputs: tuple[Value, ...]
    result: Value


@final
class Tuple(Value, frozen=True):
    items: tuple[Value, ...]


@final
class Record(Value, frozen=True):
    """An object literal or its type. Its fields are evaluated when they are asked for."""

    unit: SourceUnit
    expr: int
    bindings: tuple[Bindings, ...] = ()  # Applied in order.
    closed: bool = False  # It is known to have no type parameters, so it needs no bindings.


@final
class Union(Value, frozen=True):
    options: tuple[Value, ...]


@final
class Merged(Value, frozen=True):
    """All of its parts at once: an intersection, or declarations that share a name."""

    parts: tuple[Value, ...]


_SIMPLE = frozenset({Sentinel, TypeParameter, Function, Variable, Module, ExternalMember})
_BOUND = (Function, Variable)
_COMPOUND = (Union, Type, Signature, Tuple, Merged)


def options(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is Union else (value,)


def union(values: Iterable[Value]) -> Value:
    """One of the values. Null is left out, since nothing can be called on it."""
    flat: dict[Value, None] = {}
    empty: Value = NEVER
    for value in values:
        if type(value) is Union:
            flat.update(dict.fromkeys(value.options))
        elif value is NULL:
            empty = NULL
        elif value is not NEVER:
            flat[value] = None
    if len(flat) <= 1:
        return next(iter(flat), empty)
    return Union(tuple(flat)) if len(flat) <= MAX_UNION else UNKNOWN


def merged(values: Iterable[Value]) -> Value:
    """All of the values. Functions become the overloads of one."""
    if isinstance(values, list) and len(values) == 1 and not isinstance(values[0], Merged):
        only: Value = values[0]
        return only
    parts = list(dict.fromkeys(part for it in values for part in (it.parts if type(it) is Merged else (it,))))
    functions = [part for part in parts if isinstance(part, Function)]
    if len(functions) > 1:
        symbols = dict.fromkeys(symbol for function in functions for symbol in function.symbols)
        bindings = dict(pair for function in reversed(functions) for pair in function.bindings)
        overloads = replace(functions[0], symbols=tuple(symbols), bindings=tuple(bindings.items()))
        parts = [overloads, *(part for part in parts if not isinstance(part, Function))]
    return Merged(tuple(parts)) if len(parts) > 1 else next(iter(parts), UNKNOWN)


def inner_values(value: Value) -> tuple[Value, ...]:
    if type(value) in _SIMPLE:
        return ()
    if isinstance(value, (Instance, External)):
        return value.arguments
    if not isinstance(value, _COMPOUND):
        return ()
    match value:
        case Union():
            return value.options
        case Type():
            return (value.of,)
        case Signature():
            return (*value.inputs, value.result)
    return value.items if type(value) is Tuple else value.parts


class _Summary(Struct, gc=False):
    """What a value holds at any depth, so that a walk can skip the parts that it would not change."""

    type_parameters: tuple[Symbol, ...] = ()
    height: int = 0
    keeps_bindings: bool = False  # It holds a record, function or variable, whose type parameters are not in sight.


_PLAIN, _KEEPS_BINDINGS = _Summary(), _Summary(keeps_bindings=True)


def _summary(value: Value) -> _Summary:
    kind = type(value)
    if kind is Sentinel or (type(value) is Instance and not value.arguments):
        return _PLAIN
    if type(value) is Record:
        return _PLAIN if value.closed else _KEEPS_BINDINGS
    if kind is Function or kind is Variable:
        return _KEEPS_BINDINGS
    return _summarise(value)


@lru_cache(_CACHED_VALUES)
def _summarise(value: Value) -> _Summary:
    if type(value) is TypeParameter:
        return _Summary((value.symbol,))
    parts = inner_values(value)
    if not parts:
        return _KEEPS_BINDINGS if isinstance(value, _BOUND) else _PLAIN
    symbols: tuple[Symbol, ...] = ()
    height, keeps_bindings = 0, False
    for part in parts:
        summary = _summary(part)
        symbols += summary.type_parameters
        keeps_bindings |= summary.keeps_bindings
        if summary.height > height:
            height = summary.height
    return _Summary(tuple(dict.fromkeys(symbols)) if len(symbols) > 1 else symbols, height + 1, keeps_bindings)


def type_parameters_in(value: Value) -> tuple[Symbol, ...]:
    return _summary(value).type_parameters


def hides_type_parameters(value: Value) -> bool:
    """Whether it may have more of them than `type_parameters_in` can see."""
    return _summary(value).keeps_bindings


def limit_nesting(value: Value, depth: int = MAX_NESTING) -> Value:
    """The value, with whatever lies deeper than `depth` made unknown."""
    return value if _summary(value).height <= depth else _clip(value, depth)


@lru_cache(_CACHED_VALUES)
def _clip(value: Value, depth: int) -> Value:
    return (
        _rebuilt(value, tuple([limit_nesting(part, depth - 1) for part in inner_values(value)]))
        if depth > 0
        else UNKNOWN
    )


def _rebuilt(value: Value, inner: tuple[Value, ...]) -> Value:
    match value:
        case Instance() | External():
            return replace(value, arguments=inner)
        case Union():
            return union(inner)
        case Type():
            return Type(inner[0])
        case Signature():
            return Signature(inner[:-1], inner[-1])
        case Tuple():
            return Tuple(inner)
    return Merged(inner)


def substitute(value: Value, bound: Mapping[Symbol, Value]) -> Value:
    """Replace type parameters by what they stand for."""
    if type(value) is TypeParameter:
        return limit_nesting(bound.get(value.symbol, value))
    if isinstance(value, _BOUND) and len(value.bindings) == 1 and value.receiver is value.bindings[0][1]:
        # A member of a class that is not generic is too quickly done to be worth keeping.
        receiver = substitute(value.receiver, bound)
        return replace(value, bindings=((value.bindings[0][0], receiver),), receiver=receiver)
    if _summary(value) is _PLAIN:
        return value
    return _substitution(tuple(bound.items())).apply(value, MAX_NESTING)


class _Substitution:
    """One set of bindings, and its results so far. Types share their parts, and calls share their bindings."""

    __slots__ = ("_bindings", "_bound", "_results")

    def __init__(self, bindings: Bindings) -> None:
        self._bindings, self._bound = bindings, dict(bindings)
        self._results: dict[tuple[Value, int], Value] = {}

    def apply(self, value: Value, depth: int) -> Value:
        if type(value) is TypeParameter:
            value = self._bound.get(value.symbol, value)
            return value if _summary(value).height <= depth else _clip(value, depth)
        if type(value) is Sentinel:
            return value
        summary = _summary(value)
        if not summary.keeps_bindings and self._bound.keys().isdisjoint(summary.type_parameters):
            return value if summary.height <= depth else _clip(value, depth)
        result = self._results.get((value, depth))
        if result is None:
            result = self._results[value, depth] = self._rebuild(value, depth)
        return result

    def _rebuild(self, value: Value, depth: int) -> Value:
        if type(value) is Record:
            if not self._bindings or len(value.bindings) >= MAX_NESTING:
                return value
            return Record(value.unit, value.expr, (*value.bindings, self._bindings))
        if isinstance(value, _BOUND):
            bindings = tuple([(symbol, self.apply(given, depth)) for symbol, given in value.bindings])
            if bindings and value.receiver is value.bindings[-1][1]:
                # The usual member, whose class is bound to its receiver.
                return replace(value, bindings=bindings, receiver=bindings[-1][1])
            return replace(value, bindings=bindings, receiver=value.receiver and self.apply(value.receiver, depth))
        if depth == 0:
            return UNKNOWN
        return _rebuilt(value, tuple([self.apply(part, depth - 1) for part in inner_values(value)]))


_substitution = lru_cache(_CACHED_SUBSTITUTIONS)(_Substitution)


def clear_caches() -> None:
    """Let go of the values that were kept to save time. They hold on to the files that they came from."""
    for cache in (_summarise, _clip, _substitution):
        cache.cache_clear()
