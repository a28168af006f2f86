"""Declares the operations that combine stashes (saved results) as sets of files or symbols, or search such a set."""

from __future__ import annotations

from typing import Annotated, Literal, NotRequired, TypedDict

from msgspec import field

from graphmind.memory.context import Context
from graphmind.memory.palace.sets import combine_stashes, line_ranges, recapture_nodes
from graphmind.memory.palace.stashes import MAX_NAME_CHARS, SaveResult, save_stash
from graphmind.memory.palace.views import save_result_lines
from graphmind.operations.palace.arguments import PalaceName, PalaceWriteRequest, StashName
from graphmind.operations.registry import Request, about, operation
from graphmind.operations.seek import positions
from graphmind.operations.seek_request import SeekRequest
from graphmind.render.budget import Items, Paged
from graphmind.render.results import single_result
from graphmind.search.formats import FORMATS, SeekResult, text_lines
from graphmind.search.seek import seek_within

StashNames = Annotated[list[str], about("Stashes.", max_length=1000)]
MemberKind = Annotated[Literal["file", "symbol"], about("What the sets are made of.")]
SetOperation = Annotated[
    Literal["compose", "intersect", "except"],
    about("compose is the union, intersect the intersection, and except the first stash minus the rest."),
]


class CombineRequest(Request):
    names: StashNames
    by: MemberKind = "file"
    palace: PalaceName | None = None


class ExceptRequest(Request):
    base: StashName
    exclude: StashNames = field(default_factory=list)
    by: MemberKind = "file"
    palace: PalaceName | None = None


class MemberView(TypedDict):
    file_path: str
    line: int
    symbol: str | None


class MemberList(Paged):
    files: list[str]
    symbols: NotRequired[list[MemberView]]


def _member_lines(result: MemberList) -> list[str]:
    if not result["total"]:
        return ["nothing"]
    if "symbols" not in result:
        return result["files"]
    return [
        f"{member['file_path']}:{member['line']} {member['symbol'] or '(top level)'}" for member in result["symbols"]
    ]


def _list_members(context: Context, palace: str | None, names: list[str], how: str, by: str) -> Items[MemberList]:
    members = []
    for (path, label), located_nodes in combine_stashes(context, palace, names, how, by).items():
        _, location = located_nodes[0]
        line = location.node.line if location.node else location.line
        members.append(MemberView(file_path=path, line=line, symbol=label or None))

    def build(start: int, stop: int) -> MemberList:
        files = list(dict.fromkeys(member["file_path"] for member in members[start:stop]))
        return {"files": files, "symbols": members[start:stop]} if by == "symbol" else {"files": files}

    return Items(len(members), build)


@operation("palace.compose", CombineRequest, command="palace compose", positional=("names",), text=_member_lines)
def compose(context: Context, request: CombineRequest) -> Items[MemberList]:
    """List the files or symbols that are in any of the given stashes."""
    return _list_members(context, request.palace, request.names, "compose", request.by)


@operation("palace.intersect", CombineRequest, command="palace intersect", positional=("names",), text=_member_lines)
def intersect(context: Context, request: CombineRequest) -> Items[MemberList]:
    """List the files or symbols that are in all of the given stashes."""
    return _list_members(context, request.palace, request.names, "intersect", request.by)


@operation("palace.except", ExceptRequest, command="palace except", positional=("base", "exclude"), text=_member_lines)
def except_(context: Context, request: ExceptRequest) -> Items[MemberList]:
    """List the files or symbols of one stash that are in none of the other given stashes."""
    return _list_members(context, request.palace, [request.base, *request.exclude], "except", request.by)


class DeriveRequest(PalaceWriteRequest):
    name: Annotated[str, about("The new stash.", min_length=1, max_length=MAX_NAME_CHARS)]
    how: SetOperation
    names: StashNames
    by: MemberKind = "file"


@operation(
    "palace.derive",
    DeriveRequest,
    command="palace derive",
    positional=("name", "how", "names"),
    text=save_result_lines,
    writes=True,
)
def derive(context: Context, request: DeriveRequest) -> Items[SaveResult]:
    """Save the union, intersection or difference of some stashes as a new stash, with the code as it is now."""
    nodes = recapture_nodes(context, combine_stashes(context, request.palace, request.names, request.how, request.by))
    origin = " ".join([request.how, *request.names])
    return single_result(
        save_stash(context, request.author, request.palace, request.name, nodes, replace=True, origin=origin)
    )


class SeekInStashesRequest(SeekRequest, kw_only=True):
    from_: Annotated[list[str], about("The stashes to search in.", min_length=1, max_length=1000)] = field(name="from")
    how: SetOperation = "compose"
    by: MemberKind = "file"
    outside_of: Annotated[bool, about("Search everything outside these stashes instead.")] = False
    palace: PalaceName | None = None


@operation(
    "palace.seek",
    SeekInStashesRequest,
    command="palace seek",
    positional=("pattern", "paths"),
    text=text_lines,
    formats=FORMATS,
    positions=positions,
)
def seek_in_stashes(context: Context, request: SeekInStashesRequest) -> Items[SeekResult]:
    """Search as seek does, but only in the files or symbols of some stashes."""
    members = combine_stashes(context, request.palace, request.from_, request.how, request.by)
    return seek_within(context, request, line_ranges(context, members, request.by, outside=request.outside_of))
