"""How a Go import path finds its folder: `go.mod`, `go.work`, `replace` and `vendor`."""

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

# As the origin of a package, it says that the package lies outside the workspace and is named by its import path.
OUTSIDE = "/"

_VERSION = re.compile(r"[/.]v\d+$")
_DECORATION = re.compile(r"^go(?:lang)?-|[.-]go$")


class Modules(Evaluator):
    def import_module(self, unit: SourceUnit, written: str) -> Value:
        if unit.external:
            return Package(written, OUTSIDE)
        if written.startswith("."):
            return self._package_in(join(unit.folder, written)) or UNKNOWN
        return next(filter(None, map(self._package_in, self._places(unit.folder, written))), Package(written, OUTSIDE))

    def _package_in(self, folder: str) -> Package | None:
        def compute() -> Package | None:
            names = Counter(
                [it.name for it in self.published_values(keys.files_key(folder)) if isinstance(it, Sentinel)]
            )
            # A generator script may lie among a package's files.
            name = max(names, key=lambda it: (it != "main", it == likely_name(folder), names[it]), default=None)
            return None if name is None else Package(name, folder)

        return self.memoize(("go package", folder), compute, None)

    def _places(self, folder: str, path: str) -> Iterator[str]:
        """The folders that an import path may mean, the likeliest first."""
        home = self._nearest(folder, "go.mod")
        yield from _below(self._linked(home), path)
        if home is not None and self._module_path(home) == "std":
            yield join(home, path)
        yield from (join(above, "vendor", path) for above in self._vendoring(folder))
        if is_standard(path) and not self._all_modules().has_node(path.partition("/")[0]):
            if home is None:
                yield from self._gopath(folder, path)
            return
        # A module of the workspace that nothing links is still the code that was meant, in some version.
        if clone := clone_root(self.project, folder, "go.mod", "go.work"):
            yield from _below(self._all_modules(clone), path)
        yield from _below(self._all_modules(), path)
        if home is None:
            yield from self._gopath(folder, path)
            yield from self._unrooted(path)

    def _nearest(self, folder: str, manifest: str) -> str | None:
        def compute() -> str | None:
            return next(
                (above for above in folder_and_parents(folder) if self.project.is_file(join(above, manifest))), None
            )

        return self.memoize(("go manifest above", folder, manifest), compute, None)

    def _vendoring(self, folder: str) -> list[str]:
        return [above for above in folder_and_parents(folder) if self.project.is_folder(join(above, "vendor"))]

    def _gopath(self, folder: str, path: str) -> list[str]:
        roots = [above for above in folder_and_parents(folder) if posixpath.basename(above) == "src"]
        return [join(root, path) for root in ([*roots, ""] if not is_standard(path) else roots)]

    def _unrooted(self, path: str) -> Iterator[str]:
        """Without `go.mod`, a repository's own import path is known only by ending in its name."""
        parts, root = path.split("/"), self._package_in("")
        for at in range(2, len(parts) + 1):
            if likely_name("/".join(parts[:at])) in (likely_name(self.project.name), root and root.name):
                yield "/".join(parts[at:])

    def _linked(self, home: str | None) -> StringTrie:
        """The module paths that one module is told the folders of."""

        def compute() -> StringTrie:
            trie = StringTrie()
            if home is None:
                return trie
            work = self._nearest(home, "go.work")
            manifests = [(home, "go.mod"), *([] if work is None else [(work, "go.work")])]
            for folder, name in manifests:
                for words in self._directives(join(folder, name), "replace"):
                    if "=>" in words[1:-1] and words[-1].startswith("."):
                        trie[words[0]] = join(folder, words[-1].replace("\\", "/"))
                for words in self._directives(join(folder, name), "use"):
                    trie[self._module_path(join(folder, words[0]))] = join(folder, words[0])
            trie[self._module_path(home)] = home
            return trie

        return self.memoize(("go links", home), compute, StringTrie())

    def _all_modules(self, clone: str = "") -> StringTrie:
        """Of one clone, or of the workspace. A path that two modules have means neither."""

        def compute() -> StringTrie:
            folders = [
                posixpath.dirname(path)
                for path in self.project.paths_named("go.mod")
                if path.startswith(clone and f"{clone}/")
            ]
            paths = {each: self._module_path(each) for each in folders if "testdata" not in each.split("/")}
            counts = Counter(paths.values())
            return StringTrie({path: folder for folder, path in paths.items() if counts[path] == 1})

        return self.memoize(("go modules", clone), compute, StringTrie())

    def _module_path(self, folder: str) -> str:
        return next((words[0] for words in self._directives(join(folder, "go.mod"), "module")), "")

    def _directives(self, path: str, verb: str) -> list[list[str]]:
        """The words that follow each use of a verb in `go.mod` or `go.work`."""
        return self.project.manifest(path).get(verb) or []

    def main_file(self, package: Package) -> Module | None:
        """The file that stands for a package where an edge needs a single target."""
        paths = self.project.publishers(keys.files_key(package.origin))
        preferred = [path for name in (package.name, "doc") if (path := join(package.origin, f"{name}.go")) in paths]
        return self.module_at((preferred or paths)[0]) if paths else None


def _below(modules: StringTrie, path: str) -> list[str]:
    """A path's folder in each module whose path is a prefix of it, the longest first."""
    found = [step for step in modules.prefixes(path) if step.key]
    return [join(step.value, path[len(step.key) + 1 :]) for step in reversed(found)]


def is_standard(path: str) -> bool:
    return "." not in path.partition("/")[0]


def likely_name(path: str) -> str:
    """The name that the package at an import path has by convention."""
    return _DECORATION.sub("", posixpath.basename(_VERSION.sub("", path))).replace("-", "")
