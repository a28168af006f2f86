"""Reading artifacts: one, a thread, or those that a search finds."""

from __future__ import annotations

from typing import Annotated, Any, NotRequired

import msgspec
from msgspec import Struct

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, Record, now_ms
from graphmind.memory.search.ranking import Mode, RankedRecord, rank, without_duplicates
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.digests import digest_of
from graphmind.memory.tasks.trust import Trust, agent_key
from graphmind.memory.views.artifacts import ArtifactView, artifact_lines, artifact_view
from graphmind.memory.views.hits import COMPACT_WIDTH, EXPLANATORY_FIELDS, LEAN_WIDTH, WIDTH, BudgetInfo, budget_info
from graphmind.memory.views.records import anchor_views, entry_lines, short_id, trust_labels
from graphmind.memory.views.trust import trust_view, verdict_fields
from graphmind.operations.artifact.digests import K
from graphmind.operations.memory.arguments import VisibilityRequest
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.operations.task.steps import ArtifactId, TaskId, name, require_artifact
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged
from graphmind.render.results import shrinkable_items
from graphmind.render.untrusted import one_line


class Get(Request):
    artifact_id: ArtifactId


def _got_text(result: dict[str, Any]) -> list[str]:
    if result["artifact"] is None:
        return ["no artifact has that id"]
    return [
        *artifact_lines(result["artifact"], with_task=True),
        f"{result['trust_tier']}: {result['verification_hint']['reason']}",
    ]


@operation("artifact.get", Get, command="artifact get", positional=("artifact_id",), text=_got_text)
def get(context: Context, request: Get) -> Items[dict[str, Any]]:
    """One artifact or digest, and how far it can be trusted."""
    store, trust = context.store, Trust(context.store, context.tenant)
    record = digest_of(store, context.tenant, request.artifact_id) or store.find(context.tenant, request.artifact_id)
    if record is None or record.kind != ARTIFACT or record.status == "deleted":
        return Items(0, lambda start, stop: {"artifact": None}, exit_code=4)

    def build(start: int, stop: int, width: int) -> dict[str, Any]:
        view = artifact_view(context, trust, record, width)
        cut = {"aside": "cut to fit: --all shows it whole"} if view.get("clipped") else {}
        return {
            "artifact": view,
            **trust_view(trust, record, view.get("anchors", ()), trust.verdicts(record).supporting[:3]),
            **cut,
        }

    return shrinkable_items(1, build, MAX_COUNT)


class ListThread(Request):
    artifact_id: Annotated[str, name("Any artifact of the thread.")] | None = None
    thread_id: Annotated[str, name("The thread's own id. A task's steps are a thread.")] | None = None


class Thread(Paged):
    thread_id: str
    artifacts: list[ArtifactView]


@operation(
    "artifact.list_thread",
    ListThread,
    command="artifact list-thread",
    positional=("artifact_id",),
    text=lambda result: [line for it in result["artifacts"] for line in artifact_lines(it)],
)
def list_thread(context: Context, request: ListThread) -> Items[Thread]:
    """An artifact with all that it replies to and that replies to it, the oldest first."""
    artifacts, trust = context.store.of_kind(context.tenant, ARTIFACT), Trust(context.store, context.tenant)
    if not (thread := (request.thread_id or request.artifact_id or "").strip()):
        raise UsageError("give a thread_id or an artifact_id")
    if not request.thread_id or not any(it.fields.get("thread_id") == thread for it in artifacts):
        try:
            named = require_artifact(context, thread)
        except NotFoundError:
            raise NotFoundError(f"no thread or artifact has the id {thread[:80]!r}") from None
        thread = named.fields.get("thread_id", named.id)
    found = [it for it in artifacts if it.fields.get("thread_id", it.id) == thread]
    if digest := digest_of(context.store, context.tenant, thread):
        found = [digest, *(it for it in artifacts if it.fields.get("reply_to_artifact_id") == digest.id)]

    def build(start: int, stop: int, width: int) -> Thread:
        return {
            "thread_id": thread,
            "artifacts": [artifact_view(context, trust, it, width) for it in found[start:stop]],
        }

    return shrinkable_items(len(found), build, MAX_COUNT if request.all else WIDTH)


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


# The filters that look into a list of references, and the keys that they read.
_REFERENCES = {
    "dataset_refs": {"dataset_name": "name", "dataset_version": "version"},
    "entity_refs": {"entity_name": "name", "entity_type": "entity_type"},
}


class Search(VisibilityRequest):
    query: Annotated[str, about("Words or a question. Without one, the newest come first.", max_length=10_000)] = ""
    k: K = 20
    task_id: TaskId | None = None
    artifact_kind: Annotated[str, name("Only this kind, such as decision.", "--kind")] | None = None
    filters: Annotated[Filters, about(f"Exact values of: {', '.join(Filters.__struct_fields__)}.")] | None = None
    mode: Annotated[Mode, about("As for memory.search.", rare=True)] = "generic"
    compact: Annotated[bool, about("Cut each text to 300 characters, and drop repeats.", rare=True)] = False
    token_budget: (
        Annotated[int, about("The same as --max-tokens with --compact.", rare=True, ge=1, le=MAX_COUNT)] | None
    ) = None
    include_artifact: Annotated[bool, about("Attach each artifact's fields.", rare=True)] = True
    include_matched_text: Annotated[bool, about("Attach the text that matched.", rare=True)] = True


