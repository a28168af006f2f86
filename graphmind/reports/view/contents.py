"""The code that the page holds. Tables are stored as columns, and rows name each other by position."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphmind.base.redaction import without_secrets
from graphmind.reports.structure import is_code
from graphmind.reports.view.signatures import without_values
from graphmind.store.edge_kinds import EDGE_KINDS
from graphmind.store.schema import CANDIDATE_KINDS

if TYPE_CHECKING:
    from graphmind.reports.structure import Structure
    from graphmind.store.graph import Graph
    from graphmind.store.schema import File

# Past these, the page keeps the product's own code before the rest, and within each what ranks highest.
MAX_FILES = 20_000
MAX_SYMBOLS = 60_000
MAX_LINKS = 150_000
# Past this many symbols in all, tests and other people's code are held as files, which stand for their symbols.
MAX_WITH_TESTS = 25_000

_MAX_TEXT = 200

Table = dict[str, list[Any]]


class Contents:
    def __init__(
        self, graph: Graph, structure: Structure, files: Sequence[File], own: set[int], *, values: bool
    ) -> None:
        self._graph, self._structure = graph, structure
        self.left_out: dict[str, int] = {}
        ranked = sorted(files, key=lambda it: (it.file not in own, not is_code(it), -round(it.rank, 2), it.path))
        self.files = sorted(ranked[:MAX_FILES], key=lambda file: file.path)
        self.left_out["files"] = len(files) - len(self.files)
        self._all, self._own = files, own
        self.places = {file.file: at for at, file in enumerate(self.files)}
        sizes = dict(graph.query("SELECT file, count(*) FROM graph.raw.nodes GROUP BY file"))
        defined = sum(sizes.get(file.file, 0) for file in files)
        self._whole = defined <= MAX_WITH_TESTS
        self._start = f"WITH {_chosen(list(self.places), own)}, {_symbols(whole=self._whole)}"
        self._symbols = _table(graph, f"{self._start} {_SYMBOL_ROWS}")
        self.symbols = {id_: at for at, id_ in enumerate(self._symbols.pop("id"))}
        self.left_out["symbols"] = defined - len(self.symbols)
        if not values:
            self._remove_values()

    def _remove_values(self) -> None:
        symbols = self._symbols
        rows = zip(symbols["signature"], symbols["name"], symbols["kind"], symbols["file"], strict=True)
        symbols["signature"] = [
            without_values(signature, name, kind, self.files[file].language) for signature, name, kind, file in rows
        ]
        symbols["doc"] = [doc and without_secrets(doc) for doc in symbols["doc"]]

    def tables(self) -> dict[str, object]:
        links = _table(self._graph, f"{self._start}, {_links(whole=self._whole)}")
        guesses = _table(self._graph, f"{self._start} {_guesses()}")
        self.left_out["links"] = sum(it["total"][0] - len(it["total"]) for it in (links, guesses) if it["total"])
        del links["total"], guesses["total"]
        owners = self._structure.subsystem_of
        held = Counter(owners[file.file] for file in self._all)
        subsystems = {
            subsystem: at for at, subsystem in enumerate(it for it in self._structure.subsystems if it in held)
        }
        code, lines = Counter[object](), Counter[object]()
        for file in filter(is_code, self._all):
            code[owners[file.file]] += 1
            lines[owners[file.file]] += file.lines
        leading = {owners[file] for file in self._own}
        return {
            "subsystems": {
                "key": [it.key for it in subsystems],
                "name": [it.name for it in subsystems],
                "role": [it.role for it in subsystems],
                "own": [it in leading for it in subsystems],
                "size": [held[it] for it in subsystems],
                "code": [code[it] for it in subsystems],
                "lines": [lines[it] for it in subsystems],
            },
            "files": _numbered(
                {
                    "path": [file.path for file in self.files],
                    "subsystem": [subsystems[owners[file.file]] for file in self.files],
                    "lines": [file.lines for file in self.files],
                    "language": [file.language if is_code(file) else "" for file in self.files],
                    "family": [file.family for file in self.files],
                    "rank": [round(file.rank * 10) for file in self.files],
                },
                "language",
                "family",
            ),
            "subsystemLinks": self._between({file.file: subsystems[owners[file.file]] for file in self._all}),
            "fileLinks": self._between(self.places),
            "symbols": _numbered(self._symbols, "kind"),
            "links": {**links, "kinds": list(EDGE_KINDS)},
            "guesses": {**_numbered(guesses, "name"), "kinds": CANDIDATE_KINDS},
            "leftOut": self.left_out,
        }

    def _between(self, places: dict[int, int]) -> Table:
        """The resolved edges between the groups that files belong to, the heaviest first."""
        links, size = self._structure.links, len(places) or 1
        group = np.full(max(self._graph.files, default=0) + 1, -1)
        group[list(places)] = list(places.values())
        sources, targets = group[links.sources], group[links.targets]
        kept = (sources >= 0) & (targets >= 0) & (sources != targets)
        pairs, at = np.unique(sources[kept] * size + targets[kept], return_inverse=True)
        counts = np.bincount(at, links.counts[kept]).astype(int)
        order = np.argsort(-counts, kind="stable")[:MAX_LINKS]
        sources, targets = np.divmod(pairs[order], size)
        return {"source": sources.tolist(), "target": targets.tolist(), "count": counts[order].tolist()}


def _table(graph: Graph, sql: str) -> Table:
    return {name: column.tolist() for name, column in graph.columns(sql).items()}


def _numbered(table: Table, *columns: str) -> Table:
    """Stores each of a column's few texts once."""
    for column in columns:
        texts = {text: at for at, text in enumerate(dict.fromkeys(table[column]))}
        table = {**table, column: [texts[text] for text in table[column]], f"{column}Texts": list(texts)}
    return table


