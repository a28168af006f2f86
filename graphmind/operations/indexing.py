"""Declares `index`, which updates the index now, and `status`, which reports on it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from graphmind.base.errors import UsageError
from graphmind.index.cluster import Cluster
from graphmind.memory.context import Context
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import single_result
from graphmind.reports.index_status import StatusResult, index_status, status_text


class IndexRequest(Request, kw_only=True):
    rebuild: Annotated[bool, about("Build the index afresh, rather than update it.")] = False
    embed: Annotated[bool, about("Also compute every vector for semantic search now.")] = False
    force: Annotated[bool, about("Index even the root of the file system or a home folder.")] = False
    scheduler: (
        Annotated[str, about("Extract and embed on the Dask cluster at this address.", max_length=500)] | None
    ) = None


class IndexResult(Paged):
    files: int
    parsed: int
    resolved: int
    removed: int
    resumed: int  # An interrupted build had already read this many files.
    cluster_jobs: int
    problems: int  # This many files could not be fully parsed or resolved.
    seconds: float
    embedded: int  # This many vectors were computed.
    warning: str | None


def _index_text(result: IndexResult) -> list[str]:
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
    # Naming a scheduler needs the same trust as running a command, because the code is sent to that address and the
    # reply is unpickled.
    if not context.caller.allow_commands:
        raise UsageError("a scheduler can be named only where commands are allowed: on the command line, or in Python")
    context.index_manager.cluster = cluster = Cluster(address)
    try:
        yield cluster
    finally:
        context.index_manager.cluster = None
        cluster.close()


def _embed_everything(context: Context) -> tuple[int, str | None]:
    """Compute the missing vectors of the code and of the memory. Return their number, and any warning."""
    from graphmind.search.semantic.search import embed_all

    embedded, warning = embed_all(context.index_manager)
    if not warning and context.store.records:
        from graphmind.memory.search.index import RecordIndex

        embedded += context.index_manager.cached(RecordIndex).embed_all(context.tenant, context.index_manager.progress)
    return embedded, warning


@operation("index", IndexRequest, command="index", text=_index_text)
def index(context: Context, request: IndexRequest) -> Items[IndexResult]:
    """Bring the index up to date now. Every other command also updates the index before it answers."""
    started = time.monotonic()
    cluster = context.enter_context(_on_cluster(context, request.scheduler)) if request.scheduler else None
    outcome = context.index_manager.refresh(
        rebuild=request.rebuild, anywhere=request.force and context.caller.allow_outside
    )
    embedded, warning = _embed_everything(context) if request.embed else (0, None)
    if cluster and cluster.abandoned:
        warning = "; ".join(filter(None, ["the cluster was left without workers, so the rest was done here", warning]))
    files = context.enter_context(context.index_manager.graph()).files.values()
    result: IndexResult = {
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
    return single_result(result)


class StatusRequest(Request):
    pass


@operation("status", StatusRequest, command="status", text=status_text)
def status(context: Context, request: StatusRequest) -> Items[StatusResult]:
    """Show what the index holds, how well calls resolve, and which files have problems."""
    return index_status(context)
