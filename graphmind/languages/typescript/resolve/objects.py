"""Classes and objects: their members, their elements, and what tests show of them."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.typescript.resolve.modules import is_type_only, is_typed, parts_of, symbol_of
from graphmind.languages.typescript.resolve.operators import Operator, Operators, is_function, is_primitive, text_of
from graphmind.languages.typescript.syntax import keys
from graphmind.resolve.calls import NO_ARGUMENTS, Arguments
from graphmind.resolve.candidates import ANY_SHAPE, Shape, names_shape, shortlist_by_name
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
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
    options,
    substitute,
    union,
)
from graphmind.syntax import facts
from graphmind.syntax.facts import TYPE_PARAMETER, Expr, Op

_OF_EVERY_OBJECT = {"toString", "toLocaleString", "valueOf", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable"}
_UNNAMED = (keys.CALL, keys.NEW, keys.INDEX)
# What an options object gives to `this`, as Vue's components do.
_OPTION_GROUPS = ("methods", "actions")
_MAX_NESTED_PROMISES = 4


class Objects(Operators):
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
            values += [it for it in self.published_values(keys.AUGMENTATION + name) if self._augments(it, class_)]
            others = [symbol_of(part) for value in values for part in parts_of(value) if isinstance(part, Type)]
            kept = (it for it in others if it and "interface" in (it.definition.kind, class_.definition.kind))
            return tuple(dict.fromkeys((class_, *kept)))

        return self.memoize(("parts", class_), collect, (class_,))

    def parts_declaring(self, class_: Symbol, name: str) -> Sequence[Symbol]:
        return shortlist_by_name(self.project, ("parts", class_), self.class_parts(class_), self.member_names, name)

    def _in_module(self, symbol: Symbol) -> bool:
        return bool(self.symbol(symbol.unit, 0).definition.flags & keys.IS_MODULE)

    def _augments(self, interface: Value, class_: Symbol) -> bool:
        symbol = symbol_of(interface)
        block = symbol and self.parent(symbol)
        module = self.declared_member(block, keys.AUGMENTED) if block else None
        found = self.find_member(module, class_.definition.name) if module else None
        return found is not None and class_ in map(symbol_of, parts_of(found))

    def bases(self, class_: Symbol) -> list[Value]:
        own = self.own_instance(class_)
        return [
            self.dereference(substitute(base, self.type_arguments_of(own, part)) if part is not class_ else base)
            for part in self.class_parts(class_)
            for base in self.evaluate_all(part.unit, part.definition.bases)
        ]

    def type_arguments_of(self, instance: Instance, part: Symbol | None = None) -> dict[Symbol, Value]:
        bound = super().type_arguments_of(instance, part)
        # A default may name the parameters before it.
        for parameter in list(bound)[len(instance.arguments) :]:
            bound[parameter] = substitute(bound[parameter], bound)
        return bound

    def default_type_argument(self, parameter: Symbol) -> Value:
        default = self.inferred_expression(parameter) if parameter.definition.kind == TYPE_PARAMETER else 0
        if not default:
            return super().default_type_argument(parameter)
        value: Value = self.memoize(("default", parameter), lambda: self.evaluate(parameter.unit, default), UNKNOWN)
        return super().default_type_argument(parameter) if value is NULL and parameter.definition.type else value

    def instance_of_type(self, type_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        return self.dereference(super().instance_of_type(type_, arguments))

    def instance_of(self, class_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        """What `new` makes of a value."""
        class_ = self.upper_bound(class_)
        if isinstance(class_, Type):
            return self.apply_type_arguments(class_.of, arguments) if arguments else class_.of
        if isinstance(class_, Union):
            return union([self.instance_of(option, arguments) for option in class_.options])
        if isinstance(class_, Merged):
            return merged([it for part in class_.parts if (it := self.instance_of(part, arguments)) is not UNKNOWN])
        if isinstance(class_, Instance | Record):
            made = self.find_member(class_, keys.NEW)
            return self.call(self.dereference(made), Arguments(types=arguments)) if made else UNKNOWN
        return External(class_.name, arguments) if type(class_) is External else UNKNOWN

    def evaluate_base(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        class_ = self.evaluate(unit, exprs[0])
        made = self.instance_of(class_, self.evaluate_all(unit, exprs[1:]))
        if made is UNKNOWN and isinstance(class_, Record | Merged):
            return class_  # An object that serves as a prototype.
        expression = unit.expressions[exprs[0]]
        if expression[0] != Op.CALL:
            return made
        # A mixin returns a subclass of the class that it is given.
        given = [self.evaluate_base(unit, [each], "") for each in unit.expressions[expression[2]][1][:4]]
        return merged([made, *(it for it in given if isinstance(it, Instance | Merged))])

    def evaluate_parent(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        itself = self.evaluate(unit, exprs[0])
        bases = self.bases(itself.symbol) if isinstance(itself, TypeParameter) else []
        return Type(parts_of(bases[0])[0]) if bases and bases[0] is not UNKNOWN else UNKNOWN

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        if class_.definition.kind == "class" and len(self.class_parts(class_)) == 1 and any(map(_is_unseen, ancestors)):
            # A base that cannot be seen may be what implements an interface's member.
            ancestors = [each for each in ancestors if not is_type_only(Type(each))]
        found = super().inherited_member(class_, ancestors, name)
        if isinstance(found, Variable) and _is_plain_field(found):
            # Assigning to a member does not undo what a base declares of it.
            for ancestor in ancestors:
                other = self.own_member(class_, ancestor, name)
                if isinstance(other, Function) or (isinstance(other, Variable) and other.symbol.definition.type):
                    return found if is_type_only(Type(ancestor)) else other
        return found

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        if isinstance(ancestor, Operator | Module):
            found = self.find_member(ancestor, name)
        elif isinstance(ancestor, Record):
            found = super().record_member(ancestor, name)
        else:
            return super().own_member(class_, ancestor, name)
        return None if found is UNKNOWN else found

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        if isinstance(ancestor, Instance) and ancestor.symbol.unit.external and not name.startswith(keys.STATIC):
            rest = self.declared_member(ancestor.symbol, "__others__")
            if isinstance(rest, Variable):
                expression = rest.symbol.unit.expressions[rest.symbol.definition.type]
                return expression[0] == Op.RECORD and name in expression[1]
        return not isinstance(ancestor, Operator) and super().may_have_unlisted_member(ancestor, name)

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        if name in _UNNAMED:
            return None
        if name.removeprefix(keys.STATIC) in _OF_EVERY_OBJECT:
            return ExternalMember(EXTERNAL, receiver)
        class_ = instance.symbol
        if class_.unit.external and class_.definition.name == "Window":
            return self.standard(name) or self.shared(None, name) or ExternalMember()
        if name in ("static call", "static apply", "static bind"):
            return ExternalMember(Signature((), receiver if name == "static bind" else UNKNOWN))
        found = super().missing_member(instance, name, receiver)
        if isinstance(found, ExternalMember) and not is_typed(class_.unit):
            return ExternalMember(UNKNOWN, receiver)
        if found is None and not name.startswith(keys.STATIC) and not class_.unit.external:
            return self.find_member(instance, keys.INDEX)
        return found

    def static_member(self, type_: Type, name: str) -> Value | None:
        if name == "prototype":
            return type_.of
        if isinstance(type_.of, Instance | TypeParameter):
            return self.find_member(type_.of, keys.STATIC + name, type_)
        return super().static_member(type_, name)

    # Other objects.

    def member(self, owner: Value, name: str) -> Value:
        found = super().member(owner, name)
        if (
            (found is UNKNOWN or isinstance(found, ExternalMember))
            and owner is not UNKNOWN
            and type(owner) is not External
        ):
            extensions = [it.items for it in self.published_values(keys.EXTENSION + name) if isinstance(it, Tuple)]
            if fitting := [member for target, member in extensions if self._is_extended(owner, target)]:
                # What is added to a standard class may be a stand-in that is never needed.
                boxed = self.boxed(owner.of if isinstance(owner, Type) else owner)
                standard = found is not UNKNOWN and isinstance(boxed, Instance) and boxed.symbol.unit.external
                return union([found, *fitting] if standard else fitting)
        if isinstance(found, Union):
            return union([it for it in found.options if not self._is_absent(it)] or found.options)
        return found

    def _is_absent(self, member: Value) -> bool:
        """`name?: never` says that an option of a union lacks the member."""
        return isinstance(member, Variable) and member.symbol.definition.type == facts.NULL

    def _is_extended(self, owner: Value, target: Value) -> bool:
        if isinstance(target, Instance) and not target.exact:
            return self.as_ancestor(owner, target.symbol) is not None
        return any(
            isinstance(it, Record | Module | Function | Type) and it in parts_of(owner) for it in parts_of(target)
        )

    def evaluate_extension(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        return Tuple((self.evaluate(unit, exprs[0]), self.resolve_reference(unit, exprs[1])))

    def external_member(self, owner: External, name: str) -> Value | None:
        if isinstance(owner, Operator):
            return self.computed_member(owner, name)
        return None if name in _UNNAMED else super().external_member(owner, name)

    def record_member(self, record: Record, name: str) -> Value | None:
        found = super().record_member(record, name)
        if found is None and name not in _UNNAMED:
            if name in _OF_EVERY_OBJECT:
                return ExternalMember(EXTERNAL)
            return super().record_member(record, keys.INDEX)
        return found

    def spread_shape(self, source: Value) -> Shape:
        if isinstance(source, Record):
            names = source.unit.expressions[source.expr][1]
            return ANY_SHAPE if "..." in names or keys.INDEX in names else names_shape([*names, *_OF_EVERY_OBJECT])
        if isinstance(source, Module) and not (
            source.symbol.definition.wildcards or self.offers_unlisted_names(source)
        ):
            return names_shape(self.declared_names(source.symbol))
        return ANY_SHAPE

    def function_member(self, function: Function | Signature, name: str) -> Value | None:
        for symbol in function.symbols if isinstance(function, Function) else ():
            if found := self.declared_member(symbol, keys.STATIC + name):
                return found
        if name == "bind":
            return ExternalMember(Signature((), function))
        if name in ("call", "apply"):
            return ExternalMember(Signature((), self.call(function, NO_ARGUMENTS)))
        return ExternalMember(EXTERNAL) if name in ("name", "length", *_OF_EVERY_OBJECT) else None

    def read_variable(self, variable: Variable) -> Value:
        value = super().read_variable(variable)
        if variable.symbol.definition.flags & keys.EXPANDED:
            # Other code may put anything on such an object.
            value = External("", (UNKNOWN,)) if type(value) is External else value
            return merged([Module(variable.symbol)] if value in (NULL, NEVER) else [value, Module(variable.symbol)])
        return value

    def evaluate_object(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """`this` in an object literal."""
        itself, wanted = self.evaluate_all(unit, exprs)
        names = itself.unit.expressions[itself.expr][1] if isinstance(itself, Record) else ()
        groups = [self.dereference(self.member(itself, name)) for name in _OPTION_GROUPS if name in names]
        known = isinstance(wanted, Instance | Record | Merged | Union)
        return merged([*([wanted] if known else []), itself, *(it for it in groups if isinstance(it, Record))])

    # Elements.

    def subscript(self, container: Value, arguments: Arguments) -> Value:
        key = arguments.value(0)
        if isinstance(key, Union) and all(text_of(each) for each in key.options):
            return union([self.subscript(container, Arguments([each])) for each in key.options])
        text = text_of(key)
        if text and text.isdecimal() and isinstance(container, Tuple):
            return self.unpacked_item(container, int(text))
        if text and not text.isdecimal() and (found := self.find_member(container, text)):
            return self.dereference(found)
        container = self.boxed(container)
        if isinstance(container, Union | Merged) or (found := self.find_member(container, keys.INDEX)):
            return self.dereference(self.member(container, keys.INDEX))
        return self._any_field(container) if isinstance(container, Record) else UNKNOWN

    def _any_field(self, record: Record) -> Value:
        """A table of objects. A table of functions gives no one of them for certain."""
        names = record.unit.expressions[record.expr][1]
        if not names or "..." in names or len(names) > 12:
            return UNKNOWN
        values = [self.dereference(self.member(record, name)) for name in names]
        return union([*values, UNKNOWN] if any(map(is_function, values)) else values)

    def element_type(self, iterable: Value) -> Value:
        iterable = self.boxed(iterable)
        if isinstance(iterable, Union):
            return union([self.element_type(option) for option in iterable.options])
        if isinstance(iterable, Merged):
            return next((it for part in iterable.parts if (it := self.element_type(part)) is not UNKNOWN), UNKNOWN)
        if found := self.type_argument_as(iterable, "Iterable"):
            return self.dereference(found)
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
            takes = self.signature_of(then)
            callback = self.signature_of(takes.inputs[0]) if takes and takes.inputs else None
            promised = callback.inputs[0] if callback and callback.inputs else UNKNOWN
        if promised is None:
            return value
        return self.awaited(self.dereference(promised), depth - 1) if depth else UNKNOWN

    # Narrowing.

    def is_subtype(self, value: Value, other: Value) -> bool:
        if isinstance(other, Operator):
            return self._passes(value, other) is True
        if text_of(other) is not None:
            return value == other
        if type(value) is External and type(other) is External:
            # One type can come from several packages and be a global too, as `URL` does, so only its own name counts.
            return bool(other.name) and value.name.rpartition(".")[2] == other.name.rpartition(".")[2]
        if isinstance(value, Merged) and not isinstance(other, Union):
            return value == other or any([self.is_subtype(part, other) for part in value.parts])  # noqa: C419
        return super().is_subtype(value, other)

    def _passes(self, value: Value, test: Operator) -> bool | None:
        """Whether a value passes `typeof`, `in` or a comparison of one member; None if it may."""
        word, _, name = test.name.partition(" ")
        if value is UNKNOWN or type(value) is External:
            return None
        if word == "callable":
            return isinstance(value, Type) or self.callable_of(value) is not None
        found = self.find_member(value, name) if word in ("has", "where") else UNKNOWN
        if found is None or found is UNKNOWN or isinstance(found, ExternalMember):
            return None if found else False
        if word == "has":
            return True
        texts, wanted = [text_of(it) for it in options(self.dereference(found))], text_of(test.arguments[0])
        if wanted is None or None in texts:
            return None
        return False if wanted not in texts else len(texts) == 1 or None

    def narrow(self, value: Value, tested: Value) -> Value:
        whole = self.upper_bound(value)
        choices = options(whole if isinstance(whole, Union) else value)
        if isinstance(tested, Operator) and tested.name.startswith(("has ", "where ", "callable")):
            return union(
                [it for it in choices if len(choices) > 1 and self._passes(it, tested) is not False] or [value]
            )
        narrowed = super().narrow(union(choices), tested)
        if narrowed == tested and isinstance(whole, Instance | Record) and not self.is_subtype(tested, whole):
            # The value is of both types, unless its own has already said more.
            return tested if is_primitive(tested) else merged([value, tested])
        return narrowed

    def value_after_assignment(self, declared: Value, value: Value) -> Value:
        """Of a declared union, only the options that the value can be."""
        if not isinstance(declared, Union):
            return declared
        kept = [[it for it in declared.options if self.is_subtype(given, it)] for given in options(value)]
        return union([it for each in kept for it in each]) if all(kept) else declared


def _is_unseen(ancestor: Value) -> bool:
    if isinstance(ancestor, Instance):
        return ancestor.symbol.unit.external and ancestor.symbol.definition.kind == "class"
    return ancestor is UNKNOWN or type(ancestor) is External


def _is_plain_field(variable: Variable) -> bool:
    definition = variable.symbol.definition
    return definition.kind == "field" and not definition.type
