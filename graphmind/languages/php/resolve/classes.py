"""Looks up the members of PHP classes through inheritance and traits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from graphmind.languages.php.resolve.autoload import AutoloadRules
from graphmind.languages.php.syntax import ABSTRACT, ARRAY, PARENT, SCALAR
from graphmind.resolve.candidates import Shape, names_shape, shortlist
from graphmind.resolve.members import ancestor_key
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    UNKNOWN,
    ExternalMember,
    Function,
    Instance,
    Signature,
    Type,
    TypeParameter,
    Value,
    options,
    union,
)
from graphmind.syntax.facts import Flag


class ClassRules(AutoloadRules):
    def linearise(self, chains: list[list[Value]]) -> list[Value]:
        """Orders ancestors for member lookup. A trait comes where it is first used, and interfaces come last."""
        ancestors = chain.from_iterable(chains)
        classes = {ancestor_key(ancestor): ancestor for ancestor in ancestors if not is_interface(ancestor)}
        return [*classes.values(), *filter(is_interface, super().linearise(chains))]

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        """Finds a member among the ancestors.

        An abstract method or a `@method` tag in a trait is used only if no later class or trait provides the member.
        """
        abstract = None
        for ancestor in ancestors:
            member = self.own_member(class_, ancestor, name)
            if isinstance(member, Function) and member.symbols[0].definition.flags & ABSTRACT:
                abstract = abstract or member
                if isinstance(ancestor, Instance) and ancestor.symbol.definition.kind == "trait":
                    continue
            if member is not None:
                return abstract if abstract and is_interface(ancestor) else member
        return abstract

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        """Returns the member that one ancestor declares, or the trait method that the ancestor renames with `as`."""
        member = super().own_member(class_, ancestor, name)
        if (
            member is None
            and name.endswith("()")
            and isinstance(ancestor, Instance)
            and ancestor.symbol.definition.bases
        ):
            member = super().own_member(class_, ancestor, f"as {name}")
            if isinstance(member, Function) and (trait := self.parent(member.symbols[0])):
                return replace(member, bindings=(*member.bindings, (trait, TypeParameter(class_))))
        return member

    def super_member(self, class_: Symbol, name: str) -> Value | None:
        """Resolves `parent::name`, which skips the class's own traits."""
        parent = self.declared_member(class_, PARENT)
        member = self.find_member(parent, name, TypeParameter(class_)) if parent else None
        if isinstance(member, ExternalMember):
            return ExternalMember(member.value)
        return replace(member, direct=True) if isinstance(member, Function) else member

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        return (
            super().may_have_unlisted_member(ancestor, name)
            and not is_interface(ancestor)
            and not is_builtin_class(ancestor, ARRAY, SCALAR)
        )

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        member = super().missing_member(instance, name, receiver)
        if member is None and instance.symbol.definition.kind == "trait":
            return self._find_in_using_classes(instance.symbol, name)
        if member is None and not instance.exact and not is_builtin_class(instance, ARRAY, SCALAR):
            return UNKNOWN  # The value may be an instance of a subclass that has the member.
        return member

    def _find_in_using_classes(self, trait: Symbol, name: str) -> Value:
        """Looks up a member in the classes that use a trait, because a trait's code runs only in those classes."""

        def compute() -> Value:
            # The walker lists each class under this key for each trait that the class uses.
            key = f"use {trait.definition.name.lower()}"
            candidates = shortlist(
                self.project, key, self.published_values(key), self._ancestors_shape, lambda: names_shape([trait])
            )
            classes = [candidate.of for candidate in candidates if isinstance(candidate, Type)]
            using_classes = [
                class_ for class_ in classes if isinstance(class_, Instance) and self.as_ancestor(class_, trait)
            ]
            members = [
                self.member(using_class, name) for using_class in using_classes if using_class.symbol is not trait
            ]
            return union(members) if members else UNKNOWN

        return self.memoize(("users", trait, name), compute, UNKNOWN)

    def _ancestors_shape(self, owner: Value) -> Shape:
        """Returns the class of `owner` and its ancestors as a shape. `shortlist` compares shapes to filter cheaply."""
        classes: list[object] = []
        for option in options(owner):
            option = self.boxed(option.of if isinstance(option, Type) else option)
            classes += map(ancestor_key, self.ancestors(option.symbol)) if isinstance(option, Instance) else [option]
        return names_shape(classes)

    def function_member(self, function: Function | Signature, name: str) -> Value | None:
        return function if name == self.call_name else ExternalMember()

    def overridden_methods(self, method: Symbol, class_: Symbol, key: str) -> Iterator[Symbol]:
        return (
            base for base in super().overridden_methods(method, class_, key) if not base.definition.flags & Flag.PRIVATE
        )


def is_interface(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.definition.kind == "interface"


def is_builtin_class(value: Value, *names: str) -> bool:
    return isinstance(value, Instance) and value.symbol.unit.external and value.symbol.definition.name in names
