"""Runs a search as mpg does: without an index, in the order of the sources, and stopping at `max_nodes`."""

from __future__ import annotations

import re
import shutil
import statistics
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from graphmind.base.errors import GraphmindError, UsageError
from graphmind.frontends.mpg.nodes import within_budget
from graphmind.frontends.mpg.options import Node, Options, Source
from graphmind.frontends.mpg.palace import Palace
from graphmind.memory.context import Context
from graphmind.search.external_sources import FetchResult, fetch_url, run_command
from graphmind.search.filters import make_path_filter
from graphmind.search.fuzzy import fuzzy_find
from graphmind.search.hits import Document, Hit, Scope
from graphmind.search.matcher import Matcher
from graphmind.search.sources import Sources, globs_of
from graphmind.search.text import find, matcher_for
from graphmind.search.windows import ContextSize

# Each effort sets the tokens of context on each side of a match, and the largest number of nodes (matches with
# their context).
EFFORTS = {"scan": (20, 100_000), "quick": (200, 10), "normal": (500, 30), "auto": (500, 30), "deep": (2000, 100)}
# A file whose typical line is longer than this probably has one record on each line, like a log. Neighbouring records
# do not explain a match, so matches in such files get no context. mpg calls this auto-tuning.
_WIDE_LINE_CHARACTERS = 500
_REGEX_SYNTAX = re.compile(r"[\\^$.()\[\]{}|*+?]")

T = TypeVar("T")


class SourceError(GraphmindError):
    """A command or a URL failed."""


@dataclass
class SearchOutcome:
    result: dict[str, Any]  # This is mpg's JSON object, with the nodes of one page.
    nodes: list[Node]  # These are the nodes of every page.
    match_count: int  # This is counted before the budget is applied.
    fuzzy: bool
    errors: list[str]
    has_sources: bool  # False if none of the named sources exists.


