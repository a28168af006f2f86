"""The resolver's second layer: inheritance, and what a name means on a value."""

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

MAX_ANCESTORS = 200
# A scan of this many fields of a record costs less than an index of them.
_FEW_FIELDS = 32

# A module that imports a name from itself adds nothing to what that name means.
_IN_CYCLE: Value | None = NEVER


class MemberEvaluator(NameEvaluator):
    # Whether a class's overloads add to those it inherits, rather than hide them.
    inherits_overloads: ClassVar[bool] = False
    # Whether everything has a declared type. If so, what external code returns is external too.
    statically_typed: ClassVar[bool] = False
    # The standard-library class that gives a tuple its members.
    tuple_class: ClassVar[str] = ""

    # Inheritance.

    def class_parts(self, class_: Symbol) -> Sequence[Symbol]:
        """The definitions that together make a class, where a language lets it be written in several places."""
        return (class_,)

    def parts_declaring(self, class_: Symbol, name: str) -> Sequence[Symbol]:
        """The parts of a class that may declare a name. Leaving the others out only saves time."""
        return self.class_parts(class_)

    def type_parameters(self, symbol: Symbol) -> Sequence[Symbol]:
        positions = symbol.definition.type_parameters
        return [self.symbol(symbol.unit, position) for position in positions] if positions else ()

    def own_instance(self, class_: Symbol) -> Instance:
        """The class as its own methods see it."""
        return Instance(class_, tuple(map(TypeParameter, self.type_parameters(class_))))

    def bases(self, class_: Symbol) -> list[Value]:
        """The direct bases, in terms of the class's own type parameters."""
        return [self.evaluate(part.unit, base) for part in self.class_parts(class_) for base in part.definition.bases]

    def ancestors(self, class_: Symbol) -> tuple[Value, ...]:
        """The class and all that it inherits from, in the order in which members are looked up."""

        def compute() -> tuple[Value, ...]:
            lines: list[list[Value]] = []
            for base in self.bases(class_):
                for part in base.parts if type(base) is Merged else options(base):
                    part = self.boxed(part)
                    lines.append(self.instance_ancestors(part) if isinstance(part, Instance) else [part])
            inherited = [each for each in self.linearise(lines) if ancestor_key(each) is not class_]
            return (self.own_instance(class_), *inherited[:MAX_ANCESTORS])

        return self.memoize(("ancestors", class_), compute, (Instance(class_),))

    def instance_ancestors(self, instance: Instance) -> list[Value]:
        """The ancestors of an instance's class, with its type arguments filled in."""
        ancestors, bound = self.ancestors(instance.symbol), self.type_arguments_of(instance)
        return [substitute(each, bound) for each in ancestors] if bound else list(ancestors)

    def linearise(self, lines: list[list[Value]]) -> list[Value]:
        """Depth first, but a shared ancestor comes after all that inherit from it."""
        last = {ancestor_key(each): each for line in reversed(lines) for each in reversed(line)}
        return list(reversed(last.values()))

    def type_arguments_of(self, instance: Instance, part: Symbol | None = None) -> dict[Symbol, Value]:
        given = instance.arguments
        parameters = self.type_parameters(part or instance.symbol)
        if not parameters:
            return {}
        return {
            it: given[at] if at < len(given) else self.default_type_argument(it) for at, it in enumerate(parameters)
        }

    def default_type_argument(self, parameter: Symbol) -> Value:
        """What a type parameter is taken for when nothing gives it."""
        if parameter.definition.kind != TYPE_PARAMETER:
            return Instance(parameter)
        return self.type_of(parameter) if parameter.definition.type or self.inferred_expression(parameter) else UNKNOWN

    def upper_bound(self, value: Value) -> Value:
        """The most that is known of a value whose type is a parameter."""
        for _ in range(8):
            if type(value) is not TypeParameter:
                return value
            symbol = value.symbol
            if symbol.definition.kind in CLASS_KINDS:
                return self.own_instance(symbol)
            value = self.type_of(symbol) if symbol.definition.type else UNKNOWN
        return UNKNOWN

    def boxed(self, value: Value) -> Value:
        """A value as an instance of a class, where it has one."""
        if type(value) is Tuple:
            return self.builtin_instance(self.tuple_class, union(value.items))
        return self.upper_bound(value)

    def builtin_instance(self, name: str, *arguments: Value) -> Value:
        found = self.builtin(name)
        if type(found) is Merged:
            found = found.parts[0]
        if type(found) is Type and isinstance(found.of, Instance):
            return Instance(found.of.symbol, arguments)
        return External("", arguments)

    def as_ancestor(self, value: Value, class_: Symbol) -> Instance | None:
        """The value seen as an instance of a class that it is or inherits from."""
        value = self.boxed(value)
        if isinstance(value, Instance):
            if value.symbol is class_:
                return value
            for ancestor in self.ancestors(value.symbol):
                if isinstance(ancestor, Instance) and ancestor.symbol is class_:
                    seen = substitute(ancestor, self.type_arguments_of(value))
                    return seen if isinstance(seen, Instance) else None
        return None

    def is_subtype(self, value: Value, other: Value) -> bool:
        """Whether the value is certainly of the other's type."""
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
        """The fields published under a key by a class and by all that inherit from it."""

        def collect() -> dict[object, list[Symbol]]:
            below: dict[object, list[Symbol]] = {}
            for field in self.published_values(key):
                if type(field) is Variable and (holder := self.parent(field.symbol)):
                    owner = self.symbol_value(holder)
                    whole = owner.of.symbol if type(owner) is Type and isinstance(owner.of, Instance) else holder
                    for ancestor in self.ancestors(whole):
                        below.setdefault(ancestor_key(ancestor), []).append(field.symbol)
            return below

        nothing: dict[object, list[Symbol]] = {}
        return self.memoize(("fields", key), collect, nothing).get(class_, ())

    # Members.

    def member(self, owner: Value, name: str) -> Value:
        if owner is NEVER:
            return NEVER
        return self.find_member(owner, name) or UNKNOWN

    def find_member(self, owner: Value, name: str, receiver: Value | None = None) -> Value | None:
        """A member of a value, or None if the value is known and has no such member."""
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
                # An option without the member cannot be the one in hand, or the code would fail.
                found = [self.find_member(option, name) for option in owner.options]
                return union([each for each in found if each is not None]) if any(found) else None
            case Merged():
                found = [self.find_member(part, name, receiver) for part in owner.parts]
                return min(filter(None, found), key=_vagueness, default=None)
            case Record():
                return self.record_member(owner, name)
            case Function() | Signature():
                return self.function_member(owner, name)
        return None if owner is NULL or owner is NEVER else UNKNOWN

    def instance_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        class_ = instance.symbol
        found = self.memoize((class_, name), lambda: self.inherited_member(class_, self.ancestors(class_), name), None)
        if found is None:
            return self.missing_member(instance, name, receiver)
        itself = receiver.of if type(receiver) is Type else receiver
        bound = self.type_arguments_of(instance)
        own = not bound and type(receiver) is TypeParameter and receiver.symbol is class_
        if own and isinstance(found, (Function, Variable)) and len(found.bindings) == 1:
            return found  # Through its own class's receiver, which it is already in terms of.
        bound[class_] = itself
        found = substitute(found, bound)
        return with_receiver(found, receiver) if itself is not receiver else found

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        """The first member of that name among the ancestors, in terms of the class's own type parameters."""
        found: list[Value] = []
        for ancestor in ancestors:
            if (value := self.own_member(class_, ancestor, name)) is not None:
                if not (self.inherits_overloads and isinstance(value, Function)):
                    return merged(found) if found else value
                found.append(value)
        return merged(found) if found else None

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        """What one ancestor itself declares, as `class_` inherits it."""
        if type(ancestor) is Record:
            return self.record_member(ancestor, name)
        if not isinstance(ancestor, Instance):
            return None
        found = []
        for part in self.parts_declaring(ancestor.symbol, name):
            if (value := self.declared_member(part, name)) is not None:
                itself = TypeParameter(class_)
                bindings = {**self.type_arguments_of(ancestor, part), part: itself}
                found.append(bind_member(value, tuple(bindings.items()), itself))
        return merged(found) if found else None

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        """A member that no ancestor in the workspace or the described standard library declares."""
        ancestors = self.ancestors(instance.symbol)
        for each in ancestors:
            if each is UNKNOWN or each is NEVER:
                return UNKNOWN
        if any(self.may_have_unlisted_member(each, name) for each in ancestors):
            outside = self.statically_typed and all(
                is_fully_external(each) for each in self.instance_ancestors(instance)
            )
            return ExternalMember(EXTERNAL if outside else UNKNOWN, receiver)
        return None

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        """Whether an ancestor may have a member that cannot be seen. Library descriptions list only some."""
        return isinstance(ancestor, External) or (isinstance(ancestor, Instance) and ancestor.symbol.unit.external)

    def static_member(self, type_: Type, name: str) -> Value | None:
        if isinstance(type_.of, Union):
            return self.find_member(union([Type(option) for option in type_.of.options]), name)
        return self.find_member(type_.of, name, type_)

    def super_member(self, class_: Symbol, name: str) -> Value | None:
        found = self.inherited_member(class_, self.ancestors(class_)[1:], name)
        if found is None:
            found = self.missing_member(self.own_instance(class_), name, TypeParameter(class_))
        if type(found) is ExternalMember:
            return ExternalMember(found.value)
        return replace(found, direct=True) if isinstance(found, Function) else found

    def external_member(self, owner: External, name: str) -> Value | None:
        return ExternalMember(EXTERNAL if self.statically_typed and is_fully_external(owner) else UNKNOWN)

    def function_member(self, function: Function | Signature, name: str) -> Value | None:
        return None

    def spread_shape(self, source: Value) -> Shape:
        """The names that spreading a value may give to a record."""
        return ANY_SHAPE

    def record_member(self, record: Record, name: str) -> Value | None:
        unit = record.unit
        _, names, exprs = unit.expressions[record.expr]

        def shape_of(position: int) -> Shape:
            key = names[position]
            return self.spread_shape(self.evaluate(unit, exprs[position])) if key == "..." else names_shape([key])

        def compute() -> Value | None:
            positions: Sequence[int] = range(len(names))
            if len(names) > _FEW_FIELDS:
                fields = ("record", unit, record.expr)
                positions = shortlist(self.project, fields, positions, shape_of, lambda: names_shape([name]))
            # Later fields replace earlier ones, and "..." spreads another value's fields.
            for position in reversed(positions):
                key, expr = names[position], exprs[position]
                if key == name:
                    return self.resolve_reference(unit, expr)
                if key == "..." and (spread := self.find_member(self.evaluate(unit, expr), name)) not in (
                    None,
                    UNKNOWN,
                ):
                    return spread
            return UNKNOWN if "..." in names else None

        found = self.memoize((unit, record.expr, name), compute, None)
        for bindings in record.bindings if found is not None else ():
            assert found is not None
            found = add_bindings(found, bindings)
        return found


def ancestor_key(value: Value) -> object:
    """What makes two ancestors the same one, whatever their type arguments."""
    return value.symbol if isinstance(value, Instance) else value


def is_fully_external(value: Value) -> bool:
    """Whether nothing of the workspace can come out of this value."""
    if isinstance(value, External) or (isinstance(value, Instance) and value.symbol.unit.external):
        return all(is_fully_external(argument) for argument in value.arguments)
    return value is NULL


def bind_member(value: Value, bindings: Bindings, receiver: Value) -> Value:
    """A member as reached through a receiver."""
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
    """Substitute, and let a function or variable that has not been read yet keep the bindings for later."""
    value = substitute(value, dict(bindings))
    if isinstance(value, Function | Variable):
        return replace(value, bindings=tuple({**dict(bindings), **dict(value.bindings)}.items()))
    return value


def _vagueness(value: Value) -> int:
    return 2 if value is UNKNOWN else 1 if isinstance(value, ExternalMember | External) else 0
