"""Builds mpg's nodes, which are matches with their context.

Unlike the results of `graphmind seek`, nodes may overlap, and only their text counts against the token budget.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.frontends.mpg.options import Node, Source
from graphmind.render.budget import CHARACTERS_PER_TOKEN
from graphmind.render.source_lines import shorten
from graphmind.search.hits import Hit
from graphmind.search.windows import ContextSize, clipped, extend_window

# mpg cuts a line at this many characters.
MAX_LINE = 16 * 1024


def tokens_of(text: str) -> int:
    """Estimate a text's tokens as mpg does: from its length in UTF-16 units, in which an emoji counts twice."""
    length = len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
    return -(-length // CHARACTERS_PER_TOKEN)


def within_budget(
    hits: Sequence[tuple[Hit, Source]], context_size: ContextSize, budget: int | None
) -> tuple[list[Node], bool]:
    """Return the first nodes that fit the budget, and whether the budget cut the result short.

    If not even the first node fits, its context is narrowed until the node fits.
    """
    nodes: list[Node] = []
    spent = 0
    for rank, (hit, source) in enumerate(hits):
        node = _build_node(hit, source, context_size, context_size.share(rank, len(hits)))
        spent += node.tokens
        if budget and spent > budget:
            if not nodes and (narrower := context_size.narrower()):
                nodes, _ = within_budget(hits[:1], narrower, budget)
            return nodes, True
        nodes.append(node)
    return nodes, False


def _build_node(hit: Hit, source: Source, context_size: ContextSize, share: float) -> Node:
    """Build the node for a hit. `share` is the fraction of the full context that this hit gets."""
    lines, span, last_match_line = hit.document.lines, hit.spans[0], hit.line
    # A multiline match takes in every line that it touches.
    length = len(lines[last_match_line - 1])
    while length + 1 < span[1] and last_match_line < len(lines):
        last_match_line, length = last_match_line + 1, length + 1 + len(lines[last_match_line])
    text, spans = clipped(
        "\n".join(lines[hit.line - 1 : last_match_line]), [(span[0], min(span[1], length))], context_size.clip, MAX_LINE
    )
    start, end = hit.line, last_match_line
    if context_size.clip is None:
        start, end = (
            _context_edge(lines, start, -1, context_size, share),
            _context_edge(lines, last_match_line, 1, context_size, share),
        )
    before = [shorten(line, MAX_LINE) for line in lines[start - 1 : hit.line - 1]]
    after = [shorten(line, MAX_LINE) for line in lines[last_match_line:end]]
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


def _context_edge(lines: Sequence[str], line: int, step: int, context_size: ContextSize, share: float) -> int:
    """Return the number of the furthest line of context above (`step` -1) or below (`step` 1) a match.

    The curve `flat` gives every match the same amount of context. With that curve, a side with any budget gets at least
    one line, however long the line is.
    """
    size = int((context_size.before if step < 0 else context_size.after) * share)
    if size <= 0:
        return line
    edge, cut = extend_window(lines, line, step, size, tokens_of)
    return edge + step if cut and edge == line and context_size.curve == "flat" else edge
