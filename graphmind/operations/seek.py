"""`seek`: gather the sources, find and order the hits, and give them context within the budget."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import count

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.navigate.symbols import suggestions
from graphmind.operations.registry import operation
from graphmind.operations.seek_request import EFFORTS, Seek
from graphmind.render.budget import Items
from graphmind.render.positions import Position
from graphmind.search import ranking
from graphmind.search.external_sources import fetch_url, run_command
from graphmind.search.filters import PathTest, filter_for
from graphmind.search.formats import FORMATS, FileCount, Sought, text_lines
from graphmind.search.fuzzy import fuzzy_find
from graphmind.search.hits import Document, Hit, Scope
from graphmind.search.matcher import Matcher
from graphmind.search.sources import Sources, globs_of
from graphmind.search.text import documents, find, matcher_for
from graphmind.search.windows import Shape, Windows
from graphmind.store.graph import Graph

_PAGE_SIZE = 10
_SHOWN_ERRORS = 5
# With `--strategy deep`, the budget is shared among this many matches.
_DEEP_NODES = 3

Regions = Mapping[str, Sequence[range]]
"""For each path, the lines to search."""


def positions(result: Sought) -> list[Position]:
    return [Position(node["path"], node["match_line"]) for node in result["nodes"]]


@operation(
    "seek",
    Seek,
    command="seek",
    positional=("pattern", "paths"),
    tool="seek",
    text=text_lines,
    formats=FORMATS,
    positions=positions,
)
def seek(context: Context, request: Seek) -> Items[Sought]:
    """Search the text, like ripgrep, but ranked: definitions first, each match with its enclosing symbol."""
    return seek_within(context, request, None)


def seek_within(context: Context, request: Seek, regions: Regions | None) -> Items[Sought]:
    search = _Search(context, request, regions)
    if request.ls:
        return search.files(
            [{"path": path} for path in sorted(it.path for it in documents(search.graph, search.scope))]
        )
    hits = search.hits()
    if request.count or request.files_with_matches:
        counts = Counter(hit.document.path for hit in hits).items()
        return search.files(
            [{"path": path, "count": lines} if request.count else {"path": path} for path, lines in counts]
        )
    return search.nodes(hits)


class _Search:
    def __init__(self, context: Context, request: Seek, regions: Regions | None) -> None:
        self._context, self._request, self._regions = context, request, regions
        modes = {request.mode, *["literal"] * request.fixed_strings, *["fuzzy"] * request.fuzzy} - {"regex"}
        if len(modes) > 1:
            raise UsageError(f"choose one mode, not {' and '.join(sorted(modes))}")
        self._mode = modes.pop() if modes else "regex"
        sources = Sources(context.root, context.path, context.caller.stdin and cache(context.caller.stdin))
        self._patterns, paths = self._split_arguments(sources)
        # Whatever can be refused is refused before a command runs or the index is built.
        self._matcher = self._text_matcher() if self._mode in ("regex", "literal") and not request.ls else None
        test = filter_for(globs_of(request.glob, request.include, request.exclude), request.type, request.type_not)
        if regions is not None:
            test = _and_within(test, regions)
        self._narrowed = bool(paths or test)
        self._gather(sources, paths)
        if sources.errors and sources.is_empty:
            raise UsageError("; ".join(sources.errors[:_SHOWN_ERRORS]))
        self._notes: Sought = {"nodes": [], "pattern": "|".join(self._patterns)[:100], "mode": self._mode}
        graph = context.graph if sources.uses_index else None
        self.scope: Scope = sources.scope(graph, test, hidden=request.hidden, ignore=not request.no_ignore)

    @property
    def graph(self) -> Graph | None:
        return self._context.graph if self.scope.uses_index else None

    def _split_arguments(self, sources: Sources) -> tuple[list[str], list[str]]:
        """When the patterns come from elsewhere, the first argument is a path."""
        request = self._request
        patterns, first = list(request.regexp), [] if request.pattern is None else [request.pattern]
        if request.pattern_file is not None:
            text = sources.read(request.pattern_file)
            listed = [text.rstrip("\n")] if request.multiline else text.split("\n")
            patterns += [line for line in listed if line.strip()]
            if not patterns:
                raise UsageError(f"{request.pattern_file} holds no pattern")
        if not patterns and not request.ls:
            patterns, first = first, []
        if not patterns and not request.ls:
            raise UsageError("seek needs a pattern")
        if (
            self._mode in ("fuzzy", "semantic")
            and (request.invert_match or not "".join(patterns).strip())
            and not request.ls
        ):
            raise UsageError(f"a {self._mode} search needs some words, and cannot be inverted")
        return patterns, [*first, *request.paths, *request.in_, *["-"] * request.stdin]

    def _text_matcher(self, *, literal: bool = False, ignore_case: bool = False) -> Matcher:
        request = self._request
        return matcher_for(
            self._patterns,
            literal=literal or self._mode == "literal",
            ignore_case=ignore_case or (request.ignore_case and not request.case_sensitive),
            smart_case=request.smart_case and not request.case_sensitive,
            word=request.word,
            whole_line=request.line_regexp,
            multiline=request.multiline,
        )

    def _gather(self, sources: Sources, paths: list[str]) -> None:
        request, caller = self._request, self._context.caller
        if request.cmd and not caller.commands:
            raise UsageError("cmd is not allowed here; the server must be started with --allow-commands")
        if request.url and not caller.urls:
            raise UsageError("url is not allowed here; the server must be started with --allow-urls")
        if (repo := self._context.repo) and (request.cmd or request.url or "-" in paths):
            raise UsageError("only files can be limited to a repository, not a command, a URL or stdin")
        for path in paths if paths or request.cmd or request.url else [""]:
            sources.add(path)
        if outside := [place for place in sources.places if not self._context.covers(place)]:
            raise UsageError(f"{outside[0] or '.'} is not in the repository {repo}")
        for command in request.cmd:
            sources.add_text(f"cmd:{command[:100]}", run_command(command, self._context.folder))
        for url in request.url:
            sources.add_text(url[:300], fetch_url(url))

    def hits(self) -> list[Hit]:
        """All of them, in the order asked for, so that nothing is cut before it is ranked."""
        request, context, words = self._request, self._context, " ".join(self._patterns)
        if self._mode == "semantic":
            from graphmind.search.semantic.search import semantic_hits

            context.release()
            hits, warning = semantic_hits(context.index_manager, self.scope, words, explain=request.explain)
            self._notes |= {"warning": warning} if warning else {}
        else:
            if self._matcher:
                found = find(self.graph, self.scope, self._matcher, invert=request.invert_match, most=request.max_count)
            else:
                found = fuzzy_find(context.index_manager, self.graph, self.scope, words)
            hits = ranking.score(self.graph, found, explain=request.explain)
            hits.sort(key=lambda hit: (-hit.score, hit.document.path, hit.line))
        if request.max_count and not self._matcher:
            counts: dict[Document, Iterator[int]] = defaultdict(count)
            hits = [hit for hit in hits if next(counts[hit.document]) < request.max_count]
        if (regions := self._regions) is not None:
            hits = [hit for hit in hits if any(hit.line in lines for lines in regions.get(hit.document.path, ()))]
        if request.sort != "rank":
            key = cache(lambda it: 0 if request.sort == "path" else it.time_key(context.root, request.sort))
            hits.sort(key=lambda hit: (key(hit.document), hit.document.path, hit.line))
        if not hits and (suggestion := self._suggestion()):
            self._notes["next_suggestion"] = suggestion
        return hits

    def _suggestion(self) -> str | None:
        """What would find something. Each is tried first."""
        if self._matcher is None or self._request.invert_match:
            return "try fewer or other words" if self._mode == "semantic" else "try --mode semantic"
        tries = [("it matches in another letter case: use -i", self.scope, self._text_matcher(ignore_case=True))]
        if self._mode == "regex":
            tries.append(("it matches as plain text: use -F", self.scope, self._text_matcher(literal=True)))
        if self._narrowed and self.graph:
            tries.append(("it matches in files that the paths or filters leave out", Scope(), self._matcher))
        for advice, scope, matcher in tries:
            if (scope is not self.scope or matcher.tree != self._matcher.tree) and any(
                find(self.graph, scope, matcher, most=1)
            ):
                return advice
        pattern = self._patterns[0]
        if self.graph and pattern.replace(".", "_").isidentifier() and (near := suggestions(self.graph, pattern)):
            return f"did you mean {', '.join(near[:3])}?"
        return (
            "try --mode semantic for a question"
            if " " in pattern.strip()
            else "try --mode fuzzy, --hidden or --no-ignore"
        )

    def _result(self, total: int) -> tuple[Sought, int, int | None]:
        """What every page has, where the page starts, and how many items it may hold."""
        request, result, errors = self._request, self._notes.copy(), self.scope.errors
        if errors:
            more = [f"and {len(errors) - _SHOWN_ERRORS} more"] * (len(errors) > _SHOWN_ERRORS)
            result["errors"] = errors[:_SHOWN_ERRORS] + more
        if request.all or not (request.page or request.page_size):
            return result, 0, request.max_nodes
        size = request.page_size or _PAGE_SIZE
        page = request.offset // size + 1 if request.offset else request.page or 1
        pages = -(-total // size)
        result["pagination"] = {"page": page, "page_size": size, "total_pages": pages, "has_next": page < pages}
        return result, (page - 1) * size, min(size - request.offset % size, request.max_nodes or size)

    def files(self, files: list[FileCount]) -> Items[Sought]:
        result, first, most = self._result(len(files))
        return Items(len(files), lambda start, stop: {**result, "files": files[start:stop]}, start=first, limit=most)

    def nodes(self, hits: list[Hit]) -> Items[Sought]:
        request, effort = self._request, EFFORTS[self._request.effort]
        result, first, most = self._result(len(hits))
        # A larger budget, asked for outright, is meant to be spent.
        most = most or (
            None
            if request.max_tokens and request.effort == "quick" and request.max_tokens > effort.tokens
            else effort.nodes
        )
        windows, ranked = Windows(self.graph), min(len(hits), most or len(hits))

        def items(shape: Shape) -> Items[Sought]:
            def build(start: int, stop: int) -> Sought:
                return {**result, "nodes": windows.nodes(hits[start:stop], shape, start, ranked)}

            def smaller() -> Items[Sought] | None:
                narrower = shape.narrower()
                return narrower and items(narrower)

            fill = request.strategy == "fill" and not shape.in_lines and shape.before + shape.after > 0
            return Items(len(hits), build, tokens=effort.tokens, start=first, limit=most, smaller=smaller, fill=fill)

        return items(self._shape(len(hits)))

    def _shape(self, count: int) -> Shape:
        request, effort = self._request, EFFORTS[self._request.effort]
        if request.clip is not None:
            return Shape(clip=request.clip)
        lines = [request.context if side is None else side for side in (request.before_context, request.after_context)]
        if lines != [None, None]:
            return Shape(lines[0] or 0, lines[1] or 0, in_lines=True, curve=request.window_curve)
        window = effort.window
        if request.strategy == "deep":
            # A third of each share goes on line numbers and headings.
            window = max(window, (request.max_tokens or effort.tokens) // max(min(count, _DEEP_NODES), 1) // 3)
        before, after = (window if side is None else side for side in (request.before, request.after))
        return Shape(before, after, curve=request.window_curve)


def _and_within(test: PathTest | None, regions: Regions) -> PathTest:
    return lambda path: path in regions and (test is None or test(path))
