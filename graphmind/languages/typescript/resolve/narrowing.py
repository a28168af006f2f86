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
            # The same type can come from several packages and also be a global, as `URL` does. So only the last part of
            # the name is compared.
            return bool(other.name) and value.name.rpartition(".")[2] == other.name.rpartition(".")[2]
        if isinstance(value, Merged) and not isinstance(other, Union):
            return value == other or any([self.is_subtype(part, other) for part in value.parts])  # noqa: C419
        return super().is_subtype(value, other)

    def _passes_test(self, value: Value, test: Operator) -> bool | None:
        """Say whether a value passes a test, or return None if that cannot be decided.

        The test's name is `callable` for `typeof value === "function"`, `has size` for `"size" in value`, and `where
        kind` for `value.kind === "circle"`.
        """
        test_kind, _, name = test.name.partition(" ")
        if value is UNKNOWN or type(value) is External:
            return None
        if test_kind == "callable":
            return isinstance(value, Type) or self.callable_of(value) is not None
        member = self.find_member(value, name) if test_kind in ("has", "where") else UNKNOWN
        if member is None:
            return False
        if member is UNKNOWN or isinstance(member, ExternalMember):
            return None
        if test_kind == "has":
            return True
        texts = [literal_text(option) for option in options(self.dereference(member))]
        expected = literal_text(test.arguments[0])
        if expected is None or None in texts:
            return None
        if expected not in texts:
            return False
        return True if len(texts) == 1 else None

    def narrow(self, value: Value, tested: Value) -> Value:
        bound = self.upper_bound(value)
        value_options = options(bound if isinstance(bound, Union) else value)
        if isinstance(tested, Operator) and tested.name.startswith(("has ", "where ", "callable")):
            passing = [
                option
                for option in value_options
                if len(value_options) > 1 and self._passes_test(option, tested) is not False
            ]
            return union(passing or [value])
        narrowed = super().narrow(union(value_options), tested)
        if narrowed == tested and isinstance(bound, Instance | Record) and not self.is_subtype(tested, bound):
            # The value has both its own type and the tested type. For a primitive, the tested type is enough.
            return tested if is_primitive(tested) else merged([value, tested])
        return narrowed

    def value_after_assignment(self, declared: Value, value: Value) -> Value:
        """Narrow a variable's declared union to the options that match the assigned value."""
        if not isinstance(declared, Union):
            return declared
        matches = [
            [option for option in declared.options if self.is_subtype(assigned, option)] for assigned in options(value)
        ]
        return union(chain.from_iterable(matches)) if all(matches) else declared
