"""Which file an import means, by `tsconfig.json` and `package.json`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from pygtrie import CharTrie

from graphmind.resolve.manifests import Manifest, strings
from graphmind.resolve.project import Project, folder_and_parents, join
from graphmind.resolve.sibling_clones import clone_root, find_in_sibling_clone

_SOURCES = (".ts", ".tsx")
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".vue", ".svelte")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
# An import names the file that the compiler will write.
_COMPILED_FROM = {
    ".js": (".ts", ".tsx", ".jsx"),
    ".jsx": (".tsx",),
    ".mjs": (".mts",),
    ".cjs": (".cts",),
}
_BUILT = ("dist", "build", "out")
_OUTPUT_FOLDERS = {*_BUILT, "lib", "es", "esm", "cjs", "commonjs", "types", "typings", "module", "src"}
_OUTPUT_SUFFIX = re.compile(r"(?:\.(?:d|esm?|cjs|umd|module|min))*\.[cm]?[jt]sx?$")
_ENTRY_FIELDS = ("source", "module", "main", "types", "typings")
# Frameworks set these up in configuration that is code, or is generated.
_CONVENTIONS = {"@/": ("src", ""), "~/": ("src", "app", ""), "$lib": ("src/lib",)}
_LOCAL_VERSIONS = ("workspace:", "file:", "link:", "portal:")
# Packages have these names too, but mean Node's own modules to a project that does not list them.
_NODE_MODULES = re.compile(
    "assert|buffer|cluster|console|constants|crypto|dns|domain|events|fs|http[s2]?|module|net|os|path|process"
    "|punycode|querystring|readline|stream|string_decoder|timers|tls|tty|url|util|v8|vm|zlib"
)

Json = dict[str, Any]


class Config(NamedTuple):
    """The parts of a `tsconfig.json` that matter, with its folders made relative to the workspace."""

    base_url: str | None = None
    paths: CharTrie | None = None
    paths_folder: str = ""
    root_dirs: tuple[str, ...] = ()


class Specifiers:
    def __init__(self, project: Project) -> None:
        self.project, self.ask = project, project.memo.memoize

    def resolve(self, folder: str, written: str, *, typed: bool) -> str | None:
        """The imported file. `typed` prefers a declaration file to the JavaScript beside it."""
        return self.ask(("specifier", folder, written, typed), lambda: self._resolve(folder, written, typed), None)

    def is_local(self, written: str) -> bool:
        """Whether an import is certainly not of a package."""
        return written.startswith((".", "/", "#", *_CONVENTIONS))

    def package_folder(self, folder: str) -> str:
        def find() -> str:
            return next(
                (each for each in folder_and_parents(folder) if self.project.is_file(join(each, "package.json"))), ""
            )

        return self.ask(("package folder", folder), find, "")

    def _resolve(self, folder: str, written: str, typed: bool) -> str | None:
        if written.startswith("."):
            path = join(folder, written)
            found = self._file(path, typed, only_folder=written.endswith(("/", ".")))
            return found or self._first(self._in_root_dirs(folder, path), typed) or self._unbuilt(path, typed)
        if found := self._first(self._aliased(folder, written), typed):
            return found
        package = self.package_folder(folder)
        if written.startswith("#"):
            return self._mapped(package, self._manifest(package).get("imports"), written, typed)
        for prefix, roots in _CONVENTIONS.items():
            if written.startswith(prefix):
                return self._first([join(package, root, written[len(prefix) :].lstrip("/")) for root in roots], typed)
        name = "/".join(written.split("/")[: 2 if written.startswith("@") else 1])
        home = self._workspace_package(package, name)
        return None if home is None else self._entry(home, f".{written[len(name) :]}", typed)

    # Files.

    def _first(self, paths: Iterable[str], typed: bool) -> str | None:
        return next(filter(None, (self._file(path, typed) for path in paths)), None)

    def _file(self, path: str, typed: bool, *, only_folder: bool = False) -> str | None:
        if not only_folder and (found := self._with_extension(path, typed)):
            return found
        if not self.project.is_folder(path):
            return None
        entry = self._entry(path, ".", typed) if self.project.is_file(join(path, "package.json")) else None
        return entry or self._with_extension(join(path, "index"), typed)

    def _with_extension(self, path: str, typed: bool) -> str | None:
        stem, extension = posixpath.splitext(path)
        candidates = []
        if extension in _COMPILED_FROM:
            declaration = f"{stem}.d.{extension[1:].replace('j', 't').rstrip('x')}"
            sources = [stem + each for each in _COMPILED_FROM[extension]]
            candidates = [*sources, *((declaration, path) if typed else (path, declaration))]
        elif extension in _SOURCES or extension in _SCRIPTS:
            candidates = [path]
        endings = (*_SOURCES, ".d.ts", *_SCRIPTS) if typed else (*_SOURCES, *_SCRIPTS, ".d.ts")
        return next((it for it in (*candidates, *(path + end for end in endings)) if self.project.is_file(it)), None)

    def _unbuilt(self, path: str, typed: bool) -> str | None:
        """The source of a file in a build folder that is absent."""
        parts = path.split("/")
        at = next((at for at, part in enumerate(parts) if part in (*_BUILT, "lib")), None)
        return None if at is None else self._source_of("/".join(parts[:at]), "/".join(parts[at:]), typed)

    def _source_of(self, package: str, target: str, typed: bool) -> str | None:
        parts = _OUTPUT_SUFFIX.sub("", join("", target)).split("/")
        tails = [parts] if parts[0] not in _OUTPUT_FOLDERS else []
        while parts and parts[0] in _OUTPUT_FOLDERS:
            tails.append(parts := parts[1:])
        paths = [join(package, root, *tail) for root in ("src", "source", "lib") for tail in tails]
        paths += [join(package, *(tail or ["index"])) for tail in tails]
        found = (self._with_extension(each, typed) for path in paths for each in (path, join(path, "index")))
        return next((each for each in found if each and not each.endswith(_DECLARATIONS)), None)

    # tsconfig.json.

    def _configs(self, folder: str) -> list[Config]:
        """The nearest configuration, and those beside it that it only refers to."""
        for each in folder_and_parents(folder):
            for path in (join(each, "tsconfig.json"), join(each, "jsconfig.json"), join(each, "tsconfig.base.json")):
                if self.project.is_file(path):
                    listed = self.project.manifest(path).get("references")
                    others = [_object(it).get("path") for it in (listed if isinstance(listed, list) else ())]
                    beside = [join(each, it) for it in strings(others) if it.endswith(".json")]
                    return [self._config(it) for it in (path, *beside) if posixpath.dirname(it) == each]
        return []

    def _config(self, path: str) -> Config:
        def load() -> Config:
            manifest, folder, config = self.project.manifest(path), posixpath.dirname(path), Config()
            for written in manifest.strings("extends"):
                base = self._extended(folder, written)
                inherited = self._config(base) if base else Config()
                if inherited.paths is not None:
                    config = config._replace(paths=inherited.paths, paths_folder=inherited.paths_folder)
                if inherited.base_url is not None:
                    config = config._replace(base_url=inherited.base_url)
                config = config._replace(root_dirs=inherited.root_dirs or config.root_dirs)
            if isinstance(base_url := manifest.get("compilerOptions", "baseUrl"), str):
                config = config._replace(base_url=join(folder, base_url))
            if manifest.has("compilerOptions", "paths"):
                paths = _patterns(_object(manifest.get("compilerOptions", "paths")))
                config = config._replace(paths=paths, paths_folder=folder)
            roots = tuple([join(folder, root) for root in manifest.strings("compilerOptions", "rootDirs")])
            return config._replace(root_dirs=roots or config.root_dirs)

        return self.ask(("tsconfig", path), load, Config())

    def _extended(self, folder: str, written: str) -> str | None:
        path = join(folder, written)
        if not written.startswith("."):
            name = "/".join(written.split("/")[: 2 if written.startswith("@") else 1])
            home = self._workspace_package(self.package_folder(folder), name)
            if home is None:
                return None
            path = join(home, f".{written[len(name) :]}")
        return next(
            (it for it in (path, f"{path}.json", join(path, "tsconfig.json")) if self.project.is_file(it)), None
        )

    def _aliased(self, folder: str, written: str) -> Iterator[str]:
        for config in self._configs(folder):
            base = config.paths_folder if config.base_url is None else config.base_url
            targets, star = _match(config.paths, written) if config.paths else (None, "")
            for target in strings(targets):
                yield join(base, target.replace("*", star).replace("${configDir}", "."))
            if config.base_url is not None:
                yield join(config.base_url, written)

    def _in_root_dirs(self, folder: str, path: str) -> Iterator[str]:
        for config in self._configs(folder):
            for root in config.root_dirs:
                if path.startswith(f"{root}/"):
                    yield from (join(other, path[len(root) + 1 :]) for other in config.root_dirs)

    # package.json.

    def _manifest(self, folder: str) -> Manifest:
        return self.project.manifest(join(folder, "package.json"))

    def _packages(self) -> dict[str, list[str]]:
        def collect() -> dict[str, list[str]]:
            found: dict[str, list[str]] = {}
            for folder in map(posixpath.dirname, self.project.paths_named("package.json")):
                if isinstance(name := self._manifest(folder).get("name"), str):
                    found.setdefault(name, []).append(folder)
            return found

        return self.ask("packages", collect, {})

    def _workspace_package(self, package: str, name: str) -> str | None:
        """The folder of a package. One that merely has the name, such as a test's fixture, is not it."""
        manifest = self._manifest(package)
        fields = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
        version = next(iter(strings([manifest.get(field, name) for field in fields])), "")
        if version.startswith(("file:", "link:")) and self.project.is_folder(linked := join(package, version[5:])):
            return linked
        if manifest.get("name") == name and not version:
            return package
        folders = self._packages().get(name, [])
        for above in folder_and_parents(package) if folders else ():
            patterns = self._workspaces(above)
            for folder in folders:
                if folder == above or any(fnmatchcase(folder, join(above, pattern)) for pattern in patterns):
                    return folder
        if version.startswith("npm:"):
            folders = self._packages().get(version[4:5] + version[5:].partition("@")[0], [])
        elif version.startswith(_LOCAL_VERSIONS) or name.startswith("@"):
            if len(folders) > 1 and (clone := clone_root(self.project, package, "package.json")):
                folders = [it for it in folders if it.startswith(f"{clone}/")] or folders
            if len(folders) == 1 and "fixtures" not in folders[0]:
                return folders[0]
        elif not version and _NODE_MODULES.fullmatch(name):
            return None
        return find_in_sibling_clone(
            self.project, package, [it for it in folders if self._is_offered(it)], "package.json"
        )

    def _is_offered(self, package: str) -> bool:
        """Whether a package is its clone's own, or one of that clone's workspaces."""
        clone = clone_root(self.project, package, "package.json") or ""
        return package == clone or any(fnmatchcase(package, join(clone, it)) for it in self._workspaces(clone))

    def _workspaces(self, folder: str) -> list[str]:
        listed = self._manifest(folder).get("workspaces")
        patterns = strings(listed.get("packages") if isinstance(listed, dict) else listed)
        patterns += self.project.manifest(join(folder, "lerna.json")).strings("packages")
        return patterns + self.project.manifest(join(folder, "pnpm-workspace.yaml")).strings("packages")

    def _entry(self, package: str, subpath: str, typed: bool) -> str | None:
        manifest = self._manifest(package)
        exports = manifest.get("exports")
        if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
            exports = {".": exports}
        if found := self._mapped(package, exports, subpath, typed):
            return found
        if subpath != ".":
            return self._target(package, [subpath], typed) or self._with_extension(
                join(package, subpath, "index"), typed
            )
        fields = strings([manifest.get(field) for field in _ENTRY_FIELDS])
        return self._target(package, fields, typed) or self._target(package, ["index"], typed)

    def _mapped(self, package: str, table: object, written: str, typed: bool) -> str | None:
        conditions, star = _match(_patterns(_object(table)), written)
        return self._target(package, [each.replace("*", star) for each in _targets(conditions)], typed)

    def _target(self, package: str, targets: list[str], typed: bool) -> str | None:
        """The best of the files that a manifest offers for one import: source, rather than what is built from it."""
        found: list[str] = []
        for target in targets:
            path = join(package, target)
            there = self._with_extension(path, typed) or self._with_extension(join(path, "index"), typed)
            source = self._source_of(package, target, typed)
            built = join("", target).partition("/")[0] in _BUILT or (source or "").endswith(_SOURCES)
            found += filter(None, (source, there) if built and not _is_source(there) else (there, source))
        return min(found, key=lambda it: (not _is_source(it), it.endswith(_DECLARATIONS) != typed), default=None)


