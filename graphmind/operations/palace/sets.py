"""The palace's algebra: stashes as sets of files or of symbols, to combine and to search in."""

from __future__ import annotations

from collections import defaultdict
from typing import Annotated, Literal, NotRequired, TypedDict

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import GONE, Location
from graphmind.memory.context import Context
from graphmind.memory.palace.rules import combine
from graphmind.operations.palace.common import (
    InPalace,
    Stashed,
    StashName,
    StashNode,
    node_at,
    nodes_of,
    require_stash,
    stashed_text,
    store,
)
from graphmind.operations.palace.stash import Changing
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.operations.seek import positions
from graphmind.operations.seek_request import Seek
from graphmind.render.budget import Items, Paged
from graphmind.render.positions import Position
from graphmind.render.results import single_result
from graphmind.search.formats import FORMATS, SeekResult, text_lines
from graphmind.search.seek import seek_within

Names = Annotated[list[str], about("Stashes.", max_length=1000)]
By = Annotated[Literal["file", "symbol"], about("What the sets are made of.")]

_Members = dict[tuple[str, str], list[tuple[StashNode, Location]]]
"""For each path and label, the nodes that are now there. By file, or outside any symbol, the label is empty."""


def _members(context: Context, palace: str | None, name: str, by: str) -> _Members:
    stash, members = require_stash(context, palace, name), defaultdict(list)
    for node in nodes_of(stash):
        at = context.locator.locate(stash, node.anchor)
        # A file still belongs after the line has gone from it, but a symbol that has gone is no member.
        if at.state != GONE or (by == "file" and context.locator.code.file(at.path)):
            members[at.path, at.label if by == "symbol" else ""].append((node, at))
    return members


def combined(context: Context, palace: str | None, names: list[str], how: str, by: str) -> _Members:
    if not names:
        raise UsageError("name at least one stash")
    sets = [_members(context, palace, name, by) for name in names]
    return {key: [pair for each in sets for pair in each.get(key, ())] for key in sorted(combine(sets, how))}


class Combine(Request):
    names: Names
    by: By = "file"
    palace: InPalace | None = None


class Except(Request):
    base: StashName
    exclude: Names = field(default_factory=list)
    by: By = "file"
    palace: InPalace | None = None


class Member(TypedDict):
    file_path: str
    line: int
    symbol: str | None


class Members(Paged):
    files: list[str]
    symbols: NotRequired[list[Member]]


def _members_text(result: Members) -> list[str]:
    symbols = [f"{it['file_path']}:{it['line']} {it['symbol'] or '(top level)'}" for it in result.get("symbols", ())]
    return symbols or result["files"] or ["nothing"] * (not result["total"])


def _answer(members: _Members, by: str) -> Items[Members]:
    rows = []
    for (path, label), [(_, at), *_] in members.items():
        rows.append(Member(file_path=path, line=at.node.line if at.node else at.line, symbol=label or None))

    def build(start: int, stop: int) -> Members:
        files = list(dict.fromkeys(row["file_path"] for row in rows[start:stop]))
        return {"files": files, "symbols": rows[start:stop]} if by == "symbol" else {"files": files}

    return Items(len(rows), build)


@operation("palace.compose", Combine, command="palace compose", positional=("names",), text=_members_text)
def compose(context: Context, request: Combine) -> Items[Members]:
    """The files or symbols that are in any of some stashes."""
    return _answer(combined(context, request.palace, request.names, "compose", request.by), request.by)


@operation("palace.intersect", Combine, command="palace intersect", positional=("names",), text=_members_text)
def intersect(context: Context, request: Combine) -> Items[Members]:
    """The files or symbols that are in all of some stashes."""
    return _answer(combined(context, request.palace, request.names, "intersect", request.by), request.by)


@operation("palace.except", Except, command="palace except", positional=("base", "exclude"), text=_members_text)
def except_(context: Context, request: Except) -> Items[Members]:
    """The files or symbols of one stash that are in none of some others."""
    return _answer(
        combined(context, request.palace, [request.base, *request.exclude], "except", request.by), request.by
    )


How = Annotated[
    Literal["compose", "intersect", "except"], about("How to combine them; except is the first minus the rest.")
]


class Derive(Changing):
    name: Annotated[str, about("The new stash.", min_length=1, max_length=200)]
    how: How
    names: Names
    by: By = "file"


@operation(
    "palace.derive",
    Derive,
    command="palace derive",
    positional=("name", "how", "names"),
    text=stashed_text,
    writes=True,
)
def derive(context: Context, request: Derive) -> Items[Stashed]:
    """Keep a combination of stashes as a stash of its own, as the code now is."""
    members = combined(context, request.palace, request.names, request.how, request.by)
    nodes = []
    for node, at in (pair for pairs in members.values() for pair in pairs):
        position = Position(at.path, at.line, bool(node.anchor.original.kind))
        nodes.append(node if at.state in (GONE, "unknown") else node_at(context, position, {}, locations=True))
    origin = f"{request.how} {' '.join(request.names)}"[:300]
    return single_result(store(context, request, request.name, nodes, replace=True, origin=origin))


class SeekWithin(Seek, kw_only=True):
    from_: Annotated[list[str], about("The stashes to search in.", min_length=1, max_length=1000)] = field(name="from")
    how: How = "compose"
    by: By = "file"
    outside_of: Annotated[bool, about("Search all the rest of the workspace instead.")] = False
    palace: InPalace | None = None


@operation(
    "palace.seek",
    SeekWithin,
    command="palace seek",
    positional=("pattern", "paths"),
    text=text_lines,
    formats=FORMATS,
    positions=positions,
)
def seek_in_stashes(context: Context, request: SeekWithin) -> Items[SeekResult]:
    """Search afresh, as seek does, in the files or symbols of some stashes."""
    regions: dict[str, list[range]] = defaultdict(list)
    for (path, _), pairs in combined(context, request.palace, request.from_, request.how, request.by).items():
        for _, at in pairs:
            first, last = (at.node.line_start, at.node.line_end) if at.node else (at.line, at.line_end)
            regions[path].append(range(1, MAX_COUNT) if request.by == "file" else range(first, last + 1))
    if request.outside_of:
        regions = {path: _gaps(regions.get(path, [])) for path in context.graph.catalog.by_path}
    return seek_within(context, request, {path: lines for path, lines in regions.items() if lines})


def _gaps(taken: list[range]) -> list[range]:
    gaps, start = [], 1
    for lines in (*sorted(taken, key=lambda it: it.start), range(MAX_COUNT, MAX_COUNT)):
        gaps += [range(start, lines.start)] * (start < lines.start)
        start = max(start, lines.stop)
    return gaps
