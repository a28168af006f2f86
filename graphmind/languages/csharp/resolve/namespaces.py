"""Resolves C# names through namespaces and `using` directives, and finds the extension methods in scope.

Names are looked up by keys such as `Run()` for a method and ``Box`1`` for a type.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from graphmind.languages.nominal.resolve.rules import NominalRules
from graphmind.languages.nominal.resolve.values import has_flag
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import is_method_key, is_type_key, name_in_key, qualified, type_key
from graphmind.resolve.candidates import memoize_if_many_candidates, shortlist_by_name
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
    Value,
)

# These namespaces count as imported everywhere, like the SDK's implicit usings. They are searched last, so they
# hide no explicit import.
_IMPLICIT_USINGS = [
    "System",
    "System.Collections.Generic",
    "System.IO",
    "System.Linq",
    "System.Threading",
    "System.Threading.Tasks",
]


class NamespaceRules(NominalRules):
    library = ("csharp", ".cs")
    core_namespace = "System"
    array_class = type_key("ArrayOf", 1)

    def project_of(self, unit: SourceUnit) -> str:
        """Returns the `.csproj` file nearest to a source file.

        If a folder has several project files, the file named after the folder is preferred.
        """

        def search() -> str:
            for folder in folder_and_parents(unit.folder):
                if project_files := self.project.files_with_extension(folder, ".csproj"):
                    preferred = join(folder, f"{posixpath.basename(folder) or self.project.name}.csproj")
                    return preferred if preferred in project_files else project_files[0]
            return ""

        return "" if unit.external else self.memoize(("csproj", unit.folder), search, "")

    # Namespaces.

    def find_type(self, namespace: str, key: str, origin: str) -> Value | None:
        type_ = super().find_type(namespace, key, origin)
        return self._as_keyword_type(type_) if type_ else None

    def _as_keyword_type(self, type_: Value) -> Value:
        """Replaces a type such as `System.Int32` with its keyword form, `int`."""
        return Type(self.unboxed(type_.of)) if isinstance(type_, Type) else type_

    def _member_of_namespace(self, namespace: str, key: str, origin: str) -> Value | None:
        """Returns the type or namespace that a namespace is known to contain under a key."""
        if is_method_key(key):
            return None
        if type_ := self.find_type(namespace, key if is_type_key(key) else type_key(key), origin):
            return type_
        inner = qualified(namespace, name_in_key(key))
        is_declared = self.project.publishers(keys.namespace_key(inner)) or inner == self.core_namespace
        return Package(inner, origin) if is_declared and (key.endswith("`0") or not is_type_key(key)) else None

    def package_member(self, package: Package, name: str) -> Value | None:
        if is_method_key(name):
            return ExternalMember(EXTERNAL)
        member = self._member_of_namespace(package.name, name, package.origin)
        return member or External(qualified(package.name, name_in_key(name)))

    def external_member(self, owner: External, name: str) -> Value | None:
        # An external name may be a namespace as well as a type.
        if type(owner) is External and owner.name.startswith("System.") and not is_method_key(name):
            member = self._member_of_namespace(owner.name, name, "")
            if member or owner.name.count(".") == 1:
                return member or External(qualified(owner.name, name_in_key(name)))
        return super().external_member(owner, name)

    def _is_global_namespace(self, namespace: Symbol) -> bool:
        """Returns whether a namespace is the global namespace of its file.

        The walker defines each namespace twice, because `using` directives are resolved in a copy that has no
        directives. The result is false for that copy.
        """
        return namespace.definition.parent == 0 and bool(self.inferred_expression(namespace))

    def _global_usings(self, project: str) -> list[Symbol]:
        """Returns the definitions that hold a project's `global using` directives."""
        using_scopes = self.declarations("", keys.GLOBAL_USINGS)

        def by_project() -> dict[str, list[Symbol]]:
            grouped: dict[str, list[Symbol]] = {}
            for using_scope in using_scopes:
                grouped.setdefault(self.project_of(using_scope.unit), []).append(using_scope)
            return grouped

        return memoize_if_many_candidates(self.project, "global usings", len(using_scopes), by_project).get(project, [])

    def _alias_scopes(self, namespace: Symbol, key: str) -> list[Symbol]:
        """Returns the scopes to search for a `using` alias: the namespace itself, and any global usings that apply."""
        if not self._is_global_namespace(namespace):
            return [namespace]
        project = self.project_of(namespace.unit)
        using_scopes = self._global_usings(project)
        names = self.lookup_keys(key)
        return [
            namespace,
            *shortlist_by_name(self.project, ("aliases", project), using_scopes, self.member_names, *names),
        ]

    def _imports_for_key(self, namespace: Symbol, key: str) -> list[Value]:
        """Returns the namespaces and classes that `using` directives import here and that may declare the key."""

        def imported_by(using_scopes: Sequence[Symbol]) -> tuple[Value, ...]:
            return tuple(
                [
                    self.evaluate(using_scope.unit, expr)
                    for using_scope in using_scopes
                    for expr in using_scope.definition.wildcards
                ]
            )

        def imported_globally(project: str) -> tuple[Value, ...]:
            in_project_file = self.project.manifest(project).strings("Using") if project else ()
            return (*imported_by(self._global_usings(project)), *map(Package, (*in_project_file, *_IMPLICIT_USINGS)))

        local_imports: tuple[Value, ...] = self.memoize(("usings", namespace), lambda: imported_by([namespace]), ())
        sources = list(self.shortlist_imports(namespace, local_imports, key))
        if self._is_global_namespace(namespace):
            project = self.project_of(namespace.unit)
            global_imports: tuple[Value, ...] = self.memoize(
                ("usings", project), lambda: imported_globally(project), ()
            )
            sources += self.shortlist_imports(project, global_imports, key)
        return sources

    def _opened_namespaces(self, namespace: Symbol) -> list[str]:
        """Returns the namespaces that a declaration opens, the innermost first. `namespace A.B` opens `A.B` and `A`."""
        outer = self.parent(namespace)
        names = [namespace.definition.name]
        outer_name = outer.definition.name if outer and outer.definition.kind == "namespace" else ""
        while len(name := names[-1].rpartition(".")[0]) > len(outer_name):
            names.append(name)
        return names

    def namespace_member(self, namespace: Symbol, key: str) -> Value | None:
        member = self._declared_or_imported(namespace, key)
        if (
            isinstance(member, Type)
            and isinstance(member.of, Instance)
            and has_flag(member.of.symbol, keys.CONDITIONAL)
        ):
            # A type inside an `#if` is assumed to be a polyfill, so a standard type with the same name is preferred.
            key_as_type = key if is_type_key(key) else type_key(key)
            for name in _IMPLICIT_USINGS:
                for symbol in self.declarations(name, key_as_type):
                    if symbol.unit.external:
                        return self.symbol_value(symbol)
        return member

    def _declared_or_imported(self, namespace: Symbol, key: str) -> Value | None:
        """Looks up a name in a namespace, then in its aliases and usings, and then in its parent namespaces."""
        origin = namespace.unit.path.lstrip("/")
        (innermost, *outer) = self._opened_namespaces(namespace)
        if member := self._member_of_namespace(innermost, key, origin):
            return member
        if not is_method_key(key):
            for using_scope in self._alias_scopes(namespace, key):
                if member := self.declared_member(using_scope, key):
                    return member
        sources = self._imports_for_key(namespace, key)
        if not is_method_key(key) and (member := self._imported_type(sources, key, origin)):
            return member
        if not is_type_key(key):
            static_imports = [source for source in sources if isinstance(source, Type)]
            if member := self.static_members(static_imports, key):
                return member
        return next(filter(None, (self._member_of_namespace(name, key, origin) for name in outer)), None)

    def _imported_type(self, sources: Sequence[Value], key: str, origin: str) -> Value | None:
        key_as_type = key if is_type_key(key) else type_key(key)
        for source in sources:
            type_ = None
            if isinstance(source, Package | External):
                type_ = self.find_type(source.name, key_as_type, origin)
            elif isinstance(source, Type) and isinstance(source.of, Instance):
                type_ = self.member_type(source.of.symbol, key_as_type)
            if type_:
                return type_
        return None

    def undeclared_name(self, scope: Symbol, key: str, unseen_member: Value | None) -> Value:
        if is_method_key(key):
            return unseen_member or UNKNOWN
        return unseen_member or External(name_in_key(key))

    def extension_method_groups(self, scope: Symbol, key: str) -> Iterator[tuple[Symbol, ...]]:
        """Yields the extension methods with this key, in groups from the innermost namespace outwards."""
        for namespace in self.enclosing_scopes(scope):
            if namespace.definition.kind != "namespace":
                continue
            innermost, *outer = self._opened_namespaces(namespace)
            methods = list(self.declarations(innermost, key))
            for source in self._imports_for_key(namespace, key):
                if isinstance(source, Package | External):
                    methods += self.declarations(source.name, key)
                elif isinstance(member := self.find_member(source, key), Function):
                    methods += self._extension_methods(member.symbols)
            yield tuple(dict.fromkeys(methods))
            yield from (self.declarations(name, key) for name in outer)

    def _extension_methods(self, methods: tuple[Symbol, ...]) -> list[Symbol]:
        def collect() -> list[Symbol]:
            return [method for method in methods if has_flag(method, keys.EXTENSION)]

        return memoize_if_many_candidates(self.project, ("extension methods", methods), len(methods), collect)
