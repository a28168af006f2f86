"""Performs C++ overload resolution, after grouping the declarations that belong to one overload."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from graphmind.languages.c.resolve.conversions import ELLIPSIS, EXACT, MISMATCH, UNSURE, USER_DEFINED
from graphmind.languages.c.resolve.shortlists import exact_shape, is_c_function_or_macro
from graphmind.languages.c.resolve.templates import TemplateRules, type_size
from graphmind.languages.c.resolve.types import arithmetic_name, is_const, remove_const
from graphmind.languages.c.syntax import constants
from graphmind.resolve.calls import Arguments, CallSiteArguments
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, Shape, memoize_if_many_candidates, sequence_shape, shortlist
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    NEVER,
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    TypeParameter,
    Value,
    substitute,
    type_parameters_in,
)
from graphmind.syntax.facts import Flag, Op

# Overloads are compared in pairs, so a call with more viable overloads than this is left unresolved.
MAX_OVERLOADS = 100


class OverloadRules(TemplateRules):
    def written_signature(self, symbol: Symbol) -> tuple[object, ...]:
        """Returns what distinguishes a function from its overloads, as it is written in the source.

        That is its `const` flag, its number of template parameters, and then the text of each parameter's type.
        """
        definition = symbol.definition
        return (
            definition.flags & constants.CONST,
            len(definition.type_parameters),
            *(parameter.name for parameter in definition.parameters),
        )

    def same_function(self, first: Symbol, second: Symbol) -> bool:
        """Returns whether two declarations of a name in one scope declare the same overload."""
        if self.written_signature(first) == self.written_signature(second):
            return True
        if is_c_function_or_macro(first) or is_c_function_or_macro(second):
            return True
        first_definition, second_definition = first.definition, second.definition
        if (first_definition.flags ^ second_definition.flags) & constants.CONST:
            return False
        if len(first_definition.parameters) != len(second_definition.parameters):
            return False
        pairs = list(zip(first_definition.parameters, second_definition.parameters, strict=True))
        if any(left.rest != right.rest for left, right in pairs):
            return False
        # An out-of-line definition also lists the template parameters of its class, so the counts may differ.
        is_out_of_line = (first_definition.flags | second_definition.flags) & constants.QUALIFIED
        if not is_out_of_line and len(first_definition.type_parameters) != len(second_definition.type_parameters):
            return False
        for left, right in pairs:
            # In C++, a parameter's `name` holds the text of its type, such as `const Key&`.
            if left.name == right.name:
                continue
            if _qualifiers(left.name) != _qualifiers(right.name):
                return False
            if not _may_be_same_type(self.parameter_type(first, left), self.parameter_type(second, right)):
                return False
        return True

    def group_overloads(self, symbols: Sequence[Symbol]) -> list[list[Symbol]]:
        """Groups the declarations of each overload. The declaration with the most default arguments comes first."""

        def compute() -> list[list[Symbol]]:
            groups: dict[Symbol, list[Symbol]] = {}
            ordered = sorted(symbols, key=_default_argument_count, reverse=True)
            for symbol in ordered:
                candidates = groups if len(groups) <= MAX_LINEAR_SCAN else self.redeclarations(symbol, ordered)
                first = next(
                    (other for other in candidates if other in groups and self._redeclares(other, symbol)), symbol
                )
                groups.setdefault(first, []).append(symbol)
            return list(groups.values())

        return self.memoize(("overloads", *symbols), compute, []) if len(symbols) > 1 else [[*symbols]]

    def _redeclares(self, first: Symbol, second: Symbol) -> bool:
        """Returns whether two symbols belong to one overload, as a prototype and its definition do."""
        flags = first.definition.flags | second.definition.flags
        if not flags & (constants.DECLARATION_ONLY | constants.CONDITIONAL) and not is_c_function_or_macro(first):
            return False
        are_both_constrained = first.definition.flags & second.definition.flags & constants.CONSTRAINED
        if are_both_constrained and not flags & constants.CONDITIONAL:
            return False
        return self.namespace_of(first) == self.namespace_of(second) and self.same_function(first, second)

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        return [group[0] for group in self.best_overloads(function, arguments)]

    def best_overloads(self, function: Function, arguments: Arguments) -> list[list[Symbol]]:
        """Returns the overloads that a call may select, each as the group of its declarations."""
        count = None if _ends_with_pack(arguments) else arguments.count
        key = "callable", function.symbols, count, bool(arguments.types)

        def with_matching_arity() -> list[list[Symbol]]:
            groups = self.group_overloads(function.symbols)
            if len(groups) > 1 and count is not None:
                groups = [group for group in groups if self.accepts(function, group[0], count)] or groups
            if len(groups) > 1 and arguments.types:
                groups = [group for group in groups if group[0].definition.type_parameters] or groups
            return groups

        groups = memoize_if_many_candidates(self.project, key, len(function.symbols), with_matching_arity)
        if len(groups) <= 1:
            return groups
        candidates = self._shortlist_overloads(function, arguments, key, groups) or groups
        if len(candidates) > MAX_OVERLOADS:
            return groups
        ranks = {group[0]: self._argument_ranks(function, group[0], arguments) for group in candidates}
        viable = [group for group in candidates if all(rank != MISMATCH for rank, _ in ranks[group[0]])]
        groups = viable or list(candidates)
        best = []
        for group in groups:
            if not any(self._is_better(rival[0], group[0], ranks) for rival in groups if rival is not group):
                best.append(group)
        return best or groups

    def _shortlist_overloads(
        self, function: Function, arguments: Arguments, key: Hashable, groups: list[list[Symbol]]
    ) -> Sequence[list[Symbol]]:
        """Narrows a long list of overloads to the likely best. The result is empty if none accepts the arguments.

        The overloads are matched by shapes, which are rough outlines of types that can be looked up quickly.
        """
        if len(groups) <= MAX_LINEAR_SCAN:
            return groups

        def overload_shape(group: list[Symbol]) -> Shape:
            shapes = []
            for position in range(arguments.count):
                parameter = self.parameter_for_argument(group[0].definition.parameters, position, "")
                if parameter is None or parameter.name == "...":
                    break
                shapes.append(self.parameter_shape(self.parameter_type(group[0], parameter)))
            return sequence_shape(shapes)

        def find_matching(shape_of: Callable[[Value], Shape]) -> Sequence[list[Symbol]]:
            values = map(arguments.value, range(arguments.count))
            index_key = key, arguments.count
            return shortlist(
                self.project,
                index_key,
                groups,
                overload_shape,
                lambda: sequence_shape(map(shape_of, values)),
                limit=MAX_OVERLOADS,
            )

        def fits_exactly(symbol: Symbol) -> bool:
            if symbol.definition.type_parameters or symbol.definition.flags & constants.CONSTRAINED:
                return False
            (receiver_rank, _), *ranks = self._argument_ranks(function, symbol, arguments)
            # Adding `const` to the pointee lowers a rank by 1, and still counts as an exact match.
            return receiver_rank != MISMATCH and all(rank >= EXACT - 1 for rank, _ in ranks)

        def is_viable(symbol: Symbol) -> bool:
            return all(rank != MISMATCH for rank, _ in self._argument_ranks(function, symbol, arguments))

        # Exact matches are tried first. They beat every overload that needs a conversion, and every overload with a
        # parameter whose type is from outside the workspace.
        exact = find_matching(exact_shape)
        if len(exact) > MAX_OVERLOADS or any(fits_exactly(group[0]) for group in exact):
            return exact
        convertible = find_matching(self.argument_shape)
        if len(convertible) > MAX_OVERLOADS or any(is_viable(group[0]) for group in convertible):
            return convertible
        return ()

    def _is_better(self, first: Symbol, second: Symbol, ranks: dict[Symbol, list[tuple[int, Value]]]) -> bool:
        """Returns whether the first overload is certainly better than the second."""
        is_better = False
        for (first_rank, first_type), (second_rank, second_type) in zip(ranks[first], ranks[second], strict=True):
            if UNSURE in (first_rank, second_rank):
                is_same_conversion = (
                    first_rank == second_rank and first_type == second_type and first_type is not UNKNOWN
                )
                if first_rank < EXACT and not is_same_conversion:
                    return False
                is_better |= first_rank >= EXACT and not type_parameters_in(first_type)
            elif first_rank < second_rank:
                return False
            else:
                is_better |= first_rank > second_rank
        if first.definition.flags & constants.CONSTRAINED:
            return False
        if is_better or not second.definition.type_parameters:
            return is_better
        # If the conversions are equally good, a non-template wins, and then the more specialized template.
        if not first.definition.type_parameters:
            return True
        return _specialization_key(first, ranks[first]) > _specialization_key(second, ranks[second])

    def _argument_ranks(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[tuple[int, Value]]:
        """Returns the conversion rank and parameter type for the receiver, and then for each argument."""
        bindings = dict(function.bindings)
        bindings.update(zip(self.type_parameters(symbol), arguments.types, strict=False))
        deducible = [
            type_parameter for type_parameter in self.type_parameters(symbol) if type_parameter not in bindings
        ]
        deductions: dict[Value, Value] = {}
        ranks: list[tuple[int, Value]] = [
            (_receiver_rank(function.receiver, symbol), NULL if function.receiver else NEVER)
        ]
        for position in range(arguments.count):
            parameter = self.parameter_for_argument(symbol.definition.parameters, position, "")
            if parameter is None or parameter.name == "...":
                ranks.append((ELLIPSIS, NEVER))
                continue
            expected = substitute(self.parameter_type(symbol, parameter), bindings)
            actual = arguments.value(position)
            rank = self.conversion_rank(expected, actual, deducible)
            if (
                parameter.name.endswith("&")
                and rank != MISMATCH
                and not (isinstance(expected, TypeParameter) and deducible)
            ):
                rank = self._reference_binding_rank(
                    rank, parameter.name, actual, self._is_temporary(arguments, position)
                )
            deduced = remove_const(expected)
            if isinstance(deduced, TypeParameter) and deduced.symbol in deducible and not parameter.rest:
                # A template parameter cannot be deduced as two different types.
                actual = External("int") if arithmetic_name(actual) == "zero" else remove_const(actual)
                if self.same_template_argument(deductions.setdefault(deduced, actual), actual, ()) is False:
                    rank = MISMATCH
            ranks.append((rank, expected))
        return ranks

    def _reference_binding_rank(self, rank: int, type_text: str, actual: Value, is_temporary: bool | None) -> int:
        """Adjusts a rank for binding a reference parameter. `is_temporary` is None if the value category is unknown."""
        if type_text.endswith("&&"):
            if is_temporary is None or rank == UNSURE:
                return MISMATCH if is_temporary is False and rank >= EXACT else UNSURE
            return rank + 1 if (is_temporary and not is_const(actual)) or rank <= USER_DEFINED else MISMATCH
        if type_text.startswith("const ") or "*" in type_text:
            return rank
        if is_temporary or is_const(actual) or rank == USER_DEFINED:
            return MISMATCH
        return UNSURE if rank == UNSURE else rank + 1

    def _is_temporary(self, arguments: Arguments, position: int) -> bool | None:
        """Returns whether an argument is an rvalue, or None if that is not known."""
        if not isinstance(arguments, CallSiteArguments):
            return None
        unit = arguments.unit
        expression = unit.expressions[arguments.exprs[position]]
        if expression[0] != Op.SPECIAL:
            return False
        if expression[1] != "temporary":
            may_be_either = expression[1] in ("conditional", "operator") and expression[3] not in ("*", "[]")
            return None if may_be_either else False
        inner = unit.expressions[expression[2][0]]
        callee = self.evaluate(unit, inner[1]) if inner[0] == Op.CALL else NULL
        if not isinstance(callee, Function):
            return None if callee is UNKNOWN or isinstance(callee, External) else True
        return not callee.symbols[0].definition.flags & constants.RETURNS_REFERENCE


def _qualifiers(written_type: str) -> tuple[int, bool]:
    """Returns the number of `&` in a parameter's type, and whether it starts with `const`."""
    return written_type.count("&"), written_type.startswith("const ")


