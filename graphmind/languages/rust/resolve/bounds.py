"""Collects the trait bounds of Rust types, including supertraits and `where` clauses.

Bounds matter for abstract types, which are known only by their traits: type parameters, trait objects, and projections
such as `T::Item`.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.rust.resolve.expansions import ExpansionRules
from graphmind.languages.rust.resolve.types import is_abstract, is_binding, split_projection, trait_of
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import TypeArguments
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import UNKNOWN, Instance, Merged, Tuple, TypeParameter, Value, Variable, substitute

# Supertraits may form a cycle whose type arguments keep growing, so the list of bounds is cut off here.
_MAX_BOUNDS = 64


class BoundRules(ExpansionRules):
    # Type arguments.

    def type_arguments_of(self, instance: Instance, part: Symbol | None = None) -> TypeArguments:
        positional = tuple([argument for argument in instance.arguments if not is_binding(argument)])
        return super().type_arguments_of(Instance(instance.symbol, positional), part)

    def default_type_argument(self, parameter: Symbol) -> Value:
        default = self.type_of(parameter) if parameter.definition.type else UNKNOWN
        return UNKNOWN if isinstance(default, TypeParameter) else default

    def uninferred_type_argument(self, parameter: Symbol, function: Symbol) -> Value:
        return self.default_type_argument(parameter)

    def upper_bound(self, value: Value) -> Value:
        return next(filter(trait_of, self.bounds(value)), UNKNOWN) if is_abstract(value) else value

    # Bounds.

    def declared_bounds(self, symbol: Symbol) -> tuple[Value, ...]:
        """Returns the bounds of a type parameter or associated type, a trait's supertraits, or a type's derives."""
        unit = symbol.unit
        exprs = symbol.definition.bases
        return self.memoize(("bounds", symbol), lambda: self.evaluate_all(unit, exprs), ()) if exprs else ()

    def bounds(self, value: Value, scope: Symbol | None = None) -> tuple[Value, ...]:
        """Returns the traits that bound a type, with their supertraits.

        If `scope` is given, the `where` clauses in effect there count too.
        """
        clauses = [] if scope is None else self._where_clause_bounds(value, scope)
        return self.memoize(
            ("bounds", value, *clauses),
            lambda: self._with_supertraits(value, [*self._direct_bounds(value), *clauses]),
            (),
        )

    def _where_clause_bounds(self, value: Value, scope: Symbol) -> list[Value]:
        predicates: list[Value] = []  # Each is a tuple of a type and one of its bounds.
        for enclosing in self.lexical_scopes(scope):
            predicates += [self.evaluate(enclosing.unit, expr) for expr in self.entries(enclosing, keys.WHERE)]
        return [
            predicate.items[1]
            for predicate in predicates
            if isinstance(predicate, Tuple) and predicate.items[0] == value
        ]

    def _direct_bounds(self, value: Value) -> Sequence[Value]:
        if isinstance(value, TypeParameter):
            symbol = value.symbol
            return [self.self_instance(symbol)] if symbol.definition.kind == "trait" else self.declared_bounds(symbol)
        if parts := split_projection(value):
            base, name = parts
            for trait in self.bounds(base):
                if not isinstance(trait, Instance):
                    continue
                if isinstance(associated := self.declared_member(trait.symbol, name), Variable):
                    bindings = {**self.type_arguments_of(trait), trait.symbol: base}
                    return [substitute(bound, bindings) for bound in self.declared_bounds(associated.symbol)]
            return [UNKNOWN]
        return [value] if is_abstract(value) else []

    def _with_supertraits(self, value: Value, bounds: list[Value]) -> tuple[Value, ...]:
        """Returns the bounds of a value together with all their supertraits."""
        for bound in bounds:  # The loop also visits the supertraits that it appends.
            implied: Sequence[Value] = bound.parts if isinstance(bound, Merged) else ()
            if isinstance(bound, Instance) and trait_of(bound):
                bindings = {**self.type_arguments_of(bound), bound.symbol: value}
                implied = [substitute(supertrait, bindings) for supertrait in self.declared_bounds(bound.symbol)]
            bounds += [trait for trait in implied if trait not in bounds and len(bounds) < _MAX_BOUNDS]
        return tuple([bound for bound in bounds if not isinstance(bound, Merged)])
