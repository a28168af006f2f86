"""Cargo manifests, and the build that `cfg` conditions are read for."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from graphmind.resolve.manifests import Manifest
from graphmind.resolve.project import Project, folder_and_parents, join
from graphmind.resolve.sibling_clones import find_in_sibling_clone

# A test build for 64-bit Linux, whatever machine the index is made on.
_BUILD = frozenset(
    {"true", "test", "unix", "debug_assertions", 'target_os="linux"', 'target_family="unix"', 'target_env="gnu"'}
    | {'target_arch="x86_64"', 'target_pointer_width="64"', 'target_endian="little"', 'panic="unwind"'}
    | {f'target_has_atomic="{width}"' for width in ("8", "16", "32", "64", "ptr")}
)
_CFG_TOKEN = re.compile(r'\w+\(|\)|\w+(?:="[^"]*")?')
_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies")


class Crate(NamedTuple):
    """One Cargo package."""

    folder: str
    name: str  # That of its library, as code spells it.
    library: str
    old_paths: bool  # Edition 2015, whose imports start at the crate's root.
    dependencies: dict[str, str | None]  # The folder of each, if it is given by path or lies in another clone.
    settings: frozenset[str]


NO_CRATE = Crate("", "", "", False, {}, _BUILD)


class Cargo:
    def __init__(self, project: Project) -> None:
        self._project = project

    def crate(self, folder: str) -> Crate:
        """The package that a folder belongs to."""

        def nearest() -> Crate:
            found = next((above for above in folder_and_parents(folder) if _is_package(self._manifest(above))), None)
            if found is None:
                return NO_CRATE
            return self._project.memo.memoize(("package", found), lambda: self._read(found), NO_CRATE)

        return self._project.memo.memoize(("crate", folder), nearest, NO_CRATE)

    def _manifest(self, folder: str) -> Manifest:
        return self._project.manifest(join(folder, "Cargo.toml"))

    def _read(self, folder: str) -> Crate:
        manifest = self._manifest(folder)
        pointed = [join(folder, path)] if (path := manifest.text("package", "workspace")) else []
        top = next(
            (above for above in pointed + folder_and_parents(folder) if self._manifest(above).has("workspace")), folder
        )
        edition = manifest.text("package", "edition")
        if manifest.names("package", "edition"):
            edition = self._manifest(top).text("workspace", "package", "edition")

        name = (manifest.text("lib", "name") or manifest.text("package", "name")).replace("-", "_")
        root = join(folder, manifest.text("lib", "path") or "src/lib.rs")
        old_paths = edition in ("", "2015") and not manifest.is_broken
        settings = _BUILD | _default_features(manifest)
        return Crate(folder, name, root, old_paths, self._dependencies(folder, top), settings)

    def _dependencies(self, folder: str, top: str) -> dict[str, str | None]:
        manifest = self._manifest(folder)
        sections = [(), *(("target", target) for target in manifest.names("target"))]
        dependencies: dict[str, str | None] = {}
        for table in [(*section, kind) for section in sections for kind in _DEPENDENCY_TABLES]:
            for key in manifest.names(*table):
                base, entry = folder, (*table, key)
                if manifest.get(*entry, "workspace"):
                    base, entry = top, ("workspace", "dependencies", key)
                renamed, path = (self._manifest(base).text(*entry, field) for field in ("package", "path"))
                place = join(base, path) if path else self._place(renamed or key, base, top)
                own = self._manifest(place).text("lib", "name") if place is not None else ""
                dependencies[(key if renamed else own or key).replace("-", "_")] = place
        return dependencies

    def _place(self, package: str, base: str, top: str) -> str | None:
        """The folder of a dependency that gives no path."""
        for registry in self._manifest(top).names("patch"):
            if path := self._manifest(top).text("patch", registry, package, "path"):
                return join(top, path)
        # All that lies under one manifest at the top is one clone, so the other manifests need not be read.
        if self._project.is_file("Cargo.toml"):
            return None
        return find_in_sibling_clone(self._project, base, self._packages().get(package, ()), "Cargo.toml")

    def _packages(self) -> dict[str, list[str]]:
        def collect() -> dict[str, list[str]]:
            found: dict[str, list[str]] = {}
            for folder in map(posixpath.dirname, self._project.paths_named("Cargo.toml")):
                found.setdefault(self._manifest(folder).text("package", "name"), []).append(folder)
            return found

        return self._project.memo.memoize("cargo packages", collect, {})


def holds(condition: str, settings: frozenset[str]) -> bool:
    """Whether `cfg` predicates, one to a line, are all true."""
    stack: list[tuple[str, list[bool]]] = [("all(", [])]
    for token in _CFG_TOKEN.findall("".join(condition.replace("\n", ",").split())):
        if token.endswith("("):
            stack.append((token, []))
        elif token != ")":
            stack[-1][1].append(token in settings)
        elif len(stack) > 1:
            operator, values = stack.pop()
            stack[-1][1].append(any(values) if operator == "any(" else all(values) != (operator == "not("))
    return all(stack[0][1])


def _is_package(manifest: Manifest) -> bool:
    """One that cannot be parsed is still a package, though one that says nothing."""
    return manifest.has("package") or manifest.is_broken


def _default_features(manifest: Manifest) -> set[str]:
    found = ["default"]
    seen = set(found)
    for feature in found:
        for enabled in manifest.strings("features", feature):
            if (name := enabled.partition("/")[0]) not in seen:
                seen.add(name)
                found.append(name)
    return {f'feature="{name}"' for name in found}
