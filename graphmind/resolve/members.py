"""Works out the ancestors of classes, and looks up members on values, as in `owner.name`.

A stub is a file bundled with graphmind that declares part of a language's standard library.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import replace

from graphmind.resolve.candidates import ANY_SHAPE, Shape, names_shape, shortlist
from graphmind.resolve.names import NameEvaluator
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NEVER,
    NULL,
    UNKNOWN,
    Bindings,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Module,
    Package,
    Record,
    Signature,
    Super,
    Tuple,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
    merged,
    options,
    substitute,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS, TYPE_PARAMETER

# A class inherits from at most this many ancestors, which bounds the work on generated hierarchies.
MAX_ANCESTORS = 200
# A record (an object literal) with up to this many fields is scanned, because indexing its fields would cost more.
_MAX_SCANNED_FIELDS = 32

# A module's member has this value inside an import cycle, so that the cycle adds nothing to what the name means.
_IN_CYCLE: Value | None = NEVER
# `upper_bound` follows at most this many bounds (`T extends U`, `U extends V`), so that it stops on a cycle.
_MAX_BOUND_CHAIN = 8


class MemberEvaluator(NameEvaluator):
    # If true, a class's overloads add to the inherited ones. Otherwise they hide the inherited overloads.
    inherits_overloads: ClassVar[bool] = False
    # If true, everything has a declared type, so what external code returns is external too.
    statically_typed: ClassVar[bool] = False
    # Tuples get their members from this class of the standard library.
    tuple_class: ClassVar[str] = ""

    # Inheritance.

    def class_parts(self, class_: Symbol) -> Sequence[Symbol]:
        """Return the definitions that make up a class. Some languages let one be written in several places."""
        return (class_,)

    def parts_declaring(self, class_: Symbol, name: str) -> Sequence[Symbol]:
        """Return the parts of a class that may declare a name. A language filters the parts only to save time."""
        return self.class_parts(class_)

    def type_parameters(self, symbol: Symbol) -> Sequence[Symbol]:
        positions = symbol.definition.type_parameters
        return [self.symbol(symbol.unit, position) for position in positions] if positions else ()

    def self_instance(self, class_: Symbol) -> Instance:
        """Return the type of `self` inside a class. For `class Box<T>`, that is `Box<T>`."""
        return Instance(class_, tuple(map(TypeParameter, self.type_parameters(class_))))

    def bases(self, class_: Symbol) -> list[Value]:
        """Return the direct bases, in terms of the class's own type parameters."""
        return [self.evaluate(part.unit, base) for part in self.class_parts(class_) for base in part.definition.bases]

    def ancestors(self, class_: Symbol) -> tuple[Value, ...]:
        """Return the class and all its ancestors, in the order in which members are looked up."""

        def compute() -> tuple[Value, ...]:
            chains: list[list[Value]] = []
            for base in self.bases(class_):
                for part in base.parts if type(base) is Merged else options(base):
                    part = self.boxed(part)
                    chains.append(self.instance_ancestors(part) if isinstance(part, Instance) else [part])
            inherited = [ancestor for ancestor in self.linearise(chains) if ancestor_key(ancestor) is not class_]
            return (self.self_instance(class_), *inherited[:MAX_ANCESTORS])

        return self.memoize(("ancestors", class_), compute, (Instance(class_),))

    def instance_ancestors(self, instance: Instance) -> list[Value]:
        """Return the ancestors of an instance's class, with its type arguments filled in."""
        ancestors, bindings = self.ancestors(instance.symbol), self.type_arguments_of(instance)
        return [substitute(ancestor, bindings) for ancestor in ancestors] if bindings else list(ancestors)

    def linearise(self, chains: list[list[Value]]) -> list[Value]:
        """Merge the ancestor chains of the bases depth first, with a shared ancestor after all its subclasses."""
        reversed_order = {
            ancestor_key(ancestor): ancestor for chain in reversed(chains) for ancestor in reversed(chain)
        }
        return list(reversed(reversed_order.values()))

    def type_arguments_of(self, instance: Instance, part: Symbol | None = None) -> dict[Symbol, Value]:
        """Map the type parameters of an instance's class, or of one part of it, to the instance's arguments."""
        arguments = instance.arguments
        parameters = self.type_parameters(part or instance.symbol)
        if not parameters:
            return {}
        return {
            parameter: arguments[position] if position < len(arguments) else self.default_type_argument(parameter)
            for position, parameter in enumerate(parameters)
        }

    def default_type_argument(self, parameter: Symbol) -> Value:
        """Return the type that a type parameter stands for when no argument is given for it."""
        if parameter.definition.kind != TYPE_PARAMETER:
            return Instance(parameter)
        return self.type_of(parameter) if parameter.definition.type or self.inferred_expression(parameter) else UNKNOWN

    def upper_bound(self, value: Value) -> Value:
        """Replace a type parameter by its bound. Any other value is returned as it is."""
        for _ in range(_MAX_BOUND_CHAIN):
            if type(value) is not TypeParameter:
                return value
            symbol = value.symbol
            if symbol.definition.kind in CLASS_KINDS:
                return self.self_instance(symbol)
            value = self.type_of(symbol) if symbol.definition.type else UNKNOWN
        return UNKNOWN

    def boxed(self, value: Value) -> Value:
        """Convert a tuple or a type parameter to an instance of a class, so that its members can be looked up."""
        if type(value) is Tuple:
            return self.builtin_instance(self.tuple_class, union(value.items))
        return self.upper_bound(value)

    def builtin_instance(self, name: str, *arguments: Value) -> Value:
        class_ = self.builtin(name)
        if type(class_) is Merged:
            class_ = class_.parts[0]
        if type(class_) is Type and isinstance(class_.of, Instance):
            return Instance(class_.of.symbol, arguments)
        return External("", arguments)

    def as_ancestor(self, value: Value, class_: Symbol) -> Instance | None:
        """Return the value as an instance of `class_`, or None if it does not inherit from that class."""
        value = self.boxed(value)
        if isinstance(value, Instance):
            if value.symbol is class_:
                return value
            for ancestor in self.ancestors(value.symbol):
                if isinstance(ancestor, Instance) and ancestor.symbol is class_:
                    upcast = substitute(ancestor, self.type_arguments_of(value))
                    return upcast if isinstance(upcast, Instance) else None
        return None

    def is_subtype(self, value: Value, other: Value) -> bool:
        """Say whether `value` is certainly of the type `other`."""
        if type(other) is Union:
            return any([self.is_subtype(value, option) for option in other.options])  # noqa: C419
        if isinstance(other, Instance):
            return self.as_ancestor(value, other.symbol) is not None
        if type(other) is Type:
            return type(value) is Type and self.is_subtype(value.of, other.of)
        if isinstance(other, Signature):
            return isinstance(value, Signature | Function)
        if isinstance(other, External):
            return isinstance(value, External) and bool(other.name) and value.name == other.name
        return value == other and value is not UNKNOWN

    def fields_in_subclasses(self, class_: Symbol, key: str) -> Sequence[Symbol]:
        """Return the fields that any file has published under `key` and that belong to a class or its subclasses."""

        def collect() -> dict[object, list[Symbol]]:
            by_ancestor: dict[object, list[Symbol]] = {}
            for field in self.published_values(key):
                if type(field) is Variable and (parent := self.parent(field.symbol)):
                    owner = self.symbol_value(parent)
                    declaring_class = (
                        owner.of.symbol if type(owner) is Type and isinstance(owner.of, Instance) else parent
                    )
                    for ancestor in self.ancestors(declaring_class):
                        by_ancestor.setdefault(ancestor_key(ancestor), []).append(field.symbol)
            return by_ancestor

        in_cycle: dict[object, list[Symbol]] = {}
        return self.memoize(("fields", key), collect, in_cycle).get(class_, ())

    # Members.

    def member(self, owner: Value, name: str) -> Value:
        """Return the member `name` of a value, or UNKNOWN if the value has no such member."""
        if owner is NEVER:
            return NEVER
        return self.find_member(owner, name) or UNKNOWN

    def find_member(self, owner: Value, name: str, receiver: Value | None = None) -> Value | None:
        """Return a member of a value, or None if the value is known and has no such member."""
        if owner is UNKNOWN:
            return UNKNOWN
        if isinstance(owner, Instance):
            return self.instance_member(owner, name, receiver or owner)
        match owner:
            case TypeParameter() | Tuple():
                return self.find_member(self.boxed(owner), name, receiver or owner)
            case Module():
                return self.memoize((owner.symbol, name), lambda: self.module_member(owner.symbol, name), _IN_CYCLE)
            case Type():
                return self.static_member(owner, name)
            case External():
                return self.external_member(owner, name)
            case Super():
                return self.super_member(owner.symbol, name)
            case Package():
                return self.memoize((owner, name), lambda: self.package_member(owner, name), None)
            case Union():
                # An option without the member cannot be the actual value, or the code would fail.
                members = [self.find_member(option, name) for option in owner.options]
                return union([member for member in members if member is not None]) if any(members) else None
            case Merged():
                members = [self.find_member(part, name, receiver) for part in owner.parts]
                return min(filter(None, members), key=_uncertainty_rank, default=None)
            case Record():
                return self.record_member(owner, name)
            case Function() | Signature():
                return self.function_member(owner, name)
        return None if owner is NULL or owner is NEVER else UNKNOWN

    def instance_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        class_ = instance.symbol
        member = self.memoize((class_, name), lambda: self.inherited_member(class_, self.ancestors(class_), name), None)
        if member is None:
            return self.missing_member(instance, name, receiver)
        self_type = receiver.of if type(receiver) is Type else receiver
        bindings = self.type_arguments_of(instance)
        through_self = not bindings and type(receiver) is TypeParameter and receiver.symbol is class_
        if through_self and isinstance(member, (Function, Variable)) and len(member.bindings) == 1:
            return member  # The cached member is already bound to `self` of this class.
        bindings[class_] = self_type
        member = substitute(member, bindings)
        return with_receiver(member, receiver) if self_type is not receiver else member

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        """Return the first member of that name among the ancestors, in terms of the class's type parameters."""
        overloads: list[Value] = []
        for ancestor in ancestors:
            if (value := self.own_member(class_, ancestor, name)) is not None:
                if not (self.inherits_overloads and isinstance(value, Function)):
                    return merged(overloads) if overloads else value
                overloads.append(value)
        return merged(overloads) if overloads else None

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        """Return the member that `ancestor` itself declares under a name, with the type arguments of `class_`."""
        if type(ancestor) is Record:
            return self.record_member(ancestor, name)
        if not isinstance(ancestor, Instance):
            return None
        members = []
        for part in self.parts_declaring(ancestor.symbol, name):
            if (value := self.declared_member(part, name)) is not None:
                self_type = TypeParameter(class_)
                bindings = {**self.type_arguments_of(ancestor, part), part: self_type}
                members.append(bind_member(value, tuple(bindings.items()), self_type))
        return merged(members) if members else None

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        """Return what a member may be if no ancestor declares it: external, unknown, or None if it cannot exist."""
        ancestors = self.ancestors(instance.symbol)
        for ancestor in ancestors:
            if ancestor is UNKNOWN or ancestor is NEVER:
                return UNKNOWN
        if any(self.may_have_unlisted_member(ancestor, name) for ancestor in ancestors):
            stays_external = self.statically_typed and all(
                is_fully_external(ancestor) for ancestor in self.instance_ancestors(instance)
            )
            return ExternalMember(EXTERNAL if stays_external else UNKNOWN, receiver)
        return None

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        """Say whether an ancestor may have undeclared members. An external class may, because stubs are incomplete."""
        return isinstance(ancestor, External) or (isinstance(ancestor, Instance) and ancestor.symbol.unit.external)

    def static_member(self, type_: Type, name: str) -> Value | None:
        if isinstance(type_.of, Union):
            return self.find_member(union([Type(option) for option in type_.of.options]), name)
        return self.find_member(type_.of, name, type_)

    def super_member(self, class_: Symbol, name: str) -> Value | None:
        member = self.inherited_member(class_, self.ancestors(class_)[1:], name)
        if member is None:
            member = self.missing_member(self.self_instance(class_), name, TypeParameter(class_))
        if type(member) is ExternalMember:
            return ExternalMember(member.value)
        return replace(member, direct=True) if isinstance(member, Function) else member

    def external_member(self, owner: External, name: str) -> Value | None:
        return ExternalMember(EXTERNAL if self.statically_typed and is_fully_external(owner) else UNKNOWN)

    def function_member(self, function: Function | Signature, name: str) -> Value | None:
        return None

    def spread_shape(self, source: Value) -> Shape:
        """Return the names that `{...source}` may add to an object literal, as a `Shape` (see candidates.py)."""
        return ANY_SHAPE

    def record_member(self, record: Record, name: str) -> Value | None:
        unit = record.unit
        _, names, exprs = unit.expressions[record.expr]

        def shape_of(position: int) -> Shape:
            key = names[position]
            return self.spread_shape(self.evaluate(unit, exprs[position])) if key == "..." else names_shape([key])

        def compute() -> Value | None:
            positions: Sequence[int] = range(len(names))
            if len(names) > _MAX_SCANNED_FIELDS:
                index_key = ("record", unit, record.expr)
                positions = shortlist(self.project, index_key, positions, shape_of, lambda: names_shape([name]))
            # Later fields replace earlier ones, and "..." spreads another value's fields.
            for position in reversed(positions):
                key, expr = names[position], exprs[position]
                if key == name:
                    return self.resolve_reference(unit, expr)
                if key == "...":
                    spread = self.find_member(self.evaluate(unit, expr), name)
                    if spread not in (None, UNKNOWN):
                        return spread
            return UNKNOWN if "..." in names else None

        member = self.memoize((unit, record.expr, name), compute, None)
        if member is not None:
            for bindings in record.bindings:
                member = add_bindings(member, bindings)
        return member


