"""Where a change is most likely, and would be felt most widely."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx
import numpy as np

from graphmind.index.rank import pagerank

if TYPE_CHECKING:
    from graphmind.reports.structure import Links
    from graphmind.store.schema import File

REACH, CENTRALITY, CHURN = 0.35, 0.35, 0.3
CRITICAL = 0.7

# How many files' reach is worked out in one pass. A pass holds this many bits for each file.
_BITS = 16384


class Standing(NamedTuple):
    """A file's place among the others."""

    file: File
    dependents: int  # Files that use it directly,
    upstream: int  # or through others.
    downstream: int  # Files that it uses, directly or through others.
    reach: float
    centrality: float
    place: int  # By centrality, from 1.


class Risk(NamedTuple):
    standing: Standing
    commits: int
    combined: float

    @property
    def is_critical(self) -> bool:
        return self.combined >= CRITICAL


def standings(files: Sequence[File], links: Links) -> list[Standing]:
    """Among these files alone: a test that uses a file does not make it central."""
    if not files:
        return []
    places = np.full(
        max(max(file.file for file in files), links.sources.max(initial=0), links.targets.max(initial=0)) + 1, -1
    )
    places[[file.file for file in files]] = np.arange(len(files))
    sources, targets = places[links.sources], places[links.targets]
    inside = (sources >= 0) & (targets >= 0)
    sources, targets = sources[inside], targets[inside]

    uses = nx.DiGraph()
    uses.add_nodes_from(range(len(files)))
    uses.add_edges_from(zip(sources.tolist(), targets.tolist(), strict=True))
    # networkx's own PageRank needs SciPy.
    ranks = pagerank(np.ones(len(files)), sources, targets, np.sqrt(links.counts[inside])).round(9)
    centrality = _scaled(ranks / ranks.min() - 1)
    groups = nx.condensation(uses)
    order = list(nx.topological_sort(groups))
    upstream, downstream = _reached(groups, order, groups.pred), _reached(groups, order[::-1], groups.succ)
    dependents = np.bincount(targets, minlength=len(files))
    # In a tangled project nearly every file reaches every other, so those that use a file directly count as much again.
    reach = (upstream / max(upstream.max(), 1) + _scaled(dependents)) / 2
    place = np.searchsorted(np.sort(-ranks), -ranks) + 1
    columns = (dependents, upstream, downstream, reach, centrality, place)
    return [Standing(*row) for row in zip(files, *(column.tolist() for column in columns), strict=True)]


def _scaled(values: Any) -> Any:
    """From 0 to 1 on a logarithmic scale, since a few files have most of everything."""
    return np.log1p(values) / (math.log1p(values.max()) or 1)


def _reached(groups: Any, order: Sequence[int], neighbours: Mapping[int, Mapping[int, object]]) -> Any:
    """For each file, how many others are linked to it. `order` puts a group of files after its neighbours."""
    owners: dict[int, int] = groups.graph["mapping"]
    adjacent = [(group, list(neighbours[group])) for group in order]
    counts = [0] * len(order)
    for first in range(0, len(owners), _BITS):
        sets = [0] * len(order)
        for file in range(first, min(first + _BITS, len(owners))):
            sets[owners[file]] |= 1 << file - first
        for group, others in adjacent:
            for other in others:
                sets[group] |= sets[other]
            counts[group] += sets[group].bit_count()
    return np.array([counts[owners[file]] - 1 for file in range(len(owners))])


def risks(among: Sequence[Standing], commits: Mapping[str, int]) -> list[Risk]:
    """The riskiest first. Without churn, the other two parts make up the whole."""
    counts = np.array([commits.get(it.file.path, 0) for it in among] or [0])
    whole = REACH + CENTRALITY + CHURN * bool(counts.any())
    found = [
        Risk(it, count, round((REACH * it.reach + CENTRALITY * it.centrality + CHURN * churn) / whole, 3))
        for it, count, churn in zip(among, counts.tolist(), _scaled(counts).tolist(), strict=False)
    ]
    return sorted(found, key=lambda it: (-it.combined, -it.standing.file.lines, it.standing.file.path))
