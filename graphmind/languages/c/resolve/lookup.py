"""What a name means: through classes, namespaces, `using` and macros.

Files offer their names unqualified, since a macro may have opened the namespace that they are in. A namespace is a
`Package`, whose `origin` is the file that looks into it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from graphmind.languages.c.resolve.builds import Builds
from graphmind.languages.c.resolve.places import is_header, nearest, on_this_platform, preferred
from graphmind.languages.c.resolve.shapes import constant, plain
from graphmind.languages.c.syntax import marks
from graphmind.resolve.candidates import (
    MAX_LINEAR_SCAN,
    memoize_if_many,
    names_shape,
    shortlist,
)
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
    Variable,
    merged,
    union,
)
from graphmind.syntax.facts import ALIAS, CLASS_KINDS, SCOPE_KINDS, Expr, Flag

_MAX_NESTING = 64
_PREFIXES = (marks.TAG, marks.NAMESPACE, marks.SCOPE, marks.UNEXPANDED)
_HOLDERS = CLASS_KINDS | SCOPE_KINDS
_MACROS = frozenset({"macro"})
_INDIRECT = ("namespace", marks.USING)
_KINDS = {
    marks.TAG: CLASS_KINDS,
    marks.NAMESPACE: {"namespace", marks.USING},
    marks.SCOPE: {"namespace", marks.USING, ALIAS, *CLASS_KINDS},
}

T = TypeVar("T")


class Lookup(Builds):
    # Where definitions are.

    def symbol_value(self, symbol: Symbol) -> Value:
        it = symbol.definition
        if it.kind == marks.PROTOTYPE:
            return Variable(symbol) if it.flags & marks.OBJECT else Function((symbol,))
        if it.kind == marks.USING:
            return self.memoize(("using", symbol), lambda: self.resolve_reference(symbol.unit, it.type), UNKNOWN)
        return super().symbol_value(symbol)

    def qualifier(self, symbol: Symbol) -> Instance | Package | None:
        """The class or namespace that a definition is written outside of."""

        def compute() -> Instance | Package | None:
            owner = self.dereference(self.declared_member(symbol, marks.QUALIFIER) or UNKNOWN)
            if isinstance(owner, Type) and isinstance(class_ := plain(owner.of), Instance):
                return class_ if class_.arguments else self.own_instance(class_.symbol)
            return owner if isinstance(owner, Package) else None

        return self.memoize(("qualifier", symbol), compute, None) if symbol.definition.flags & marks.QUALIFIED else None

    def class_of(self, symbol: Symbol) -> Instance | None:
        if _is_global(symbol):
            return None
        owner, parent = self.qualifier(symbol), self.parent(symbol)
        if parent is not None and parent.definition.kind in CLASS_KINDS:
            return self.own_instance(parent)
        return owner if isinstance(owner, Instance) else None

    def namespace_of(self, symbol: Symbol) -> str:
        """The namespace that holds a definition, as `outer::inner`."""
        if _is_global(symbol):
            return ""
        owner, parent = self.qualifier(symbol), self.parent(symbol)
        if isinstance(owner, Package):
            return owner.name
        if parent is None or (parent.definition.parent < 0 and owner is None):
            return ""
        return self._inside(owner.symbol if owner else parent)

    def _inside(self, scope: Symbol) -> str:
        def compute() -> str:
            it, outer = scope.definition, self.namespace_of(scope)
            if it.kind != "namespace" or it.flags & marks.TRANSPARENT:
                return outer
            if it.name.isupper():
                macros = [each for each in self._around(scope.unit, it.name) if each.definition.kind == "macro"]
                for macro in self.compiled(macros, scope.unit, ""):
                    if isinstance(opened := self.resolve_reference(macro.unit, macro.definition.type), Module):
                        return _joined(outer, self._inside(opened.symbol))
                if it.flags & Flag.HIDDEN and it.name not in scope.unit.symbols[0].definition.members:
                    self.consult(scope.unit, it.name)
                    return outer
            return _joined(outer, it.name)

        return self.memoize(("inside", scope), compute, "")

    def _around(self, viewer: SourceUnit, key: str) -> Sequence[Symbol]:
        return self.visible(viewer, key) or self.within_reach(viewer, key)

    # Unqualified names.

    def _name(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        scope = self.symbol(unit, it[1])
        # A function of C adds nothing to the scope of its file, so all of them share one answer.
        if _is_global(scope) and scope.definition.kind not in _HOLDERS and not scope.definition.wildcards:
            scope = unit.symbols[0]
        return self.memoize(("name", scope, it[2]), lambda: self.resolve_name(scope, it[2]), NEVER)

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        viewer = scope.unit
        prefix = name[: name.index(" ") + 1] if name.startswith(_PREFIXES) else ""
        name = name.removeprefix(prefix)
        symbols = self.visible(viewer, name)
        if symbols and scope.definition.parent < 0 and (found := self._plainly(viewer, name, prefix, symbols)):
            return found
        macros = self._of_kinds(symbols, _MACROS) if prefix in ("", marks.NAMESPACE, marks.SCOPE) else []
        # The adapter has already given this file's own macros their turn.
        functional = [it for it in macros if it.definition.flags & marks.TAKES_ARGUMENTS and it.unit is not viewer]
        if any(self.holds(macro, viewer) for macro in functional):
            return Function(tuple(macros))
        for macro in self.compiled(macros, viewer, "")[:1]:
            opened = self.resolve_reference(macro.unit, macro.definition.type)
            if isinstance(opened, Module):
                return Package(self._inside(opened.symbol), viewer.path)
        found = self._outwards(scope, name, prefix, symbols)
        if found is None and not macros and not self.is_standard(name):
            others = self.within_reach(viewer, name)
            macros = [it for it in others if it.definition.kind == "macro" and prefix in ("", marks.SCOPE)]
            found = self._outwards(scope, name, prefix, others) if others else None
        if found is None and macros:
            return Function(tuple(macros))
        return found or self._undeclared(viewer, name, prefix)

    def _plainly(self, viewer: SourceUnit, name: str, prefix: str, symbols: Sequence[Symbol]) -> Value | None:
        """The meaning, at the top of a file, of a name that is only macros or only global. Most names in C are."""
        if prefix not in ("", marks.TAG) or self._standard(viewer, name):
            return None
        if not prefix and all(it.definition.kind == "macro" and not it.definition.type for it in symbols):
            return Function(tuple(symbols))

        def are_global() -> bool:
            for symbol in symbols:
                kind = symbol.definition.kind
                if not _is_global(symbol) or (kind not in CLASS_KINDS if prefix else kind == "macro"):
                    return False
            return True

        return self._meaning(viewer, symbols) if self._once(("global", prefix), symbols, are_global) else None

    def _once(self, question: Hashable, symbols: Sequence[Symbol], compute: Callable[[], T]) -> T:
        """An answer about some symbols, which all the files and scopes that see the same ones may share."""
        if len(symbols) <= MAX_LINEAR_SCAN:
            return compute()
        return memoize_if_many(self.project, (question, *symbols), len(symbols), compute)

    def _of_kinds(self, symbols: Sequence[Symbol], kinds: frozenset[str]) -> list[Symbol]:
        return self._once(kinds, symbols, lambda: [symbol for symbol in symbols if symbol.definition.kind in kinds])

    def _outwards(self, scope: Symbol, name: str, prefix: str, symbols: Sequence[Symbol]) -> Value | None:
        viewer, const, opened = scope.unit, False, list[Value]()
        namespace: str | None = None
        for _ in range(_MAX_NESTING):
            it = scope.definition
            if it.kind in SCOPE_KINDS:
                namespace = self._inside(scope)
                break
            const = const or bool(it.flags & marks.CONST)
            if prefix != marks.NAMESPACE:
                opened += [self.evaluate(scope.unit, each) for each in it.wildcards]
            owner = self.qualifier(scope)
            if isinstance(owner, Package):
                namespace = owner.name
                break
            for class_ in (self.own_instance(scope) if it.kind in CLASS_KINDS else None, owner):
                if class_ and (found := self._in_class(class_, name, prefix, const)) is not None:
                    return found
            if it.flags & marks.QUALIFIED and owner is None and it.kind != "function" and not (prefix or symbols):
                return UNKNOWN  # It may be a member of a class that cannot be found.
            scope = owner.symbol if owner else self.parent(scope) or scope
        symbols = [*symbols, *self._standard(viewer, name)]
        used = [each.name for each in opened if isinstance(each, Package)]
        while symbols and namespace is not None:
            if (found := self._in_namespaces(viewer, [namespace, *used], symbols, prefix)) is not None:
                return found
            namespace = namespace.rpartition("::")[0] if namespace else None
        if prefix == marks.NAMESPACE:
            return self._meaning(viewer, [it for it in symbols if it.definition.kind == "namespace"][:1])
        return None

    def _in_class(self, class_: Instance, name: str, prefix: str, const: bool) -> Value | None:
        if prefix == marks.NAMESPACE:
            return None
        if class_.symbol.definition.name == name:
            return Type(class_)
        found = self.find_member(constant(class_) if const else class_, name)
        if found is None or found is UNKNOWN or isinstance(found, ExternalMember):
            bases = (
                it
                for it in self.instance_ancestors(class_)
                if isinstance(it, Instance) and it.symbol.definition.name == name
            )
            return next(map(Type, bases), None)
        return (
            found
            if prefix not in _KINDS or (isinstance(found, Type) if prefix == marks.TAG else denotes_type(found))
            else None
        )

    def _standard(self, viewer: SourceUnit, name: str) -> list[Symbol]:
        if viewer.external or marks.is_plain_c(viewer.path):
            return []
        return self.offered_by(self.project.library("cpp", "std.hpp"), name)

    def is_standard(self, name: str) -> bool:
        """Whether the C library has a function of this name."""
        library = self.project.library("c", "libc.c")
        return library is not None and name in library.symbols[0].definition.members

    def _undeclared(self, viewer: SourceUnit, name: str, prefix: str) -> Value:
        """C lets a function be called, and a struct be pointed to, that nothing has declared."""
        if viewer.external or prefix == marks.NAMESPACE:
            return External(name)
        found = [it for it in self.defined(viewer, marks.DEFINED + name) if not self.namespace_of(it)]
        if prefix == marks.TAG:
            return self._class(viewer, [it for it in found if it.definition.kind in CLASS_KINDS]) or External(name)
        found = [it for it in found if it.definition.kind not in CLASS_KINDS and prefix != marks.SCOPE]
        if found and (marks.is_plain_c(viewer.path) or is_header(viewer.path)):
            meaning = self._meaning(viewer, found) or UNKNOWN
            # A macro may have declared that variable, but the name may as well be a field's that is passed to one.
            return meaning if isinstance(meaning, Function) else union([meaning, UNKNOWN])
        known = found or (self.project.publishers(name) and not self.is_standard(name))
        return UNKNOWN if known else External(name)

    def defined(
        self, viewer: SourceUnit, key: str, narrow: Callable[[Sequence[Symbol]], Sequence[Symbol]] | None = None
    ) -> list[Symbol]:
        """All the definitions under a key that a file could link to. `narrow` may drop those that are not wanted."""

        def published() -> Sequence[Symbol]:
            units = map(self.project.unit, self.project.publishers(key))
            return [symbol for unit in units for symbol in self.offered_by(unit, key)]

        sight, found = self.sight(viewer), self.offered_by(viewer, key)
        for path in sight.sources:
            found += self.offered_by(self.project.unit(path), key)
        anywhere: Sequence[Symbol] = self.memoize(("defined", key), published, ())
        if narrow:
            found, anywhere = list(narrow(found)), narrow(anywhere)
        for symbol in anywhere:
            path = symbol.unit.path
            linkable = not symbol.definition.flags & marks.INTERNAL or path in sight.paths
            if linkable and path != viewer.path and path not in sight.sources:
                found.append(symbol)
        return found

    # Namespaces.

    def viewer_of(self, package: Package) -> SourceUnit | None:
        if package.origin.startswith("/"):
            return self.project.library("cpp", "std.hpp")
        return self.project.unit(package.origin)

    def package_member(self, package: Package, name: str) -> Value | None:
        viewer, prefix = self.viewer_of(package), marks.NAMESPACE * name.startswith(marks.NAMESPACE)
        if viewer is None:
            return None
        name = name.removeprefix(prefix)
        found = self.declared_in(viewer, [package.name], name, prefix)
        if found is None and package.name.partition("::")[0] == "std":
            return External(name)
        found = found or self._in_namespaces(viewer, [package.name], self.within_reach(viewer, name), prefix)
        return found or (UNKNOWN if package.name else self._undeclared(viewer, name, marks.UNEXPANDED))

    def declared_in(self, viewer: SourceUnit, namespaces: list[str], name: str, prefix: str = "") -> Value | None:
        symbols = [*self.visible(viewer, name), *self._standard(viewer, name)]
        return self._in_namespaces(viewer, namespaces, symbols, prefix)

    def _in_namespaces(
        self, viewer: SourceUnit, names: list[str], symbols: Sequence[Symbol], prefix: str
    ) -> Value | None:
        kinds = _KINDS.get(prefix)

        def of_right_kind() -> list[Symbol]:
            return [
                it for it in symbols if it.definition.kind != "macro" and (not kinds or it.definition.kind in kinds)
            ]

        def inside() -> list[Symbol]:
            likely = shortlist(
                self.project,
                ("namespaces", *named),
                named,
                lambda symbol: names_shape([self.namespace_of(symbol)]),
                lambda: names_shape(names),
            )
            return [symbol for symbol in likely if self.namespace_of(symbol) in names]

        named = self._once(("kind", prefix), symbols, of_right_kind)
        if named and prefix != marks.NAMESPACE:
            directives = self._directives(viewer)
            for name in names:
                names += [each for each in directives.get(name, ()) if each not in names]
        return self._meaning(viewer, self._once(("inside", *names), named, inside))

    def _directives(self, viewer: SourceUnit) -> dict[str, list[str]]:
        """For each namespace, those that `using namespace` opens in it."""

        def compute() -> dict[str, list[str]]:
            opened: dict[str, list[str]] = {}
            for directive in self.visible(viewer, marks.DIRECTIVES):
                if isinstance(package := self.symbol_value(directive), Package):
                    opened.setdefault(self.namespace_of(directive), []).append(package.name)
            return opened

        nothing: dict[str, list[str]] = {}
        return self.memoize(("directives", viewer), compute, nothing)

    def _meaning(self, viewer: SourceUnit, symbols: Sequence[Symbol]) -> Value | None:
        """What the declarations that one scope has of a name come to."""
        if not symbols:
            return None
        if len(symbols) == 1 and symbols[0].definition.kind not in _INDIRECT:
            it = symbols[0].definition
            if it.kind not in CLASS_KINDS or not it.flags & marks.DECLARED:
                return self.symbol_value(symbols[0])
        if len(symbols) > MAX_LINEAR_SCAN and (
            overloads := self._once("overloads", symbols, lambda: self._as_overloads(symbols))
        ):
            return overloads
        for symbol in symbols:
            if symbol.definition.kind == "namespace":
                return Package(self._inside(symbol), viewer.path)
        if len({it.definition.kind for it in symbols} - {marks.PROTOTYPE}) > 1:
            symbols = self.compiled(symbols, viewer, "")
        # Any other name hides a struct's.
        others = [it for it in symbols if it.definition.kind not in CLASS_KINDS]
        if not others:
            return self._class(viewer, symbols)
        values = {symbol: self.symbol_value(symbol) for symbol in others}
        if functions := [value for value in values.values() if isinstance(value, Function)]:
            return merged(functions)
        chosen = preferred(self.compiled(others, viewer, ""), lambda it: not it.definition.flags & marks.DECLARED)
        value = values[chosen[0]]
        if isinstance(value, Package):
            return Package(value.name, viewer.path)
        return value if len(chosen) == len(others) or chosen[0].unit is viewer or len(chosen) == 1 else UNKNOWN

    def _as_overloads(self, symbols: Sequence[Symbol]) -> Value | None:
        """The function that the symbols declare, if they declare nothing else. It is the same from every file."""
        if not {symbol.definition.kind for symbol in symbols} <= {"function", marks.PROTOTYPE}:
            return None
        functions = [value for value in map(self.symbol_value, symbols) if isinstance(value, Function)]
        return merged(functions) if functions else None

    def _class(self, viewer: SourceUnit, symbols: Sequence[Symbol]) -> Value | None:
        """A class, which for a forward declaration is defined somewhere else."""
        found: Sequence[Symbol] = [it for it in symbols if not it.definition.flags & marks.DECLARED]
        if symbols and not found:
            name, namespace = symbols[0].definition.name, self.namespace_of(symbols[0])
            keys = [marks.DEFINED + name, f"{marks.DEFINED}{namespace.rpartition('::')[2]}::{name}"]
            found = [it for key in keys for it in self.defined(viewer, key) if it.definition.kind in CLASS_KINDS]
            found = [it for it in found if self.namespace_of(it) == namespace and not self.class_of(it)]
            found = preferred(found, lambda it: symbols[0].unit.path in self.sight(it.unit).paths)
            if not found:
                return Type(External(name))
        found = preferred(self.compiled(found, viewer, ""), lambda it: it.unit is viewer)
        found = nearest(viewer.path, on_this_platform(viewer.path, found, path_of), path_of)
        found = list({symbol.unit: symbol for symbol in reversed(found)}.values())
        return union([self.symbol_value(symbol) for symbol in found]) if found else None

    def declared_member(self, holder: Symbol, name: str) -> Value | None:
        found = super().declared_member(holder, name)
        if isinstance(found, Type) and isinstance(found.of, Instance) and name != marks.QUALIFIER:
            return self._nested(holder, found.of.symbol)
        return found

    def merge_declarations(self, values: Sequence[Value]) -> Value:
        functions = [value for value in values if isinstance(value, Function)]
        types = [it for it in values if isinstance(it, Type) and isinstance(it.of, Instance)]
        return merged(functions) if functions else types[-1] if len(types) == len(values) else values[0]

    def _nested(self, holder: Symbol, class_: Symbol) -> Value:
        """A class that another declares, and that may be defined outside it."""
        if not class_.definition.flags & marks.DECLARED:
            return Type(Instance(class_))
        key = f"{marks.DEFINED}{holder.definition.name}::{class_.definition.name}"
        owners = {symbol: self.class_of(symbol) for symbol in self.defined(holder.unit, key)}
        found = [symbol for symbol, owner in owners.items() if owner and owner.symbol is holder]
        return union([self.symbol_value(it) for it in on_this_platform("", found, path_of)]) if found else UNKNOWN


def path_of(symbol: Symbol) -> str:
    return symbol.unit.path


def _is_global(symbol: Symbol) -> bool:
    """Whether a definition is outside every class and namespace."""
    return symbol.definition.parent == 0 and not symbol.definition.flags & marks.QUALIFIED


def _joined(outer: str, inner: str) -> str:
    return f"{outer}::{inner}" if outer and inner else outer or inner
