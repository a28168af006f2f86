"""Which file a PHP name comes from: by its full name and, between namesakes, by Composer and `require`."""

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

MAX_INCLUDED = 100


class _Autoload(msgspec.Struct, rename="kebab"):
    psr_4: dict[str, str | list[str]] | list[Any] = {}
    classmap: list[str] = []
    files: list[str] = []


class Loading(Evaluator):
    prelude = ("php", "core.php")

    def import_module(self, unit: SourceUnit, written: str) -> Value:
        for key in written.split():
            if found := self._own(unit, key) or self.published_values(key):
                return found[0] if len(found) == 1 else self._loaded(unit, key, found)
        return self.builtin(written.rpartition(" ")[2]) or External(written)

    def _own(self, unit: SourceUnit, key: str) -> tuple[Value, ...]:
        """What the file's own clone defines, where several define a name."""
        paths = self.project.publishers(key)
        if len(paths) < 2 or unit.external or not (clone := clone_root(self.project, unit.folder, "composer.json")):
            return ()

        def collect() -> tuple[Value, ...]:
            units = filter(None, map(self.project.unit, paths_in_clone(clone, paths)))
            return tuple([self.resolve_reference(each, expr) for each in units for expr in each.published(key)])

        return self.memoize(("own", clone, key), collect, ())

    def _loaded(self, unit: SourceUnit, key: str, namesakes: Sequence[Value]) -> Value:
        """The namesake that this file would run with, or all that it might."""
        places = [(symbol.unit.path, value) for value in namesakes if (symbol := symbol_of(value))]
        for path in self._included(unit):
            if found := [value for place, value in places if place == path]:
                return self.merge_declarations(found)
        for folder in folder_and_parents(unit.folder):
            if found := [value for place, value in places if self._autoloads(folder, key, place)]:
                return union(found)
        return union(namesakes)

    def merge_declarations(self, values: Sequence[Value]) -> Value:
        return super().merge_declarations(values) if all(isinstance(it, Function) for it in values) else union(values)

    def _included(self, unit: SourceUnit) -> list[str]:
        """The file and all that it includes, nearest first."""

        def collect() -> list[str]:
            units = [unit]
            for each in units:
                self.consult(each, "include")
                for expr in self.symbol(each, 0).definition.members.get("include", ()):
                    file = self.resolve_reference(each, expr)
                    if isinstance(file, Module) and file.symbol.unit not in units and len(units) < MAX_INCLUDED:
                        units.append(file.symbol.unit)
            return [each.path for each in units]

        return self.memoize(("included", unit), collect, [])

    def evaluate_file(self, unit: SourceUnit, exprs: Sequence[Expr], path: str) -> Value:
        # The include path is not known, but it nearly always holds a folder above the including file.
        folders = [unit.folder] if path.startswith(".") else folder_and_parents(unit.folder)
        return next(filter(None, (self.module_at(join(folder, path)) for folder in folders)), EXTERNAL)

    def _autoloads(self, folder: str, key: str, path: str) -> bool:
        """Whether the composer.json in a folder would load this file for this name."""
        for section in self.memoize(("composer", folder), lambda: self._manifest(folder), list[_Autoload]()):
            listed = [join(folder, each) for each in (*section.files, *section.classmap)]
            if any(f"{path}/".startswith(f"{each}/") for each in listed):
                return True
            for prefix, roots in section.psr_4.items() if isinstance(section.psr_4, dict) else ():
                rest = key.removeprefix(prefix.lower()).replace("\\", "/") + ".php"
                wanted = [join(folder, root, rest).lower() for root in ([roots] if isinstance(roots, str) else roots)]
                if key.startswith(prefix.lower()) and path.lower() in wanted:
                    return True
        return False

    def _manifest(self, folder: str) -> list[_Autoload]:
        manifest, sections = self.project.manifest(join(folder, "composer.json")), []
        for key in ("autoload", "autoload-dev"):
            with suppress(msgspec.ValidationError):
                sections.append(msgspec.convert(manifest.get(key), _Autoload))
        return sections


def symbol_of(value: Value) -> Symbol | None:
    match value:
        case Function():
            return value.symbols[0]
        case Variable():
            return value.symbol
        case Type(of=Instance() as instance):
            return instance.symbol
    return None
