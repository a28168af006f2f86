"""`index` and `status`: the state of the index."""

from __future__ import annotations

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, TypedDict

from graphmind.base.errors import UsageError
from graphmind.index.cluster import Cluster
from graphmind.index.repositories import repositories
from graphmind.index.walk import unreadable_rules
from graphmind.memory.context import Context
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.syntax.grammars import languages


class Index(Request, kw_only=True):
    rebuild: Annotated[bool, about("Build it afresh, rather than update it.")] = False
    embed: Annotated[bool, about("Also compute every vector for semantic search now.")] = False
    force: Annotated[bool, about("Index even the root of the file system or a home folder.")] = False
    scheduler: (
        Annotated[str, about("Extract and embed on the Dask cluster at this address.", max_length=500)] | None
    ) = None


class Indexed(Paged):
    files: int
    parsed: int
    resolved: int
    removed: int
    resumed: int  # Files that an interrupted build had already read.
    cluster_jobs: int
    problems: int
    seconds: float
    embedded: int
    warning: str | None


def _index_text(result: Indexed) -> list[str]:
    work = f"{result['parsed']:,} parsed, {result['resolved']:,} resolved, {result['removed']:,} removed"
    lines = [f"{pluralize(result['files'], 'file')} up to date in {result['seconds']} s: {work}"]
    if result["resumed"]:
        lines.append(f"{pluralize(result['resumed'], 'file')} taken from an interrupted build")
    if result["cluster_jobs"]:
        lines.append(f"{pluralize(result['cluster_jobs'], 'job')} done on the cluster")
    if result["embedded"]:
        lines.append(f"{pluralize(result['embedded'], 'vector')} computed")
    if result["warning"]:
        lines.append(f"warning: {result['warning']}")
    if result["problems"]:
        lines.append(f"{result['problems']:,} not fully parsed or resolved: `graphmind status` says why")
    return lines


@contextmanager
def _on_cluster(context: Context, address: str) -> Iterator[Cluster]:
    # The code goes to that address, and what comes back is unpickled.
    if not context.caller.commands:
        raise UsageError("a scheduler can be named only where commands are allowed: on the command line, or in Python")
    context.index_manager.cluster = cluster = Cluster(address)
    try:
        yield cluster
    finally:
        context.index_manager.cluster = None
        cluster.close()


@operation("index", Index, command="index", text=_index_text)
def index(context: Context, request: Index) -> Items[Indexed]:
    """Bring the index up to date now. Every other command does so by itself."""
    started = time.monotonic()
    cluster = context.enter_context(_on_cluster(context, request.scheduler)) if request.scheduler else None
    outcome = context.index_manager.refresh(rebuild=request.rebuild, anywhere=request.force and context.caller.outside)
    embedded, warning = 0, None
    if request.embed:
        from graphmind.search.semantic.search import embed_all

        embedded, warning = embed_all(context.index_manager)
        if not warning and context.store.records:
            from graphmind.memory.search.index import RecordIndex

            embedded += context.index_manager.kept(RecordIndex).embed_all(
                context.tenant, context.index_manager.progress
            )
    if cluster and cluster.abandoned:
        warning = "; ".join(filter(None, ["the cluster was left without workers, so the rest was done here", warning]))
    files = context.enter_context(context.index_manager.graph()).files.values()
    result: Indexed = {
        "files": sum(file.searchable for file in files),
        "parsed": outcome.parsed if outcome else 0,
        "resolved": outcome.resolved if outcome else 0,
        "removed": outcome.removed if outcome else 0,
        "resumed": outcome.resumed if outcome else 0,
        "cluster_jobs": cluster.jobs_done if cluster else 0,
        "problems": sum(bool(file.problem) for file in files),
        "seconds": round(time.monotonic() - started, 1),
        "embedded": embedded,
        "warning": warning,
    }
    return Items(1, lambda start, stop: result)


class Status(Request):
    pass