def paginate(items: Sequence[T], options: Options, default_size: int = 10) -> tuple[Sequence[T], dict[str, Any] | None]:
    """Return the requested page of items, with mpg's `pagination` object. Without paging, return all items and None."""
    if options.all or not options.page:
        return items, None
    size = options.page_size or default_size
    pages = max(1, -(-len(items) // size))
    page = min(options.page, pages)
    return items[(page - 1) * size : page * size], {
        "page": page,
        "page_size": size,
        "total_items": len(items),
        "total_pages": pages,
        "has_next": page < pages,
        "has_prev": page > 1,
    }


def gather_sources(
    context: Context, options: Options, files: Sequence[str] = (), excluded: Collection[str] = ()
) -> tuple[Sources, Scope]:
    """Collect what to search: files, folders, a command's output, a URL and stdin.

    `files` are further files to search, and `excluded` are files to skip. Both come from saved results (stashes).
    """
    caller = context.caller
    if options.cmd and not caller.allow_commands:
        raise UsageError("cmd is not allowed over HTTP; use --serve on stdio")
    if options.url and not caller.allow_urls:
        raise UsageError("url is not allowed here; the server must be started with --allow-urls")
    path_filter = make_path_filter(
        globs_of((), options.include, options.exclude), [options.type] if options.type else [], ()
    )
    sources = Sources(context.root, context.path, caller.stdin and cache(caller.stdin), shell_globs=True)
    for path in files:
        sources.add_file(path)
    for path in options.in_:
        sources.add(path)
    if options.cmd:
        bash = shutil.which("bash")
        fetched = run_command([bash, "-c", options.cmd] if bash else options.cmd, str(context.root))
        sources.add_text(f"cmd:{options.cmd}", _require_success(options.cmd, fetched))
    if options.url:
        sources.add_text(options.url, _require_success(options.url, fetch_url(options.url)))
    if options.stdin:
        sources.add("-")
    scope = sources.scope(None, path_filter, hidden=options.hidden, ignore=not options.no_ignore)
    if excluded:
        scope.unindexed_documents = [
            document for document in scope.unindexed_documents if str(context.root / document.path) not in excluded
        ]
    return sources, scope


def _require_success(name: str, fetched: FetchResult) -> FetchResult:
    if fetched.failure:
        raise SourceError(f"{name[:200]}: {fetched.failure}")
    return fetched


def search_and_stash(context: Context, palace: Palace, options: Options) -> tuple[SearchOutcome, str | None]:
    """Search, and save the result under a name (a stash) if the options ask for that.

    Return the outcome, and what happened to the stash: "created", "merged", "replaced" or None.
    """
    # `--mp-except A B` searches A's files without B's. `--mp-except A` names nothing to search, only files to skip.
    source_options = replace(options, mp_except=[]) if len(options.mp_except) == 1 else options
    if not source_options.names_a_source:
        options = replace(options, in_=["."])
    outcome = _search(context, options, *palace.scope(options))
    action = palace.stash(options, options.mp_stash, outcome.nodes)["action"] if options.mp_stash else None
    return outcome, action


def _search(context: Context, options: Options, files: Sequence[str], excluded: Collection[str]) -> SearchOutcome:
    started, pattern = time.monotonic(), options.pattern
    fuzzy = options.fuzzy and not _REGEX_SYNTAX.search(pattern)
    if fuzzy and len(pattern := pattern.strip()) < 2:
        raise UsageError("--fuzzy needs a pattern of at least 2 characters")
    matcher = matcher_for(
        [f"(?s){pattern}" if options.multiline and not options.fixed_strings else pattern],
        literal=options.fixed_strings,
        ignore_case=options.ignore_case,
        word=options.word,
        multiline=options.multiline,
    )
    sources, scope = gather_sources(context, options, files, excluded)
    context_tokens, max_nodes = EFFORTS[options.effort]
    max_nodes = options.max_nodes or max_nodes
    named_files = [document for document in scope.unindexed_documents if document.path in sources.files]
    may_tune = not options.no_auto_tune and options.before is None and options.after is None
    auto_tuned = may_tune and _has_wide_lines(named_files[:3])
    if auto_tuned:
        context_tokens = 0
    before = context_tokens if options.before is None else options.before
    after = context_tokens if options.after is None else options.after

    time_key = cache(lambda document: document.time_key(context.root, options.sort))
    if sorts_by_time := options.sort in ("recent", "oldest"):
        # The search stops at `max_nodes` hits, so sorting only afterwards, as mpg does, can lose the newest or oldest
        # hits. Files found in folders are therefore sorted before the search. Files named directly stay first.
        scope.unindexed_documents.sort(
            key=lambda document: float("-inf") if document.path in sources.files else time_key(document)
        )
    hits = list(islice(_exact_hits(scope, matcher, max_nodes, options.multiline), max_nodes))
    if fuzzy and len(hits) < max_nodes and len(re.findall(r"\w", pattern)) > 1:
        hits += _fuzzy_hits(context, scope, pattern, hits)[: max_nodes - len(hits)]
    if sorts_by_time:
        hits.sort(key=lambda hit: (time_key(hit.document), hit.line))

    context_size = (
        ContextSize(clip=options.clip_chars) if options.clip_chars is not None else ContextSize(before, after)
    )
    source = cache(lambda document: _source(context, document))
    nodes, truncated = within_budget(
        [(hit, source(hit.document)) for hit in hits],
        context_size._replace(curve=options.window_curve),
        options.max_tokens,
    )
    shown, pagination = paginate(nodes, options)
    for number, node in enumerate(shown, 1):
        node.id = number
    status = "ok" if nodes else "no_matches"
    result = {
        "pattern": options.pattern,
        "effort": options.effort,
        "strategy": options.strategy,
        "status": "truncated" if truncated else status,
        "total_nodes": len(nodes),
        "total_tokens": sum(node.tokens for node in nodes),
        "page_tokens": sum(node.tokens for node in shown),
        "sources_count": len({node.source.id for node in nodes}),
        "truncated": truncated,
        "nodes": msgspec.to_builtins(shown),
        "duration_ms": round((time.monotonic() - started) * 1000),
        "before_tokens": before,
        "after_tokens": after,
        "auto_tune_applied": auto_tuned or None,
        "max_nodes": max_nodes,
        "max_tokens": options.max_tokens,
        "pagination": pagination,
    }
    result = {key: value for key, value in result.items() if value is not None}
    return SearchOutcome(result, nodes, len(hits), fuzzy, scope.errors, not sources.is_empty)


def _has_wide_lines(documents: Sequence[Document]) -> bool:
    lengths = []
    for document in documents:
        first_lines = document.read()[: 2**16].split("\n")[:100]
        lengths += [len(line) for line in first_lines if line]
    return bool(lengths) and statistics.median_high(lengths) > _WIDE_LINE_CHARACTERS


def _exact_hits(scope: Scope, matcher: Matcher, limit: int, multiline: bool) -> Iterator[Hit]:
    for document, matches in find(None, scope, matcher, max_lines=1 if multiline else limit):
        if multiline:
            yield from (Hit(document, line, [span]) for line, span in matcher.whole_matches(document.text))
        else:
            yield from (hit for hit, _ in matches)


def _fuzzy_hits(context: Context, scope: Scope, pattern: str, exact: Sequence[Hit]) -> list[Hit]:
    """Return the lines that match the pattern with some typos and are not in `exact`, the closest match first."""
    exact_lines = {(hit.document, hit.line) for hit in exact}
    hits = (hit for _, matches in fuzzy_find(context.index_manager, None, scope, pattern) for hit, _ in matches)
    return sorted((hit for hit in hits if (hit.document, hit.line) not in exact_lines), key=lambda hit: -hit.score)


def _source(context: Context, document: Document) -> Source:
    if document.on_disk:
        return Source(str(context.root / document.path), "file")
    if document.path.startswith("cmd:"):
        return Source(document.path, "command", f"$ {document.path.removeprefix('cmd:')}")
    return Source(document.path, "stdin" if document.path == "stdin" else "url")
