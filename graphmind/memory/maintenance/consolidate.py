"""Runs a consolidation: it picks notes, drafts lessons from them, and stores the lessons.

A lesson is one record that merges several similar notes, which are its sources. The consolidator that drafts lessons is
either built in or an external command. The region is the set of notes that one run considers.
"""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass
from typing import NotRequired, TypedDict

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.maintenance import lessons
from graphmind.memory.maintenance.consolidation_log import ConsolidationLog
from graphmind.memory.maintenance.lessons import LessonDraft
from graphmind.memory.maintenance.report_output import bracketed_id
from graphmind.memory.maintenance.scope import content_records
from graphmind.memory.records import CHUNK, Record, now_ms
from graphmind.memory.text.duplicates import MIN_WORD_SHARE
from graphmind.render.budget import Paged, as_json, pluralize
from graphmind.render.untrusted import one_line
from graphmind.state.settings import setting

BUILTIN = "builtin"
# A run is skipped until there are this many new notes, because fewer notes seldom contain anything to merge.
MIN_NEW_NOTES = 10
# An external consolidator command gets at most this many notes, so that the prompt fits a model's context.
MAX_REGION = 500
# The result has no further pages, so it lists at most this many lessons.
_MAX_LISTED = 10


class LessonView(TypedDict):
    chunk_id: str | None  # This is None in a dry run.
    text: str  # This is the lesson's first line.
    source_count: int
    supersedes: list[str]  # Only the first 10 are listed.


class ConsolidationResult(Paged):
    status: str  # It is completed, dry_run, skipped or started.
    consolidator: str
    region_size: int
    lesson_count: int
    superseded_count: int
    lessons: list[LessonView]  # Only the lessons with the most sources are listed.
    skipped: NotRequired[str]
    prompt: NotRequired[str]
    promoted: NotRequired[int]
    shared_tenant: NotRequired[str]
    pid: NotRequired[int]
    log: NotRequired[str]
    warnings: list[str]


DEFAULT_REGION = 50


@dataclass(frozen=True, kw_only=True)
class ConsolidationOptions:
    """Holds the arguments of `memory consolidate`, under the same names."""

    author: str | None
    project_id: str | None
    force: bool = False
    dry_run: bool = False
    similarity: float = MIN_WORD_SHARE
    consolidator: str | None = None
    max_region: int = DEFAULT_REGION
    promote_to_shared: bool = False
    shared_tenant: str | None = None
    background: bool = False


def consolidation_text(result: ConsolidationResult) -> list[str]:
    is_dry_run = result["status"] == "dry_run"
    if "prompt" in result:
        return result["prompt"].rstrip("\n").split("\n")
    if "log" in result:
        return [f"consolidating in process {result['pid']}; its result goes to {result['log']}"]
    if "skipped" in result:
        lines = [
            f"not consolidated: a run needs {MIN_NEW_NOTES} new notes, and found {result['region_size']}; see --force"
        ]
    elif count := result["lesson_count"]:
        sources = pluralize(result["superseded_count"], "note")
        lines = [f"{pluralize(count, 'lesson')} {'would supersede' if is_dry_run else 'superseded'} {sources}"]
        for lesson in result["lessons"]:
            id_ = bracketed_id(lesson["chunk_id"]) if lesson["chunk_id"] else ""
            lines.append("  " + one_line(f"{id_} {lesson['source_count']}× {lesson['text']}"))
        if count > _MAX_LISTED:
            lines.append(f"  and {count - _MAX_LISTED:,} more")
    else:
        lines = ["no notes to merge"]
    if "promoted" in result:
        lines.append(f"{'would copy' if is_dry_run else 'copied'} {result['promoted']:,} to {result['shared_tenant']}")
    return lines + result["warnings"]


def consolidator_name(requested: str | None) -> str:
    """Return the consolidator to use.

    The settings file is never consulted, because a cloned repository could use it to have a command run.
    """
    name = (requested or os.environ.get("GRAPHMIND_CONSOLIDATOR", "")).strip()
    return BUILTIN if name.lower() in ("", BUILTIN, "off", "none") else name


