"""Builds the briefing that a session gets at its start. It never uses the index, so it never waits for one.

The briefing lists open tasks, facts, decisions, failures and trails, which are saved paths through the code.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from graphmind.base.errors import GraphmindError, UsageError
from graphmind.memory.briefing.code_changes import CodeChanges
from graphmind.memory.context import Context
from graphmind.memory.notes.facts import context_pack_text, facts_in_priority_order
from graphmind.memory.records import CHUNK, SHORT_ID, Record, now_ms
from graphmind.memory.sessions.history import recent_summaries, save_sessions
from graphmind.memory.sessions.summaries import SECTION_TITLES, Summary, symbol_text
from graphmind.memory.sessions.trails import LocatedTrail, current_trails, read_trail
from graphmind.memory.tasks.model import Task, decisions, failures, tasks_of
from graphmind.memory.views.trails import claim_views, doubt_text, section_lines
from graphmind.render.budget import Items, Paged
from graphmind.render.sections import in_sections
from graphmind.render.untrusted import frame_as_data, one_line

# This is just under 8,000 characters, which every agent host, such as Claude Code, accepts without truncating.
BRIEF_TOKENS = 1950
GUIDANCE = """\
graphmind keeps a graph of this codebase and a memory of earlier sessions. Use its MCP tools, or `graphmind --help`.
- Before grep or reading whole files: map, seek, definition, read, callers. Before a change: impact.
- Before deciding: recall. After a decision, a root cause or a failed attempt: remember, with its symbols.
- For work that spans sessions: task.start, task.progress, task.finish, trail.save; then task.resume, trail.resume."""
_TITLES = {
    "open_tasks": "Open tasks",
    "facts": "Confirmed facts",
    "decisions": "Decisions",
    "failures": "What failed",
    "trails": "Trails",
    "changed": "Changed since it was noted",
    "last_session": "Last session",
}
# When not everything fits, the budget is split between the sections by weight. Sections not listed here weigh 1.
_SECTION_WEIGHTS = {"facts": 3, "trails": 0.5}


class Briefing(Paged):
    guidance: str
    sections: dict[str, list[str]]
    counts: dict[str, int]


def briefing_text(result: Briefing) -> list[str]:
    stored = []
    for name, items in result["sections"].items():
        stored += section_lines(_TITLES[name], items, result["counts"][name])
    lines = [result["guidance"]] if result["guidance"] else []
    lines += frame_as_data(stored)
    if result["truncated"]:
        lines.append("The rest is in `graphmind session brief`:")
    return lines


# A section considers at most this many records, which is more than can fit. The limit bounds the files to be read.
_MAX_ENTRIES, _MAX_FACTS, _MAX_TRAILS = 10, 100, 3

# Besides the records that the sections list, this many of the newest notes are checked for changed code.
_MAX_CHECKED_NOTES = 300

# At most this many earlier sessions are summarised at once, so that the briefing stays quick.
_MAX_UNSAVED_SESSIONS = 10

# To see whether a task's code has changed, its first step and this many of its latest steps are checked.
_LATEST_STEPS = 10

# Each list in the summary of the last session shows at most this many items.
_MAX_SUMMARY_ITEMS = 6

# Below this budget the guidance is left out, because the stored records matter more than advice on the tools.
_MIN_TOKENS_FOR_GUIDANCE = 400


def session_briefing(
    context: Context, session: str | None, project: str, max_tokens: int | None, offset: int
) -> Items[Briefing]:
    """Return the briefing for a session. The summaries of earlier sessions are stored first."""
    # Earlier sessions are summarised here because some hosts never report that a session has ended.
    with suppress(GraphmindError, OSError):
        unsaved = [other for other in context.activity.unsaved() if other != session]
        save_sessions(context, unsaved[:_MAX_UNSAVED_SESSIONS], wait=False)
    sections, counts = _memory_sections(context, project)
    last = next(recent_summaries(context), None)
    sections["last_session"] = list(_summary_lines(context, last)) if last else []
    counts["last_session"] = len(sections["last_session"])
    has_room = (max_tokens or BRIEF_TOKENS) >= _MIN_TOKENS_FOR_GUIDANCE
    guidance = GUIDANCE if has_room and not offset else ""

    def build(shown: dict[str, list[Any]]) -> Briefing:
        return {"guidance": guidance, "sections": shown, "counts": counts}

    ordered = {name: sections[name] for name in _TITLES}
    return in_sections(ordered, build, _SECTION_WEIGHTS, exit_code=0, tokens=BRIEF_TOKENS)


def _memory_sections(context: Context, project: str | None) -> tuple[dict[str, list[str]], dict[str, int]]:
    """Return the lines of each section that comes from the memory, and each section's total number of records."""
    store, tenant, now = context.store, context.tenant, now_ms()

    def in_project(record: Record) -> bool:
        return not project or record.project in ("", project)

    facts = [
        _Entry(fact, f"{fact.type}: {context_pack_text(fact)}") for fact in facts_in_priority_order(context, project)
    ]
    fact_ids = {entry.record.id for entry in facts}
    entries = {"facts": facts}
    for name, pairs in (("decisions", decisions(store, tenant)), ("failures", failures(store, tenant))):
        entries[name] = [
            _Entry(record, line) for record, line in pairs if record.id not in fact_ids and in_project(record)
        ]
    tasks = [task for task in tasks_of(store, tenant) if task.is_open and in_project(task.artifacts[0])]
    trails = [trail for trail in current_trails(context) if in_project(trail) and not trail.fields.get("merged_into")]
    counts = {"open_tasks": len(tasks), "trails": len(trails), **{name: len(entries[name]) for name in entries}}

    tasks, trails = tasks[:_MAX_ENTRIES], trails[:_MAX_TRAILS]
    entries = {name: entries[name][: _MAX_FACTS if name == "facts" else _MAX_ENTRIES] for name in entries}
    listed = [entry.record for section in entries.values() for entry in section]
    listed_ids = {record.id for record in listed}
    notes = (note for note in reversed(store.of_kind(tenant, CHUNK)) if note.anchors and note.id not in listed_ids)
    other_notes = list(
        islice((note for note in notes if note.is_current(now) and in_project(note)), _MAX_CHECKED_NOTES)
    )
    steps = [step for task in tasks for step in _key_steps(task)]
    changes = CodeChanges(context, [*trails, *listed, *steps, *other_notes])

    sections = {name: [entry.text(changes) for entry in section] for name, section in entries.items()}
    sections["open_tasks"] = [_task_text(task, changes) for task in tasks]
    sections["trails"] = []
    for trail in trails:
        # A malformed trail is skipped, so that the session still gets its briefing.
        with suppress(UsageError):
            sections["trails"].append(_trail_text(trail, changes))
    changed = [note for note in other_notes if changes.remark(note)]
    sections["changed"] = [_Entry(note, note.headline).text(changes) for note in changed[:_MAX_ENTRIES]]
    counts["changed"] = len(changed)
    return sections, counts


