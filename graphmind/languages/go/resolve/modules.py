"""Resolves a Go import path to a folder, following `go.mod`, `go.work`, `replace` directives and `vendor`."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from pygtrie import StringTrie

from graphmind.languages.go.syntax import keys
from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.project import folder_and_parents, join
from graphmind.resolve.sibling_clones import clone_root
from graphmind.resolve.units import SourceUnit
from graphmind.resolve.values import UNKNOWN, Module, Package, Sentinel, Value

# A package's `origin` is normally its folder. This origin marks a package outside the workspace, whose `name` is then
# its import path.
EXTERNAL_ORIGIN = "/"

_VERSION_SUFFIX = re.compile(r"[/.]v\d+$")
# By convention, a repository named `go-yaml` or `yaml.go` holds the package `yaml`.
_GO_AFFIX = re.compile(r"^go(?:lang)?-|[.-]go$")


class ModuleRules(Evaluator):
    def import_module(self, unit: SourceUnit, specifier: str) -> Value:
        if unit.external:
            return Package(specifier, EXTERNAL_ORIGIN)
        if specifier.startswith("."):
            return self._package_in(join(unit.folder, specifier)) or UNKNOWN
        packages = map(self._package_in, self._candidate_folders(unit.folder, specifier))
        return next(filter(None, packages), Package(specifier, EXTERNAL_ORIGIN))

    def _package_in(self, folder: str) -> Package | None:
        def compute() -> Package | None:
            package_names = self.published_values(keys.package_files_key(folder))
            counts = Counter(
                [package_name.name for package_name in package_names if isinstance(package_name, Sentinel)]
            )

            def rank(name: str) -> tuple[bool, bool, int]:
                # A generator script in `package main` may lie among another package's files.
                return name != "main", name == conventional_package_name(folder), counts[name]

            name = max(counts, key=rank, default=None)
            return None if name is None else Package(name, folder)

        return self.memoize(("go package", folder), compute, None)

    def _candidate_folders(self, folder: str, path: str) -> Iterator[str]:
        """Yields the folders that an import path may refer to, the most likely first."""
        module_root = self._find_manifest_folder(folder, "go.mod")
        yield from _folders_in_modules(self._local_modules(module_root), path)
        if module_root is not None and self._module_path(module_root) == "std":
            yield join(module_root, path)
        yield from (join(parent, "vendor", path) for parent in self._folders_with_vendor(folder))
        if is_standard_library(path) and not self._all_modules().has_node(path.partition("/")[0]):
            if module_root is None:
                yield from self._gopath_folders(folder, path)
            return
        # A workspace module with this path counts as the imported code, even if no `replace` or `use` directive names
        # it. A workspace may hold several git clones, and the modules in the importer's clone come first.
        if clone := clone_root(self.project, folder, "go.mod", "go.work"):
            yield from _folders_in_modules(self._all_modules(clone), path)
        yield from _folders_in_modules(self._all_modules(), path)
        if module_root is None:
            yield from self._gopath_folders(folder, path)
            yield from self._folders_without_module(path)

    def _find_manifest_folder(self, folder: str, manifest: str) -> str | None:
        def compute() -> str | None:
            parents = folder_and_parents(folder)
            return next((parent for parent in parents if self.project.is_file(join(parent, manifest))), None)

        return self.memoize(("go manifest above", folder, manifest), compute, None)

    def _folders_with_vendor(self, folder: str) -> list[str]:
        return [parent for parent in folder_and_parents(folder) if self.project.is_folder(join(parent, "vendor"))]

    def _gopath_folders(self, folder: str, path: str) -> list[str]:
        roots = [parent for parent in folder_and_parents(folder) if posixpath.basename(parent) == "src"]
        if not is_standard_library(path):
            roots.append("")
        return [join(root, path) for root in roots]

    def _folders_without_module(self, path: str) -> Iterator[str]:
        """Yields the folders that an import may refer to in a repository that has no `go.mod`.

        The import path is cut after the name of the repository or of its root package. In a repository named `shop`,
        `example.com/me/shop/cart` gives the folder `cart`.
        """
        parts = path.split("/")
        root_package = self._package_in("")
        own_names = [conventional_package_name(self.project.name)]
        if root_package:
            own_names.append(root_package.name)
        for length in range(2, len(parts) + 1):
            if conventional_package_name("/".join(parts[:length])) in own_names:
                yield "/".join(parts[length:])

    def _local_modules(self, module_root: str | None) -> StringTrie:
        """Maps module paths to folders, as seen from one module.

        This covers the module itself, and the modules that its `replace` and `use` directives name.
        """

        def compute() -> StringTrie:
            trie = StringTrie()
            if module_root is None:
                return trie
            manifests = [(module_root, "go.mod")]
            if (workspace_root := self._find_manifest_folder(module_root, "go.work")) is not None:
                manifests.append((workspace_root, "go.work"))
            for folder, name in manifests:
                for words in self._directives(join(folder, name), "replace"):
                    if "=>" in words[1:-1] and words[-1].startswith("."):
                        trie[words[0]] = join(folder, words[-1].replace("\\", "/"))
                for words in self._directives(join(folder, name), "use"):
                    trie[self._module_path(join(folder, words[0]))] = join(folder, words[0])
            trie[self._module_path(module_root)] = module_root
            return trie

        return self.memoize(("go links", module_root), compute, StringTrie())

    def _all_modules(self, clone: str = "") -> StringTrie:
        """Maps module paths to folders within one clone, or the whole workspace. Ambiguous paths are left out."""

        def compute() -> StringTrie:
            prefix = f"{clone}/" if clone else ""
            manifests = [path for path in self.project.paths_named("go.mod") if path.startswith(prefix)]
            folders = map(posixpath.dirname, manifests)
            paths = {folder: self._module_path(folder) for folder in folders if "testdata" not in folder.split("/")}
            counts = Counter(paths.values())
            return StringTrie({path: folder for folder, path in paths.items() if counts[path] == 1})

        return self.memoize(("go modules", clone), compute, StringTrie())

    def _module_path(self, folder: str) -> str:
        return next((words[0] for words in self._directives(join(folder, "go.mod"), "module")), "")

    def _directives(self, path: str, verb: str) -> list[list[str]]:
        """Returns the arguments of each directive with this verb in a `go.mod` or `go.work` file."""
        return self.project.manifest(path).get(verb) or []

    def main_file(self, package: Package) -> Module | None:
        """Returns the file that represents a package when an edge needs a single target."""
        paths = self.project.publishers(keys.package_files_key(package.origin))
        preferred = [path for name in (package.name, "doc") if (path := join(package.origin, f"{name}.go")) in paths]
        return self.module_at((preferred or paths)[0]) if paths else None


def _folders_in_modules(modules: StringTrie, path: str) -> list[str]:
    """Returns the folder that an import path would have in each module that could contain it.

    The module with the longest path comes first.
    """
    matches = [module for module in modules.prefixes(path) if module.key]
    return [join(module.value, path[len(module.key) + 1 :]) for module in reversed(matches)]


def is_standard_library(path: str) -> bool:
    return "." not in path.partition("/")[0]


def conventional_package_name(path: str) -> str:
    """Returns the conventional name of the package at an import path, such as `yaml` for `gopkg.in/yaml.v3`."""
    return _GO_AFFIX.sub("", posixpath.basename(_VERSION_SUFFIX.sub("", path))).replace("-", "")
