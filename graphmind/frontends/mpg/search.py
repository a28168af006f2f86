"""A search as mpg runs one: on the files themselves, in the order of the sources, and stopping at the cap."""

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
from graphmind.search.filters import filter_for
from graphmind.search.fuzzy import fuzzy_find
from graphmind.search.hits import Document, Hit, Scope
from graphmind.search.matcher import Matcher
from graphmind.search.sources import Sources, globs_of
from graphmind.search.text import find, matcher_for
from graphmind.search.windows import ContextSize

# Tokens on each side of a match, and nodes.
EFFORTS = {"scan": (20, 100_000), "quick": (200, 10), "normal": (500, 30), "auto": (500, 30), "deep": (2000, 100)}
# Lines longer than this are records, such as those of a log, and their neighbours explain nothing.
_WIDE_LINE = 500
_REGEX = re.compile(r"[\\^$.()\[\]{}|*+?]")

T = TypeVar("T")


class SourceError(GraphmindError):
    """A command or a URL failed."""


@dataclass
class Found:
    result: dict[str, Any]  # mpg's JSON object, with the nodes of one page.
    nodes: list[Node]  # Of every page.
    matched: int  # Before the budget.
    fuzzy: bool
    errors: list[str]
    searched: bool  # Whether any source was there.


def paged(items: Sequence[T], options: Options, size: int = 10) -> tuple[Sequence[T], dict[str, Any] | None]:
    if options.all or not options.page:
        return items, None
    size = options.page_size or size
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


def gather(
    context: Context, options: Options, files: Sequence[str] = (), without: Collection[str] = ()
) -> tuple[Sources, Scope]:
    """Files, then folders, then a command, a URL and stdin. `files` and `without` come from stashes."""
    caller = context.caller
    if options.cmd and not caller.commands:
        raise UsageError("cmd is not allowed over HTTP; use --serve on stdio")
    if options.url and not caller.urls:
        raise UsageError("url is not allowed here; the server must be started with --allow-urls")
    test = filter_for(globs_of((), options.include, options.exclude), [options.type] * bool(options.type), ())
    sources = Sources(context.root, context.path, caller.stdin and cache(caller.stdin), shell_globs=True)
    for path in files:
        sources.add_file(path)
    for path in options.in_:
        sources.add(path)
    if options.cmd:
        bash = shutil.which("bash")
        fetched = run_command([bash, "-c", options.cmd] if bash else options.cmd, str(context.root))
        sources.add_text(f"cmd:{options.cmd}", _whole(options.cmd, fetched))
    if options.url:
        sources.add_text(options.url, _whole(options.url, fetch_url(options.url)))
    if options.stdin:
        sources.add("-")
    scope = sources.scope(None, test, hidden=options.hidden, ignore=not options.no_ignore)
    scope.others = [it for it in scope.others if not without or str(context.root / it.path) not in without]
    return sources, scope


def _whole(name: str, fetched: FetchResult) -> FetchResult:
    if fetched.failure:
        raise SourceError(f"{name[:200]}: {fetched.failure}")
    return fetched


def search_with(context: Context, palace: Palace, options: Options) -> tuple[Found, str | None]:
    """Search, in some stashes' files if that was asked. Also says how the result was stashed, if it was."""
    # To leave out one stash names nothing to search.
    if not (replace(options, mp_except=[]) if len(options.mp_except) == 1 else options).names_a_source:
        options = replace(options, in_=["."])
    found = _search(context, options, *palace.scope(options))
    return found, palace.stash(options, options.mp_stash, found.nodes)["action"] if options.mp_stash else None


