"""Finds the interfaces that each Go type implements. Go has no `implements` clause, so method sets are compared.

The walker publishes each interface under keys that any file can look up. A key names a method that the interface
requires, or another interface that it embeds. The interfaces under a key are then filtered by shape, which is a summary
of a type that is quick to compare (see resolve/candidates.py).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache

from graphmind.languages.go.resolve.packages import symbols_of
from graphmind.languages.go.resolve.selectors import SelectorRules, is_interface
from graphmind.languages.go.syntax import keys
from graphmind.resolve.candidates import ANY_SHAPE, EMPTY_SHAPE, SHAPE_DEPTH, Shape, shortlist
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

ImplicitEdge = tuple[str, Symbol, Symbol, Symbol | None]
MethodSet = dict[str, list[Function]]

# These stubs declare the standard interfaces that workspace types commonly implement. A stub is a file, bundled with
# graphmind, that holds the declarations of a standard package.
_INTERFACE_STUBS = ("builtin.go", "context.go", "fmt.go", "io.go", "net.http.go", "sort.go", "sync.go")


class InterfaceRules(SelectorRules):
    def implicit_edges(self, unit: SourceUnit) -> Iterator[ImplicitEdge]:
        """Yields `implements` edges to the interfaces that a type satisfies, and `overrides` edges for its methods.

        A method does not override a method of an embedded type, because a call on the embedded type never reaches the
        outer type.
        """
        for symbol in unit.symbols:
            definition = symbol.definition
            if definition.is_node and (definition.kind == "struct" or definition.flags & keys.DEFINED_TYPE):
                yield from self._implementation_edges(symbol)

    def _implementation_edges(self, type_: Symbol) -> Iterator[ImplicitEdge]:
        """Yields the `implements` and `overrides` edges for one type.

        If the type implements `Reader`, the interfaces that embed `Reader` are tried too.
        """
        methods = self.method_set(type_)

        @cache
        def method_set_shape() -> Shape:
            shape: dict[Hashable, tuple[Shape, ...]] = {}
            for variants in methods.values():
                for method in variants:
                    name = self._method_key(method)
                    shape[name] = (_type_shape(self.method_type(method)) if len(variants) == 1 else ANY_SHAPE,)
            return shape

        pending: list[Symbol] = []
        for name in methods:
            pending += self._candidate_interfaces(keys.interfaces_by_method_key(name), method_set_shape)
        standard_interfaces = self._standard_interfaces()
        bases = [base for name in methods for base in standard_interfaces.get(name, ())]
        for base in bases:
            pending += self._candidate_interfaces(keys.embedding_interfaces_key(base), method_set_shape)
        visited = set()
        for interface in pending:
            if interface in visited:
                continue
            visited.add(interface)
            if pairs := self._match_methods(methods, interface):
                yield "implements", type_, interface, None
                yield from (("overrides", method, required, type_) for method, required in pairs)
                pending += self._candidate_interfaces(
                    keys.embedding_interfaces_key(interface.definition.name), method_set_shape
                )

    def _candidate_interfaces(self, key: str, shape_of_type: Callable[[], Shape]) -> Sequence[Symbol]:
        """Returns the interfaces under a key that a type may implement.

        Each interface is checked by its rarest method, which is the method that the fewest of these interfaces require.
        The interface is ruled out if the type has no matching method.
        """
        published = self.published_values(key)

        @cache
        def method_counts() -> Counter[tuple[Hashable, Value]]:
            return Counter(
                method for interface in symbols_of(published) for method in self._required_methods(interface)
            )

        def shape_of_interface(interface: Value) -> Shape:
            required = [method for symbol in symbols_of([interface]) for method in self._required_methods(symbol)]
            if not required:
                return EMPTY_SHAPE
            name, signature = min(required, key=method_counts().__getitem__)
            return {name: (_type_shape(signature),)}

        return symbols_of(shortlist(self.project, key, published, shape_of_interface, shape_of_type))

    def _required_methods(self, interface: Symbol) -> list[tuple[Hashable, Value]]:
        methods = [variants[0] for variants in self.method_set(interface).values()]
        return [(self._method_key(method), self.method_type(method)) for method in methods]

    def _method_key(self, method: Function) -> Hashable:
        """Returns the key by which methods are matched. An unexported name matches only within its own package."""
        symbol = method.symbols[0]
        name = symbol.definition.name
        return name if name[:1].isupper() else (name, self.package_of(symbol.unit))

    def _standard_interfaces(self) -> dict[str, list[str]]:
        """Maps a method name to the names of the standard interfaces that require the method.

        Each interface is listed only once, under its longest method name.
        """

        def compute() -> dict[str, list[str]]:
            names: dict[str, list[str]] = {}
            for unit in filter(None, [self.project.library("go", file) for file in _INTERFACE_STUBS]):
                for symbol in unit.symbols:
                    if symbol.definition.kind == "interface":
                        names.setdefault(max(self.method_set(symbol), key=len), []).append(symbol.definition.name)
            return names

        return self.memoize("go standard interfaces", compute, {})

    def _match_methods(self, methods: MethodSet, interface: Symbol) -> list[tuple[Symbol, Symbol]]:
        """Pairs a type's methods with the interface methods that they implement.

        The list is empty unless the type implements the whole interface.
        """
        required = self.method_set(interface)
        pairs = []
        if not required.keys() <= methods.keys():
            return []
        for name, (required_method, *_) in required.items():
            matches = [
                method.symbols[0] for method in methods[name] if self._implements_method(method, required_method)
            ]
            if not matches:
                return []
            pairs += [(method, required_method.symbols[0]) for method in matches]
        return pairs

    def method_set(self, type_: Symbol) -> MethodSet:
        """Returns the method set of a pointer to the type.

        A name maps to several methods if files with different build constraints each declare it.
        """

        def compute() -> MethodSet:
            shallowest: dict[str, tuple[int, list[Function]]] = {}
            for value, depth, interface, promotes_methods in self.embedded_types(type_):
                if not isinstance(value, Instance):
                    continue
                for name, symbols in self.members_of(value.symbol).items():
                    members = [self.member_value(symbol, value, None) for symbol in symbols]
                    functions = [member for member in members if isinstance(member, Function)]
                    if functions and not promotes_methods:
                        continue
                    if name not in shallowest:
                        shallowest[name] = depth, functions
                    elif shallowest[name][0] == depth and not (interface or is_interface(value)):
                        # The name is ambiguous at this depth, so neither member is promoted.
                        shallowest[name] = depth, []
            return {name: functions for name, (_, functions) in shallowest.items() if functions}

        return self.memoize(("go method set", type_), compute, {})

    def _implements_method(self, method: Function, required: Function) -> bool:
        if self._method_key(method) != self._method_key(required):
            return False
        if _variadic_flags(method) != _variadic_flags(required):
            return False
        return _may_be_identical(self.method_type(method), self.method_type(required))

    def method_type(self, method: Function) -> Value:
        symbol = method.symbols[0]
        declared = self.memoize(("go signature", symbol), lambda: self.signature_of(Function((symbol,))), None)
        if declared is None:
            return UNKNOWN
        return substitute(declared, dict(method.bindings)) if method.bindings else declared


def _variadic_flags(method: Function) -> list[bool]:
    return [parameter.rest for parameter in method.symbols[0].definition.parameters]


def _may_be_identical(first: Value, second: Value) -> bool:
    """Returns whether two types can be identical. An unknown type or a type parameter matches any type."""
    if _matches_any_type(first) or _matches_any_type(second):
        return True
    if len(options(first)) + len(options(second)) > 2:
        return any(_may_be_identical(one, other) for one in options(first) for other in options(second))
    if type(first) is not type(second) or _type_key(first) != _type_key(second):
        return False
    first_parts, second_parts = inner_values(first), inner_values(second)
    if isinstance(first, Signature | Tuple) and len(first_parts) != len(second_parts):
        return False
    return all(map(_may_be_identical, first_parts, second_parts))


def _matches_any_type(type_: Value) -> bool:
    return type_ in (UNKNOWN, NEVER, EXTERNAL) or isinstance(type_, TypeParameter)


def _type_shape(type_: Value, depth: int = SHAPE_DEPTH + 2) -> Shape:
    """Returns a shape that overlaps the shape of every identical type.

    The default depth adds two levels, for a signature and for its tuple of results.
    """
    if not depth or _matches_any_type(type_) or len(options(type_)) > 1:
        return ANY_SHAPE
    return {(type(type_), _type_key(type_)): tuple([_type_shape(inner, depth - 1) for inner in inner_values(type_)])}


def _type_key(value: Value) -> Hashable:
    """Returns the key by which type identity is compared, ignoring type arguments."""
    if isinstance(value, Instance):
        definition = value.symbol.definition
        # Two type literals with the same members count as identical. So do the declarations of one named type under
        # different build constraints.
        if definition.flags & keys.ANONYMOUS:
            return tuple(definition.members)
        return value.symbol.unit.folder, definition.name
    # An external package may re-export another package's type, so the import path is ignored.
    return value.name.rpartition(".")[2] if isinstance(value, External) else None
