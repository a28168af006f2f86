"""Go's fields and methods: those declared anywhere in a package, and those promoted from embedded types."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphmind.languages.go.resolve.builds import DEFAULT, Build
from graphmind.languages.go.resolve.packages import Packages, symbols_of
from graphmind.languages.go.syntax import keys
from graphmind.resolve.members import MAX_ANCESTORS, is_fully_external
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NEVER,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Package,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
    options,
    substitute,
    union,
)
from graphmind.syntax.facts import ALIAS, Expr

# Far longer than any real chain of `type A B`, which may also be a loop.
_MAX_CHAIN = 16


class Embedded(NamedTuple):
    """A type whose members another one offers."""

    value: Value
    depth: int
    interface: Instance | None  # The interface through which it was reached, on which its methods are dispatched.
    methods: bool = True  # `type A B` takes the fields of B, and not its methods.


class Selectors(Packages):
    def underlying(self, value: Value) -> Value:
        """The struct, interface or unnamed type behind a value's type."""
        for _ in range(_MAX_CHAIN):
            value = self.upper_bound(value)
            if not isinstance(value, Instance) or value.symbol.definition.kind != ALIAS:
                return value
            value = substitute(self.type_of(value.symbol), self.type_arguments_of(value))
        return UNKNOWN

    def embedded(self, type_: Symbol) -> tuple[Embedded, ...]:
        """A type and all that it embeds, the shallowest first."""

        def compute() -> tuple[Embedded, ...]:
            found, seen = [Embedded(self.own_instance(type_), 0, None)], {type_}
            for outer in found:
                for each in self._embeds(outer) if len(found) < MAX_ANCESTORS else ():
                    if not isinstance(each.value, Instance):
                        found.append(each)
                    elif each.value.symbol not in seen:
                        seen.add(each.value.symbol)
                        found.append(each)
            return tuple(sorted(found, key=lambda each: each.depth))

        return self.memoize(("go embedded", type_), compute, ())

    def _embeds(self, outer: Embedded) -> Iterator[Embedded]:
        value = outer.value
        if not isinstance(value, Instance):
            return
        if value.symbol.definition.kind == ALIAS:
            behind = self.underlying(value)
            yield Embedded(behind, outer.depth, outer.interface, is_interface(behind))
            return
        # An interface has all its methods at one depth, however it came by them.
        flat, bound = is_interface(value), self.type_arguments_of(value)
        for base in self.bases(value.symbol):
            for each in options(substitute(base, bound)):
                yield Embedded(each, outer.depth + (not flat), outer.interface or (value if flat else None))

    def members_of(self, type_: Symbol) -> dict[str, list[Symbol]]:
        """The fields and methods that are declared for a type, in any file and for any build."""

        def compute() -> dict[str, list[Symbol]]:
            found = [self.declared_member(type_, name) or UNKNOWN for name in self.member_names(type_)]
            symbols = symbols_of(found)
            if type_.definition.parent == 0 and not type_.unit.external:
                symbols += self._scattered(self.package_of(type_.unit), type_.definition.name)
            members: dict[str, list[Symbol]] = {}
            for symbol in symbols:
                members.setdefault(symbol.definition.name, []).append(symbol)
            return members

        return self.memoize(("go members", type_), compute, {})

    def _scattered(self, package: Package, type_: str) -> list[Symbol]:
        def listed(name: str) -> list[Symbol]:
            return symbols_of(self.published_values(keys.methods_key(package.origin, package.name, name)))

        symbols = listed(type_)
        symbols += [it for alias in symbols if alias.definition.kind == ALIAS for it in listed(alias.definition.name)]
        return [each for each in symbols if each.definition.kind == "method"]

    def namesakes_of(self, symbol: Symbol) -> list[Symbol]:
        """A package-level definition as each build declares it."""
        if symbol.definition.parent != 0 or symbol.unit.external or symbol.definition.flags & keys.ANONYMOUS:
            return []
        return self.declarations(self.package_of(symbol.unit), symbol.definition.name)

    def build_variants(self, symbol: Symbol) -> Sequence[Symbol]:
        def compute() -> list[Symbol]:
            if symbol.definition.kind != "method":
                found = self.namesakes_of(symbol)
            else:
                receiver = self.declared_member(symbol, keys.RECEIVER)
                name, package = getattr(receiver, "name", ""), self.package_of(symbol.unit)
                types = self.declarations(package, name) if name else []
                found = [it for type_ in types for it in self.members_of(type_).get(symbol.definition.name, ())]
            # Scripts that are each run alone share names, and are nothing to each other.
            return [it for it in dict.fromkeys(found) if self.build_of(it.unit) != self.build_of(symbol.unit)]

        return self.memoize(("go twins", symbol), compute, [])

    # Selecting.

    def evaluate_select(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        return self.select(self.evaluate(unit, exprs[0]), name, self.build_of(unit))

    def select(self, owner: Value, name: str, build: Build) -> Value:
        match owner:
            case Instance():
                type_ = owner.symbol
                found: Value = self.memoize((type_, name, build), lambda: self._promoted(type_, name, build), UNKNOWN)
                bound = self.type_arguments_of(owner)
                if isinstance(found, ExternalMember) and not all(map(is_fully_external, bound.values())):
                    return ExternalMember(UNKNOWN, found.receiver)
                return substitute(found, bound) if bound else found
            case Package():
                return self.package_name(owner, name, build) or UNKNOWN
            case TypeParameter():
                return self.select(self.upper_bound(owner), name, build)
            case Type():
                return self.select(owner.of, name, build)
            case External():
                return ExternalMember(EXTERNAL if is_fully_external(owner) else UNKNOWN)
            case Union():
                return union([self.select(option, name, build) for option in owner.options])
        return NEVER if owner is NEVER else UNKNOWN

    def _promoted(self, type_: Symbol, name: str, build: Build) -> Value:
        # A signature in a file of every build names the default build's type, which this build may replace.
        if build != DEFAULT and (types := self.in_build(self.namesakes_of(type_), build)) and type_ not in types:
            type_ = types[0]
        hiding: list[Embedded] = []
        for each in self.embedded(type_):
            value = each.value
            symbols = self.members_of(value.symbol).get(name, []) if isinstance(value, Instance) else []
            symbols = [it for it in self.in_build(symbols, build) if each.methods or it.definition.kind == "field"]
            if symbols and isinstance(value, Instance):
                receiver = each.interface or (value if is_interface(value) else None)
                found = union([self.member_value(symbol, value, receiver) for symbol in symbols])
                # Had an unseen type the name at this same depth, the code would not compile.
                return union((found, ExternalMember())) if any(it.depth < each.depth for it in hiding) else found
            if name[:1].isupper() and _is_opaque(value):
                hiding.append(each)
        if not hiding or any(each.value is UNKNOWN for each in hiding):
            return UNKNOWN
        outside = all(is_fully_external(each.value) for each in hiding)
        return ExternalMember(EXTERNAL if outside else UNKNOWN, hiding[0].interface)

    def member_value(self, symbol: Symbol, holder: Instance, receiver: Instance | None) -> Function | Variable:
        bound = self.type_arguments_of(holder)
        if symbol.definition.kind == "field":
            return Variable(symbol, tuple(bound.items()))
        bound.update(list(zip(self.type_parameters(symbol), bound.values(), strict=False)))
        return Function((symbol,), tuple(bound.items()), receiver)

    def evaluate_constraint(self, unit: SourceUnit, exprs: Sequence[Expr], position: str) -> Value:
        """The constraint of a receiver's type parameter, which only the type's declaration gives."""
        method, type_ = (
            self.resolve_reference(unit, exprs[0]),
            self.instance_of_type(self.resolve_reference(unit, exprs[1])),
        )
        if not (isinstance(method, Function) and isinstance(type_, Instance)):
            return UNKNOWN
        pairs = list(zip(self.type_parameters(type_.symbol), self.type_parameters(method.symbols[0]), strict=False))
        if int(position) >= len(pairs):
            return UNKNOWN
        return substitute(self.type_of(pairs[int(position)][0]), {old: TypeParameter(new) for old, new in pairs})


def is_interface(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.definition.kind == "interface"


def _is_opaque(value: Value) -> bool:
    """Whether a type may have members that cannot be seen. The described library types list all of theirs."""
    return value is UNKNOWN or (isinstance(value, External) and "." in value.name)
