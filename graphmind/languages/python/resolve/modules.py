"""Finds the file that a Python import refers to, and what a module exports.

An import root is a folder that would be on `sys.path`. graphmind runs no interpreter, so it works out the import roots
from the folders and `pyproject.toml`. A `Package` value is a namespace package: a folder without `__init__.py`.
"""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Sequence

from pygtrie import StringTrie

from graphmind.resolve.candidates import memoize_if_many_candidates
from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.manifests import strings
from graphmind.resolve.project import folder_and_parents, join
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import UNKNOWN, External, Module, Package, Value, union
from graphmind.syntax.facts import Expr

# Projects usually put these folders on the import path.
_USUAL_ROOTS = ("", "src", "lib")


class ModuleRules(Evaluator):
    prelude = ("python", "builtins.pyi")

    def import_module(self, unit: SourceUnit, specifier: str) -> Value:
        if unit.external:
            return self._external_module(specifier)
        name = specifier.lstrip(".")
        if name == specifier:
            return self._absolute_module(unit.folder, name)
        folders = folder_and_parents(unit.folder)[len(specifier) - len(name) - 1 :]
        if not folders:
            return UNKNOWN
        path = join(folders[0], *name.split("."))
        return self._module_at_stem(path, package_only=not name) or (
            Package(".", path) if self.project.is_folder(path) else UNKNOWN
        )

    def _module_at_stem(self, path: str, *, package_only: bool = False) -> Module | None:
        """Return the package or module at a path that has no extension. With `package_only`, only a package counts."""
        files = [join(path, "__init__.py"), join(path, "__init__.pyi")]
        files += [] if package_only else [path + ".py", path + ".pyi"]
        return next(filter(None, (self.module_at(file) for file in files)), None)

    def _absolute_module(self, folder: str, name: str) -> Value:
        """Return the module that an absolute import in this folder refers to."""
        return self.memoize(("python module", folder, name), lambda: self._search_module(folder, name), UNKNOWN)

    def _search_module(self, folder: str, name: str) -> Value:
        parts = name.split(".")
        roots = self._import_roots(folder)
        if parts[0] in sys.stdlib_module_names:
            # A workspace module shadows the standard library only if it lies in the importing file's first import root,
            # and the importing file is in a package or in the workspace's root folder.
            own_root = roots[0] if self._is_package(folder) or not folder else None
            shadowing = None if own_root is None else self._module_at_stem(join(own_root, *parts))
            return shadowing or self._external_module(name)
        for root in roots:
            if module := self._module_at_stem(join(root, *parts)):
                return module
        # `pyproject.toml` may map a package to a folder of another name.
        mapped = self._package_folders().longest_prefix(name)
        if mapped and (module := self._module_at_stem(join(mapped.value, *parts[mapped.key.count(".") + 1 :]))):
            return module
        # The workspace's root folder may itself be the package.
        if (
            self._is_package("")
            and parts[0] == self.project.name
            and (module := self._module_at_stem(join("", *parts[1:])))
        ):
            return module
        # The module may belong to another project in the same repository, if both projects are installed together.
        other_roots = [
            posixpath.dirname(path)
            for file_name in (parts[0], parts[0] + ".py")
            for path in self.project.paths_named(file_name)
        ]
        other_roots = [root for root in other_roots if not any(map(self._is_package, folder_and_parents(root)))]
        source_roots = [root for root in other_roots if self._is_source_root(root)]
        if modules := [module for root in source_roots if (module := self._module_at_stem(join(root, *parts)))]:
            return union(modules)
        if len(parts) > 1 and (
            modules := [module for root in other_roots if (module := self._module_at_stem(join(root, *parts)))]
        ):
            return union(modules)
        if any(self.project.is_folder(join(root, *parts)) for root in (*roots, *other_roots)):
            return Package(name, folder)
        return self._external_module(name)

    def _is_source_root(self, folder: str) -> bool:
        """Say whether other projects are likely to import from a folder.

        In a folder that is not a source root, a file may share its name with a library by coincidence.
        """
        manifests = (join(folder, name) for name in ("pyproject.toml", "setup.py", "setup.cfg"))
        return posixpath.basename(folder) in ("src", "lib", "python") or any(map(self.project.is_file, manifests))

    def _is_package(self, folder: str) -> bool:
        return self.project.is_file(join(folder, "__init__.py"))

    def _import_roots(self, folder: str) -> tuple[str, ...]:
        """Return the folders that a file in this folder can import from, the likeliest first."""

        def compute() -> tuple[str, ...]:
            folders = folder_and_parents(folder)
            package_levels = [level for level, parent in enumerate(folders[:-1]) if self._is_package(parent)]
            outermost_package = max(package_levels, default=-1)
            roots = []
            for parent in folders[outermost_package + 1 :]:
                roots += [join(parent, root) for root in (*_USUAL_ROOTS, *self._declared_folders(parent).get("", ()))]
            # A folder that is not a package holds scripts, which import their neighbours.
            roots += [parent for parent in folders[: outermost_package + 1] if not self._is_package(parent)]
            return tuple(dict.fromkeys(root for root in roots if self.project.is_folder(root)))

        return self.memoize(("python roots", folder), compute, ())

    def _declared_folders(self, folder: str) -> dict[str, list[str]]:
        """Return the folders that `pyproject.toml` declares for each package name.

        The empty name maps to the folders that it declares as import roots.
        """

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
        """Map each package name that any `pyproject.toml` assigns a folder to that folder."""

        def compute() -> StringTrie:
            trie = StringTrie(separator=".")
            for folder in map(posixpath.dirname, self.project.paths_named("pyproject.toml")):
                for prefix, paths in self._declared_folders(folder).items():
                    if prefix and paths:
                        trie[prefix] = join(folder, paths[0])
            return trie

        return self.memoize("python packages", compute, StringTrie())

    def _external_module(self, name: str) -> Value:
        """Return graphmind's declarations of a standard-library module, or else an external value with this name."""
        unit = self.project.library("python", f"{name}.pyi")
        return Module(unit.symbols[0]) if unit else External(name)

    def package_member(self, package: Package, name: str) -> Value | None:
        # A package from a relative import has the name ".", and its `origin` is its own folder.
        if package.name != ".":
            return self._absolute_module(package.origin, f"{package.name}.{name}")
        return self._module_in_folder(package.origin, name)

    def _module_in_folder(self, folder: str, name: str) -> Value | None:
        path = join(folder, name)
        return self._module_at_stem(path) or (Package(".", path) if self.project.is_folder(path) else None)

    def module_member(self, module: Symbol, name: str) -> Value | None:
        unit = module.unit
        if unit.external:
            qualified_name = f"{posixpath.basename(unit.path).removesuffix('.pyi')}.{name}"
            return self.scope_member(module, name) or self._external_module(qualified_name)
        member = (
            self.declared_member(module, name) or self._submodule(module, name) or self.wildcard_member(module, name)
        )
        if member is None and self.has_external_wildcard_import(module):
            return External(name)
        return member

    def _submodule(self, module: Symbol, name: str) -> Value | None:
        is_package = posixpath.basename(module.unit.path).startswith("__init__.")
        return self._module_in_folder(module.unit.folder, name) if is_package else None

    def has_external_wildcard_import(self, module: Symbol) -> bool:
        """Say whether a module has a wildcard import of something outside the workspace."""
        wildcards = module.definition.wildcards

        def compute() -> bool:
            sources = [self.evaluate(module.unit, expr) for expr in wildcards]
            return any(
                isinstance(source, External) or (isinstance(source, Module) and source.symbol.unit.external)
                for source in sources
            )

        return bool(wildcards) and memoize_if_many_candidates(
            self.project, ("external wildcards", module), len(wildcards), compute
        )

    def wildcard_export(self, source: Value, name: str) -> Value | None:
        if not isinstance(source, Module):
            return None
        module = source.symbol
        if module.unit.external:
            return self.scope_member(module, name)
        # Each entry of `__all__` is stored as the member `__all__ <name>`, and a computed entry as `__all__ *`.
        if not self.declared_member(module, f"__all__ {name}"):
            has_complete_all = self.declared_member(module, "__all__") and not self.declared_member(module, "__all__ *")
            if has_complete_all or name.startswith("_"):
                return None
            return self.memoize((module, "*", name), lambda: self.scope_member(module, name), None)
        return self.find_member(source, name)

    def evaluate_from_import(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Evaluate `from module import name`."""
        source = self.evaluate(unit, exprs[0])
        # In a package's own `__init__.py`, `from . import tiles` must find the submodule. An ordinary lookup would
        # find the name that this very import binds.
        if (
            isinstance(source, Module)
            and source.symbol.unit is unit
            and (submodule := self._submodule(source.symbol, name))
        ):
            return submodule
        return self.member(source, name)