def _is_source(path: str | None) -> bool:
    return path is not None and path.endswith((*_SOURCES, ".mts", ".cts")) and not path.endswith(_DECLARATIONS)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _targets(conditions: object) -> list[str]:
    if isinstance(conditions, dict | list):
        nested = conditions.values() if isinstance(conditions, dict) else conditions
        return [target for each in nested for target in _targets(each)]
    return strings(conditions)


def _patterns(table: Json) -> CharTrie:
    """By the text before a pattern's `*`: what follows it, or None if there is no `*`, and its targets."""
    trie = CharTrie()
    for pattern, targets in table.items():
        prefix, star, suffix = pattern.partition("*")
        trie.setdefault(prefix, []).append((suffix if star else None, targets))
    return trie


def _match(patterns: CharTrie, written: str) -> tuple[object, str]:
    """The targets of the pattern with the longest prefix, and what its `*` stands for."""
    for prefix, entries in reversed([tuple(step) for step in patterns.prefixes(written)]):
        rest = written[len(prefix) :]
        for suffix, targets in sorted(entries, key=lambda entry: -1000 if entry[0] is None else -len(entry[0])):
            if suffix is None and not rest:
                return targets, ""
            if suffix is not None and rest.endswith(suffix):
                return targets, rest.removesuffix(suffix)
    return None, ""