def _search(context: Context, options: Options, files: Sequence[str], without: Collection[str]) -> Found:
    started, pattern = time.monotonic(), options.pattern
    fuzzy = options.fuzzy and not _REGEX.search(pattern)
    if fuzzy and len(pattern := pattern.strip()) < 2:
        raise UsageError("--fuzzy needs a pattern of at least 2 characters")
    matcher = matcher_for(
        ["(?s)" * (options.multiline and not options.fixed_strings) + pattern],
        literal=options.fixed_strings,
        ignore_case=options.ignore_case,
        word=options.word,
        multiline=options.multiline,
    )
    sources, scope = gather(context, options, files, without)
    window, most = EFFORTS[options.effort]
    most = options.max_nodes or most
    tuned = not (options.no_auto_tune or options.before is not None or options.after is not None) and _is_wide(
        [it for it in scope.others if it.path in sources.files][:3]
    )
    before, after = ((0 if tuned else window) if it is None else it for it in (options.before, options.after))

    age = cache(lambda document: document.time_key(context.root, options.sort))
    if by_time := options.sort in ("recent", "oldest"):
        # mpg sorts after the cap. The order within a folder is ours to choose, so the cap keeps the right files.
        scope.others.sort(key=lambda it: float("-inf") if it.path in sources.files else age(it))
    hits = list(islice(_exact(scope, matcher, most, options.multiline), most))
    if fuzzy and len(hits) < most and len(re.findall(r"\w", pattern)) > 1:
        hits += _near(context, scope, pattern, hits)[: most - len(hits)]
    if by_time:
        hits.sort(key=lambda hit: (age(hit.document), hit.line))

    shape = ContextSize(clip=options.clip_chars) if options.clip_chars is not None else ContextSize(before, after)
    source = cache(lambda document: _source(context, document))
    nodes, truncated = within_budget(
        [(hit, source(hit.document)) for hit in hits], shape._replace(curve=options.window_curve), options.max_tokens
    )
    shown, pagination = paged(nodes, options)
    for number, node in enumerate(shown, 1):
        node.id = number
    result = {
        "pattern": options.pattern,
        "effort": options.effort,
        "strategy": options.strategy,
        "status": "truncated" if truncated else "ok" if nodes else "no_matches",
        "total_nodes": len(nodes),
        "total_tokens": sum(node.tokens for node in nodes),
        "page_tokens": sum(node.tokens for node in shown),
        "sources_count": len({node.source.id for node in nodes}),
        "truncated": truncated,
        "nodes": msgspec.to_builtins(shown),
        "duration_ms": round((time.monotonic() - started) * 1000),
        "before_tokens": before,
        "after_tokens": after,
        "auto_tune_applied": tuned or None,
        "max_nodes": most,
        "max_tokens": options.max_tokens,
        "pagination": pagination,
    }
    given = {key: value for key, value in result.items() if value is not None}
    return Found(given, nodes, len(hits), fuzzy, scope.errors, not sources.is_empty)


def _is_wide(documents: Sequence[Document]) -> bool:
    lengths = [len(line) for it in documents for line in it.read()[: 2**16].split("\n")[:100] if line]
    return bool(lengths) and statistics.median_high(lengths) > _WIDE_LINE


def _exact(scope: Scope, matcher: Matcher, most: int, multiline: bool) -> Iterator[Hit]:
    for document, found in find(None, scope, matcher, most=1 if multiline else most):
        if multiline:
            yield from (Hit(document, line, [span]) for line, span in matcher.whole_matches(document.text))
        else:
            yield from (hit for hit, _ in found)


def _near(context: Context, scope: Scope, pattern: str, exact: Sequence[Hit]) -> list[Hit]:
    """The other lines that hold the pattern but for some typos, the nearest first."""
    taken = {(hit.document, hit.line) for hit in exact}
    hits = (hit for _, found in fuzzy_find(context.index_manager, None, scope, pattern) for hit, _ in found)
    return sorted((hit for hit in hits if (hit.document, hit.line) not in taken), key=lambda hit: -hit.score)


def _source(context: Context, document: Document) -> Source:
    if document.on_disk:
        return Source(str(context.root / document.path), "file")
    if document.path.startswith("cmd:"):
        return Source(document.path, "command", f"$ {document.path.removeprefix('cmd:')}")
    return Source(document.path, "stdin" if document.path == "stdin" else "url")
