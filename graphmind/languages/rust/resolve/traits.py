"""Finds the impls that apply to a Rust type, and works out its associated types and `Deref` targets.

A key is a name with a suffix for its namespace, such as `len()` for a function. Files publish their impls under the
type's name, so that other files can find them. A stub is a file of declarations that ships with graphmind and describes
the standard library or a common crate. A fit is `FITS`, `UNSURE` or `MISMATCH`, for yes, maybe and no.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from graphmind.languages.rust.resolve.bounds import BoundRules
from graphmind.languages.rust.resolve.types import (
    PRIMITIVES,
    MacroNamedType,
    bindings_of,
    fill_unknown,
    head_name,
    is_abstract,
    is_unknown_type,
    make_projection,
    match_type,
    shape_of,
    split_projection,
    trait_of,
    with_inner,
)
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import FITS, MISMATCH, UNSURE, TypeArguments
from graphmind.resolve.candidates import memoize_if_many_candidates, sequence_shape, shortlist, shortlist_by_name
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    UNKNOWN,
    External,
    Function,
    Instance,
    Merged,
    Sentinel,
    Signature,
    TypeParameter,
    Value,
    Variable,
    inner_values,
    limit_nesting,
    substitute,
)

# `Deref` targets and type aliases can form cycles, so each search stops at a limit that real code does not reach.
_MAX_DEREFS = 8
_MAX_ALIASES = 32
# Checking a bound may need an impl that has bounds of its own. Beyond this many levels, the answer is unsure.
_MAX_BOUND_DEPTH = 4
# These standard traits have blanket impls, so a type may implement them without an impl in the workspace.
_CONVERSION_TRAITS = {"Into", "TryInto", "From", "TryFrom", "Borrow", "BorrowMut"}
# Every type is assumed to implement these traits.
_AUTO_TRAITS = {"Sized", "Send", "Sync", "Unpin", "Any"}
# An associated type that depends on itself gets this value.
_RESULT_IN_CYCLE: Value | None = UNKNOWN


class AppliedImpl(NamedTuple):
    """This is an impl block as it applies to one type."""

    symbol: Symbol
    trait: Value | None
    type_arguments: TypeArguments
    fit: int


class TraitRules(BoundRules):
    # Impls.

    def _published_with_stubs(self, key: str) -> list[Value]:
        from_stubs = [self.resolve_reference(unit, expr) for unit in self.stub_units() for expr in unit.published(key)]
        return [*self.published_values(key), *from_stubs]

    def impl_blocks(self, name: str) -> tuple[Symbol, ...]:
        """Returns the impls that are written for a type with this name, or for any alias of it."""

        def collect() -> tuple[Symbol, ...]:
            names = [name]
            for type_name in names:
                published = self._published_with_stubs(keys.ALIASES + type_name)
                aliases = dict.fromkeys([alias.name for alias in published if isinstance(alias, Sentinel)])
                names += [alias for alias in aliases if alias not in names][: max(_MAX_ALIASES - len(names), 0)]
            impls = [impl for type_name in names for impl in self._published_with_stubs(keys.IMPLS + type_name)]
            return tuple([impl.symbol for impl in impls if isinstance(impl, Variable)])

        return self.memoize(("impl blocks", name), collect, ())

    def candidate_impls(self, type_: Value, key: str = "", trait: Value | None = None) -> Sequence[Symbol]:
        """Returns the impls that may apply to a type, optionally filtered by a member's key or by a trait."""
        type_ = type_.parts[0] if isinstance(type_, Merged) else type_
        name = {"{integer}": "i32", "{float}": "f64"}.get(head_name(type_), head_name(type_))
        names = [name, keys.ANY_TYPE] if name else [keys.ANY_TYPE]
        if isinstance(type_, MacroNamedType):
            names.append(type_.symbol.definition.name)
        elif isinstance(type_, Instance) and _is_metavariable(type_):
            names += self.captured_names(type_.symbol)
        owners = (type_.symbol, None) if isinstance(type_, Instance) else (None,)
        candidates: list[Symbol] = []
        for type_name, owner in product(names, owners):
            if impls := self._impls_providing(type_name, key).get(owner):
                candidates += shortlist(
                    self.project,
                    ("impls", (type_name, owner), key),
                    impls,
                    lambda impl: sequence_shape([shape_of(self.type_of(impl)), shape_of(self.implemented_trait(impl))]),
                    lambda: sequence_shape([shape_of(type_), shape_of(trait)]),
                )
        generated = self.generated_impls(name) if name else ()
        candidates += [
            impl for impl, scope in generated if self._provides(impl, key) and self._may_refer_to(scope, name, type_)
        ]
        return list(dict.fromkeys(candidates))

    def _impls_providing(self, name: str, key: str) -> dict[Symbol | None, list[Symbol]]:
        """Returns the impls that provide a key for a type name, grouped by the type's definition."""

        def group() -> dict[Symbol | None, list[Symbol]]:
            groups: dict[Symbol | None, list[Symbol]] = {}
            impls: Sequence[Symbol] = self.impl_blocks(name)
            if key:
                is_value = key.endswith(keys.VALUE)
                index_key = "impl members", name, is_value
                impls = shortlist_by_name(
                    self.project, index_key, impls, lambda impl: self._provided_keys(impl, is_value), key
                )
            for impl in impls:
                if self._provides(impl, key):
                    type_ = self.type_of(impl)
                    groups.setdefault(type_.symbol if isinstance(type_, Instance) else None, []).append(impl)
            return groups

        return self.memoize(("impls providing", name, key), group, {})

    def _provided_keys(self, impl: Symbol, with_defaults: bool) -> list[str]:
        """Returns the keys of an impl's members. `with_defaults` adds the keys that its trait declares."""
        trait = trait_of(self.implemented_trait(impl) or UNKNOWN) if with_defaults else None
        stored = [*self.stored_keys(impl), *(self.member_names(trait) if trait else ())]
        return [key.removeprefix(keys.PRIVATE) for key in stored]

    def _provides(self, impl: Symbol, key: str) -> bool:
        if not key or self.entries(impl, key):
            return True
        if not key.endswith(keys.VALUE):
            return False
        trait = trait_of(self.implemented_trait(impl) or UNKNOWN)
        return bool((trait and self.entries(trait, key)) or self.declared_in_scope(impl, key))

    def _may_refer_to(self, scope: Symbol, name: str, type_: Value) -> bool:
        """Returns whether a name, written in a scope, may refer to the type."""
        named_type = External(name) if name in PRIMITIVES else self.instance_of_type(self.resolve_name(scope, name))
        return is_unknown_type(named_type) or match_type(named_type, type_, {}) != MISMATCH

    def is_blanket(self, impl: Symbol) -> bool:
        """Returns whether an impl is for any type, as in `impl<T: Display> Trait for T`."""
        pattern = self.type_of(impl)
        return isinstance(pattern, TypeParameter) and not pattern.symbol.definition.name.startswith("$")

    def implemented_trait(self, impl: Symbol) -> Value | None:
        """Returns the trait that an impl implements, or None for an inherent impl."""
        return (self.declared_bounds(impl) or (UNKNOWN,))[0] if impl.definition.bases else None

    def apply_impl(self, impl: Symbol, type_: Value, depth: int = _MAX_BOUND_DEPTH) -> AppliedImpl | None:
        """Matches an impl against a type, and returns None if it cannot apply."""
        pattern = self.type_of(impl)
        trait = self.implemented_trait(impl)
        if is_unknown_type(pattern):
            return None
        if (
            isinstance(pattern, Instance)
            and isinstance(type_, Instance)
            and _is_metavariable(pattern)
            and not _is_metavariable(type_)
        ):
            # The impl is for `$name` in a macro's body. The invocation's arguments were parsed as a real type
            # definition, so that type takes the place of `$name`.
            pattern = Instance(type_.symbol, pattern.arguments)
        free: TypeArguments = dict.fromkeys(self.type_parameters(impl), UNKNOWN)
        fit = match_type(pattern, type_, free)
        if fit == MISMATCH:
            return None
        # Only a blanket impl's bounds are checked. Other impls rarely differ by their bounds alone, and the code is
        # assumed to compile, so their bounds are assumed to hold.
        if self.is_blanket(impl):
            fit = self.check_bounds(free, depth)
        self.infer_from_bounds(free)
        type_arguments = {parameter: value for parameter, value in free.items() if value is not UNKNOWN}
        if fit == MISMATCH:
            return None
        return AppliedImpl(impl, substitute(trait, type_arguments) if trait else None, type_arguments, fit)

    def check_bounds(self, free: TypeArguments, depth: int = _MAX_BOUND_DEPTH) -> int:
        """Returns a fit that says whether type arguments satisfy the bounds of their parameters."""
        pairs = []
        for parameter, value in free.items():
            pairs += [(value, trait) for trait in self.declared_bounds(parameter) if value is not UNKNOWN]
        return min([self.implements(value, trait, depth) for value, trait in pairs], default=FITS)

    def implements(self, type_: Value, trait: Value, depth: int = _MAX_BOUND_DEPTH) -> int:
        """Returns a fit that says whether a type implements a trait."""
        if head_name(trait) in _AUTO_TRAITS:
            return FITS
        if depth == 0 or is_unknown_type(type_):
            return UNSURE
        if isinstance(trait, Signature):
            is_callable = any(isinstance(candidate, Signature | Function) for candidate in (type_, *self.bounds(type_)))
            return FITS if is_callable else MISMATCH
        # A trait's arguments are not checked, so `From<A>` and `From<B>` share an answer.
        bare_trait = replace(trait, arguments=()) if isinstance(trait, Instance | External) else trait
        return self.memoize(
            ("implements", type_, bare_trait, depth), lambda: self._implements(type_, bare_trait, depth), MISMATCH
        )

    def _implements(self, type_: Value, trait: Value, depth: int) -> int:
        declared = self.traits_without_impl(type_)
        if any(same_trait(declared_trait, trait) for declared_trait in declared):
            return FITS
        impls = [
            impl for impl in self.candidate_impls(type_, trait=trait) if same_trait(self.implemented_trait(impl), trait)
        ]
        applied = [self.apply_impl(impl, type_, depth - 1) for impl in impls if not self.is_reference_forwarding(impl)]
        fits = [min(impl.fit, self.check_bounds(impl.type_arguments, depth - 1)) for impl in applied if impl]
        # An impl may exist but be invisible, if it is in another crate or is generated by a macro.
        symbol = trait_of(trait)
        is_external = not isinstance(type_, Instance | TypeParameter) or type_.symbol.unit.external
        may_have_invisible_impl = (
            symbol is None
            or (symbol.unit.external and head_name(trait) in _CONVERSION_TRAITS)
            or UNKNOWN in declared
            or (is_external and not isinstance(type_, TypeParameter))
        )
        return max([*fits, UNSURE if may_have_invisible_impl else MISMATCH])

    def traits_without_impl(self, type_: Value) -> tuple[Value, ...]:
        """Returns the traits that a type has through its bounds or its derives."""
        if is_abstract(type_):
            return self.bounds(type_)
        return self.declared_bounds(type_.symbol) if isinstance(type_, Instance) else ()

    def is_reference_forwarding(self, impl: Symbol) -> bool:
        """Returns whether an impl has the form `impl<T> Trait for &T`, which says nothing about `T` itself."""
        return bool(impl.definition.flags & keys.BORROWED) and self.is_blanket(impl)

    def infer_from_bounds(self, free: TypeArguments) -> None:
        """Infers each type parameter that appears only in another parameter's bound, like `U` in `F: Fn() -> U`."""
        if UNKNOWN not in free.values():
            return
        for parameter, value in list(free.items()):
            if value is UNKNOWN:
                continue
            for trait in self.declared_bounds(parameter):
                inferred: TypeArguments = {}
                self.unify(trait, value, inferred)
                free.update(
                    {other: fill_unknown(free[other], type_) for other, type_ in inferred.items() if other in free}
                )

    def as_trait(self, type_: Value, trait: Symbol) -> Value | None:
        """Returns a trait with the type arguments that a type implements it with, such as `From<u8>`.

        The result is None if the type does not implement the trait, or implements it with several sets of arguments.
        """
        count = len(self.impl_blocks(head_name(type_)))
        return memoize_if_many_candidates(
            self.project, ("as trait", type_, trait), count, lambda: self._as_trait(type_, trait)
        )

    def _as_trait(self, type_: Value, trait: Symbol) -> Value | None:
        matches = [declared for declared in self.traits_without_impl(type_) if trait_of(declared) is trait]
        if not matches and not is_unknown_type(type_):
            candidates = self.candidate_impls(type_, trait=Instance(trait))
            impls = [impl for impl in candidates if trait_of(self.implemented_trait(impl) or UNKNOWN) is trait]
            matches = [applied.trait for impl in impls if (applied := self.apply_impl(impl, type_)) and applied.trait]
        return matches[0] if len(set(matches)) == 1 else None

    # Associated types.

    def associated_type(self, type_: Value, name: str, trait: Value | None = None) -> Value | None:
        """Resolves the associated type `Type::Name`."""
        if is_unknown_type(type_):
            return UNKNOWN
        return self.memoize(
            ("associated type", type_, name, trait),
            lambda: self._find_associated_type(type_, name, trait),
            _RESULT_IN_CYCLE,
        )

    def _find_associated_type(self, type_: Value, name: str, trait: Value | None) -> Value | None:
        """Finds an associated type in a bound such as `Iterator<Item = T>`, or else in the type's impls."""
        bounds = self.bounds(type_) if is_abstract(type_) else ()
        for bound in bounds:
            if isinstance(bound, Instance | External) and (bound_type := bindings_of(bound).get(name)):
                return bound_type
        if any(isinstance(bound, Instance) and self.entries(bound.symbol, name) for bound in bounds):
            return make_projection(type_, name)
        # An ordinary impl ranks before a blanket impl, and an impl for `T` ranks before an impl for `&T`.
        results: list[tuple[tuple[bool, bool], Value]] = []
        for impl in self.candidate_impls(type_, name, trait):
            if self.is_reference_forwarding(impl):
                continue
            applied = self.apply_impl(impl, type_)
            alias = self.declared_member(impl, name)
            if applied and isinstance(alias, Variable) and (trait is None or traits_may_match(applied.trait, trait)):
                bindings = {**dict.fromkeys(self.type_parameters(impl), UNKNOWN), **applied.type_arguments}
                is_blanket = self.is_blanket(impl)
                rank = is_blanket, bool(impl.definition.flags & keys.BORROWED)
                if not is_blanket or applied.fit == FITS:
                    results.append((rank, self.normalize(substitute(self.type_of(alias.symbol), bindings))))
        if not results:
            return None
        best_rank = min([rank for rank, _ in results])
        best = {value for rank, value in results if rank == best_rank}
        return best.pop() if len(best) == 1 else UNKNOWN

    def normalize(self, value: Value) -> Value:
        """Returns a type with each projection, such as `T::Item`, replaced by the actual type where that is known."""
        inner = inner_values(value)
        if not inner:
            return value
        if parts := split_projection(value):
            base = self.normalize(parts[0])
            if associated := self.associated_type(base, parts[1]):
                return associated
            return make_projection(base, parts[1]) if is_abstract(base) else UNKNOWN
        normalized = tuple([self.normalize(part) for part in inner])
        return value if normalized == inner else limit_nesting(with_inner(value, normalized))

    def deref_target(self, type_: Value) -> Value | None:
        deref = self.builtin_instance("Deref")
        if is_abstract(type_) and not any(same_trait(bound, deref) for bound in self.bounds(type_)):
            return None
        return self.associated_type(type_, "Target", deref)

    def autoderef(self, type_: Value) -> Iterator[Value]:
        """Yields a type and each type that it dereferences to, in the order in which a method call tries them."""
        step: Value | None = type_
        for _ in range(_MAX_DEREFS):
            if step is None:
                return
            yield step
            step = None if is_unknown_type(step) else self.deref_target(step)


def _is_metavariable(type_: Instance) -> bool:
    return type_.symbol.definition.name.startswith("$")


def same_trait(first: Value | None, second: Value | None) -> bool:
    if isinstance(first, Instance) and isinstance(second, Instance):
        return first.symbol is second.symbol
    return isinstance(first, External) and isinstance(second, External) and head_name(first) == head_name(second)


def traits_may_match(first: Value | None, second: Value) -> bool:
    """Returns whether two values can be the same trait with the same arguments."""
    return first is not None and same_trait(first, second) and match_type(first, second, {}) != MISMATCH
