"""Narrows TypeScript values after type tests and assignments, and says which types are subtypes of others."""

from __future__ import annotations

from itertools import chain

from graphmind.languages.typescript.resolve.objects import ObjectRules
from graphmind.languages.typescript.resolve.operators import (
    Operator,
    is_primitive,
    literal_text,
)
from graphmind.resolve.values import (
    UNKNOWN,
    External,
    ExternalMember,
    Instance,
    Merged,
    Record,
    Type,
    Union,
    Value,
    merged,
    options,
    union,
)


class NarrowingRules(ObjectRules):
    def is_subtype(self, value: Value, other: Value) -> bool:
        if isinstance(other, Operator):
            return self._passes_test(value, other) is True
        if literal_text(other) is not None:
            return value == other
        if type(value) is External and type(other) is External:
            # One type can come from several packages and be a global too, as `URL` does, so only its own name counts.
            return bool(other.name) and value.name.rpartition(".")[2] == other.name.rpartition(".")[2]
        if isinstance(value, Merged) and not isinstance(other, Union):
            return value == other or any([self.is_subtype(part, other) for part in value.parts])  # noqa: C419
        return super().is_subtype(value, other)

    def _passes_test(self, value: Value, test: Operator) -> bool | None:
        """Say whether a value passes a `typeof` test, an `in` test or a comparison of one member. None means maybe."""
        word, _, name = test.name.partition(" ")
        if value is UNKNOWN or type(value) is External:
            return None
        if word == "callable":
            return isinstance(value, Type) or self.callable_of(value) is not None
        member = self.find_member(value, name) if word in ("has", "where") else UNKNOWN
        if member is None or member is UNKNOWN or isinstance(member, ExternalMember):
            return None if member else False
        if word == "has":
            return True
        texts, wanted = (
            [literal_text(option) for option in options(self.dereference(member))],
            literal_text(test.arguments[0]),
        )
        if wanted is None or None in texts:
            return None
        if wanted not in texts:
            return False
        return True if len(texts) == 1 else None

    def narrow(self, value: Value, tested: Value) -> Value:
        bound = self.upper_bound(value)
        choices = options(bound if isinstance(bound, Union) else value)
        if isinstance(tested, Operator) and tested.name.startswith(("has ", "where ", "callable")):
            return union(
                [choice for choice in choices if len(choices) > 1 and self._passes_test(choice, tested) is not False]
                or [value]
            )
        narrowed = super().narrow(union(choices), tested)
        if narrowed == tested and isinstance(bound, Instance | Record) and not self.is_subtype(tested, bound):
            # The value is of both types, unless its own has already said more.
            return tested if is_primitive(tested) else merged([value, tested])
        return narrowed

    def value_after_assignment(self, declared: Value, value: Value) -> Value:
        """Narrow a declared union to the options that the assigned value can be."""
        if not isinstance(declared, Union):
            return declared
        matches = [
            [option for option in declared.options if self.is_subtype(given, option)] for given in options(value)
        ]
        return union(chain.from_iterable(matches)) if all(matches) else declared
