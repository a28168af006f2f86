"""Defines the links that `impact` and `path` follow from a definition to what depends on it."""

from __future__ import annotations

from typing import NamedTuple

from graphmind.navigate.dispatch import VirtualCall
from graphmind.store.schema import Edge


class LinkKind(NamedTuple):
    """Says how one definition depends on another."""

    distance: int  # A less likely kind has a greater distance, so its results come later in an answer.
    verb: str  # This is printed between two definitions, as in "a calls b".
    reason: str = ""  # This says why the link is only possible. It is empty if the link is certain.


CALLS = LinkKind(1, "calls")
USES = LinkKind(1, "uses")
RUNS = LinkKind(1, "runs")
STILL_USES = LinkKind(1, "still uses")
CHANGED_IMPORT = LinkKind(1, "uses", "changed import")
SEVERAL = LinkKind(1, "may call", "several targets")
VALUE = LinkKind(1, "passes on", "passed as a value")
DISPATCH = LinkKind(2, "may dispatch to", "dispatch")
REFLECTION = LinkKind(3, "may look up", "named in a string")
NAME = LinkKind(3, "may call", "same name")
IMPLICIT = LinkKind(4, "may implicitly call", "implicit call")
LOADS = LinkKind(5, "loads", "runs at import")


class SameNameUses(NamedTuple):
    """Groups the uses that have no known target but may refer to a definition with this name, kind and family."""

    name: str
    kind: str
    family: str


Vertex = int | SameNameUses | VirtualCall
"""A vertex is a definition's id or a group of uses.

A group joins n uses to m definitions with n + m links instead of n * m.
"""

Link = tuple[Vertex, LinkKind, Edge | None, int]
"""A link holds the dependent vertex, the kind of link, the graph's edge if there is one, and a required class.

The link applies only where an object of the required class exists. The class is 0 if the link always applies.
A link is a plain tuple for speed, because a wide search makes hundreds of thousands of links.
"""


def import_site(file: int, line: int) -> Edge:
    """Returns an edge that only marks the place of an import."""
    return Edge(file, line, 0, "imports", "", 0, 0, "", 0, 0)
