"""Lists the kinds of edge, and says whether each counts as a call, a use or inheritance.

Every reader of the graph takes its rules from `EDGE_KINDS`, so a new kind of edge needs only a new row.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from typing import Final, NamedTuple


class Call(Enum):
    """Says when an edge counts as a call, which `callers`, `callees`, `impact` and `view` then list."""

    NEVER = auto()
    WRITTEN = auto()  # The call is written in the code. Only these edges are rows of the SQL view `calls`.
    IMPLIED = auto()  # The target runs although no call names it, as a constructor does when its class is called.
    IF_PROPERTY = auto()  # The edge is a call if its target is a property, because reading a property runs it.


class EdgeKind(NamedTuple):
    call: Call
    use: bool = True  # `refs` lists the edge, and its target is not dead code.
    reach: bool = True  # `impact` and `path` follow the edge from its target to its source.
    rank: bool = True  # The edge passes PageRank on to its target.
    inheritance: bool = False  # The source is a subtype of the target.


EDGE_KINDS: Final = {
    "calls": EdgeKind(Call.WRITTEN),
    "constructs": EdgeKind(Call.IMPLIED),
    "references": EdgeKind(Call.IF_PROPERTY),
    # Importing a name does not run it. `impact` follows imports from file to file instead.
    "imports": EdgeKind(Call.NEVER, reach=False),
    "extends": EdgeKind(Call.NEVER, inheritance=True),
    "implements": EdgeKind(Call.NEVER, inheritance=True),
    # Changing a method does not affect its overrides. `navigate/dispatch.py` finds the calls that may run an override.
    "overrides": EdgeKind(Call.NEVER, reach=False),
}


def _kinds_that_call(*calls: Call) -> frozenset[str]:
    return frozenset(name for name, kind in EDGE_KINDS.items() if kind.call in calls)


WRITTEN_CALL_KINDS: Final = _kinds_that_call(Call.WRITTEN)
CALL_KINDS: Final = _kinds_that_call(Call.WRITTEN, Call.IMPLIED)  # These are calls whatever their target is.
# These are calls if their target is a property.
PROPERTY_CALL_KINDS: Final = _kinds_that_call(Call.WRITTEN, Call.IMPLIED, Call.IF_PROPERTY)
USE_KINDS: Final = frozenset(name for name, kind in EDGE_KINDS.items() if kind.use)
REACH_KINDS: Final = frozenset(name for name, kind in EDGE_KINDS.items() if kind.reach)
RANK_KINDS: Final = frozenset(name for name, kind in EDGE_KINDS.items() if kind.rank)
INHERITANCE_KINDS: Final = frozenset(name for name, kind in EDGE_KINDS.items() if kind.inheritance)

# The Python code and the SQL views both use these kinds of definition to find the overrides that a call may run.
OVERRIDABLE_KINDS: Final = frozenset({"method", "property"})
INTERFACE_KINDS: Final = frozenset({"interface", "trait"})


def counts_as_call(edge_kind: str, target_kind: str) -> bool:
    """Returns whether an edge is a call, given the kind of the edge and the kind of its target."""
    return edge_kind in (PROPERTY_CALL_KINDS if target_kind == "property" else CALL_KINDS)


def counts_as_call_sql(edge_kind: str, target_kind: str) -> str:
    """Returns `counts_as_call` as an SQL condition on two columns."""
    on_property = f"{edge_kind} IN {kinds_in_sql(PROPERTY_CALL_KINDS)}"
    return f"if({target_kind} = 'property', {on_property}, {edge_kind} IN {kinds_in_sql(CALL_KINDS)})"


def kinds_in_sql(kinds: Iterable[str]) -> str:
    """Returns kinds of edge or of definition as the right side of SQL's `IN`."""
    return "(" + ", ".join(f"'{kind}'" for kind in sorted(kinds)) + ")"
