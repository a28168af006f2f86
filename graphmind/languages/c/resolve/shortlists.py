"""Narrows a long list of C++ overloads, constructors or specialisations, by the shapes of their types.

These shapes follow `Overloads.rank`: two types whose shapes do not overlap are a misfit there.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from graphmind.languages.c.resolve.lookup import Lookup
from graphmind.languages.c.resolve.shapes import number, plain, pointee
from graphmind.languages.c.syntax import marks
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

# Heads that are no types. Every argument has `_LOOSE`, unless only an exact fit is asked for.
_POINTER, _NUMBER, _CONSTRUCTED, _LOOSE = range(4)
_TAKES_ANY: Shape = {_LOOSE: ()}


class Shortlists(Lookup):
    # Declarations of one function.

    def signature_shape(self, function: Symbol) -> Shape:
        """Overlaps for any two declarations that have the same parameters."""
        if is_c(function):
            return ANY_SHAPE
        return sequence_shape(
            union_shape(
                [names_shape([("written", parameter.name)]), _identity(self.parameter_type(function, parameter))]
            )
            for parameter in function.definition.parameters
        )

    def redeclarations(self, declaration: Symbol, symbols: Sequence[Symbol]) -> Sequence[Symbol]:
        """Those of the symbols that may declare or define the same function."""

        def shape_of(symbol: Symbol) -> Shape:
            if is_c(symbol):
                return ANY_SHAPE
            return sequence_shape([names_shape([self.namespace_of(symbol)]), self.signature_shape(symbol)])

        return shortlist(self.project, ("redeclarations", *symbols), symbols, shape_of, lambda: shape_of(declaration))

    # Parameters.

    def wanted_shape(self, wanted: Value) -> Shape:
        """What a parameter of this type takes."""
        shape, class_ = self.declared_shape(wanted), plain(wanted)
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
        """What a constructor converts to its class."""
        definition = constructor.definition
        parameters = () if definition.flags & marks.EXPLICIT else definition.parameters[:1]
        return union_shape(self.declared_shape(self.parameter_type(constructor, parameter)) for parameter in parameters)

    def declared_shape(self, wanted: Value, depth: int = SHAPE_DEPTH) -> Shape:
        """What it takes without the help of a constructor."""
        wanted = plain(wanted)
        if not depth or not isinstance(wanted, Instance | External):
            return ANY_SHAPE
        parts = tuple([self.declared_shape(argument, depth - 1) for argument in wanted.arguments])
        if isinstance(wanted, Instance):
            return {wanted.symbol: parts}
        if pointee(wanted) is not None:
            return {_POINTER: parts}
        if wanted.name.startswith("="):
            return {wanted.name: ()}
        # A name out of sight may be an alias of anything.
        return {_NUMBER: ()} if number(wanted) else {wanted.name: parts, _LOOSE: ()}

    # Arguments.

    def given_shape(self, given: Value) -> Shape:
        """What a value of this type may be passed as."""
        inherited, class_ = self.inherited_shape(given), plain(given)
        conversions = self.find_member(class_, marks.CONVERSION) if isinstance(class_, Instance) else None
        operators = conversions.symbols if isinstance(conversions, Function) else ()
        if len(operators) > MAX_LINEAR_SCAN:
            return ANY_SHAPE
        converted = [self.inherited_shape(self.type_of(operator)) for operator in operators]
        return union_shape([inherited, {_CONSTRUCTED: (inherited,)}, *converted])

    def inherited_shape(self, given: Value, depth: int = SHAPE_DEPTH) -> Shape:
        """What it may be passed as without a conversion that some class declares."""
        given = plain(given)
        if not depth:
            return ANY_SHAPE
        if (target := pointee(given)) is not None:
            return {_POINTER: (self.inherited_shape(target, depth - 1),), _NUMBER: (), _LOOSE: ()}  # As a `bool`.
        if number(given):
            return names_shape([_NUMBER, _LOOSE, _POINTER] if number(given) == "zero" else [_NUMBER, _LOOSE])
        if isinstance(given, External) and given.name.startswith("="):
            return {given.name: (), _LOOSE: ()}
        if not isinstance(given, Instance):
            return ANY_SHAPE
        shapes = [names_shape([_NUMBER, _LOOSE] if given.symbol.definition.kind == "enum" else [_LOOSE])]
        for ancestor in (given, *self.instance_ancestors(given)[1:]):
            if not isinstance(ancestor, Instance):
                return ANY_SHAPE
            parts = [self.inherited_shape(argument, depth - 1) for argument in ancestor.arguments]
            shapes.append({ancestor.symbol: tuple(parts)})
        return union_shape(shapes)


def exact_shape(given: Value, depth: int = SHAPE_DEPTH) -> Shape:
    """The parameters that a value fits exactly."""
    given = plain(given)
    if not depth or not isinstance(given, Instance | External):
        return ANY_SHAPE
    head: Hashable
    if isinstance(given, Instance):
        head = given.symbol
    else:
        head = _POINTER if pointee(given) is not None else _NUMBER if number(given) else given.name
    return {head: tuple([exact_shape(argument, depth - 1) for argument in given.arguments])}


def _identity(type_: Value) -> Shape:
    type_ = plain(type_)
    if not isinstance(type_, Instance | External):
        return ANY_SHAPE
    return {type_.symbol if isinstance(type_, Instance) else type_.name: tuple(map(_identity, type_.arguments))}


def is_c(symbol: Symbol) -> bool:
    """Whether it has no overloads."""
    return bool(symbol.definition.flags & marks.UNTYPED) or symbol.definition.kind == "macro"
