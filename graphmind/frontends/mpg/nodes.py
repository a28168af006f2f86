"""mpg's nodes. Unlike seek's, they may overlap, and the budget counts their text alone."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.frontends.mpg.options import Node, Source
from graphmind.render.budget import CHARACTERS_PER_TOKEN
from graphmind.render.source_lines import shorten
from graphmind.search.hits import Hit
from graphmind.search.windows import ContextSize, clipped, extend_window

MAX_LINE = 16 * 1024


def tokens_of(text: str) -> int:
    """Of its length in JavaScript, where an emoji counts twice."""
    length = len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
    return -(-length // CHARACTERS_PER_TOKEN)


def within_budget(
    hits: Sequence[tuple[Hit, Source]], shape: ContextSize, budget: int | None
) -> tuple[list[Node], bool]:
    """The first nodes that fit, and whether anything was cut. If not even one fits, it is narrowed until it does."""
    nodes: list[Node] = []
    spent = 0
    for rank, (hit, source) in enumerate(hits):
        node = _node(hit, source, shape, shape.share(rank, len(hits)))
        if budget and (spent := spent + node.tokens) > budget:
            if not nodes and (narrower := shape.narrower()):
                nodes, _ = within_budget(hits[:1], narrower, budget)
            return nodes, True
        nodes.append(node)
    return nodes, False


def _node(hit: Hit, source: Source, shape: ContextSize, share: float) -> Node:
    lines, span, last = hit.document.lines, hit.spans[0], hit.line
    # A multiline match takes in every line that it touches.
    length = len(lines[last - 1])
    while length + 1 < span[1] and last < len(lines):
        last, length = last + 1, length + 1 + len(lines[last])
    text, spans = clipped(
        "\n".join(lines[hit.line - 1 : last]), [(span[0], min(span[1], length))], shape.clip, MAX_LINE
    )
    start, end = hit.line, last
    if shape.clip is None:
        start, end = _edge(lines, start, -1, shape, share), _edge(lines, last, 1, shape, share)
    before, after = (
        [shorten(it, MAX_LINE) for it in side] for side in (lines[start - 1 : hit.line - 1], lines[last:end])
    )
    return Node(
        source=source,
        match_line=hit.line,
        start_line=start,
        end_line=end,
        context_before=before,
        match_text=text,
        context_after=after,
        match_spans=spans,
        tokens=sum(map(tokens_of, (*before, text, *after))),
    )


def _edge(lines: Sequence[str], line: int, step: int, shape: ContextSize, share: float) -> int:
    """A side with any budget at all gets one line, however long, unless a curve trims it."""
    size = int((shape.before if step < 0 else shape.after) * share)
    if size <= 0:
        return line
    edge, cut = extend_window(lines, line, step, size, tokens_of)
    return edge + step * (cut and edge == line and shape.curve == "flat")
