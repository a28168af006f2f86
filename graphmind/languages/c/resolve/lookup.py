"""Implements C and C++ name lookup through classes, namespaces, `using` declarations and macros.

A file publishes its names so that other files can find them. Names are published without their namespace, because the
namespace may be opened by a macro that the walker cannot expand. A namespace evaluates to a `Package`, whose `origin`
is the file that the search starts from.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.c.resolve.declarations import DeclarationRules
from graphmind.languages.c.resolve.paths import is_header
from graphmind.languages.c.resolve.scopes import is_global
from graphmind.languages.c.resolve.types import add_const
from graphmind.languages.c.syntax import constants
from graphmind.resolve.candidates import names_shape, shortlist
from graphmind.resolve.evaluator import Expression, denotes_type
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    NEVER,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Module,
    Package,
    Type,
    Value,
    union,
)
from graphmind.syntax.facts import ALIAS, CLASS_KINDS, SCOPE_KINDS, Expr

# The walk through enclosing scopes stops after this many, because qualifiers in broken code can form a cycle.
_MAX_NESTING = 64
# A prefix on a name restricts which kinds of definition it can find. For example, `struct stat` finds only a class.
_PREFIXES = (constants.TAG, constants.NAMESPACE, constants.SCOPE, constants.UNEXPANDED)
_CLASS_AND_SCOPE_KINDS = CLASS_KINDS | SCOPE_KINDS
_MACROS = frozenset({"macro"})
_KINDS_BY_PREFIX = {
    constants.TAG: CLASS_KINDS,
    constants.NAMESPACE: {"namespace", constants.USING},
    constants.SCOPE: {"namespace", constants.USING, ALIAS, *CLASS_KINDS},
}


class LookupRules(DeclarationRules):
    # Unqualified names.

    def _name(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        scope = self.symbol(unit, expression[1])
        # A global function sees the same non-local names as its file does, so all such functions share one answer.
        if is_global(scope) and scope.definition.kind not in _CLASS_AND_SCOPE_KINDS and not scope.definition.wildcards:
            scope = unit.symbols[0]
        return self.memoize(("name", scope, expression[2]), lambda: self.resolve_name(scope, expression[2]), NEVER)

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        """Resolves an unqualified name. It tries macros, then enclosing scopes, then files not known to be included."""
        from_unit = scope.unit
        prefix = name[: name.index(" ") + 1] if name.startswith(_PREFIXES) else ""
        name = name.removeprefix(prefix)
        symbols = self.visible_symbols(from_unit, name)
        if symbols and scope.definition.parent < 0:
            value = self._resolve_global_name(from_unit, name, prefix, symbols)
            if value is not None:
                return value
        macros = self.filter_by_kind(symbols, _MACROS) if prefix in ("", constants.NAMESPACE, constants.SCOPE) else []
        # The walker has already applied the macros that this file defines.
        function_like = [macro for macro in macros if macro.definition.flags & constants.TAKES_ARGUMENTS]
        if any(macro.unit is not from_unit and self.is_compiled(macro, from_unit) for macro in function_like):
            return Function(tuple(macros))
        for macro in self.filter_compiled(macros, from_unit, "")[:1]:
            # A macro that opens a namespace stands for that namespace.
            opened_namespace = self.resolve_reference(macro.unit, macro.definition.type)
            if isinstance(opened_namespace, Module):
                return Package(self.namespace_inside(opened_namespace.symbol), from_unit.path)
        value = self._search_enclosing_scopes(scope, name, prefix, symbols)
        if value is None and not macros and not self.is_libc_function(name):
            fallbacks = self.fallback_symbols(from_unit, name)
            if prefix in ("", constants.SCOPE):
                macros = [symbol for symbol in fallbacks if symbol.definition.kind == "macro"]
            value = self._search_enclosing_scopes(scope, name, prefix, fallbacks) if fallbacks else None
        if value is None and macros:
            return Function(tuple(macros))
        return value or self._resolve_undeclared(from_unit, name, prefix)

    def _resolve_global_name(
        self, from_unit: SourceUnit, name: str, prefix: str, symbols: Sequence[Symbol]
    ) -> Value | None:
        """Resolves a name whose declarations are all macros or all global, or returns None for any other name.

        This is a fast path that handles most names in C.
        """
        if prefix not in ("", constants.TAG) or self._standard_library_symbols(from_unit, name):
            return None
        if not prefix and all(symbol.definition.kind == "macro" and not symbol.definition.type for symbol in symbols):
            return Function(tuple(symbols))

        def are_global() -> bool:
            for symbol in symbols:
                kind = symbol.definition.kind
                is_wanted_kind = kind in CLASS_KINDS if prefix else kind != "macro"
                if not (is_global(symbol) and is_wanted_kind):
                    return False
            return True

        if self.memoize_for_symbols(("global", prefix), symbols, are_global):
            return self.combine_declarations(from_unit, symbols)
        return None

    def _search_enclosing_scopes(
        self, scope: Symbol, name: str, prefix: str, symbols: Sequence[Symbol]
    ) -> Value | None:
        """Looks a name up in the enclosing functions and classes, and then in the enclosing namespaces."""
        from_unit = scope.unit
        is_const_method = False
        using_directives = list[Value]()
        namespace: str | None = None
        for _ in range(_MAX_NESTING):
            definition = scope.definition
            if definition.kind in SCOPE_KINDS:
                namespace = self.namespace_inside(scope)
                break
            is_const_method = is_const_method or bool(definition.flags & constants.CONST)
            if prefix != constants.NAMESPACE:
                using_directives += [self.evaluate(scope.unit, expr) for expr in definition.wildcards]
            owner = self.qualifier(scope)
            if isinstance(owner, Package):
                namespace = owner.name
                break
            for class_ in (self.self_instance(scope) if definition.kind in CLASS_KINDS else None, owner):
                if class_ and (value := self._search_class(class_, name, prefix, is_const_method)) is not None:
                    return value
            has_unknown_qualifier = definition.flags & constants.QUALIFIED and owner is None
            if has_unknown_qualifier and definition.kind != "function" and not (prefix or symbols):
                return UNKNOWN  # The name may be a member of a class that cannot be found.
            scope = owner.symbol if owner else self.parent(scope) or scope
        symbols = [*symbols, *self._standard_library_symbols(from_unit, name)]
        used_namespaces = [package.name for package in using_directives if isinstance(package, Package)]
        while symbols and namespace is not None:
            value = self._search_namespaces(from_unit, [namespace, *used_namespaces], symbols, prefix)
            if value is not None:
                return value
            namespace = namespace.rpartition("::")[0] if namespace else None
        if prefix == constants.NAMESPACE:
            namespaces = [symbol for symbol in symbols if symbol.definition.kind == "namespace"]
            return self.combine_declarations(from_unit, namespaces[:1])
        return None

    def _search_class(self, class_: Instance, name: str, prefix: str, is_const_method: bool) -> Value | None:
        """Looks up an unqualified name among a class's members, its own name and the names of its bases."""
        if prefix == constants.NAMESPACE:
            return None
        if class_.symbol.definition.name == name:
            return Type(class_)
        member = self.find_member(add_const(class_) if is_const_method else class_, name)
        if member is None or member is UNKNOWN or isinstance(member, ExternalMember):
            # The name of a base class is visible in its subclasses.
            for ancestor in self.instance_ancestors(class_):
                if isinstance(ancestor, Instance) and ancestor.symbol.definition.name == name:
                    return Type(ancestor)
            return None
        if prefix == constants.TAG:
            return member if isinstance(member, Type) else None
        return member if prefix not in _KINDS_BY_PREFIX or denotes_type(member) else None

    def _standard_library_symbols(self, from_unit: SourceUnit, name: str) -> list[Symbol]:
        if from_unit.external or constants.is_plain_c(from_unit.path):
            return []
        return self.file_symbols(self.project.library("cpp", "std.hpp"), name)

    def is_libc_function(self, name: str) -> bool:
        """Returns whether the C library has a function with this name."""
        library = self.project.library("c", "libc.c")
        return library is not None and name in library.symbols[0].definition.members

    def _resolve_undeclared(self, from_unit: SourceUnit, name: str, prefix: str) -> Value:
        """Resolves a name with no visible declaration.

        C allows a call to an undeclared function, and a pointer to an undeclared struct.
        """
        if from_unit.external or prefix == constants.NAMESPACE:
            return External(name)
        linkable = self.linkable_definitions(from_unit, constants.DEFINED + name)
        symbols = [symbol for symbol in linkable if not self.namespace_of(symbol)]
        if prefix == constants.TAG:
            classes = [symbol for symbol in symbols if symbol.definition.kind in CLASS_KINDS]
            return self.resolve_class(from_unit, classes) or External(name)
        symbols = [
            symbol for symbol in symbols if symbol.definition.kind not in CLASS_KINDS and prefix != constants.SCOPE
        ]
        if symbols and (constants.is_plain_c(from_unit.path) or is_header(from_unit.path)):
            value = self.combine_declarations(from_unit, symbols) or UNKNOWN
            # A macro may have declared the variable, but the name may instead be a field that is passed to a macro.
            return value if isinstance(value, Function) else union([value, UNKNOWN])
        is_in_workspace = symbols or (self.project.publishers(name) and not self.is_libc_function(name))
        return UNKNOWN if is_in_workspace else External(name)

    # Namespaces.

    def origin_unit(self, package: Package) -> SourceUnit | None:
        """Returns the file that a search of a namespace starts from. A path with a leading `/` is a bundled library."""
        if package.origin.startswith("/"):
            return self.project.library("cpp", "std.hpp")
        return self.project.unit(package.origin)

    def package_member(self, package: Package, name: str) -> Value | None:
        from_unit = self.origin_unit(package)
        prefix = constants.NAMESPACE if name.startswith(constants.NAMESPACE) else ""
        if from_unit is None:
            return None
        name = name.removeprefix(prefix)
        member = self.declared_in(from_unit, [package.name], name, prefix)
        if member is None and package.name.partition("::")[0] == "std":
            return External(name)
        if member is None:
            member = self._search_namespaces(from_unit, [package.name], self.fallback_symbols(from_unit, name), prefix)
        return member or (UNKNOWN if package.name else self._resolve_undeclared(from_unit, name, constants.UNEXPANDED))

    def declared_in(self, from_unit: SourceUnit, namespaces: list[str], name: str, prefix: str = "") -> Value | None:
        """Returns the value of a name in these namespaces, as `from_unit` sees it, or None if there is none."""
        symbols = [*self.visible_symbols(from_unit, name), *self._standard_library_symbols(from_unit, name)]
        return self._search_namespaces(from_unit, namespaces, symbols, prefix)

    def _search_namespaces(
        self, from_unit: SourceUnit, namespaces: list[str], symbols: Sequence[Symbol], prefix: str
    ) -> Value | None:
        """Returns the combined value of the symbols that are in these namespaces, following `using namespace`."""
        kinds = _KINDS_BY_PREFIX.get(prefix)

        def with_allowed_kind() -> list[Symbol]:
            return [
                symbol
                for symbol in symbols
                if symbol.definition.kind != "macro" and (not kinds or symbol.definition.kind in kinds)
            ]

        def in_namespaces() -> list[Symbol]:
            candidates = shortlist(
                self.project,
                ("namespaces", *matching),
                matching,
                lambda symbol: names_shape([self.namespace_of(symbol)]),
                lambda: names_shape(namespaces),
            )
            return [symbol for symbol in candidates if self.namespace_of(symbol) in namespaces]

        matching = self.memoize_for_symbols(("kind", prefix), symbols, with_allowed_kind)
        if matching and prefix != constants.NAMESPACE:
            directives = self._using_directives(from_unit)
            # The list grows during the loop, because `using namespace` is transitive.
            for name in namespaces:
                namespaces += [used for used in directives.get(name, ()) if used not in namespaces]
        return self.combine_declarations(
            from_unit, self.memoize_for_symbols(("inside", *namespaces), matching, in_namespaces)
        )

    def _using_directives(self, from_unit: SourceUnit) -> dict[str, list[str]]:
        """Maps each namespace to the namespaces that its `using namespace` directives name."""

        def compute() -> dict[str, list[str]]:
            used: dict[str, list[str]] = {}
            for directive in self.visible_symbols(from_unit, constants.USING_DIRECTIVES):
                if isinstance(package := self.symbol_value(directive), Package):
                    used.setdefault(self.namespace_of(directive), []).append(package.name)
            return used

        in_cycle: dict[str, list[str]] = {}
        return self.memoize(("directives", from_unit), compute, in_cycle)
