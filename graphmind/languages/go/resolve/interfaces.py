"""Which interfaces a Go type implements, which no name in the source says."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache

from graphmind.languages.go.resolve.packages import symbols_of
from graphmind.languages.go.resolve.selectors import Selectors, is_interface
from graphmind.languages.go.syntax import keys
from graphmind.resolve.candidates import (
    ANY_SHAPE,
    EMPTY_SHAPE,
    SHAPE_DEPTH,
    Shape,
    shortlist,
)
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NEVER,
    UNKNOWN,
    External,
    Function,
    Instance,
    Signature,
    Tuple,
    TypeParameter,
    Value,
    inner_values,
    options,
    substitute,
)

Relation = tuple[str, Symbol, Symbol, Symbol | None]
MethodSet = dict[str, list[Function]]

_INTERFACE_FILES = ("builtin.go", "context.go", "fmt.go", "io.go", "net.http.go", "sort.go", "sync.go")


class Interfaces(Selectors):
    def implicit_edges(self, unit: SourceUnit) -> Iterator[Relation]:
        """Embedding overrides nothing: a call on the embedded type never reaches the outer one."""
        for symbol in unit.symbols:
            definition = symbol.definition
            if definition.is_node and (definition.kind == "struct" or definition.flags & keys.DEFINED):
                yield from self._implemented(symbol)

    def _implemented(self, type_: Symbol) -> Iterator[Relation]:
        methods = self.method_set(type_)

        @cache
        def shape() -> Shape:
            return {
                self._method_name(method): (_type_shape(self.method_type(method)) if len(twins) == 1 else ANY_SHAPE,)
                for twins in methods.values()
                for method in twins
            }

        pending = [it for name in methods for it in self._listed(keys.requires_key(name), shape)]
        described = self._described()
        bases = [base for name in methods for base in described.get(name, ())]
        pending += [it for base in bases for it in self._listed(keys.embeds_key(base), shape)]
        seen = set()
        for interface in pending:
            if interface in seen:
                continue
            seen.add(interface)
            if pairs := self._matching(methods, interface):
                yield "implements", type_, interface, None
                yield from (("overrides", method, required, type_) for method, required in pairs)
                pending += self._listed(keys.embeds_key(interface.definition.name), shape)

    def _listed(self, key: str, shape_of_type: Callable[[], Shape]) -> Sequence[Symbol]:
        """Those of the interfaces under a key that a type may implement. Each is indexed by its rarest method."""
        published = self.published_values(key)

        @cache
        def counts() -> Counter[tuple[Hashable, Value]]:
            return Counter(method for interface in symbols_of(published) for method in self._required(interface))

        def shape_of(interface: Value) -> Shape:
            required = [method for symbol in symbols_of([interface]) for method in self._required(symbol)]
            if not required:
                return EMPTY_SHAPE
            name, signature = min(required, key=counts().__getitem__)
            return {name: (_type_shape(signature),)}

        return symbols_of(shortlist(self.project, key, published, shape_of, shape_of_type))

    def _required(self, interface: Symbol) -> list[tuple[Hashable, Value]]:
        methods = [twins[0] for twins in self.method_set(interface).values()]
        return [(self._method_name(method), self.method_type(method)) for method in methods]

    def _method_name(self, method: Function) -> Hashable:
        """A name that is not exported is another name in another package."""
        symbol = method.symbols[0]
        name = symbol.definition.name
        return name if name[:1].isupper() else (name, self.package_of(symbol.unit))

    def _described(self) -> dict[str, list[str]]:
        """The names of the standard library's interfaces, by one of their methods."""

        def compute() -> dict[str, list[str]]:
            names: dict[str, list[str]] = {}
            for unit in filter(None, [self.project.library("go", file) for file in _INTERFACE_FILES]):
                for symbol in unit.symbols:
                    if symbol.definition.kind == "interface":
                        names.setdefault(max(self.method_set(symbol), key=len), []).append(symbol.definition.name)
            return names

        return self.memoize("go described", compute, {})

    def _matching(self, methods: MethodSet, interface: Symbol) -> list[tuple[Symbol, Symbol]]:
        """Each method with the one of the interface that it stands for, or nothing unless all are there."""
        required, pairs = self.method_set(interface), []
        if not required.keys() <= methods.keys():
            return []
        for name, (wanted, *_) in required.items():
            fitting = [each.symbols[0] for each in methods[name] if self._stands_for(each, wanted)]
            if not fitting:
                return []
            pairs += [(each, wanted.symbols[0]) for each in fitting]
        return pairs

    def method_set(self, type_: Symbol) -> MethodSet:
        """The methods of a pointer to the type. A name has several where builds differ."""

        def compute() -> MethodSet:
            taken: dict[str, tuple[int, list[Function]]] = {}
            for value, depth, interface, with_methods in self.embedded(type_):
                for name, symbols in self.members_of(value.symbol).items() if isinstance(value, Instance) else ():
                    assert isinstance(value, Instance)
                    found = [self.member_value(symbol, value, None) for symbol in symbols]
                    functions = [each for each in found if isinstance(each, Function)]
                    if functions and not with_methods:
                        continue
                    if name not in taken:
                        taken[name] = depth, functions
                    elif taken[name][0] == depth and not (interface or is_interface(value)):
                        taken[name] = depth, []  # Two embedded types offer it, so neither is promoted.
            return {name: functions for name, (_, functions) in taken.items() if functions}

        return self.memoize(("go method set", type_), compute, {})

    def _stands_for(self, method: Function, wanted: Function) -> bool:
        ours, theirs = method.symbols[0], wanted.symbols[0]
        if self._method_name(method) != self._method_name(wanted):
            return False
        if [each.rest for each in ours.definition.parameters] != [each.rest for each in theirs.definition.parameters]:
            return False
        return _identical(self.method_type(method), self.method_type(wanted))

    def method_type(self, method: Function) -> Value:
        symbol = method.symbols[0]
        written = (
            self.memoize(("go signature", symbol), lambda: self.signature_of(Function((symbol,))), None) or UNKNOWN
        )
        return substitute(written, dict(method.bindings)) if method.bindings else written


