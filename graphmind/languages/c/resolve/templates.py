"""Deduces C++ template arguments, and chooses among the specializations of a class template."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.c.resolve.conversions import ConversionRules
from graphmind.languages.c.resolve.types import arithmetic_name, is_const, remove_const
from graphmind.languages.c.syntax import constants
from graphmind.resolve.calls import TypeArguments
from graphmind.resolve.candidates import sequence_shape, shortlist
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import UNKNOWN, External, Instance, Tuple, TypeParameter, Value, inner_values, union


class TemplateRules(ConversionRules):
    def unify(self, expected: Value, actual: Value, inferred: TypeArguments) -> None:
        """Deduces template arguments into `inferred`, by matching an argument's type to a parameter's type."""
        if isinstance(expected, TypeParameter) and expected.symbol in inferred:
            return
        # The literal 0 has the type `zero`, and deduces `int`.
        actual = External("int") if arithmetic_name(actual) == "zero" else actual
        super().unify(
            remove_const(expected), actual if isinstance(expected, TypeParameter) else remove_const(actual), inferred
        )

    def apply_type_arguments(self, generic: Value, arguments: tuple[Value, ...]) -> Value:
        if not isinstance(generic, Instance):
            return super().apply_type_arguments(generic, arguments) if isinstance(generic, External) else UNKNOWN
        return Instance(generic.symbol, arguments)

    def specialize(self, instance: Instance) -> Value:
        """Returns the specialization of a class template that an instance's template arguments select.

        If no specialization certainly matches, it returns a union of the template and the specializations that may
        match.
        """
        class_ = instance.symbol
        if not instance.arguments or class_.unit.external or class_.definition.flags & constants.SPECIALISED:
            return instance
        if instance == self.self_instance(class_):
            return instance
        certain = list[tuple[int, Value]]()
        possible = list[Value]()
        candidates = shortlist(
            self.project,
            ("specializations", class_),
            self._specializations(class_),
            lambda symbol: sequence_shape(map(self.standard_parameter_shape, inner_values(self.type_of(symbol)))),
            lambda: sequence_shape(map(self.standard_argument_shape, instance.arguments)),
        )
        for symbol in candidates:
            pattern = self.type_of(symbol)
            deducible = self.type_parameters(symbol)
            patterns = pattern.items if isinstance(pattern, Tuple) else ()
            pairs = list(zip(patterns, instance.arguments, strict=False))
            is_match = self.same_template_arguments(patterns, instance.arguments, deducible)
            if is_match is not False:
                inferred: TypeArguments = {}
                for expected, actual in pairs:
                    self.unify(expected, actual, inferred)
                specialization = Instance(symbol, tuple([inferred.get(parameter, UNKNOWN) for parameter in deducible]))
                if is_match is None or len(pairs) < len(inner_values(pattern)):
                    possible.append(specialization)
                else:
                    certain.append((type_size(pattern) - len(deducible), specialization))
        return max(certain, key=lambda match: match[0])[1] if certain else union([instance, *possible])

    def _specializations(self, class_: Symbol) -> Sequence[Symbol]:
        def compute() -> Sequence[Symbol]:
            symbols = self.linkable_definitions(class_.unit, class_.definition.name + constants.SPECIALISATIONS)
            return [symbol for symbol in symbols if self.namespace_of(symbol) == self.namespace_of(class_)]

        return self.memoize(("specializations", class_), compute, ())


def type_size(value: Value) -> int:
    """Counts the concrete types within a type. A more specialized template pattern has a higher count."""
    if isinstance(value, TypeParameter) or is_const(value):
        return sum(map(type_size, inner_values(value)))
    return 1 + sum(map(type_size, inner_values(value)))
