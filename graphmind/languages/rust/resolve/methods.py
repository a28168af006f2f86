"""Resolves Rust's method calls (`value.name()`), paths (`Type::name`) and field accesses.

A key is a name with a suffix for its namespace, such as `len()` for a function. A stub is a file of declarations that
ships with graphmind and describes the standard library or a common crate.
"""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from graphmind.languages.rust.resolve.candidates import (
    BLANKET,
    BOUND,
    CandidateRules,
    is_external_type,
    is_workspace_trait,
    with_bindings,
)
from graphmind.languages.rust.resolve.types import (
    PRIMITIVES,
    head_name,
    is_abstract,
    is_unknown_type,
    make_projection,
    trait_of,
)
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import TypeArguments
from graphmind.resolve.candidates import memoize_if_many_candidates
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
    substitute,
    union,
)

# A function whose name starts with one of these words is taken to be a constructor.
_CONSTRUCTOR_PREFIXES = ("new", "default", "from", "with")


class MethodRules(CandidateRules):
    def resolve_method(self, receiver: Value, key: str, scope: Symbol) -> Value:
        """Resolves `receiver.name()` as it is called from a scope, dereferencing the receiver as needed."""
        if isinstance(receiver, Union):
            return union([self.resolve_method(option, key, scope) for option in receiver.options])
        receiver_types: list[Value] = []
        uncertain_member: Value | None = None
        for deref_type in self.autoderef(receiver):
            receiver_types.append(deref_type)
            if is_unknown_type(deref_type):
                break
            member, is_certain = self.best_member(deref_type, key, scope, takes_self=True)
            member = replace(member, receiver=deref_type) if isinstance(member, Function) else member
            if member is not None and is_certain:
                return member
            uncertain_member = uncertain_member or member
        if uncertain_member is not None:
            if is_unknown_type(receiver_types[-1]) and not _is_stub_function(uncertain_member):
                return union((uncertain_member, UNKNOWN))
            return uncertain_member
        return NEVER if receiver is NEVER else self._resolve_undeclared_member(receiver_types, key, scope)

    def _resolve_undeclared_member(self, receiver_types: Sequence[Value], key: str, scope: Symbol) -> Value:
        """Resolves a member that no known impl declares. Such a member comes from another crate or from a macro.

        `receiver_types` holds the receiver's type, followed by each type that it dereferences to.
        """
        first, last = receiver_types[0], receiver_types[-1]
        if is_unknown_type(first) and first != EXTERNAL:
            return UNKNOWN
        if on_every_type := self.trait_members(first, [self.builtin_instance("AnyType")], key, BLANKET):
            member = on_every_type[0].member
            return replace(member, receiver=first) if isinstance(member, Function) else member
        declaring_traits = [
            self.instance_of_type(value)
            for value in self.published_values(keys.TRAITS_BY_METHOD + keys.strip_suffix(key))
        ]
        # A call such as `self.abs()` inside `fn abs` is taken to reach the external type's own method.
        is_same_named_wrapper = scope.definition.name == keys.strip_suffix(key) and is_external_type(last)
        may_come_from_trait = any(self.in_scope(trait, scope) for trait in declaring_traits)
        if may_come_from_trait and not is_same_named_wrapper and not is_abstract(last):
            return UNKNOWN
        if is_abstract(last):
            traits: Sequence[Value | None] = self.bounds(last, scope)
        elif is_external_type(last):
            return ExternalMember(EXTERNAL if is_fully_external(first) else UNKNOWN)
        elif is_unknown_type(last):
            return UNKNOWN
        else:
            count = len(self.impl_blocks(head_name(last)))
            traits = memoize_if_many_candidates(
                self.project, ("incomplete traits", last), count, lambda: self._incompletely_known_traits(last)
            )
        external_traits = [
            trait
            for trait in traits
            if isinstance(trait, Instance | External | Signature) and not is_workspace_trait(trait)
        ]
        return ExternalMember(UNKNOWN, last) if external_traits and UNKNOWN not in traits else UNKNOWN

    def _incompletely_known_traits(self, type_: Value) -> list[Value]:
        """Returns a type's traits for which the stubs may not list every method."""
        applied = [self.apply_impl(impl, type_) for impl in self.candidate_impls(type_) if not self.is_blanket(impl)]
        traits = [*self.traits_without_impl(type_), *(impl.trait for impl in applied if impl and impl.trait)]
        incomplete = [trait for trait in traits if isinstance(trait, External) or head_name(trait) == "Iterator"]
        return list({head_name(trait): trait for trait in incomplete}.values())

    def resolve_path(self, owner: Value, key: str, scope: Symbol) -> Value | None:
        if isinstance(owner, Package) and (last := owner.name.rpartition(":")[2]) in PRIMITIVES:
            return self.resolve_associated_item(External(last), key, scope)  # `i64::MAX` works after `use std::i64`.
        if isinstance(owner, Module | Package):
            return self.find_member(owner, key)
        if isinstance(owner, Union):
            return union([self.resolve_path(option, key, scope) or NEVER for option in owner.options])
        if isinstance(owner, Tuple):
            return self.resolve_qualified_path(owner.items[0], owner.items[1], key, scope)
        if owner is NEVER:
            return NEVER
        if isinstance(owner, External) and not head_name(owner)[:1].isupper() and owner.name not in PRIMITIVES:
            return External(f"{owner.name}::{keys.strip_suffix(key)}")
        return self.resolve_associated_item(self.instance_of_type(owner), key, scope)

    def resolve_associated_item(self, type_: Value, key: str, scope: Symbol) -> Value | None:
        """Resolves `Type::name` to a variant, an associated type, a constant or a function."""
        if is_unknown_type(type_):
            return ExternalMember() if type_ == EXTERNAL else UNKNOWN
        if isinstance(type_, Instance) and (member := self.declared_member(type_.symbol, key)):
            if trait_of(type_):
                return member
            return with_bindings(member, self.type_arguments_of(type_) if type_.arguments else {})
        if isinstance(type_, Instance) and type_.symbol.definition.kind == "enum" and key[:1].isupper():
            # An enum in a macro's body gets its variants from the macro's invocation.
            stored_keys = self.member_names(type_.symbol)
            metavariables = [name for name in stored_keys if name[0] == "$" and name.endswith(keys.VALUE)]
            if metavariables and isinstance(self.declared_member(type_.symbol, metavariables[0]), Variable):
                return ExternalMember(type_)
        if key.endswith(keys.MACRO):
            return None
        if not key.endswith(keys.VALUE):
            if isinstance(type_, TypeParameter):
                # The bounds of `T` may mention `T::Name` themselves, so the path stays symbolic and is resolved later.
                return Type(make_projection(type_, key))
            if member := self.associated_type(type_, key):
                return Type(member)
            if is_abstract(type_):
                return Type(make_projection(type_, key))
            return External(f"{type_.name}::{key}") if isinstance(type_, External) else None
        member, _ = self.best_member(type_, key, scope)
        if member is not None:
            return replace(member, receiver=Type(type_)) if isinstance(member, Function) else member
        if head_name(type_) in PRIMITIVES and key.isupper():
            return ExternalMember(type_)
        undeclared = self._resolve_undeclared_member([type_], key, scope)
        if isinstance(undeclared, ExternalMember) and keys.strip_suffix(key).partition("_")[0] in _CONSTRUCTOR_PREFIXES:
            # By convention, `Type::new()` and the like return `Type`. If the function really returns a `Result`, the
            # `?` or `unwrap` that follows gives `Type` anyway.
            return ExternalMember(Signature((), type_))
        return replace(undeclared, receiver=Type(type_)) if isinstance(undeclared, Function) else undeclared

    def resolve_qualified_path(self, type_: Value, trait: Value, key: str, scope: Symbol) -> Value | None:
        """Resolves `<Type as Trait>::name`."""
        if not key.endswith(keys.VALUE):
            associated = make_projection(type_, key) if is_abstract(type_) else self.associated_type(type_, key, trait)
            return Type(associated or UNKNOWN)
        for deref_type in self.autoderef(type_):
            member = None if is_unknown_type(deref_type) else self.best_member(deref_type, key, scope, trait=trait)[0]
            if member is not None:
                return replace(member, receiver=Type(deref_type)) if isinstance(member, Function) else member
            if not is_workspace_trait(trait):
                break
        declared = self.trait_members(type_, [trait], key, BOUND)
        member = declared[0].member if declared else ExternalMember()
        if is_abstract(type_):
            return replace(member, receiver=Type(type_)) if isinstance(member, Function) else member
        if is_workspace_trait(trait) or (is_unknown_type(type_) and type_ != EXTERNAL):
            return union((member, UNKNOWN))
        return member

    def resolve_field(self, owner: Value, key: str) -> Value:
        if isinstance(owner, Union):
            return union([self.resolve_field(option, key) for option in owner.options])
        deref_type = owner
        for deref_type in self.autoderef(owner):
            if isinstance(deref_type, Tuple) and keys.strip_suffix(key).isdecimal():
                return self.unpacked_item(deref_type, int(keys.strip_suffix(key)[:4]))
            if isinstance(deref_type, Instance) and (member := self.declared_member(deref_type.symbol, key)):
                return with_bindings(member, self.type_arguments_of(deref_type))
        if is_external_type(deref_type):
            return ExternalMember(EXTERNAL if is_fully_external(deref_type) else UNKNOWN)
        return NEVER if owner is NEVER else UNKNOWN

    def read_variable(self, variable: Variable) -> Value:
        value = super().read_variable(variable)
        return self.normalize(value) if variable.bindings else value

    def constructed_type(self, symbol: Symbol, bindings: TypeArguments) -> Value:
        """Returns the type that a struct or variant constructs, with unknown values for unbound type parameters."""
        type_ = self.type_of(symbol)
        unknown = dict.fromkeys(self.type_parameters(type_.symbol), UNKNOWN) if isinstance(type_, Instance) else {}
        return substitute(type_, {**unknown, **bindings})


def _is_stub_function(member: Value) -> bool:
    return isinstance(member, Function) and member.symbols[0].unit.external
