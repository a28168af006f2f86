"""Cuts the results of `seek` into pages, and decides how much context each match gets within the token budget.

In a result, a match together with its context is called a node.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from graphmind.render.budget import DEFAULT_TOKENS, Items
from graphmind.search.formats import FileCount, SeekResult
from graphmind.search.hits import Hit
from graphmind.search.windows import ContextSize, Windows
from graphmind.store.graph import Graph

if TYPE_CHECKING:
    from graphmind.operations.seek_request import SeekRequest

# A result lists this many errors, and only counts the rest.
SHOWN_ERRORS = 5

_DEFAULT_PAGE_SIZE = 10
# With `--strategy deep`, the token budget is shared among this many matches.
_DEEP_NODES = 3


class Effort(NamedTuple):
    """Holds the defaults that one value of `--effort` sets."""

    window: int  # A match gets this many tokens of context on each side.
    nodes: int | None  # At most this many matches are shown.
    tokens: int  # This is the default token budget.


EFFORTS = {
    "scan": Effort(0, None, DEFAULT_TOKENS),
    "quick": Effort(40, 20, DEFAULT_TOKENS),
    "normal": Effort(500, 30, 8000),
    "deep": Effort(2000, 100, 20_000),
}


class Pager:
    def __init__(self, request: SeekRequest, common_fields: SeekResult, errors: list[str]) -> None:
        self._request, self._common_fields, self._errors = request, common_fields, errors

    def _page(self, total: int) -> tuple[SeekResult, int, int | None]:
        """Return the fields that every page has, the index of this page's first item, and its limit on items."""
        request, result, errors = self._request, self._common_fields.copy(), self._errors
        if errors:
            result["errors"] = errors[:SHOWN_ERRORS]
            if len(errors) > SHOWN_ERRORS:
                result["errors"].append(f"and {len(errors) - SHOWN_ERRORS} more")
        if request.all or not (request.page or request.page_size):
            return result, 0, request.max_nodes
        size = request.page_size or _DEFAULT_PAGE_SIZE
        page = request.offset // size + 1 if request.offset else request.page or 1
        pages = math.ceil(total / size)
        result["pagination"] = {"page": page, "page_size": size, "total_pages": pages, "has_next": page < pages}
        return result, (page - 1) * size, min(size - request.offset % size, request.max_nodes or size)

    def files(self, files: list[FileCount]) -> Items[SeekResult]:
        result, first, limit = self._page(len(files))
        return Items(len(files), lambda start, stop: {**result, "files": files[start:stop]}, start=first, limit=limit)

    def nodes(self, graph: Graph | None, hits: list[Hit]) -> Items[SeekResult]:
        request, effort = self._request, EFFORTS[self._request.effort]
        result, first, limit = self._page(len(hits))
        # A user who raises the budget but keeps the default effort (`quick`) wants more matches, so no limit applies.
        wants_more = request.effort == "quick" and (request.max_tokens or 0) > effort.tokens
        if not limit and not wants_more:
            limit = effort.nodes
        windows, shown = Windows(graph), min(len(hits), limit or len(hits))

        def items(context_size: ContextSize) -> Items[SeekResult]:
            def build(start: int, stop: int) -> SeekResult:
                return {**result, "nodes": windows.nodes(hits[start:stop], context_size, start, shown)}

            def smaller() -> Items[SeekResult] | None:
                narrower = context_size.narrower()
                return items(narrower) if narrower else None

            prefer_smaller = (
                request.strategy == "fill"
                and not context_size.in_lines
                and context_size.before + context_size.after > 0
            )
            return Items(
                len(hits),
                build,
                tokens=effort.tokens,
                start=first,
                limit=limit,
                smaller=smaller,
                prefer_smaller=prefer_smaller,
            )

        return items(self._context_size(len(hits)))

    def _context_size(self, count: int) -> ContextSize:
        request, effort = self._request, EFFORTS[self._request.effort]
        if request.clip is not None:
            return ContextSize(clip=request.clip)
        lines = [request.context if side is None else side for side in (request.before_context, request.after_context)]
        if lines != [None, None]:
            return ContextSize(lines[0] or 0, lines[1] or 0, in_lines=True, curve=request.window_curve)
        window = effort.window
        if request.strategy == "deep":
            # A match's share of the budget is split in three: context before, context after, and numbers and headings.
            window = max(window, (request.max_tokens or effort.tokens) // max(min(count, _DEEP_NODES), 1) // 3)
        before, after = (window if side is None else side for side in (request.before, request.after))
        return ContextSize(before, after, curve=request.window_curve)