class _Entry(NamedTuple):
    record: Record
    line: str

    def text(self, changes: CodeChanges) -> str:
        return f"[{self.record.id[-SHORT_ID:]}] {one_line(self.line, 400)}{changes.remark(self.record)}"


def _key_steps(task: Task) -> list[Record]:
    """Return the steps whose code a session would go back to, which are the task's start and its latest steps."""
    first, *rest = task.current_steps or task.artifacts
    return [first, *rest[-_LATEST_STEPS:]]


def _task_text(task: Task, changes: CodeChanges) -> str:
    step = f"; next: {one_line(task.next_step)}" if task.next_step else ""
    return f"[{task.id[-SHORT_ID:]}] {one_line(task.goal)}{step}{changes.remark(*_key_steps(task))}"


def _trail_text(record: Record, changes: CodeChanges) -> str:
    trail = read_trail(record)
    located = LocatedTrail(record, trail, [changes.locate(record, anchor) for anchor in record.anchors])
    lines = [f"[{record.id[-SHORT_ID:]}] {one_line(trail.label)}{changes.remark(record)}"]
    if trail.summary:
        lines.append(one_line(trail.summary))
    if conclusions := claim_views(located, trail.conclusions, 200):
        lines += [f"concluded: {view['statement']}{doubt_text(view)}" for view in conclusions[:3]]
    else:
        lines += [f"supposed: {one_line(claim.statement)}" for claim in trail.hypotheses[:2]]
    lines += [f"open: {one_line(question)}" for question in trail.open_questions[:2]]
    return "\n  ".join(lines)


def _summary_lines(context: Context, summary: Summary) -> Iterator[str]:
    def changed_since_session(path: str) -> bool:
        try:
            return os.lstat(context.root / path).st_mtime * 1000 > summary.last_ms + 1
        except (OSError, ValueError):
            return True

    touched = dict.fromkeys([*summary.files_edited, *(path for path, _ in summary.symbols)])
    lists = {
        "Its files that have changed since": list(filter(changed_since_session, touched)),
        SECTION_TITLES["files_edited"]: summary.files_edited,
        SECTION_TITLES["questions"]: summary.questions,
        SECTION_TITLES["symbols"]: list(map(symbol_text, summary.symbols)),
    }
    yield summary.title
    for title, items in lists.items():
        if items:
            parts = [one_line(item, 100) for item in items[:_MAX_SUMMARY_ITEMS]]
            if len(items) > _MAX_SUMMARY_ITEMS:
                parts.append(f"{len(items) - _MAX_SUMMARY_ITEMS} more")
            yield f"{title}: {'; '.join(parts)}"
