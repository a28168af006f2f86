"""Finds Java and C# classes by their qualified names, and their members through inheritance.

A key is a name with its kind marked, such as `spin()` for a method (see `nominal/syntax/keys.py`). A stub is a bundled
file that declares part of the standard library, without bodies. A shape is a rough summary of a type or a name, used to
rule out candidates cheaply (see `resolve/candidates.py`).
"""

from __future__ import annotations

import posixpath
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import ClassVar

from msgspec.structs import replace

from graphmind.languages.nominal.resolve.values import (
    WILDCARD,
    BuiltinType,
    has_flag,
    is_interface,
    member_symbols,
    short_name,
    unwrap,
)
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import is_method_key, is_type_key, name_in_key, qualified, type_key
from graphmind.resolve.candidates import ANY_SHAPE, Shape, sequence_shape, shortlist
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
    merged,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS, Flag


class ClassRules(Evaluator):
    implicit_receiver = inherits_overloads = statically_typed = overloading = True
    constructor_name = keys.CONSTRUCTOR

    # This pair is the language's folder in `grammars/` and its file extension, such as `("java", ".java")`. The
    # folder's `stdlib/` has one stub for each namespace.
    library: ClassVar[tuple[str, str]]
    core_namespace: ClassVar[str]  # This namespace, such as `java.lang`, holds `Object` and `String`.
    array_class: ClassVar[str]  # This class of the stubs supplies the members of arrays.
    # This maps each primitive type to the class that supplies its members, such as `int` to `Integer`.
    boxes: ClassVar[dict[str, str]]

    # Namespaces.

    def declarations(self, namespace: str, key: str, path_prefix: str = "") -> tuple[Symbol, ...]:
        """Returns the declarations of a key in the files under a path prefix, or else in the stubs."""
        qualified_key = qualified(namespace, key)
        language, extension = self.library

        def collect() -> tuple[Symbol, ...]:
            paths = self.project.publishers(qualified_key)
            paths = paths[bisect_left(paths, path_prefix) : bisect_left(paths, path_prefix + chr(sys.maxunicode))]
            units = [self.project.unit(path) for path in paths if path.lower().endswith(extension)]
            units = units or [self.project.library(language, namespace + extension)]
            symbols = []
            for unit in filter(None, units):
                symbols += [self.symbol(unit, unit.expressions[expr][1]) for expr in unit.published(qualified_key)]
            return tuple(symbols)

        return self.memoize((language, qualified_key, path_prefix), collect, ())

    def find_type(self, namespace: str, key: str, origin: str) -> Value | None:
        """Finds a top-level type. If several files declare the type, the files nearest to the path `origin` win."""
        paths = self.project.publishers(qualified(namespace, key))
        path_prefix = ""
        if len(paths) > 1:
            position = bisect_left(paths, origin)
            neighbours = paths[max(position - 1, 0) : position + 1]
            common_path = max((posixpath.commonpath([origin, path]) for path in neighbours), key=len)
            path_prefix = common_path if common_path in (origin, "") else f"{common_path}/"
        symbols = self.declarations(namespace, key, path_prefix) or self.declarations(namespace, key)
        return union([self.symbol_value(symbol) for symbol in symbols]) if symbols else None

    def import_module(self, unit: SourceUnit, specifier: str) -> Value:
        return Package(specifier, unit.path.lstrip("/"))

    def builtin(self, name: str) -> Value | None:
        namespace, _, key = name.rpartition(".")
        symbols = self.declarations(namespace or self.core_namespace, key if is_type_key(key) else type_key(key))
        return self.symbol_value(symbols[0]) if symbols else None

    def is_builtin(self, value: Value, *names: str) -> bool:
        """Returns whether a value is an instance of one of these classes of the core namespace."""
        if not isinstance(value, Instance) or value.symbol.definition.name not in names:
            return False
        name = value.symbol.definition.name
        parameter_count = len(value.symbol.definition.type_parameters)
        possible_keys = (type_key(name, arity) for arity in (0, parameter_count))
        return any(value.symbol in self.declarations(self.core_namespace, key) for key in possible_keys)

    def is_object(self, value: Value) -> bool:
        return self.is_builtin(value, "Object")

    def enclosing_scopes(self, symbol: Symbol | None) -> Iterator[Symbol]:
        """Yields a definition and then each definition that encloses it, the innermost first."""
        while symbol is not None:
            yield symbol
            symbol = self.parent(symbol)

    def namespace_of(self, symbol: Symbol) -> str:
        scopes = self.enclosing_scopes(symbol)
        return next((scope.definition.name for scope in scopes if scope.definition.kind == "namespace"), "")

    # Names.

    def lookup_keys(self, key: str) -> tuple[str, ...]:
        """Returns the member keys under which a name is looked up, in order."""
        return (key,) if is_method_key(key) or is_type_key(key) else (key, type_key(key))

    def declared_member(self, container: Symbol, name: str) -> Value | None:
        for key in self.lookup_keys(name):
            if (member := super().declared_member(container, key)) is not None:
                return member
        return None

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        """Looks up a simple name in the enclosing classes and namespaces, from the innermost outwards."""
        unseen_member: Value | None = None
        for enclosing in self.enclosing_scopes(scope):
            if enclosing.definition.kind in CLASS_KINDS:
                member = self.class_member(enclosing, name)
                if isinstance(member, ExternalMember) or member is UNKNOWN:
                    # An external or unknown base class may have this member. A declaration in an outer scope is more
                    # likely to be meant, so the search goes on.
                    unseen_member = unseen_member or member
                    continue
            elif enclosing.definition.kind == "namespace":
                member = self.namespace_member(enclosing, name)
            else:
                continue
            if member is not None:
                return member
        return self.undeclared_name(scope, name, unseen_member)

    def class_member(self, class_: Symbol, key: str) -> Value | None:
        """Looks up a simple name in a class. An inaccessible member of a base class does not shadow outer names."""
        if is_type_key(key):
            return self.member_type(class_, key)
        member = self.find_member(TypeParameter(class_), key)
        symbols = member_symbols(member)
        return None if symbols and not any(self.is_accessible(symbol, class_) for symbol in symbols) else member

    def namespace_member(self, namespace: Symbol, key: str) -> Value | None:
        """Looks up a simple name in a namespace declaration and its imports."""
        raise NotImplementedError

    def undeclared_name(self, scope: Symbol, key: str, unseen_member: Value | None) -> Value:
        """Returns the value of a name with no known declaration.

        `unseen_member` is the member that an external or unknown base class may supply, if there is such a base.
        """
        raise NotImplementedError

    def is_accessible(self, member: Symbol, scope: Symbol) -> bool:
        raise NotImplementedError

    def is_in_subclass(self, scope: Symbol, member: Symbol) -> bool:
        """Returns whether a scope lies in a class that declares or inherits the member."""
        owner = self.parent(member)
        classes = [enclosing for enclosing in self.enclosing_scopes(scope) if enclosing.definition.kind in CLASS_KINDS]
        if owner is None:
            return False
        declaring_class = self.self_instance(owner).symbol
        return any(self.as_ancestor(self.self_instance(class_), declaring_class) for class_ in classes)

    def static_members(self, owners: Sequence[Value], key: str) -> Value | None:
        """Returns the member that static imports of these classes provide under a key.

        If one of the classes is external, the result allows for overloads that are not known.
        """
        members = [self.find_member(owner, key) for owner in owners if isinstance(owner, Type | Union)]
        known = [
            member
            for member in filter(None, members)
            if member is not UNKNOWN and not isinstance(member, ExternalMember)
        ]
        if not known or not isinstance(known[0], Function):
            return next(iter(known), None)
        return merged([*known, *(ExternalMember() for owner in owners if isinstance(owner, External))])

    # Members.

    def member_type(self, class_: Symbol, key: str) -> Value | None:
        """Finds a nested type that a class declares or inherits."""

        def declared(owner: Symbol) -> Value | None:
            parts = self.parts_declaring(owner, key)
            return next(filter(None, [self.declared_member(part, key) for part in parts]), None)

        def inherited() -> Value | None:
            for ancestor in self.ancestors(class_)[1:]:
                if isinstance(ancestor, Instance) and (nested := declared(ancestor.symbol)):
                    instance = nested.of if isinstance(nested, Type) else None
                    if not (isinstance(instance, Instance) and has_flag(instance.symbol, Flag.PRIVATE)):
                        return nested
            return None

        # The class's own nested types are checked before its ancestors are resolved, because its base list may name
        # those nested types.
        return declared(class_) or self.memoize((class_, key), inherited, None)

    def static_member(self, type_: Type, name: str) -> Value | None:
        if is_type_key(name) and isinstance(type_.of, Instance):
            external = External(f"{type_.of.symbol.definition.name}.{name_in_key(name)}")
            return self.member_type(type_.of.symbol, name) or external
        return super().static_member(type_, name)

    def superclass(self, class_: Symbol) -> Value:
        return next((base for base in self.bases(class_) if not is_interface(base)), UNKNOWN)

    def super_member(self, class_: Symbol, name: str) -> Value | None:
        return self.non_virtual_member(self.superclass(class_), name)

    def non_virtual_member(self, base: Value, name: str) -> Value | None:
        """Finds a member of a base type for a call through `super` or `base`, which no override can intercept."""
        member = self.find_member(base, name)
        if isinstance(member, ExternalMember):
            return ExternalMember(member.value)
        return replace(member, direct=True) if isinstance(member, Function) else member

    def external_member(self, owner: External, name: str) -> Value | None:
        if isinstance(owner, BuiltinType):
            boxed = self.boxed(owner)
            return self.find_member(boxed, name) if isinstance(boxed, Instance) else ExternalMember()
        if is_type_key(name):
            return External(qualified(owner.name, name_in_key(name)))
        object_class = self.builtin_instance("Object")
        object_member = self.declared_member(object_class.symbol, name) if isinstance(object_class, Instance) else None
        if isinstance(object_member, Function):
            return ExternalMember(object_member)
        return super().external_member(owner, name)

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        member = super().inherited_member(class_, ancestors, name)
        if not isinstance(member, Function) or len(member.symbols) == 1:
            return member
        owners = [self.class_parts(self.parent(symbol) or symbol)[0] for symbol in member.symbols]
        if len(set(owners)) == 1:
            return member
        # A method hides the methods that it overrides.
        nearest_owner: dict[tuple[object, ...], Symbol] = {}
        not_overridden = []
        for owner, symbol in zip(owners, member.symbols, strict=True):
            if nearest_owner.setdefault(self.override_signature(member, symbol), owner) is owner:
                not_overridden.append(symbol)
        return replace(member, symbols=tuple(not_overridden))

    def override_signature(self, function: Function, symbol: Symbol) -> tuple[object, ...]:
        """Returns a value that is equal for two methods if one method would override the other."""
        raise NotImplementedError

    def same_parameters(self, method: Symbol, inherited: Function, symbol: Symbol) -> bool:
        """Returns whether `method` can override the inherited overload `symbol`, judging by their parameters."""
        if has_flag(symbol, Flag.STATIC | Flag.PRIVATE) or has_flag(method, Flag.STATIC):
            return False
        if len(method.definition.parameters) != len(symbol.definition.parameters):
            return False
        owner = self.parent(method)
        receiver = inherited.receiver
        as_owner = owner and receiver and self.as_ancestor(receiver, self.self_instance(owner).symbol)
        bindings = tuple(self.type_arguments_of(as_owner, owner).items()) if isinstance(as_owner, Instance) else ()
        return self.override_signature(Function((method,), bindings), method) == self.override_signature(
            inherited, symbol
        )

    def overridden_overloads(self, method: Symbol, inherited: Function) -> list[Symbol]:
        """Returns the inherited overloads that have the same parameters as `method`."""
        candidates = shortlist(
            self.project,
            ("overridable", inherited.symbols),
            inherited.symbols,
            self._parameters_shape,
            lambda: self._parameters_shape(method),
        )
        return [symbol for symbol in candidates if self.same_parameters(method, inherited, symbol)]

    def overridden_methods(self, method: Symbol, class_: Symbol, key: str) -> Iterator[Symbol]:
        for ancestor in self.ancestors(class_)[1:]:
            if isinstance(inherited := self.own_member(class_, ancestor, key), Function):
                yield from self.overridden_overloads(method, inherited)

    def _parameters_shape(self, method: Symbol) -> Shape:
        return sequence_shape(map(self.type_shape, self.parameter_types(Function((method,)), method)))

    def type_shape(self, type_: Value) -> Shape:
        """Returns a type's shape. Two types that count as equal in an override always have overlapping shapes."""
        if isinstance(type_, Instance):
            return {type_.symbol: tuple(map(self.type_shape, type_.arguments))}
        if isinstance(type_, External):
            return {short_name(type_): tuple(map(self.type_shape, type_.arguments))}
        return ANY_SHAPE

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        # The stubs of interfaces and of the implicit base classes list every member that a class can inherit.
        is_fully_listed = is_interface(ancestor) or self.is_builtin(ancestor, "Object", "Enum", "Record", "ValueType")
        return not is_fully_listed and super().may_have_unlisted_member(ancestor, name)

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        member = super().missing_member(instance, name, receiver)
        return member or (ExternalMember() if instance.symbol.unit.external else None)

    # Inheritance.

    def bases(self, class_: Symbol) -> list[Value]:
        object_class = self.builtin_instance("Object")
        if isinstance(object_class, Instance) and object_class.symbol is class_:
            return []
        return [*super().bases(class_), object_class]

    def ancestors(self, class_: Symbol) -> tuple[Value, ...]:
        def ordered() -> tuple[Value, ...]:
            own_type, *inherited = super(ClassRules, self).ancestors(class_)
            # A class looks in its superclasses before its interfaces. An interface looks in `Object` last.
            comes_last = self.is_object if is_interface(own_type) else is_interface
            return (own_type, *sorted(inherited, key=comes_last))

        return self.memoize(("ordered", class_), ordered, (Instance(class_),))

    def type_arguments_of(self, instance: Instance, part: Symbol | None = None) -> dict[Symbol, Value]:
        bindings = super().type_arguments_of(instance, part)
        for parameter, argument in bindings.items():
            if isinstance(argument, BuiltinType):
                bindings[parameter] = self.default_type_argument(parameter) if argument == WILDCARD else argument
                bindings[parameter] = unwrap(argument, keys.LOWER_BOUND) or bindings[parameter]
        return bindings

    def boxed(self, value: Value) -> Value:
        if not isinstance(value, BuiltinType):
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
        # In Java and C#, calling a class does not add an edge to its constructor. The walkers record each constructor
        # call as a separate use, so that the call can have several overloads as possible targets.
        return None
