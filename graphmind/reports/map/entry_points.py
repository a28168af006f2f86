"""Finds where a project's programs start: what its manifests declare, conventional files, and `main` functions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from graphmind.index.roles import SOURCE
from graphmind.languages.manifest import EntryPoint, ManifestSummary
from graphmind.languages.registry import layout_pattern
from graphmind.reports.structure import Structure
from graphmind.store.graph import Graph
from graphmind.store.schema import File, Node

_PACKAGE_ROOT = r"(?:(?:apps|packages|services)/[^/]+/|[^/]+/(?=src/))?(?:src/|lib/|public/)?"
_MAIN_FILE = rf"(?:index|main|server|app|cli)\.(?:{layout_pattern(lambda layout: layout.entry_extensions)})"
_ENTRY_PATH = re.compile(
    rf"{_PACKAGE_ROOT}(?:{_MAIN_FILE}|(?:bin|exe)/[^/]+)|{layout_pattern(lambda layout: layout.entry_paths)}"
)


def find_entry_points(graph: Graph, structure: Structure, manifests: list[ManifestSummary]) -> list[EntryPoint]:
    """Lists the entry points that the manifests declare, and then the ones found by convention.

    A generated file comes last, because its source is more useful to read.
    """
    own_manifests = (manifest for manifest in manifests if structure.has_source(manifest.folder))
    declared = [entry for manifest in own_manifests for entry in manifest.entry_points]
    generated = {file.path for file in _files_with_role(structure, "generated")}
    entries = _without_repeats([*declared, *_conventional_entry_points(graph, structure)])
    return sorted(entries, key=lambda entry: not entry.name and entry.target in generated)


def _conventional_entry_points(graph: Graph, structure: Structure) -> list[EntryPoint]:
    """Lists the `main` functions and the conventionally named files, such as `index.js`.

    An entry point comes earlier the more files it uses, and the nearer it is to the project's root.
    """
    import numpy as np

    files = {file.file: file for file in _files_with_role(structure, SOURCE)}
    targets = {id_: file.path for id_, file in files.items() if file.language and _ENTRY_PATH.fullmatch(file.path)}
    for node in sorted(graph.rows(Node, "name", ["main", "Main"]), key=lambda node: -node.line):
        if node.file in files and (node.kind == "function" or (node.kind == "method" and "static" in node.signature)):
            targets[node.file] = f"{files[node.file].path}:{node.line}"
    sources = structure.links.sources
    used_files = Counter(sources[np.isin(sources, list(targets))].tolist())
    order = sorted(targets, key=lambda id_: (-used_files[id_] / (1 + files[id_].path.count("/")), files[id_].path))
    return [EntryPoint("", targets[id_]) for id_ in order]


def _files_with_role(structure: Structure, role: str) -> Iterator[File]:
    for subsystem in structure.subsystems:
        if subsystem.role == role:
            yield from subsystem.files


def _without_repeats(entries: list[EntryPoint]) -> Iterator[EntryPoint]:
    """Drops each unnamed entry point whose file has already been listed."""
    seen = set()
    for entry in entries:
        path = re.sub(r":\d+$", "", entry.target)
        if entry.name or path not in seen:
            seen.add(path)
            yield entry
