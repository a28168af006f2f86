"""Files that import each other in a circle, and whether that happens while they load."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx
from tree_sitter import Language, Query, QueryCursor

from graphmind.languages.extract import parse_text
from graphmind.render.source_lines import read_text, split_lines
from graphmind.syntax.facts import FUNCTION_KINDS
from graphmind.syntax.grammars import languages

if TYPE_CHECKING:
    from graphmind.store.graph import Graph
    from graphmind.store.schema import File

KINDS = LOAD, DEFERRED, TYPES, NAMES = "load", "deferred", "types", "names"
"""When an import takes effect, the strongest first. A cycle is of the kind of its weakest import."""

# Where an import runs or includes the file. In the others it only makes names visible.
_LOADING = frozenset({"python", "typescript", "c", "ruby", "php", "lua", "perl", "bash"})
# How many of a tangle's imports are tried as the start of its shortest cycle.
_TRIED = 200

_GUARDS = ("TYPE_CHECKING", "MYPY", "__main__")
_GUARD = re.compile(r"(\s*)(?:el)?if\b[^:#]*?(?:\b(?:\w+\.)?TYPE_CHECKING\b|\bMYPY\b|(__name__\s*==))")
_STATEMENT = re.compile(r"\s*(?:import|export)\b")
_FOR_TYPES = re.compile(r"\s*(?:import|export)\s+type\s+(?!from\b)")
_TYPE_NAMES = re.compile(r"\btype\s+(?:\w+\s+as\s+)?(\w+)")
_LATER = re.compile(r"\bimport\s*\(|\bautoload\b|(?:=>|\bfunction\b).*\brequire\b")
_FUNCTIONS = ", ".join(f"'{kind}'" for kind in (*FUNCTION_KINDS, "property"))
# `from package import module` leads to that module, and not to the package.
_IMPORTS = f"""
SELECT i.file, if(b.parent = 0, b.file, s.file) AS target, i.line,
coalesce(nullif(i.alias, ''), i.name), coalesce(b.kind, ''), EXISTS (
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
        for file, its in by_file.items():
            source = _Source(graph, self._files[file])
            for _, target, line, name, bound, inside in its:
                found = KINDS.index(source.kind_of(line, name, bound, inside=inside)), line
                self._strongest[file, target] = min(found, self._strongest.get((file, target), found))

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


class _Source:
    def __init__(self, graph: Graph, file: File) -> None:
        self._file, self._text = file, read_text(graph.root, file.path) if file.family in _LOADING else ""
        self._lines = split_lines(self._text)

    def kind_of(self, number: int, name: str, bound: str, *, inside: bool) -> str:
        """`bound` is the kind of definition that the import brings in."""
        family, line = self._file.family, "".join(self._lines[number - 1 : number])
        if family not in _LOADING or (family == "php" and not re.search(r"\b(?:require|include)", line)):
            return NAMES
        if family == "python":
            return self._guarded.get(number, DEFERRED if inside else LOAD)
        if family == "typescript" and self._is_for_types(number, line, name, bound):
            return TYPES
        return DEFERRED if inside or _LATER.search(line) else LOAD

    @cached_property
    def _guarded(self) -> dict[int, str]:
        """Python's lines that run only for a type checker, or only when the file is the program."""
        found, depth, kind = {}, 0, ""
        for number, line in enumerate(self._lines if any(map(self._text.__contains__, _GUARDS)) else (), 1):
            if kind and line.strip()[:1] not in ("", "#", ")") and len(line) - len(line.lstrip()) <= depth:
                kind = ""
            if not kind and (guard := _GUARD.match(line)) and not re.search(r"\b(?:not|or)\b", line.partition(":")[0]):
                depth, kind = len(guard[1]), DEFERRED if guard[2] else TYPES
            if kind:
                found[number] = kind
        return found

    def _is_for_types(self, number: int, line: str, name: str, bound: str) -> bool:
        """TypeScript also drops an import that is not marked, if the name is never used as a value."""
        if bound in ("interface", "type") or self._file.path.endswith(".d.ts"):
            return True
        start = next((it for it in reversed(self._lines[max(number - 200, 0) : number]) if _STATEMENT.match(it)), "")
        if not name or "require" in line or _LATER.search(line):
            return False
        if _FOR_TYPES.match(start) or name in _TYPE_NAMES.findall(line):
            return True
        plain = self._file.language in ("typescript", "tsx") and start.lstrip().startswith("import")
        if not plain or bound not in ("class", "enum"):
            return False
        # The first spares a parse. A decorator may keep the types of parameters as values.
        kept = re.search(rf"(?:new|extends|instanceof) {re.escape(name)}\b|^\s*@\w", self._text, re.MULTILINE)
        return not kept and self._values[name] <= 1

    @cached_property
    def _values(self) -> Counter[str]:
        """How often each name is written other than as a type. Its import counts once."""
        tree, source = parse_text(self._text, languages()[self._file.language])
        if tree is None:
            return Counter(re.findall(r"\w+", self._text))
        nodes = QueryCursor(_values_query(tree.language)).captures(tree.root_node).get("value", ())
        return Counter(source[node.start_byte : node.end_byte].decode() for node in nodes)


@cache
def _values_query(grammar: Language) -> Query:
    return Query(grammar, "[(identifier) (shorthand_property_identifier)] @value")