def _chosen(files: Sequence[int], own: set[int]) -> str:
    # One string is read far faster than a list of as many literals.
    rows = ",".join(f"{file} {at} {int(file in own)}" for at, file in enumerate(files))
    return f"""chosen AS (
        SELECT row[1]::BIGINT AS file, row[2]::INT AS place, row[3] = '1' AS own
        FROM (SELECT string_split(unnest(string_split(nullif('{rows}', ''), ',')), ' ') AS row))"""


def _symbols(*, whole: bool) -> str:
    """`users` gives every node the symbol that stands for it as a user of others: itself, or else its module."""
    return f"""
    kept AS (
        FROM graph.raw.nodes JOIN chosen USING (file) WHERE own OR parent = 0 OR {whole}
        ORDER BY parent <> 0, NOT own, kind IN ('field', 'variable', 'heading'), -round(rank, 2), place, line, col, id
        LIMIT {MAX_SYMBOLS}),
    symbols AS MATERIALIZED (
        SELECT *, row_number() OVER (ORDER BY place, parent <> 0, line, col, id) - 1 AS n FROM kept),
    users AS (
        SELECT x.id, coalesce(s.n, m.n) AS n, m.own FROM graph.raw.nodes x
        JOIN symbols m ON m.file = x.file AND m.parent = 0 LEFT JOIN symbols s ON s.id = x.id)"""


def _shortened(text: str) -> str:
    return f"if(length({text}) > {_MAX_TEXT}, left({text}, {_MAX_TEXT}) || '…', {text})"


_FIRST_PARAGRAPH = "replace(split_part(s.doc, chr(10) || chr(10), 1), chr(10), ' ')"
# A label is stored only where it is not the parent's label and the name. `sites` counts uses outside the page too.
_SYMBOL_ROWS = f"""
SELECT s.id, s.place AS file, if(p.parent <> 0, s.n - p.n, 0) AS parent, if(s.parent = 0, '', s.name) AS name,
    if(s.parent = 0 OR s.label = if(p.parent <> 0, p.label || '.', '') || s.name, '', s.label) AS label,
    s.kind, s.line, round(s.rank * 10)::INT AS rank, coalesce(u.sites, 0) AS sites,
    {_shortened("s.signature")} AS signature, {_shortened(_FIRST_PARAGRAPH)} AS doc
FROM symbols s LEFT JOIN symbols p ON p.id = s.parent LEFT JOIN (
    SELECT target, count(*) AS sites FROM graph.raw.edges WHERE resolution = 'resolved' AND target <> 0 GROUP BY ALL
) u ON u.target = s.id
ORDER BY s.n
"""


def _links(*, whole: bool) -> str:
    """One for each pair of symbols, kind and receiver. A receiver matters only where an override could answer."""
    kinds = ", ".join(f"'{kind}'" for kind in EDGE_KINDS)
    return f"""
    overridden AS (SELECT DISTINCT target FROM graph.raw.edges WHERE kind = 'overrides'),
    links AS (
        SELECT s.n AS source, t.n AS target, list_position([{kinds}], e.kind) - 1 AS kind,
            (e.resolution <> 'resolved')::INT AS possible,
            if(e.target IN (FROM overridden), coalesce(r.n, 0), 0) AS receiver,
            min(e.line) AS line, count(*) AS count, s.own::INT * 2 + t.own::INT AS standing, any_value(t.rank) AS rank
        FROM graph.raw.edges e JOIN users s ON s.id = e.source JOIN symbols t ON t.id = e.target
        LEFT JOIN symbols r ON r.id = e.receiver WHERE t.own OR {whole} GROUP BY ALL)
    SELECT * EXCLUDE (standing, rank) FROM (
        SELECT *, count(*) OVER () AS total FROM links
        ORDER BY -standing, possible, -round(rank, 2), source, target, kind, receiver LIMIT {MAX_LINKS}
    ) ORDER BY source, line, target, kind, possible, receiver"""


def _guesses() -> str:
    """The calls that may mean any definition of their name."""
    return f"""
    SELECT s.n AS source, e.name, e.guess, min(e.line) AS line, count(*) OVER () AS total
    FROM graph.raw.edges e JOIN users s ON s.id = e.source
    WHERE e.target = 0 AND e.kind = 'calls' AND e.guess <> 0 AND e.name IN (SELECT name FROM symbols)
    GROUP BY s.own, s.n, e.name, e.guess ORDER BY NOT s.own, s.n, e.name, e.guess LIMIT {MAX_LINKS // 4}"""
