"""Declares the operations that show one artifact, list a thread, or search the artifacts.

An artifact records one step of a task, such as a decision. A digest is a summary computed from many artifacts.
"""

from __future__ import annotations

from typing import Annotated, Any

import msgspec
from msgspec import Struct

from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT
from graphmind.memory.search.ranking import Mode, rank
from graphmind.memory.tasks.digests import find_digest
from graphmind.memory.tasks.search import (
    ArtifactHits,
    HitFormat,
    artifact_filter,
    artifact_hits,
    find_thread,
    hits_text,
)
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.artifacts import ArtifactView, artifact_lines, artifact_view
from graphmind.memory.views.hits import HIT_WIDTH
from graphmind.memory.views.trust import trust_view
from graphmind.operations.memory.arguments import VisibilityRequest
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.operations.task.arguments import ArtifactId, MaxResults, TaskId, name_argument
from graphmind.render.budget import Items, Paged
from graphmind.render.results import shrinkable_items


class GetArtifact(Request):
    artifact_id: ArtifactId


def _artifact_text(result: dict[str, Any]) -> list[str]:
    if result["artifact"] is None:
        return ["no artifact has that id"]
    return [
        *artifact_lines(result["artifact"], with_task=True),
        f"{result['trust_tier']}: {result['verification_hint']['reason']}",
    ]


@operation("artifact.get", GetArtifact, command="artifact get", positional=("artifact_id",), text=_artifact_text)
def get(context: Context, request: GetArtifact) -> Items[dict[str, Any]]:
    """Show one artifact or digest, and how far it can be trusted."""
    store, trust = context.store, Trust(context.store, context.tenant)
    record = find_digest(store, context.tenant, request.artifact_id) or store.find(context.tenant, request.artifact_id)
    if record is None or record.kind != ARTIFACT or record.status == "deleted":
        return Items(0, lambda start, stop: {"artifact": None}, exit_code=4)

    def build(start: int, stop: int, width: int) -> dict[str, Any]:
        view = artifact_view(context, trust, record, width)
        remark = {"aside": "cut to fit: --all shows it whole"} if view.get("clipped") else {}
        return {
            "artifact": view,
            **trust_view(trust, record, view.get("anchors", ()), trust.verdicts(record).supporting[:3]),
            **remark,
        }

    return shrinkable_items(1, build, MAX_COUNT)


class ListThread(Request):
    artifact_id: Annotated[str, name_argument("Any artifact of the thread.")] | None = None
    thread_id: Annotated[str, name_argument("The thread's id. The steps of a task form a thread.")] | None = None


class Thread(Paged):
    thread_id: str
    artifacts: list[ArtifactView]


@operation(
    "artifact.list_thread",
    ListThread,
    command="artifact list-thread",
    positional=("artifact_id",),
    text=lambda result: [line for artifact in result["artifacts"] for line in artifact_lines(artifact)],
)
def list_thread(context: Context, request: ListThread) -> Items[Thread]:
    """List the artifacts of a thread, the oldest first. A thread is an artifact with all its replies."""
    thread_id, artifacts = find_thread(context, request.thread_id, request.artifact_id)
    trust = Trust(context.store, context.tenant)

    def build(start: int, stop: int, width: int) -> Thread:
        views = [artifact_view(context, trust, artifact, width) for artifact in artifacts[start:stop]]
        return {"thread_id": thread_id, "artifacts": views}

    return shrinkable_items(len(artifacts), build, MAX_COUNT if request.all else HIT_WIDTH)


class Filters(Struct, forbid_unknown_fields=True, omit_defaults=True):
    task_id: str | None = None
    project_id: str | None = None
    artifact_kind: str | None = None
    artifact_role: str | None = None
    status: str | None = None
    thread_id: str | None = None
    reply_to_artifact_id: str | None = None
    challenge_id: str | None = None
    dataset_name: str | None = None
    dataset_version: str | None = None
    entity_name: str | None = None
    entity_type: str | None = None
    tool_name: str | None = None
    agent_id: str | None = None
    session_id: str | None = None
    requested_action: str | None = None
    verification_status: str | None = None
    relation_kind: str | None = None


class Search(VisibilityRequest):
    query: Annotated[str, about("Words or a question. Without one, the newest come first.", max_length=10_000)] = ""
    k: MaxResults = 20
    task_id: TaskId | None = None
    artifact_kind: Annotated[str, name_argument("Only this kind, such as decision.", "--kind")] | None = None
    filters: Annotated[Filters, about(f"Exact values of: {', '.join(Filters.__struct_fields__)}.")] | None = None
    mode: Annotated[Mode, about("The search mode, as in memory.search.", advanced=True)] = "generic"
    compact: Annotated[bool, about("Cut each text to 300 characters, and drop repeats.", advanced=True)] = False
    token_budget: (
        Annotated[int, about("The same as --max-tokens with --compact.", advanced=True, ge=1, le=MAX_COUNT)] | None
    ) = None
    include_artifact: Annotated[bool, about("Include each artifact's fields.", advanced=True)] = True
    include_matched_text: Annotated[bool, about("Include the text that matched.", advanced=True)] = True


def _search(context: Context, request: Search, id_key: str, text_key: str) -> Items[ArtifactHits]:
    """Search the artifacts. `id_key` and `text_key` name the keys under which a hit holds its id and its text."""
    filters = msgspec.to_builtins(request.filters or Filters())
    for name in ("task_id", "artifact_kind", "project_id"):
        if value := getattr(request, name):
            filters[name] = value
    limit, width = (MAX_COUNT, MAX_COUNT) if request.all else (request.k, HIT_WIDTH)
    ranked, warning = rank(
        context, request.query, artifact_filter(context, filters, request.visibility), limit, mode=request.mode
    )
    format_ = HitFormat(
        id_key=id_key,
        text_key=text_key,
        include_artifact=request.include_artifact,
        include_text=request.include_matched_text,
        compact=request.compact or bool(request.token_budget),
        token_budget=request.token_budget,
    )
    return artifact_hits(context, ranked, warning, format_, width)


@operation("artifact.search", Search, command="artifact search", positional=("query",), text=hits_text)
def search(context: Context, request: Search) -> Items[ArtifactHits]:
    """Search the artifacts, by words, by meaning and by the values of their fields."""
    return _search(context, request, "matched_chunk_id", "matched_text")


@operation("task.search", Search, command="task search", positional=("query",), text=hits_text)
def search_tasks(context: Context, request: Search) -> Items[ArtifactHits]:
    """Search the steps of tasks. This is `artifact.search`, with hits that have the keys `chunk_id` and `text`."""
    return _search(context, request, "chunk_id", "text")
