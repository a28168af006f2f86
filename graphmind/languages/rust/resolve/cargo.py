"""Reads a Rust package and its dependencies from Cargo.toml, and evaluates `cfg` conditions for its default build."""

from __future__ import annotations

import posixpath
import re
from functools import partial
from typing import NamedTuple

from graphmind.resolve.manifests import Manifest
from graphmind.resolve.project import Project, folder_and_parents, join
from graphmind.resolve.sibling_clones import find_in_sibling_clone

# These `cfg` options describe a test build for 64-bit Linux, whichever machine builds the index.
_DEFAULT_CFG_OPTIONS = frozenset(
    {"true", "test", "unix", "debug_assertions", 'target_os="linux"', 'target_family="unix"', 'target_env="gnu"'}
    | {'target_arch="x86_64"', 'target_pointer_width="64"', 'target_endian="little"', 'panic="unwind"'}
    | {f'target_has_atomic="{width}"' for width in ("8", "16", "32", "64", "ptr")}
)
_CFG_TOKEN = re.compile(r'\w+\(|\)|\w+(?:="[^"]*")?')
_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies")


class Crate(NamedTuple):
    """This is what resolution needs to know about one Cargo package."""

    folder: str
    name: str  # This is the name of its library, as code writes it.
    library_path: str
    is_edition_2015: bool  # In that edition, the paths in imports start at the crate root.
    dependencies: dict[str, str | None]  # This maps a name to its folder, or to None outside the workspace.
    cfg_options: frozenset[str]


NO_CRATE = Crate("", "", "", False, {}, _DEFAULT_CFG_OPTIONS)


class Cargo:
    def __init__(self, project: Project) -> None:
        self._project = project

    def crate(self, folder: str) -> Crate:
        """Returns the package that a folder belongs to."""

        def nearest() -> Crate:
            for parent in folder_and_parents(folder):
                if _is_package(self._manifest(parent)):
                    return self._project.memo.memoize(
                        ("package", parent), partial(self._read_package, parent), NO_CRATE
                    )
            return NO_CRATE

        return self._project.memo.memoize(("crate", folder), nearest, NO_CRATE)

    def _manifest(self, folder: str) -> Manifest:
        return self._project.manifest(join(folder, "Cargo.toml"))

    def _read_package(self, folder: str) -> Crate:
        manifest = self._manifest(folder)
        candidates = folder_and_parents(folder)
        if explicit_root := manifest.text("package", "workspace"):
            candidates = [join(folder, explicit_root), *candidates]
        workspace_root = next((parent for parent in candidates if self._manifest(parent).has("workspace")), folder)
        edition = manifest.text("package", "edition")
        if manifest.names("package", "edition"):
            # The edition is a table, as in `edition.workspace = true`.
            edition = self._manifest(workspace_root).text("workspace", "package", "edition")

        name = (manifest.text("lib", "name") or manifest.text("package", "name")).replace("-", "_")
        library_path = join(folder, manifest.text("lib", "path") or "src/lib.rs")
        is_edition_2015 = edition in ("", "2015") and not manifest.is_broken
        cfg_options = _DEFAULT_CFG_OPTIONS | _default_features(manifest)
        return Crate(
            folder, name, library_path, is_edition_2015, self._dependencies(folder, workspace_root), cfg_options
        )

    def _dependencies(self, folder: str, workspace_root: str) -> dict[str, str | None]:
        """Maps each dependency's name, as code writes it, to its folder or None."""
        manifest = self._manifest(folder)
        sections = [(), *(("target", target) for target in manifest.names("target"))]
        dependencies: dict[str, str | None] = {}
        for table in [(*section, kind) for section in sections for kind in _DEPENDENCY_TABLES]:
            for key in manifest.names(*table):
                base = folder
                entry = (*table, key)
                if manifest.get(*entry, "workspace"):
                    base = workspace_root
                    entry = ("workspace", "dependencies", key)
                renamed, path = (self._manifest(base).text(*entry, field) for field in ("package", "path"))
                location = join(base, path) if path else self._locate_dependency(renamed or key, base, workspace_root)
                library_name = self._manifest(location).text("lib", "name") if location is not None else ""
                dependencies[(key if renamed else library_name or key).replace("-", "_")] = location
        return dependencies

    def _locate_dependency(self, package: str, base: str, workspace_root: str) -> str | None:
        """Returns the folder of a dependency without a `path`, from a `[patch]` table or a sibling clone."""
        for registry in self._manifest(workspace_root).names("patch"):
            if path := self._manifest(workspace_root).text("patch", registry, package, "path"):
                return join(workspace_root, path)
        # A workspace with a Cargo.toml at its root is a single clone, so the other manifests need not be read.
        if self._project.is_file("Cargo.toml"):
            return None
        return find_in_sibling_clone(self._project, base, self._folders_by_package().get(package, ()), "Cargo.toml")

    def _folders_by_package(self) -> dict[str, list[str]]:
        def collect() -> dict[str, list[str]]:
            folders: dict[str, list[str]] = {}
            for folder in map(posixpath.dirname, self._project.paths_named("Cargo.toml")):
                folders.setdefault(self._manifest(folder).text("package", "name"), []).append(folder)
            return folders

        return self._project.memo.memoize("cargo packages", collect, {})


def evaluate_cfg(condition: str, cfg_options: frozenset[str]) -> bool:
    """Returns whether `cfg` predicates, given one per line, are all true."""
    stack: list[tuple[str, list[bool]]] = [("all(", [])]
    for token in _CFG_TOKEN.findall("".join(condition.replace("\n", ",").split())):
        if token.endswith("("):
            stack.append((token, []))
        elif token != ")":
            stack[-1][1].append(token in cfg_options)
        elif len(stack) > 1:
            operator, operands = stack.pop()
            if operator == "any(":
                result = any(operands)
            elif operator == "not(":
                result = not all(operands)
            else:
                result = all(operands)
            stack[-1][1].append(result)
    return all(stack[0][1])


def _is_package(manifest: Manifest) -> bool:
    """Returns whether a manifest declares a package. One that cannot be parsed counts as an empty package."""
    return manifest.has("package") or manifest.is_broken


def _default_features(manifest: Manifest) -> set[str]:
    features = ["default"]
    visited = set(features)
    for feature in features:
        for enabled in manifest.strings("features", feature):
            if (name := enabled.partition("/")[0]) not in visited:
                visited.add(name)
                features.append(name)
    return {f'feature="{name}"' for name in features}
