"""`callers` and `refs`: where a symbol is used."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import Annotated, NamedTuple, NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.navigate.chains import trace
from graphmind.navigate.uses import REASONS, Doubt, Use, Wanted, is_call, is_mention
from graphmind.operations.code.symbols import (
    Definition,
    Lookup,
    Name,
    defined,
    described,
    located,
    look_up,
    or_not_found,
)
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, pluralize
from graphmind.render.positions import Position
from graphmind.render.source_lines import read_text, shorten, split_lines
from graphmind.store.schema import Node

MAX_DEPTH = 50
# Unless more is asked for, an answer stops after this many uses that share only the name.
_GUESSES = 10
# So many definitions that have no use are named on the first page.
_LISTED = 4

WithSource = Annotated[bool, about("Show each line's text.")]


class Used(Definition):
    resolved: int
    possible: int


class Site(TypedDict):
    definition: int  # A position in `definitions`.
    resolution: str
    reason: NotRequired[str]
    text: NotRequired[str]


class Usage(Lookup):
    definitions: list[Used]  # Those that this page is about.
    matches: int  # How many definitions have the name.
    unsettled: int  # Uses of the name that could mean anything.


class _Found:
    """The uses of several definitions as one list: all that are resolved, then all that are possible."""

    def __init__(
        self, context: Context, nodes: list[Node], wanted: Wanted, depth: int, request: FindReferences | FindCallers
    ) -> None:
        self._graph, self._source, self._whole = context.graph, request.source, request.all
        # A constructor named like its class would only repeat the class's callers.
        classes = {node.id for node in nodes}
        self._nodes = [node for node in nodes if node.kind != "constructor" or node.parent not in classes]
        self._groups, self._unsettled = trace(self._graph, self._nodes, wanted, depth)
        self.total = sum(traced.counts.total() for traced in self._groups)
        self._lines = cache(lambda path: split_lines(read_text(context.root, path)))

    def most(self, request: Request) -> int | None:
        strong = self.total - sum(traced.counts[Doubt.NAME] for traced in self._groups)
        return None if request.max_tokens or request.offset else strong + _GUESSES

    @cached_property
    def _runs(self) -> list[tuple[int, range]]:
        """The list, as runs of positions among the uses of one definition."""
        resolved, possible, named = [], [], []
        for group, traced in enumerate(self._groups):
            sure, total = traced.counts[Doubt.NONE], traced.counts.total()
            strong = total - traced.counts[Doubt.NAME]
            resolved.append((group, range(sure)))
            possible.append((group, range(sure, strong)))
            named.append((group, range(strong, total)))
        return resolved + possible + named

    def _uses(self, start: int, stop: int) -> list[tuple[int, Use]]:
        positions, before = list[tuple[int, int]](), 0
        for group, run in self._runs:
            if before >= stop:
                break
            positions += [(group, position) for position in run[max(start - before, 0) : stop - before]]
            before += len(run)
        return [(group, self._groups[group].uses[position]) for group, position in positions]

    def page(self, start: int, stop: int) -> tuple[Usage, list[tuple[Use, Node, str, Site]]]:
        """Each use comes with the definition and the file that it is in."""
        graph, uses = self._graph, self._uses(start, stop)
        unused = [] if start else [group for group, each in enumerate(self._groups) if not each.counts]
        groups = sorted({*(group for group, _ in uses), *(unused if self._whole else unused[:_LISTED])})
        positions = {group: position for position, group in enumerate(groups)}
        owners, rows = graph.nodes(use.edge.source for _, use in uses), []
        for group, use in uses:
            path, line = graph.files[use.edge.file].path, use.edge.line
            site: Site = {"resolution": use.resolution, "definition": positions[group]}
            if use.doubt:
                site["reason"] = REASONS[use.doubt]
            if self._source:
                site["text"] = shorten("".join(self._lines(path)[line - 1 : line]).strip(), 200)
            rows.append((use, owners[use.edge.source], path, site))
        definitions = [self._used(group) for group in groups]
        return {"definitions": definitions, "matches": len(self._nodes), "unsettled": self._unsettled}, rows

    def _used(self, group: int) -> Used:
        counts = self._groups[group].counts
        resolved, possible = counts[Doubt.NONE], counts.total() - counts[Doubt.NONE]
        return {**described(self._graph, self._nodes[group]), "resolved": resolved, "possible": possible}


class _Line(NamedTuple):
    site: Site
    depth: int
    path: str
    number: int
    label: str


def _usage_text(result: Usage, sites: Sequence[_Line], noun: str) -> list[str]:
    def heading(it: Used) -> str:
        counts = f"{it['resolved']:,} resolved, {it['possible']:,} possible" if it["resolved"] or it["possible"] else ""
        return f"{located(it)}: {counts or f'no {noun}s'}"

    definitions = result["definitions"]
    lines = [f"{result['matches']} definitions match"] if result["matches"] > 1 else []
    for group, grouped in groupby(sites, lambda line: line.site["definition"]):
        lines.append(heading(definitions[group]))
        for (reason, depth), alike in groupby(grouped, lambda line: (line.site.get("reason"), line.depth)):
            notes = [f"possible ({reason})"] * bool(reason) + [f"depth {depth}"] * (depth > 1)
            lines += [", ".join(notes) + ":"] * bool(notes) + _site_lines(alike)
    shown = {line.site["definition"] for line in sites}
    unused = [heading(it) for position, it in enumerate(definitions) if position not in shown]
    return [*lines, *unused, f"unsettled: {pluralize(result['unsettled'], noun)} of this name with no certain target"]


def _site_lines(sites: Iterable[_Line]) -> list[str]:
    """Lines in one caller share a row, and a row that starts with a colon is in the file above."""
    lines, last = [], None
    for (path, label, text), together in groupby(sites, lambda line: (line.path, line.label, line.site.get("text"))):
        numbers = ",".join(dict.fromkeys(str(line.number) for line in together))
        lines.append(f"{' ' if path == last else path}:{numbers} {label}{f': {text}' if text else ''}".rstrip())
        last = path
    return lines


class FindCallers(Request):
    name: Name
    depth: Annotated[int, about("Also the callers of callers, to this depth.", ge=1, le=MAX_DEPTH)] = 1
    source: WithSource = False


class Caller(Site):
    caller_name: str
    caller_label: str  # With its class.
    caller_kind: str
    caller_file: str
    call_line: int
    call_col: int
    depth: int
    calls: NotRequired[str]  # Past depth 1, the caller through which it reaches the symbol.


class Callers(Usage):
    callers: list[Caller]


def _caller_positions(result: Callers) -> list[Position]:
    return defined(result["definitions"]) + [Position(it["caller_file"], it["call_line"]) for it in result["callers"]]


def _callers_text(result: Callers) -> list[str]:
    def line(it: Caller) -> _Line:
        label = it["caller_label"] + (f" -> {it['calls']}" if "calls" in it else "")
        return _Line(it, it["depth"], it["caller_file"], it["call_line"], label)

    return _usage_text(result, [line(it) for it in result["callers"]], "call")


def _label(owner: Node) -> str:
    return owner.label if owner.parent else "(top level)"


@operation(
    "code.find_callers",
    FindCallers,
    command="callers",
    positional=("name",),
    tool="callers",
    text=or_not_found(_callers_text),
    positions=_caller_positions,
)
def find_callers(context: Context, request: FindCallers) -> Items[Callers]:
    """Who calls a function, method or class: resolved calls, then possible ones, then a count of unsettled ones."""

    def caller(use: Use, owner: Node, path: str, site: Site) -> Caller:
        row: Caller = {
            "caller_name": owner.name,
            "caller_label": _label(owner),
            "caller_kind": owner.kind,
            "caller_file": path,
            "call_line": use.edge.line,
            "call_col": use.edge.col,
            "depth": use.depth,
            **site,  # type: ignore[typeddict-item]
        }
        if use.depth > 1:
            row["calls"] = use.used.label
        return row

    def answer(nodes: list[Node]) -> Items[Callers]:
        found = _Found(context, nodes, is_call, request.depth, request)

        def build(start: int, stop: int) -> Callers:
            usage, rows = found.page(start, stop)
            return {"callers": [caller(*row) for row in rows], **usage}

        return Items(found.total, build, limit=found.most(request))

    return look_up(context, request.name, answer, used=True)


class FindReferences(Request):
    name: Name
    source: WithSource = False


class Reference(Site):
    file_path: str
    line: int
    col: int
    kind: str
    symbol: str  # The definition that it is in.


class References(Usage):
    references: list[Reference]


def _reference_positions(result: References) -> list[Position]:
    return defined(result["definitions"]) + [Position(it["file_path"], it["line"]) for it in result["references"]]


def _references_text(result: References) -> list[str]:
    sites = [_Line(it, 1, it["file_path"], it["line"], f"{it['symbol']} {it['kind']}") for it in result["references"]]
    return _usage_text(result, sites, "use")


@operation(
    "code.find_references",
    FindReferences,
    command="refs",
    positional=("name",),
    tool="related",
    text=or_not_found(_references_text),
    positions=_reference_positions,
)
def find_references(context: Context, request: FindReferences) -> Items[References]:
    """Every use of a symbol: calls, imports, bases and other mentions."""

    def reference(use: Use, owner: Node, path: str, site: Site) -> Reference:
        edge = use.edge
        return {
            "file_path": path,
            "line": edge.line,
            "col": edge.col,
            "kind": edge.kind,
            "symbol": _label(owner),
            **site,
        }

    def answer(nodes: list[Node]) -> Items[References]:
        found = _Found(context, nodes, is_mention, 1, request)

        def build(start: int, stop: int) -> References:
            usage, rows = found.page(start, stop)
            return {"references": [reference(*row) for row in rows], **usage}

        return Items(found.total, build, limit=found.most(request))

    return look_up(context, request.name, answer, used=True)