def _identical(first: Value, second: Value) -> bool:
    """Whether two types can be the same one. What is unknown or generic may be anything."""
    if _is_open(first) or _is_open(second):
        return True
    if len(options(first)) + len(options(second)) > 2:
        return any(_identical(one, other) for one in options(first) for other in options(second))
    if type(first) is not type(second) or _type_name(first) != _type_name(second):
        return False
    ours, theirs = inner_values(first), inner_values(second)
    if isinstance(first, Signature | Tuple) and len(ours) != len(theirs):
        return False
    return all(map(_identical, ours, theirs))


def _is_open(type_: Value) -> bool:
    return type_ in (UNKNOWN, NEVER, EXTERNAL) or isinstance(type_, TypeParameter)


def _type_shape(type_: Value, depth: int = SHAPE_DEPTH + 2) -> Shape:
    """Overlaps for any two identical types. A signature and its tuple of results take two levels themselves."""
    if not depth or _is_open(type_) or len(options(type_)) > 1:
        return ANY_SHAPE
    return {(type(type_), _type_name(type_)): tuple([_type_shape(inner, depth - 1) for inner in inner_values(type_)])}


def _type_name(value: Value) -> Hashable:
    if isinstance(value, Instance):
        definition = value.symbol.definition
        # Twins of different builds are one type, and so are two equal literals.
        return (
            tuple(definition.members)
            if definition.flags & keys.ANONYMOUS
            else (value.symbol.unit.folder, definition.name)
        )
    # One outside package may offer another's type under its own path.
    return value.name.rpartition(".")[2] if isinstance(value, External) else None
