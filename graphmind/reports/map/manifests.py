"""Finds a workspace's manifests and reads each. One that cannot be read says so, and fails nothing."""

from __future__ import annotations

import configparser
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from graphmind.index.roles import SOURCE
from graphmind.render.source_lines import read_text
from graphmind.reports.map import build_files as build
from graphmind.reports.map import package_manifests as packages
from graphmind.reports.map import python_manifests as python
from graphmind.reports.map.manifest import PURPOSES, Command, Manifest
from graphmind.reports.structure import Structure, folders_of, is_code
from graphmind.store.graph import Graph
from graphmind.store.schema import File

MAX_MANIFESTS = 2000
MAX_MANIFEST_BYTES = 1_000_000


class Kind(NamedTuple):
    pattern: str  # For the end of a path.
    ecosystem: str
    languages: str  # Those that it serves; none for any.
    read: Callable[[Manifest, str], None]


_WEB, _JVM, _C = "javascript typescript tsx vue svelte", "java kotlin scala groovy", "c cpp objc"
# Where two lie side by side, the first says more.
_KINDS = (
    Kind(r"pyproject\.toml", "python", "python", python.pyproject),
    Kind(r"setup\.cfg", "python", "python", python.setup_cfg),
    Kind(r"setup\.py", "python", "python", python.setup_py),
    Kind(r"Pipfile", "python", "python", python.pipfile),
    Kind(
        r"[\w.-]*requirements[\w.-]*\.(?:txt|in)|requirements/[^/]+\.(?:txt|in)",
        "python",
        "python",
        python.requirements,
    ),
    Kind(r"pytest\.ini", "python", "python", python.pytest_ini),
    Kind(r"manage\.py", "python", "python", python.manage),
    Kind(r"tox\.ini", "python", "python", python.tox),
    Kind(r"noxfile\.py", "python", "python", python.noxfile),
    Kind(r"package\.json", "npm", _WEB, packages.package_json),
    Kind(r"pnpm-workspace\.yaml", "npm", _WEB, packages.pnpm_workspace),
    Kind(r"deno\.jsonc?", "deno", _WEB, packages.deno),
    Kind(r"Cargo\.toml", "cargo", "rust", packages.cargo),
    Kind(r"go\.mod", "go", "go", packages.go_mod),
    Kind(r"go\.work", "go", "go", packages.go_work),
    Kind(r"pom\.xml", "maven", _JVM, packages.maven),
    Kind(r"(?:settings|build)\.gradle(?:\.kts)?", "gradle", _JVM, packages.gradle),
    Kind(r"build\.sbt", "sbt", _JVM, packages.sbt),
    Kind(r"[^/]+\.(?:cs|fs|vb)proj", "dotnet", "csharp fsharp", packages.dotnet),
    Kind(r"[^/]+\.gemspec|Gemfile", "ruby", "ruby", packages.gems),
    Kind(r"Rakefile", "ruby", "ruby", build.rake),
    Kind(r"composer\.json", "composer", "php", packages.composer),
    Kind(r"pubspec\.yaml", "pub", "dart", packages.pubspec),
    Kind(r"mix\.exs", "mix", "elixir", packages.mix),
    Kind(r"Package\.swift", "swift", "swift", packages.swift),
    Kind(r"build\.zig", "zig", "zig", build.zig),
    Kind(r"CMakeLists\.txt", "cmake", _C, build.cmake),
    Kind(r"meson\.build", "meson", _C, build.meson),
    Kind(r"configure\.ac", "autoconf", _C, build.autoconf),
    Kind(r"MODULE\.bazel|WORKSPACE(?:\.bazel)?", "bazel", "", build.bazel),
    Kind(r"(?:GNUm|[Mm])akefile", "make", "", build.make),
    Kind(r"[Jj]ustfile", "just", "", build.just),
    Kind(r"run[_-]?tests?(?:\.py|\.sh)?|(?:build|test)\.sh", "script", "", build.script),
)
_ANY = re.compile("|".join(f"({kind.pattern})" for kind in _KINDS))
# The files further down are parts of the one above.
_RECURSIVE = frozenset({"make", "cmake", "meson"})
_MALFORMED = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, configparser.Error)


def manifests_of(graph: Graph, structure: Structure) -> list[Manifest]:
    """Those nearest the top first, and among them those that serve the most code."""
    lines = language_lines(structure)
    found = sorted(_found(graph, structure), key=lambda it: (it[0].path.count("/"), it[0].path))
    outermost: set[tuple[str, str]] = set()
    kept = []
    for file, kind in found:
        folders = [*folders_of(file.path), ""]
        if kind.ecosystem not in _RECURSIVE or not any((it, kind.ecosystem) in outermost for it in folders[2:]):
            outermost.add((folders[0], kind.ecosystem))
            kept.append((file, kind))

    def order(file: File, kind: Kind) -> tuple[bool, int, int, int, int]:
        served = sum(lines[it] for it in kind.languages.split()) if kind.languages else lines.total() // 2
        aside = not structure.has_source(file.path.rpartition("/")[0])
        return aside, file.path.count("/"), -served, _KINDS.index(kind), len(file.path)

    kept.sort(key=lambda it: order(*it))
    return [_read(graph, file, kind) for file, kind in kept[:MAX_MANIFESTS]]


def language_lines(structure: Structure) -> Counter[str]:
    lines: Counter[str] = Counter()
    for subsystem in structure.subsystems:
        for file in filter(is_code, subsystem.files if subsystem.role == SOURCE else ()):
            lines[file.language] += file.lines
    return lines


def _found(graph: Graph, structure: Structure) -> list[tuple[File, Kind]]:
    """Among the tests only what lies at their top counts. The rest are their fixtures."""
    found = []
    for file in graph.files.values():
        folder, _, name = file.path.rpartition("/")
        if match := _ANY.fullmatch(f"requirements/{name}" if folder.endswith("requirements") else name):
            kind, role = _KINDS[(match.lastindex or 1) - 1], structure.subsystem_of[file.file].role
            shallow = folder.removeprefix(f"{graph.folder}/").count("/") < (2 if kind.ecosystem == "dotnet" else 1)
            if role != "vendored" and (shallow or (role != "test" and kind.ecosystem != "script")):
                found.append((file, kind))
    return found


def _read(graph: Graph, file: File, kind: Kind) -> Manifest:
    manifest = Manifest(file.path, kind.ecosystem, graph.catalog.by_path)
    if file.size > MAX_MANIFEST_BYTES:
        manifest.problem = f"not read: it is over {MAX_MANIFEST_BYTES:,} bytes"
    elif not file.searchable and file.size:
        manifest.problem = "not read: it is not text"
    else:
        try:
            kind.read(manifest, read_text(graph.root, file.path, file.size))
        except _MALFORMED as error:
            # A parser's own message may quote the file, secrets and all.
            line = re.search(r"\bline:? +(\d+)", str(error))
            manifest.problem = "malformed" + (f" at line {line[1]}" if line else "")
    return manifest


def commands_of(offered: list[Command]) -> list[Command]:
    """One of each purpose comes before the second of any. Otherwise the order stays."""
    turns: Counter[str] = Counter()
    ranked: dict[str, tuple[int, int, Command]] = {}
    for it in offered:
        if it.command not in ranked:
            turns[it.purpose] += 1
            late = 2 * (it.purpose == "other") + 2 * it.path.count("/") * (it.purpose != "test")
            ranked[it.command] = turns[it.purpose] + late, PURPOSES.index(it.purpose), it
    return [command for *_, command in sorted(ranked.values(), key=lambda it: it[:2])]
