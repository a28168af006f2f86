"""Applies PHP's rules for traits, inheritance, PHPDoc types, properties, arrays and callables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from graphmind.languages.php.resolve.autoload import AutoloadRules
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


class Rules(AutoloadRules):
    constructor_name = "__construct()"
    call_name = "__invoke()"
    tuple_class = ARRAY

    def guess_kind(self, expression: Expression, name: str) -> int:
        if expression[0] != Op.MEMBER:
            return Guess.NONE
        return Guess.METHOD if expression[2].endswith("()") else Guess.MEMBER

    # Classes and traits.

    def linearise(self, chains: list[list[Value]]) -> list[Value]:
        """Orders the ancestors so that a trait comes where it is first used, and interfaces come last."""
        ancestors = chain.from_iterable(chains)
        classes = {ancestor_key(ancestor): ancestor for ancestor in ancestors if not _is_interface(ancestor)}
        return [*classes.values(), *filter(_is_interface, super().linearise(chains))]

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        """Finds a member among the ancestors.

        An abstract method or a `@method` tag in a trait is used only if no later class or trait provides the member.
        """
        abstract = None
        for ancestor in ancestors:
            member = self.own_member(class_, ancestor, name)
            if isinstance(member, Function) and member.symbols[0].definition.flags & ABSTRACT:
                abstract = abstract or member
                if isinstance(ancestor, Instance) and ancestor.symbol.definition.kind == "trait":
                    continue
            if member is not None:
                return abstract if abstract and _is_interface(ancestor) else member
        return abstract

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        """Returns the member that one ancestor declares, or the trait method that it aliases with `as`."""
        member = super().own_member(class_, ancestor, name)
        if (
            member is None
            and name.endswith("()")
            and isinstance(ancestor, Instance)
            and ancestor.symbol.definition.bases
        ):
            member = super().own_member(class_, ancestor, f"as {name}")
            if isinstance(member, Function) and (trait := self.parent(member.symbols[0])):
                return replace(member, bindings=(*member.bindings, (trait, TypeParameter(class_))))
        return member

    def super_member(self, class_: Symbol, name: str) -> Value | None:
        """Resolves `parent::name`, which skips the class's own traits."""
        parent = self.declared_member(class_, PARENT)
        member = self.find_member(parent, name, TypeParameter(class_)) if parent else None
        if isinstance(member, ExternalMember):
            return ExternalMember(member.value)
        return replace(member, direct=True) if isinstance(member, Function) else member

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        return (
            super().may_have_unlisted_member(ancestor, name)
            and not _is_interface(ancestor)
            and not _is_builtin_class(ancestor, ARRAY, SCALAR)
        )

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        if name.startswith("$") and self.inherited_member(instance.symbol, self.ancestors(instance.symbol), f"{name}="):
            # The property is dynamic: it is assigned, but never declared.
            return ExternalMember(self._assigned_values(instance.symbol, name))
        member = super().missing_member(instance, name, receiver)
        if member is None and instance.symbol.definition.kind == "trait":
            return self._find_in_using_classes(instance.symbol, name)
        if member is None and not instance.exact and not _is_builtin_class(instance, ARRAY, SCALAR):
            return UNKNOWN  # A subclass may have it.
        return member

    def _find_in_using_classes(self, trait: Symbol, name: str) -> Value:
        """Looks up a member that a trait lacks in the classes that use the trait, since its code runs only there."""

        def compute() -> Value:
            key = f"use {trait.definition.name.lower()}"
            candidates = shortlist(
                self.project, key, self.published_values(key), self._ancestors_shape, lambda: names_shape([trait])
            )
            classes = [candidate.of for candidate in candidates if isinstance(candidate, Type)]
            users = [class_ for class_ in classes if isinstance(class_, Instance) and self.as_ancestor(class_, trait)]
            members = [self.member(user, name) for user in users if user.symbol is not trait]
            return union(members) if members else UNKNOWN

        return self.memoize(("users", trait, name), compute, UNKNOWN)

    def _ancestors_shape(self, owner: Value) -> Shape:
        """Returns a shape that lists every class that an object is an instance of, or that a class derives from."""
        classes: list[object] = []
        for option in options(owner):
            option = self.boxed(option.of if isinstance(option, Type) else option)
            classes += map(ancestor_key, self.ancestors(option.symbol)) if isinstance(option, Instance) else [option]
        return names_shape(classes)

    def function_member(self, function: Function | Signature, name: str) -> Value | None:
        return function if name == self.call_name else ExternalMember()

    def overridden_methods(self, method: Symbol, class_: Symbol, key: str) -> Iterator[Symbol]:
        return (
            base for base in super().overridden_methods(method, class_, key) if not base.definition.flags & Flag.PRIVATE
        )

    # Types.

    def apply_type_arguments(self, generic: Value, arguments: tuple[Value, ...]) -> Value:
        """Applies type arguments, dropping the key type for built-in classes because their stubs have no parameter for
        it.
        """
        if isinstance(generic, Instance) and generic.symbol.unit.external and len(arguments) > 1:
            arguments = arguments[:1] if _is_builtin_class(generic, "SplObjectStorage") else arguments[1:2]
        return super().apply_type_arguments(generic, arguments)

    def evaluate_refined(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Combines a declared type with a PHPDoc type.

        PHP enforces the declared type, so the PHPDoc type is used only where it is more specific.
        """
        declared, documented = self.evaluate_all(unit, exprs)
        types: list[Value] = []
        for option in options(declared):
            more_specific = [
                candidate for candidate in options(documented) if self._is_more_specific(candidate, option)
            ]
            types += more_specific or [option]
        return union(types)

    def _is_more_specific(self, value: Value, declared: Value) -> bool:
        if isinstance(value, Merged):
            return any([self._is_more_specific(part, declared) for part in value.parts])  # noqa: C419
        if _is_builtin_class(declared, ARRAY, "Traversable") and isinstance(value, Record | Tuple):
            return True
        if isinstance(declared, Instance) and declared.symbol.unit.external and isinstance(value, Type | Signature):
            return True
        if isinstance(declared, External) and isinstance(value, Instance | TypeParameter):
            upper_bound = self.upper_bound(value)
            ancestors = self.ancestors(upper_bound.symbol) if isinstance(upper_bound, Instance) else ()
            return any(isinstance(ancestor, External) for ancestor in ancestors)
        return self.is_subtype(value, declared)

    def type_of(self, symbol: Symbol) -> Value:
        declared = super().type_of(symbol)
        if symbol.definition.kind == "field" or not symbol.definition.type:
            return declared
        return (
            self._refine_container(declared, self._inferred_type(symbol))
            if _is_untyped_container(declared)
            else declared
        )

    def _refine_container(self, declared: Value, inferred: Value) -> Value:
        """Returns the inferred type of a container whose declaration has no element type, if its elements are known."""
        element_types = (self.type_argument_as(option, "traversable") for option in options(inferred))
        has_known_elements = all(element not in (None, UNKNOWN) for element in element_types)
        return inferred if has_known_elements or inferred is NEVER else declared

    def call_result(self, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        """Returns a call's result, falling back on the overridden method's return type if the result is imprecise."""
        result, class_ = super().call_result(function, symbol, arguments), self.parent(symbol)
        is_imprecise = _is_untyped_container(result) or (
            not symbol.definition.type and (UNKNOWN in options(result) or result is NEVER)
        )
        if is_imprecise and class_ and class_.definition.bases:
            key = f"{symbol.definition.name.lower()}()"
            for ancestor in self.ancestors(class_)[1:]:
                base = self.own_member(class_, ancestor, key)
                if isinstance(base, Function) and base.symbols[0].definition.type:
                    inherited = substitute(
                        super().call_result(base, base.symbols[0], arguments), dict(function.bindings)
                    )
                    if inherited is not UNKNOWN and not _is_untyped_container(inherited):
                        return inherited
        return result

    def evaluate_inherited(self, unit: SourceUnit, exprs: Sequence[Expr], position: str) -> Value:
        """Returns the type that the overridden method gives to a parameter that is untyped or a plain `array`."""
        method, own_type = self.evaluate_all(unit, exprs)
        class_ = self.parent(method.symbols[0]) if isinstance(method, Function) else None
        if class_ is None or not isinstance(method, Function):
            return own_type
        for ancestor in self.ancestors(class_)[1:]:
            base = self.own_member(class_, ancestor, f"{method.symbols[0].definition.name.lower()}()")
            parameter_types = self.parameter_types(base, base.symbols[0]) if isinstance(base, Function) else ()
            inherited = parameter_types[int(position)] if int(position) < len(parameter_types) else UNKNOWN
            if inherited is not UNKNOWN and not _is_untyped_container(inherited):
                return inherited
        return own_type

    def narrow(self, value: Value, tested: Value) -> Value:
        narrowed: list[Value] = []
        for option in options(value):
            if self.is_subtype(option, tested):
                narrowed.append(option)
            elif _may_be_object(option):
                # The value may have both types, as when an instance of a class is tested for an interface.
                is_downcast = self.is_subtype(tested, self.upper_bound(option))
                if is_downcast or len(options(value)) == 1 or _is_interface(tested) or _is_interface(option):
                    narrowed.append(tested if is_downcast else Merged((tested, option)))
            elif option is UNKNOWN:
                narrowed.append(tested)
        return union(narrowed) if narrowed else tested

    # Properties.

    def read_variable(self, variable: Variable) -> Value:
        """Returns a variable's type.

        A property without a precise declared type has the types that are assigned to it.
        """
        definition = variable.symbol.definition
        declared = super().read_variable(variable) if definition.type or definition.kind != "field" else UNKNOWN
        class_ = self.parent(variable.symbol)
        if (
            definition.kind != "field"
            or class_ is None
            or (declared is not UNKNOWN and not _is_untyped_container(declared))
        ):
            return declared
        if definition.flags & Flag.PRIVATE:
            assigned = self._inferred_type(variable.symbol)
        else:
            receiver = variable.receiver.of if isinstance(variable.receiver, Type) else variable.receiver
            receiver = self.upper_bound(receiver or UNKNOWN)
            owner = receiver.symbol if isinstance(receiver, Instance) else class_
            assigned = self._assigned_values(owner, f"${definition.name}")
        assigned = union((assigned, self._values_assigned_from_outside(variable.symbol, class_)))
        assigned = substitute(assigned, dict(variable.bindings))
        return assigned if declared is UNKNOWN else self._refine_container(declared, assigned)

    def _inferred_type(self, symbol: Symbol) -> Value:
        expr = self.inferred_expression(symbol)
        return self.memoize(("body", symbol), lambda: self.evaluate_all(symbol.unit, [expr])[0], NEVER)

    def _values_assigned_from_outside(self, field: Symbol, class_: Symbol) -> Value:
        """Returns the values that are assigned to a property through a receiver other than `$this`.

        If the property is public, a receiver of unknown type counts too.
        """

        def may_own_field(owner: Value) -> bool:
            owner = self.upper_bound(owner.of if isinstance(owner, Type) else owner)
            return bool(self.as_ancestor(owner, class_) or (owner is UNKNOWN and field.definition.flags & PUBLIC))

        def compute() -> Value:
            key = f"->{field.definition.name}"
            candidates = shortlist(
                self.project,
                key,
                self.published_values(key),
                lambda write: self._ancestors_shape(write.items[0]) if isinstance(write, Tuple) else EMPTY_SHAPE,
                lambda: names_shape([class_, UNKNOWN] if field.definition.flags & PUBLIC else [class_]),
            )
            writes = [write.items for write in candidates if isinstance(write, Tuple)]
            return union([value for owner, value in writes if any(map(may_own_field, options(owner)))])

        return self.memoize(("outside", field), compute, NEVER)

    def evaluate_global(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Returns all the values that any file assigns to a global variable."""
        value = union([limit_nesting(self.dereference(write)) for write in self.published_values(f"global {name}")])
        return value if value is not NULL and self.project.publishers(f"global {name}") else UNKNOWN

    def _assigned_values(self, class_: Symbol, key: str) -> Value:
        """Returns all the values that a class, its ancestors and its subclasses assign to a property."""

        def compute() -> Value:
            members = [
                self.own_member(class_, ancestor, name)
                for ancestor in self.ancestors(class_)
                for name in (key, f"{key}=")
            ]
            fields = [member.symbol for member in members if isinstance(member, Variable)]
            # A subclass may redeclare a property only to change its default, so an ancestor's declared type still
            # applies.
            for field in fields:
                if field.definition.type and not _is_untyped_container(declared := self.type_of(field)):
                    return declared
            return union([self._inferred_type(field) for field in (*fields, *self.fields_in_subclasses(class_, key))])

        return self.memoize(("given", class_, key), compute, NEVER)

    # Containers and callables.

    def element_type(self, iterable: Value) -> Value:
        if isinstance(iterable, Record):
            _, field_names, _ = iterable.unit.expressions[iterable.expr]
            return union([self.dereference(self.member(iterable, name)) for name in field_names])
        if isinstance(iterable, External):
            return iterable.arguments[-1] if iterable.arguments else UNKNOWN
        if iterable is NULL or _is_builtin_class(iterable, SCALAR):
            return NULL
        element = self.type_argument_as(iterable, "traversable") or UNKNOWN
        if element is UNKNOWN and isinstance(self.find_member(iterable, "getiterator()"), Function):
            iterators = options(self.invoke(iterable, "getiterator()"))
            return union([self.type_argument_as(iterator, "traversable") or UNKNOWN for iterator in iterators])
        if element is UNKNOWN and self.type_argument_as(iterable, "iterator"):
            return self.invoke(iterable, "current()")
        return element

    def corresponding_parts(self, wanted: Value, given: Value) -> list[tuple[Value, Value]]:
        if _is_builtin_class(wanted, ARRAY, "Traversable") and isinstance(wanted, Instance) and wanted.arguments:
            return [(wanted.arguments[0], self.element_type(given))]
        return super().corresponding_parts(wanted, given)

    def unify(self, wanted: Value, given: Value, inferred: dict[Symbol, Value]) -> None:
        """Unifies two types. An unknown argument widens the result, as in `array_merge($known, $other)`."""
        if given is UNKNOWN and isinstance(wanted, TypeParameter):
            inferred[wanted.symbol] = union((inferred.get(wanted.symbol, NEVER), UNKNOWN))
        else:
            super().unify(wanted, given, inferred)

    def evaluate_subscript(self, unit: SourceUnit, exprs: Sequence[Expr], key: str) -> Value:
        """Evaluates `$container[key]`. The key is empty unless it is a literal."""

        def lookup(container: Value) -> Value:
            if isinstance(container, Tuple) and key.isdecimal() and int(key) < len(container.items):
                return container.items[int(key)]
            if isinstance(container, Record) and key:
                return self.dereference(self.member(container, key))
            if isinstance(self.find_member(container, "offsetget()"), Function):
                return self.invoke(container, "offsetget()")
            return self.element_type(container)

        return self.map_options(unit, exprs[0], lookup)

    def evaluate_array(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates an `(array)` cast."""
        any_array = self.builtin_instance(ARRAY)
        return self.map_options(
            unit, exprs[0], lambda value: value if _is_builtin_class(self.boxed(value), ARRAY) else any_array
        )

    def evaluate_class(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates a value that is used as a class, as in `new $x` or `$x::create()`."""

        def class_of(value: Value) -> Value:
            if isinstance(value, Instance | TypeParameter) and not _is_builtin_class(value, ARRAY, SCALAR):
                return Type(TypeParameter(value.symbol))
            return value if isinstance(value, Type | External) else UNKNOWN

        return self.map_options(unit, exprs[0], class_of)

    def evaluate_callable(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates a value that is called, as in `$x()`. An object is called through `__invoke`."""

        def callee_of(value: Value) -> Value:
            if isinstance(value, Instance | TypeParameter):
                return self.member(value, self.call_name)
            return UNKNOWN if isinstance(value, Type | External) else value

        return self.map_options(unit, exprs[0], callee_of)

    def evaluate_expected(self, unit: SourceUnit, exprs: Sequence[Expr], position_text: str) -> Value:
        """Returns the parameter type that a call expects for a closure, given the call's other arguments."""
        function, arguments, position = (
            self.evaluate(unit, exprs[0]),
            self.arguments(unit, exprs[1]),
            int(position_text),
        )
        if not isinstance(function, Function):
            return UNKNOWN
        symbol = function.symbols[0]
        parameter = self.parameter_for_argument(symbol.definition.parameters, position, arguments.keyword(position))
        if parameter is None:
            return UNKNOWN
        return self.instantiate(self.parameter_type(symbol, parameter), function, symbol, arguments)

    def evaluate_callback(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Returns the method that `[$object, 'name']` refers to.

        If the object has no such method, it is only an array.
        """
        return union(
            [member for member in options(self.resolve_reference(unit, exprs[0])) if isinstance(member, Function)]
        )


def _is_interface(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.definition.kind == "interface"


def _may_be_object(value: Value) -> bool:
    return isinstance(value, Instance | TypeParameter | Merged | External) and not _is_builtin_class(
        value, ARRAY, SCALAR
    )


def _is_builtin_class(value: Value, *names: str) -> bool:
    return isinstance(value, Instance) and value.symbol.unit.external and value.symbol.definition.name in names


def _is_untyped_container(value: Value) -> bool:
    """Returns whether a value is a container with no element type."""
    lacks_arguments = isinstance(value, Instance) and not value.arguments
    return lacks_arguments and _is_builtin_class(value, ARRAY, "Traversable", "Generator", "Iterator", "ArrayIterator")
