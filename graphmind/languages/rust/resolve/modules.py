"""Rust's module tree, and what a name means in it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from graphmind.languages.rust.resolve.cargo import Cargo, Crate, holds
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.project import Project, join
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    NEVER,
    UNKNOWN,
    External,
    Function,
    Instance,
    Module,
    Package,
    Sentinel,
    Type,
    Value,
    Variable,
    merged,
    union,
)
from graphmind.syntax.facts import SCOPE_KINDS, Expr, Op

STD = Package("std")
# The key by which `globbed` finds the globs of other crates.
FOREIGN_GLOBS = "#foreign"

_LIBRARY = ("core.rs", "iter.rs", "collections.rs", "pointers.rs", "text.rs", "system.rs", "crates.rs")
_STANDARD_CRATES = ("std", "core", "alloc")
_ROOT_FOLDERS = ("tests", "examples", "benches", "bin")
_MAX_NESTING = 64


class Modules(Evaluator):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.cargo = Cargo(project)

    # The tree.

    def declaration(self, unit: SourceUnit) -> Symbol | None:
        """The `mod` item that makes a file a module; failing that, the module that its place suggests."""

        def find() -> Symbol | None:
            for key in (keys.MODULES, keys.OTHER_MODULES):
                for each in self.published_values(key + unit.path):
                    leads = self.type_of(each.symbol) if isinstance(each, Variable) else None
                    if isinstance(leads, Module) and leads.symbol.unit is unit:
                        assert isinstance(each, Variable)
                        return each.symbol
            return self._likely_parent(unit)

        return None if unit.external else self.memoize(("declaration", unit), find, None)

    def _likely_parent(self, unit: SourceUnit) -> Symbol | None:
        folder, file = posixpath.split(unit.path)
        folder = posixpath.dirname(folder) if file == "mod.rs" else folder
        crate = self.cargo.crate(unit.folder)
        if file in ("lib.rs", "main.rs", "build.rs") or unit.path == crate.library:
            return None
        if posixpath.basename(folder) in _ROOT_FOLDERS:
            return None
        for path in (join(folder, "mod.rs"), f"{folder}.rs", join(folder, "lib.rs"), join(folder, "main.rs")):
            if module := self.module_at(path):
                return module.symbol
        return None

    def surroundings(self, symbol: Symbol) -> tuple[Symbol, ...]:
        """A definition and all around it, up to the root of its crate."""

        def climb() -> tuple[Symbol, ...]:
            found = [symbol]
            while len(found) < _MAX_NESTING:
                outer = self.parent(found[-1]) or self.declaration(found[-1].unit)
                if outer is None or outer in found:
                    break
                found.append(outer)
            return tuple(found)

        return self.memoize(("surroundings", symbol), climb, (symbol,))

    def modules_around(self, symbol: Symbol) -> list[Symbol]:
        return [each for each in self.surroundings(symbol) if each.definition.kind in SCOPE_KINDS]

    def scopes(self, symbol: Symbol) -> Iterator[Symbol]:
        """A definition and those around it whose names it sees, which end with its module."""
        current: Symbol | None = symbol
        while current is not None:
            yield current
            current = None if current.definition.kind in SCOPE_KINDS else self.parent(current)

    def evaluate_module(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        for rank, places in enumerate(text.split("\n")):
            # Only a crate's root, or a file named by `#[path]`, keeps its modules beside it.
            if rank == 0 or not self.project.publishers(keys.MODULES + unit.path):
                for place in places.split("\t"):
                    if module := self.module_at(place):
                        return module
        return UNKNOWN

    def evaluate_anchor(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        scope = self.scope_of(unit, exprs[0])
        if text == "::":
            return Package("::", unit.path)
        if text == "self":
            return Module(list(self.scopes(scope))[-1])
        modules = self.modules_around(scope)
        if text == "crate":
            return Module(modules[-1])
        return Module(modules[1]) if len(modules) > 1 else UNKNOWN

    def scope_of(self, unit: SourceUnit, expr: Expr) -> Symbol:
        return self.symbol(unit, unit.expressions[expr][1])

    # Builds.

    def entries(self, holder: Symbol, key: str) -> Sequence[Expr]:
        self.consult(holder.unit, key)
        return holder.definition.members.get(key, ())

    def conditions(self, symbol: Symbol) -> str:
        return "".join([symbol.unit.expressions[expr][3] for expr in self.entries(symbol, keys.CONDITION)])

    def is_true(self, unit: SourceUnit, condition: str) -> bool:
        return not condition or holds(condition, self.crate_of(unit).settings)

    def is_built(self, symbol: Symbol) -> bool:
        return all(self.is_true(each.unit, self.conditions(each)) for each in self.surroundings(symbol))

    def crate_of(self, unit: SourceUnit) -> Crate:
        return self.cargo.crate(unit.folder)

    def evaluate_when(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return self.resolve_reference(unit, exprs[0])

    def evaluate_word(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return Sentinel(text)

    # Names.

    def declared(self, scope: Symbol, key: str, *, private: bool = True) -> Value | None:
        """What a module or block itself declares or imports under a name."""
        unit = scope.unit
        exprs = self.visible_entries(scope, key, private=private)
        found = [(expr, value) for expr in exprs if (value := self.resolve_reference(unit, expr)) is not NEVER]
        if len(found) <= 1:
            return found[0][1] if found else None
        if all(isinstance(value, Function) for _, value in found):
            return merged([value for _, value in found])  # The call picks among them.
        built = [value for expr, value in found if self.is_built_entry(unit, expr)] or [value for _, value in found]
        # An import from outside is offered in every namespace, though it is most likely in one.
        sure = [value for value in built if value is not UNKNOWN and not isinstance(value, External | Package)]
        return union(sure or built)

    def visible_entries(self, scope: Symbol, key: str, *, private: bool) -> list[Expr]:
        return [*self.entries(scope, key), *(self.entries(scope, keys.PRIVATE + key) if private else ())]

    def is_built_entry(self, unit: SourceUnit, expr: Expr) -> bool:
        it = unit.expressions[expr]
        return it[0] != Op.SPECIAL or it[1] != "when" or self.is_true(unit, it[3])

    def globbed(self, scope: Symbol, key: str) -> Iterator[tuple[Value, bool]]:
        """What a scope's globs lead to that may have a key, nearest first, and whether its private names come too."""
        raise NotImplementedError

    def scope_member(self, scope: Symbol, name: str) -> Value | None:
        if (found := self.declared(scope, name)) is not None:
            return found
        for source, private in self.globbed(scope, name):
            if isinstance(source, Module):
                found = self.declared(source.symbol, name, private=private)
            elif isinstance(source, Type) and isinstance(source.of, Instance):
                found = self.declared_member(source.of.symbol, name)
            elif isinstance(source, Package) and name[:1].isupper():
                found = self.builtin(name)
            if found is not None:
                return found
        return None

    def module_member(self, module: Symbol, name: str) -> Value | None:
        if name == "super":
            around = self.modules_around(module)
            return Module(around[1]) if len(around) > 1 else None
        found = self.scope_member(module, name)
        if found is None and name.endswith(keys.MACRO):
            return self.macro(module.unit, name)
        return found

    def _has_foreign_glob(self, scope: Symbol) -> bool:
        return any(isinstance(source, External | Package) for source, _ in self.globbed(scope, FOREIGN_GLOBS))

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        return self.memoize(("name", scope, name), lambda: self._look_up(scope, name), NEVER)

    def _look_up(self, scope: Symbol, name: str) -> Value:
        scopes = [each for each in self.scopes(scope) if each.definition.kind in (keys.BLOCK, *SCOPE_KINDS)]
        for each in scopes:
            if (found := self.scope_member(each, name)) is not None:
                return found
        unit, word = scope.unit, keys.bare(name)
        if unit.external:
            return STD if name == "std" else self.builtin(name) or External(word)
        if name.endswith(keys.MACRO):
            return self.macro(unit, name) or External(word)
        if found := self.extern(unit, name) or self._from_prelude(name):
            return found
        if found := self.from_call_site(scope, name):
            return found
        outside = (name == word and word[:1].islower()) or any(map(self._has_foreign_glob, scopes))
        return External(word) if outside else UNKNOWN

    def from_call_site(self, scope: Symbol, name: str) -> Value | None:
        """What a name in a macro's body means, if only the places that use the macro know it."""
        raise NotImplementedError

    def macro(self, unit: SourceUnit, name: str) -> Value | None:
        """A macro is seen from all the code after it, and `#[macro_use]` carries it across modules and crates."""
        found = [each for each in self.published_values(keys.MACROS + keys.bare(name)) if isinstance(each, Function)]
        if not found:
            return None
        crate, around = self.crate_of(unit), self.surroundings(self.symbol(unit, 0))
        tests = (
            lambda other: other is unit,
            lambda other: any(other is each.unit for each in around),
            lambda other: self.surroundings(self.symbol(other, 0))[-1] is around[-1],
            lambda other: self.crate_of(other).folder in (crate.folder, *crate.dependencies.values()),
        )
        for test in tests:
            if near := [each for each in found if test(each.symbols[0].unit)]:  # type: ignore[no-untyped-call]
                return merged(near)
        return None

    def evaluate_first(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """The first name of an import. Globs come last here, since they may depend on this very import."""
        scope = self.scope_of(unit, exprs[0])

        def find() -> Value:
            root = self.modules_around(scope)[-1]
            for each in [root] * (not unit.external and self.crate_of(unit).old_paths) + [*self.scopes(scope)]:
                if each.definition.kind in (keys.BLOCK, *SCOPE_KINDS) and (found := self.declared(each, text)):
                    return found
            return self.extern(unit, text) or self.resolve_name(scope, text)

        return self.memoize(("first", scope, text), find, NEVER)

    def evaluate_used(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """What an import brings into one namespace, which is often nothing."""
        source = self.resolve_reference(unit, exprs[0])
        found = self.select(source, text, self.symbol(unit, 0))
        return NEVER if found is None else found

    def evaluate_imported(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        values = (self.resolve_reference(unit, expr) for expr in exprs)
        return next((value for value in values if value is not NEVER and value is not UNKNOWN), NEVER)

    def select(self, owner: Value, key: str, scope: Symbol) -> Value | None:
        """What `owner::name` means."""
        raise NotImplementedError

    # Other crates.

    def extern(self, unit: SourceUnit, name: str) -> Value | None:
        """A crate that a file may name."""
        if not name.isidentifier():
            return None
        root = self.surroundings(self.symbol(unit, 0))[-1]
        return self.declared_member(root, keys.EXTERN + name) or self._dependency(unit, name)

    def _dependency(self, unit: SourceUnit, name: str) -> Value | None:
        if name in _STANDARD_CRATES:
            return STD
        crate = self.crate_of(unit)
        if name in crate.dependencies:
            folder = crate.dependencies[name]
            other = None if folder is None else self.cargo.crate(folder)
            return (self.module_at(other.library) if other and other.folder == folder else None) or External(name)
        return self.module_at(crate.library) if name == crate.name else None

    def evaluate_crate(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        if text.endswith(keys.MACRO):
            return self.macro(unit, text) or NEVER
        if not text.isidentifier():
            return NEVER
        root = self.surroundings(self.symbol(unit, 0))[-1]
        above = self.declared(root, text) if self.crate_of(unit).old_paths and root.unit is not unit else None
        return self._dependency(unit, text) or above or NEVER

    def package_member(self, package: Package, name: str) -> Value | None:
        word = keys.bare(name)
        if package.name == "::":
            unit = self.project.unit(package.origin)
            assert unit is not None
            root = Module(self.surroundings(self.symbol(unit, 0))[-1])
            found = self.find_member(root, name) if self.crate_of(unit).old_paths else None
            return found or self.extern(unit, name) or External(word)
        # The standard library is described without its modules, but for the names that two of them share.
        module = self.builtin(package.name.rpartition("::")[2])
        if found := (isinstance(module, Module) and self.declared(module.symbol, name)) or None:
            return found
        if name == word and word[:1].islower():
            return Package(f"{package.name}::{word}")
        return self.builtin(name) or External(f"{package.name}::{word}")

    def libraries(self) -> list[SourceUnit]:
        return [unit for name in _LIBRARY if (unit := self.project.library("rust", name))]

    def builtin(self, name: str) -> Value | None:
        def find() -> Value | None:
            return next(filter(None, (self.declared(unit.symbols[0], name) for unit in self.libraries())), None)

        return self.memoize(("std", name), find, None)

    def _from_prelude(self, name: str) -> Value | None:
        prelude = self.builtin("prelude")
        assert isinstance(prelude, Module)
        word = keys.bare(name)
        return (self.builtin(name) or External(word)) if self.entries(prelude.symbol, word) else None
