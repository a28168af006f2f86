"""Finds a workspace's manifests and summarizes each. A manifest that cannot be read is listed with its problem."""

from __future__ import annotations

import re
from collections import Counter

from graphmind.index.roles import SOURCE
from graphmind.languages.layout import ManifestType
from graphmind.languages.manifest import PURPOSES, Command, ManifestSummary
from graphmind.languages.registry import layouts
from graphmind.render.source_lines import read_text
from graphmind.reports.structure import Structure, folders_of, is_code
from graphmind.store.graph import Graph
from graphmind.store.schema import File

# Both limits are far above what real projects have. They keep an unusual project from stalling the map.
MAX_MANIFESTS = 2000
MAX_MANIFEST_BYTES = 1_000_000

_TYPES = [manifest_type for layout in layouts() for manifest_type in layout.manifests]
# The number of the group that matches gives the position in `_TYPES`.
_MANIFEST_NAME = re.compile("|".join(f"({manifest_type.pattern})" for manifest_type in _TYPES))
_PARSE_ERRORS = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)
# `order_commands` lists commands in rounds. It delays a command by this many rounds if the command's purpose is
# unknown. It also delays any command but a test command by this many rounds for each folder level of its manifest.
_DELAY_ROUNDS = 2


def summarize_manifests(graph: Graph, structure: Structure) -> list[ManifestSummary]:
    """Summarizes the manifests, the nearest to the root first.

    At the same depth, a manifest comes earlier the more code its languages have.
    """
    lines = language_lines(structure)
    candidates = sorted(_find_manifests(graph, structure), key=lambda pair: (pair[0].path.count("/"), pair[0].path))
    build_roots: set[tuple[str, str]] = set()
    manifests = []
    for file, manifest_type in candidates:
        folders = [*folders_of(file.path), ""]
        # With a recursive type such as CMake's, a file in a subfolder is only a part of the build above it.
        if manifest_type.is_recursive and any(
            (folder, manifest_type.ecosystem) in build_roots for folder in folders[2:]
        ):
            continue
        build_roots.add((folders[0], manifest_type.ecosystem))
        manifests.append((file, manifest_type))

    def order(manifest: tuple[File, ManifestType]) -> tuple[int, ...]:
        file, manifest_type = manifest
        built_lines = (
            sum(lines[name] for name in manifest_type.languages.split())
            if manifest_type.languages
            else lines.total() // 2
        )
        lacks_source = not structure.has_source(file.path.rpartition("/")[0])
        return (
            lacks_source,
            file.path.count("/"),
            -built_lines,
            manifest_type.is_script,
            _TYPES.index(manifest_type),
            len(file.path),
        )

    return [
        _summarize(graph, file, manifest_type) for file, manifest_type in sorted(manifests, key=order)[:MAX_MANIFESTS]
    ]


def language_lines(structure: Structure) -> Counter[str]:
    """Counts the lines of the product's own code in each language."""
    lines: Counter[str] = Counter()
    for subsystem in structure.subsystems:
        if subsystem.role == SOURCE:
            for file in filter(is_code, subsystem.files):
                lines[file.language] += file.lines
    return lines


def _find_manifests(graph: Graph, structure: Structure) -> list[tuple[File, ManifestType]]:
    """Finds the project's own manifests. A manifest deep inside a test folder is a fixture, and is left out."""
    manifests = []
    for file in graph.files.values():
        folder, _, name = file.path.rpartition("/")
        if match := _MANIFEST_NAME.fullmatch(f"requirements/{name}" if folder.endswith("requirements") else name):
            manifest_type, role = _TYPES[(match.lastindex or 1) - 1], structure.subsystem_of[file.file].role
            is_near_top = folder.removeprefix(f"{graph.folder}/").count("/") < manifest_type.test_depth
            if role != "vendored" and (is_near_top or (role != "test" and not manifest_type.is_script)):
                manifests.append((file, manifest_type))
    return manifests


def _summarize(graph: Graph, file: File, manifest_type: ManifestType) -> ManifestSummary:
    manifest = ManifestSummary(file.path, manifest_type.ecosystem, graph.catalog.by_path)
    if file.size > MAX_MANIFEST_BYTES:
        manifest.problem = f"not read: it is over {MAX_MANIFEST_BYTES:,} bytes"
    elif not file.searchable and file.size:
        manifest.problem = "not read: it is not text"
    else:
        try:
            manifest_type.summarize(manifest, read_text(graph.root, file.path, file.size))
        except _PARSE_ERRORS as error:
            # Only the line number is taken from the parser's message, which may quote a secret from the file.
            line = re.search(r"\bline:? +(\d+)", str(error))
            manifest.problem = f"malformed at line {line[1]}" if line else "malformed"
    return manifest


def order_commands(commands: list[Command]) -> list[Command]:
    """Drops repeated commands, and orders the rest in rounds.

    Each round has one command for each purpose, such as building or testing, so a cut list still covers many purposes.
    """
    counts: Counter[str] = Counter()
    ranks: dict[Command, tuple[int, int]] = {}
    seen = set()
    for command in commands:
        if command.command in seen:
            continue
        seen.add(command.command)
        counts[command.purpose] += 1
        round_number = counts[command.purpose]
        if command.purpose == "other":
            round_number += _DELAY_ROUNDS
        if command.purpose != "test":
            round_number += _DELAY_ROUNDS * command.path.count("/")
        ranks[command] = round_number, PURPOSES.index(command.purpose)
    return sorted(ranks, key=ranks.__getitem__)
