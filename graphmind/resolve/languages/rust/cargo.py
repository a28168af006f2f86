"""Cargo manifests, and the build that `cfg` conditions are read for."""

from __future__ import annotations

import posixpath
import re
import tomllib
from typing import Any, NamedTuple

from graphmind.resolve.project import Project, join, upwards
from graphmind.resolve.siblings import sibling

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
            found = next((each for each in upwards(folder) if "package" in self._manifest(each)), None)
            if found is None:
                return NO_CRATE
            return self._project.memo.ask(("package", found), lambda: self._read(found), NO_CRATE)

        return self._project.memo.ask(("crate", folder), nearest, NO_CRATE)

    def _manifest(self, folder: str) -> dict[str, Any]:
        def read() -> dict[str, Any]:
            try:
                return tomllib.loads(self._project.read(join(folder, "Cargo.toml")))
            except (ValueError, RecursionError):
                return {"package": {"edition": "2021"}}  # Still a package, though one that says nothing.

        return self._project.memo.ask(("Cargo.toml", folder), read, {})

    def _read(self, folder: str) -> Crate:
        manifest = self._manifest(folder)
        package, library = _table(manifest, "package"), _table(manifest, "lib")
        pointed = [join(folder, path)] if (path := _text(package, "workspace")) else []
        top = next((each for each in pointed + upwards(folder) if "workspace" in self._manifest(each)), folder)
        shared = _table(self._manifest(top), "workspace")
        edition = _table(shared, "package") if isinstance(package.get("edition"), dict) else package

        dependencies: dict[str, str | None] = {}
        for section in (manifest, *_table(manifest, "target").values()):
            for table in [_table(section, kind) for kind in _DEPENDENCY_TABLES]:
                for key in table:
                    inherited = _table(table, key).get("workspace")
                    entry, base = (
                        (_table(shared, "dependencies", key), top) if inherited else (_table(table, key), folder)
                    )
                    place = self._place(key, entry, base, top)
                    own = _text(_table(self._manifest(place), "lib"), "name") if place is not None else ""
                    dependencies[(key if "package" in entry else own or key).replace("-", "_")] = place

        name = (_text(library, "name") or _text(package, "name")).replace("-", "_")
        root = join(folder, _text(library, "path") or "src/lib.rs")
        old_paths = _text(edition, "edition") in ("", "2015")
        return Crate(folder, name, root, old_paths, dependencies, _BUILD | _default_features(manifest))

    def _place(self, key: str, entry: dict[str, Any], base: str, top: str) -> str | None:
        if path := _text(entry, "path"):
            return join(base, path)
        for patches in _table(self._manifest(top), "patch").values():
            if path := _text(_table(patches, _text(entry, "package") or key), "path"):
                return join(top, path)
        # All that lies under one manifest at the top is one clone, so the other manifests need not be read.
        if self._project.is_file("Cargo.toml"):
            return None
        return sibling(self._project, base, self._packages().get(_text(entry, "package") or key, ()), "Cargo.toml")

    def _packages(self) -> dict[str, list[str]]:
        def collect() -> dict[str, list[str]]:
            found: dict[str, list[str]] = {}
            for folder in map(posixpath.dirname, self._project.named("Cargo.toml")):
                found.setdefault(_text(_table(self._manifest(folder), "package"), "name"), []).append(folder)
            return found

        return self._project.memo.ask("cargo packages", collect, {})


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


def _default_features(manifest: dict[str, Any]) -> set[str]:
    table, found = _table(manifest, "features"), ["default"]
    seen = set(found)
    for feature in found:
        listed = table.get(feature)
        for each in listed if isinstance(listed, list) else ():
            if isinstance(each, str) and (name := each.partition("/")[0]) not in seen:
                seen.add(name)
                found.append(name)
    return {f'feature="{name}"' for name in found}


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _text(table: dict[str, Any], key: str) -> str:
    value = table.get(key)
    return value if isinstance(value, str) else ""
