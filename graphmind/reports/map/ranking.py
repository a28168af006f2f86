"""Ranks the definitions that a newcomer should see first.

The ranking is a PageRank over the whole project, or starts from a focus: some definitions that the user chose. A
definition's score is its PageRank times its interest, a factor for how much its signature tells a reader.

The ranks stored in the index are not used. They may lag behind an edit, and they do not add the ranks of a class's
members to the class.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphmind.index.rank import pagerank
from graphmind.index.roles import SOURCE
from graphmind.languages.registry import conventions_of
from graphmind.reports.structure import Structure, is_code
from graphmind.store.edge_kinds import RANK_KINDS, kinds_in_sql
from graphmind.store.graph import Graph
from graphmind.store.node_facts import NodeFlag
from graphmind.syntax.grammars import languages

if TYPE_CHECKING:
    from numpy.typing import NDArray

# This is the interest of each kind of definition. Other kinds are never shown.
_INTEREST_BY_KIND = {
    **dict.fromkeys(("class", "interface", "struct", "trait"), 1.0),
    **dict.fromkeys(("function", "method"), 0.8),
    **dict.fromkeys(("enum", "type"), 0.4),
    **dict.fromkeys(("variable", "constant", "macro", "constructor", "property"), 0.15),
}
_TYPE_KINDS = ("class", "interface", "struct", "trait", "enum", "type")

# These factors lower the interest of a definition.
_PRIVATE_FACTOR = 0.1  # Its name or a keyword marks it as private.
_UNEXPORTED_FACTOR = 0.3  # It is not exported. The penalty is mild, since a program may export nothing.
_COMMONPLACE_FACTOR = 0.3  # It is an error class, a method such as `toString`, or has a common name.
_MEMBER_FACTOR = 0.5  # It is a member of a class, and the class is shown anyway.
# A name is common if more source files than this define it.
_MAX_FILES_WITH_NAME = 3
_COMMONPLACE_NAME = "(Error|Exception|Warning)$|^(toString|ToString|String|equals|hashCode|fmt)$"

# Tests and examples show what users call, so PageRank's random walks start there too. Their total start weight is at
# most this share of the source code's total start weight.
_NON_SOURCE_START_SHARE = 0.4
# These factors lower the weight of an edge.
_SAME_FILE_FACTOR = 0.3
_REVERSE_FACTOR = 0.4  # From a focus, the walk also goes from a definition to its users.
_TEST_USER_FACTOR = 0.1  # The walk seldom goes to a user that is a test or an example.

_KIND_INTEREST_SQL = " ".join(f"WHEN '{kind}' THEN {interest}" for kind, interest in _INTEREST_BY_KIND.items())
_IS_INLINE_TEST_SQL = " OR ".join(
    f"(f.family = '{family}' AND regexp_matches(n.label, '^(?:{pattern.pattern})'))"
    for family in sorted({language.family for language in languages().values()})
    if (pattern := conventions_of(family).inline_test_labels)
)
_NODES_SQL = f"""
SELECT n.id, n.parent, n.file, (n.line_end - n.line_start + 1) AS lines,
       n.kind IN {_TYPE_KINDS} AS is_type, n.kind IN ('module', 'namespace') AS is_scope,
       (CASE n.kind {_KIND_INTEREST_SQL} ELSE 0 END)::DOUBLE
       * CASE WHEN {_IS_INLINE_TEST_SQL} THEN 0
              WHEN n.name[1] IN ('_', '#') OR n.signature LIKE 'private %' THEN {_PRIVATE_FACTOR}
              WHEN n.flags & {NodeFlag.PRIVATE} <> 0 AND n.name <> 'main' THEN {_UNEXPORTED_FACTOR}
              ELSE 1 END
       * if(regexp_matches(n.name, '{_COMMONPLACE_NAME}'), {_COMMONPLACE_FACTOR}, 1)
       AS interest,
       dense_rank() OVER (ORDER BY hash(n.label, n.kind)) AS name_number
