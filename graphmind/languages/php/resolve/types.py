"""Works out the types of PHP variables, properties and results from declarations, PHPDoc and assignments."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.php.resolve.classes import ClassRules, is_builtin_class, is_interface
from graphmind.languages.php.syntax import ARRAY, PUBLIC, SCALAR
from graphmind.resolve.calls import Arguments
from graphmind.resolve.candidates import EMPTY_SHAPE, names_shape, shortlist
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
from graphmind.syntax.facts import Expr, Flag


class TypeRules(ClassRules):
    # Declared and documented types.

    def apply_type_arguments(self, generic: Value, arguments: tuple[Value, ...]) -> Value:
        """Applies type arguments to a generic class.

        The bundled declarations of PHP's built-in classes take only an element type, so other type arguments, such
        as the key type, are dropped.
        """
        if isinstance(generic, Instance) and generic.symbol.unit.external and len(arguments) > 1:
            arguments = arguments[:1] if is_builtin_class(generic, "SplObjectStorage") else arguments[1:2]
        return super().apply_type_arguments(generic, arguments)

    def evaluate_refined_type(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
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
        if is_builtin_class(declared, ARRAY, "Traversable") and isinstance(value, Record | Tuple):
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
        if _is_untyped_container(declared):
            return self._refine_container(declared, self._inferred_type(symbol))
        return declared

    def _refine_container(self, declared: Value, inferred: Value) -> Value:
        """Returns the inferred type of a container if its elements are known, and otherwise the declared type."""
        element_types = (self.type_argument_as(option, "traversable") for option in options(inferred))
        has_known_elements = all(element not in (None, UNKNOWN) for element in element_types)
        return inferred if has_known_elements or inferred is NEVER else declared

    def call_result(self, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        """Returns a call's result, falling back on the overridden method's return type if the result is imprecise."""
        result = super().call_result(function, symbol, arguments)
        class_ = self.parent(symbol)
        is_uninferred = not symbol.definition.type and (UNKNOWN in options(result) or result is NEVER)
        is_imprecise = is_uninferred or _is_untyped_container(result)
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

    def evaluate_inherited_parameter_type(self, unit: SourceUnit, exprs: Sequence[Expr], position: str) -> Value:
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
                # An object may have both its declared type and the tested type, as when `instanceof` tests an instance
                # of a class for an interface.
                is_downcast = self.is_subtype(tested, self.upper_bound(option))
                if is_downcast or len(options(value)) == 1 or is_interface(tested) or is_interface(option):
                    narrowed.append(tested if is_downcast else Merged((tested, option)))
            elif option is UNKNOWN:
                narrowed.append(tested)
        return union(narrowed) if narrowed else tested

    # Properties.

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        # The key `$name=` stands for a property that a class assigns without declaring it.
        if name.startswith("$") and self.inherited_member(instance.symbol, self.ancestors(instance.symbol), f"{name}="):
            return ExternalMember(self._assigned_values(instance.symbol, name))
        return super().missing_member(instance, name, receiver)

    def read_variable(self, variable: Variable) -> Value:
        """Returns a variable's type.

        If a property has no precise declared type, its type is the union of the values that are assigned to it.
        """
        definition = variable.symbol.definition
        declared = super().read_variable(variable) if definition.type or definition.kind != "field" else UNKNOWN
        class_ = self.parent(variable.symbol)
        if definition.kind != "field" or class_ is None:
            return declared
        if declared is not UNKNOWN and not _is_untyped_container(declared):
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

        If the property is public, assignments through a receiver of unknown type count too.
        """

        def may_own_field(owner: Value) -> bool:
            owner = self.upper_bound(owner.of if isinstance(owner, Type) else owner)
            return bool(self.as_ancestor(owner, class_) or (owner is UNKNOWN and field.definition.flags & PUBLIC))

        def compute() -> Value:
            # Under this key, the walker stores an (owner, value) pair for each `$owner->name = $value`.
            key = f"->{field.definition.name}"
            candidates = shortlist(
                self.project,
                key,
                self.published_values(key),
                lambda assignment: (
                    self._ancestors_shape(assignment.items[0]) if isinstance(assignment, Tuple) else EMPTY_SHAPE
                ),
                lambda: names_shape([class_, UNKNOWN] if field.definition.flags & PUBLIC else [class_]),
            )
            assignments = [assignment.items for assignment in candidates if isinstance(assignment, Tuple)]
            return union([value for owner, value in assignments if any(map(may_own_field, options(owner)))])

        return self.memoize(("outside", field), compute, NEVER)

    def evaluate_global(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Returns all the values that any file assigns to a global variable."""
        value = union(
            [limit_nesting(self.dereference(assignment)) for assignment in self.published_values(f"global {name}")]
        )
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

        return self.memoize(("assigned", class_, key), compute, NEVER)


def _may_be_object(value: Value) -> bool:
    if is_builtin_class(value, ARRAY, SCALAR):
        return False
    return isinstance(value, Instance | TypeParameter | Merged | External)


def _is_untyped_container(value: Value) -> bool:
    """Returns whether a value is a container with no element type."""
    lacks_arguments = isinstance(value, Instance) and not value.arguments
    return lacks_arguments and is_builtin_class(value, ARRAY, "Traversable", "Generator", "Iterator", "ArrayIterator")
