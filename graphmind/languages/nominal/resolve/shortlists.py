"""Narrows a long list of overloads to those that a call's arguments could fit, by the shapes of their types.

These shapes follow `Conversions.fit`: two types whose shapes do not overlap are a misfit there.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from graphmind.languages.nominal.resolve.forms import Form, array_of, has_flag, inside, is_vague, short_name
from graphmind.languages.nominal.resolve.inference import Inference
from graphmind.languages.nominal.syntax import keys
from graphmind.resolve.calls import Arguments
from graphmind.resolve.candidates import (
    ANY_SHAPE,
    EMPTY_SHAPE,
    MAX_AMBIGUOUS_OVERLOADS,
    SHAPE_DEPTH,
    Shape,
    check_overload_limit,
    sequence_shape,
    shortlist,
    union_shape,
)
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import External, Function, Instance, TypeParameter, Value
from graphmind.syntax.facts import Parameter

# A type's shape starts with where the type is from, since an argument may suit every type of one origin.
OWN_CLASS, OWN_ENUM, LIBRARY, OUTSIDE = "own class", "own enum", "library", "outside"


class Shortlists(Inference):
    def shortlisted(self, function: Function, arguments: Arguments, *, exact: bool = False) -> Sequence[Symbol]:
        """The overloads that may take the arguments. `exact` leaves out those that only an unseen base would let in."""

        def of_overload(symbol: Symbol) -> Shape:
            if not self.accepts(function, symbol, arguments.count):
                return EMPTY_SHAPE
            return sequence_shape(
                self._parameter_shape(symbol, parameter) for parameter in self.places(symbol, arguments)
            )

        def of_call() -> Shape:
            values = map(arguments.value, range(arguments.count))
            return sequence_shape(self.given_shape(value, SHAPE_DEPTH, exact=exact) for value in values)

        key = "overloads", function.symbols, arguments.count, *arguments.keywords
        return check_overload_limit(
            shortlist(self.project, key, function.symbols, of_overload, of_call, most=MAX_AMBIGUOUS_OVERLOADS)
        )

    def _parameter_shape(self, symbol: Symbol, parameter: Parameter | None) -> Shape:
        if parameter is None:
            return ANY_SHAPE
        declared = self.erased(self.parameter_type(symbol, parameter), self.type_parameters(symbol))
        forms = [declared, array_of(declared)] if parameter.rest else [declared]
        return union_shape(self.wanted_shape(form, SHAPE_DEPTH) for form in forms)

    def wanted_shape(self, wanted: Value, depth: int) -> Shape:
        """What a parameter of this type takes."""
        return self.declared_shape(wanted, depth)

    def declared_shape(self, wanted: Value, depth: int) -> Shape:
        """What it takes without a conversion that some class declares."""
        if not depth or is_vague(wanted) or self.is_root(wanted):
            return ANY_SHAPE
        if element := inside(wanted, keys.ARRAY):
            return {keys.ARRAY: (self.wanted_shape(element, depth - 1),)}
        if type(wanted) is External:
            parts = [self.wanted_shape(argument, depth - 1) for argument in wanted.arguments]
            return {OUTSIDE: ({short_name(wanted): tuple(parts)},)}
        if not isinstance(wanted, Instance):
            return ANY_SHAPE
        parts = [self.wanted_shape(argument, depth - 1) for argument in wanted.arguments]
        return {_origin(wanted.symbol): ({wanted.symbol: tuple(parts)},)}

    def given_shape(self, given: Value, depth: int, *, exact: bool) -> Shape:
        """What a value of this type may be passed as."""
        return self.inherited_shape(given, depth, exact=exact)

    def inherited_shape(self, given: Value, depth: int, *, exact: bool) -> Shape:
        """What it may be passed as without a conversion that some class declares."""
        given = self.plain(given)
        if not depth or is_vague(given):
            return ANY_SHAPE
        if isinstance(given, TypeParameter):
            return self.given_shape(self.type_of(given.symbol), depth - 1, exact=exact)
        if type(given) is External:
            if not exact:
                return {LIBRARY: (), OUTSIDE: ()}
            parts = [self.given_shape(argument, depth - 1, exact=True) for argument in given.arguments]
            return {OUTSIDE: ({short_name(given): tuple(parts)},)}
        if element := inside(given, keys.ARRAY):
            as_array: Shape = {keys.ARRAY: (self.given_shape(element, depth - 1, exact=exact),)}
            return union_shape([as_array, self.inherited_shape(self.boxed(given), depth, exact=exact)])
        if isinstance(given, Form) and self.is_primitive(given):
            # In C#, the literal 0 is a value of any enum.
            as_enum: Shape = {OWN_ENUM: (), LIBRARY: ()} if given.name == keys.INTEGER_LITERAL else EMPTY_SHAPE
            return union_shape([as_enum, self.inherited_shape(self.boxed(given), depth, exact=exact)])
        if not isinstance(given, Instance):
            return ANY_SHAPE
        instance = given
        return self.memoize(
            ("shape", instance, depth, exact), lambda: self._ancestors_shape(instance, depth, exact=exact), ANY_SHAPE
        )

    def _ancestors_shape(self, given: Instance, depth: int, *, exact: bool) -> Shape:
        shapes: list[Shape] = []
        for ancestor in self.instance_ancestors(given):
            if is_vague(ancestor):
                return ANY_SHAPE
            if isinstance(ancestor, Instance):
                seen = self.as_ancestor(given, ancestor.symbol) or ancestor
                parts = [
                    ANY_SHAPE
                    if has_flag(parameter, keys.CONTRAVARIANT) and not exact
                    else self.given_shape(argument, depth - 1, exact=exact)
                    for parameter, argument in zip(self.type_parameters(seen.symbol), seen.arguments, strict=False)
                ]
                class_shape: dict[Hashable, tuple[Shape, ...]] = {ancestor.symbol: tuple(parts)}
                shapes.append({_origin(ancestor.symbol): (class_shape,)})
            elif not exact:
                shapes.append({LIBRARY: (), OUTSIDE: ()})
        if given.symbol.unit.external and not exact:
            shapes.append({OUTSIDE: ()})  # A type out of sight may declare a conversion from a standard one.
        return union_shape(shapes)


def _origin(class_: Symbol) -> str:
    if class_.unit.external:
        return LIBRARY
    return OWN_ENUM if class_.definition.kind == "enum" else OWN_CLASS
