"""Resolves Go's selector expressions (`x.f`) to fields and methods, including members promoted from embedded types.

A build is a choice of system, architecture and tags. Different builds may compile different declarations of a name.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphmind.languages.go.resolve.builds import DEFAULT_BUILD, Build
from graphmind.languages.go.resolve.packages import PackageRules, symbols_of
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

# This is far longer than any real chain of `type A B` definitions, and stops a chain that loops.
_MAX_DEFINITION_CHAIN = 16


class EmbeddedType(NamedTuple):
    """Describes a type that is embedded in an outer type, directly or through other embedded types."""

    value: Value
    depth: int
    # If the type was reached through an interface, its methods are dispatched on that interface.
    interface: Instance | None
    # This is false for B in `type A B`, because A gets the fields of B but not its methods.
    promotes_methods: bool = True


class SelectorRules(PackageRules):
    def underlying_type(self, value: Value) -> Value:
        """Returns the underlying type of a value: a struct, an interface or an unnamed type."""
        for _ in range(_MAX_DEFINITION_CHAIN):
            value = self.upper_bound(value)
            if not isinstance(value, Instance) or value.symbol.definition.kind != ALIAS:
                return value
            value = substitute(self.type_of(value.symbol), self.type_arguments_of(value))
        return UNKNOWN

    def embedded_types(self, type_: Symbol) -> tuple[EmbeddedType, ...]:
        """Returns a type and all the types that it embeds, the shallowest first."""

        def compute() -> tuple[EmbeddedType, ...]:
            types = [EmbeddedType(self.self_instance(type_), 0, None)]
            visited = {type_}
            for outer in types:
                if len(types) >= MAX_ANCESTORS:
                    break
                for embedded in self._directly_embedded(outer):
                    if not isinstance(embedded.value, Instance):
                        types.append(embedded)
                    elif embedded.value.symbol not in visited:
                        visited.add(embedded.value.symbol)
                        types.append(embedded)
            return tuple(sorted(types, key=lambda embedded: embedded.depth))

        return self.memoize(("go embedded", type_), compute, ())

    def _directly_embedded(self, outer: EmbeddedType) -> Iterator[EmbeddedType]:
        value = outer.value
        if not isinstance(value, Instance):
            return
        if value.symbol.definition.kind == ALIAS:
            underlying = self.underlying_type(value)
            yield EmbeddedType(underlying, outer.depth, outer.interface, is_interface(underlying))
            return
        interface: Instance | None
        if is_interface(value):
            # All methods of an interface have the same depth, including those of the interfaces that it embeds.
            depth = outer.depth
            interface = outer.interface or value
        else:
            depth = outer.depth + 1
            interface = outer.interface
        bindings = self.type_arguments_of(value)
        for base in self.bases(value.symbol):
            for option in options(substitute(base, bindings)):
                yield EmbeddedType(option, depth, interface)

    def members_of(self, type_: Symbol) -> dict[str, list[Symbol]]:
        """Returns a type's own fields and methods by name, from all files and all builds."""

        def compute() -> dict[str, list[Symbol]]:
            declared = [self.declared_member(type_, name) or UNKNOWN for name in self.member_names(type_)]
            symbols = symbols_of(declared)
            if type_.definition.parent == 0 and not type_.unit.external:
                symbols += self._separately_declared_methods(self.package_of(type_.unit), type_.definition.name)
            members: dict[str, list[Symbol]] = {}
            for symbol in symbols:
                members.setdefault(symbol.definition.name, []).append(symbol)
            return members

        return self.memoize(("go members", type_), compute, {})

    def _separately_declared_methods(self, package: Package, type_: str) -> list[Symbol]:
        """Returns a type's methods that are declared in other files of its package, or on an alias of the type."""

        def published_for(name: str) -> list[Symbol]:
            return symbols_of(self.published_values(keys.methods_key(package.origin, package.name, name)))

        symbols = published_for(type_)
        for alias in [symbol for symbol in symbols if symbol.definition.kind == ALIAS]:
            symbols += published_for(alias.definition.name)
        return [symbol for symbol in symbols if symbol.definition.kind == "method"]

    def declarations_in_all_builds(self, symbol: Symbol) -> list[Symbol]:
        """Returns the declarations of a package-level name in all builds."""
        if symbol.definition.parent != 0 or symbol.unit.external or symbol.definition.flags & keys.ANONYMOUS:
            return []
        return self.declarations(self.package_of(symbol.unit), symbol.definition.name)

    def build_variants(self, symbol: Symbol) -> Sequence[Symbol]:
        """Returns the declarations that other builds have for the same package-level name or method."""

        def compute() -> list[Symbol]:
            if symbol.definition.kind != "method":
                variants = self.declarations_in_all_builds(symbol)
            else:
                receiver = self.declared_member(symbol, keys.RECEIVER)
                name = getattr(receiver, "name", "")
                package = self.package_of(symbol.unit)
                types = self.declarations(package, name) if name else []
                variants = [
                    variant for type_ in types for variant in self.members_of(type_).get(symbol.definition.name, ())
                ]
            # Standalone scripts in one folder may declare the same name in the same build. They are not variants.
            return [
                variant
                for variant in dict.fromkeys(variants)
                if self.build_of(variant.unit) != self.build_of(symbol.unit)
            ]

        return self.memoize(("go build variants", symbol), compute, [])

    # Selectors.

    def evaluate_selector(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        return self.select(self.evaluate(unit, exprs[0]), name, self.build_of(unit))

    def select(self, owner: Value, name: str, build: Build) -> Value:
        """Resolves `owner.name` in a build, where the owner is a value, a type or a package."""
        match owner:
            case Instance():
                type_ = owner.symbol
                member: Value = self.memoize(
                    (type_, name, build), lambda: self._find_field_or_method(type_, name, build), UNKNOWN
                )
                bindings = self.type_arguments_of(owner)
                if isinstance(member, ExternalMember) and not all(map(is_fully_external, bindings.values())):
                    return ExternalMember(UNKNOWN, member.receiver)
                return substitute(member, bindings) if bindings else member
            case Package():
                return self.lookup_in_package(owner, name, build) or UNKNOWN
            case TypeParameter():
                return self.select(self.upper_bound(owner), name, build)
            case Type():
                return self.select(owner.of, name, build)
            case External():
                return ExternalMember(EXTERNAL if is_fully_external(owner) else UNKNOWN)
            case Union():
                return union([self.select(option, name, build) for option in owner.options])
        return NEVER if owner is NEVER else UNKNOWN

    def _find_field_or_method(self, type_: Symbol, name: str, build: Build) -> Value:
        """Finds the shallowest field or method with this name in a type and the types that it embeds."""
        # A file without build constraints is resolved in the default build, so `type_` may be the declaration
        # for the default build. If `build` has its own declaration of the type, that declaration is used instead.
        if build != DEFAULT_BUILD:
            types = self.filter_by_build(self.declarations_in_all_builds(type_), build)
            if types and type_ not in types:
                type_ = types[0]
        opaque_types: list[EmbeddedType] = []
        for embedded in self.embedded_types(type_):
            value = embedded.value
            if isinstance(value, Instance):
                symbols = self.filter_by_build(self.members_of(value.symbol).get(name, []), build)
                if not embedded.promotes_methods:
                    symbols = [symbol for symbol in symbols if symbol.definition.kind == "field"]
                if symbols:
                    receiver = embedded.interface or (value if is_interface(value) else None)
                    member = union([self.member_value(symbol, value, receiver) for symbol in symbols])
                    # An opaque type has unknown members. If it is embedded at a shallower depth, it may shadow this
                    # member. At the same depth, a clash would be an ambiguous selector, which does not compile.
                    may_be_shadowed = any(opaque.depth < embedded.depth for opaque in opaque_types)
                    return union((member, ExternalMember())) if may_be_shadowed else member
            if name[:1].isupper() and _is_opaque(value):
                opaque_types.append(embedded)
        if not opaque_types or any(opaque.value is UNKNOWN for opaque in opaque_types):
            return UNKNOWN
        all_external = all(is_fully_external(opaque.value) for opaque in opaque_types)
        return ExternalMember(EXTERNAL if all_external else UNKNOWN, opaque_types[0].interface)

    def member_value(self, symbol: Symbol, owner: Instance, receiver: Instance | None) -> Function | Variable:
        bindings = self.type_arguments_of(owner)
        if symbol.definition.kind == "field":
            return Variable(symbol, tuple(bindings.items()))
        bindings.update(list(zip(self.type_parameters(symbol), bindings.values(), strict=False)))
        return Function((symbol,), tuple(bindings.items()), receiver)

    def evaluate_receiver_constraint(self, unit: SourceUnit, exprs: Sequence[Expr], position: str) -> Value:
        """Returns the constraint of `T` in `func (s Set[T]) Add()`, which is written in the declaration of `Set`."""
        method = self.resolve_reference(unit, exprs[0])
        type_ = self.instance_of_type(self.resolve_reference(unit, exprs[1]))
        if not (isinstance(method, Function) and isinstance(type_, Instance)):
            return UNKNOWN
        pairs = list(zip(self.type_parameters(type_.symbol), self.type_parameters(method.symbols[0]), strict=False))
        if int(position) >= len(pairs):
            return UNKNOWN
        renamed = {of_type: TypeParameter(of_method) for of_type, of_method in pairs}
        return substitute(self.type_of(pairs[int(position)][0]), renamed)


def is_interface(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.definition.kind == "interface"


def _is_opaque(value: Value) -> bool:
    """Returns whether a type may have unknown members, because the type is unresolved or in an external package.

    A standard type whose declaration is bundled with graphmind is not opaque, because all its members are listed.
    """
    return value is UNKNOWN or (isinstance(value, External) and "." in value.name)