class LanguageStatus(TypedDict):
    language: str
    level: str
    files: int
    calls: int
    resolved: float | None  # The share of call sites that are resolved,
    external: float | None  # and the share that leave the workspace.


class Problem(TypedDict):
    file_path: str
    reason: str


class Repository(TypedDict):
    path: str
    files: int


class State(Paged):
    workspace: str
    repositories: list[Repository]  # In a folder of clones.
    files: int
    symbols: int
    edges: int
    index_bytes: int
    languages: list[LanguageStatus]
    problems: list[Problem]


def _status_text(result: State) -> list[str]:
    sizes = (
        pluralize(result["files"], "file"),
        pluralize(result["symbols"], "symbol"),
        pluralize(result["edges"], "edge"),
    )
    lines = [f"{result['workspace']}: {', '.join(sizes)}, {result['index_bytes'] / 1e6:.1f} MB"]
    lines += [f"repository {it['path']}: {pluralize(it['files'], 'file')}" for it in result["repositories"]]
    for it in result["languages"]:
        line = f"{it['language']} ({it['level']} level): {pluralize(it['files'], 'file')}"
        if it["calls"]:
            line += f", {pluralize(it['calls'], 'call')}: {it['resolved']:.0%} resolved, {it['external']:.0%} external"
        lines.append(line)
    if result["problems"]:
        lines += [
            "not fully parsed or resolved:",
            *(f"  {it['file_path']}: {it['reason']}" for it in result["problems"]),
        ]
    return lines


_CALLS = """
SELECT language, count(*), avg(resolved::INT), avg(external::INT) FROM (
    SELECT file, bool_or(resolution = 'resolved') AS resolved, bool_and(resolution = 'external') AS external
    FROM graph.raw.edges WHERE kind = 'calls' GROUP BY file, line, col
) JOIN graph.raw.files USING (file) GROUP BY language
"""
_SIZES = "SELECT (SELECT count(*) FROM graph.raw.nodes), (SELECT count(*) FROM graph.raw.edges WHERE target <> 0)"


@operation("status", Status, command="status", text=_status_text)
def status(context: Context, request: Status) -> Items[State]:
    """What the index holds, how well each language resolves, and which files were not fully parsed or resolved."""
    index_manager, graph = context.index_manager, context.graph
    files = [file for file in graph.files.values() if file.searchable or file.problem]
    calls = {language: figures for language, *figures in graph.query(_CALLS)}
    (symbols, edges), size = graph.query(_SIZES)[0], index_manager.database.path.stat().st_size
    paths = sorted(file.path for file in files if file.searchable)
    # `0` is the character after `/`.
    clones = [
        Repository(path=folder, files=count)
        for folder in ([context.repo] if context.repo else repositories(context.root))
        if (count := bisect_left(paths, f"{folder}0") - bisect_left(paths, f"{folder}/"))
    ]
    shown: list[LanguageStatus] = []
    for name, count in Counter(sorted(file.language for file in files if file.language)).most_common():
        sites, *shares = calls.get(name, (0, None, None))
        resolved, external = (share and round(share, 3) for share in shares)
        level = languages()[name].level
        shown.append(
            LanguageStatus(language=name, level=level, files=count, calls=sites, resolved=resolved, external=external)
        )
    unread = index_manager.unlisted + unreadable_rules(context.root, index_manager.folders)
    reasons = sorted([(file.path, file.problem) for file in files if file.problem] + unread)
    problems = [Problem(file_path=path, reason=reason) for path, reason in reasons if context.covers(path)]
    listed = len(shown) + len(clones)

    def build(start: int, stop: int) -> State:
        return {
            "workspace": str(context.root),
            "repositories": clones[max(0, start - len(shown)) : max(0, stop - len(shown))],
            "files": len(paths),
            "symbols": symbols,
            "edges": edges,
            "index_bytes": size,
            "languages": shown[start:stop],
            "problems": problems[max(0, start - listed) : max(0, stop - listed)],
        }

    return Items(listed + len(problems), build, exit_code=0)