FROM graph.raw.nodes n JOIN graph.raw.files f USING (file) ORDER BY f.path, n.line, n.col, n.id
"""
# Imports are left out, because the uses of an imported name are already counted.
_EDGES_SQL = f"""
SELECT e.source, e.target, sqrt(count(*)) * if(e.file = n.file, {_SAME_FILE_FACTOR}, 1)::DOUBLE AS weight
FROM graph.raw.edges e JOIN graph.raw.nodes n ON n.id = e.target
WHERE e.resolution = 'resolved' AND e.source <> e.target AND e.kind IN {kinds_in_sql(RANK_KINDS - {"imports"})}
GROUP BY e.source, e.target, e.file = n.file ORDER BY ALL
"""


class Overview(NamedTuple):
    order: NDArray[np.intp]  # The positions of the definitions to show, the best first.
    subsystem_weights: list[float]  # The sum of the scores in each of the structure's subsystems.


class Ranking:
    """Holds every definition in parallel arrays. A definition's position is its index in those arrays."""

    def __init__(self, graph: Graph, structure: Structure) -> None:
        nodes, edges = graph.columns(_NODES_SQL), graph.columns(_EDGES_SQL)
        self.ids, files, lines = (np.asarray(nodes[name], np.int64) for name in ("id", "file", "lines"))
        positions = np.arange(len(self.ids))
        self._positions_by_id = np.argsort(self.ids)
        self._sources, self._targets = self._positions(edges["source"]), self._positions(edges["target"])
        self._weights = np.asarray(edges["weight"], float)

        file_count = max(graph.files, default=0) + 1
        subsystem_of_file, file_is_code = np.zeros(file_count, np.intp), np.zeros(file_count, bool)
        for number, subsystem in enumerate(structure.subsystems):
            subsystem_of_file[[file.file for file in subsystem.files]] = number
            file_is_code[[file.file for file in subsystem.files if is_code(file)]] = True
        self.subsystems, self._subsystem_count = subsystem_of_file[files], len(structure.subsystems)
        subsystem_is_source = np.array([subsystem.role == SOURCE for subsystem in structure.subsystems], bool)
        self._in_source = subsystem_is_source[self.subsystems]

        self._is_scope, is_type = np.asarray(nodes["is_scope"], bool), np.asarray(nodes["is_type"], bool)
        parents = np.where(np.asarray(nodes["parent"]) == 0, positions, self._positions(nodes["parent"]))
        # Each definition is mapped to its outermost ancestor that lies directly in a file or a namespace.
        self._top_level = np.where(self._is_scope[parents], positions, parents)
        while (self._top_level != (ancestors := self._top_level[self._top_level])).any():
            self._top_level = ancestors
        self._is_top_level = self._top_level == positions
        can_be_shown = self._is_top_level | (is_type[parents] & (parents == self._top_level))
        self._interest = np.asarray(nodes["interest"], float) * can_be_shown * file_is_code[files]

        # A name is counted once for each file that defines it, so that overloads count as one.
        names = np.asarray(nodes["name_number"], np.int64)
        name_once_per_file = np.unique((names * file_count + files)[self._in_source]) // file_count
        files_with_name = np.bincount(name_once_per_file, minlength=len(names) + 1)[names]
        self._interest[files_with_name > _MAX_FILES_WITH_NAME] *= _COMMONPLACE_FACTOR
        # Walks start more often at long and interesting definitions.
        self._start_weights = np.where(
            self._is_scope, 0.2, np.sqrt(lines.clip(1, 100)) * np.maximum(self._interest, 0.05)
        )
        # Interest grows with length, since a one-line helper tells little even if everything calls it.
        self._interest *= np.log2(2 + lines.clip(1, 500)) / 9

    @cached_property
    def overview(self) -> Overview:
        """Orders the definitions of the whole project, so that every subsystem has a definition near the start."""
        scores = self._project_scores()
        order = self._sort(scores)
        subsystems = self.subsystems[order]
        weights = np.bincount(subsystems, scores[order], self._subsystem_count)
        # A definition's priority grows with its subsystem's weight, and falls with its rank in that subsystem.
        grouped = np.argsort(subsystems, kind="stable")
        group_starts = subsystems[grouped].searchsorted(subsystems[grouped])
        rank_in_subsystem = 1 + np.arange(len(order)) - group_starts
        share_of_best = scores[order[grouped]] / scores[order[grouped[group_starts]]]
        priorities = np.empty(len(order))
        priorities[grouped] = np.sqrt(weights[subsystems[grouped]]) * share_of_best**0.25 / rank_in_subsystem
        by_priority = np.argsort(-priorities.astype(np.float32), kind="stable")
        return Overview(order[by_priority], weights.astype(np.float32).tolist())

    def around(self, focus: Mapping[int, float]) -> NDArray[np.intp]:
        """Orders the definitions by their nearness to a focus, which maps node ids to weights."""
        prior = np.zeros(len(self.ids))
        prior[self._positions(list(focus))] = list(focus.values())
        # Popular definitions are given less weight. Otherwise they would rank high for any focus, and the walk would
        # spread from them to the whole project.
        popularity = (1 + np.bincount(self._targets, minlength=len(self.ids))) ** 0.25
        forwards = self._weights / popularity[self._targets] ** 2
        backwards = forwards * _REVERSE_FACTOR * np.where(self._in_source[self._sources], 1, _TEST_USER_FACTOR)
        sources, targets = (
            np.concatenate([self._sources, self._targets]),
            np.concatenate([self._targets, self._sources]),
        )
        ranks = pagerank(prior, sources, targets, np.concatenate([forwards, backwards]))

        in_focus, interest = prior > 0, np.sqrt(self._interest)
        # The definition with the most weight in the focus is shown, even if its kind is normally hidden.
        is_heaviest = (prior == prior.max()) & ~self._is_scope
        focus_interest = 2 * np.maximum(interest, np.where(is_heaviest, 0.2, 0))
        scores = ranks * np.where(in_focus, focus_interest, interest * self._in_source / popularity)
        # The best definition in the focus comes first, even if a definition that it uses ranks higher.
        scores[(scores * in_focus).argmax()] = 2 * scores.max()
        # A member is shown under its class, so the class must come no later.
        np.maximum.at(scores, self._top_level, scores.copy())
        return self._sort(scores)

    def _positions(self, ids: object) -> NDArray[np.intp]:
        sorted_indexes = self.ids.searchsorted(np.asarray(ids, np.int64), sorter=self._positions_by_id)
        return self._positions_by_id.take(sorted_indexes, mode="clip")

    def _project_scores(self) -> NDArray[np.float64]:
        """Scores every definition. A class's score includes its members' ranks. A hidden definition scores zero."""
        prior = self._start_weights.copy()
        in_source, elsewhere = prior[self._in_source].sum(), prior[~self._in_source].sum()
        if in_source and elsewhere:
            prior[~self._in_source] *= min(1, _NON_SOURCE_START_SHARE * in_source / elsewhere)
        ranks: NDArray[np.float64] = prior
        if len(prior):
            ranks = pagerank(prior, self._sources, self._targets, self._weights)
        interest = self._interest * self._in_source
        with_members: NDArray[np.float64] = np.bincount(self._top_level, ranks, len(ranks)) * interest
        as_member = np.minimum(_MEMBER_FACTOR * ranks * interest, with_members[self._top_level])
        return np.where(self._is_top_level, with_members, as_member)

    def _sort(self, scores: NDArray[np.float64]) -> NDArray[np.intp]:
        """Returns the positions that have a score, the best first. On a tie, a class precedes its members."""
        shown = np.flatnonzero(scores > 0)
        return shown[np.lexsort((shown, ~self._is_top_level[shown], -scores[shown].astype(np.float32)))]
