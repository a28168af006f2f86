"""Collects the members that a Rust type has through its impls and traits, and picks the member that a use means.

A key is a name with a suffix for its namespace, such as `len()` for a function. A stub is a file of declarations that
ships with graphmind and describes the standard library or a common crate.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from graphmind.languages.rust.resolve.traits import AppliedImpl, TraitRules, same_trait, traits_may_match
from graphmind.languages.rust.resolve.types import head_name, is_abstract, shape_of, trait_of
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import FITS, MISMATCH, UNSURE, TypeArguments
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many_candidates, shortlist
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    UNKNOWN,
    External,
    Function,
    Instance,
    Module,
    Signature,
    Tuple,
    Value,
    Variable,
    merged,
    union,
)
from graphmind.syntax.facts import SCOPE_KINDS, Flag

# A member comes from one of these origins, in order of precedence: `impl Type`, a trait bound, `impl Trait for Type`,
# `impl Trait for &Type`, and `impl<T> Trait for T`.
INHERENT, BOUND, IMPL, BORROWED, BLANKET = range(5)


class Candidate(NamedTuple):
    """This is a member that a type has through one impl or trait."""

    member: Value
    origin: int
    trait: Value | None = None
    fit: int = FITS  # This is `FITS` if the impl certainly applies to the type, and `UNSURE` if it only may.
    type_arguments: TypeArguments = {}  # noqa: RUF012


class CandidateRules(TraitRules):
    def member_candidates(self, type_: Value, key: str) -> tuple[Candidate, ...]:
        """Returns every member with this key that a type has, whether or not its trait is in scope."""
        return self.memoize(("members", type_, key), lambda: tuple(self._collect_candidates(type_, key)), ())

    def _collect_candidates(self, type_: Value, key: str) -> list[Candidate]:
        origin = BOUND if is_abstract(type_) else IMPL
        candidates = self.trait_members(type_, self.traits_without_impl(type_), key, origin)
        for impl in self.candidate_impls(type_, key):
            if self.is_reference_forwarding(impl) or (applied := self.apply_impl(impl, type_)) is None:
                continue
            origin = self._impl_origin(applied)
            if member := self.declared_in_scope(impl, key):
                members = [with_bindings(member, applied.type_arguments)]
            else:
                defaults = self.trait_members(type_, [applied.trait or UNKNOWN], key, origin)
                members = [default.member for default in defaults]
            candidates += [
                Candidate(member, origin, applied.trait, applied.fit, applied.type_arguments) for member in members
            ]
        return candidates

    def _impl_origin(self, applied: AppliedImpl) -> int:
        if applied.symbol.definition.flags & keys.BORROWED:
            return BORROWED
        if self.is_blanket(applied.symbol):
            return BLANKET
        return IMPL if applied.trait else INHERENT

    def trait_members(self, type_: Value, traits: Sequence[Value], key: str, origin: int) -> list[Candidate]:
        """Returns a candidate for each of the traits that declares the key, with `Self` bound to the type."""
        return [
            Candidate(with_bindings(member, {**self.type_arguments_of(trait), trait.symbol: type_}), origin, trait)
            for trait in traits
            if isinstance(trait, Instance) and (member := self.declared_member(trait.symbol, key))
        ]

    def in_scope(self, trait: Value | None, scope: Symbol) -> bool:
        """Returns whether a trait is in scope, so that its methods can be called by name."""
        if not isinstance(trait, Instance | External):
            return True
        return any(
            self._brings_into_scope(enclosing, replace(trait, arguments=())) for enclosing in self.lexical_scopes(scope)
        )

    def _brings_into_scope(self, scope: Symbol, trait: Instance | External) -> bool:
        """Returns whether one scope defines, implements or imports a trait."""
        kind = scope.definition.kind
        if kind == keys.IMPL:
            return same_trait(self.implemented_trait(scope), trait)
        if kind != keys.BLOCK and kind not in SCOPE_KINDS:
            return trait_of(trait) is scope

        def find() -> bool:
            sources = [(Module(scope), True), *self.glob_sources(scope, keys.RENAMED_TRAITS)]
            traits = [self.resolve_name(scope, head_name(trait))]
            for source, private in sources:
                if isinstance(source, Module):
                    unnamed = self.visible_entries(source.symbol, keys.RENAMED_TRAITS, private=private)
                    traits += [self.resolve_reference(source.symbol.unit, expr) for expr in unnamed]
            return any(same_trait(self.instance_of_type(value), trait) for value in traits)

        return self.memoize(("in scope", scope, trait), find, False)

    def best_member(
        self, type_: Value, key: str, scope: Symbol, *, trait: Value | None = None, takes_self: bool = False
    ) -> tuple[Value | None, bool]:
        """Returns the member of a type that a key refers to, and whether the match is certain.

        After an uncertain match, the caller goes on to try the types that this type dereferences to.
        """
        candidates = self._candidates_in_scope(type_, key, scope)
        has_many_candidates = len(candidates) > MAX_LINEAR_SCAN and not is_abstract(type_)
        # In `impl Trait for f64 { fn abs(self) { self.abs() } }`, the call is not recursive. It goes to a method of
        # `f64` that no stub lists, so the calling function is excluded. The exception is a caller in one of many impls
        # of a generic trait. Such a caller stays a candidate, and the call's arguments rule it out later.
        excluded_caller = None
        if is_external_type(type_) and scope.definition.name == keys.strip_suffix(key):
            caller_trait = self.implemented_trait(self.parent(scope) or scope) if has_many_candidates else None
            excluded_caller = None if _is_generic(caller_trait) else scope

        def compute() -> tuple[Value | None, bool]:
            matching = candidates if trait is None else self._filter_by_trait(type_, key, candidates, trait)
            matching = [candidate for candidate in matching if not takes_self or _takes_self(candidate.member)]
            if excluded_caller:
                matching = [
                    candidate for candidate in matching if not _includes_function(candidate.member, excluded_caller)
                ]
            return self._choose_candidate(type_, matching, scope)

        if not has_many_candidates:
            return compute()
        # The answer is cached by which candidates are visible, so that scopes which see the same ones can share it.
        samples = memoize_if_many_candidates(
            self.project, ("samples", type_, key), len(candidates), lambda: self._visibility_samples(candidates)
        )
        visibility = [self._is_visible(candidate, scope) for candidate in samples]
        return memoize_if_many_candidates(
            self.project,
            ("best", type_, key, trait, takes_self, excluded_caller, *visibility),
            len(candidates),
            compute,
        )

    def _filter_by_trait(
        self, type_: Value, key: str, candidates: Sequence[Candidate], trait: Value
    ) -> list[Candidate]:
        """Returns the candidates that come from the trait which a qualified path names."""
        if not is_abstract(type_):
            index_key = "members", type_, key
            candidates = shortlist(
                self.project,
                index_key,
                candidates,
                lambda candidate: shape_of(candidate.trait),
                lambda: shape_of(trait),
            )
        matching = [candidate for candidate in candidates if traits_may_match(candidate.trait, trait)]
        # The call names the trait, so the trait need not be in scope. Clearing `trait` skips that check.
        return [
            candidate._replace(trait=None) if is_workspace_trait(candidate.trait) else candidate
            for candidate in matching
        ]

    def _visibility_samples(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Groups the candidates by the scopes from which they are visible, and returns one candidate of each group."""
        samples: dict[Hashable, Candidate] = {}
        for candidate in candidates:
            trait = replace(candidate.trait, arguments=()) if isinstance(candidate.trait, Instance | External) else None
            samples.setdefault((self._private_to(candidate), candidate.origin, trait), candidate)
        return list(samples.values())

    def _choose_candidate(
        self, type_: Value, candidates: Sequence[Candidate], scope: Symbol
    ) -> tuple[Value | None, bool]:
        """Returns the visible members of the highest precedence as one value, and whether the choice is certain."""
        is_external = is_external_type(type_)
        visible = [candidate for candidate in candidates if self._is_visible(candidate, scope)]
        candidates = visible or [candidate for candidate in candidates if not is_workspace_trait(candidate.trait)]
        if not candidates:
            return None, False
        best_origin = min(candidate.origin for candidate in candidates)
        best = [
            candidate
            for candidate in candidates
            if candidate.origin == best_origin or self._competes(candidate, best_origin)
        ]
        if len(best) > 1:
            best = [candidate for candidate in best if self.check_bounds(candidate.type_arguments) != MISMATCH] or best
            if len(best) > 1 and best_origin >= BLANKET:
                best = [candidate for candidate in best if candidate.fit == FITS] or best
        members = [candidate.member for candidate in best]
        if is_external and best_origin > BOUND:
            # If the trait is generic and external, its crate may have further impls for the type, with other type
            # arguments. The trait's own declaration of the member is added to stand for those impls.
            traits = [candidate.trait for candidate in best if isinstance(candidate.trait, Instance)]
            external_traits = [
                replace(trait, arguments=()) for trait in traits if trait.arguments and trait.symbol.unit.external
            ]
            declared = self.trait_members(type_, external_traits[:1], _function_key(members[0]), IMPL)
            members += [candidate.member for candidate in declared]
        is_certain = bool(visible) and (best_origin < BLANKET or any(candidate.fit != UNSURE for candidate in best))
        are_functions = all(isinstance(member, Function) for member in members)
        return (merged(members) if are_functions else union(members)), is_certain

    def _private_to(self, candidate: Candidate) -> Symbol | None:
        """Returns the module that a member is private to, or None if it is not private."""
        symbol = candidate.member.symbols[0] if isinstance(candidate.member, Function) else None
        if symbol and symbol.definition.flags & Flag.PRIVATE and not symbol.unit.external:
            return list(self.lexical_scopes(symbol))[-1]
        return None

    def _is_visible(self, candidate: Candidate, scope: Symbol) -> bool:
        if module := self._private_to(candidate):
            return module in self.enclosing_definitions(scope)
        return candidate.origin <= BOUND or self.in_scope(candidate.trait, scope)

    def _competes(self, candidate: Candidate, best_origin: int) -> bool:
        """Returns whether a call may go to a candidate even though another candidate has higher precedence.

        That happens in two cases. The impls of a generic trait differ only in the trait's arguments, so any of them may
        apply. And an impl for `&T` competes with an impl for `T`, because references are not tracked.
        """
        if best_origin < IMPL:
            return False
        if candidate.origin == BORROWED and best_origin == IMPL and isinstance(candidate.member, Function):
            return not candidate.member.symbols[0].definition.flags & keys.BORROWED
        return _is_generic(candidate.trait)

    def _candidates_in_scope(self, type_: Value, key: str, scope: Symbol) -> Sequence[Candidate]:
        candidates = self.member_candidates(type_, key)
        if is_abstract(type_) and not any(candidate.origin <= BOUND for candidate in candidates):
            return [*candidates, *self.trait_members(type_, self.bounds(type_, scope), key, BOUND)]
        return candidates


def with_bindings(member: Value, bindings: TypeArguments) -> Value:
    """Returns a member with the known type arguments attached to it."""
    if isinstance(member, Function | Variable):
        known = [(parameter, value) for parameter, value in bindings.items() if value is not UNKNOWN]
        return replace(member, bindings=tuple(known))
    return member


def _function_key(member: Value) -> str:
    return member.symbols[0].definition.name + keys.VALUE if isinstance(member, Function) else ""


def _includes_function(member: Value, function: Symbol) -> bool:
    return isinstance(member, Function) and function in member.symbols


def _takes_self(member: Value) -> bool:
    return isinstance(member, Function) and bool(member.symbols[0].definition.flags & Flag.RECEIVER)


def _is_generic(trait: Value | None) -> bool:
    return isinstance(trait, Instance | External) and bool(trait.arguments)


def is_workspace_trait(trait: Value | None) -> bool:
    return isinstance(trait, Instance) and not trait.symbol.unit.external


def is_external_type(type_: Value) -> bool:
    """Returns whether a type is a concrete type from outside the workspace."""
    if is_abstract(type_):
        return False
    if isinstance(type_, Instance):
        return type_.symbol.unit.external
    return isinstance(type_, External | Tuple | Signature)
