"""Finds classes by their qualified names, and members through inheritance."""

from __future__ import annotations

import posixpath
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import ClassVar

from msgspec.structs import replace

from graphmind.languages.nominal.resolve.forms import WILDCARD, Form, has_flag, inside, is_interface, short_name
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import bare, is_method_key, is_type_key, qualified, type_key
from graphmind.resolve.candidates import (
    ANY_SHAPE,
    Shape,
    sequence_shape,
    shortlist,
)
from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Package,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
    merged,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS, Flag


class Classes(Evaluator):
    implicit_receiver = inherits_overloads = statically_typed = overloading = True
    constructor_name = keys.CONSTRUCTOR

    # The folder in `grammars/`, whose `stdlib/` has a file for each namespace; and the extension of those files.
    library: ClassVar[tuple[str, str]]
    core_namespace: ClassVar[str]
    array_class: ClassVar[str]
    # Each primitive with the class that gives it members.
    boxes: ClassVar[dict[str, str]]

    # Namespaces.

    def declarations(self, namespace: str, key: str, within: str = "") -> tuple[Symbol, ...]:
        """What is published under a key by the paths that start with `within` or, if none does, by the library."""
        full, (language, extension) = qualified(namespace, key), self.library

        def collect() -> tuple[Symbol, ...]:
            paths = self.project.publishers(full)
            paths = paths[bisect_left(paths, within) : bisect_left(paths, within + chr(sys.maxunicode))]
            units = [self.project.unit(path) for path in paths if path.lower().endswith(extension)]
            units = units or [self.project.library(language, namespace + extension)]
            listed = ((unit, expr) for unit in units if unit for expr in unit.published(full))
            return tuple([self.symbol(unit, unit.expressions[expr][1]) for unit, expr in listed])

        return self.memoize((language, full, within), collect, ())

    def type_in(self, namespace: str, key: str, origin: str) -> Value | None:
        """A top-level type. Where several modules each have one of that name, the nearest to `origin` is meant."""
        paths, within = self.project.publishers(qualified(namespace, key)), ""
        if len(paths) > 1:
            at = bisect_left(paths, origin)
            shared = max((posixpath.commonpath([origin, path]) for path in paths[max(at - 1, 0) : at + 1]), key=len)
            within = shared if shared in (origin, "") else f"{shared}/"
        found = self.declarations(namespace, key, within) or self.declarations(namespace, key)
        return union([self.symbol_value(each) for each in found]) if found else None

    def import_module(self, unit: SourceUnit, written: str) -> Value:
        return Package(written, unit.path.lstrip("/"))

    def builtin(self, name: str) -> Value | None:
        namespace, _, key = name.rpartition(".")
        found = self.declarations(namespace or self.core_namespace, key if is_type_key(key) else type_key(key))
        return self.symbol_value(found[0]) if found else None

    def is_builtin(self, value: Value, *names: str) -> bool:
        """Whether a value is of one of these classes of the core namespace."""
        if not isinstance(value, Instance) or value.symbol.definition.name not in names:
            return False
        name, count = value.symbol.definition.name, len(value.symbol.definition.type_parameters)
        return any(value.symbol in self.declarations(self.core_namespace, type_key(name, it)) for it in (0, count))

    def is_root(self, value: Value) -> bool:
        return self.is_builtin(value, "Object")

    def surroundings(self, symbol: Symbol | None) -> Iterator[Symbol]:
        while symbol is not None:
            yield symbol
            symbol = self.parent(symbol)

    def namespace_of(self, symbol: Symbol) -> str:
        return next((it.definition.name for it in self.surroundings(symbol) if it.definition.kind == "namespace"), "")

    # Names.

    def spellings(self, key: str) -> tuple[str, ...]:
        """The keys that a name may stand for, in order."""
        return (key,) if is_method_key(key) or is_type_key(key) else (key, type_key(key))

    def declared_member(self, holder: Symbol, name: str) -> Value | None:
        for key in self.spellings(name):
            if (found := super().declared_member(holder, key)) is not None:
                return found
        return None

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        unseen: Value | None = None
        for each in self.surroundings(scope):
            if each.definition.kind in CLASS_KINDS:
                found = self.class_member(each, name)
                if isinstance(found, ExternalMember) or found is UNKNOWN:
                    unseen = unseen or found
                    continue
            else:
                found = self.namespace_member(each, name) if each.definition.kind == "namespace" else None
            if found is not None:
                return found
        return self.undeclared(scope, name, unseen)

    def class_member(self, class_: Symbol, key: str) -> Value | None:
        """What a bare name means in a class. A private member of its base is not there to hide anything."""
        if is_type_key(key):
            return self.member_type(class_, key)
        found = self.find_member(TypeParameter(class_), key)
        symbols = (
            found.symbols if isinstance(found, Function) else (found.symbol,) if isinstance(found, Variable) else ()
        )
        return None if symbols and not any(self.is_visible(each, class_) for each in symbols) else found

    def namespace_member(self, namespace: Symbol, key: str) -> Value | None:
        raise NotImplementedError

    def undeclared(self, scope: Symbol, key: str, unseen: Value | None) -> Value:
        """A name that nothing in sight declares. `unseen` is what a base class out of sight would make of it."""
        raise NotImplementedError

    def is_visible(self, member: Symbol, scope: Symbol) -> bool:
        raise NotImplementedError

    def is_within(self, scope: Symbol, member: Symbol) -> bool:
        """Whether a scope lies in a class that inherits the member."""
        owner = self.parent(member)
        classes = [each for each in self.surroundings(scope) if each.definition.kind in CLASS_KINDS]
        whole = owner and self.own_instance(owner).symbol
        return whole is not None and any(self.as_ancestor(self.own_instance(each), whole) for each in classes)

    def static_members(self, owners: Sequence[Value], key: str) -> Value | None:
        """What static imports of these classes bring in. A class out of sight may add overloads."""
        found = [self.find_member(owner, key) for owner in owners if isinstance(owner, Type | Union)]
        seen = [
            each for each in found if each is not None and each is not UNKNOWN and not isinstance(each, ExternalMember)
        ]
        if not seen or not isinstance(seen[0], Function):
            return next(iter(seen), None)
        return merged([*seen, *(ExternalMember() for owner in owners if isinstance(owner, External))])

    # Members.

    def member_type(self, class_: Symbol, key: str) -> Value | None:
        def declared(holder: Symbol) -> Value | None:
            parts = self.parts_declaring(holder, key)
            return next(filter(None, [self.declared_member(part, key) for part in parts]), None)

        def inherited() -> Value | None:
            for ancestor in self.ancestors(class_)[1:]:
                if isinstance(ancestor, Instance) and (found := declared(ancestor.symbol)):
                    named = found.of if isinstance(found, Type) else None
                    if not (isinstance(named, Instance) and has_flag(named.symbol, Flag.PRIVATE)):
                        return found
            return None

        # A class's own types come first and apart, since its bases may be written in terms of them.
        return declared(class_) or self.memoize((class_, key), inherited, None)

    def static_member(self, type_: Type, name: str) -> Value | None:
        if is_type_key(name) and isinstance(type_.of, Instance):
            outside = External(f"{type_.of.symbol.definition.name}.{bare(name)}")
            return self.member_type(type_.of.symbol, name) or outside
        return super().static_member(type_, name)

    def superclass(self, class_: Symbol) -> Value:
        return next((each for each in self.bases(class_) if not is_interface(each)), UNKNOWN)

    def super_member(self, class_: Symbol, name: str) -> Value | None:
        return self.undispatched(self.superclass(class_), name)

    def undispatched(self, base: Value, name: str) -> Value | None:
        found = self.find_member(base, name)
        if isinstance(found, ExternalMember):
            return ExternalMember(found.value)
        return replace(found, direct=True) if isinstance(found, Function) else found

    def external_member(self, owner: External, name: str) -> Value | None:
        if isinstance(owner, Form):
            boxed = self.boxed(owner)
            return self.find_member(boxed, name) if isinstance(boxed, Instance) else ExternalMember()
        if is_type_key(name):
            return External(qualified(owner.name, bare(name)))
        root = self.builtin_instance("Object")
        common = self.declared_member(root.symbol, name) if isinstance(root, Instance) else None
        return ExternalMember(common) if isinstance(common, Function) else super().external_member(owner, name)

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        found = super().inherited_member(class_, ancestors, name)
        if not isinstance(found, Function) or len(found.symbols) == 1:
            return found
        owners = [self.class_parts(self.parent(symbol) or symbol)[0] for symbol in found.symbols]
        if len(set(owners)) == 1:
            return found
        # A method hides those that it overrides.
        nearest: dict[tuple[object, ...], Symbol] = {}
        pairs = zip(owners, found.symbols, strict=True)
        kept = [symbol for owner, symbol in pairs if nearest.setdefault(self.shape(found, symbol), owner) is owner]
        return replace(found, symbols=tuple(kept))

    def shape(self, function: Function, symbol: Symbol) -> tuple[object, ...]:
        """Equal for two methods if one would override the other."""
        raise NotImplementedError

    def same_parameters(self, method: Symbol, inherited: Function, symbol: Symbol) -> bool:
        if has_flag(symbol, Flag.STATIC | Flag.PRIVATE) or has_flag(method, Flag.STATIC):
            return False
        if len(method.definition.parameters) != len(symbol.definition.parameters):
            return False
        owner, receiver = self.parent(method), inherited.receiver
        seen = owner and receiver and self.as_ancestor(receiver, self.own_instance(owner).symbol)
        bindings = tuple(self.type_arguments_of(seen, owner).items()) if isinstance(seen, Instance) else ()
        return self.shape(Function((method,), bindings), method) == self.shape(inherited, symbol)

    def overridable(self, method: Symbol, inherited: Function) -> list[Symbol]:
        """Those of an ancestor's overloads that have the method's parameters."""
        similar = shortlist(
            self.project,
            ("overridable", inherited.symbols),
            inherited.symbols,
            self._parameters_shape,
            lambda: self._parameters_shape(method),
        )
        return [symbol for symbol in similar if self.same_parameters(method, inherited, symbol)]

    def overridden_methods(self, method: Symbol, class_: Symbol, key: str) -> Iterator[Symbol]:
        for ancestor in self.ancestors(class_)[1:]:
            if isinstance(inherited := self.own_member(class_, ancestor, key), Function):
                yield from self.overridable(method, inherited)

    def _parameters_shape(self, method: Symbol) -> Shape:
        return sequence_shape(map(self.type_shape, self.parameter_types(Function((method,)), method)))

    def type_shape(self, type_: Value) -> Shape:
        """Overlaps for two types that overriding takes for the same, whatever their type parameters stand for."""
        if isinstance(type_, Instance):
            return {type_.symbol: tuple(map(self.type_shape, type_.arguments))}
        if isinstance(type_, External):
            return {short_name(type_): tuple(map(self.type_shape, type_.arguments))}
        return ANY_SHAPE

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        # The descriptions of interfaces and of the implied bases leave out nothing that a class would inherit.
        closed = is_interface(ancestor) or self.is_builtin(ancestor, "Object", "Enum", "Record", "ValueType")
        return not closed and super().may_have_unlisted_member(ancestor, name)

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        found = super().missing_member(instance, name, receiver)
        return found or (ExternalMember() if instance.symbol.unit.external else None)

    # Inheritance.

    def bases(self, class_: Symbol) -> list[Value]:
        root = self.builtin_instance("Object")
        return [] if isinstance(root, Instance) and root.symbol is class_ else [*super().bases(class_), root]

    def ancestors(self, class_: Symbol) -> tuple[Value, ...]:
        def ordered() -> tuple[Value, ...]:
            own, *rest = super(Classes, self).ancestors(class_)
            # What a class inherits from classes wins over what its interfaces declare.
            last = self.is_root if is_interface(own) else is_interface
            return (own, *sorted(rest, key=last))

        return self.memoize(("ordered", class_), ordered, (Instance(class_),))

    def type_arguments_of(self, instance: Instance, part: Symbol | None = None) -> dict[Symbol, Value]:
        bound = super().type_arguments_of(instance, part)
        for parameter, given in bound.items():
            if isinstance(given, Form):
                bound[parameter] = self.default_type_argument(parameter) if given == WILDCARD else given
                bound[parameter] = inside(given, keys.LOWER_BOUND) or bound[parameter]
        return bound

    def boxed(self, value: Value) -> Value:
        if not isinstance(value, Form):
            return super().boxed(value)
        if value.name == keys.ARRAY:
            return self.builtin_instance(self.array_class, *value.arguments)
        return self.builtin_instance(self.boxes.get(value.name, "Object"))

    def as_ancestor(self, value: Value, class_: Symbol) -> Instance | None:
        value = self.upper_bound(value)
        if isinstance(value, Merged):
            return next(filter(None, [Evaluator.as_ancestor(self, part, class_) for part in value.parts]), None)
        return super().as_ancestor(value, class_)

    def constructor(self, instance: Instance) -> Function | None:
        # The adapters record a constructor as a use of its own, which stays unsure between overloads.
        return None
