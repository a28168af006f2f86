"""How a Python import finds its file, with no interpreter to ask for `sys.path`."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Sequence

from pygtrie import StringTrie

from graphmind.resolve.candidates import memoize_if_many
from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.manifests import strings
from graphmind.resolve.project import folder_and_parents, join
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import UNKNOWN, External, Module, Package, Value, union
from graphmind.syntax.facts import Expr

_USUAL_ROOTS = ("", "src", "lib")


class Modules(Evaluator):
    prelude = ("python", "builtins.pyi")

    def import_module(self, unit: SourceUnit, written: str) -> Value:
        if unit.external:
            return self._outside(written)
        name = written.lstrip(".")
        if name == written:
            return self._absolute(unit.folder, name)
        folders = folder_and_parents(unit.folder)[len(written) - len(name) - 1 :]
        if not folders:
            return UNKNOWN
        path = join(folders[0], *name.split("."))
        return self._at(path, package=not name) or (Package(".", path) if self.project.is_folder(path) else UNKNOWN)

    def _at(self, path: str, *, package: bool = False) -> Module | None:
        files = [join(path, "__init__.py"), join(path, "__init__.pyi")]
        files += [] if package else [path + ".py", path + ".pyi"]
        return next(filter(None, (self.module_at(file) for file in files)), None)

    def _absolute(self, folder: str, name: str) -> Value:
        return self.memoize(("python module", folder, name), lambda: self._search(folder, name), UNKNOWN)

    def _search(self, folder: str, name: str) -> Value:
        parts = name.split(".")
        roots = self._roots(folder)
        if parts[0] in sys.stdlib_module_names:
            # Only the importer's own root can shadow the standard library, and not if it is itself a package.
            own = roots[0] if self._is_package(folder) or not folder else None
            return (own is not None and self._at(join(own, *parts))) or self._outside(name)
        for root in roots:
            if found := self._at(join(root, *parts)):
                return found
        mapped = self._package_folders().longest_prefix(name)
        if mapped and (found := self._at(join(mapped.value, *parts[mapped.key.count(".") + 1 :]))):
            return found
        if self._is_package("") and parts[0] == self.project.name and (found := self._at(join("", *parts[1:]))):
            return found
        # Another project of the same repository, installed beside this one.
        others = [
            posixpath.dirname(path) for it in (parts[0], parts[0] + ".py") for path in self.project.paths_named(it)
        ]
        others = [root for root in others if not any(map(self._is_package, folder_and_parents(root)))]
        installed = [root for root in others if self._is_source_root(root)]
        if modules := [found for root in installed if (found := self._at(join(root, *parts)))]:
            return union(modules)
        if len(parts) > 1 and (modules := [found for root in others if (found := self._at(join(root, *parts)))]):
            return union(modules)
        if any(self.project.is_folder(join(root, *parts)) for root in (*roots, *others)):
            return Package(name, folder)
        return self._outside(name)

    def _is_source_root(self, folder: str) -> bool:
        """Whether other projects import from a folder. Any other may just happen to hold a library's name."""
        manifests = (join(folder, name) for name in ("pyproject.toml", "setup.py", "setup.cfg"))
        return posixpath.basename(folder) in ("src", "lib", "python") or any(map(self.project.is_file, manifests))

    def _is_package(self, folder: str) -> bool:
        return self.project.is_file(join(folder, "__init__.py"))

    def _roots(self, folder: str) -> tuple[str, ...]:
        """Where a file in this folder can import from, the likeliest first."""

        def compute() -> tuple[str, ...]:
            folders = folder_and_parents(folder)
            top = max((at for at, each in enumerate(folders[:-1]) if self._is_package(each)), default=-1)
            roots = []
            for above in folders[top + 1 :]:
                roots += [join(above, each) for each in (*_USUAL_ROOTS, *self._declared(above).get("", ()))]
            # A folder that is no package holds scripts, which import their neighbours.
            roots += [each for each in folders[: top + 1] if not self._is_package(each)]
            return tuple(dict.fromkeys(root for root in roots if self.project.is_folder(root)))

        return self.memoize(("python roots", folder), compute, ())

    def _declared(self, folder: str) -> dict[str, list[str]]:
        """Package prefixes and their folders, from `pyproject.toml`. The prefix "" lists source roots."""

        def compute() -> dict[str, list[str]]:
            manifest = self.project.manifest(join(folder, "pyproject.toml"))
            mapping = manifest.get("tool", "setuptools", "package-dir")
            declared = {key: strings(value) for key, value in mapping.items()} if isinstance(mapping, dict) else {}
            roots = declared.setdefault("", [])
            roots += manifest.strings("tool", "setuptools", "packages", "find", "where")
            roots += manifest.strings("tool", "pytest", "ini_options", "pythonpath")
            roots += manifest.strings("tool", "pyright", "extraPaths") + manifest.strings("tool", "mypy", "mypy_path")
            packages = manifest.get("tool", "poetry", "packages")
            for package in packages if isinstance(packages, list) else ():
                roots += strings(package.get("from")) if isinstance(package, dict) else []
            return declared

        return self.memoize(("python manifest", folder), compute, {})

    def _package_folders(self) -> StringTrie:
        def compute() -> StringTrie:
            trie = StringTrie(separator=".")
            for folder in map(posixpath.dirname, self.project.paths_named("pyproject.toml")):
                for prefix, paths in self._declared(folder).items():
                    if prefix and paths:
                        trie[prefix] = join(folder, paths[0])
            return trie

        return self.memoize("python packages", compute, StringTrie())

    def _outside(self, name: str) -> Value:
        unit = self.project.library("python", f"{name}.pyi")
        return Module(unit.symbols[0]) if unit else External(name)

    def package_member(self, package: Package, name: str) -> Value | None:
        if package.name != ".":
            return self._absolute(package.origin, f"{package.name}.{name}")
        return self._inside(package.origin, name)

    def _inside(self, folder: str, name: str) -> Value | None:
        path = join(folder, name)
        return self._at(path) or (Package(".", path) if self.project.is_folder(path) else None)

    def module_member(self, module: Symbol, name: str) -> Value | None:
        unit = module.unit
        if unit.external:
            outside = f"{posixpath.basename(unit.path).removesuffix('.pyi')}.{name}"
            return self.scope_member(module, name) or self._outside(outside)
        found = (
            self.declared_member(module, name) or self._submodule(module, name) or self.wildcard_member(module, name)
        )
        if found is None and self.imports_everything_external(module):
            return External(name)
        return found

    def _submodule(self, module: Symbol, name: str) -> Value | None:
        is_package = posixpath.basename(module.unit.path).startswith("__init__.")
        return self._inside(module.unit.folder, name) if is_package else None

    def imports_everything_external(self, module: Symbol) -> bool:
        wildcards = module.definition.wildcards

        def compute() -> bool:
            sources = [self.evaluate(module.unit, expr) for expr in wildcards]
            return any(
                isinstance(source, External) or (isinstance(source, Module) and source.symbol.unit.external)
                for source in sources
            )

        return bool(wildcards) and memoize_if_many(
            self.project, ("external wildcards", module), len(wildcards), compute
        )

    def wildcard_export(self, source: Value, name: str) -> Value | None:
        if not isinstance(source, Module):
            return None
        module = source.symbol
        if module.unit.external:
            return self.scope_member(module, name)
        if not self.declared_member(module, f"__all__ {name}"):
            listed = self.declared_member(module, "__all__") and not self.declared_member(module, "__all__ *")
            if listed or name.startswith("_"):
                return None
            return self.memoize((module, "*", name), lambda: self.scope_member(module, name), None)
        return self.find_member(source, name)

    def evaluate_from(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        source = self.evaluate(unit, exprs[0])
        # In a package's own `__init__.py`, `from . import tiles` is what makes `tiles` a member.
        if (
            isinstance(source, Module)
            and source.symbol.unit is unit
            and (found := self._submodule(source.symbol, name))
        ):
            return found
        return self.member(source, name)
