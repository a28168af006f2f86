"""Defines the abstract values that expressions evaluate to, such as "an instance of `Cart`" or "the module `os`".

The module also substitutes type arguments in values. Values are immutable, so they can be compared, shared and used as
keys.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain
from typing import Final, final

from msgspec import Struct
from msgspec.structs import replace

from graphmind.resolve.units import SourceUnit, Symbol

# A union with more options than this becomes UNKNOWN, since every lookup on it is repeated for each option.
MAX_UNION = 12
# Types are cut off below this depth. Recursive types would otherwise grow with every substitution.
MAX_NESTING = 6
# Caches of these sizes are enough for the types of one large file. They are cleared between files.
_CACHED_VALUES = 2**15
_CACHED_SUBSTITUTIONS = 2**11


class Value(Struct, frozen=True, cache_hash=True, gc=False):
    """This is the base of all values.

    `isinstance` is slow on a msgspec struct when the answer is false. So hot code writes `type(value) is Union`
    instead, for classes that have no subclasses.
    """


Bindings = tuple[tuple[Symbol, Value], ...]
"""Bindings pair each type parameter with its argument. A pair may instead give a class and the type of its `self`."""


class Sentinel(Value, frozen=True):
    name: str


UNKNOWN: Final[Value] = Sentinel("unknown")
NULL: Final[Value] = Sentinel("null")
NEVER: Final[Value] = Sentinel("never")  # This means no value at all, as in a cycle that is still being evaluated.


class External(Value, frozen=True):
    """Stands for a module, type or value outside the workspace. It has a name if that is known."""

    name: str = ""
    arguments: tuple[Value, ...] = ()


EXTERNAL: Final = External()


@final
class ExternalMember(Value, frozen=True):
    """Stands for a member of something external. A use of it is external, though its value may be anything."""

    value: Value = UNKNOWN
    receiver: Value | None = None


class Module(Value, frozen=True):
    symbol: Symbol


class Package(Value, frozen=True):
    """Stands for a namespace that no single file defines, such as a Go package. Each language interprets the fields."""

    name: str
    origin: str = ""


class Instance(Value, frozen=True):
    symbol: Symbol
    arguments: tuple[Value, ...] = ()
    exact: bool = False  # If true, the instance comes straight from a constructor, so its class is no subclass.


@final
class TypeParameter(Value, frozen=True):
    """Stands for a value whose type is a type parameter. If `symbol` is a class, the value is `self` in that class."""

    symbol: Symbol


@final
class Type(Value, frozen=True):
    """Stands for a type itself, such as the expression `Cart`. `of` is an instance of that type."""

    of: Value


class Super(Value, frozen=True):
    symbol: Symbol


class Function(Value, frozen=True):
    symbols: tuple[Symbol, ...]  # These are its overloads.
    bindings: Bindings = ()
    receiver: Value | None = None  # The function was looked up on this value.
    direct: bool = False  # If true, it was named through `super`, so no override can take its place.


@final
class Variable(Value, frozen=True):
    """Stands for a variable, field or alias itself, rather than for its value. A reference points to the variable.

    `NameEvaluator.dereference` replaces the variable by its value.
    """

    symbol: Symbol
    bindings: Bindings = ()
    held: Value | None = None  # This is the value that the variable holds at this use, if the file's syntax shows it.
    receiver: Value | None = None


class Signature(Value, frozen=True):
    inputs: tuple[Value, ...]
    result: Value


@final
class Tuple(Value, frozen=True):
    items: tuple[Value, ...]


@final
class Record(Value, frozen=True):
    """Stands for an object literal or its type. Its fields are evaluated when they are asked for."""

    unit: SourceUnit
    expr: int
    bindings: tuple[Bindings, ...] = ()  # These sets of bindings are applied to each field, in order.
    closed: bool = False  # If true, the record has no type parameters, so it needs no bindings.


@final
class Union(Value, frozen=True):
    """Stands for any one of its options."""

    options: tuple[Value, ...]


@final
class Merged(Value, frozen=True):
    """Stands for all of its parts at once: an intersection type, or declarations that share a name."""

    parts: tuple[Value, ...]


_LEAF_TYPES = frozenset({Sentinel, TypeParameter, Function, Variable, Module, ExternalMember})
_TYPES_WITH_BINDINGS = (Function, Variable)
_COMPOUND_TYPES = (Union, Type, Signature, Tuple, Merged)


def options(value: Value) -> tuple[Value, ...]:
    """Return the options of a union, or else the value alone."""
    return value.options if type(value) is Union else (value,)


def union(values: Iterable[Value]) -> Value:
    """Return the union of the values. Null is dropped unless it is alone, because nothing can be called on null."""
    flat: dict[Value, None] = {}
    if_empty: Value = NEVER
    for value in values:
        if type(value) is Union:
            flat.update(dict.fromkeys(value.options))
        elif value is NULL:
            if_empty = NULL
        elif value is not NEVER:
            flat[value] = None
    if len(flat) <= 1:
        return next(iter(flat), if_empty)
    return Union(tuple(flat)) if len(flat) <= MAX_UNION else UNKNOWN


def merged(values: Iterable[Value]) -> Value:
    """Combine the values into a `Merged` value. Any functions among them become the overloads of one function."""
    if isinstance(values, list) and len(values) == 1 and not isinstance(values[0], Merged):
        only_value: Value = values[0]
        return only_value
    nested = (value.parts if type(value) is Merged else (value,) for value in values)
    parts = list(dict.fromkeys(chain.from_iterable(nested)))
    functions = [part for part in parts if isinstance(part, Function)]
    if len(functions) > 1:
        symbols = dict.fromkeys(symbol for function in functions for symbol in function.symbols)
        bindings = dict(pair for function in reversed(functions) for pair in function.bindings)
        overloads = replace(functions[0], symbols=tuple(symbols), bindings=tuple(bindings.items()))
        parts = [overloads, *(part for part in parts if not isinstance(part, Function))]
    return Merged(tuple(parts)) if len(parts) > 1 else next(iter(parts), UNKNOWN)


def inner_values(value: Value) -> tuple[Value, ...]:
    """Return the values directly inside a value, such as its type arguments or its options."""
    if type(value) in _LEAF_TYPES:
        return ()
    if isinstance(value, (Instance, External)):
        return value.arguments
    if not isinstance(value, _COMPOUND_TYPES):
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
    """Describes what a value holds at any depth, so that a traversal can skip the parts that it would not change."""

    type_parameters: tuple[Symbol, ...] = ()
    height: int = 0
    hides_parameters: bool = False  # It holds a record, function or variable, with unlisted type parameters.


_NO_PARAMETERS, _HIDES_PARAMETERS = _Summary(), _Summary(hides_parameters=True)


def _summary(value: Value) -> _Summary:
    kind = type(value)
    if kind is Sentinel or (type(value) is Instance and not value.arguments):
        return _NO_PARAMETERS
    if type(value) is Record:
        return _NO_PARAMETERS if value.closed else _HIDES_PARAMETERS
    if kind is Function or kind is Variable:
        return _HIDES_PARAMETERS
    return _compute_summary(value)


@lru_cache(_CACHED_VALUES)
def _compute_summary(value: Value) -> _Summary:
    if type(value) is TypeParameter:
        return _Summary((value.symbol,))
    parts = inner_values(value)
    if not parts:
        return _HIDES_PARAMETERS if isinstance(value, _TYPES_WITH_BINDINGS) else _NO_PARAMETERS
    symbols: tuple[Symbol, ...] = ()
    height, hides_parameters = 0, False
    for part in parts:
        summary = _summary(part)
        symbols += summary.type_parameters
        hides_parameters |= summary.hides_parameters
        if summary.height > height:
            height = summary.height
    return _Summary(tuple(dict.fromkeys(symbols)) if len(symbols) > 1 else symbols, height + 1, hides_parameters)


def type_parameters_in(value: Value) -> tuple[Symbol, ...]:
    return _summary(value).type_parameters


def hides_type_parameters(value: Value) -> bool:
    """Say whether a value may have more type parameters than `type_parameters_in` can list."""
    return _summary(value).hides_parameters


def limit_nesting(value: Value, depth: int = MAX_NESTING) -> Value:
    """Return the value with everything that lies deeper than `depth` replaced by UNKNOWN."""
    return value if _summary(value).height <= depth else _truncate(value, depth)


@lru_cache(_CACHED_VALUES)
def _truncate(value: Value, depth: int) -> Value:
    return (
        _with_inner_values(value, tuple([limit_nesting(part, depth - 1) for part in inner_values(value)]))
        if depth > 0
        else UNKNOWN
    )


def _with_inner_values(value: Value, inner: tuple[Value, ...]) -> Value:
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


def substitute(value: Value, arguments: Mapping[Symbol, Value]) -> Value:
    """Replace the type parameters in a value by their arguments."""
    if type(value) is TypeParameter:
        return limit_nesting(arguments.get(value.symbol, value))
    if isinstance(value, _TYPES_WITH_BINDINGS) and len(value.bindings) == 1 and value.receiver is value.bindings[0][1]:
        # This is a member of a class that is not generic. Substituting in it is cheaper than using the cache.
        receiver = substitute(value.receiver, arguments)
        return replace(value, bindings=((value.bindings[0][0], receiver),), receiver=receiver)
    if _summary(value) is _NO_PARAMETERS:
        return value
    return _substitution(tuple(arguments.items())).apply(value, MAX_NESTING)


class _Substitution:
    """Applies one set of bindings. It caches the results, because the same parts of types occur in many calls."""

    __slots__ = ("_arguments", "_bindings", "_results")

    def __init__(self, bindings: Bindings) -> None:
        self._bindings, self._arguments = bindings, dict(bindings)
        self._results: dict[tuple[Value, int], Value] = {}

    def apply(self, value: Value, depth: int) -> Value:
        if type(value) is TypeParameter:
            value = self._arguments.get(value.symbol, value)
            return value if _summary(value).height <= depth else _truncate(value, depth)
        if type(value) is Sentinel:
            return value
        summary = _summary(value)
        if not summary.hides_parameters and self._arguments.keys().isdisjoint(summary.type_parameters):
            return value if summary.height <= depth else _truncate(value, depth)
        result = self._results.get((value, depth))
        if result is None:
            result = self._results[value, depth] = self._rebuild(value, depth)
        return result

    def _rebuild(self, value: Value, depth: int) -> Value:
        if type(value) is Record:
            if not self._bindings or len(value.bindings) >= MAX_NESTING:
                return value
            return Record(value.unit, value.expr, (*value.bindings, self._bindings))
        if isinstance(value, _TYPES_WITH_BINDINGS):
            bindings = tuple([(symbol, self.apply(argument, depth)) for symbol, argument in value.bindings])
            if bindings and value.receiver is value.bindings[-1][1]:
                # A member's last binding is usually its receiver, so the receiver need not be substituted again.
                return replace(value, bindings=bindings, receiver=bindings[-1][1])
            return replace(value, bindings=bindings, receiver=value.receiver and self.apply(value.receiver, depth))
        if depth == 0:
            return UNKNOWN
        return _with_inner_values(value, tuple([self.apply(part, depth - 1) for part in inner_values(value)]))


_substitution = lru_cache(_CACHED_SUBSTITUTIONS)(_Substitution)


def clear_caches() -> None:
    """Empty the caches. A cached value would keep the file that it came from in memory."""
    for cache in (_compute_summary, _truncate, _substitution):
        cache.cache_clear()
