"""Files that import each other in a circle, and whether that happens while they load."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx

from graphmind.render.lines import read_text, split_lines
from graphmind.syntax.facts import FUNCTION_KINDS

if TYPE_CHECKING:
    from graphmind.store.graph import Graph
    from graphmind.store.schema import File

KINDS = LOAD, DEFERRED, TYPES, NAMES = "load", "deferred", "types", "names"
"""When an import takes effect, the strongest first. A cycle is of the kind of its weakest import."""

# Where an import runs or includes the file. In the others it only makes names visible.
_LOADING = frozenset({"python", "typescript", "c", "ruby", "php", "lua", "perl", "bash"})
# How many of a tangle's imports are tried as the start of its shortest cycle.
_TRIED = 200

_GUARD = re.compile(r"(\s*)(?:el)?if\b[^:#]*?(?:(?<!not )\b(?:\w+\.)?TYPE_CHECKING\b|\bMYPY\b|(__name__\s*==))")
_STATEMENT = re.compile(r"\s*(?:import|export)\b")
_FOR_TYPES = re.compile(r"\s*(?:import|export)\s+type\s+(?!from\b)")
_LATER = re.compile(r"\bimport\s*\(|\bautoload\b|(?:=>|\bfunction\b).*\brequire\b")
_FUNCTIONS = ", ".join(f"'{kind}'" for kind in (*FUNCTION_KINDS, "property"))
# `from package import module` leads to that module, and not to the package.
_IMPORTS = f"""
SELECT i.file, if(b.parent = 0, b.file, s.file) AS target, i.line, i.name, coalesce(b.kind, ''), EXISTS (
    FROM graph.raw.nodes f
    WHERE f.file = i.file AND f.kind IN ({_FUNCTIONS}) AND i.line BETWEEN f.line_start AND f.line_end
)
FROM graph.raw.imports i JOIN graph.raw.nodes s ON s.id = i.source LEFT JOIN graph.raw.nodes b ON b.id = i.bound
JOIN graph.raw.files own ON own.file = i.file WHERE own.role = 'source' AND target <> i.file
"""


class Step(NamedTuple):
    file: File
    line: int  # Of the import that leads to the next file.
    kind: str


class Cycle(NamedTuple):
    kind: str
    steps: list[Step]
    tangle: list[int]  # All the files that can reach each other through imports of this kind or a stronger one.


class Imports:
    """The imports that take part in any cycle. Only their files are read, to learn what the index does not say."""

    def __init__(self, graph: Graph, files: Sequence[File]) -> None:
        self._files = {file.file: file for file in files}
        rows = [row for row in graph.query(_IMPORTS) if row[0] in self._files and row[1] in self._files]
        tangles = _tangles(nx.DiGraph(row[:2] for row in rows))
        tangle_of = {file: at for at, tangle in enumerate(tangles) for file in tangle}
        by_file = defaultdict(list)
        for row in rows:
            if row[0] in tangle_of and tangle_of[row[0]] == tangle_of.get(row[1]):
                by_file[row[0]].append(row)
        # For each pair of files, the strongest import and its line.
        self._strongest: dict[tuple[int, int], tuple[int, int]] = {}
        for file in files:
            if file.file in by_file:
                lines = split_lines(read_text(graph.root, file.path)) if file.family in _LOADING else []
                guarded = dict(_guarded(lines)) if file.family == "python" else {}
                for _, target, line, name, bound, inside in by_file[file.file]:
                    kind = guarded.get(line) or _kind(file, lines, line, name, bound, inside=inside)
                    found = KINDS.index(kind), line
                    self._strongest[file.file, target] = min(found, self._strongest.get((file.file, target), found))

    def cycles(self, through: set[int]) -> list[Cycle]:
        """One short cycle for each tangle and kind that involves any of these files, the strongest kinds first."""
        imports, found = nx.DiGraph(), []
        pairs = sorted(self._strongest, key=lambda pair: [self._files[it].path for it in pair])
        for level, kind in enumerate(KINDS):
            added = [pair for pair in pairs if self._strongest[pair][0] == level]
            imports.add_edges_from(added)
            tangles = _tangles(imports) if added else []
            tangle_of = {file: at for at, tangle in enumerate(tangles) for file in tangle}
            closing = defaultdict(list)
            for source, target in added:
                if tangle_of.get(source, -1) == tangle_of.get(target) and (source in through or target in through):
                    closing[tangle_of[source]].append((source, target))
            cycles = [Cycle(kind, self._shortest(imports, its), sorted(tangles[at])) for at, its in closing.items()]
            found += sorted(cycles, key=lambda it: (-len(it.tangle), it.steps[0].file.path))
        return found

    def _shortest(self, imports: Any, closing: list[tuple[int, int]]) -> list[Step]:
        tried = [pair for pair in closing if imports.has_edge(*pair[::-1])][:1] or closing[:_TRIED]
        circle = min(([source, *nx.shortest_path(imports, target, source)] for source, target in tried), key=len)
        steps = [(self._files[pair[0]], *self._strongest[pair]) for pair in pairwise(circle)]
        return [Step(file, line, KINDS[level]) for file, level, line in steps]


def _tangles(imports: Any) -> list[set[int]]:
    return [files for files in nx.strongly_connected_components(imports) if len(files) > 1]


def _guarded(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Python's lines that run only for a type checker, or only when the file is the program."""
    depth, kind = 0, ""
    for number, line in enumerate(lines, 1):
        if kind and line.strip()[:1] not in ("", "#", ")") and len(line) - len(line.lstrip()) <= depth:
            kind = ""
        if not kind and (guard := _GUARD.match(line)) and not re.search(r"\bnot\b|\bor\b", line.partition(":")[0]):
            depth, kind = len(guard[1]), DEFERRED if guard[2] else TYPES
        if kind:
            yield number, kind


def _kind(file: File, lines: Sequence[str], number: int, name: str, bound: str, *, inside: bool) -> str:
    line = lines[number - 1] if number <= len(lines) else ""
    if file.family not in _LOADING or (file.family == "php" and not re.search(r"\b(?:require|include)", line)):
        return NAMES
    if file.family == "typescript":
        start = next((it for it in reversed(lines[max(number - 200, 0) : number]) if _STATEMENT.match(it)), "")
        marked = (_FOR_TYPES.match(start) and "require" not in line) or re.search(
            rf"\btype\s+{re.escape(name)}\b", line
        )
        if marked or bound in ("interface", "type") or file.path.endswith(".d.ts"):
            return TYPES
    return DEFERRED if inside or (file.family != "python" and _LATER.search(line)) else LOAD
