"""Scores each file's risk: how likely it is to change, and how widely a change would be felt."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from graphmind.index.rank import pagerank
from graphmind.reports.file_links import Links
from graphmind.store.schema import File

# The risk is the weighted mean of three scores, each between 0 and 1. Reach measures how many files depend on a file,
# centrality is based on its PageRank, and churn measures how many commits changed it.
REACH_WEIGHT, CENTRALITY_WEIGHT, CHURN_WEIGHT = 0.35, 0.35, 0.3
# A file with at least this risk is marked as critical.
CRITICAL_RISK = 0.7

# Reachability is computed for this many files in one pass. A pass needs up to this many bits of memory per file.
_FILES_PER_PASS = 16384


class FileMetrics(NamedTuple):
    """Describes a file's position in the dependency graph."""

    file: File
    dependents: int  # The number of files that use it directly.
    upstream: int  # The number of files that use it, directly or through others.
    downstream: int  # The number of files that it uses, directly or through others.
    reach: float
    centrality: float
    centrality_rank: int  # The most central file has rank 1.


class Risk(NamedTuple):
    metrics: FileMetrics
    commits: int
    score: float

    @property
    def is_critical(self) -> bool:
        return self.score >= CRITICAL_RISK


def measure_files(files: Sequence[File], links: Links) -> list[FileMetrics]:
    """Measures each file. Only links among these files count, so that a test does not make a file central."""
    if not files:
        return []
    positions = np.full(1 + max(links.max_file_id(), *(file.file for file in files)), -1)
    positions[[file.file for file in files]] = np.arange(len(files))
    sources, targets = positions[links.sources], positions[links.targets]
    inside = (sources >= 0) & (targets >= 0)
    sources, targets = sources[inside], targets[inside]

    uses = nx.DiGraph()
    uses.add_nodes_from(range(len(files)))
    uses.add_edges_from(zip(sources.tolist(), targets.tolist(), strict=True))
    # networkx's own PageRank needs SciPy.
    ranks = pagerank(np.ones(len(files)), sources, targets, np.sqrt(links.counts[inside])).round(9)
    centrality = _log_scale(ranks / ranks.min() - 1)
    components = nx.condensation(uses)
    order = list(nx.topological_sort(components))
    upstream = _count_reachable(components, order, components.pred)
    downstream = _count_reachable(components, order[::-1], components.succ)
    dependents = np.bincount(targets, minlength=len(files))
    # In a project with many cycles, nearly every file reaches every other. So the number of direct dependents makes up
    # half of the reach score.
    reach = (upstream / max(upstream.max(), 1) + _log_scale(dependents)) / 2
    centrality_rank = np.searchsorted(np.sort(-ranks), -ranks) + 1
    columns = (dependents, upstream, downstream, reach, centrality, centrality_rank)
    return [FileMetrics(*row) for row in zip(files, *(column.tolist() for column in columns), strict=True)]


def _log_scale(values: Any) -> Any:
    """Scales values to between 0 and 1. The scale is logarithmic, because a few values are far above the rest."""
    return np.log1p(values) / (math.log1p(values.max()) or 1)


def _count_reachable(components: Any, order: Sequence[int], neighbours: Mapping[int, Mapping[int, object]]) -> Any:
    """Counts, for each file, the other files that it can reach through `neighbours`.

    `components` is the graph of strongly connected components, and `order` puts each one after its neighbours.
    """
    component_of: dict[int, int] = components.graph["mapping"]
    adjacency = [(component, list(neighbours[component])) for component in order]
    counts = [0] * len(order)
    for first in range(0, len(component_of), _FILES_PER_PASS):
        bitsets = [0] * len(order)
        for file in range(first, min(first + _FILES_PER_PASS, len(component_of))):
            bitsets[component_of[file]] |= 1 << (file - first)
        for component, others in adjacency:
            for other in others:
                bitsets[component] |= bitsets[other]
            counts[component] += bitsets[component].bit_count()
    return np.array([counts[component_of[file]] - 1 for file in range(len(component_of))])


def rank_by_risk(files: Sequence[FileMetrics], commits: Mapping[str, int]) -> list[Risk]:
    """Lists the files, the riskiest first. If no file has churn, reach and centrality make up the whole score."""
    if not files:
        return []
    counts = np.array([commits.get(metrics.file.path, 0) for metrics in files])
    total_weight = REACH_WEIGHT + CENTRALITY_WEIGHT + (CHURN_WEIGHT if counts.any() else 0)
    risks = []
    for metrics, count, churn in zip(files, counts.tolist(), _log_scale(counts).tolist(), strict=True):
        weighted = REACH_WEIGHT * metrics.reach + CENTRALITY_WEIGHT * metrics.centrality + CHURN_WEIGHT * churn
        risks.append(Risk(metrics, count, round(weighted / total_weight, 3)))
    return sorted(risks, key=lambda risk: (-risk.score, -risk.metrics.file.lines, risk.metrics.file.path))
