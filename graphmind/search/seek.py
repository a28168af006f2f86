"""Runs one `seek` request: collects its sources, finds the matching lines, and orders those lines."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from typing import TYPE_CHECKING

from graphmind.base.errors import UsageError
from graphmind.index.context import CodeContext
from graphmind.navigate.symbols import suggestions
from graphmind.render.budget import Items
from graphmind.search import ranking
from graphmind.search.external_sources import fetch_url, run_command
from graphmind.search.filters import PathTest, make_path_filter
from graphmind.search.formats import SeekResult
from graphmind.search.fuzzy import fuzzy_find
from graphmind.search.hits import Document, Hit, Scope
from graphmind.search.matcher import Matcher
from graphmind.search.pages import SHOWN_ERRORS, Pager
from graphmind.search.sources import Sources, globs_of
from graphmind.search.text import documents, find, matcher_for
from graphmind.store.graph import Graph

if TYPE_CHECKING:
    from graphmind.operations.seek_request import SeekRequest

Regions = Mapping[str, Sequence[range]]
"""The ranges of lines to search in each file."""


def seek_within(context: CodeContext, request: SeekRequest, regions: Regions | None) -> Items[SeekResult]:
    """Answer a request, from the whole of its sources or only from some regions of them."""
    search = _Search(context, request, regions)
    if request.ls:
        paths = sorted(document.path for document in documents(search.graph, search.scope))
        return search.pager().files([{"path": path} for path in paths])
    hits = search.hits()
    if request.count or request.files_with_matches:
        counts = Counter(hit.document.path for hit in hits).items()
        return search.pager().files(
            [{"path": path, "count": lines} if request.count else {"path": path} for path, lines in counts]
        )
    return search.pager().nodes(search.graph, hits)


class _Search:
    """Holds the patterns and the scope of one request, and searches in the mode that the request asks for."""

    def __init__(self, context: CodeContext, request: SeekRequest, regions: Regions | None) -> None:
        self._context, self._request, self._regions = context, request, regions
        self._mode = _mode_of(request)
        read_stdin = cache(context.caller.stdin) if context.caller.stdin else None
        sources = Sources(context.root, context.path, read_stdin)
        self._patterns, paths = self._split_arguments(sources)
        # Bad patterns and globs are refused here, before a command runs or the index is built.
        self._matcher = self._text_matcher() if self._mode in ("regex", "literal") and not request.ls else None
        path_test = make_path_filter(
            globs_of(request.glob, request.include, request.exclude), request.type, request.type_not
        )
        if regions is not None:
            path_test = _limited_to_regions(path_test, regions)
        self._has_paths_or_filters = bool(paths or path_test)
        self._add_sources(sources, paths)
        if sources.errors and sources.is_empty:
            raise UsageError("; ".join(sources.errors[:SHOWN_ERRORS]))
        self._common_fields: SeekResult = {"nodes": [], "pattern": "|".join(self._patterns)[:100], "mode": self._mode}
        graph = context.graph if sources.uses_index else None
        self.scope: Scope = sources.scope(graph, path_test, hidden=request.hidden, ignore=not request.no_ignore)

    @property
    def graph(self) -> Graph | None:
        return self._context.graph if self.scope.uses_index else None

    def _split_arguments(self, sources: Sources) -> tuple[list[str], list[str]]:
        """Return the patterns and the paths. If `-e` or `-f` gives the patterns, the first argument is a path."""
        request = self._request
        patterns, first_argument = list(request.regexp), [] if request.pattern is None else [request.pattern]
        if request.pattern_file is not None:
            text = sources.read(request.pattern_file)
            listed = [text.rstrip("\n")] if request.multiline else text.split("\n")
            patterns += [line for line in listed if line.strip()]
            if not patterns:
                raise UsageError(f"{request.pattern_file} holds no pattern")
        if not patterns and not request.ls:
            patterns, first_argument = first_argument, []
        if not patterns and not request.ls:
            raise UsageError("seek needs a pattern")
        if (
            self._mode in ("fuzzy", "semantic")
            and (request.invert_match or not "".join(patterns).strip())
            and not request.ls
        ):
            raise UsageError(f"a {self._mode} search needs some words, and cannot be inverted")
        paths = [*first_argument, *request.paths, *request.in_]
        return patterns, [*paths, "-"] if request.stdin else paths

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

    def _add_sources(self, sources: Sources, paths: list[str]) -> None:
        request, caller = self._request, self._context.caller
        if request.cmd and not caller.allow_commands:
            raise UsageError("cmd is not allowed here; the server must be started with --allow-commands")
        if request.url and not caller.allow_urls:
            raise UsageError("url is not allowed here; the server must be started with --allow-urls")
        if (repo := self._context.repo) and (request.cmd or request.url or "-" in paths):
            raise UsageError("only files can be limited to a repository, not a command, a URL or stdin")
        if not (paths or request.cmd or request.url):
            paths = [""]  # The whole workspace.
        for path in paths:
            sources.add(path)
        if outside_repository := [place for place in sources.places if not self._context.covers(place)]:
            raise UsageError(f"{outside_repository[0] or '.'} is not in the repository {repo}")
        for command in request.cmd:
            sources.add_text(f"cmd:{command[:100]}", run_command(command, self._context.folder))
        for url in request.url:
            sources.add_text(url[:300], fetch_url(url))

    def hits(self) -> list[Hit]:
        """Return every hit in the requested order. No limit on the number of results is applied before ranking."""
        request, context, words = self._request, self._context, " ".join(self._patterns)
        if self._mode == "semantic":
            from graphmind.search.semantic.search import semantic_hits

            context.unlock_index()
            hits, warning = semantic_hits(context.index_manager, self.scope, words, explain=request.explain)
            if warning:
                self._common_fields["warning"] = warning
        else:
            if self._matcher:
                matches = find(
                    self.graph, self.scope, self._matcher, invert=request.invert_match, max_lines=request.max_count
                )
            else:
                matches = fuzzy_find(context.index_manager, self.graph, self.scope, words)
            hits = ranking.score(self.graph, matches, explain=request.explain)
            hits.sort(key=lambda hit: (-hit.score, hit.document.path, hit.line))
        if request.max_count and not self._matcher:
            counts: dict[Document, Iterator[int]] = defaultdict(count)
            hits = [hit for hit in hits if next(counts[hit.document]) < request.max_count]
        if (regions := self._regions) is not None:
            hits = [hit for hit in hits if any(hit.line in lines for lines in regions.get(hit.document.path, ()))]
        if request.sort != "rank":
            key = cache(lambda document: 0 if request.sort == "path" else document.time_key(context.root, request.sort))
            hits.sort(key=lambda hit: (key(hit.document), hit.document.path, hit.line))
        if not hits and (suggestion := self._suggestion()):
            self._common_fields["next_suggestion"] = suggestion
        return hits

    def _suggestion(self) -> str | None:
        """Suggest how to change a search that found nothing. A flag is suggested only if it would find a match."""
        if self._matcher is None or self._request.invert_match:
            return "try fewer or other words" if self._mode == "semantic" else "try --mode semantic"
        attempts = [("it matches in another letter case: use -i", self.scope, self._text_matcher(ignore_case=True))]
        if self._mode == "regex":
            attempts.append(("it matches as plain text: use -F", self.scope, self._text_matcher(literal=True)))
        if self._has_paths_or_filters and self.graph:
            attempts.append(("it matches in files that the paths or filters leave out", Scope(), self._matcher))
        for advice, scope, matcher in attempts:
            if (scope is not self.scope or matcher.tree != self._matcher.tree) and any(
                find(self.graph, scope, matcher, max_lines=1)
            ):
                return advice
        pattern = self._patterns[0]
        if (
            self.graph
            and pattern.replace(".", "_").isidentifier()
            and (similar_names := suggestions(self.graph, pattern))
        ):
            return f"did you mean {', '.join(similar_names[:3])}?"
        return (
            "try --mode semantic for a question"
            if " " in pattern.strip()
            else "try --mode fuzzy, --hidden or --no-ignore"
        )

    def pager(self) -> Pager:
        return Pager(self._request, self._common_fields, self.scope.errors)


def _mode_of(request: SeekRequest) -> str:
    modes = {request.mode} - {"regex"}
    if request.fixed_strings:
        modes.add("literal")
    if request.fuzzy:
        modes.add("fuzzy")
    if len(modes) > 1:
        raise UsageError(f"choose one mode, not {' and '.join(sorted(modes))}")
    return modes.pop() if modes else "regex"


def _limited_to_regions(path_test: PathTest | None, regions: Regions) -> PathTest:
    return lambda path: path in regions and (path_test is None or path_test(path))
