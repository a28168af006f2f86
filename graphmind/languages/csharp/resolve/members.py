"""Looks up the members of C# types, including nested types and partial classes, and finds what they override.

Members are stored under keys such as `Run()` for a method and ``Box`1`` for a type. A part is one declaration of a
partial class.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from graphmind.languages.csharp.resolve.namespaces import NamespaceRules
from graphmind.languages.nominal.resolve.values import has_flag, is_interface
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import is_method_key, is_type_key, method_key, name_in_key, type_key
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many_candidates, shortlist_by_name
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Type,
    TypeParameter,
    Value,
    Variable,
    substitute,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS, Flag


class MemberRules(NamespaceRules):
    # Members.

    def lookup_keys(self, key: str) -> tuple[str, ...]:
        if is_method_key(key):
            return key, name_in_key(key)
        return (key,) if is_type_key(key) else (key, method_key(key), type_key(key))

    def merge_declarations(self, values: Sequence[Value]) -> Value:
        if not isinstance(values[-1], Function | Variable):
            return union(values)  # The same type is declared in several branches of an `#if`.
        # A declared field or property hides a primary constructor's parameter of the same name, which comes earlier.
        return values[-1] if isinstance(values[-1], Variable) else super().merge_declarations(values)

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        # A class does not inherit members from its interfaces. The standard library's interfaces are an exception,
        # because graphmind's bundled declarations of the standard classes do not repeat the interfaces' members.
        is_workspace_type = isinstance(ancestor, Instance) and not ancestor.symbol.unit.external
        if is_workspace_type and is_interface(ancestor) and class_.definition.kind != "interface":
            return None
        member = super().own_member(class_, ancestor, name)
        if isinstance(member, Function) and len(member.bindings) > MAX_LINEAR_SCAN:
            # `bindings` maps type parameters to types. It also gains an entry for every part that declares an overload.
            # No signature uses those entries, so they are dropped when there are many.
            type_bindings = [
                (symbol, value) for symbol, value in member.bindings[:-1] if symbol.definition.kind not in CLASS_KINDS
            ]
            return replace(member, bindings=(*type_bindings, member.bindings[-1]))
        return member

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        # By convention, an external type named like `IDisposable` is an interface, from which a class inherits nothing.
        type_name = ancestor.name.rpartition(".")[2] if isinstance(ancestor, External) else ""
        is_named_like_interface = type_name[:1] == "I" and type_name[1:2].isupper()
        return super().may_have_unlisted_member(ancestor, name) and not is_named_like_interface

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        member = super().missing_member(instance, name, receiver)
        if member is None and is_interface(instance):
            extends_external = any(isinstance(ancestor, External) for ancestor in self.ancestors(instance.symbol))
            return ExternalMember(UNKNOWN, receiver) if extends_external else None
        return member

    def is_accessible(self, member: Symbol, scope: Symbol) -> bool:
        if has_flag(member, Flag.PRIVATE) and member.definition.kind != "function":
            owner = self.parent(member)
            if owner is None:
                return True
            class_ = self.class_parts(owner)[0]
            return any(self.class_parts(enclosing)[0] is class_ for enclosing in self.enclosing_scopes(scope))
        return not has_flag(member, keys.PROTECTED) or self.is_in_subclass(scope, member)

    # Nested types. A nested type's own type parameters are followed by those of the enclosing types.

    def type_parameters(self, symbol: Symbol) -> Sequence[Symbol]:
        own = super().type_parameters(symbol)
        outer = self.parent(symbol) if symbol.definition.kind in CLASS_KINDS else None
        return [*own, *self.type_parameters(outer)] if outer and outer.definition.kind in CLASS_KINDS else own

    def apply_type_arguments(self, generic: Value, arguments: tuple[Value, ...]) -> Value:
        if isinstance(generic, Instance) and len(generic.arguments) < len(self.type_parameters(generic.symbol)):
            return Instance(generic.symbol, (*arguments, *generic.arguments))
        return super().apply_type_arguments(generic, arguments)

    def member_type(self, class_: Symbol, key: str) -> Value | None:
        nested = super().member_type(class_, key)
        if isinstance(nested, Type) and isinstance(nested.of, Instance) and nested.of.arguments:
            outer = self.parent(nested.of.symbol)
            if outer and (as_outer := self.as_ancestor(self.self_instance(class_), self.class_parts(outer)[0])):
                return Type(Instance(nested.of.symbol, as_outer.arguments))
        return nested

    def static_member(self, type_: Type, name: str) -> Value | None:
        member = super().static_member(type_, name)
        if is_type_key(name) and isinstance(member, Type) and isinstance(type_.of, Instance):
            return substitute(member, self.type_arguments_of(type_.of))
        return member

    # Partial classes.

    def class_parts(self, class_: Symbol) -> Sequence[Symbol]:
        """Returns the parts of a class. The first part stands for the whole class, and a plain class has only one."""
        if not has_flag(class_, keys.PARTIAL):
            return (class_,)

        def collect() -> Sequence[Symbol]:
            definition = class_.definition
            outer = self.parent(class_)
            key = type_key(definition.name, len(definition.type_parameters))
            if outer is not None and outer.definition.kind in CLASS_KINDS:
                namespace = ""
                key = keys.nested_part_key(key)
                outer_class = self.class_parts(outer)[0]
            else:
                namespace = self.namespace_of(class_)
                outer_class = None
            declarations = self.declarations(namespace, key)
            classes = memoize_if_many_candidates(
                self.project,
                ("partial", namespace, key),
                len(declarations),
                lambda: self._partial_classes(declarations),
            )
            return classes.get((self.project_of(class_.unit), outer_class)) or [class_]

        return self.memoize(("parts", class_), collect, (class_,))

    def _partial_classes(self, declarations: Sequence[Symbol]) -> dict[tuple[str, Symbol | None], list[Symbol]]:
        """Groups the partial declarations of one name into classes, by project and by enclosing class."""
        classes: dict[tuple[str, Symbol | None], list[Symbol]] = {}
        # The first part stands for the class. Parts with more bases sort first. Ties go to the shorter path, so
        # that `Form.cs` comes before `Form.Designer.cs`.
        for part in sorted(declarations, key=lambda part: (-len(part.definition.bases), len(part.unit.path))):
            if has_flag(part, keys.PARTIAL):
                outer = self.parent(part)
                outer_class = self.class_parts(outer)[0] if outer and outer.definition.kind in CLASS_KINDS else None
                classes.setdefault((self.project_of(part.unit), outer_class), []).append(part)
        return classes

    def parts_declaring(self, class_: Symbol, name: str) -> Sequence[Symbol]:
        parts = self.class_parts(class_)
        if len(parts) == 1:
            return parts
        return shortlist_by_name(self.project, ("parts", parts[0]), parts, self.member_names, *self.lookup_keys(name))

    def ancestors(self, class_: Symbol) -> tuple[Value, ...]:
        first_part = self.class_parts(class_)[0]
        if first_part is class_:
            return super().ancestors(class_)
        # The parts share their ancestors, but each has its own copy of the type parameters.
        renamed = dict(
            zip(self.type_parameters(first_part), map(TypeParameter, self.type_parameters(class_)), strict=False)
        )
        if not renamed:
            return self.ancestors(first_part)
        return tuple([substitute(ancestor, renamed) for ancestor in self.ancestors(first_part)])

    def symbol_value(self, symbol: Symbol) -> Value:
        if symbol.definition.kind not in CLASS_KINDS:
            return super().symbol_value(symbol)
        own = self.self_instance(symbol)
        return Type(Instance(own.symbol, own.arguments[len(symbol.definition.type_parameters) :]))

    def self_instance(self, class_: Symbol) -> Instance:
        return Instance(self.class_parts(class_)[0], super().self_instance(class_).arguments)

    def bases(self, class_: Symbol) -> list[Value]:
        bases = super().bases(class_)
        if len(parts := self.class_parts(class_)) > 1 and self.type_parameters(class_):
            own = [TypeParameter(parameter) for parameter in self.type_parameters(class_)]
            renamed: dict[Symbol, Value] = {}
            for part in parts:
                renamed.update(zip(self.type_parameters(part), own, strict=False))
            bases = [substitute(base, renamed) for base in bases]
        return bases

    def superclass(self, class_: Symbol) -> Value:
        for base in self.bases(class_):
            is_external_interface = isinstance(base, External) and not self.may_have_unlisted_member(base, "")
            if not is_external_interface and not is_interface(base):
                return base
        return UNKNOWN

    # Overrides and interface implementations.

    def implicit_edges(self, unit: SourceUnit) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        for part in unit.symbols:
            if part.definition.kind in CLASS_KINDS:
                class_ = self.class_parts(part)[0]
                ancestors = [base for base in self.ancestors(class_)[1:] if isinstance(base, Instance)]
                ancestors = [base for base in ancestors if not base.symbol.unit.external]
                if ancestors:
                    yield from self._override_edges(part, class_, ancestors)
                if part is not class_:
                    for base in [self.evaluate(unit, expr) for expr in part.definition.bases]:
                        if isinstance(base, Instance):
                            yield "implements" if is_interface(base) else "extends", class_, base.symbol, None

    def _override_edges(
        self, part: Symbol, class_: Symbol, ancestors: list[Instance]
    ) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        """Yields an `overrides` edge from each member of a part to every member that it overrides or implements."""
        # A member that the class inherits may implement an interface that the class adds.
        inherited_parts: list[Symbol] = []
        for ancestor in ancestors:
            if not is_interface(ancestor):
                inherited_parts += self.class_parts(ancestor.symbol)
        owners = [part, *inherited_parts] if len(part.definition.bases) > 1 else [part]
        for owner in owners:
            for stored_key in self.member_names(owner):
                key = stored_key.removeprefix(keys.explicit_implementation_key(""))
                if key == self.constructor_name:
                    continue
                for member in _overridable_symbols(self.declared_member(owner, stored_key)):
                    for ancestor in self._overridable_ancestors(
                        member, owner, ancestors, is_inherited=owner is not part
                    ):
                        declared = super().own_member(class_, ancestor, key)
                        overridden: Sequence[Symbol]
                        if isinstance(declared, Function):
                            overridden = self.overridden_overloads(member, declared)
                        else:
                            overridden = _overridable_symbols(declared)
                        yield from (("overrides", member, target, class_) for target in overridden)

    def _overridable_ancestors(
        self, member: Symbol, owner: Symbol, ancestors: list[Instance], *, is_inherited: bool
    ) -> Iterator[Instance]:
        """Yields the ancestors whose members this member can override or implement."""
        # An explicit interface implementation names its interface, which is stored as the member's base.
        explicit_interfaces = [self.evaluate(member.unit, expr) for expr in member.definition.bases]
        for ancestor in ancestors:
            if is_inherited and self.as_ancestor(self.self_instance(owner), ancestor.symbol):
                continue
            if explicit_interfaces:
                can_override = (
                    isinstance(explicit_interfaces[0], Instance) and explicit_interfaces[0].symbol is ancestor.symbol
                )
            elif is_interface(ancestor):
                can_override = not has_flag(member, Flag.PRIVATE | keys.PROTECTED)
            else:
                can_override = not is_inherited and has_flag(member, keys.OVERRIDE)
            if can_override:
                yield ancestor


def _overridable_symbols(member: Value | None) -> Sequence[Symbol]:
    if isinstance(member, Variable) and member.symbol.definition.kind == "property":
        return (member.symbol,)
    return member.symbols if isinstance(member, Function) else ()