def run_consolidation(context: Context, options: ConsolidationOptions) -> ConsolidationResult:
    from graphmind.memory.maintenance import consolidator

    name, now = consolidator_name(options.consolidator), now_ms()
    shared_tenant = options.shared_tenant or setting(str(context.root), "shared_tenant") or "shared"
    if options.promote_to_shared and shared_tenant == context.tenant:
        raise UsageError(f"{shared_tenant} is the shared tenant itself; give another --shared-tenant")
    notes = [record for record in content_records(context, options.project_id) if lessons.may_merge(record, now)]
    state_folder = context.store.journal.path.parent
    log = ConsolidationLog(state_folder, context.tenant, options.project_id, name == BUILTIN)
    if name == BUILTIN:
        region = unseen = log.unseen(notes, include_seen=options.force)
    else:
        # Facts are left out, because text that a model wrote must not become or replace a confirmed fact.
        eligible = (note for note in notes if note.kind == CHUNK and len(note.text) <= consolidator.MAX_NOTE_CHARS)
        unseen = log.unseen(eligible, include_seen=options.force)
        region = unseen[: min(max(options.max_region, MIN_NEW_NOTES), MAX_REGION)]
    result: ConsolidationResult = {
        "status": "dry_run" if options.dry_run else "completed",
        "consolidator": name,
        "region_size": len(region),
        "lesson_count": 0,
        "superseded_count": 0,
        "lessons": [],
        "warnings": _unused_option_warnings(options, name),
    }
    drafts: list[LessonDraft] = []
    if len(region) < MIN_NEW_NOTES and not options.force:
        result["status"], result["skipped"] = "skipped", "below_threshold"
    elif (options.background or name != BUILTIN) and not options.dry_run and not context.caller.allow_commands:
        raise UsageError("this consolidation would start a process; the server must be started with --allow-commands")
    elif options.background and not options.dry_run:
        return _in_background(context, options, result)
    elif name == BUILTIN:
        drafts = lessons.draft_lessons(notes, options.similarity)
    elif options.dry_run:
        result["prompt"] = consolidator.prompt_for(region)
    elif region:
        drafts = consolidator.ask_for_lessons(consolidator.command_for(name), context.folder, region, state_folder)
    _store_lessons(context, options, drafts, result)
    if result["status"] == "completed":
        log.mark_seen(region, all_older=len(region) == len(unseen))
    if options.promote_to_shared:
        result["shared_tenant"], result["promoted"] = shared_tenant, _promote(context, options, shared_tenant, drafts)
    return result


def _store_lessons(
    context: Context, options: ConsolidationOptions, drafts: list[LessonDraft], result: ConsolidationResult
) -> None:
    """Store the lessons whose sources have not changed meanwhile, and add them to the result."""
    drafts = sorted(drafts, key=lambda draft: -len(draft.sources))
    ids: list[str | None] = [None] * len(drafts)
    if drafts and not options.dry_run:
        with context.transaction(options.author) as transaction:
            records, planned = context.store.records, len(drafts)
            drafts = [draft for draft in drafts if all(records.get(source.id) == source for source in draft.sources)]
            ids = [lessons.store_lesson(transaction, draft).id for draft in drafts]
        if dropped := planned - len(drafts):
            result["warnings"].append(f"{pluralize(dropped, 'lesson')} dropped, since a source changed meanwhile")
    result["lesson_count"], result["superseded_count"] = len(drafts), sum(len(draft.replaces) for draft in drafts)
    if not_superseded := sum(len(draft.sources) for draft in drafts) - result["superseded_count"]:
        result["warnings"].append(
            f"{pluralize(not_superseded, 'source')} not superseded: "
            "the lesson omits a number, name or negation of the source, or merges several projects"
        )
    result["lessons"] = [
        {
            "chunk_id": id_,
            "text": one_line(draft.text.partition("\n")[0], 120),
            "source_count": len(draft.sources),
            "supersedes": [source.id for source in draft.replaces[:10]],
        }
        for id_, draft in zip(ids[:_MAX_LISTED], drafts, strict=False)
    ]


def _promote(context: Context, options: ConsolidationOptions, shared_tenant: str, drafts: list[LessonDraft]) -> int:
    """Copy the lessons to the tenant that is shared with others, and return the number of copies."""

    def groups(now: int) -> list[list[Record]]:
        notes = [record for record in content_records(context, options.project_id) if lessons.may_merge(record, now)]
        planned = {source.id for draft in drafts for source in draft.sources} if options.dry_run else set()
        return lessons.groups_to_share(notes, context.store.of_kind(shared_tenant, CHUNK), options.similarity, planned)

    if options.dry_run or not context.store.records:
        return len(groups(now_ms()))
    with context.transaction(options.author) as transaction:
        return len([lessons.copy_to_tenant(transaction, group, shared_tenant) for group in groups(transaction.now)])


def _in_background(context: Context, options: ConsolidationOptions, result: ConsolidationResult) -> ConsolidationResult:
    import subprocess

    from graphmind.index.pool import python_command

    arguments = {**asdict(options), "background": False, "tenant_id": context.tenant}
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


def _unused_option_warnings(options: ConsolidationOptions, consolidator: str) -> list[str]:
    warnings = []
    if consolidator == BUILTIN and options.max_region != DEFAULT_REGION:
        warnings.append("--max-region limits only what a command gets; the builtin consolidator reads every note")
    if options.shared_tenant and not options.promote_to_shared:
        warnings.append("nothing was copied: --shared-tenant needs --promote-to-shared")
    return warnings
