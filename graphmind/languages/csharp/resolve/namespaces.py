"""What a name means in C#: namespaces, `using` directives, partial classes and extension methods."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from graphmind.languages.nominal.resolve.forms import has_flag, is_interface
from graphmind.languages.nominal.resolve.rules import Nominal
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import bare, is_method_key, is_type_key, method_key, qualified, type_key
from graphmind.resolve.candidates import (
    MAX_LINEAR_SCAN,
    memoize_if_many,
    shortlist_by_name,
)
from graphmind.resolve.project import folder_and_parents, join
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Package,
    Type,
    TypeParameter,
    Value,
    Variable,
    substitute,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS, Flag

# Taken as imported everywhere, as the SDK's implicit usings are. They come last, so they hide nothing.
_IMPLICIT = ["System", "System.Collections.Generic", "System.IO", "System.Linq", "System.Threading"]
_IMPLICIT += ["System.Threading.Tasks"]


class Namespaces(Nominal):
    library = ("csharp", ".cs")
    core_namespace = "System"
    array_class = type_key("ArrayOf", 1)

    def project_of(self, unit: SourceUnit) -> str:
        """The nearest project file. Of several in one folder, it is the one that is named after the folder."""

        def search() -> str:
            for folder in folder_and_parents(unit.folder):
                if found := self.project.files_with_extension(folder, ".csproj"):
                    named = join(folder, f"{posixpath.basename(folder) or self.project.name}.csproj")
                    return named if named in found else found[0]
            return ""

        return "" if unit.external else self.memoize(("csproj", unit.folder), search, "")

    # Namespaces.

    def type_in(self, namespace: str, key: str, origin: str) -> Value | None:
        found = super().type_in(namespace, key, origin)
        return self.primitive_named(found) if found else None

    def primitive_named(self, type_: Value) -> Value:
        """`System.Int32` is `int`."""
        return Type(self.unboxed(type_.of)) if isinstance(type_, Type) else type_

    def _inside(self, namespace: str, key: str, origin: str) -> Value | None:
        """A type or a namespace that a namespace is known to hold."""
        if is_method_key(key):
            return None
        if found := self.type_in(namespace, key if is_type_key(key) else type_key(key), origin):
            return found
        inner = qualified(namespace, bare(key))
        known = self.project.publishers(keys.namespace_key(inner)) or inner == self.core_namespace
        return Package(inner, origin) if known and (key.endswith("`0") or not is_type_key(key)) else None

    def package_member(self, package: Package, name: str) -> Value | None:
        if is_method_key(name):
            return ExternalMember(EXTERNAL)
        return self._inside(package.name, name, package.origin) or External(qualified(package.name, bare(name)))

    def external_member(self, owner: External, name: str) -> Value | None:
        # What is out of sight may be a namespace as well as a type.
        if type(owner) is External and owner.name.startswith("System.") and not is_method_key(name):
            found = self._inside(owner.name, name, "")
            if found or owner.name.count(".") == 1:
                return found or External(qualified(owner.name, bare(name)))
        return super().external_member(owner, name)

    def _is_file_level(self, namespace: Symbol) -> bool:
        """True for the global namespace, but not for the twin in which its directives are read."""
        return namespace.definition.parent == 0 and bool(self.inferred_expression(namespace))

    def _global_usings(self, project: str) -> list[Symbol]:
        """The holders of a project's `global using` directives."""
        holders = self.declarations("", keys.GLOBAL_USINGS)

        def by_project() -> dict[str, list[Symbol]]:
            found: dict[str, list[Symbol]] = {}
            for holder in holders:
                found.setdefault(self.project_of(holder.unit), []).append(holder)
            return found

        return memoize_if_many(self.project, "global usings", len(holders), by_project).get(project, [])

    def _directives(self, namespace: Symbol, key: str) -> list[Symbol]:
        """The holders of the `using` directives that take effect in a namespace's declaration, and may alias a name."""
        if not self._is_file_level(namespace):
            return [namespace]
        project = self.project_of(namespace.unit)
        holders, names = self._global_usings(project), self.spellings(key)
        return [namespace, *shortlist_by_name(self.project, ("aliases", project), holders, self.member_names, *names)]

    def _sources(self, namespace: Symbol, key: str) -> list[Value]:
        """The namespaces and the classes that those directives open, and that may have something under a key."""

        def opened_by(holders: Sequence[Symbol]) -> tuple[Value, ...]:
            return tuple(
                [self.evaluate(holder.unit, expr) for holder in holders for expr in holder.definition.wildcards]
            )

        def opened_everywhere(project: str) -> tuple[Value, ...]:
            listed = self.project.manifest(project).strings("Using") if project else ()
            return (*opened_by(self._global_usings(project)), *map(Package, (*listed, *_IMPLICIT)))

        own: tuple[Value, ...] = self.memoize(("usings", namespace), lambda: opened_by([namespace]), ())
        sources = list(self.offering(namespace, own, key))
        if self._is_file_level(namespace):
            project = self.project_of(namespace.unit)
            shared: tuple[Value, ...] = self.memoize(("usings", project), lambda: opened_everywhere(project), ())
            sources += self.offering(project, shared, key)
        return sources

    def _levels(self, namespace: Symbol) -> list[str]:
        """`namespace A.B` opens both `A.B` and `A`."""
        outer, names = self.parent(namespace), [namespace.definition.name]
        stop = outer.definition.name if outer and outer.definition.kind == "namespace" else ""
        while len(name := names[-1].rpartition(".")[0]) > len(stop):
            names.append(name)
        return names

    def namespace_member(self, namespace: Symbol, key: str) -> Value | None:
        found = self._declared_or_imported(namespace, key)
        if isinstance(found, Type) and isinstance(found.of, Instance) and has_flag(found.of.symbol, keys.CONDITIONAL):
            # A type that only some builds have stands in, on old platforms, for the standard one of its name.
            standard = (
                it for name in _IMPLICIT for it in self.declarations(name, key if is_type_key(key) else type_key(key))
            )
            return next((self.symbol_value(each) for each in standard if each.unit.external), found)
        return found

    def _declared_or_imported(self, namespace: Symbol, key: str) -> Value | None:
        origin, (own, *outer) = namespace.unit.path.lstrip("/"), self._levels(namespace)
        if found := self._inside(own, key, origin):
            return found
        for holder in () if is_method_key(key) else self._directives(namespace, key):
            if found := self.declared_member(holder, key):
                return found
        sources, as_type = self._sources(namespace, key), key if is_type_key(key) else type_key(key)
        for source in () if is_method_key(key) else sources:
            if isinstance(source, Package | External):
                found = self.type_in(source.name, as_type, origin)
            elif isinstance(source, Type) and isinstance(source.of, Instance):
                found = self.member_type(source.of.symbol, as_type)
            if found:
                return found
        if not is_type_key(key) and (found := self.static_members([it for it in sources if isinstance(it, Type)], key)):
            return found
        return next(filter(None, (self._inside(name, key, origin) for name in outer)), None)

    def undeclared(self, scope: Symbol, key: str, unseen: Value | None) -> Value:
        if is_method_key(key):
            return unseen or UNKNOWN
        return unseen or External(bare(key))

    def extensions(self, scope: Symbol, key: str) -> Iterator[tuple[Symbol, ...]]:
        """The extension methods of a name, in groups from the nearest namespace outwards."""
        for namespace in self.surroundings(scope):
            if namespace.definition.kind != "namespace":
                continue
            own, *outer = self._levels(namespace)
            found = list(self.declarations(own, key))
            for source in self._sources(namespace, key):
                if isinstance(source, Package | External):
                    found += self.declarations(source.name, key)
                elif isinstance(static := self.find_member(source, key), Function):
                    found += self._extension_methods(static.symbols)
            yield tuple(dict.fromkeys(found))
            yield from (self.declarations(name, key) for name in outer)

    def _extension_methods(self, methods: tuple[Symbol, ...]) -> list[Symbol]:
        def collect() -> list[Symbol]:
            return [method for method in methods if has_flag(method, keys.EXTENSION)]

        return memoize_if_many(self.project, ("extension methods", methods), len(methods), collect)

    # Members.

    def spellings(self, key: str) -> tuple[str, ...]:
        if is_method_key(key):
            return key, bare(key)
        return (key,) if is_type_key(key) else (key, method_key(key), type_key(key))

    def merge_declarations(self, values: Sequence[Value]) -> Value:
        if not isinstance(values[-1], Function | Variable):
            return union(values)  # One for each branch of an `#if`.
        # A member that is spelled out comes after, and hides, a primary constructor's parameter.
        return values[-1] if isinstance(values[-1], Variable) else super().merge_declarations(values)

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        # A class has only the members of its interfaces that it declares again, which the library's do not bother to.
        ours = isinstance(ancestor, Instance) and not ancestor.symbol.unit.external
        if ours and is_interface(ancestor) and class_.definition.kind != "interface":
            return None
        found = super().own_member(class_, ancestor, name)
        if isinstance(found, Function) and len(found.bindings) > MAX_LINEAR_SCAN:
            # Each part that adds an overload binds itself to the receiver. No signature can mention that.
            parameters = [pair for pair in found.bindings[:-1] if pair[0].definition.kind not in CLASS_KINDS]
            return replace(found, bindings=(*parameters, found.bindings[-1]))
        return found

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        last = ancestor.name.rpartition(".")[2] if isinstance(ancestor, External) else ""
        return super().may_have_unlisted_member(ancestor, name) and not (last[:1] == "I" and last[1:2].isupper())

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        unseen = is_interface(instance) and any(isinstance(it, External) for it in self.ancestors(instance.symbol))
        return super().missing_member(instance, name, receiver) or (
            ExternalMember(UNKNOWN, receiver) if unseen else None
        )

    def is_visible(self, member: Symbol, scope: Symbol) -> bool:
        if has_flag(member, Flag.PRIVATE) and member.definition.kind != "function":
            owner = self.parent(member)
            return owner is None or any(
                self.class_parts(each)[0] is self.class_parts(owner)[0] for each in self.surroundings(scope)
            )
        return not has_flag(member, keys.PROTECTED) or self.is_within(scope, member)

    # A nested type has the type parameters of those around it, after its own.

    def type_parameters(self, symbol: Symbol) -> Sequence[Symbol]:
        own = super().type_parameters(symbol)
        outer = self.parent(symbol) if symbol.definition.kind in CLASS_KINDS else None
        return [*own, *self.type_parameters(outer)] if outer and outer.definition.kind in CLASS_KINDS else own

    def apply_type_arguments(self, generic: Value, arguments: tuple[Value, ...]) -> Value:
        if isinstance(generic, Instance) and len(generic.arguments) < len(self.type_parameters(generic.symbol)):
            return Instance(generic.symbol, (*arguments, *generic.arguments))
        return super().apply_type_arguments(generic, arguments)

    def member_type(self, class_: Symbol, key: str) -> Value | None:
        found = super().member_type(class_, key)
        if isinstance(found, Type) and isinstance(found.of, Instance) and found.of.arguments:
            outer = self.parent(found.of.symbol)
            if outer and (seen := self.as_ancestor(self.own_instance(class_), self.class_parts(outer)[0])):
                return Type(Instance(found.of.symbol, seen.arguments))
        return found

    def static_member(self, type_: Type, name: str) -> Value | None:
        found = super().static_member(type_, name)
        if is_type_key(name) and isinstance(found, Type) and isinstance(type_.of, Instance):
            return substitute(found, self.type_arguments_of(type_.of))
        return found

    # Partial classes.

    def class_parts(self, class_: Symbol) -> Sequence[Symbol]:
        if not has_flag(class_, keys.PARTIAL):
            return (class_,)

        def collect() -> Sequence[Symbol]:
            definition, outer = class_.definition, self.parent(class_)
            key = type_key(definition.name, len(definition.type_parameters))
            if outer is not None and outer.definition.kind in CLASS_KINDS:
                namespace, key, holder = "", keys.nested_part_key(key), self.class_parts(outer)[0]
            else:
                namespace, holder = self.namespace_of(class_), None
            namesakes = self.declarations(namespace, key)
            classes = memoize_if_many(
                self.project, ("partial", namespace, key), len(namesakes), lambda: self._partial_classes(namesakes)
            )
            return classes.get((self.project_of(class_.unit), holder)) or [class_]

        return self.memoize(("parts", class_), collect, (class_,))

    def _partial_classes(self, namesakes: Sequence[Symbol]) -> dict[tuple[str, Symbol | None], list[Symbol]]:
        """The parts of each class that has one name, by its project and the class that it is nested in."""
        classes: dict[tuple[str, Symbol | None], list[Symbol]] = {}
        # The part that names the bases stands for the class or else `Form.cs`, rather than `Form.Designer.cs`.
        for part in sorted(namesakes, key=lambda part: (-len(part.definition.bases), len(part.unit.path))):
            if has_flag(part, keys.PARTIAL):
                outer = self.parent(part)
                holder = self.class_parts(outer)[0] if outer and outer.definition.kind in CLASS_KINDS else None
                classes.setdefault((self.project_of(part.unit), holder), []).append(part)
        return classes

    def parts_declaring(self, class_: Symbol, name: str) -> Sequence[Symbol]:
        parts = self.class_parts(class_)
        if len(parts) == 1:
            return parts
        return shortlist_by_name(self.project, ("parts", parts[0]), parts, self.member_names, *self.spellings(name))

    def ancestors(self, class_: Symbol) -> tuple[Value, ...]:
        whole = self.class_parts(class_)[0]
        if whole is class_:
            return super().ancestors(class_)
        # The parts share their ancestors, but each has its own copy of the type parameters.
        own = dict(zip(self.type_parameters(whole), map(TypeParameter, self.type_parameters(class_)), strict=False))
        return (
            tuple([substitute(ancestor, own) for ancestor in self.ancestors(whole)]) if own else self.ancestors(whole)
        )

    def symbol_value(self, symbol: Symbol) -> Value:
        if symbol.definition.kind not in CLASS_KINDS:
            return super().symbol_value(symbol)
        own = self.own_instance(symbol)
        return Type(Instance(own.symbol, own.arguments[len(symbol.definition.type_parameters) :]))

    def own_instance(self, class_: Symbol) -> Instance:
        return Instance(self.class_parts(class_)[0], super().own_instance(class_).arguments)

    def bases(self, class_: Symbol) -> list[Value]:
        bases = super().bases(class_)
        if len(parts := self.class_parts(class_)) > 1 and self.type_parameters(class_):
            own = [TypeParameter(each) for each in self.type_parameters(class_)]
            bound = {a: b for part in parts for a, b in zip(self.type_parameters(part), own, strict=False)}
            bases = [substitute(each, bound) for each in bases]
        return bases

    def superclass(self, class_: Symbol) -> Value:
        classes = (
            each
            for each in self.bases(class_)
            if not isinstance(each, External) or self.may_have_unlisted_member(each, "")
        )
        return next((each for each in classes if not is_interface(each)), UNKNOWN)

    def implicit_edges(self, unit: SourceUnit) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        for part in unit.symbols:
            if part.definition.kind in CLASS_KINDS:
                class_ = self.class_parts(part)[0]
                ancestors = [it for it in self.ancestors(class_)[1:] if isinstance(it, Instance)]
                ancestors = [each for each in ancestors if not each.symbol.unit.external]
                if ancestors:
                    yield from self._implementations(part, class_, ancestors)
                for base in [self.evaluate(unit, each) for each in part.definition.bases] if part is not class_ else ():
                    if isinstance(base, Instance):
                        yield "implements" if is_interface(base) else "extends", class_, base.symbol, None

    def _implementations(
        self, part: Symbol, class_: Symbol, ancestors: list[Instance]
    ) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        # A member that the class inherits may implement an interface that the class adds.
        inherited = [it for each in ancestors if not is_interface(each) for it in self.class_parts(each.symbol)]
        for holder in [part, *(inherited if len(part.definition.bases) > 1 else ())]:
            for stored in self.member_names(holder):
                key = stored.removeprefix(keys.explicit_key(""))
                members = () if key == self.constructor_name else _symbols(self.declared_member(holder, stored))
                for member in members:
                    named = [self.evaluate(member.unit, each) for each in member.definition.bases]
                    for ancestor in ancestors:
                        if holder is not part and self.as_ancestor(self.own_instance(holder), ancestor.symbol):
                            continue
                        if named:
                            takes_part = isinstance(named[0], Instance) and named[0].symbol is ancestor.symbol
                        elif is_interface(ancestor):
                            takes_part = not has_flag(member, Flag.PRIVATE | keys.PROTECTED)
                        else:
                            takes_part = holder is part and has_flag(member, keys.OVERRIDE)
                        found = super().own_member(class_, ancestor, key) if takes_part else None
                        for base in self.overridable(member, found) if isinstance(found, Function) else _symbols(found):
                            yield "overrides", member, base, class_


def _symbols(member: Value | None) -> Sequence[Symbol]:
    if isinstance(member, Variable) and member.symbol.definition.kind == "property":
        return (member.symbol,)
    return member.symbols if isinstance(member, Function) else ()
