"""Whether a value may stand where a type is wanted, and the type that several values share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from graphmind.languages.nominal.resolve.forms import (
    VOID,
    WILDCARD,
    Form,
    Group,
    Lambda,
    array_of,
    has_flag,
    inside,
    is_interface,
    is_vague,
)
from graphmind.languages.nominal.resolve.imports import Imports
from graphmind.languages.nominal.syntax import keys
from graphmind.resolve.calls import EXACT, FITS, MISFIT, UNSURE
from graphmind.resolve.members import ancestor_key
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Merged,
    Signature,
    TypeParameter,
    Union,
    Value,
    merged,
    options,
    substitute,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS

# Bounds and bases may be written in terms of each other, so a comparison only goes this deep.
_MAX_DEPTH = 5


class Conversions(Imports):
    # Each primitive with those that it widens to.
    widenings: ClassVar[dict[str, tuple[str, ...]]]
    # The primitives in which arithmetic is done, in the order tried.
    arithmetic: ClassVar[tuple[str, ...]]
    # How well a type argument that is not known suits any other.
    unknown_argument: ClassVar[int]

    def plain(self, value: Value) -> Value:
        """The receiver as a value of its class."""
        if isinstance(value, TypeParameter) and value.symbol.definition.kind in CLASS_KINDS:
            return self.own_instance(value.symbol)
        return value

    def is_primitive(self, value: Value) -> bool:
        return isinstance(value, Form) and value.name in self.boxes

    def unboxed(self, value: Value) -> Value:
        boxed = self.upper_bound(value)
        if isinstance(boxed, Instance):
            name = boxed.symbol.definition.name
            return next(
                (Form(it) for it, box in self.boxes.items() if box == name and self.is_builtin(boxed, box)), value
            )
        return value

    def erased(self, value: Value, free: Sequence[Symbol], depth: int = _MAX_DEPTH) -> Value:
        """A type with these type parameters replaced by all that they could stand for."""
        if isinstance(value, TypeParameter) and value.symbol in free:
            return self.erased(self.type_of(value.symbol), free, depth - 1) if depth else UNKNOWN
        if element := inside(value, keys.ARRAY):
            return array_of(self.erased(element, free, depth))
        return substitute(value, dict.fromkeys(free, WILDCARD)) if free else value

    # Conversions.

    def argument_fit(self, wanted: Value, given: Value, depth: int = _MAX_DEPTH) -> int:
        wanted, given = self.plain(wanted), self.plain(given)
        if not depth:
            return UNSURE
        if isinstance(given, Union) or isinstance(wanted, Union):
            verdicts = {self.argument_fit(a, b, depth - 1) for a in options(wanted) for b in options(given)}
            return min(verdicts) if len(verdicts) == 1 or min(verdicts) > UNSURE else UNSURE
        if isinstance(given, Lambda | Group | Function):
            return self.fit_function(wanted, given)
        if given == VOID:
            return MISFIT
        if is_vague(wanted):
            return UNSURE
        if wanted == given:
            return EXACT
        if wanted == WILDCARD or self.is_root(wanted):
            return FITS
        if is_vague(given):
            return MISFIT if isinstance(given, External) and self._is_ours(wanted) else UNSURE
        if isinstance(wanted, Merged):
            return min(FITS, *[self.argument_fit(part, given, depth - 1) for part in wanted.parts])
        if isinstance(given, Merged):
            return min(FITS, max([self.argument_fit(wanted, part, depth - 1) for part in given.parts]))
        if isinstance(given, TypeParameter):
            # The parts of a class, and a method and its override, each have their own copy of a parameter.
            if isinstance(wanted, TypeParameter) and wanted.symbol.definition.name == given.symbol.definition.name:
                return EXACT
            return min(FITS, self.argument_fit(wanted, self.type_of(given.symbol), depth - 1))
        if given is NULL:
            return self.fit_null(wanted, depth)
        return self.fit_type(wanted, given, depth)

    def fit_null(self, wanted: Value, depth: int) -> int:
        return MISFIT if self.is_primitive(wanted) else FITS

    def fit_function(self, wanted: Value, given: Lambda | Group | Function) -> int:
        raise NotImplementedError

    def fit_type(self, wanted: Value, given: Value, depth: int) -> int:
        if isinstance(wanted, Form):
            return self._fit_form(wanted, given, depth)
        if isinstance(given, External) and not isinstance(given, Form):
            if isinstance(wanted, External):
                return self._fit_namesake(wanted, given, depth) if _same_name(wanted, given) else UNSURE
            final = not isinstance(wanted, Instance) or has_flag(wanted.symbol, keys.FINAL)
            return MISFIT if final or self._is_ours(wanted) else UNSURE
        boxed = self.boxed(given)
        if not isinstance(boxed, Instance) or not isinstance(wanted, Instance | External):
            return MISFIT
        if isinstance(wanted, Instance) and (seen := self.as_ancestor(boxed, wanted.symbol)):
            verdict = self._fit_arguments(wanted, seen, depth)
            return verdict if boxed.symbol is wanted.symbol and boxed is given else min(verdict, FITS)
        unseen = [each for each in self.instance_ancestors(boxed) if not isinstance(each, Instance)]
        if isinstance(wanted, External):
            for ancestor in unseen:
                if isinstance(ancestor, External) and _same_name(wanted, ancestor):
                    return min(FITS, self._fit_namesake(wanted, ancestor, depth))
        elif has_flag(wanted.symbol, keys.FINAL) or (self._is_ours(wanted) and not any(map(is_vague, unseen))):
            return MISFIT
        return UNSURE if unseen else MISFIT

    def _fit_form(self, wanted: Form, given: Value, depth: int) -> int:
        if self.is_primitive(wanted):
            given = self.unboxed(given)
            widens = isinstance(given, Form) and wanted.name in (given.name, *self.widenings.get(given.name, ()))
            return FITS if widens else MISFIT
        ours, theirs = inside(wanted, keys.ARRAY), inside(given, keys.ARRAY)
        if ours is None or theirs is None:
            return MISFIT
        if self.is_primitive(ours) or self.is_primitive(theirs):
            return UNSURE if is_vague(ours) or is_vague(theirs) else MISFIT
        return self.argument_fit(ours, theirs, depth - 1)

    def _fit_namesake(self, wanted: External, given: External, depth: int) -> int:
        pairs = zip(wanted.arguments, given.arguments, strict=False)
        return min([self._fit_argument(ours, theirs, depth) for ours, theirs in pairs], default=EXACT)

    def _fit_arguments(self, wanted: Instance, given: Instance, depth: int) -> int:
        verdict = EXACT if len(wanted.arguments) == len(given.arguments) else FITS
        parameters = self.type_parameters(wanted.symbol) if wanted.arguments else ()
        for parameter, ours, theirs in zip(parameters, wanted.arguments, given.arguments, strict=False):
            if has_flag(parameter, keys.CONTRAVARIANT):
                ours = ours if ours == theirs else Form(keys.LOWER_BOUND, (ours,))
            verdict = min(verdict, self._fit_argument(ours, theirs, depth))
        return verdict

    def _fit_argument(self, wanted: Value, given: Value, depth: int) -> int:
        """Any type argument is taken as covariant: code that compiles seldom has an overload that this lets in."""
        if lower := inside(wanted, keys.LOWER_BOUND):
            wanted, given = inside(given, keys.LOWER_BOUND) or given, lower
        given = inside(given, keys.LOWER_BOUND) or given
        if WILDCARD in (wanted, given):
            return FITS
        if wanted != given and (self.is_primitive(wanted) or self.is_primitive(given)):
            verdict = UNSURE if is_vague(wanted) or is_vague(given) else MISFIT
        else:
            verdict = self.argument_fit(wanted, given, depth - 1)
        return self.unknown_argument if verdict == UNSURE else verdict

    def _is_ours(self, value: Value) -> bool:
        return isinstance(value, Instance) and not value.symbol.unit.external

    # Functions as values.

    def functional_method(self, class_: Symbol) -> str:
        """The key of the one method through which a lambda is a value of this type, or nothing."""
        raise NotImplementedError

    def signature_of(self, value: Value) -> Signature | None:
        if isinstance(value, Signature):
            return value
        if isinstance(value, Union | Merged):
            parts = value.options if isinstance(value, Union) else value.parts
            found = [each for part in parts if (each := self.signature_of(part))]
            inputs = [union(column) for column in zip(*[each.inputs for each in found], strict=False)]
            return Signature(tuple(inputs), union([each.result for each in found])) if found else None
        if not isinstance(value, Instance):
            return None
        class_ = value.symbol
        key = self.memoize(("functional", class_), lambda: self.functional_method(class_), "")
        function = self.find_member(value, key) if key else None
        if not isinstance(function, Function):
            return None
        symbol = next((each for each in function.symbols if has_flag(each, keys.ABSTRACT)), function.symbols[0])
        return Signature(
            self.parameter_types(function, symbol), substitute(self.type_of(symbol), dict(function.bindings))
        )

    def parameter_types(self, function: Function, symbol: Symbol) -> tuple[Value, ...]:
        types = zip(super().parameter_types(function, symbol), symbol.definition.parameters, strict=True)
        return tuple([array_of(type_) if parameter.rest else type_ for type_, parameter in types])

    # Common types.

    def promoted(self, operands: Sequence[Value]) -> Value | None:
        """The type in which arithmetic on these is done, if they are all numbers."""
        names = [each.name if isinstance(each, Form) else "" for each in map(self.unboxed, operands)]
        ranges = [(name, *self.widenings.get(name, ())) for name in names]
        return next((Form(name) for name in self.arithmetic if all(name in each for each in ranges)), None)

    def common_type(self, values: Sequence[Value]) -> Value:
        """The narrowest type that all the values have."""
        known = list(dict.fromkeys([self.plain(each) for each in values if each is not NULL]))
        if len(known) <= 1:
            return known[0] if known else NULL
        if any(map(is_vague, known)):
            return UNKNOWN
        for candidate in known:
            if all(self.argument_fit(candidate, each) > UNSURE for each in known):
                return candidate
        first = self.boxed(known[0])
        if not isinstance(first, Instance) or not all(isinstance(self.boxed(it), Instance) for it in known):
            return UNKNOWN
        shared: list[Instance] = []
        for ancestor in sorted(self.instance_ancestors(first), key=self.is_root):
            if not isinstance(ancestor, Instance) or any(self.as_ancestor(it, ancestor.symbol) for it in shared):
                continue
            seen = [self.as_ancestor(each, ancestor.symbol) for each in known]
            if all(seen):
                shared.append(ancestor if len(set(seen)) == 1 else Instance(ancestor.symbol))
        if not shared or any(
            is_vague(each) or not isinstance(ancestor_key(each), Symbol) for each in self.instance_ancestors(first)
        ):
            return shared[0] if shared and not self.is_root(shared[0]) and not is_interface(shared[0]) else UNKNOWN
        return merged(shared)


def _same_name(first: External, second: External) -> bool:
    """A name that came through a wildcard import lacks its namespace."""
    short, long = sorted((first.name, second.name), key=len)
    return short == long or long.endswith(f".{short}")
