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
    name: str  # This is the library's name as code writes it, with `_` in place of `-`.
    library_path: str
    is_edition_2015: bool  # In that edition, the paths in imports start at the crate root.
    dependencies: dict[str, str | None]  # This maps each name to a folder, or to None if the folder is not indexed.
    cfg_options: frozenset[str]


NO_CRATE = Crate("", "", "", False, {}, _DEFAULT_CFG_OPTIONS)


class Cargo:
    """Finds the Cargo package of each folder, and caches the answers."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def crate(self, folder: str) -> Crate:
        """Returns the package that a folder belongs to."""

        def find_nearest() -> Crate:
            for parent in folder_and_parents(folder):
                if _is_package(self._manifest(parent)):
                    return self._project.memo.memoize(
                        ("package", parent), partial(self._read_package, parent), NO_CRATE
                    )
            return NO_CRATE

        return self._project.memo.memoize(("crate", folder), find_nearest, NO_CRATE)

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
        """Maps the name that code uses for each dependency to its folder, or to None if the folder is not indexed."""
        manifest = self._manifest(folder)
        sections = [(), *(("target", target) for target in manifest.names("target"))]
        dependencies: dict[str, str | None] = {}
        for table in [(*section, kind) for section in sections for kind in _DEPENDENCY_TABLES]:
            for key in manifest.names(*table):
                base_folder = folder
                entry = (*table, key)
                if manifest.get(*entry, "workspace"):
                    base_folder = workspace_root
                    entry = ("workspace", "dependencies", key)
                original_name, path = (self._manifest(base_folder).text(*entry, field) for field in ("package", "path"))
                location = (
                    join(base_folder, path)
                    if path
                    else self._locate_dependency(original_name or key, base_folder, workspace_root)
                )
                library_name = self._manifest(location).text("lib", "name") if location is not None else ""
                dependencies[(key if original_name else library_name or key).replace("-", "_")] = location
        return dependencies

    def _locate_dependency(self, package: str, base_folder: str, workspace_root: str) -> str | None:
        """Returns the folder of a dependency that has no `path`, or None if it is not found.

        The folder comes from a `[patch]` table, or from a sibling clone, which is another repository in the indexed
        folder.
        """
        for registry in self._manifest(workspace_root).names("patch"):
            if path := self._manifest(workspace_root).text("patch", registry, package, "path"):
                return join(workspace_root, path)
        # A Cargo.toml at the top of the indexed folder means a single repository, so there are no sibling clones.
        if self._project.is_file("Cargo.toml"):
            return None
        return find_in_sibling_clone(
            self._project, base_folder, self._folders_by_package().get(package, ()), "Cargo.toml"
        )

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
    """Returns whether a manifest declares a package. An unparsable manifest counts as an empty package."""
    return manifest.has("package") or manifest.is_broken


def _default_features(manifest: Manifest) -> set[str]:
    """Returns a `cfg` option such as `feature="std"` for each feature that is enabled by default."""
    features = ["default"]
    visited = set(features)
    for feature in features:  # The loop also visits the features that it appends.
        for enabled in manifest.strings("features", feature):
            if (name := enabled.partition("/")[0]) not in visited:
                visited.add(name)
                features.append(name)
    return {f'feature="{name}"' for name in features}
