"""PHP's traits, properties, arrays and callables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from graphmind.languages.php.resolve.loading import Loading
from graphmind.languages.php.syntax import ABSTRACT, ARRAY, PARENT, PUBLIC, SCALAR
from graphmind.resolve.calls import Arguments
from graphmind.resolve.candidates import (
    EMPTY_SHAPE,
    Shape,
    names_shape,
    shortlist,
)
from graphmind.resolve.evaluator import Expression
from graphmind.resolve.members import ancestor_key
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    NEVER,
    NULL,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Record,
    Signature,
    Tuple,
    Type,
    TypeParameter,
    Value,
    Variable,
    limit_nesting,
    options,
    substitute,
    union,
)
from graphmind.store.schema import Guess
from graphmind.syntax.facts import Expr, Flag, Op


class Rules(Loading):
    constructor_name = "__construct()"
    call_name = "__invoke()"
    tuple_class = ARRAY

    def guess_kind(self, expression: Expression, name: str) -> int:
        if expression[0] != Op.MEMBER:
            return Guess.NONE
        return Guess.METHOD if expression[2].endswith("()") else Guess.MEMBER

    # Classes and traits.

    def linearise(self, lines: list[list[Value]]) -> list[Value]:
        """A trait counts where it is first used, and interfaces come after all that could implement them."""
        first = {ancestor_key(each): each for line in lines for each in line if not _is_interface(each)}
        return [*first.values(), *filter(_is_interface, super().linearise(lines))]

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        """A trait's abstract method and a `@method` tag only promise what another ancestor may provide."""
        promised = None
        for ancestor in ancestors:
            found = self.own_member(class_, ancestor, name)
            if isinstance(found, Function) and found.symbols[0].definition.flags & ABSTRACT:
                promised = promised or found
                if isinstance(ancestor, Instance) and ancestor.symbol.definition.kind == "trait":
                    continue
            if found is not None:
                return promised if promised and _is_interface(ancestor) else found
        return promised

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        found = super().own_member(class_, ancestor, name)
        if (
            found is None
            and name.endswith("()")
            and isinstance(ancestor, Instance)
            and ancestor.symbol.definition.bases
        ):
            found = super().own_member(class_, ancestor, f"as {name}")
            if isinstance(found, Function) and (trait := self.parent(found.symbols[0])):
                return replace(found, bindings=(*found.bindings, (trait, TypeParameter(class_))))
        return found

    def super_member(self, class_: Symbol, name: str) -> Value | None:
        """`parent::` passes over the class's own traits."""
        parent = self.declared_member(class_, PARENT)
        found = self.find_member(parent, name, TypeParameter(class_)) if parent else None
        if isinstance(found, ExternalMember):
            return ExternalMember(found.value)
        return replace(found, direct=True) if isinstance(found, Function) else found

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        return (
            super().may_have_unlisted_member(ancestor, name)
            and not _is_interface(ancestor)
            and not _is_library(ancestor, ARRAY, SCALAR)
        )

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        if name.startswith("$") and self.inherited_member(instance.symbol, self.ancestors(instance.symbol), f"{name}="):
            return ExternalMember(self._given(instance.symbol, name))  # Assigned, but never declared.
        found = super().missing_member(instance, name, receiver)
        if found is None and instance.symbol.definition.kind == "trait":
            return self._through_users(instance.symbol, name)
        if found is None and not instance.exact and not _is_library(instance, ARRAY, SCALAR):
            return UNKNOWN  # A subclass may have it.
        return found

    def _through_users(self, trait: Symbol, name: str) -> Value:
        """A trait's code runs only in the classes that use it."""

        def compute() -> Value:
            key = f"use {trait.definition.name.lower()}"
            likely = shortlist(
                self.project, key, self.published_values(key), self._classes_of, lambda: names_shape([trait])
            )
            classes = [it.of for it in likely if isinstance(it, Type)]
            users = [it for it in classes if isinstance(it, Instance) and self.as_ancestor(it, trait)]
            found = [self.member(each, name) for each in users if each.symbol is not trait]
            return union(found) if found else UNKNOWN

        return self.memoize(("users", trait, name), compute, UNKNOWN)

    def _classes_of(self, owner: Value) -> Shape:
        """All that an object, or a class named by itself, is an instance of."""
        classes: list[object] = []
        for option in options(owner):
            option = self.boxed(option.of if isinstance(option, Type) else option)
            classes += map(ancestor_key, self.ancestors(option.symbol)) if isinstance(option, Instance) else [option]
        return names_shape(classes)

    def function_member(self, function: Function | Signature, name: str) -> Value | None:
        return function if name == self.call_name else ExternalMember()

    def overridden_methods(self, method: Symbol, class_: Symbol, key: str) -> Iterator[Symbol]:
        return (it for it in super().overridden_methods(method, class_, key) if not it.definition.flags & Flag.PRIVATE)

    # Types.

    def apply_type_arguments(self, generic: Value, arguments: tuple[Value, ...]) -> Value:
        """The library description leaves out the type of keys."""
        if isinstance(generic, Instance) and generic.symbol.unit.external and len(arguments) > 1:
            arguments = arguments[:1] if _is_library(generic, "SplObjectStorage") else arguments[1:2]
        return super().apply_type_arguments(generic, arguments)

    def evaluate_refined(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """The interpreter checks a declared type, so a comment counts only where it says more."""
        declared, documented = self.evaluate_all(unit, exprs)
        kept: list[Value] = []
        for option in options(declared):
            closer = [it for it in options(documented) if self._says_more(it, option)]
            kept += closer or [option]
        return union(kept)

    def _says_more(self, value: Value, declared: Value) -> bool:
        if isinstance(value, Merged):
            return any([self._says_more(part, declared) for part in value.parts])  # noqa: C419
        if _is_library(declared, ARRAY, "Traversable") and isinstance(value, Record | Tuple):
            return True
        if isinstance(declared, Instance) and declared.symbol.unit.external and isinstance(value, Type | Signature):
            return True
        if isinstance(declared, External) and isinstance(value, Instance | TypeParameter):
            bound = self.upper_bound(value)
            ancestors = self.ancestors(bound.symbol) if isinstance(bound, Instance) else ()
            return any(isinstance(each, External) for each in ancestors)
        return self.is_subtype(value, declared)

    def type_of(self, symbol: Symbol) -> Value:
        declared = super().type_of(symbol)
        if symbol.definition.kind == "field" or not symbol.definition.type:
            return declared
        return self._filled(declared, self._values_of(symbol)) if _is_bare(declared) else declared

    def _filled(self, declared: Value, inferred: Value) -> Value:
        """A container declared without its contents holds what the code puts in it."""
        known = all(self.type_argument_as(it, "traversable") not in (None, UNKNOWN) for it in options(inferred))
        return inferred if known or inferred is NEVER else declared

    def call_result(self, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        """A method that declares no result has that of the one it overrides, unless its body tells."""
        result, class_ = super().call_result(function, symbol, arguments), self.parent(symbol)
        vague = _is_bare(result) or (not symbol.definition.type and (UNKNOWN in options(result) or result is NEVER))
        if vague and class_ and class_.definition.bases:
            key = f"{symbol.definition.name.lower()}()"
            for ancestor in self.ancestors(class_)[1:]:
                base = self.own_member(class_, ancestor, key)
                if isinstance(base, Function) and base.symbols[0].definition.type:
                    given = substitute(super().call_result(base, base.symbols[0], arguments), dict(function.bindings))
                    if given is not UNKNOWN and not _is_bare(given):
                        return given
        return result

    def evaluate_inherited(self, unit: SourceUnit, exprs: Sequence[Expr], position: str) -> Value:
        """A parameter without a type, or with a bare `array`, as the overridden method documents it."""
        method, own = self.evaluate_all(unit, exprs)
        class_ = self.parent(method.symbols[0]) if isinstance(method, Function) else None
        if class_ is None or not isinstance(method, Function):
            return own
        for ancestor in self.ancestors(class_)[1:]:
            base = self.own_member(class_, ancestor, f"{method.symbols[0].definition.name.lower()}()")
            inputs = self.parameter_types(base, base.symbols[0]) if isinstance(base, Function) else ()
            if int(position) < len(inputs) and (given := inputs[int(position)]) is not UNKNOWN and not _is_bare(given):
                return given
        return own

    def narrow(self, value: Value, tested: Value) -> Value:
        kept: list[Value] = []
        for option in options(value):
            if self.is_subtype(option, tested):
                kept.append(option)
            elif isinstance(option, Instance | TypeParameter | Merged | External) and not _is_library(
                option, ARRAY, SCALAR
            ):
                # It is of both types, as where a class is tested for an interface.
                narrower = self.is_subtype(tested, self.upper_bound(option))
                if narrower or len(options(value)) == 1 or _is_interface(tested) or _is_interface(option):
                    kept.append(tested if narrower else Merged((tested, option)))
            elif option is UNKNOWN:
                kept.append(tested)
        return union(kept) if kept else tested

    # Properties.

    def read_variable(self, variable: Variable) -> Value:
        definition = variable.symbol.definition
        declared = super().read_variable(variable) if definition.type or definition.kind != "field" else UNKNOWN
        class_ = self.parent(variable.symbol)
        if definition.kind != "field" or class_ is None or (declared is not UNKNOWN and not _is_bare(declared)):
            return declared
        if definition.flags & Flag.PRIVATE:
            given = self._values_of(variable.symbol)
        else:
            receiver = variable.receiver.of if isinstance(variable.receiver, Type) else variable.receiver
            receiver = self.upper_bound(receiver or UNKNOWN)
            given = self._given(receiver.symbol if isinstance(receiver, Instance) else class_, f"${definition.name}")
        given = substitute(union((given, self._given_from_outside(variable.symbol, class_))), dict(variable.bindings))
        return given if declared is UNKNOWN else self._filled(declared, given)

    def _values_of(self, symbol: Symbol) -> Value:
        expr = self.inferred_expression(symbol)
        return self.memoize(("body", symbol), lambda: self.evaluate_all(symbol.unit, [expr])[0], NEVER)

    def _given_from_outside(self, field: Symbol, class_: Symbol) -> Value:
        """What is assigned through something other than `$this`. An object of unknown type may be of this class."""

        def ours(owner: Value) -> bool:
            owner = self.upper_bound(owner.of if isinstance(owner, Type) else owner)
            return bool(self.as_ancestor(owner, class_) or (owner is UNKNOWN and field.definition.flags & PUBLIC))

        def compute() -> Value:
            key = f"->{field.definition.name}"
            likely = shortlist(
                self.project,
                key,
                self.published_values(key),
                lambda write: self._classes_of(write.items[0]) if isinstance(write, Tuple) else EMPTY_SHAPE,
                lambda: names_shape([class_, UNKNOWN] if field.definition.flags & PUBLIC else [class_]),
            )
            writes = [each.items for each in likely if isinstance(each, Tuple)]
            return union([value for owner, value in writes if any(map(ours, options(owner)))])

        return self.memoize(("outside", field), compute, NEVER)

    def evaluate_global(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """All that any file assigns to a global variable."""
        value = union([limit_nesting(self.dereference(each)) for each in self.published_values(f"global {name}")])
        return value if value is not NULL and self.project.publishers(f"global {name}") else UNKNOWN

    def _given(self, class_: Symbol, key: str) -> Value:
        """All that a class, its ancestors and its descendants assign to a property."""

        def compute() -> Value:
            found = [self.own_member(class_, it, name) for it in self.ancestors(class_) for name in (key, f"{key}=")]
            fields = [each.symbol for each in found if isinstance(each, Variable)]
            # A class may declare a property again just for its default, and keep the ancestor's type.
            for field in fields:
                if field.definition.type and not _is_bare(declared := self.type_of(field)):
                    return declared
            return union([self._values_of(field) for field in (*fields, *self.fields_in_subclasses(class_, key))])

        return self.memoize(("given", class_, key), compute, NEVER)

    # Containers and callables.

    def element_type(self, iterable: Value) -> Value:
        if isinstance(iterable, Record):
            return union(
                [self.dereference(self.member(iterable, key)) for key in iterable.unit.expressions[iterable.expr][1]]
            )
        if isinstance(iterable, External):
            return iterable.arguments[-1] if iterable.arguments else UNKNOWN
        if iterable is NULL or _is_library(iterable, SCALAR):
            return NULL
        found = self.type_argument_as(iterable, "traversable") or UNKNOWN
        if found is UNKNOWN and isinstance(self.find_member(iterable, "getiterator()"), Function):
            iterators = options(self.invoke(iterable, "getiterator()"))
            return union([self.type_argument_as(each, "traversable") or UNKNOWN for each in iterators])
        return (
            self.invoke(iterable, "current()")
            if found is UNKNOWN and self.type_argument_as(iterable, "iterator")
            else found
        )

    def corresponding_parts(self, wanted: Value, given: Value) -> list[tuple[Value, Value]]:
        if _is_library(wanted, ARRAY, "Traversable") and isinstance(wanted, Instance) and wanted.arguments:
            return [(wanted.arguments[0], self.element_type(given))]
        return super().corresponding_parts(wanted, given)

    def unify(self, wanted: Value, given: Value, inferred: dict[Symbol, Value]) -> None:
        """An argument of unknown type may bring anything, as in `array_merge($known, $other)`."""
        if given is UNKNOWN and isinstance(wanted, TypeParameter):
            inferred[wanted.symbol] = union((inferred.get(wanted.symbol, NEVER), UNKNOWN))
        else:
            super().unify(wanted, given, inferred)

    def evaluate_subscript(self, unit: SourceUnit, exprs: Sequence[Expr], key: str) -> Value:
        def pick(container: Value) -> Value:
            if isinstance(container, Tuple) and key.isdecimal() and int(key) < len(container.items):
                return container.items[int(key)]
            if isinstance(container, Record) and key:
                return self.dereference(self.member(container, key))
            if isinstance(self.find_member(container, "offsetget()"), Function):
                return self.invoke(container, "offsetget()")
            return self.element_type(container)

        return self.map_options(unit, exprs[0], pick)

    def evaluate_array(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        unknown = self.builtin_instance(ARRAY)
        return self.map_options(unit, exprs[0], lambda it: it if _is_library(self.boxed(it), ARRAY) else unknown)

    def evaluate_class(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        def class_of(value: Value) -> Value:
            if isinstance(value, Instance | TypeParameter) and not _is_library(value, ARRAY, SCALAR):
                return Type(TypeParameter(value.symbol))
            return value if isinstance(value, Type | External) else UNKNOWN

        return self.map_options(unit, exprs[0], class_of)

    def evaluate_callable(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        def called(value: Value) -> Value:
            return self.member(value, self.call_name) if isinstance(value, Instance | TypeParameter) else value

        return self.map_options(unit, exprs[0], lambda it: UNKNOWN if isinstance(it, Type | External) else called(it))

    def evaluate_expected(self, unit: SourceUnit, exprs: Sequence[Expr], digits: str) -> Value:
        """The type that a call wants for a closure, given its other arguments."""
        function, others, position = self.evaluate(unit, exprs[0]), self.arguments(unit, exprs[1]), int(digits)
        if not isinstance(function, Function):
            return UNKNOWN
        symbol = function.symbols[0]
        parameter = self.parameter_for_argument(symbol.definition.parameters, position, others.keyword(position))
        return (
            self.instantiate(self.parameter_type(symbol, parameter), function, symbol, others) if parameter else UNKNOWN
        )

    def evaluate_callback(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """`[$object, 'name']` is just an array, unless the object has such a method."""
        return union([it for it in options(self.resolve_reference(unit, exprs[0])) if isinstance(it, Function)])


def _is_interface(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.definition.kind == "interface"


def _is_library(value: Value, *names: str) -> bool:
    return isinstance(value, Instance) and value.symbol.unit.external and value.symbol.definition.name in names


def _is_bare(value: Value) -> bool:
    """Whether it is a container that does not say what it holds."""
    bare = isinstance(value, Instance) and not value.arguments
    return bare and _is_library(value, ARRAY, "Traversable", "Generator", "Iterator", "ArrayIterator")
