"""Resolves the members and elements of TypeScript's classes and objects.

A stub is graphmind's short description of a library's types. A `Record` is an object literal or an object type.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.typescript.resolve.modules import is_type_only, is_typescript_file, parts_of, symbol_of
from graphmind.languages.typescript.resolve.operators import (
    Operator,
    TypeOperatorRules,
    is_function,
    literal_text,
)
from graphmind.languages.typescript.syntax import keys
from graphmind.resolve.calls import NO_ARGUMENTS, Arguments
from graphmind.resolve.candidates import ANY_SHAPE, Shape, names_shape, shortlist_by_name
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    MAX_UNION,
    NEVER,
    NULL,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Module,
    Record,
    Signature,
    Tuple,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
    merged,
    substitute,
    union,
)
from graphmind.syntax import facts
from graphmind.syntax.facts import TYPE_PARAMETER, Expr, Op

_OBJECT_PROTOTYPE_MEMBERS = {
    "toString",
    "toLocaleString",
    "valueOf",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
}
# Call, construct and index signatures are stored as members under these keys.
_SIGNATURE_KEYS = (keys.CALL, keys.NEW, keys.INDEX)
# In Vue's `{ methods: { save() {} } }`, `save` is a member of `this`. These are the fields that work in that way.
_VUE_OPTION_GROUPS = ("methods", "actions")
# `await` unwraps at most this many nested promises, so that it cannot loop on a recursive type.
_MAX_NESTED_PROMISES = 4
# In `extends mixin(Base)`, up to this many arguments are tried as base classes. Real mixins take one or two.
_MAX_MIXIN_ARGUMENTS = 4


class ObjectRules(TypeOperatorRules):
    constructor_name = "constructor"
    call_name = keys.CALL
    tuple_class = "Array"
    statically_typed = True

    # Classes.

    def class_parts(self, class_: Symbol) -> Sequence[Symbol]:
        def collect() -> tuple[Symbol, ...]:
            name, parent = class_.definition.name, self.parent(class_)
            if parent is None or parent.definition.kind not in ("module", "namespace"):
                return (class_,)
            values = [self.declared_member(parent, name) or UNKNOWN]
            if class_.unit.external or parent.definition.name == "global" or not self._in_module(class_):
                values += self.published_values(keys.GLOBAL + name)
            augmentations = self.published_values(keys.AUGMENTATION + name)
            values += [interface for interface in augmentations if self._augments(interface, class_)]
            parts = [part for value in values for part in parts_of(value)]
            others = filter(None, [symbol_of(part) for part in parts if isinstance(part, Type)])
            # Two declarations merge only if one of them is an interface.
            merging = (other for other in others if "interface" in (other.definition.kind, class_.definition.kind))
            return tuple(dict.fromkeys((class_, *merging)))

        return self.memoize(("parts", class_), collect, (class_,))

    def parts_declaring(self, class_: Symbol, name: str) -> Sequence[Symbol]:
        return shortlist_by_name(self.project, ("parts", class_), self.class_parts(class_), self.member_names, name)

    def _in_module(self, symbol: Symbol) -> bool:
        return bool(self.symbol(symbol.unit, 0).definition.flags & keys.IS_MODULE)

    def _augments(self, interface: Value, class_: Symbol) -> bool:
        """Say whether an interface in a `declare module "name"` block adds members to a class of that module."""
        symbol = symbol_of(interface)
        block = symbol and self.parent(symbol)
        module = self.declared_member(block, keys.AUGMENTED) if block else None
        exported = self.find_member(module, class_.definition.name) if module else None
        return exported is not None and class_ in map(symbol_of, parts_of(exported))

    def bases(self, class_: Symbol) -> list[Value]:
        own = self.self_instance(class_)
        return [
            self.dereference(substitute(base, self.type_arguments_of(own, part)) if part is not class_ else base)
            for part in self.class_parts(class_)
            for base in self.evaluate_all(part.unit, part.definition.bases)
        ]

    def type_arguments_of(self, instance: Instance, part: Symbol | None = None) -> dict[Symbol, Value]:
        bindings = super().type_arguments_of(instance, part)
        # A type parameter's default may refer to the type parameters before it.
        for parameter in list(bindings)[len(instance.arguments) :]:
            bindings[parameter] = substitute(bindings[parameter], bindings)
        return bindings

    def default_type_argument(self, parameter: Symbol) -> Value:
        default = self.inferred_expression(parameter) if parameter.definition.kind == TYPE_PARAMETER else 0
        if not default:
            return super().default_type_argument(parameter)
        value: Value = self.memoize(("default", parameter), lambda: self.evaluate(parameter.unit, default), UNKNOWN)
        return super().default_type_argument(parameter) if value is NULL and parameter.definition.type else value

    def instance_of_type(self, type_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        return self.dereference(super().instance_of_type(type_, arguments))

    def instance_from_new(self, class_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        """Return the instance that `new class_<arguments>()` creates."""
        class_ = self.upper_bound(class_)
        if isinstance(class_, Type):
            return self.apply_type_arguments(class_.of, arguments) if arguments else class_.of
        if isinstance(class_, Union):
            return union([self.instance_from_new(option, arguments) for option in class_.options])
        if isinstance(class_, Merged):
            instances = [self.instance_from_new(part, arguments) for part in class_.parts]
            return merged([instance for instance in instances if instance is not UNKNOWN])
        if isinstance(class_, Instance | Record):
            construct_signature = self.find_member(class_, keys.NEW)
            return (
                self.call(self.dereference(construct_signature), Arguments(types=arguments))
                if construct_signature
                else UNKNOWN
            )
        return External(class_.name, arguments) if type(class_) is External else UNKNOWN

    def evaluate_base_instance(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return the instance type of the expression after `extends`."""
        class_ = self.evaluate(unit, exprs[0])
        instance = self.instance_from_new(class_, self.evaluate_all(unit, exprs[1:]))
        if instance is UNKNOWN and isinstance(class_, Record | Merged):
            return class_  # The base is a plain object that serves as a prototype.
        expression = unit.expressions[exprs[0]]
        if expression[0] != Op.CALL:
            return instance
        # A mixin returns a subclass of the class that it is given.
        argument_bases = [
            self.evaluate_base_instance(unit, [argument], "")
            for argument in unit.expressions[expression[2]][1][:_MAX_MIXIN_ARGUMENTS]
        ]
        return merged([instance, *(base for base in argument_bases if isinstance(base, Instance | Merged))])

    def evaluate_super_constructor(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return the base class that `super(...)` constructs."""
        self_type = self.evaluate(unit, exprs[0])
        bases = self.bases(self_type.symbol) if isinstance(self_type, TypeParameter) else []
        return Type(parts_of(bases[0])[0]) if bases and bases[0] is not UNKNOWN else UNKNOWN

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        if (
            class_.definition.kind == "class"
            and len(self.class_parts(class_)) == 1
            and any(map(_has_unknown_members, ancestors))
        ):
            # A base class with unknown members may be the one that implements an interface's member, so the interfaces
            # are left out.
            ancestors = [ancestor for ancestor in ancestors if not is_type_only(Type(ancestor))]
        member = super().inherited_member(class_, ancestors, name)
        if isinstance(member, Variable) and _is_untyped_field(member):
            # An untyped field does not replace the method or the typed field that a base class declares.
            for ancestor in ancestors:
                other = self.own_member(class_, ancestor, name)
                if isinstance(other, Function) or (isinstance(other, Variable) and other.symbol.definition.type):
                    return member if is_type_only(Type(ancestor)) else other
        return member

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        if isinstance(ancestor, Operator | Module):
            member = self.find_member(ancestor, name)
        elif isinstance(ancestor, Record):
            member = super().record_member(ancestor, name)
        else:
            return super().own_member(class_, ancestor, name)
        return None if member is UNKNOWN else member

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        if isinstance(ancestor, Instance) and ancestor.symbol.unit.external and not name.startswith(keys.STATIC):
            # A stub may list the names of a class's remaining members as the fields of a member called `__others__`.
            other_members = self.declared_member(ancestor.symbol, "__others__")
            if isinstance(other_members, Variable):
                expression = other_members.symbol.unit.expressions[other_members.symbol.definition.type]
                return expression[0] == Op.RECORD and name in expression[1]
        return not isinstance(ancestor, Operator) and super().may_have_unlisted_member(ancestor, name)

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        if name in _SIGNATURE_KEYS:
            return None
        if name.removeprefix(keys.STATIC) in _OBJECT_PROTOTYPE_MEMBERS:
            return ExternalMember(EXTERNAL, receiver)
        class_ = instance.symbol
        if class_.unit.external and class_.definition.name == "Window":
            return self.standard_global(name) or self.workspace_global(None, name) or ExternalMember()
        if name in ("static call", "static apply", "static bind"):
            return ExternalMember(Signature((), receiver if name == "static bind" else UNKNOWN))
        member = super().missing_member(instance, name, receiver)
        if isinstance(member, ExternalMember) and not is_typescript_file(class_.unit):
            return ExternalMember(UNKNOWN, receiver)
        if member is None and not name.startswith(keys.STATIC) and not class_.unit.external:
            return self.find_member(instance, keys.INDEX)
        return member

    def static_member(self, type_: Type, name: str) -> Value | None:
        if name == "prototype":
            return type_.of
        if isinstance(type_.of, Instance | TypeParameter):
            return self.find_member(type_.of, keys.STATIC + name, type_)
        return super().static_member(type_, name)

    # Other objects.

    def member(self, owner: Value, name: str) -> Value:
        """Look up a member. If the owner does not declare the member, look for an assignment that adds it elsewhere."""
        member = super().member(owner, name)
        is_undeclared = member is UNKNOWN or isinstance(member, ExternalMember)
        if is_undeclared and owner is not UNKNOWN and type(owner) is not External:
            published = self.published_values(keys.EXTENSION + name)
            extensions = [pair.items for pair in published if isinstance(pair, Tuple)]
            if added := [value for target, value in extensions if self._receives_extension(owner, target)]:
                # A member that is added to a standard class may be an unused polyfill, so the standard member stays
                # possible.
                boxed = self.boxed(owner.of if isinstance(owner, Type) else owner)
                is_standard = member is not UNKNOWN and isinstance(boxed, Instance) and boxed.symbol.unit.external
                return union([member, *added] if is_standard else added)
        if isinstance(member, Union):
            return union([option for option in member.options if not self._is_absent(option)] or member.options)
        return member

    def _is_absent(self, member: Value) -> bool:
        """Say whether a member is declared as `name?: never`. One option of a union says so to rule the member out."""
        return isinstance(member, Variable) and member.symbol.definition.type == facts.NULL

    def _receives_extension(self, owner: Value, target: Value) -> bool:
        """Say whether `owner` has the members that another file assigns to `target`."""
        if isinstance(target, Instance) and not target.exact:
            return self.as_ancestor(owner, target.symbol) is not None
        return any(
            isinstance(part, Record | Module | Function | Type) and part in parts_of(owner) for part in parts_of(target)
        )

    def evaluate_foreign_member(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return the pair of an object and a member that is assigned to the object outside the file that defines it."""
        return Tuple((self.evaluate(unit, exprs[0]), self.resolve_reference(unit, exprs[1])))

    def external_member(self, owner: External, name: str) -> Value | None:
        if isinstance(owner, Operator):
            return self.computed_member(owner, name)
        return None if name in _SIGNATURE_KEYS else super().external_member(owner, name)

    def record_member(self, record: Record, name: str) -> Value | None:
        member = super().record_member(record, name)
        if member is None and name not in _SIGNATURE_KEYS:
            if name in _OBJECT_PROTOTYPE_MEMBERS:
                return ExternalMember(EXTERNAL)
            return super().record_member(record, keys.INDEX)
        return member

    def spread_shape(self, source: Value) -> Shape:
        """Return the names that `...source` can supply, as a summary called a shape. `ANY_SHAPE` allows every name."""
        if isinstance(source, Record):
            names = source.unit.expressions[source.expr][1]
            if "..." in names or keys.INDEX in names:
                return ANY_SHAPE
            return names_shape([*names, *_OBJECT_PROTOTYPE_MEMBERS])
        if isinstance(source, Module) and not (
            source.symbol.definition.wildcards or self.offers_unlisted_names(source)
        ):
            return names_shape(self.declared_names(source.symbol))
        return ANY_SHAPE

    def function_member(self, function: Function | Signature, name: str) -> Value | None:
        for symbol in function.symbols if isinstance(function, Function) else ():
            if member := self.declared_member(symbol, keys.STATIC + name):
                return member
        if name == "bind":
            return ExternalMember(Signature((), function))
        if name in ("call", "apply"):
            return ExternalMember(Signature((), self.call(function, NO_ARGUMENTS)))
        return ExternalMember(EXTERNAL) if name in ("name", "length", *_OBJECT_PROTOTYPE_MEMBERS) else None

    def read_variable(self, variable: Variable) -> Value:
        value = super().read_variable(variable)
        if variable.symbol.definition.flags & keys.HAS_ASSIGNED_MEMBERS:
            # The variable's own definition holds the assigned members. An external value may hold anything else too.
            value = External("", (UNKNOWN,)) if type(value) is External else value
            return merged([Module(variable.symbol)] if value in (NULL, NEVER) else [value, Module(variable.symbol)])
        return value

    def evaluate_object_this(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return the value of `this` in an object literal."""
        literal, expected = self.evaluate_all(unit, exprs)
        names = literal.unit.expressions[literal.expr][1] if isinstance(literal, Record) else ()
        groups = [self.dereference(self.member(literal, name)) for name in _VUE_OPTION_GROUPS if name in names]
        is_expected_known = isinstance(expected, Instance | Record | Merged | Union)
        return merged(
            [
                *([expected] if is_expected_known else []),
                literal,
                *(group for group in groups if isinstance(group, Record)),
            ]
        )

    # Elements.

    def subscript(self, container: Value, arguments: Arguments) -> Value:
        key = arguments.value(0)
        if isinstance(key, Union) and all(literal_text(option) for option in key.options):
            return union([self.subscript(container, Arguments([option])) for option in key.options])
        text = literal_text(key)
        if text and text.isdecimal() and isinstance(container, Tuple):
            return self.unpacked_item(container, int(text))
        if text and not text.isdecimal() and (member := self.find_member(container, text)):
            return self.dereference(member)
        container = self.boxed(container)
        if isinstance(container, Union | Merged) or self.find_member(container, keys.INDEX):
            return self.dereference(self.member(container, keys.INDEX))
        return self._union_of_fields(container) if isinstance(container, Record) else UNKNOWN

    def _union_of_fields(self, record: Record) -> Value:
        """Return the union of a record's fields, which is the value of `record[key]` for an unknown key.

        If a field is a function, the union also includes UNKNOWN. A call of the result then lists the functions as
        possible targets, and not as certain ones.
        """
        names = record.unit.expressions[record.expr][1]
        if not names or "..." in names or len(names) > MAX_UNION:
            return UNKNOWN
        values = [self.dereference(self.member(record, name)) for name in names]
        return union([*values, UNKNOWN] if any(map(is_function, values)) else values)

    def element_type(self, iterable: Value) -> Value:
        iterable = self.boxed(iterable)
        if isinstance(iterable, Union):
            return union([self.element_type(option) for option in iterable.options])
        if isinstance(iterable, Merged):
            elements = (self.element_type(part) for part in iterable.parts)
            return next((element for element in elements if element is not UNKNOWN), UNKNOWN)
        if argument := self.type_argument_as(iterable, "Iterable"):
            return self.dereference(argument)
        for key in (keys.ITERATOR, keys.ASYNC_ITERATOR):
            if isinstance(iterable, Instance | Record) and isinstance(self.find_member(iterable, key), Function):
                iterator = self.invoke(iterable, key)
                return self.type_argument_as(iterator, "Iterable") or UNKNOWN
        return NEVER if iterable is NULL else UNKNOWN

    def awaited(self, value: Value, depth: int = _MAX_NESTED_PROMISES) -> Value:
        if isinstance(value, Union):
            return union([self.awaited(option, depth) for option in value.options])
        if not isinstance(value, Instance):
            return UNKNOWN if type(value) is External and value.arguments else value
        promised = self.type_argument_as(value, "Promise")
        if (
            promised is None
            and not value.symbol.unit.external
            and isinstance(then := self.find_member(value, "then"), Function)
        ):
            signature = self.signature_of(then)
            callback = self.signature_of(signature.inputs[0]) if signature and signature.inputs else None
            promised = callback.inputs[0] if callback and callback.inputs else UNKNOWN
        if promised is None:
            return value
        return self.awaited(self.dereference(promised), depth - 1) if depth else UNKNOWN


def _has_unknown_members(ancestor: Value) -> bool:
    if isinstance(ancestor, Instance):
        return ancestor.symbol.unit.external and ancestor.symbol.definition.kind == "class"
    return ancestor is UNKNOWN or type(ancestor) is External


def _is_untyped_field(variable: Variable) -> bool:
    definition = variable.symbol.definition
    return definition.kind == "field" and not definition.type
