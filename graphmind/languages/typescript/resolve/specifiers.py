"""Finds the file that a JavaScript import refers to, using `tsconfig.json` and `package.json`.

The specifier is the string in the import, such as `./cart` or `@shop/cart`.
"""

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

_TYPESCRIPT_EXTENSIONS = (".ts", ".tsx")
_OTHER_EXTENSIONS = (".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".vue", ".svelte")
_DECLARATION_EXTENSIONS = (".d.ts", ".d.mts", ".d.cts")
# An import names the compiled file, such as `cart.js`. This maps its extension to the extensions of its source.
_COMPILED_FROM = {
    ".js": (".ts", ".tsx", ".jsx"),
    ".jsx": (".tsx",),
    ".mjs": (".mts",),
    ".cjs": (".cts",),
}
_BUILD_FOLDERS = ("dist", "build", "out")
_OUTPUT_FOLDERS = {*_BUILD_FOLDERS, "lib", "es", "esm", "cjs", "commonjs", "types", "typings", "module", "src"}
_OUTPUT_SUFFIX = re.compile(r"(?:\.(?:d|esm?|cjs|umd|module|min))*\.[cm]?[jt]sx?$")
_ENTRY_FIELDS = ("source", "module", "main", "types", "typings")
# This maps the import prefixes of common frameworks to their usual folders. The real settings cannot be read, because
# they are code or are generated.
_CONVENTIONAL_ALIASES = {"@/": ("src", ""), "~/": ("src", "app", ""), "$lib": ("src/lib",)}
_LOCAL_VERSION_PREFIXES = ("workspace:", "file:", "link:", "portal:")
# These are Node's built-in modules. A workspace package with such a name is used only if the importer's `package.json`
# depends on it.
_NODE_BUILTINS = re.compile(
    "assert|buffer|cluster|console|constants|crypto|dns|domain|events|fs|http[s2]?|module|net|os|path|process"
    "|punycode|querystring|readline|stream|string_decoder|timers|tls|tty|url|util|v8|vm|zlib"
)

Json = dict[str, Any]


class TsConfig(NamedTuple):
    """Holds the settings of a `tsconfig.json` that affect imports, with folders relative to the workspace."""

    base_url: str | None = None
    paths: CharTrie | None = None
    paths_folder: str = ""
    root_dirs: tuple[str, ...] = ()


class SpecifierResolver:
    def __init__(self, project: Project) -> None:
        self.project, self.memoize = project, project.memo.memoize

    def resolve(self, folder: str, specifier: str, *, prefer_types: bool) -> str | None:
        """Return the path of the imported file, or None.

        With `prefer_types`, a declaration file wins over the JavaScript file beside it.
        """
        return self.memoize(
            ("specifier", folder, specifier, prefer_types), lambda: self._resolve(folder, specifier, prefer_types), None
        )

    def is_local(self, specifier: str) -> bool:
        """Say whether a specifier certainly names a file and not a package."""
        return specifier.startswith((".", "/", "#", *_CONVENTIONAL_ALIASES))

    def package_folder(self, folder: str) -> str:
        """Return the nearest folder, at or above this one, that has a `package.json`, or "" if none has."""

        def find() -> str:
            return next(
                (parent for parent in folder_and_parents(folder) if self.project.is_file(join(parent, "package.json"))),
                "",
            )

        return self.memoize(("package folder", folder), find, "")

    def _resolve(self, folder: str, specifier: str, prefer_types: bool) -> str | None:
        if specifier.startswith("."):
            path = join(folder, specifier)
            file = self._file_at(path, prefer_types, only_folder=specifier.endswith(("/", ".")))
            return (
                file
                or self._first_file(self._in_root_dirs(folder, path), prefer_types)
                or self._source_of_missing_build(path, prefer_types)
            )
        if file := self._first_file(self._aliased_paths(folder, specifier), prefer_types):
            return file
        package = self.package_folder(folder)
        if specifier.startswith("#"):
            return self._mapped_file(package, self._manifest(package).get("imports"), specifier, prefer_types)
        for prefix, roots in _CONVENTIONAL_ALIASES.items():
            if specifier.startswith(prefix):
                return self._first_file(
                    [join(package, root, specifier[len(prefix) :].lstrip("/")) for root in roots], prefer_types
                )
        name = "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
        package_root = self._workspace_package(package, name)
        return (
            None
            if package_root is None
            else self._package_entry(package_root, f".{specifier[len(name) :]}", prefer_types)
        )

    # Files.

    def _first_file(self, paths: Iterable[str], prefer_types: bool) -> str | None:
        return next(filter(None, (self._file_at(path, prefer_types) for path in paths)), None)

    def _file_at(self, path: str, prefer_types: bool, *, only_folder: bool = False) -> str | None:
        if not only_folder and (file := self._with_extension(path, prefer_types)):
            return file
        if not self.project.is_folder(path):
            return None
        entry = (
            self._package_entry(path, ".", prefer_types) if self.project.is_file(join(path, "package.json")) else None
        )
        return entry or self._with_extension(join(path, "index"), prefer_types)

    def _with_extension(self, path: str, prefer_types: bool) -> str | None:
        stem, extension = posixpath.splitext(path)
        candidates = []
        if extension in _COMPILED_FROM:
            declaration = f"{stem}.d.{extension[1:].replace('j', 't').rstrip('x')}"
            sources = [stem + source_extension for source_extension in _COMPILED_FROM[extension]]
            candidates = [*sources, *((declaration, path) if prefer_types else (path, declaration))]
        elif extension in _TYPESCRIPT_EXTENSIONS or extension in _OTHER_EXTENSIONS:
            candidates = [path]
        endings = (
            (*_TYPESCRIPT_EXTENSIONS, ".d.ts", *_OTHER_EXTENSIONS)
            if prefer_types
            else (*_TYPESCRIPT_EXTENSIONS, *_OTHER_EXTENSIONS, ".d.ts")
        )
        return next(
            (
                candidate
                for candidate in (*candidates, *(path + end for end in endings))
                if self.project.is_file(candidate)
            ),
            None,
        )

    def _source_of_missing_build(self, path: str, prefer_types: bool) -> str | None:
        """Return the source file for a missing path in a build folder, such as `src/cart.ts` for `dist/cart.js`."""
        parts = path.split("/")
        for position, part in enumerate(parts):
            if part in (*_BUILD_FOLDERS, "lib"):
                return self._source_of("/".join(parts[:position]), "/".join(parts[position:]), prefer_types)
        return None

    def _source_of(self, package: str, target: str, prefer_types: bool) -> str | None:
        """Return the source file that a package's build output, such as `dist/index.js`, is compiled from."""
        parts = _OUTPUT_SUFFIX.sub("", join("", target)).split("/")
        tails = [parts] if parts[0] not in _OUTPUT_FOLDERS else []
        while parts and parts[0] in _OUTPUT_FOLDERS:
            tails.append(parts := parts[1:])
        paths = [join(package, root, *tail) for root in ("src", "source", "lib") for tail in tails]
        paths += [join(package, *(tail or ["index"])) for tail in tails]
        files = (self._with_extension(stem, prefer_types) for path in paths for stem in (path, join(path, "index")))
        return next((file for file in files if file and not file.endswith(_DECLARATION_EXTENSIONS)), None)

    # tsconfig.json.

    def _configs(self, folder: str) -> list[TsConfig]:
        """Return the nearest `tsconfig.json`, and the configurations in its folder that it lists under `references`."""
        for parent in folder_and_parents(folder):
            for name in ("tsconfig.json", "jsconfig.json", "tsconfig.base.json"):
                path = join(parent, name)
                if not self.project.is_file(path):
                    continue
                references = self.project.manifest(path).get("references")
                if not isinstance(references, list):
                    references = []
                reference_paths = strings([_as_object(reference).get("path") for reference in references])
                paths = [path, *(join(parent, other) for other in reference_paths if other.endswith(".json"))]
                return [self._config(config) for config in paths if posixpath.dirname(config) == parent]
        return []

    def _config(self, path: str) -> TsConfig:
        def load() -> TsConfig:
            manifest, folder, config = self.project.manifest(path), posixpath.dirname(path), TsConfig()
            for specifier in manifest.strings("extends"):
                base = self._extended_config(folder, specifier)
                inherited = self._config(base) if base else TsConfig()
                if inherited.paths is not None:
                    config = config._replace(paths=inherited.paths, paths_folder=inherited.paths_folder)
                if inherited.base_url is not None:
                    config = config._replace(base_url=inherited.base_url)
                config = config._replace(root_dirs=inherited.root_dirs or config.root_dirs)
            if isinstance(base_url := manifest.get("compilerOptions", "baseUrl"), str):
                config = config._replace(base_url=join(folder, base_url))
            if manifest.has("compilerOptions", "paths"):
                paths = _pattern_trie(_as_object(manifest.get("compilerOptions", "paths")))
                config = config._replace(paths=paths, paths_folder=folder)
            roots = tuple([join(folder, root) for root in manifest.strings("compilerOptions", "rootDirs")])
            return config._replace(root_dirs=roots or config.root_dirs)

        return self.memoize(("tsconfig", path), load, TsConfig())

    def _extended_config(self, folder: str, specifier: str) -> str | None:
        path = join(folder, specifier)
        if not specifier.startswith("."):
            name = "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
            package_root = self._workspace_package(self.package_folder(folder), name)
            if package_root is None:
                return None
            path = join(package_root, f".{specifier[len(name) :]}")
        return next(
            (
                candidate
                for candidate in (path, f"{path}.json", join(path, "tsconfig.json"))
                if self.project.is_file(candidate)
            ),
            None,
        )

    def _aliased_paths(self, folder: str, specifier: str) -> Iterator[str]:
        for config in self._configs(folder):
            base = config.paths_folder if config.base_url is None else config.base_url
            targets, star = _match_pattern(config.paths, specifier) if config.paths else (None, "")
            for target in strings(targets):
                yield join(base, target.replace("*", star).replace("${configDir}", "."))
            if config.base_url is not None:
                yield join(config.base_url, specifier)

    def _in_root_dirs(self, folder: str, path: str) -> Iterator[str]:
        for config in self._configs(folder):
            for root in config.root_dirs:
                if path.startswith(f"{root}/"):
                    yield from (join(other, path[len(root) + 1 :]) for other in config.root_dirs)

    # package.json.

    def _manifest(self, folder: str) -> Manifest:
        return self.project.manifest(join(folder, "package.json"))

    def _packages_by_name(self) -> dict[str, list[str]]:
        def collect() -> dict[str, list[str]]:
            folders_by_name: dict[str, list[str]] = {}
            for folder in map(posixpath.dirname, self.project.paths_named("package.json")):
                if isinstance(name := self._manifest(folder).get("name"), str):
                    folders_by_name.setdefault(name, []).append(folder)
            return folders_by_name

        return self.memoize("packages", collect, {})

    def _workspace_package(self, package: str, name: str) -> str | None:
        """Return the folder of the workspace package called `name`, or None. Test fixtures are ignored.

        `package` is the folder of the importing package.
        """
        manifest = self._manifest(package)
        fields = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
        version = next(iter(strings([manifest.get(field, name) for field in fields])), "")
        if version.startswith(("file:", "link:")) and self.project.is_folder(linked := join(package, version[5:])):
            return linked
        if manifest.get("name") == name and not version:
            return package
        folders = self._packages_by_name().get(name, [])
        for ancestor in folder_and_parents(package) if folders else ():
            patterns = self._workspace_patterns(ancestor)
            for folder in folders:
                if folder == ancestor or any(fnmatchcase(folder, join(ancestor, pattern)) for pattern in patterns):
                    return folder
        if version.startswith("npm:"):
            folders = self._packages_by_name().get(version[4:5] + version[5:].partition("@")[0], [])
        elif version.startswith(_LOCAL_VERSION_PREFIXES) or name.startswith("@"):
            if len(folders) > 1 and (clone := clone_root(self.project, package, "package.json")):
                folders = [candidate for candidate in folders if candidate.startswith(f"{clone}/")] or folders
            if len(folders) == 1 and "fixtures" not in folders[0]:
                return folders[0]
        elif not version and _NODE_BUILTINS.fullmatch(name):
            return None
        return find_in_sibling_clone(
            self.project,
            package,
            [candidate for candidate in folders if self._is_root_or_workspace(candidate)],
            "package.json",
        )

    def _is_root_or_workspace(self, package: str) -> bool:
        """Say whether a package is the root of its repository, or one of the workspaces that the root lists."""
        clone = clone_root(self.project, package, "package.json") or ""
        return package == clone or any(
            fnmatchcase(package, join(clone, pattern)) for pattern in self._workspace_patterns(clone)
        )

    def _workspace_patterns(self, folder: str) -> list[str]:
        listed = self._manifest(folder).get("workspaces")
        patterns = strings(listed.get("packages") if isinstance(listed, dict) else listed)
        patterns += self.project.manifest(join(folder, "lerna.json")).strings("packages")
        return patterns + self.project.manifest(join(folder, "pnpm-workspace.yaml")).strings("packages")

    def _package_entry(self, package: str, subpath: str, prefer_types: bool) -> str | None:
        manifest = self._manifest(package)
        exports = manifest.get("exports")
        if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
            exports = {".": exports}
        if file := self._mapped_file(package, exports, subpath, prefer_types):
            return file
        if subpath != ".":
            return self._best_target(package, [subpath], prefer_types) or self._with_extension(
                join(package, subpath, "index"), prefer_types
            )
        fields = strings([manifest.get(field) for field in _ENTRY_FIELDS])
        return self._best_target(package, fields, prefer_types) or self._best_target(package, ["index"], prefer_types)

    def _mapped_file(self, package: str, table: object, specifier: str, prefer_types: bool) -> str | None:
        """Return the file that a package's `exports` or `imports` table maps a specifier to, or None."""
        conditions, star = _match_pattern(_pattern_trie(_as_object(table)), specifier)
        return self._best_target(
            package, [target.replace("*", star) for target in _condition_targets(conditions)], prefer_types
        )

    def _best_target(self, package: str, targets: list[str], prefer_types: bool) -> str | None:
        """Return the best of the files that a manifest offers for one import. Source wins over build output."""
        files: list[str] = []
        for target in targets:
            path = join(package, target)
            listed = self._with_extension(path, prefer_types) or self._with_extension(join(path, "index"), prefer_types)
            source = self._source_of(package, target, prefer_types)
            in_build_folder = join("", target).partition("/")[0] in _BUILD_FOLDERS
            is_built = in_build_folder or (source or "").endswith(_TYPESCRIPT_EXTENSIONS)
            files += filter(
                None, (source, listed) if is_built and not _is_typescript_source(listed) else (listed, source)
            )

        def preference(file: str) -> tuple[bool, bool]:
            return not _is_typescript_source(file), file.endswith(_DECLARATION_EXTENSIONS) != prefer_types

        return min(files, key=preference, default=None)


def _is_typescript_source(path: str | None) -> bool:
    return (
        path is not None
        and path.endswith((*_TYPESCRIPT_EXTENSIONS, ".mts", ".cts"))
        and not path.endswith(_DECLARATION_EXTENSIONS)
    )


def _as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _condition_targets(conditions: object) -> list[str]:
    """Return every path in an entry of `exports` or `imports`, under whatever condition it is listed."""
    if isinstance(conditions, dict | list):
        nested = conditions.values() if isinstance(conditions, dict) else conditions
        return [target for condition in nested for target in _condition_targets(condition)]
    return strings(conditions)


def _pattern_trie(table: Json) -> CharTrie:
    """Index patterns, such as `@app/*`, by the text before the `*`.

    Each entry is a pair of a suffix and the pattern's targets. The suffix is the text after the `*`, or None if the
    pattern has no `*`.
    """
    trie = CharTrie()
    for pattern, targets in table.items():
        prefix, star, suffix = pattern.partition("*")
        trie.setdefault(prefix, []).append((suffix if star else None, targets))
    return trie


def _match_pattern(patterns: CharTrie, specifier: str) -> tuple[object, str]:
    """Return the targets of the matching pattern with the longest prefix, and the text that its `*` matched."""
    for prefix, entries in reversed([tuple(step) for step in patterns.prefixes(specifier)]):
        rest = specifier[len(prefix) :]
        # An exact pattern comes first, and then the longest suffix.
        for suffix, targets in sorted(entries, key=lambda entry: (entry[0] is not None, -len(entry[0] or ""))):
            if suffix is None and not rest:
                return targets, ""
            if suffix is not None and rest.endswith(suffix):
                return targets, rest.removesuffix(suffix)
    return None, ""