class Hits(Paged):
    results: list[dict[str, Any]]
    budget_info: NotRequired[BudgetInfo]
    warning: NotRequired[str]


def _hits_text(result: Hits) -> list[str]:
    def lines(hit: dict[str, Any]) -> list[str]:
        if "artifact" in hit:
            return artifact_lines(hit["artifact"], with_task=True)
        text = hit.get("matched_text") or hit.get("text") or hit["summary"]
        return entry_lines([f"[{short_id(hit['artifact_id'])}]", hit["artifact_kind"], *trust_labels(hit)], text)

    found = [line for hit in result["results"] for line in lines(hit)]
    return [*found, *["no artifact matches"] * (not result["total"]), *filter(None, [result.get("warning")])]


def _wanted(context: Context, request: Search) -> dict[str, str]:
    """The filters, with every short id spelled out."""
    own = {name: getattr(request, name) for name in ("task_id", "artifact_kind", "project_id")}
    wanted = msgspec.to_builtins(request.filters or Filters()) | {name: it for name, it in own.items() if it}
    for each in wanted.keys() & {"task_id", "thread_id", "reply_to_artifact_id"}:
        wanted[each] = record.id if (record := context.store.find(context.tenant, wanted[each])) else wanted[each]
    return {name: _spelled(name, value) for name, value in wanted.items()}


def _spelled(name: str, value: str) -> str:
    if name in ("artifact_kind", "status"):
        return tasks.plain_status(value)
    return agent_key(value) if name == "agent_id" else value.strip()


def _passes(record: Record, wanted: dict[str, str]) -> bool:
    """A name and a version, or a type, must hold of one and the same reference."""
    own: dict[str, Any] = {**record.fields, "artifact_kind": record.type, "project_id": record.project}
    in_references = {name for names in _REFERENCES.values() for name in names}
    if any(_spelled(name, own.get(name, "")) != value for name, value in wanted.items() if name not in in_references):
        return False
    for field, names in _REFERENCES.items():
        values = {key: wanted[name] for name, key in names.items() if name in wanted}
        if values and not any(values.items() <= it.items() for it in own.get(field, ())):
            return False
    return True


def _search(context: Context, request: Search, id_name: str, text_name: str) -> Items[Hits]:
    wanted, now, trust = _wanted(context, request), now_ms(), Trust(context.store, context.tenant)

    def admits(record: Record) -> bool:
        return record.kind == ARTIFACT and not request.visibility.reason_hidden(record, now) and _passes(record, wanted)

    ranked, warning = rank(context, request.query, admits, MAX_COUNT if request.all else request.k, mode=request.mode)
    compact = request.compact or request.token_budget
    kept = without_duplicates(ranked) if compact else ranked

    def omitted(width: int) -> list[str]:
        lean = width < LEAN_WIDTH
        names = {"artifact": not request.include_artifact, text_name: not request.include_matched_text}
        return [*(name for name, unwanted in names.items() if unwanted or lean), *EXPLANATORY_FIELDS * lean]

    def hit(found: RankedRecord, width: int) -> dict[str, Any]:
        record, views = found.record, anchor_views(context, found.record)
        start = found.start if len(record.text) > width else 0
        shown = {
            "artifact_id": record.id,
            "task_id": tasks.task_id_of(record),
            "artifact_kind": record.type,
            "summary": one_line(record.fields.get("summary") or record.headline, min(width, COMPACT_WIDTH)),
            "score": found.score,
            id_name: record.id,
            text_name: record.text[start : start + width],
            "artifact": artifact_view(context, trust, record, width),
            **trust_view(trust, record, views, [record]),
            **verdict_fields(trust, record),
            **({"anchors": views} if views and "artifact" in omitted(width) else {}),
        }
        return {name: value for name, value in shown.items() if name not in omitted(width)}

    def build(start: int, stop: int, width: int) -> Hits:
        result: Hits = {"results": [hit(found, width) for found in kept[start:stop]]}
        if compact:
            dropped, repeats = len(kept) - stop, len(ranked) - len(kept)
            result["budget_info"] = budget_info(result, request.token_budget, omitted(width), dropped, repeats)
        return {**result, "warning": warning} if warning else result

    width = COMPACT_WIDTH if compact else MAX_COUNT if request.all else WIDTH
    return shrinkable_items(len(kept), build, width, tokens=request.token_budget or DEFAULT_TOKENS)


@operation("artifact.search", Search, command="artifact search", positional=("query",), text=_hits_text)
def search(context: Context, request: Search) -> Items[Hits]:
    """Search the artifacts, by words, by meaning and by the values of their fields."""
    return _search(context, request, "matched_chunk_id", "matched_text")


@operation("task.search", Search, command="task search", positional=("query",), text=_hits_text)
def search_tasks(context: Context, request: Search) -> Items[Hits]:
    """Search the steps of tasks. It is artifact.search, with the `chunk_id` and `text` of memory.search."""
    return _search(context, request, "chunk_id", "text")
