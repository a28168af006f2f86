"""Finds the definition of a fully qualified PHP name.

If several files define the name, `include` statements and Composer's autoload settings choose the definition.

A clone is one of several checked-out projects that a workspace may hold side by side.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.project import folder_and_parents, join
from graphmind.resolve.sibling_clones import clone_root, paths_in_clone
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import EXTERNAL, External, Function, Instance, Module, Type, Value, Variable, union
from graphmind.syntax.facts import Expr

# The search through `include` and `require` stops at this many files, because the including file has to be resolved
# again whenever one of the searched files changes.
_MAX_INCLUDED_FILES = 100


class _Autoload(msgspec.Struct, rename="kebab"):
    """This is the `autoload` or `autoload-dev` section of a composer.json file."""

    psr_4: dict[str, str | list[str]] | list[Any] = {}
    classmap: list[str] = []
    files: list[str] = []


class AutoloadRules(Evaluator):
    prelude = ("php", "core.php")

    def import_module(self, unit: SourceUnit, specifier: str) -> Value:
        """Resolves a name. `specifier` lists the fully qualified names to try, separated by spaces."""
        for key in specifier.split():
            if definitions := self._definitions_in_own_clone(unit, key) or self.published_values(key):
                return definitions[0] if len(definitions) == 1 else self._choose_definition(unit, key, definitions)
        return self.builtin(specifier.rpartition(" ")[2]) or External(specifier)

    def _definitions_in_own_clone(self, unit: SourceUnit, key: str) -> tuple[Value, ...]:
        """Returns the definitions of a name that are in the same clone as `unit`.

        The result is empty unless several files define the name.
        """
        paths = self.project.publishers(key)
        if len(paths) < 2 or unit.external or not (clone := clone_root(self.project, unit.folder, "composer.json")):
            return ()

        def collect() -> tuple[Value, ...]:
            units = filter(None, map(self.project.unit, paths_in_clone(clone, paths)))
            return tuple([self.resolve_reference(file, expr) for file in units for expr in file.published(key)])

        return self.memoize(("own", clone, key), collect, ())

    def _choose_definition(self, unit: SourceUnit, key: str, definitions: Sequence[Value]) -> Value:
        """Returns the definition that this file would load, or all the definitions that it might load."""
        paths_and_definitions = [(symbol.unit.path, value) for value in definitions if (symbol := _symbol_of(value))]
        for path in self._included_paths(unit):
            if matches := [value for defined_in, value in paths_and_definitions if defined_in == path]:
                return self.merge_declarations(matches)
        for folder in folder_and_parents(unit.folder):
            if matches := [
                value for defined_in, value in paths_and_definitions if self._autoloads(folder, key, defined_in)
            ]:
                return union(matches)
        return union(definitions)

    def merge_declarations(self, values: Sequence[Value]) -> Value:
        if all(isinstance(value, Function) for value in values):
            return super().merge_declarations(values)
        return union(values)

    def _included_paths(self, unit: SourceUnit) -> list[str]:
        """Returns a file's own path and then the paths of the files that it includes, direct includes first."""

        def collect() -> list[str]:
            units = [unit]
            for current in units:
                self.consult(current, "include")
                for expr in self.symbol(current, 0).definition.members.get("include", ()):
                    file = self.resolve_reference(current, expr)
                    if isinstance(file, Module) and file.symbol.unit not in units and len(units) < _MAX_INCLUDED_FILES:
                        units.append(file.symbol.unit)
            return [current.path for current in units]

        return self.memoize(("included", unit), collect, [])

    def evaluate_included_file(self, unit: SourceUnit, exprs: Sequence[Expr], path: str) -> Value:
        """Resolves the path in an `include` or `require` to a file."""
        # The `include_path` setting is not known, but it nearly always lists a folder above the including file.
        folders = [unit.folder] if path.startswith(".") else folder_and_parents(unit.folder)
        return next(filter(None, (self.module_at(join(folder, path)) for folder in folders)), EXTERNAL)

    def _autoloads(self, folder: str, key: str, path: str) -> bool:
        """Returns whether the composer.json in `folder` would load the file at `path` to find the name `key`."""
        for section in self.memoize(("composer", folder), lambda: self._autoload_sections(folder), list[_Autoload]()):
            entries = [join(folder, entry) for entry in (*section.files, *section.classmap)]
            if any(f"{path}/".startswith(f"{entry}/") for entry in entries):
                return True
            if not isinstance(section.psr_4, dict):
                continue
            for prefix, roots in section.psr_4.items():
                relative_path = key.removeprefix(prefix.lower()).replace("\\", "/") + ".php"
                root_list = [roots] if isinstance(roots, str) else roots
                expected_paths = [join(folder, root, relative_path).lower() for root in root_list]
                if key.startswith(prefix.lower()) and path.lower() in expected_paths:
                    return True
        return False

    def _autoload_sections(self, folder: str) -> list[_Autoload]:
        manifest = self.project.manifest(join(folder, "composer.json"))
        sections = []
        for key in ("autoload", "autoload-dev"):
            with suppress(msgspec.ValidationError):
                sections.append(msgspec.convert(manifest.get(key), _Autoload))
        return sections


def _symbol_of(value: Value) -> Symbol | None:
    match value:
        case Function():
            return value.symbols[0]
        case Variable():
            return value.symbol
        case Type(of=Instance() as instance):
            return instance.symbol
    return None
