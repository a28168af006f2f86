"""Merging notes that say the same into lessons."""

from __future__ import annotations

import os
from typing import Annotated, NotRequired, TypedDict

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.maintenance import lessons
from graphmind.memory.maintenance.consolidation_log import Runs
from graphmind.memory.maintenance.lessons import Draft
from graphmind.memory.records import CHUNK, Record, now_ms
from graphmind.memory.text.duplicates import MIN_WORD_SHARE
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.maintenance.common import ProjectDir, check_project_dir, marked, scoped
from graphmind.operations.registry import MAX_COUNT, about, operation
from graphmind.render.budget import Items, Paged, as_json, pluralize
from graphmind.render.results import single_result
from graphmind.render.untrusted import one_line
from graphmind.state.settings import setting

BUILTIN = "builtin"
# So many new notes make a run worth while.
THRESHOLD = 10
MAX_REGION = 500
_SHOWN = 10


class Consolidate(WriteRequest, kw_only=True):
    force: Annotated[bool, about("Run even if fewer than 10 notes are new.")] = False
    dry_run: Annotated[bool, about("Only show the lessons, or the prompt that a command would get.")] = False
    similarity: Annotated[float, about("The share of a note's words that a shorter one must have.", ge=0.5, le=1)] = (
        MIN_WORD_SHARE
    )
    consolidator: (
        Annotated[str, about("builtin, or to send notes to a model: claude, codex, auto or a command line.")] | None
    ) = None
    max_region: Annotated[int, about("How many notes a command gets, from 10 to 500.", ge=1, le=MAX_COUNT)] = 50
    promote_to_shared: Annotated[bool, about("Copy the lessons to the shared tenant.")] = False
    shared_tenant: Annotated[str, about("Its name; by default, shared.", min_length=1, max_length=200)] | None = None
    background: Annotated[bool, about("Return at once, and run in a process of its own.")] = False
    project_dir: ProjectDir | None = None


class LessonView(TypedDict):
    chunk_id: str | None  # None in a dry run.
    text: str  # Its first line.
    source_count: int
    supersedes: list[str]  # The first 10.


class Consolidated(Paged):
    status: str  # completed, dry_run, skipped or started.
    consolidator: str
    region_size: int
    lesson_count: int
    superseded_count: int
    lessons: list[LessonView]  # The 10 with most sources.
    skipped: NotRequired[str]
    prompt: NotRequired[str]
    promoted: NotRequired[int]
    shared_tenant: NotRequired[str]
    pid: NotRequired[int]
    log: NotRequired[str]
    warnings: list[str]


def consolidated_text(result: Consolidated) -> list[str]:
    would = result["status"] == "dry_run"
    if "prompt" in result:
        return result["prompt"].rstrip("\n").split("\n")
    if "log" in result:
        return [f"consolidating in process {result['pid']}; its result goes to {result['log']}"]
    if "skipped" in result:
        lines = [
            f"not consolidated: {result['region_size']} of the {THRESHOLD} new notes that it waits for; see --force"
        ]
    elif count := result["lesson_count"]:
        sources = pluralize(result["superseded_count"], "note")
        lines = [f"{pluralize(count, 'lesson')} {'would supersede' if would else 'superseded'} {sources}"]
        for it in result["lessons"]:
            id_ = marked(it["chunk_id"]) if it["chunk_id"] else ""
            lines.append("  " + one_line(f"{id_} {it['source_count']}× {it['text']}"))
        lines += [f"  and {count - _SHOWN:,} more"] * (count > _SHOWN)
    else:
        lines = ["no notes to merge"]
    if "promoted" in result:
        lines.append(f"{'would copy' if would else 'copied'} {result['promoted']:,} to {result['shared_tenant']}")
    return lines + result["warnings"]


def consolidator_of(request: Consolidate) -> str:
    """Never from the settings file, which a repository could bring along."""
    name = (request.consolidator or os.environ.get("GRAPHMIND_CONSOLIDATOR", "")).strip()
    return BUILTIN if name.lower() in ("", BUILTIN, "off", "none") else name


@operation("memory.consolidate", Consolidate, command="memory consolidate", text=consolidated_text, writes=True)
def consolidate(context: Context, request: Consolidate) -> Items[Consolidated]:
    """Merge near-duplicate notes into lessons, which supersede them and keep their anchors and tags."""
    return single_result(run(context, request))


