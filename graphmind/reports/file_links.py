"""Counts the resolved edges between each pair of files, as arrays that the reports can work on in bulk."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from graphmind.store.graph import Graph


class Links(NamedTuple):
    """Holds one row for each pair of files with resolved edges between them."""

    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    counts: NDArray[np.int64]

    def max_file_id(self) -> int:
        return int(max(self.sources.max(initial=0), self.targets.max(initial=0)))


def load_links(graph: Graph) -> Links:
    import numpy as np

    columns = graph.columns(
        "SELECT e.file AS source, n.file AS target, count(*) AS edges "
        "FROM graph.raw.edges e JOIN graph.raw.nodes n ON n.id = e.target "
        "WHERE e.resolution = 'resolved' AND e.file <> n.file GROUP BY ALL ORDER BY ALL"
    )
    return Links(*(np.asarray(column, np.int64) for column in columns.values()))
