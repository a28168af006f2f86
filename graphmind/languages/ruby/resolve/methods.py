"""Implements Ruby's method lookup along the ancestors of an object's class, or of a class's singleton class.

Ruby lets a class be reopened, so a class may have many `class` or `module` bodies. Each body is called a part, and the
primary part stands for the whole class. A module's includers are the classes that mix the module in. A member's key is
its name, with the prefix `SINGLETON` for a class method.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product, takewhile

from msgspec.structs import replace

from graphmind.languages.ruby.resolve.ancestors import AncestorRules, LookupStep
from graphmind.languages.ruby.syntax import keys
from graphmind.languages.ruby.syntax.keys import SINGLETON
from graphmind.resolve.candidates import memoize_if_many_candidates
from graphmind.resolve.evaluator import Expression
from graphmind.resolve.members import ancestor_key, bind_member
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NEVER,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Signature,
    Type,
    TypeParameter,
    Value,
    Variable,
    merged,
    options,
    substitute,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS, Expr

# The bundled declarations of the standard library list every method of these classes and modules.
_FULLY_LISTED_CLASSES = {
    "Object",
    "Kernel",
    "Module",
    "Class",
    "Comparable",
    "Enumerable",
    "Forwardable",
    "Singleton",
    "Struct",
    "Data",
}

# A member is looked up in a module's includers only if there are at most this many. With more includers, the union
# of the results would be too large to keep.
_MAX_INCLUDERS = 12


class MethodRules(AncestorRules):
    constructor_name = "initialize"
    call_name = "call"
    tuple_class = "Array"

    def _self(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return TypeParameter(self.primary_part(self.symbol(unit, expression[1])))

    # Members.

    def defined_member(self, class_: Symbol, key: str) -> Value | None:
        """Returns the member that the parts of a class define under a key.

        If several files define a method, any of them may be loaded last, so the result is their union.
        """

        def compute() -> Value | None:
            parts = self.parts_declaring(class_, key)
            members = [value for part in parts if (value := self.declared_member(part, key)) is not None]
            if not members:
                return None
            is_variable = "@" in key[: len(SINGLETON) + 1]
            if is_variable:
                return members[0]
            if class_.unit.external and len(members) > 1:
                return union(members[1:])  # The workspace redefines a standard-library method.
            return union(members)

        return self.memoize(("defined", class_, key), compute, None)

    def own_member(
        self, class_: Symbol, ancestor: Value, name: str, prefix: str = "", on_class: bool = False
    ) -> Value | None:
        member = self.defined_member(ancestor.symbol, prefix + name) if isinstance(ancestor, Instance) else None
        if member is None or not isinstance(ancestor, Instance):
            return None
        self_type = TypeParameter(class_)
        receiver = Type(self_type) if on_class else self_type
        bindings = {**self.type_arguments_of(ancestor), ancestor.symbol: self_type if prefix else receiver}
        return bind_member(member, tuple(bindings.items()), receiver)

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        """Finds a method among the ancestors.

        A module may be prepended to a class by a file other than the class's own, and that file might not be loaded. So
        the search continues past such a module, and the result includes both methods.
        """
        prepended_methods: list[Value] = []
        for position, ancestor in enumerate(ancestors):
            if (member := self.own_member(class_, ancestor, name)) is not None:
                later_ancestors = ancestors[position + 1 :]
                if not (isinstance(member, Function) and self._is_prepended_elsewhere(ancestor, later_ancestors)):
                    return union([*prepended_methods, member, UNKNOWN]) if prepended_methods else member
                prepended_methods.append(member)
        return union(prepended_methods) if prepended_methods else None

    def _is_prepended_elsewhere(self, module: Value, later_ancestors: Sequence[Value]) -> bool:
        """Returns whether a module is prepended to the first class in `later_ancestors`, outside that class's file."""
        if not isinstance(module, Instance) or module.symbol.definition.kind != keys.MODULE:
            return False
        for ancestor in later_ancestors:
            if isinstance(ancestor, Instance) and ancestor.symbol.definition.kind == "class":
                class_ = ancestor.symbol
                break
        else:
            return False
        parts = self.parts_declaring(class_, keys.PREPEND)
        return any(part.unit is not class_.unit and module in self.stored_values(part, keys.PREPEND) for part in parts)

    def _find_class_method(self, class_: Symbol, steps: Sequence[LookupStep], name: str) -> Value | None:
        for ancestor, prefix in steps:
            if member := self.own_member(class_, ancestor, name, prefix, on_class=True):
                return member
        return None

    def static_member(self, type_: Type, name: str) -> Value | None:
        """Looks up a constant, a class variable or a class method on a class or module."""
        instance = self.upper_bound(type_.of)
        if not isinstance(instance, Instance):
            return self.external_member(instance, name) if isinstance(instance, External) else UNKNOWN
        class_ = instance.symbol
        if name.startswith("::"):
            return self.scoped_constant(class_, name[2:])
        if name.startswith("@@"):
            return self.find_member(instance, name)
        if name == "new" and class_.definition.kind != keys.MODULE:
            return type_
        member = self.memoize(
            (class_, SINGLETON, name),
            lambda: self._find_class_method(class_, self._singleton_steps(class_), name),
            None,
        )
        if member is None:
            return self._undefined_method(
                class_, [ancestor for ancestor, _ in self._singleton_steps(class_)], name, type_
            )
        return substitute(member, {class_: type_.of})

    def constructor(self, instance: Instance) -> Function | None:
        """Returns the methods that `new` runs: `initialize`, and any `new` that the class defines itself."""
        class_ = instance.symbol
        custom_new = self.memoize(
            (class_, SINGLETON, "new"),
            lambda: self._find_class_method(class_, self._singleton_steps(class_), "new"),
            None,
        )
        initialize = super().constructor(instance)
        methods = merged(filter(None, [initialize, custom_new if isinstance(custom_new, Function) else None]))
        return methods if isinstance(methods, Function) else None

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        """Returns the value of a method that no ancestor defines. For a module, the includers are searched too."""
        class_ = instance.symbol
        if name.startswith(("@", "::")):
            return UNKNOWN
        if class_.definition.kind == keys.MODULE:
            # A module's methods run on the module itself if they are module functions, or if it extends itself.
            has_module_functions = bool(self.class_values(class_, keys.MODULE_FUNCTIONS))
            runs_on_itself = has_module_functions or Instance(class_) in self.class_values(class_, keys.EXTEND)
            if runs_on_itself and (member := self.own_member(class_, instance, name, SINGLETON, on_class=True)):
                return member
            # Any class that includes the module inherits from `Object`.
            if (member := self.find_member(self.builtin_instance("Object"), name, receiver)) is not UNKNOWN:
                return member
            if not class_.unit.external:
                return self.memoize(
                    ("member of includers", class_, name), lambda: self._find_in_includers(class_, name), UNKNOWN
                )
        return self._undefined_method(class_, self.ancestors(class_), name, receiver)

    def _find_in_includers(self, module: Symbol, name: str) -> Value:
        """Looks up a member in a module's includers, because the module's methods run on instances of the includers."""
        includers = self._includers(module)
        if 0 < len(includers) <= _MAX_INCLUDERS:
            return union([self.member(includer, name) for includer in includers])
        return UNKNOWN

    def _includers(self, module: Symbol) -> list[Value]:
        return self.memoize(("includers", module), lambda: self._find_includers(module), list[Value]())

    def _find_includers(self, module: Symbol) -> list[Value]:
        """Returns `self` inside a module's methods, for each class that includes, prepends or extends the module."""
        mixin = Instance(module)
        receivers = list[Value]()
        # A class that mixes in a module named `M` is listed under the key `<M`, whichever `M` is meant.
        possible_includers = self.published_values(f"<{module.definition.name}")
        for candidate in dict.fromkeys(possible_includers):
            if isinstance(candidate, Type) and isinstance(candidate.of, Instance) and candidate.of != mixin:
                includer = candidate.of.symbol
                if mixin in self.class_values(includer, keys.INCLUDE) + self.class_values(includer, keys.PREPEND):
                    receivers.append(TypeParameter(includer))
                if mixin in self.class_values(includer, keys.EXTEND):
                    receivers.append(Type(TypeParameter(includer)))
        # By convention, a nested `ClassMethods` module extends each class that includes the module around it.
        concern = self.parent(module)
        if concern and concern.definition.kind == keys.MODULE and module.definition.name == "ClassMethods":
            includers = self._includers(self.primary_part(concern))
            receivers += [Type(candidate) for candidate in includers if isinstance(candidate, TypeParameter)]
        return receivers

    def _undefined_method(self, class_: Symbol, ancestors: Sequence[Value], name: str, receiver: Value) -> Value:
        """Returns the value of a method that was not found.

        The result is unknown or external, and never None, because Ruby can define methods at any time.
        """
        if name.startswith("@") or UNKNOWN in ancestors or NEVER in ancestors:
            return UNKNOWN
        if class_.definition.kind == keys.MODULE and not class_.unit.external:
            return UNKNOWN
        if any(self.may_have_unlisted_member(ancestor, name) for ancestor in ancestors):
            return ExternalMember(UNKNOWN, receiver)
        if isinstance(receiver, Type) and class_.unit.external:
            return ExternalMember(UNKNOWN, receiver)
        return UNKNOWN

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        is_fully_listed = isinstance(ancestor, Instance) and ancestor.symbol.definition.name in _FULLY_LISTED_CLASSES
        return not is_fully_listed and super().may_have_unlisted_member(ancestor, name)

    def external_member(self, owner: External, name: str) -> Value | None:
        if name.startswith("::"):
            if not owner.name:
                return UNKNOWN
            return self.find_constant(owner.name, name[2:]) or External(owner.name + name)
        if name == "new" and owner.name:
            return ExternalMember(Signature((), EXTERNAL))
        # The workspace may have added the method to all objects, by reopening `Object` or `Kernel`.
        added = self.find_member(self.builtin_instance("Object"), name, owner)
        return added if isinstance(added, Function) and not added.symbols[0].unit.external else ExternalMember()

    def external_instance(self, type_: External, arguments: tuple[Value, ...]) -> Value:
        return EXTERNAL

    def function_member(self, function: Function | Signature, name: str) -> Value | None:
        return ExternalMember(function if name in ("call", "[]", "yield") else UNKNOWN)

    def evaluate_super(self, unit: SourceUnit, exprs: Sequence[Expr], key: str) -> Value:
        """Resolves `super` in the method with this key."""
        class_ = self.primary_part(self.symbol(unit, unit.expressions[exprs[0]][1]))
        name = key.removeprefix(SINGLETON)
        is_singleton = key.startswith(SINGLETON)
        if is_singleton:
            steps = self._singleton_steps(class_)[1:]
            later_ancestors = [ancestor for ancestor, _ in steps]
            method = self._find_class_method(class_, steps, name)
        else:
            later_ancestors = self._ancestors_after(self.ancestors(class_), class_)
            method = self.inherited_member(class_, later_ancestors, name)
        if method is None and name == "new" and is_singleton:
            return ExternalMember(Signature((), TypeParameter(class_)))
        method = method or self._undefined_method(class_, later_ancestors, name, EXTERNAL)
        return union(
            [replace(option, direct=True) if isinstance(option, Function) else option for option in options(method)]
        )

    def evaluate_alias_target(self, unit: SourceUnit, exprs: Sequence[Expr], key: str) -> Value:
        """Finds the method that an alias names, when the alias's own part has not defined that method yet.

        The other parts of the class are searched first, and then the ancestors.
        """
        part = self.symbol(unit, unit.expressions[exprs[0]][1])
        parts = self.parts_declaring(self.primary_part(part), key)
        other_members = (self.declared_member(other, key) for other in parts if other is not part)
        methods = [method for method in other_members if method is not None]
        return union(methods) if methods else self.evaluate_super(unit, exprs, key)

    def _ancestors_after(self, ancestors: Sequence[Value], class_: Symbol) -> list[Value]:
        """Returns the ancestors that follow a class or module in the lookup order."""
        ancestors_before = list(takewhile(lambda ancestor: ancestor_key(ancestor) is not class_, ancestors))
        return list(ancestors[len(ancestors_before) + 1 :])

    # Overrides.

    def implicit_edges(self, unit: SourceUnit) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        for position, part in enumerate(unit.symbols):
            if part.definition.kind in CLASS_KINDS and part.definition.members:
                yield from self._edges_of_part(self.symbol(unit, position))

    def _edges_of_part(self, part: Symbol) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        """Yields the inheritance and override edges that one part of a class adds."""
        class_ = self.primary_part(part)
        mixins = self.stored_values(part, keys.INCLUDE) + self.stored_values(part, keys.PREPEND)
        if part is not class_:
            # The primary part needs no such edges, because the walker records them for the names in its source.
            for base in (*self.stored_values(part, keys.SUPERCLASS), *mixins):
                if isinstance(base, Instance):
                    yield "implements" if base in mixins else "extends", class_, base.symbol, None
        later_ancestors = self._ancestors_after(self.ancestors(class_), class_)
        overrides = self._overrides_in(part, class_, later_ancestors, with_singleton_methods=True)
        # A mixin's methods override the methods of the ancestors that follow the mixin in this class.
        for module in self._lookup_order(mixins):
            if isinstance(module, Instance):
                overrides += self._overrides_by_module(module.symbol, class_)
        yield from (("overrides", method, base, class_) for method, base in overrides)

    def _overrides_by_module(self, module: Symbol, class_: Symbol) -> list[tuple[Symbol, Symbol]]:
        """Pairs each method of a module with the methods that it overrides when it is mixed into a class.

        The result is cached by the ancestors that follow the module, because these are the same in most includers.
        """
        parts = self.class_parts(module)
        later_ancestors = self._ancestors_after(self.ancestors(class_), self.primary_part(module))

        def collect() -> list[tuple[Symbol, Symbol]]:
            pairs: list[tuple[Symbol, Symbol]] = []
            for part in parts:
                if not part.unit.external:
                    pairs += self._overrides_in(part, class_, later_ancestors, with_singleton_methods=False)
            return pairs

        size = len(parts) + len(module.definition.members)
        return memoize_if_many_candidates(self.project, ("module overrides", module, *later_ancestors), size, collect)

    def _overrides_in(
        self, part: Symbol, class_: Symbol, later_ancestors: Sequence[Value], *, with_singleton_methods: bool
    ) -> list[tuple[Symbol, Symbol]]:
        """Pairs each method of a part with every method that it overrides."""
        pairs: list[tuple[Symbol, Symbol]] = []
        for key in self.member_names(part):
            name = key.removeprefix(SINGLETON)
            is_singleton = key.startswith(SINGLETON)
            methods = _method_symbols(self.declared_member(part, key)) if key not in keys.INTERNAL_KEYS else []
            if not methods or name == "initialize" or (is_singleton and not with_singleton_methods):
                continue
            if is_singleton:
                steps = self._singleton_steps(class_)[1:]
            else:
                steps = [(ancestor, "") for ancestor in later_ancestors]
            bases: list[Symbol] = []
            for ancestor, prefix in steps:
                if isinstance(ancestor, Instance):
                    bases += _method_symbols(self.defined_member(ancestor.symbol, prefix + name))
            pairs += product(methods, bases)
        return pairs


def _method_symbols(value: Value | None) -> list[Symbol]:
    """Returns the definitions of the methods that a value may refer to, with the aliases last."""
    if value is None:
        return []
    methods: list[Symbol] = []
    aliases: list[Symbol] = []
    for option in options(value):
        if isinstance(option, Function):
            methods += option.symbols
        elif isinstance(option, Variable) and option.symbol.definition.flags & keys.ALIASED:
            aliases.append(option.symbol)
    return methods + aliases
