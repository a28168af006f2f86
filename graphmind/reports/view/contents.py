"""Gathers the files, symbols and links for the HTML page that `view` writes.

To keep the page small, tables are stored as columns, and rows refer to each other by position.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphmind.base.redaction import without_secrets
from graphmind.languages.registry import conventions_of
from graphmind.navigate.dispatch import PossibleTargets
from graphmind.reports.structure import is_code
from graphmind.reports.view import queries
from graphmind.reports.view.signatures import without_values
from graphmind.store.edge_kinds import counts_as_call
from graphmind.store.schema import Edge

if TYPE_CHECKING:
    from graphmind.reports.structure import Structure
    from graphmind.store.graph import Graph
    from graphmind.store.schema import File

# A larger page would open slowly. If a project exceeds these limits, the page keeps the product's own code first, and
# then the items with the highest rank.
MAX_FILES = 20_000
MAX_SYMBOLS = 60_000
MAX_LINKS = 150_000
# With more symbols than this, the page lists the files of tests and third-party code, but not their symbols.
MAX_SYMBOLS_WITH_TESTS = 25_000

Table = dict[str, list[Any]]


class Contents:
    def __init__(
        self, graph: Graph, structure: Structure, files: Sequence[File], own_files: set[int], *, values: bool
    ) -> None:
        """Chooses from `files`, of which `own_files` are the product's own code. `values` keeps constants' values."""
        self._graph, self._structure = graph, structure
        self._files_in_scope, self._own_files = files, own_files
        by_priority = sorted(
            files, key=lambda file: (file.file not in own_files, not is_code(file), -round(file.rank, 2), file.path)
        )
        self.files = sorted(by_priority[:MAX_FILES], key=lambda file: file.path)
        self.file_positions = {file.file: position for position, file in enumerate(self.files)}
        symbol_counts = dict(graph.query("SELECT file, count(*) FROM graph.raw.nodes GROUP BY file"))
        symbol_count = sum(symbol_counts.get(file.file, 0) for file in files)
        self._with_tests = symbol_count <= MAX_SYMBOLS_WITH_TESTS
        self._common_tables = queries.common_tables(
            list(self.file_positions), own_files, MAX_SYMBOLS, with_tests=self._with_tests
        )
        self._symbols = self._query(queries.SYMBOLS)
        self.symbol_positions = {id_: position for position, id_ in enumerate(self._symbols.pop("id"))}
        self.left_out = {"files": len(files) - len(self.files), "symbols": symbol_count - len(self.symbol_positions)}
        if not values:
            self._remove_values()

    def tables(self) -> dict[str, object]:
        """Returns the data that the page's scripts read."""
        links = self._query(queries.links(MAX_LINKS, with_tests=self._with_tests))
        uncertain_calls = self._query(queries.uncertain_calls(MAX_LINKS // 2))
        totals = [links.pop("total"), uncertain_calls.pop("total")]
        self.left_out["links"] = sum(column[0] - len(column) for column in totals if column)
        group_calls, group_targets = self._call_groups(uncertain_calls)
        subsystems, subsystem_of_file = self._subsystems()
        families = {file.family for file in self.files}
        return {
            "subsystems": subsystems,
            "files": _encode_texts(self._file_table(subsystem_of_file), "language"),
            "packageStems": sorted({stem for family in families for stem in conventions_of(family).package_stems}),
            "subsystemLinks": self._links_between(subsystem_of_file),
            "fileLinks": self._links_between(self.file_positions),
            "symbols": _encode_texts(self._symbols, "kind"),
            "links": _encode_texts(links, "kind", "role"),
            "groupCalls": _encode_texts(group_calls, "kind"),
            "groupTargets": _encode_texts(group_targets, "reason"),
            "leftOut": self.left_out,
        }

    def _query(self, sql: str) -> Table:
        return {name: column.tolist() for name, column in self._graph.columns(f"{self._common_tables} {sql}").items()}

    def _remove_values(self) -> None:
        symbols = self._symbols
        rows = zip(symbols["signature"], symbols["name"], symbols["kind"], symbols["file"], strict=True)
        symbols["signature"] = [
            without_values(signature, name, kind, self.files[file].language) for signature, name, kind, file in rows
        ]
        symbols["doc"] = [without_secrets(doc) if doc else "" for doc in symbols["doc"]]

    def _call_groups(self, uncertain_calls: Table) -> tuple[Table, Table]:
        """Returns a table of the calls that may reach several targets, and a table of those targets.

        Calls with the same targets form a group, and the `group` column joins the two tables. So n calls that may each
        reach m methods take n + m rows rather than n * m.
        """
        columns = ("file", "kind", "name", "target", "resolution", "receiver", "guess")
        edges = [
            Edge(file, 0, 0, kind, name, 0, target, resolution, receiver, guess)
            for file, kind, name, target, resolution, receiver, guess in zip(
                *map(uncertain_calls.__getitem__, columns), strict=True
            )
        ]
        possible = PossibleTargets(self._graph, edges)
        calls: Table = {"group": [], "source": [], "line": [], "count": [], "kind": []}
        targets: Table = {"group": [], "target": [], "reason": []}
        groups: dict[tuple[object, ...], int | None] = {}
        for row, edge in enumerate(edges):
            key = self._graph.files[edge.file].family, *edge[1:]
            if key not in groups:
                rows = self._possible_targets(possible, edge)
                groups[key] = len(groups) if rows else None
                for target, reason in rows:
                    _append(targets, group=groups[key], target=target, reason=reason)
            if groups[key] is not None:
                _append(
                    calls, group=groups[key], **{name: uncertain_calls[name][row] for name in calls if name != "group"}
                )
        return calls, targets

    def _possible_targets(self, possible: PossibleTargets, edge: Edge) -> list[tuple[int, str]]:
        """Returns the positions of the page's symbols that an edge may call, each paired with a reason."""
        targets = []
        for reason, nodes in (("dispatch", possible.overrides(edge)), ("name", possible.namesakes(edge))):
            for node in nodes:
                if node.id in self.symbol_positions and counts_as_call(edge.kind, node.kind):
                    targets.append((self.symbol_positions[node.id], reason))
        return sorted(targets)

    def _subsystems(self) -> tuple[Table, dict[int, int]]:
        """Returns the table of subsystems, and for each file in the scope the position of its subsystem."""
        subsystem_of, files = self._structure.subsystem_of, self._files_in_scope
        file_counts = Counter(subsystem_of[file.file] for file in files)
        subsystems = [subsystem for subsystem in self._structure.subsystems if subsystem in file_counts]
        code_counts, line_counts = Counter[object](), Counter[object]()
        for file in filter(is_code, files):
            code_counts[subsystem_of[file.file]] += 1
            line_counts[subsystem_of[file.file]] += file.lines
        with_own_code = {subsystem_of[file] for file in self._own_files}
        table: Table = {
            "key": [subsystem.key for subsystem in subsystems],
            "name": [subsystem.name for subsystem in subsystems],
            "role": [subsystem.role for subsystem in subsystems],
            "own": [subsystem in with_own_code for subsystem in subsystems],
            "size": [file_counts[subsystem] for subsystem in subsystems],
            "code": [code_counts[subsystem] for subsystem in subsystems],
            "lines": [line_counts[subsystem] for subsystem in subsystems],
        }
        positions = {subsystem: position for position, subsystem in enumerate(subsystems)}
        return table, {file.file: positions[subsystem_of[file.file]] for file in files}

    def _file_table(self, subsystem_of_file: dict[int, int]) -> Table:
        return {
            "path": [file.path for file in self.files],
            "subsystem": [subsystem_of_file[file.file] for file in self.files],
            "lines": [file.lines for file in self.files],
            "language": [file.language if is_code(file) else "" for file in self.files],
            "rank": [round(file.rank * 10) for file in self.files],
        }

    def _links_between(self, group_of_file: dict[int, int]) -> Table:
        """Counts the resolved edges between each pair of file groups. The pairs with the most edges come first."""
        links, size = self._structure.links, len(group_of_file) or 1
        groups = np.full(max(self._graph.files, default=0) + 1, -1)
        groups[list(group_of_file)] = list(group_of_file.values())
        sources, targets = groups[links.sources], groups[links.targets]
        is_between = (sources >= 0) & (targets >= 0) & (sources != targets)
        pairs, pair_of_link = np.unique(sources[is_between] * size + targets[is_between], return_inverse=True)
        counts = np.bincount(pair_of_link, links.counts[is_between]).astype(int)
        order = np.argsort(-counts, kind="stable")[:MAX_LINKS]
        sources, targets = np.divmod(pairs[order], size)
        return {"source": sources.tolist(), "target": targets.tolist(), "count": counts[order].tolist()}


def _append(table: Table, **row: object) -> None:
    for name, value in row.items():
        table[name].append(value)


def _encode_texts(table: Table, *columns: str) -> Table:
    """Dictionary-encodes some columns of a table.

    For example, each value in `kind` becomes an index into a new list of the distinct values, `kindTexts`.
    """
    for column in columns:
        positions = {text: position for position, text in enumerate(dict.fromkeys(table[column]))}
        table = {**table, column: [positions[text] for text in table[column]], f"{column}Texts": list(positions)}
    return table
