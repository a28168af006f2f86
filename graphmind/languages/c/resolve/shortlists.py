"""Narrows a long list of C++ overloads, constructors or specializations by the shapes of their types.

A shape is a rough outline of a type. It maps each head (outermost name) that the type may have to the shapes of its
parts. For example, `vector<int>` has the head `vector` and one part, a number. Two shapes overlap if they share a head
whose parts all overlap.

The shapes must agree with `conversion_rank`: if the shapes of two types do not overlap, it must return `MISMATCH`.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from graphmind.languages.c.resolve.lookup import LookupRules
from graphmind.languages.c.resolve.types import arithmetic_name, pointee, remove_const
from graphmind.languages.c.syntax import constants
from graphmind.resolve.candidates import (
    ANY_SHAPE,
    MAX_LINEAR_SCAN,
    SHAPE_DEPTH,
    Shape,
    names_shape,
    sequence_shape,
    shortlist,
    union_shape,
)
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import External, Function, Instance, Value

# These heads stand for groups of types. `_CONSTRUCTED` wraps the types that a converting constructor accepts.
# Every argument has the head `_INEXACT`, except in `exact_shape`. So a parameter with that head accepts any argument.
_POINTER, _NUMBER, _CONSTRUCTED, _INEXACT = range(4)
_TAKES_ANY: Shape = {_INEXACT: ()}


class ShortlistRules(LookupRules):
    # Declarations of one function.

    def signature_shape(self, function: Symbol) -> Shape:
        """Returns the shape of a function's parameters. Two declarations of one function have overlapping shapes."""
        if is_c_function_or_macro(function):
            return ANY_SHAPE
        shapes = []
        for parameter in function.definition.parameters:
            spelling = names_shape([("written", parameter.name)])
            shapes.append(union_shape([spelling, _type_shape(self.parameter_type(function, parameter))]))
        return sequence_shape(shapes)

    def redeclarations(self, declaration: Symbol, symbols: Sequence[Symbol]) -> Sequence[Symbol]:
        """Returns the symbols that may declare or define the same function as the declaration."""

        def shape_of(symbol: Symbol) -> Shape:
            if is_c_function_or_macro(symbol):
                return ANY_SHAPE
            return sequence_shape([names_shape([self.namespace_of(symbol)]), self.signature_shape(symbol)])

        return shortlist(self.project, ("redeclarations", *symbols), symbols, shape_of, lambda: shape_of(declaration))

    # Parameters.

    def parameter_shape(self, expected: Value) -> Shape:
        """Returns the shape of the arguments that a parameter of this type accepts."""
        shape = self.standard_parameter_shape(expected)
        class_ = remove_const(expected)
        if not isinstance(class_, Instance) or class_.symbol.definition.kind == "enum":
            return shape
        constructor = self.constructor(class_)
        if constructor is None:
            return union_shape([shape, _TAKES_ANY]) if class_.symbol.unit.external else shape
        if len(constructor.symbols) > MAX_LINEAR_SCAN:
            return union_shape([shape, _TAKES_ANY])
        converted = union_shape(self.constructor_shape(symbol) for symbol in constructor.symbols)
        return union_shape([shape, {_CONSTRUCTED: (converted,)}])

    def constructor_shape(self, constructor: Symbol) -> Shape:
        """Returns the shape of the arguments that a constructor converts implicitly."""
        definition = constructor.definition
        parameters = () if definition.flags & constants.EXPLICIT else definition.parameters[:1]
        return union_shape(
            self.standard_parameter_shape(self.parameter_type(constructor, parameter)) for parameter in parameters
        )

    def standard_parameter_shape(self, expected: Value, depth: int = SHAPE_DEPTH) -> Shape:
        """Returns the shape of the arguments that a parameter accepts without a converting constructor."""
        expected = remove_const(expected)
        if not depth or not isinstance(expected, Instance | External):
            return ANY_SHAPE
        parts = tuple([self.standard_parameter_shape(argument, depth - 1) for argument in expected.arguments])
        if isinstance(expected, Instance):
            return {expected.symbol: parts}
        if pointee(expected) is not None:
            return {_POINTER: parts}
        # A name that starts with `=` is a constant template argument, such as the 3 in `array<int, 3>`.
        if expected.name.startswith("="):
            return {expected.name: ()}
        # A type from outside the workspace may be an alias of any type, so it accepts any argument.
        return {_NUMBER: ()} if arithmetic_name(expected) else {expected.name: parts, _INEXACT: ()}

    # Arguments.

    def argument_shape(self, actual: Value) -> Shape:
        """Returns the shape of the parameters that accept a value of this type."""
        standard = self.standard_argument_shape(actual)
        class_ = remove_const(actual)
        conversions = self.find_member(class_, constants.CONVERSION) if isinstance(class_, Instance) else None
        operators = conversions.symbols if isinstance(conversions, Function) else ()
        if len(operators) > MAX_LINEAR_SCAN:
            return ANY_SHAPE
        converted = [self.standard_argument_shape(self.type_of(operator)) for operator in operators]
        return union_shape([standard, {_CONSTRUCTED: (standard,)}, *converted])

    def standard_argument_shape(self, actual: Value, depth: int = SHAPE_DEPTH) -> Shape:
        """Returns the shape of the parameters that accept a value without a user-defined conversion."""
        actual = remove_const(actual)
        if not depth:
            return ANY_SHAPE
        if (target := pointee(actual)) is not None:
            # A pointer also converts to `bool`, which is a number.
            return {_POINTER: (self.standard_argument_shape(target, depth - 1),), _NUMBER: (), _INEXACT: ()}
        if arithmetic_name(actual):
            # `zero` is the type of the literal 0, which is also a null pointer.
            return names_shape(
                [_NUMBER, _INEXACT, _POINTER] if arithmetic_name(actual) == "zero" else [_NUMBER, _INEXACT]
            )
        if isinstance(actual, External) and actual.name.startswith("="):
            return {actual.name: (), _INEXACT: ()}
        if not isinstance(actual, Instance):
            return ANY_SHAPE
        shapes = [names_shape([_NUMBER, _INEXACT] if actual.symbol.definition.kind == "enum" else [_INEXACT])]
        for ancestor in (actual, *self.instance_ancestors(actual)[1:]):
            if not isinstance(ancestor, Instance):
                return ANY_SHAPE
            parts = [self.standard_argument_shape(argument, depth - 1) for argument in ancestor.arguments]
            shapes.append({ancestor.symbol: tuple(parts)})
        return union_shape(shapes)


def exact_shape(actual: Value, depth: int = SHAPE_DEPTH) -> Shape:
    """Returns the shape of the parameters that a value matches exactly."""
    actual = remove_const(actual)
    if not depth or not isinstance(actual, Instance | External):
        return ANY_SHAPE
    head: Hashable
    if isinstance(actual, Instance):
        head = actual.symbol
    elif pointee(actual) is not None:
        head = _POINTER
    else:
        head = _NUMBER if arithmetic_name(actual) else actual.name
    return {head: tuple([exact_shape(argument, depth - 1) for argument in actual.arguments])}


def _type_shape(type_: Value) -> Shape:
    type_ = remove_const(type_)
    if not isinstance(type_, Instance | External):
        return ANY_SHAPE
    return {type_.symbol if isinstance(type_, Instance) else type_.name: tuple(map(_type_shape, type_.arguments))}


def is_c_function_or_macro(symbol: Symbol) -> bool:
    """Returns whether a symbol is a C function or a macro, neither of which can be overloaded."""
    return bool(symbol.definition.flags & constants.C_FUNCTION) or symbol.definition.kind == "macro"
