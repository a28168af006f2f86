"""Builds the answers of `callers` and `refs`, a page at a time. `usage_text.py` prints them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple, NotRequired, TypedDict

from graphmind.navigate.chains import trace_uses
from graphmind.navigate.lookup import Definition, Lookup, describe, label_of
from graphmind.navigate.uses import REASONS, Doubt, EdgeFilter, Use, is_call, is_reference
from graphmind.render.budget import Items
from graphmind.render.source_lines import read_text, shorten, split_lines
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

# Unless more is asked for, an answer stops after this many uses that are matched only by name.
_MAX_SAME_NAME_USES = 10
# The first page names this many of the definitions that have no use.
_MAX_UNUSED_DEFINITIONS = 4
# A line of source is cut at this length, as generated code can have very long ones.
_MAX_LINE_CHARS = 200


class UsedDefinition(Definition):
    resolved: int  # This counts the certain uses.
    possible: int  # This counts the uncertain uses.


class Site(TypedDict):
    definition: int  # This is a position in `definitions`.
    resolution: str
    reason: NotRequired[str]  # This says why the use is only possible.
    text: NotRequired[str]  # This is the line of source.


class Usage(Lookup):
    definitions: list[UsedDefinition]  # Only the definitions that this page is about are listed.
    matches: int  # This many definitions have the name.
    unsettled: int  # This many uses of the name have no known target.


class Caller(Site):
    caller_name: str
    caller_label: str  # This is the name with its class.
    caller_kind: str
    caller_file: str
    call_line: int
    call_col: int
    depth: int
    calls: NotRequired[str]  # Past depth 1, this names the function that is called here, on the way to the symbol.


class Callers(Usage):
    callers: list[Caller]


class Reference(Site):
    file_path: str
    line: int
    col: int
    kind: str
    symbol: str  # The use lies in this definition.


class References(Usage):
    references: list[Reference]


class UsageOptions(NamedTuple):
    with_source: bool  # Each use comes with the text of its line.
    unlimited: bool  # The whole answer is wanted, so every unused definition is named.
    has_own_budget: bool  # The user set a token budget or an offset, so `_MAX_SAME_NAME_USES` does not apply.


class _Row(NamedTuple):
    use: Use
    owner: Node  # The use lies in this definition.
    path: str
    site: Site


def list_callers(graph: Graph, nodes: Sequence[Node], depth: int, options: UsageOptions) -> Items[Callers]:
    pages = _UsagePages(graph, nodes, is_call, depth, options)

    def build(start: int, stop: int) -> Callers:
        usage, rows = pages.page(start, stop)
        return {"callers": [_caller(row) for row in rows], **usage}

    return Items(pages.total, build, limit=pages.limit)


def list_references(graph: Graph, nodes: Sequence[Node], options: UsageOptions) -> Items[References]:
    pages = _UsagePages(graph, nodes, is_reference, 1, options)

    def build(start: int, stop: int) -> References:
        usage, rows = pages.page(start, stop)
        return {"references": [_reference(row) for row in rows], **usage}

    return Items(pages.total, build, limit=pages.limit)


def _caller(row: _Row) -> Caller:
    use, owner, path, site = row
    caller: Caller = {
        "caller_name": owner.name,
        "caller_label": label_of(owner),
        "caller_kind": owner.kind,
        "caller_file": path,
        "call_line": use.edge.line,
        "call_col": use.edge.col,
        "depth": use.depth,
        **site,  # type: ignore[typeddict-item]
    }
    if use.depth > 1:
        caller["calls"] = use.definition.label
    return caller


def _reference(row: _Row) -> Reference:
    edge, symbol = row.use.edge, label_of(row.owner)
    return {"file_path": row.path, "line": edge.line, "col": edge.col, "kind": edge.kind, "symbol": symbol, **row.site}


class _UsagePages:
    """Treats the uses of several definitions as one list: first the resolved uses, then the possible ones.

    Each definition's uses form a group, and `group` is the index of that definition in `_nodes`.
    """

    def __init__(
        self, graph: Graph, nodes: Sequence[Node], is_wanted: EdgeFilter, depth: int, options: UsageOptions
    ) -> None:
        self._graph, self._options = graph, options
        # A constructor named like its class would only repeat the class's callers.
        ids = {node.id for node in nodes}
        self._nodes = [node for node in nodes if node.kind != "constructor" or node.parent not in ids]
        self._chains, self._unsettled = trace_uses(graph, self._nodes, is_wanted, depth)
        self._lines = cache(lambda path: split_lines(read_text(graph.root, path)))
        self.total = sum(chain.counts.total() for chain in self._chains)
        same_name = sum(chain.counts[Doubt.NAME] for chain in self._chains)
        self.limit = None if options.has_own_budget else self.total - same_name + _MAX_SAME_NAME_USES

    def page(self, start: int, stop: int) -> tuple[Usage, list[_Row]]:
        """Returns the uses from one position up to another, and the part of the result that describes them."""
        uses = self._slice(start, stop)
        unused_groups = self._unused_groups() if start == 0 else []
        groups = sorted({group for group, _ in uses}.union(unused_groups))
        positions = {group: position for position, group in enumerate(groups)}
        owners, rows = self._graph.nodes(use.edge.source for _, use in uses), []
        for group, use in uses:
            path, line = self._graph.files[use.edge.file].path, use.edge.line
            site: Site = {"resolution": use.resolution, "definition": positions[group]}
            if use.doubt:
                site["reason"] = REASONS[use.doubt]
            if self._options.with_source:
                site["text"] = shorten("".join(self._lines(path)[line - 1 : line]).strip(), _MAX_LINE_CHARS)
            rows.append(_Row(use, owners[use.edge.source], path, site))
        definitions = [self._describe(group) for group in groups]
        return {"definitions": definitions, "matches": len(self._nodes), "unsettled": self._unsettled}, rows

    @cached_property
    def _segments(self) -> list[tuple[int, range]]:
        """Describes the whole list as segments, each a group and a range of positions among that group's uses."""
        resolved, possible, same_name = [], [], []
        for group, chain in enumerate(self._chains):
            first_possible, total = chain.counts[Doubt.NONE], chain.counts.total()
            first_same_name = total - chain.counts[Doubt.NAME]
            resolved.append((group, range(first_possible)))
            possible.append((group, range(first_possible, first_same_name)))
            same_name.append((group, range(first_same_name, total)))
        return resolved + possible + same_name

    def _slice(self, start: int, stop: int) -> list[tuple[int, Use]]:
        uses, offset = list[tuple[int, Use]](), 0
        for group, segment in self._segments:
            if offset >= stop:
                break
            positions = segment[max(start - offset, 0) : stop - offset]
            uses += [(group, self._chains[group].uses[position]) for position in positions]
            offset += len(segment)
        return uses

    def _unused_groups(self) -> list[int]:
        unused = [group for group, chain in enumerate(self._chains) if not chain.counts]
        return unused if self._options.unlimited else unused[:_MAX_UNUSED_DEFINITIONS]

    def _describe(self, group: int) -> UsedDefinition:
        counts = self._chains[group].counts
        resolved, possible = counts[Doubt.NONE], counts.total() - counts[Doubt.NONE]
        return {**describe(self._graph, self._nodes[group]), "resolved": resolved, "possible": possible}
