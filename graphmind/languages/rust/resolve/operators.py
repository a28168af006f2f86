"""Works out the results of Rust's operators, indexing, `?`, `for` loops and `.await`."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from graphmind.languages.rust.resolve.inference import InferenceRules
from graphmind.languages.rust.resolve.types import PRIMITIVES, fill_unknown, head_name, is_unknown_type
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import Arguments
from graphmind.resolve.candidates import memoize_if_many_candidates
from graphmind.resolve.members import is_fully_external
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import EXTERNAL, NEVER, UNKNOWN, Function, Instance, Tuple, Value, inner_values
from graphmind.syntax.facts import Expr

FALLIBLE_TYPES = ("Option", "Result")


class OperatorRules(InferenceRules):
    def evaluate_try(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type of `value?`."""
        value = self.evaluate(unit, exprs[0])
        if head_name(value) in (*FALLIBLE_TYPES, "Poll"):
            return next(iter(inner_values(value)), UNKNOWN)
        return value if value is NEVER or value == EXTERNAL else UNKNOWN

    def evaluate_dereference(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type of `*value`. `text` is non-empty for the outer `*` of `**value`.

        `&T` and `T` are treated as the same type, so a single `*` usually leaves the type unchanged. The exceptions
        are raw pointers and smart pointers such as `Box`.
        """
        value = self.evaluate(unit, exprs[0])
        if isinstance(value, Instance) and value.symbol.unit.external:
            if head_name(value) == "Pointer":
                return next(iter(value.arguments), UNKNOWN)
            if head_name(value) in ("String", "Vec", "Array", "PathBuf") and not text:
                return value
        elif not text or is_unknown_type(value):
            return value
        return self.deref_target(value) or value

    def evaluate_operator(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the result of a unary or binary operator. `text` names its trait method, such as `add`."""
        left = self.evaluate(unit, exprs[0])
        if is_unknown_type(left):
            return left if left is NEVER else UNKNOWN
        right_operands = self.evaluate_all(unit, exprs[1:])
        right_may_be_primitive = all(
            is_unknown_type(right) or head_name(right) in PRIMITIVES for right in right_operands
        )
        if head_name(left) in PRIMITIVES and right_may_be_primitive:
            return left if text in ("shl", "shr") or not right_operands else fill_unknown(left, right_operands[0])
        result = self._call_operator(left, text, Arguments(right_operands))
        return result or (left if is_fully_external(left) and text != "sub" else UNKNOWN)

    def _call_operator(self, owner: Value, name: str, arguments: Arguments) -> Value | None:
        """Returns the result of the trait method that implements an operator."""
        candidates = self.member_candidates(owner, name + keys.VALUE)

        def from_traits() -> Value:
            return self.merge_declarations([candidate.member for candidate in candidates if candidate.trait])

        method = memoize_if_many_candidates(self.project, ("operator", owner, name), len(candidates), from_traits)
        return self.call(replace(method, receiver=owner), arguments) if isinstance(method, Function) else None

    def subscript(self, container: Value, arguments: Arguments) -> Value:
        for step in self.autoderef(container):
            if is_unknown_type(step):
                return step
            if head_name(step) in ("Slice", "Str") and isinstance(step, Instance) and step.symbol.unit.external:
                if _is_range_argument(arguments) or head_name(step) == "Str":
                    return step
                return next(iter(step.arguments), UNKNOWN)
            if result := self._call_operator(step, "index", arguments):
                return result
        return UNKNOWN

    def call_result(self, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        receiver = function.receiver or UNKNOWN
        if (
            symbol.definition.name.startswith("get")
            and head_name(receiver) == "Slice"
            and _is_range_argument(arguments)
        ):
            # Given a range, `get` and its relatives return a slice instead of an element.
            function = replace(function, bindings=tuple([(parameter, receiver) for parameter, _ in function.bindings]))
        return super().call_result(function, symbol, arguments)

    def unpacked_item(self, container: Value, position: int) -> Value:
        if isinstance(container, Tuple) and -len(container.items) <= position < len(container.items):
            return container.items[position]
        return container if container == EXTERNAL else UNKNOWN

    def element_type(self, iterable: Value) -> Value:
        return self._find_associated_type_through_derefs(iterable, "Item")

    def awaited(self, value: Value) -> Value:
        return self._find_associated_type_through_derefs(value, "Output")

    def _find_associated_type_through_derefs(self, value: Value, name: str) -> Value:
        if value == EXTERNAL:
            return value
        return next(filter(None, (self.associated_type(step, name) for step in self.autoderef(value))), UNKNOWN)


def _is_range_argument(arguments: Arguments) -> bool:
    return arguments.count == 1 and head_name(arguments.value(0)).startswith("Range")
