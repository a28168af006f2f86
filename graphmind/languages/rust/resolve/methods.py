"""What `value.name()` and `Type::name` mean in Rust."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from graphmind.languages.rust.resolve.shapes import (
    PRIMITIVES,
    head,
    is_abstract,
    is_vague,
    projection,
    shape_of,
    trait_of,
)
from graphmind.languages.rust.resolve.traits import Traits, agree, same_trait
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import FITS, MISFIT, UNSURE, TypeArguments
from graphmind.resolve.candidates import (
    MAX_LINEAR_SCAN,
    memoize_if_many,
    shortlist,
)
from graphmind.resolve.members import is_fully_external
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NEVER,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Module,
    Package,
    Signature,
    Tuple,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
    merged,
    substitute,
    union,
)
from graphmind.syntax.facts import SCOPE_KINDS, Flag

# Where a member comes from, in the order in which they are preferred.
_INHERENT, _BOUND, _IMPL, _BORROWED, _BLANKET = range(5)


class Offer(NamedTuple):
    member: Value
    origin: int
    trait: Value | None = None
    fit: int = FITS
    bound: TypeArguments = {}  # noqa: RUF012


class Methods(Traits):
    def offers(self, type_: Value, key: str) -> tuple[Offer, ...]:
        """Every member of a name that a type has, whatever traits are in scope."""
        return self.memoize(("offers", type_, key), lambda: tuple(self._offers(type_, key)), ())

    def _offers(self, type_: Value, key: str) -> list[Offer]:
        origin = _BOUND if is_abstract(type_) else _IMPL
        found = self._from_traits(type_, self.traits_without_impl(type_), key, origin)
        for impl in self.candidates(type_, key):
            if self.only_forwards(impl) or (applied := self.apply(impl, type_)) is None:
                continue
            origin = _BLANKET if self.is_blanket(impl) else _IMPL if applied.trait else _INHERENT
            origin = _BORROWED if impl.definition.flags & keys.BORROWED else origin
            if own := self.declared(impl, key):
                members = [_with_bindings(own, applied.bound)]
            else:
                members = [each.member for each in self._from_traits(type_, [applied.trait or UNKNOWN], key, origin)]
            found += [Offer(each, origin, applied.trait, applied.fit, applied.bound) for each in members]
        return found

    def _from_traits(self, type_: Value, traits: Sequence[Value], key: str, origin: int) -> list[Offer]:
        return [
            Offer(_with_bindings(member, {**self.type_arguments_of(trait), trait.symbol: type_}), origin, trait)
            for trait in traits
            if isinstance(trait, Instance) and (member := self.declared_member(trait.symbol, key))
        ]

    def in_scope(self, trait: Value | None, scope: Symbol) -> bool:
        """Whether a trait's methods can be called by name."""
        if not isinstance(trait, Instance | External):
            return True
        return any(self._brings(each, replace(trait, arguments=())) for each in self.scopes(scope))

    def _brings(self, scope: Symbol, trait: Instance | External) -> bool:
        kind = scope.definition.kind
        if kind == keys.IMPL:
            return same_trait(self.implemented(scope), trait)
        if kind != keys.BLOCK and kind not in SCOPE_KINDS:
            return trait_of(trait) is scope

        def find() -> bool:
            sources = [(Module(scope), True), *self.globbed(scope, keys.UNNAMED)]
            named = [self.resolve_name(scope, head(trait))]
            for source, private in sources:
                if isinstance(source, Module):
                    unnamed = self.visible_entries(source.symbol, keys.UNNAMED, private=private)
                    named += [self.resolve_reference(source.symbol.unit, each) for each in unnamed]
            return any(same_trait(self.instance_of_type(each), trait) for each in named)

        return self.memoize(("in scope", scope, trait), find, False)

    def best(
        self, type_: Value, key: str, scope: Symbol, *, trait: Value | None = None, takes_self: bool = False
    ) -> tuple[Value | None, bool]:
        """The member that is meant, and whether nothing further on could be meant instead."""
        offers = self._visible(type_, key, scope)
        many = len(offers) > MAX_LINEAR_SCAN and not is_abstract(type_)
        # In `impl Trait for f64 { fn abs(self) { self.abs() } }`, the call is to a method that is not described.
        # Among many impls of a generic trait, it is the arguments that rule the caller out.
        is_own = _is_foreign(type_) and scope.definition.name == keys.bare(key)
        caller = scope if is_own and not (many and _is_generic(self.implemented(self.parent(scope) or scope))) else None

        def compute() -> tuple[Value | None, bool]:
            kept = offers if trait is None else self._of_trait(type_, key, offers, trait)
            kept = [offer for offer in kept if not takes_self or _takes_self(offer.member)]
            if caller:
                kept = [it for it in kept if not (isinstance(it.member, Function) and caller in it.member.symbols)]
            return self._best_of(type_, kept, scope)

        if not many:
            return compute()
        # Scopes that see the same offers share an answer.
        samples = memoize_if_many(self.project, ("samples", type_, key), len(offers), lambda: self._samples(offers))
        seen = [self._is_seen(offer, scope) for offer in samples]
        return memoize_if_many(
            self.project, ("best", type_, key, trait, takes_self, caller, *seen), len(offers), compute
        )

    def _of_trait(self, type_: Value, key: str, offers: Sequence[Offer], trait: Value) -> list[Offer]:
        if not is_abstract(type_):
            index = "offers", type_, key
            offers = shortlist(
                self.project, index, offers, lambda offer: shape_of(offer.trait), lambda: shape_of(trait)
            )
        agreeing = [offer for offer in offers if agree(offer.trait, trait)]
        # The trait is named, so it need not be in scope.
        return [offer._replace(trait=None) if _is_ours(offer.trait) else offer for offer in agreeing]

    def _samples(self, offers: Sequence[Offer]) -> list[Offer]:
        """One offer from each group of those that any scope sees all or none of."""
        samples: dict[Hashable, Offer] = {}
        for offer in offers:
            trait = replace(offer.trait, arguments=()) if isinstance(offer.trait, Instance | External) else None
            samples.setdefault((self._private_to(offer), offer.origin, trait), offer)
        return list(samples.values())

    def _best_of(self, type_: Value, offers: Sequence[Offer], scope: Symbol) -> tuple[Value | None, bool]:
        foreign = _is_foreign(type_)
        seen = [each for each in offers if self._is_seen(each, scope)]
        offers = seen or [each for each in offers if not _is_ours(each.trait)]
        if not offers:
            return None, False
        first = min(each.origin for each in offers)
        kept = [each for each in offers if each.origin == first or self._competes(each, first)]
        if len(kept) > 1:
            kept = [each for each in kept if self.satisfied(each.bound) != MISFIT] or kept
            if len(kept) > 1 and first >= _BLANKET:
                kept = [each for each in kept if each.fit == FITS] or kept
        members = [each.member for each in kept]
        if foreign and first > _BOUND:
            # Other crates may implement their own trait for the type too, with other arguments.
            rivals = [each.trait for each in kept if isinstance(each.trait, Instance) and each.trait.arguments]
            outside = [replace(it, arguments=()) for it in rivals if it.symbol.unit.external]
            members += [each.member for each in self._from_traits(type_, outside[:1], _key(members[0]), _IMPL)]
        sure = bool(seen) and (first < _BLANKET or any(each.fit != UNSURE for each in kept))
        return merged(members) if all(isinstance(each, Function) for each in members) else union(members), sure

    def _private_to(self, offer: Offer) -> Symbol | None:
        """The module outside which a member cannot be seen."""
        symbol = offer.member.symbols[0] if isinstance(offer.member, Function) else None
        if symbol and symbol.definition.flags & Flag.PRIVATE and not symbol.unit.external:
            return list(self.scopes(symbol))[-1]
        return None

    def _is_seen(self, offer: Offer, scope: Symbol) -> bool:
        if module := self._private_to(offer):
            return module in self.surroundings(scope)
        return offer.origin <= _BOUND or self.in_scope(offer.trait, scope)

    def _competes(self, offer: Offer, first: int) -> bool:
        """Impls of a generic trait differ by its arguments. References are not followed, so theirs may apply too."""
        if first < _IMPL:
            return False
        if offer.origin == _BORROWED and first == _IMPL and isinstance(offer.member, Function):
            return not offer.member.symbols[0].definition.flags & keys.BORROWED
        return _is_generic(offer.trait)

    def _visible(self, type_: Value, key: str, scope: Symbol) -> Sequence[Offer]:
        offers = self.offers(type_, key)
        if is_abstract(type_) and not any(each.origin <= _BOUND for each in offers):
            return [*offers, *self._from_traits(type_, self.bounds(type_, scope), key, _BOUND)]
        return offers

    def method(self, receiver: Value, key: str, scope: Symbol) -> Value:
        """`receiver.name`, as it is called in a scope."""
        if isinstance(receiver, Union):
            return union([self.method(option, key, scope) for option in receiver.options])
        steps: list[Value] = []
        doubtful: Value | None = None
        for step in self.derefs(receiver):
            steps.append(step)
            if is_vague(step):
                break
            found, sure = self.best(step, key, scope, takes_self=True)
            found = replace(found, receiver=step) if isinstance(found, Function) else found
            if found is not None and sure:
                return found
            doubtful = doubtful or found
        if doubtful is not None:
            return union((doubtful, UNKNOWN)) if is_vague(steps[-1]) and not _is_described(doubtful) else doubtful
        return NEVER if receiver is NEVER else self._missing(steps, key, scope)

    def _missing(self, steps: Sequence[Value], key: str, scope: Symbol) -> Value:
        """A member that no impl in sight declares: it comes from another crate, or from a macro."""
        first, last = steps[0], steps[-1]
        if is_vague(first) and first != EXTERNAL:
            return UNKNOWN
        if found := self._from_traits(first, [self.builtin_instance("AnyType")], key, _BLANKET):
            member = found[0].member
            return replace(member, receiver=first) if isinstance(member, Function) else member
        declaring = [self.instance_of_type(each) for each in self.published_values(keys.EXTENSIONS + keys.bare(key))]
        itself = scope.definition.name == keys.bare(key) and _is_foreign(last)
        if any(self.in_scope(trait, scope) for trait in declaring) and not (itself or is_abstract(last)):
            return UNKNOWN
        if is_abstract(last):
            traits: Sequence[Value | None] = self.bounds(last, scope)
        elif _is_foreign(last):
            return ExternalMember(EXTERNAL if is_fully_external(first) else UNKNOWN)
        elif is_vague(last):
            return UNKNOWN
        else:
            count = len(self.impl_blocks(head(last)))
            traits = memoize_if_many(self.project, ("open traits", last), count, lambda: self._open_traits(last))
        outside = [each for each in traits if isinstance(each, Instance | External | Signature) and not _is_ours(each)]
        return ExternalMember(UNKNOWN, last) if outside and UNKNOWN not in traits else UNKNOWN

    def _open_traits(self, type_: Value) -> list[Value]:
        """Those of a type's traits that have methods which are not described."""
        applied = [self.apply(impl, type_) for impl in self.candidates(type_) if not self.is_blanket(impl)]
        traits = [*self.traits_without_impl(type_), *(impl.trait for impl in applied if impl and impl.trait)]
        return list({head(it): it for it in traits if isinstance(it, External) or head(it) == "Iterator"}.values())

    def select(self, owner: Value, key: str, scope: Symbol) -> Value | None:
        if isinstance(owner, Package) and (last := owner.name.rpartition(":")[2]) in PRIMITIVES:
            return self.associated(External(last), key, scope)  # `use std::i64` does not hide the type.
        if isinstance(owner, Module | Package):
            return self.find_member(owner, key)
        if isinstance(owner, Union):
            return union([self.select(option, key, scope) or NEVER for option in owner.options])
        if isinstance(owner, Tuple):
            return self.qualified(owner.items[0], owner.items[1], key, scope)
        if owner is NEVER:
            return NEVER
        if isinstance(owner, External) and not head(owner)[:1].isupper() and owner.name not in PRIMITIVES:
            return External(f"{owner.name}::{keys.bare(key)}")
        return self.associated(self.instance_of_type(owner), key, scope)

    def associated(self, type_: Value, key: str, scope: Symbol) -> Value | None:
        """`Type::name`."""
        if is_vague(type_):
            return ExternalMember() if type_ == EXTERNAL else UNKNOWN
        if isinstance(type_, Instance) and (found := self.declared_member(type_.symbol, key)):
            if trait_of(type_):
                return found
            return _with_bindings(found, self.type_arguments_of(type_) if type_.arguments else {})
        if isinstance(type_, Instance) and type_.symbol.definition.kind == "enum" and key[:1].isupper():
            # The variants of an enum in a macro's body are given where the macro is used.
            given = [each for each in self.member_names(type_.symbol) if each[0] == "$" and each.endswith(keys.VALUE)]
            if given and isinstance(found := self.declared_member(type_.symbol, given[0]), Variable):
                return ExternalMember(type_)
        if key.endswith(keys.MACRO):
            return None
        if not key.endswith(keys.VALUE):
            if isinstance(type_, TypeParameter):
                # Its bounds may be what is being read, so they are not looked at yet.
                return Type(projection(type_, key))
            if found := self.associated_type(type_, key):
                return Type(found)
            if is_abstract(type_):
                return Type(projection(type_, key))
            return External(f"{type_.name}::{key}") if isinstance(type_, External) else None
        found, _ = self.best(type_, key, scope)
        if found is not None:
            return replace(found, receiver=Type(type_)) if isinstance(found, Function) else found
        if head(type_) in PRIMITIVES and key.isupper():
            return ExternalMember(type_)
        missing = self._missing([type_], key, scope)
        if isinstance(missing, ExternalMember) and keys.bare(key).partition("_")[0] in (
            "new",
            "default",
            "from",
            "with",
        ):
            # By convention these make their type, unless they can fail, and then only `?` or `unwrap` follows.
            return ExternalMember(Signature((), type_))
        return replace(missing, receiver=Type(type_)) if isinstance(missing, Function) else missing

    def qualified(self, type_: Value, trait: Value, key: str, scope: Symbol) -> Value | None:
        """`<Type as Trait>::name`."""
        if not key.endswith(keys.VALUE):
            found = projection(type_, key) if is_abstract(type_) else self.associated_type(type_, key, trait)
            return Type(found or UNKNOWN)
        for step in self.derefs(type_):
            member = None if is_vague(step) else self.best(step, key, scope, trait=trait)[0]
            if member is not None:
                return replace(member, receiver=Type(step)) if isinstance(member, Function) else member
            if not _is_ours(trait):
                break
        declared = self._from_traits(type_, [trait], key, _BOUND)
        member = declared[0].member if declared else ExternalMember()
        if is_abstract(type_):
            return replace(member, receiver=Type(type_)) if isinstance(member, Function) else member
        return union((member, UNKNOWN)) if _is_ours(trait) or (is_vague(type_) and type_ != EXTERNAL) else member

    def field(self, owner: Value, key: str) -> Value:
        if isinstance(owner, Union):
            return union([self.field(option, key) for option in owner.options])
        step = owner
        for step in self.derefs(owner):
            if isinstance(step, Tuple) and keys.bare(key).isdecimal():
                return self.unpacked_item(step, int(keys.bare(key)[:4]))
            if isinstance(step, Instance) and (found := self.declared_member(step.symbol, key)):
                return _with_bindings(found, self.type_arguments_of(step))
        if _is_foreign(step):
            return ExternalMember(EXTERNAL if is_fully_external(step) else UNKNOWN)
        return NEVER if owner is NEVER else UNKNOWN

    def read_variable(self, variable: Variable) -> Value:
        value = super().read_variable(variable)
        return self.normal(value) if variable.bindings else value

    def without_parameters(self, symbol: Symbol, bound: TypeArguments) -> Value:
        """The type that a struct or variant makes, with the arguments that are known."""
        made = self.type_of(symbol)
        unknown = dict.fromkeys(self.type_parameters(made.symbol), UNKNOWN) if isinstance(made, Instance) else {}
        return substitute(made, {**unknown, **bound})


def _with_bindings(member: Value, bound: TypeArguments) -> Value:
    if isinstance(member, Function | Variable):
        return replace(member, bindings=tuple([pair for pair in bound.items() if pair[1] is not UNKNOWN]))
    return member


def _key(member: Value) -> str:
    return member.symbols[0].definition.name + keys.VALUE if isinstance(member, Function) else ""


def _takes_self(member: Value) -> bool:
    return isinstance(member, Function) and bool(member.symbols[0].definition.flags & Flag.RECEIVER)


def _is_described(member: Value) -> bool:
    return isinstance(member, Function) and member.symbols[0].unit.external


def _is_generic(trait: Value | None) -> bool:
    return isinstance(trait, Instance | External) and bool(trait.arguments)


def _is_ours(trait: Value | None) -> bool:
    return isinstance(trait, Instance) and not trait.symbol.unit.external


def _is_foreign(type_: Value) -> bool:
    """Whether a type is known, and of another crate."""
    if is_abstract(type_):
        return False
    return isinstance(type_, External | Tuple | Signature) or (
        isinstance(type_, Instance) and type_.symbol.unit.external
    )
