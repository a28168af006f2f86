"""Which impls and bounds hold for a Rust type, and what its associated types are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from graphmind.languages.rust.resolve.expansions import Expansions
from graphmind.languages.rust.resolve.shapes import (
    PRIMITIVES,
    Named,
    bindings_of,
    compare,
    filled,
    head,
    is_abstract,
    is_binding,
    is_vague,
    projected,
    projection,
    shape_of,
    trait_of,
    with_inner,
)
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import FITS, MISFIT, UNSURE, TypeArguments
from graphmind.resolve.candidates import (
    memoize_if_many,
    sequence_shape,
    shortlist,
    shortlist_by_name,
)
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    UNKNOWN,
    External,
    Function,
    Instance,
    Merged,
    Sentinel,
    Signature,
    Tuple,
    TypeParameter,
    Value,
    Variable,
    inner_values,
    limit_nesting,
    substitute,
)

_MAX_BOUNDS = 64
_MAX_DEREFS = 8
_MAX_ALIASES = 32
_MAX_PROOF = 4  # How many impls deep a bound is checked.
_CONVERSIONS = {"Into", "TryInto", "From", "TryFrom", "Borrow", "BorrowMut"}  # These have blanket impls.
_UNSETTLED: Value | None = UNKNOWN
_AUTOMATIC = {"Sized", "Send", "Sync", "Unpin", "Any"}


class Impl(NamedTuple):
    """An impl block, as it applies to one type."""

    symbol: Symbol
    trait: Value | None
    bound: TypeArguments
    fit: int


class Traits(Expansions):
    # Type arguments.

    def type_arguments_of(self, instance: Instance, part: Symbol | None = None) -> TypeArguments:
        given = tuple([each for each in instance.arguments if not is_binding(each)])
        return super().type_arguments_of(Instance(instance.symbol, given), part)

    def default_type_argument(self, parameter: Symbol) -> Value:
        default = self.type_of(parameter) if parameter.definition.type else UNKNOWN
        return UNKNOWN if isinstance(default, TypeParameter) else default

    def uninferred_type_argument(self, parameter: Symbol, function: Symbol) -> Value:
        return self.default_type_argument(parameter)

    def upper_bound(self, value: Value) -> Value:
        return next(filter(trait_of, self.bounds(value)), UNKNOWN) if is_abstract(value) else value

    # Bounds.

    def written_bounds(self, symbol: Symbol) -> tuple[Value, ...]:
        """The bounds of a parameter or an associated type, the supertraits of a trait, or the derives of a type."""
        unit, exprs = symbol.unit, symbol.definition.bases
        return self.memoize(("bounds", symbol), lambda: self.evaluate_all(unit, exprs), ()) if exprs else ()

    def bounds(self, value: Value, scope: Symbol | None = None) -> tuple[Value, ...]:
        """The traits that a type is declared to have, with their supertraits. `scope` adds its where clauses."""
        clauses = [] if scope is None else self._where(value, scope)
        return self.memoize(
            ("bounds", value, *clauses), lambda: self._close(value, [*self._direct(value), *clauses]), ()
        )

    def _where(self, value: Value, scope: Symbol) -> list[Value]:
        pairs = [self.evaluate(each.unit, it) for each in self.scopes(scope) for it in self.entries(each, keys.WHERE)]
        return [pair.items[1] for pair in pairs if isinstance(pair, Tuple) and pair.items[0] == value]

    def _direct(self, value: Value) -> Sequence[Value]:
        if isinstance(value, TypeParameter):
            symbol = value.symbol
            return [self.own_instance(symbol)] if symbol.definition.kind == "trait" else self.written_bounds(symbol)
        if parts := projected(value):
            base, name = parts
            for trait in self.bounds(base):
                if isinstance(trait, Instance) and isinstance(it := self.declared_member(trait.symbol, name), Variable):
                    bound = {**self.type_arguments_of(trait), trait.symbol: base}
                    return [substitute(each, bound) for each in self.written_bounds(it.symbol)]
            return [UNKNOWN]
        return [value] if is_abstract(value) else []

    def _close(self, value: Value, found: list[Value]) -> tuple[Value, ...]:
        for each in found:
            more: Sequence[Value] = each.parts if isinstance(each, Merged) else ()
            if isinstance(each, Instance) and trait_of(each):
                bound = {**self.type_arguments_of(each), each.symbol: value}
                more = [substitute(it, bound) for it in self.written_bounds(each.symbol)]
            found += [it for it in more if it not in found and len(found) < _MAX_BOUNDS]
        return tuple([each for each in found if not isinstance(each, Merged)])

    # Impls.

    def _published(self, key: str) -> list[Value]:
        own = [self.resolve_reference(unit, expr) for unit in self.libraries() for expr in unit.published(key)]
        return [*self.published_values(key), *own]

    def impl_blocks(self, name: str) -> tuple[Symbol, ...]:
        """The impls written for a type of this name, or for any alias of one."""

        def collect() -> tuple[Symbol, ...]:
            names = [name]
            for each in names:
                aliases = [it.name for it in self._published(keys.ALIASES + each) if isinstance(it, Sentinel)]
                names += [it for it in dict.fromkeys(aliases) if it not in names][: max(_MAX_ALIASES - len(names), 0)]
            found = [it for each in names for it in self._published(keys.IMPLS + each)]
            return tuple([it.symbol for it in found if isinstance(it, Variable)])

        return self.memoize(("impl blocks", name), collect, ())

    def candidates(self, type_: Value, key: str = "", trait: Value | None = None) -> Sequence[Symbol]:
        """The impls that may be for a type, and of a trait; with a key, only those that give it such a member."""
        type_ = type_.parts[0] if isinstance(type_, Merged) else type_
        name = {"{integer}": "i32", "{float}": "f64"}.get(head(type_), head(type_))
        names = [name, keys.ANY_TYPE] if name else [keys.ANY_TYPE]
        if isinstance(type_, Named):
            names.append(type_.symbol.definition.name)
        elif isinstance(type_, Instance) and _is_given(type_):
            names += self.given_names(type_.symbol)
        owners = (type_.symbol, None) if isinstance(type_, Instance) else (None,)
        found: list[Symbol] = []
        for group in product(names, owners):
            if impls := self._impls_giving(group[0], key).get(group[1]):
                found += shortlist(
                    self.project,
                    ("impls", group, key),
                    impls,
                    lambda impl: sequence_shape([shape_of(self.type_of(impl)), shape_of(self.implemented(impl))]),
                    lambda: sequence_shape([shape_of(type_), shape_of(trait)]),
                )
        written = self.written_impls(name) if name else ()
        found += [impl for impl, scope in written if self._gives(impl, key) and self._means(scope, name, type_)]
        return list(dict.fromkeys(found))

    def _impls_giving(self, name: str, key: str) -> dict[Symbol | None, list[Symbol]]:
        """By the definition of their type, since many types share a name."""

        def group() -> dict[Symbol | None, list[Symbol]]:
            groups: dict[Symbol | None, list[Symbol]] = {}
            impls: Sequence[Symbol] = self.impl_blocks(name)
            if key:
                is_value = key.endswith(keys.VALUE)
                index = "impl members", name, is_value
                impls = shortlist_by_name(
                    self.project, index, impls, lambda impl: self._keys_given(impl, is_value), key
                )
            for impl in impls:
                if self._gives(impl, key):
                    type_ = self.type_of(impl)
                    groups.setdefault(type_.symbol if isinstance(type_, Instance) else None, []).append(impl)
            return groups

        return self.memoize(("impls giving", name, key), group, {})

    def _keys_given(self, impl: Symbol, with_defaults: bool) -> list[str]:
        trait = trait_of(self.implemented(impl) or UNKNOWN) if with_defaults else None
        stored = [*self.stored_keys(impl), *(self.member_names(trait) if trait else ())]
        return [key.removeprefix(keys.PRIVATE) for key in stored]

    def _gives(self, impl: Symbol, key: str) -> bool:
        if not key or self.entries(impl, key):
            return True
        if not key.endswith(keys.VALUE):
            return False
        trait = trait_of(self.implemented(impl) or UNKNOWN)
        return bool((trait and self.entries(trait, key)) or self.declared(impl, key))

    def _means(self, scope: Symbol, name: str, type_: Value) -> bool:
        named = External(name) if name in PRIMITIVES else self.instance_of_type(self.resolve_name(scope, name))
        return is_vague(named) or compare(named, type_, {}) != MISFIT

    def is_blanket(self, impl: Symbol) -> bool:
        pattern = self.type_of(impl)
        return isinstance(pattern, TypeParameter) and not pattern.symbol.definition.name.startswith("$")

    def implemented(self, impl: Symbol) -> Value | None:
        """The trait of an impl."""
        return (self.written_bounds(impl) or (UNKNOWN,))[0] if impl.definition.bases else None

    def apply(self, impl: Symbol, type_: Value, proof: int = _MAX_PROOF) -> Impl | None:
        """An impl as it holds for a type, unless it cannot."""
        pattern, trait = self.type_of(impl), self.implemented(impl)
        if is_vague(pattern):
            return None
        if isinstance(pattern, Instance) and isinstance(type_, Instance) and _is_given(pattern) > _is_given(type_):
            # The macro's arguments read as a definition of their own, which stands for the one in its body.
            pattern = Instance(type_.symbol, pattern.arguments)
        free: TypeArguments = dict.fromkeys(self.type_parameters(impl), UNKNOWN)
        fit = compare(pattern, type_, free)
        if fit == MISFIT:
            return None
        # Inherent impls seldom differ by their bounds alone, and a call that compiles meets them.
        fit = self.satisfied(free, proof) if self.is_blanket(impl) else fit
        self.learn_from_bounds(free)
        bound = {parameter: value for parameter, value in free.items() if value is not UNKNOWN}
        return None if fit == MISFIT else Impl(impl, trait and substitute(trait, bound), bound, fit)

    def satisfied(self, free: TypeArguments, proof: int = _MAX_PROOF) -> int:
        """Whether the types given for parameters meet their bounds."""
        pairs = [
            (value, it) for each, value in free.items() for it in self.written_bounds(each) if value is not UNKNOWN
        ]
        return min([self.implements(value, trait, proof) for value, trait in pairs], default=FITS)

    def implements(self, type_: Value, trait: Value, proof: int = _MAX_PROOF) -> int:
        if head(trait) in _AUTOMATIC:
            return FITS
        if proof == 0 or is_vague(type_):
            return UNSURE
        if isinstance(trait, Signature):
            callable_ = any(isinstance(it, Signature | Function) for it in (type_, *self.bounds(type_)))
            return FITS if callable_ else MISFIT
        # A trait's arguments are not checked, so `From<A>` and `From<B>` share an answer.
        bare = replace(trait, arguments=()) if isinstance(trait, Instance | External) else trait
        return self.memoize(("implements", type_, bare, proof), lambda: self._implements(type_, bare, proof), MISFIT)

    def _implements(self, type_: Value, trait: Value, proof: int) -> int:
        declared = self.traits_without_impl(type_)
        if any(same_trait(each, trait) for each in declared):
            return FITS
        impls = [each for each in self.candidates(type_, trait=trait) if same_trait(self.implemented(each), trait)]
        applied = [self.apply(each, type_, proof - 1) for each in impls if not self.only_forwards(each)]
        fits = [min(each.fit, self.satisfied(each.bound, proof - 1)) for each in applied if each]
        # Impls that cannot be seen: those of other crates, and those that macros write.
        symbol = trait_of(trait)
        foreign = not isinstance(type_, Instance | TypeParameter) or type_.symbol.unit.external
        unseen = (
            symbol is None
            or (symbol.unit.external and head(trait) in _CONVERSIONS)
            or UNKNOWN in declared
            or (foreign and not isinstance(type_, TypeParameter))
        )
        return max([*fits, UNSURE if unseen else MISFIT])

    def traits_without_impl(self, type_: Value) -> tuple[Value, ...]:
        if is_abstract(type_):
            return self.bounds(type_)
        return self.written_bounds(type_.symbol) if isinstance(type_, Instance) else ()

    def only_forwards(self, impl: Symbol) -> bool:
        """Whether it is an `impl<T> Trait for &T`, which is no news of `T`."""
        return bool(impl.definition.flags & keys.BORROWED) and self.is_blanket(impl)

    def learn_from_bounds(self, free: TypeArguments) -> None:
        """Settle the parameters that only the bounds of others mention, as `U` in `F: Fn() -> U`."""
        if UNKNOWN in free.values():
            for parameter, value in list(free.items()):
                for trait in self.written_bounds(parameter) if value is not UNKNOWN else ():
                    inferred: TypeArguments = {}
                    self.unify(trait, value, inferred)
                    free.update({each: filled(free[each], it) for each, it in inferred.items() if each in free})

    def as_trait(self, type_: Value, trait: Symbol) -> Value | None:
        """The one way in which a type implements a trait."""
        count = len(self.impl_blocks(head(type_)))
        return memoize_if_many(self.project, ("as trait", type_, trait), count, lambda: self._as_trait(type_, trait))

    def _as_trait(self, type_: Value, trait: Symbol) -> Value | None:
        found = [each for each in self.traits_without_impl(type_) if trait_of(each) is trait]
        if not found and not is_vague(type_):
            possible = self.candidates(type_, trait=Instance(trait))
            impls = [each for each in possible if trait_of(self.implemented(each) or UNKNOWN) is trait]
            found = [it.trait for each in impls if (it := self.apply(each, type_)) and it.trait]
        return found[0] if len(set(found)) == 1 else None

    # Associated types.

    def associated_type(self, type_: Value, name: str, trait: Value | None = None) -> Value | None:
        """`Type::Name`."""
        if is_vague(type_):
            return UNKNOWN
        return self.memoize(("project", type_, name, trait), lambda: self._project(type_, name, trait), _UNSETTLED)

    def _project(self, type_: Value, name: str, trait: Value | None) -> Value | None:
        bounds = self.bounds(type_) if is_abstract(type_) else ()
        for each in bounds:
            if isinstance(each, Instance | External) and (found := bindings_of(each).get(name)):
                return found
        if any(isinstance(each, Instance) and self.entries(each.symbol, name) for each in bounds):
            return projection(type_, name)
        results: list[tuple[int, Value]] = []
        for impl in self.candidates(type_, name, trait):
            if self.only_forwards(impl):
                continue
            applied, alias = self.apply(impl, type_), self.declared_member(impl, name)
            if applied and isinstance(alias, Variable) and (trait is None or agree(applied.trait, trait)):
                bound = {**dict.fromkeys(self.type_parameters(impl), UNKNOWN), **applied.bound}
                blanket = self.is_blanket(impl)
                rank = 2 * blanket + bool(impl.definition.flags & keys.BORROWED)
                if not blanket or applied.fit == FITS:
                    results.append((rank, self.normal(substitute(self.type_of(alias.symbol), bound))))
        first = min([rank for rank, _ in results], default=0)
        best = {value for rank, value in results if rank == first}
        return None if not best else best.pop() if len(best) == 1 else UNKNOWN

    def normal(self, value: Value) -> Value:
        """A type with its projections worked out, as far as they can be."""
        inner = inner_values(value)
        if not inner:
            return value
        if parts := projected(value):
            base = self.normal(parts[0])
            return self.associated_type(base, parts[1]) or (
                projection(base, parts[1]) if is_abstract(base) else UNKNOWN
            )
        normal = tuple([self.normal(each) for each in inner])
        return value if normal == inner else limit_nesting(with_inner(value, normal))

    def dereferenced(self, type_: Value) -> Value | None:
        deref = self.builtin_instance("Deref")
        if is_abstract(type_) and not any(same_trait(each, deref) for each in self.bounds(type_)):
            return None
        return self.associated_type(type_, "Target", deref)

    def derefs(self, type_: Value) -> Iterator[Value]:
        """A type and all that it dereferences to."""
        step: Value | None = type_
        for _ in range(_MAX_DEREFS):
            if step is None:
                return
            yield step
            step = None if is_vague(step) else self.dereferenced(step)


def _is_given(type_: Instance) -> bool:
    return type_.symbol.definition.name.startswith("$")


def same_trait(first: Value | None, second: Value | None) -> bool:
    if isinstance(first, Instance) and isinstance(second, Instance):
        return first.symbol is second.symbol
    return isinstance(first, External) and isinstance(second, External) and head(first) == head(second)


def agree(first: Value | None, second: Value) -> bool:
    """Whether they can be the same trait with the same arguments."""
    return first is not None and same_trait(first, second) and compare(first, second, {}) != MISFIT