def run(context: Context, request: Consolidate) -> Consolidated:
    from graphmind.memory.maintenance import consolidator

    check_project_dir(context, request.project_dir)
    name, now = consolidator_of(request), now_ms()
    shared = request.shared_tenant or setting(str(context.root), "shared_tenant") or "shared"
    if request.promote_to_shared and shared == context.tenant:
        raise UsageError(f"{shared} is the shared tenant itself; give another --shared-tenant")
    notes = [it for it in scoped(context, request) if lessons.may_merge(it, now)]
    own_folder = context.store.journal.path.parent
    runs = Runs(own_folder, context.tenant, request.project_id, name == BUILTIN)
    if name == BUILTIN:
        region = unseen = runs.unseen(notes, again=request.force)
    else:
        # A model's words must not become a confirmed fact, or take the place of one.
        fit = (it for it in notes if it.kind == CHUNK and len(it.text) <= consolidator.MAX_NOTE)
        unseen = runs.unseen(fit, again=request.force)
        region = unseen[: min(max(request.max_region, THRESHOLD), MAX_REGION)]
    result: Consolidated = {
        "status": "dry_run" if request.dry_run else "completed",
        "consolidator": name,
        "region_size": len(region),
        "lesson_count": 0,
        "superseded_count": 0,
        "lessons": [],
        "warnings": [],
    }
    drafts: list[Draft] = []
    if len(region) < THRESHOLD and not request.force:
        result["status"], result["skipped"] = "skipped", "below_threshold"
    elif (request.background or name != BUILTIN) and not request.dry_run and not context.caller.commands:
        raise UsageError("that would start a process; the server must be started with --allow-commands")
    elif request.background and not request.dry_run:
        return _in_background(context, request, result)
    elif name == BUILTIN:
        drafts = lessons.drafts(notes, request.similarity)
    elif request.dry_run:
        result["prompt"] = consolidator.prompt_for(region)
    elif region:
        drafts = consolidator.ask(consolidator.command_for(name), context.folder, region, own_folder)
    _store(context, request, drafts, result)
    if result["status"] == "completed":
        runs.saw(region, all_older=len(region) == len(unseen))
    if request.promote_to_shared:
        result["shared_tenant"], result["promoted"] = shared, _promote(context, request, shared, drafts)
    return result


def _store(context: Context, request: Consolidate, drafts: list[Draft], result: Consolidated) -> None:
    drafts = sorted(drafts, key=lambda it: -len(it.sources))
    ids: list[str | None] = [None] * len(drafts)
    if drafts and not request.dry_run:
        with context.transaction(request.author) as transaction:
            records, planned = context.store.records, len(drafts)
            drafts = [draft for draft in drafts if all(records.get(it.id) == it for it in draft.sources)]
            ids = [lessons.store(transaction, draft).id for draft in drafts]
        if dropped := planned - len(drafts):
            result["warnings"].append(f"{pluralize(dropped, 'lesson')} dropped, since a source changed meanwhile")
    result["lesson_count"], result["superseded_count"] = len(drafts), sum(len(it.replaces) for it in drafts)
    if kept := sum(len(it.sources) for it in drafts) - result["superseded_count"]:
        result["warnings"].append(
            f"{pluralize(kept, 'source')} left in force: the lesson lacks a number, name or negation, or spans projects"
        )
    result["lessons"] = [
        {
            "chunk_id": id_,
            "text": one_line(draft.text.partition("\n")[0], 120),
            "source_count": len(draft.sources),
            "supersedes": [it.id for it in draft.replaces[:10]],
        }
        for id_, draft in zip(ids[:_SHOWN], drafts, strict=False)
    ]


def _promote(context: Context, request: Consolidate, shared: str, drafts: list[Draft]) -> int:
    def worthy(now: int) -> list[list[Record]]:
        notes = [it for it in scoped(context, request) if lessons.may_merge(it, now)]
        coming = {it.id for draft in drafts for it in draft.sources} if request.dry_run else set()
        return lessons.worth_sharing(notes, context.store.of_kind(shared, CHUNK), request.similarity, coming)

    if request.dry_run or not context.store.records:
        return len(worthy(now_ms()))
    with context.transaction(request.author) as transaction:
        return len([lessons.share(transaction, group, shared) for group in worthy(transaction.now)])


def _in_background(context: Context, request: Consolidate, result: Consolidated) -> Consolidated:
    import subprocess

    import msgspec

    from graphmind.index.pool import python_command

    arguments = {**msgspec.to_builtins(request), "background": False, "project_dir": None, "tenant_id": context.tenant}
    words = ["-C", str(context.root), "--warm", "off", "call", "memory.consolidate", "--json", as_json(arguments)]
    log = context.store.journal.path.with_name("consolidate.log")
    log.unlink(missing_ok=True)
    with log.open("xb") as file:
        child = subprocess.Popen(
            [*python_command("graphmind.frontends.launch"), *words],
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            cwd=context.folder,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    return {**result, "status": "started", "pid": child.pid, "log": str(log)}