def ancestor_key(value: Value) -> object:
    """Return a key that is equal for two ancestors of the same class, whatever their type arguments."""
    return value.symbol if isinstance(value, Instance) else value


def is_fully_external(value: Value) -> bool:
    """Say whether a value and all its type arguments are external. Such a value cannot lead to workspace code."""
    if isinstance(value, External) or (isinstance(value, Instance) and value.symbol.unit.external):
        return all(is_fully_external(argument) for argument in value.arguments)
    return value is NULL


def bind_member(value: Value, bindings: Bindings, receiver: Value) -> Value:
    """Return a member with the receiver that it was reached through, and that receiver's type arguments."""
    if isinstance(value, (Function, Variable)):
        return replace(value, bindings=bindings, receiver=receiver)
    if type(value) is Union:
        return union([bind_member(option, bindings, receiver) for option in value.options])
    if type(value) is Merged:
        return Merged(tuple([bind_member(part, bindings, receiver) for part in value.parts]))
    return value


def with_receiver(value: Value, receiver: Value) -> Value:
    return replace(value, receiver=receiver) if isinstance(value, Function | Variable) else value


def add_bindings(value: Value, bindings: Bindings) -> Value:
    """Substitute type arguments in a value. A function or variable also stores them, to apply when it is used."""
    value = substitute(value, dict(bindings))
    if isinstance(value, Function | Variable):
        return replace(value, bindings=tuple({**dict(bindings), **dict(value.bindings)}.items()))
    return value


def _uncertainty_rank(value: Value) -> int:
    """Return 0 for a member in the workspace, 1 for an external member, and 2 for an unknown member."""
    if value is UNKNOWN:
        return 2
    return 1 if isinstance(value, ExternalMember | External) else 0
