"""Builds Rust's module tree, and looks up names in modules, other crates and the prelude.

A key is a name with a suffix for its namespace, such as `len()` for a function. An entry is an expression that a
definition stores under a key. A glob is an import such as `use module::*`. A stub is a file of declarations that ships
with graphmind and describes the standard library or a common crate.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Sequence

from graphmind.languages.rust.resolve.cargo import Cargo, Crate, evaluate_cfg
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
# Passing this key to `glob_sources` finds the globs that import from external crates.
EXTERNAL_GLOBS = "#foreign"

_STUB_FILES = ("core.rs", "iter.rs", "collections.rs", "pointers.rs", "text.rs", "system.rs", "crates.rs")
# Items can be declared in a module or in a block.
_ITEM_SCOPE_KINDS = (keys.BLOCK, *SCOPE_KINDS)
_STANDARD_CRATES = ("std", "core", "alloc")
# A file directly in one of these folders is the root of its own crate.
_ROOT_FOLDERS = ("tests", "examples", "benches", "bin")
# The walk up the module tree stops here, far deeper than any real crate.
_MAX_NESTING = 64


class ModuleRules(Evaluator):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.cargo = Cargo(project)

    # The module tree.

    def module_declaration(self, unit: SourceUnit) -> Symbol | None:
        """Returns the `mod` item that declares a file. Without one, the file's path suggests the parent module."""

        def find() -> Symbol | None:
            for key in (keys.MODULES, keys.OTHER_MODULES):
                for item in self.published_values(key + unit.path):
                    if isinstance(item, Variable):
                        module = self.type_of(item.symbol)
                        if isinstance(module, Module) and module.symbol.unit is unit:
                            return item.symbol
            return self._likely_parent(unit)

        return None if unit.external else self.memoize(("declaration", unit), find, None)

    def _likely_parent(self, unit: SourceUnit) -> Symbol | None:
        folder, file = posixpath.split(unit.path)
        folder = posixpath.dirname(folder) if file == "mod.rs" else folder
        crate = self.cargo.crate(unit.folder)
        if file in ("lib.rs", "main.rs", "build.rs") or unit.path == crate.library_path:
            return None
        if posixpath.basename(folder) in _ROOT_FOLDERS:
            return None
        for path in (join(folder, "mod.rs"), f"{folder}.rs", join(folder, "lib.rs"), join(folder, "main.rs")):
            if module := self.module_at(path):
                return module.symbol
        return None

    def enclosing_definitions(self, symbol: Symbol) -> tuple[Symbol, ...]:
        """Returns a definition and every definition that encloses it, across files, up to the crate's root."""

        def climb() -> tuple[Symbol, ...]:
            chain = [symbol]
            while len(chain) < _MAX_NESTING:
                outer = self.parent(chain[-1]) or self.module_declaration(chain[-1].unit)
                if outer is None or outer in chain:
                    break
                chain.append(outer)
            return tuple(chain)

        return self.memoize(("enclosing", symbol), climb, (symbol,))

    def enclosing_modules(self, symbol: Symbol) -> list[Symbol]:
        return [
            enclosing for enclosing in self.enclosing_definitions(symbol) if enclosing.definition.kind in SCOPE_KINDS
        ]

    def lexical_scopes(self, symbol: Symbol) -> Iterator[Symbol]:
        """Yields a definition and the enclosing scopes whose names it can use, ending with its module."""
        current: Symbol | None = symbol
        while current is not None:
            yield current
            current = None if current.definition.kind in SCOPE_KINDS else self.parent(current)

    def evaluate_module(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves `mod name;` to a file.

        Each line of `text` lists the candidate paths in one folder, separated by tabs.
        """
        for rank, paths in enumerate(text.split("\n")):
            # A second line lists paths in the file's own folder. Only a crate root or a file named by `#[path]` keeps
            # its submodules there, so the line is skipped if an ordinary `mod` item loads this file.
            if rank == 0 or not self.project.publishers(keys.MODULES + unit.path):
                for path in paths.split("\t"):
                    if module := self.module_at(path):
                        return module
        return UNKNOWN

    def evaluate_path_root(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves the start of a path: `::`, `self`, `crate` or `super`."""
        scope = self.scope_of(unit, exprs[0])
        if text == "::":
            return Package("::", unit.path)
        if text == "self":
            return Module(list(self.lexical_scopes(scope))[-1])
        modules = self.enclosing_modules(scope)
        if text == "crate":
            return Module(modules[-1])
        return Module(modules[1]) if len(modules) > 1 else UNKNOWN

    def scope_of(self, unit: SourceUnit, expr: Expr) -> Symbol:
        """Returns the definition that a reference expression points to. The walker passes scopes in this form."""
        return self.symbol(unit, unit.expressions[expr][1])

    # Conditional compilation.

    def entries(self, owner: Symbol, key: str) -> Sequence[Expr]:
        """Returns the expressions that a definition stores under a key.

        The lookup is recorded, so that the answer is computed again when the file changes that key.
        """
        self.consult(owner.unit, key)
        return owner.definition.members.get(key, ())

    def cfg_conditions(self, symbol: Symbol) -> str:
        return "".join([symbol.unit.expressions[expr][3] for expr in self.entries(symbol, keys.CONDITION)])

    def is_cfg_true(self, unit: SourceUnit, condition: str) -> bool:
        return not condition or evaluate_cfg(condition, self.crate_of(unit).cfg_options)

    def is_built(self, symbol: Symbol) -> bool:
        """Returns whether the default build compiles a definition."""
        return all(
            self.is_cfg_true(enclosing.unit, self.cfg_conditions(enclosing))
            for enclosing in self.enclosing_definitions(symbol)
        )

    def crate_of(self, unit: SourceUnit) -> Crate:
        return self.cargo.crate(unit.folder)

    def evaluate_conditional(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Evaluates an entry that is under a `cfg` condition. The condition is read by `is_built_entry`."""
        return self.resolve_reference(unit, exprs[0])

    def evaluate_alias_name(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return Sentinel(text)

    # Names.

    def declared_in_scope(self, scope: Symbol, key: str, *, private: bool = True) -> Value | None:
        """Returns what a module or a block itself declares or imports under a key."""
        unit = scope.unit
        exprs = self.visible_entries(scope, key, private=private)
        entries = [(expr, value) for expr in exprs if (value := self.resolve_reference(unit, expr)) is not NEVER]
        if len(entries) <= 1:
            return entries[0][1] if entries else None
        if all(isinstance(value, Function) for _, value in entries):
            return merged([value for _, value in entries])  # Each call later picks one of the functions.
        built = [value for expr, value in entries if self.is_built_entry(unit, expr)] or [value for _, value in entries]
        # An import from another crate is declared in every namespace, although it probably exists in only one. So a
        # definition in the workspace takes precedence.
        in_workspace = [value for value in built if value is not UNKNOWN and not isinstance(value, External | Package)]
        return union(in_workspace or built)

    def visible_entries(self, scope: Symbol, key: str, *, private: bool) -> list[Expr]:
        return [*self.entries(scope, key), *(self.entries(scope, keys.PRIVATE + key) if private else ())]

    def is_built_entry(self, unit: SourceUnit, expr: Expr) -> bool:
        """Returns whether the default build satisfies an entry's `cfg` condition, if it has one."""
        expression = unit.expressions[expr]
        return expression[0] != Op.SPECIAL or expression[1] != "conditional" or self.is_cfg_true(unit, expression[3])

    def glob_sources(self, scope: Symbol, key: str) -> Iterator[tuple[Value, bool]]:
        """Yields each module, enum or crate from which a scope's globs may import a key, nearest first.

        Each source is paired with whether the scope can see its private names.
        """
        raise NotImplementedError

    def scope_member(self, scope: Symbol, name: str) -> Value | None:
        if (value := self.declared_in_scope(scope, name)) is not None:
            return value
        for source, private in self.glob_sources(scope, name):
            if isinstance(source, Module):
                value = self.declared_in_scope(source.symbol, name, private=private)
            elif isinstance(source, Type) and isinstance(source.of, Instance):
                value = self.declared_member(source.of.symbol, name)
            elif isinstance(source, Package) and name[:1].isupper():
                value = self.builtin(name)
            if value is not None:
                return value
        return None

    def module_member(self, module: Symbol, name: str) -> Value | None:
        if name == "super":
            modules = self.enclosing_modules(module)
            return Module(modules[1]) if len(modules) > 1 else None
        member = self.scope_member(module, name)
        if member is None and name.endswith(keys.MACRO):
            return self.find_macro(module.unit, name)
        return member

    def _has_external_glob(self, scope: Symbol) -> bool:
        return any(isinstance(source, External | Package) for source, _ in self.glob_sources(scope, EXTERNAL_GLOBS))

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        return self.memoize(("name", scope, name), lambda: self._look_up(scope, name), NEVER)

    def _look_up(self, scope: Symbol, name: str) -> Value:
        """Looks up a name in the enclosing blocks and module, then among crates, and then in the prelude."""
        scopes = [outer for outer in self.lexical_scopes(scope) if outer.definition.kind in _ITEM_SCOPE_KINDS]
        for enclosing in scopes:
            if (value := self.scope_member(enclosing, name)) is not None:
                return value
        unit = scope.unit
        bare_name = keys.strip_suffix(name)
        if unit.external:
            return STD if name == "std" else self.builtin(name) or External(bare_name)
        if name.endswith(keys.MACRO):
            return self.find_macro(unit, name) or External(bare_name)
        if value := self.find_crate(unit, name) or self._from_prelude(name):
            return value
        if value := self.resolve_at_call_sites(scope, name):
            return value
        may_be_external = (name == bare_name and bare_name[:1].islower()) or any(map(self._has_external_glob, scopes))
        return External(bare_name) if may_be_external else UNKNOWN

    def resolve_at_call_sites(self, scope: Symbol, name: str) -> Value | None:
        """Resolves a name in a macro's body at each invocation, and returns the result if it is always the same."""
        raise NotImplementedError

    def find_macro(self, unit: SourceUnit, name: str) -> Value | None:
        """Finds the nearest macro with a name: in this file, an enclosing module, this crate or a dependency.

        Ordinary scoping does not apply, because a macro is visible to all the code after its definition, and
        `#[macro_use]` makes it visible in other modules and crates.
        """
        published = self.published_values(keys.MACROS + keys.strip_suffix(name))
        macros = [value for value in published if isinstance(value, Function)]
        if not macros:
            return None
        crate = self.crate_of(unit)
        enclosing = self.enclosing_definitions(self.symbol(unit, 0))
        nearness_tests: tuple[Callable[[SourceUnit], bool], ...] = (
            lambda other: other is unit,
            lambda other: any(other is module.unit for module in enclosing),
            lambda other: self.enclosing_definitions(self.symbol(other, 0))[-1] is enclosing[-1],
            lambda other: self.crate_of(other).folder in (crate.folder, *crate.dependencies.values()),
        )
        for is_near in nearness_tests:
            if nearest := [macro for macro in macros if is_near(macro.symbols[0].unit)]:
                return merged(nearest)
        return None

    def evaluate_first_segment(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves the first segment of an import. Globs are tried last, because they may depend on this import."""
        scope = self.scope_of(unit, exprs[0])

        def find() -> Value:
            root = self.enclosing_modules(scope)[-1]
            scopes = list(self.lexical_scopes(scope))
            if not unit.external and self.crate_of(unit).is_edition_2015:
                scopes.insert(0, root)
            for enclosing in scopes:
                if enclosing.definition.kind in _ITEM_SCOPE_KINDS and (
                    value := self.declared_in_scope(enclosing, text)
                ):
                    return value
            return self.find_crate(unit, text) or self.resolve_name(scope, text)

        return self.memoize(("first segment", scope, text), find, NEVER)

    def evaluate_imported_member(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the item that an import names in one namespace, or `NEVER` if the item is not in that namespace."""
        source = self.resolve_reference(unit, exprs[0])
        member = self.resolve_path(source, text, self.symbol(unit, 0))
        return NEVER if member is None else member

    def evaluate_imported(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the first item that an import resolves to in any namespace."""
        values = (self.resolve_reference(unit, expr) for expr in exprs)
        return next((value for value in values if value is not NEVER and value is not UNKNOWN), NEVER)

    def resolve_path(self, owner: Value, key: str, scope: Symbol) -> Value | None:
        """Resolves the path `owner::name`."""
        raise NotImplementedError

    # Other crates.

    def find_crate(self, unit: SourceUnit, name: str) -> Value | None:
        """Returns the crate that a name refers to in a file, through `extern crate` or Cargo's dependencies."""
        if not name.isidentifier():
            return None
        root = self.enclosing_definitions(self.symbol(unit, 0))[-1]
        return self.declared_member(root, keys.EXTERN + name) or self._dependency(unit, name)

    def _dependency(self, unit: SourceUnit, name: str) -> Value | None:
        if name in _STANDARD_CRATES:
            return STD
        crate = self.crate_of(unit)
        if name in crate.dependencies:
            folder = crate.dependencies[name]
            if folder is not None and (dependency := self.cargo.crate(folder)).folder == folder:
                return self.module_at(dependency.library_path) or External(name)
            return External(name)
        return self.module_at(crate.library_path) if name == crate.name else None

    def evaluate_crate(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves `extern crate name;` or `use name;` to a crate or a macro."""
        if text.endswith(keys.MACRO):
            return self.find_macro(unit, text) or NEVER
        if not text.isidentifier():
            return NEVER
        root = self.enclosing_definitions(self.symbol(unit, 0))[-1]
        if self.crate_of(unit).is_edition_2015 and root.unit is not unit:
            in_root = self.declared_in_scope(root, text)
        else:
            in_root = None
        return self._dependency(unit, text) or in_root or NEVER

    def package_member(self, package: Package, name: str) -> Value | None:
        """Resolves a path segment after a leading `::` or inside the standard library."""
        bare_name = keys.strip_suffix(name)
        if package.name == "::":
            unit = self.project.unit(package.origin)
            assert unit is not None
            root = Module(self.enclosing_definitions(self.symbol(unit, 0))[-1])
            member = self.find_member(root, name) if self.crate_of(unit).is_edition_2015 else None
            return member or self.find_crate(unit, name) or External(bare_name)
        # The stubs declare most items at the top level. They use a module only where two items share a name.
        module = self.builtin(package.name.rpartition("::")[2])
        if isinstance(module, Module) and (member := self.declared_in_scope(module.symbol, name)):
            return member
        if name == bare_name and bare_name[:1].islower():
            return Package(f"{package.name}::{bare_name}")
        return self.builtin(name) or External(f"{package.name}::{bare_name}")

    def stub_units(self) -> list[SourceUnit]:
        return [unit for name in _STUB_FILES if (unit := self.project.library("rust", name))]

    def builtin(self, name: str) -> Value | None:
        def find() -> Value | None:
            return next(
                filter(None, (self.declared_in_scope(unit.symbols[0], name) for unit in self.stub_units())), None
            )

        return self.memoize(("std", name), find, None)

    def _from_prelude(self, name: str) -> Value | None:
        prelude = self.builtin("prelude")
        assert isinstance(prelude, Module)
        bare_name = keys.strip_suffix(name)
        return (self.builtin(name) or External(bare_name)) if self.entries(prelude.symbol, bare_name) else None