def _default_argument_count(function: Symbol) -> int:
    return sum(parameter.optional for parameter in function.definition.parameters)


def _ends_with_pack(arguments: Arguments) -> bool:
    """Returns whether the last argument is a pack expansion, which stands for any number of arguments."""
    if not isinstance(arguments, CallSiteArguments) or not arguments.count:
        return False
    return tuple(arguments.unit.expressions[arguments.exprs[-1]][:2]) == (Op.SPECIAL, "pack")


def _receiver_rank(receiver: Value | None, symbol: Symbol) -> int:
    """Ranks how well the object that a method is called on matches the method's `const`."""
    flags = symbol.definition.flags
    if receiver is None or flags & Flag.STATIC:
        return EXACT
    if is_const(receiver):
        return EXACT if flags & constants.CONST else MISMATCH
    return EXACT - 1 if flags & constants.CONST else EXACT


def _may_be_same_type(first: Value, second: Value) -> bool:
    first, second = remove_const(first), remove_const(second)
    if isinstance(first, Instance) and isinstance(second, Instance):
        same = first.symbol is second.symbol
    elif isinstance(first, External) and isinstance(second, External):
        same = first.name == second.name
    else:
        return type(first) is type(second) or UNKNOWN in (first, second)
    return same and all(map(_may_be_same_type, first.arguments, second.arguments))


def _specialization_key(symbol: Symbol, ranks: list[tuple[int, Value]]) -> tuple[int, bool]:
    """Returns a key that is greater for the more specialized of two function templates."""
    is_variadic = any(parameter.rest for parameter in symbol.definition.parameters)
    return sum(type_size(expected) for _, expected in ranks), not is_variadic
