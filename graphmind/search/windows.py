"""Chooses the window of each hit, which is the lines of context that are shown around it.

A window that is measured in tokens ends at a natural break in the code. No line appears in two windows.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple, NotRequired, TypedDict

from graphmind.navigate.symbols import symbol_at
from graphmind.render.budget import tokens_in
from graphmind.render.source_lines import MAX_LINE, shorten
from graphmind.search.hits import Document, Hit, Span
from graphmind.store.graph import Graph
from graphmind.store.schema import Node
from graphmind.syntax.facts import FUNCTION_KINDS

# This many characters of a very long line are kept on each side of its match.
LONG_LINE_CLIP = 120

# To shorten a line further, each of these is tried in turn as the number of characters kept on each side of the match.
_CLIPS = (40, 15, 0)
# A statement continues on the next line if its line ends in one of these characters.
_CONTINUATION_CHARS = tuple("([{,\\+|&=")


class SeekNode(TypedDict):
    """One result of `seek`: a matching line with its window. The output calls it a node."""

    path: str
    match_line: int
    start_line: int
    end_line: int
    context_before: list[str]
    match_text: str
    context_after: list[str]
    match_spans: list[Span]
    symbol: str | None
    signature: NotRequired[str]  # The enclosing symbol's signature is given if the window starts below it.
    score: NotRequired[float]
    explain: NotRequired[dict[str, float]]


class ContextSize(NamedTuple):
    """How much context to show around each hit."""

    before: float = 0
    after: float = 0
    in_lines: bool = False  # Whether `before` and `after` count lines, rather than tokens.
    clip: int | None = None  # If set, the matching line is cut to this many characters on each side of the match.
    curve: str = "flat"  # This says how context shrinks for lower-ranked hits: `flat`, `linear` or `log`.

    def share(self, rank: int, count: int) -> float:
        """Return the fraction of the full context that the hit at this rank gets."""
        if self.curve == "linear":
            return max(0.1, 1 - 0.9 * rank / max(count - 1, 1))
        return 1 / math.log2(rank + 2) if self.curve == "log" else 1

    def narrower(self) -> ContextSize | None:
        """Return the next smaller size. Context shrinks first, and then the matching line itself."""
        if self.before + self.after > 0:
            min_size = 1 if self.in_lines else 8
            before, after = (int(min(side, 10**5) * 0.6) if side > min_size else 0 for side in self[:2])
            return self._replace(before=before, after=after)
        if self.clip == 0:
            return None
        return ContextSize(clip=next(clip for clip in _CLIPS if self.clip is None or clip < self.clip))


def extend_window(
    lines: Sequence[str], line: int, step: int, size: float, cost: Callable[[str], int], used: Container[int] = ()
) -> tuple[int, bool]:
    """Extend a window from `line`, upwards if `step` is -1 and downwards if it is 1.

    Each added line takes its `cost` from `size`. The window also stops before any line in `used`. Return the last line
    added, and whether the window stopped because `size` ran out.
    """
    while 1 <= line + step <= len(lines) and line + step not in used:
        if (size := size - cost(lines[line + step - 1])) < 0:
            return line, True
        line += step
    return line, False


class Windows:
    """Builds the results for a page of hits, each with its window."""

    def __init__(self, graph: Graph | None) -> None:
        self._graph = graph
        self._definitions_by_file: dict[int, list[Node]] = {}
        self._symbols: dict[tuple[Document, int], Node | None] = {}

    def nodes(self, hits: Sequence[Hit], context_size: ContextSize, first_rank: int, count: int) -> list[SeekNode]:
        """Return one result for each hit. Where two windows overlap, the better-ranked hit gets the shared lines."""
        if self._graph is not None:
            self._definitions_by_file = self._graph.definitions(
                hit.document.file.file for hit in hits if hit.document.file
            )
        lines: dict[Document, list[int]] = defaultdict(list)
        for hit in hits:
            lines[hit.document].append(hit.line)
        used_lines = {document: set(numbers) for document, numbers in lines.items()}
        nodes = []
        for rank, hit in enumerate(hits, first_rank):
            share, used = context_size.share(rank, count), used_lines[hit.document]
            start = self._window_edge(hit, -1, context_size.before * share, context_size.in_lines, used)
            end = self._window_edge(hit, 1, context_size.after * share, context_size.in_lines, used)
            used.update(range(start, end + 1))
            nodes.append(self._node(hit, start, end, context_size))
        return nodes

    def _definitions(self, hit: Hit) -> list[Node]:
        return self._definitions_by_file.get(hit.document.file.file, []) if hit.document.file else []

    def _symbol(self, hit: Hit) -> Node | None:
        key = (hit.document, hit.line)
        if key not in self._symbols:
            self._symbols[key] = symbol_at(self._definitions(hit), hit.line)
        return self._symbols[key]

    def _window_edge(self, hit: Hit, step: int, size: float, in_lines: bool, used: set[int]) -> int:
        """Return the last line of the window in the direction `step`."""
        if size <= 0:
            return hit.line
        lines = hit.document.lines
        edge, was_cut = extend_window(
            lines, hit.line, step, size, lambda text: 1 if in_lines else tokens_in(text) or 1, used
        )
        if in_lines or not was_cut:
            return edge
        edge = self._clean_break(hit, step, edge)
        while edge != hit.line and not lines[edge - 1].strip():
            edge -= step
        return edge

    def _clean_break(self, hit: Hit, step: int, edge: int) -> int:
        """Move a window's edge towards the hit, so that it splits neither a neighbouring function nor a statement."""
        low, high = sorted((hit.line, edge))
        for node in self._definitions(hit):
            if node.kind not in FUNCTION_KINDS or node.line_start > high or node.line_end < low:
                continue
            near, far = (node.line_start, node.line_end) if step > 0 else (node.line_end, node.line_start)
            if 0 < (near - hit.line) * step <= (edge - hit.line) * step < (far - hit.line) * step:
                edge = near - step
        lines, distance = hit.document.lines, abs(edge - hit.line)
        for line in range(edge, hit.line + step * (distance // 2), -step):
            # The window would end between these two lines.
            last_above = line if step > 0 else line - 1
            above, below = lines[last_above - 1 : last_above + 1] if last_above else ("", "")
            if not above.rstrip().endswith((*_CONTINUATION_CHARS, ":")) and not below.lstrip().startswith(
                tuple(")]}.")
            ):
                return line
        return edge

    def _node(self, hit: Hit, start: int, end: int, context_size: ContextSize) -> SeekNode:
        lines, symbol = hit.document.lines, self._symbol(hit)
        text, spans = clipped("".join(lines[hit.line - 1 : hit.line]), hit.spans, context_size.clip)
        node: SeekNode = {
            "path": hit.document.path,
            "match_line": hit.line,
            "start_line": start,
            "end_line": end,
            "context_before": [shorten(line) for line in lines[start - 1 : hit.line - 1]],
            "match_text": text,
            "context_after": [shorten(line) for line in lines[hit.line : end]],
            "match_spans": spans,
            "symbol": symbol.label if symbol else None,
        }
        if symbol and symbol.signature and symbol.line < start < end:
            node["signature"] = shorten(symbol.signature, 100)
        if hit.parts is not None:
            node["score"] = round(hit.score, 4)
            node["explain"] = {name: round(points, 4) for name, points in hit.parts.items()}
        return node


def clipped(line: str, spans: Sequence[Span], clip: int | None, max_length: int = MAX_LINE) -> tuple[str, list[Span]]:
    """Cut a long line down to its first match with `clip` characters on each side. Also return the shifted spans."""
    if clip is None and len(line) <= max_length:
        return line, list(spans)
    clip = LONG_LINE_CLIP if clip is None else clip
    indent = len(line) - len(line.lstrip())
    first, last = spans[0] if spans else (indent, indent + clip)
    start, end = max(0, first - clip), min(len(line), min(last, first + max_length) + clip)
    prefix, suffix = "…" if start > 0 else "", "…" if end < len(line) else ""
    shift = start - len(prefix)
    inside = [(left - shift, min(right, end) - shift) for left, right in spans if left < end or left == first]
    return prefix + line[start:end] + suffix, inside
