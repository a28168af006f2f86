"""Where Ruby finds a method: along the ancestors of an object's class, or of a class's singleton."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from msgspec.structs import replace

from graphmind.languages.ruby.resolve.constants import Constants
from graphmind.languages.ruby.syntax import keys
from graphmind.languages.ruby.syntax.keys import SINGLETON
from graphmind.resolve.candidates import (
    memoize_if_many,
)
from graphmind.resolve.evaluator import Expression
from graphmind.resolve.members import MAX_ANCESTORS, ancestor_key, bind_member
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

# The library description lists all of their methods.
_CLOSED = {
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

_MAX_HOSTS = 12

Step = tuple[Value, str]
"""An ancestor, and the side of it on which methods are looked up."""


class Methods(Constants):
    constructor_name = "initialize"
    call_name = "call"
    tuple_class = "Array"

    def _self(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return TypeParameter(self.whole(self.symbol(unit, it[1])))

    # Ancestors.

    def declared(self, class_: Symbol, key: str) -> list[Value]:
        def collect() -> list[Value]:
            parts = self.parts_declaring(class_, key)
            return list(dict.fromkeys([value for part in parts for value in self.listed(part, key)]))

        return memoize_if_many(self.project, ("declared", class_, key), len(self.class_parts(class_)), collect)

    def superclasses(self, class_: Symbol) -> Sequence[Value]:
        def compute() -> tuple[Value, ...]:
            own = self.own_instance(class_)
            if class_.definition.kind == keys.MODULE or (class_.unit.external and class_.definition.name == "Object"):
                return (own,)
            # Unrelated programs may each have a class of this name.
            parents = self.declared(class_, keys.SUPERCLASS) or [self.builtin_instance("Object")]
            parent = _ancestor(parents[0]) if len(parents) == 1 else UNKNOWN
            if class_.definition.flags & keys.REOPENED:
                parent = EXTERNAL
            if not isinstance(parent, Instance):
                return (own, parent, self.builtin_instance("Object"))
            return (own, parent, *self.superclasses(parent.symbol)[1:MAX_ANCESTORS])

        return self.memoize(("superclasses", class_), compute, (Instance(class_),))

    def _lineages(self, modules: Sequence[Value]) -> list[Value]:
        """Modules in the order in which they are searched: the last that was added comes first."""
        lines = [
            self.instance_ancestors(it) if isinstance(it, Instance) else [it]
            for it in map(_ancestor, reversed(modules))
        ]
        return self.linearise(lines)

    def ancestors(self, class_: Symbol) -> tuple[Value, ...]:
        def compute() -> tuple[Value, ...]:
            above = self._lineages(self.superclasses(class_)[1:3][::-1])
            prepended, included = (self._lineages(self.declared(class_, key)) for key in (keys.PREPEND, keys.INCLUDE))
            inherited = [each for each in self.linearise([included, above]) if ancestor_key(each) is not class_]
            return (*prepended, self.own_instance(class_), *inherited)[:MAX_ANCESTORS]

        return self.memoize(("ancestors", class_), compute, (Instance(class_),))

    def _singleton_steps(self, class_: Symbol) -> Sequence[Step]:
        def compute() -> list[Step]:
            steps: list[Step] = []
            for each in self.superclasses(class_):
                steps.append((each, SINGLETON))
                if isinstance(each, Instance):
                    steps += [(module, "") for module in self._lineages(self._extensions(each.symbol))]
            metaclass = self.builtin_instance("Module" if class_.definition.kind == keys.MODULE else "Class")
            return steps + [(each, "") for each in self._lineages([metaclass])]

        return self.memoize(("singleton", class_), compute, [])

    def _extensions(self, class_: Symbol) -> list[Value]:
        """The modules that a class is extended with, by itself or by the modules that it includes."""
        found: list[Value] = []
        for module in reversed(self._lineages(self.declared(class_, keys.INCLUDE))):
            if isinstance(module, Instance) and not module.symbol.unit.external:
                found += self.declared(module.symbol, keys.EXTEND_INCLUDERS)
                methods = self.constant(self.full_name(module.symbol), "ClassMethods")
                # That is the convention of a concern, which is a module extended with `Concern`.
                if isinstance(methods, Type) and self.declared(module.symbol, keys.EXTEND):
                    found.append(methods.of)
            elif not isinstance(module, Instance):
                found.append(module)  # It may well bring methods for the class.
        return found + self.declared(class_, keys.EXTEND)

    # Members.

    def defined(self, holder: Symbol, key: str) -> Value | None:
        """What a class itself defines. Of definitions in several files, only the one loaded last counts."""

        def compute() -> Value | None:
            parts = self.parts_declaring(holder, key)
            found = [value for part in parts if (value := self.declared_member(part, key)) is not None]
            if "@" in key[:6] or not found:
                return next(iter(found), None)
            return union(found[1:] if holder.unit.external and found[1:] else found)

        return self.memoize(("defined", holder, key), compute, None)

    def own_member(
        self, class_: Symbol, ancestor: Value, name: str, side: str = "", on_class: bool = False
    ) -> Value | None:
        found = self.defined(ancestor.symbol, side + name) if isinstance(ancestor, Instance) else None
        if found is None or not isinstance(ancestor, Instance):
            return None
        itself = TypeParameter(class_)
        receiver = Type(itself) if on_class else itself
        bindings = {**self.type_arguments_of(ancestor), ancestor.symbol: itself if side else receiver}
        return bind_member(found, tuple(bindings.items()), receiver)

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        """A module that is prepended from outside the class is in force only once its file is loaded."""
        patches: list[Value] = []
        for position, ancestor in enumerate(ancestors):
            if (found := self.own_member(class_, ancestor, name)) is not None:
                if not (isinstance(found, Function) and self._is_patch(ancestor, ancestors[position + 1 :])):
                    return union([*patches, found, UNKNOWN]) if patches else found
                patches.append(found)
        return union(patches) if patches else None

    def _is_patch(self, module: Value, later: Sequence[Value]) -> bool:
        if not isinstance(module, Instance) or module.symbol.definition.kind != keys.MODULE:
            return False
        class_ = next((it for it in later if isinstance(it, Instance) and it.symbol.definition.kind == "class"), None)
        if class_ is None:
            return False
        parts = self.parts_declaring(class_.symbol, keys.PREPEND)
        return any(part.unit is not class_.symbol.unit and module in self.listed(part, keys.PREPEND) for part in parts)

    def _along(self, class_: Symbol, steps: Sequence[Step], name: str) -> Value | None:
        return next(filter(None, (self.own_member(class_, it, name, side, on_class=True) for it, side in steps)), None)

    def static_member(self, type_: Type, name: str) -> Value | None:
        instance = self.upper_bound(type_.of)
        if not isinstance(instance, Instance):
            return self.external_member(instance, name) if isinstance(instance, External) else UNKNOWN
        class_ = instance.symbol
        if name.startswith("::"):
            return self.constant_of(class_, name[2:])
        if name.startswith("@@"):
            return self.find_member(instance, name)
        if name == "new" and class_.definition.kind != keys.MODULE:
            return type_
        found = self.memoize(
            (class_, SINGLETON, name), lambda: self._along(class_, self._singleton_steps(class_), name), None
        )
        if found is None:
            return self._missing(class_, [each for each, _ in self._singleton_steps(class_)], name, type_)
        return substitute(found, {class_: type_.of})

    def constructor(self, instance: Instance) -> Function | None:
        """`new` runs `initialize`, by way of any `new` that the class defines itself."""
        class_ = instance.symbol
        custom = self.memoize(
            (class_, SINGLETON, "new"), lambda: self._along(class_, self._singleton_steps(class_), "new"), None
        )
        found = merged(filter(None, [super().constructor(instance), custom if isinstance(custom, Function) else None]))
        return found if isinstance(found, Function) else None

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        class_ = instance.symbol
        if name.startswith(("@", "::")):
            return UNKNOWN
        if class_.definition.kind == keys.MODULE:
            # Its methods run on the module itself if they are module functions, or if it extends itself.
            own = self.declared(class_, keys.MODULE_FUNCTIONS) or Instance(class_) in self.declared(class_, keys.EXTEND)
            if own and (found := self.own_member(class_, instance, name, SINGLETON, on_class=True)):
                return found
            # Whatever includes it is at least an object.
            if (found := self.find_member(self.builtin_instance("Object"), name, receiver)) is not UNKNOWN:
                return found
            if not class_.unit.external:
                return self.memoize(("hosts", class_, name), lambda: self._through_hosts(class_, name), UNKNOWN)
        return self._missing(class_, self.ancestors(class_), name, receiver)

    def _through_hosts(self, module: Symbol, name: str) -> Value:
        """A module's code runs only in the classes that mix it in."""
        hosts = self._hosts(module)
        return union([self.member(each, name) for each in hosts]) if 0 < len(hosts) <= _MAX_HOSTS else UNKNOWN

    def _hosts(self, module: Symbol) -> list[Value]:
        return self.memoize(("hosts", module), lambda: self._find_hosts(module), list[Value]())

    def _find_hosts(self, module: Symbol) -> list[Value]:
        itself, hosts = Instance(module), list[Value]()
        for each in dict.fromkeys(self.published_values(f"<{module.definition.name}")):
            if isinstance(each, Type) and isinstance(each.of, Instance) and each.of != itself:
                host = each.of.symbol
                if itself in self.declared(host, keys.INCLUDE) + self.declared(host, keys.PREPEND):
                    hosts.append(TypeParameter(host))
                if itself in self.declared(host, keys.EXTEND):
                    hosts.append(Type(TypeParameter(host)))
        concern = self.parent(module)
        if concern and concern.definition.kind == keys.MODULE and module.definition.name == "ClassMethods":
            includers = self._hosts(self.whole(concern))
            hosts += [Type(each) for each in includers if isinstance(each, TypeParameter)]
        return hosts

    def _missing(self, class_: Symbol, ancestors: Sequence[Value], name: str, receiver: Value) -> Value:
        """Methods can be made at any time, so one that is not found is never ruled out."""
        if name.startswith("@") or UNKNOWN in ancestors or NEVER in ancestors:
            return UNKNOWN
        if class_.definition.kind == keys.MODULE and not class_.unit.external:
            return UNKNOWN
        opaque = any(self.may_have_unlisted_member(each, name) for each in ancestors)
        return (
            ExternalMember(UNKNOWN, receiver)
            if opaque or (isinstance(receiver, Type) and class_.unit.external)
            else UNKNOWN
        )

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        closed = isinstance(ancestor, Instance) and ancestor.symbol.definition.name in _CLOSED
        return not closed and super().may_have_unlisted_member(ancestor, name)

    def external_member(self, owner: External, name: str) -> Value | None:
        if name.startswith("::"):
            return self.constant(owner.name, name[2:]) or External(owner.name + name) if owner.name else UNKNOWN
        if name == "new" and owner.name:
            return ExternalMember(Signature((), EXTERNAL))
        # The workspace may have added the method, to this class or to all objects.
        added = self.find_member(self.builtin_instance("Object"), name, owner)
        return added if isinstance(added, Function) and not added.symbols[0].unit.external else ExternalMember()

    def external_instance(self, type_: External, arguments: tuple[Value, ...]) -> Value:
        return EXTERNAL

    def function_member(self, function: Function | Signature, name: str) -> Value | None:
        return ExternalMember(function if name in ("call", "[]", "yield") else UNKNOWN)

    def evaluate_super(self, unit: SourceUnit, exprs: Sequence[Expr], key: str) -> Value:
        class_ = self.whole(self.symbol(unit, unit.expressions[exprs[0]][1]))
        name, static = key.removeprefix(SINGLETON), key.startswith(SINGLETON)
        if static:
            steps = self._singleton_steps(class_)[1:]
            later, found = [each for each, _ in steps], self._along(class_, steps, name)
        else:
            later = self._after(self.ancestors(class_), class_)
            found = self.inherited_member(class_, later, name)
        if found is None and name == "new" and static:
            return ExternalMember(Signature((), TypeParameter(class_)))
        found = found or self._missing(class_, later, name, EXTERNAL)
        return union([replace(it, direct=True) if isinstance(it, Function) else it for it in options(found)])

    def evaluate_earlier(self, unit: SourceUnit, exprs: Sequence[Expr], key: str) -> Value:
        """What an alias names, when this opening of the class has not defined it so far."""
        part = self.symbol(unit, unit.expressions[exprs[0]][1])
        parts = self.parts_declaring(self.whole(part), key)
        others = (self.declared_member(each, key) for each in parts if each is not part)
        found = [each for each in others if each is not None]
        return union(found) if found else self.evaluate_super(unit, exprs, key)

    def _after(self, ancestors: Sequence[Value], class_: Symbol) -> list[Value]:
        return list(ancestors[len(list(takewhile(lambda it: ancestor_key(it) is not class_, ancestors))) + 1 :])

    # Overrides.

    def implicit_edges(self, unit: SourceUnit) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        for position, part in enumerate(unit.symbols):
            if part.definition.kind in CLASS_KINDS and part.definition.members:
                yield from self._relations_of(self.symbol(unit, position))

    def _relations_of(self, part: Symbol) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        class_ = self.whole(part)
        mixins = self.listed(part, keys.INCLUDE) + self.listed(part, keys.PREPEND)
        for base in (*self.listed(part, keys.SUPERCLASS), *mixins) if part is not class_ else ():
            if isinstance(base, Instance):
                yield "implements" if base in mixins else "extends", class_, base.symbol, None
        overrides = self._overrides_in(part, class_, self._after(self.ancestors(class_), class_), own=True)
        # A module's method takes the place of whatever comes after it in this class.
        for module in self._lineages(mixins):
            if isinstance(module, Instance):
                overrides += self._overrides_by_module(module.symbol, class_)
        yield from (("overrides", method, base, class_) for method, base in overrides)

    def _overrides_by_module(self, module: Symbol, class_: Symbol) -> list[tuple[Symbol, Symbol]]:
        """Most classes that include a module have the same ancestors after it, and so share this answer."""
        parts, after = self.class_parts(module), self._after(self.ancestors(class_), self.whole(module))

        def collect() -> list[tuple[Symbol, Symbol]]:
            ours = [part for part in parts if not part.unit.external]
            return [pair for part in ours for pair in self._overrides_in(part, class_, after, own=False)]

        size = len(parts) + len(module.definition.members)
        return memoize_if_many(self.project, ("module overrides", module, *after), size, collect)

    def _overrides_in(
        self, holder: Symbol, class_: Symbol, after: Sequence[Value], *, own: bool
    ) -> list[tuple[Symbol, Symbol]]:
        """Each method of an opening, with those that it overrides. Singleton methods count only in the class's own."""
        pairs = []
        for key in self.member_names(holder):
            name, static = key.removeprefix(SINGLETON), key.startswith(SINGLETON)
            methods = _methods(self.declared_member(holder, key)) if key not in keys.UNREACHABLE else []
            if not methods or name == "initialize" or (static and not own):
                continue
            steps = self._singleton_steps(class_)[1:] if static else [(each, "") for each in after]
            bases = [self.defined(it.symbol, side + name) for it, side in steps if isinstance(it, Instance)]
            pairs += [(method, base) for method in methods for found in bases for base in _methods(found)]
        return pairs


def _methods(value: Value | None) -> list[Symbol]:
    found = options(value) if value else ()
    return [it for each in found for it in (each.symbols if isinstance(each, Function) else ())] + [
        each.symbol for each in found if isinstance(each, Variable) and each.symbol.definition.flags & keys.ALIASED
    ]


def _ancestor(value: Value) -> Value:
    if isinstance(value, Instance):
        return Instance(value.symbol, value.arguments)
    return EXTERNAL if isinstance(value, External) else UNKNOWN
