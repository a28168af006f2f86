"""Narrows a long list of overloads to those that a call's arguments could fit.

The module compares shapes, which are rough summaries of types (see `resolve/candidates.py`). The shapes must agree with
the full check, `argument_fit`. If the shapes of two types do not overlap, `argument_fit` must return `MISMATCH`.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from graphmind.languages.nominal.resolve.inference import InferenceRules
from graphmind.languages.nominal.resolve.values import (
    BuiltinType,
    array_of,
    has_flag,
    is_unknown_type,
    short_name,
    unwrap,
)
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

# The outermost level of a type's shape is one of these origins, which says where the type is declared. This lets an
# argument match all the types of one origin, such as every external type.
_WORKSPACE_CLASS = "workspace class"
_WORKSPACE_ENUM = "workspace enum"
_STANDARD_LIBRARY = "standard library"
_EXTERNAL = "external"


class ShortlistRules(InferenceRules):
    def shortlist_overloads(self, function: Function, arguments: Arguments, *, exact: bool = False) -> Sequence[Symbol]:
        """Returns the overloads that may accept the arguments.

        With `exact`, overloads that could match only through an external base class are left out.
        """

        def overload_shape(symbol: Symbol) -> Shape:
            if not self.accepts(function, symbol, arguments.count):
                return EMPTY_SHAPE
            return sequence_shape(
                self._declared_parameter_shape(symbol, parameter)
                for parameter in self.matched_parameters(symbol, arguments)
            )

        def call_shape() -> Shape:
            values = map(arguments.value, range(arguments.count))
            return sequence_shape(self.argument_shape(value, SHAPE_DEPTH, exact=exact) for value in values)

        key = "overloads", function.symbols, arguments.count, *arguments.keywords
        return check_overload_limit(
            shortlist(self.project, key, function.symbols, overload_shape, call_shape, limit=MAX_AMBIGUOUS_OVERLOADS)
        )

    def _declared_parameter_shape(self, symbol: Symbol, parameter: Parameter | None) -> Shape:
        if parameter is None:
            return ANY_SHAPE
        declared = self.erased(self.parameter_type(symbol, parameter), self.type_parameters(symbol))
        accepted_types = [declared, array_of(declared)] if parameter.rest else [declared]
        return union_shape(self.parameter_shape(type_, SHAPE_DEPTH) for type_ in accepted_types)

    def parameter_shape(self, expected: Value, depth: int) -> Shape:
        """Returns the shape of the arguments that a parameter of this type accepts."""
        return self.standard_parameter_shape(expected, depth)

    def standard_parameter_shape(self, expected: Value, depth: int) -> Shape:
        """Returns the shape of the arguments that a parameter accepts without a user-defined conversion."""
        if not depth or is_unknown_type(expected) or self.is_object(expected):
            return ANY_SHAPE
        if element := unwrap(expected, keys.ARRAY):
            return {keys.ARRAY: (self.parameter_shape(element, depth - 1),)}
        if type(expected) is External:
            type_argument_shapes = [self.parameter_shape(argument, depth - 1) for argument in expected.arguments]
            return {_EXTERNAL: ({short_name(expected): tuple(type_argument_shapes)},)}
        if not isinstance(expected, Instance):
            return ANY_SHAPE
        type_argument_shapes = [self.parameter_shape(argument, depth - 1) for argument in expected.arguments]
        return {_type_origin(expected.symbol): ({expected.symbol: tuple(type_argument_shapes)},)}

    def argument_shape(self, actual: Value, depth: int, *, exact: bool) -> Shape:
        """Returns the shape of the parameters that accept a value of this type."""
        return self.standard_argument_shape(actual, depth, exact=exact)

    def standard_argument_shape(self, actual: Value, depth: int, *, exact: bool) -> Shape:
        """Returns the shape of the parameters that accept a value without a user-defined conversion."""
        actual = self.replace_this_type(actual)
        if not depth or is_unknown_type(actual):
            return ANY_SHAPE
        if isinstance(actual, TypeParameter):
            return self.argument_shape(self.type_of(actual.symbol), depth - 1, exact=exact)
        if type(actual) is External:
            if not exact:
                return {_STANDARD_LIBRARY: (), _EXTERNAL: ()}
            type_argument_shapes = [
                self.argument_shape(argument, depth - 1, exact=True) for argument in actual.arguments
            ]
            return {_EXTERNAL: ({short_name(actual): tuple(type_argument_shapes)},)}
        if element := unwrap(actual, keys.ARRAY):
            as_array: Shape = {keys.ARRAY: (self.argument_shape(element, depth - 1, exact=exact),)}
            return union_shape([as_array, self.standard_argument_shape(self.boxed(actual), depth, exact=exact)])
        if isinstance(actual, BuiltinType) and self.is_primitive(actual):
            # In C#, the literal 0 converts to any enum.
            as_enum: Shape = (
                {_WORKSPACE_ENUM: (), _STANDARD_LIBRARY: ()} if actual.name == keys.INTEGER_LITERAL else EMPTY_SHAPE
            )
            return union_shape([as_enum, self.standard_argument_shape(self.boxed(actual), depth, exact=exact)])
        if not isinstance(actual, Instance):
            return ANY_SHAPE
        instance = actual
        return self.memoize(
            ("shape", instance, depth, exact), lambda: self._ancestors_shape(instance, depth, exact=exact), ANY_SHAPE
        )

    def _ancestors_shape(self, actual: Instance, depth: int, *, exact: bool) -> Shape:
        """Returns the shape of the parameters whose type is the class of `actual` or one of its ancestors."""
        shapes: list[Shape] = []
        for ancestor in self.instance_ancestors(actual):
            if is_unknown_type(ancestor):
                return ANY_SHAPE
            if isinstance(ancestor, Instance):
                base = self.as_ancestor(actual, ancestor.symbol) or ancestor
                type_argument_shapes = []
                for parameter, argument in zip(self.type_parameters(base.symbol), base.arguments, strict=False):
                    if has_flag(parameter, keys.CONTRAVARIANT) and not exact:
                        type_argument_shapes.append(ANY_SHAPE)
                    else:
                        type_argument_shapes.append(self.argument_shape(argument, depth - 1, exact=exact))
                class_shape: dict[Hashable, tuple[Shape, ...]] = {ancestor.symbol: tuple(type_argument_shapes)}
                shapes.append({_type_origin(ancestor.symbol): (class_shape,)})
            elif not exact:
                shapes.append({_STANDARD_LIBRARY: (), _EXTERNAL: ()})
        if actual.symbol.unit.external and not exact:
            shapes.append({_EXTERNAL: ()})  # An external type may declare a conversion from a standard-library type.
        return union_shape(shapes)


def _type_origin(class_: Symbol) -> str:
    if class_.unit.external:
        return _STANDARD_LIBRARY
    return _WORKSPACE_ENUM if class_.definition.kind == "enum" else _WORKSPACE_CLASS
