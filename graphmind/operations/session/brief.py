"""`session brief`: what a session is told before it asks. It never uses the index, so it never waits for one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from graphmind.base.errors import GraphmindError, UsageError
from graphmind.memory.anchors.code import CHANGED, GONE, INTACT, Location
from graphmind.memory.context import Context
from graphmind.memory.notes.facts import pack_order, packed_text
from graphmind.memory.records import CHUNK, SHORT_ID, Anchor, Record, now_ms
from graphmind.memory.sessions.summaries import TITLES, Summary, place_text
from graphmind.memory.sessions.trails import Located, trail_of
from graphmind.memory.tasks.model import Task, decisions, failures, tasks_of
from graphmind.operations.registry import operation
from graphmind.operations.session.summary import OfSession, recent, save_sessions
from graphmind.operations.trail.listing import current_trails
from graphmind.operations.trail.resume import claim_view, doubt_text
from graphmind.render.budget import Items, Paged
from graphmind.render.sections import heading, in_sections
from graphmind.render.untrusted import frame_as_data, one_line
from graphmind.state.session_log import session_key

# Just under 8,000 characters, which every host takes whole.
BRIEF_TOKENS = 1950
# Only so much changed code is parsed. Of the rest, the briefing says that the file has changed.
MAX_PARSED_BYTES = 400_000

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
_SHARES = {"facts": 3, "trails": 0.5}
_CONSIDERED = {"facts": 100, "trails": 3, "changed": 300}
_UNSAVED = 10
_LATEST_STEPS = 10
_ELSEWHERE = "moved or gone"


class Brief(Paged):
    guidance: str
    sections: dict[str, list[str]]
    counts: dict[str, int]


def _brief_text(result: Brief) -> list[str]:
    lines = []
    for name, items in result["sections"].items():
        if items:
            lines += [heading(_TITLES[name], len(items), result["counts"][name]), *(f"- {it}" for it in items)]
    more = ["The rest is in `graphmind session brief`:"] * result["truncated"]
    return [*filter(None, [result["guidance"]]), *frame_as_data(lines), *more]


class _Changes:
    """What has happened to the code of some records, from their files alone."""

    def __init__(self, context: Context, records: Iterable[Record]) -> None:
        from graphmind.index.unindexed import digest_on_disk

        self._files: dict[str, tuple[int, int]] = {}  # The digest and size of each.
        self._parsed: set[str] = set()
        room = MAX_PARSED_BYTES
        for seen in (seen for it in records for anchor in it.anchors for seen in (anchor.original, *anchor.later)):
            if seen.digest and seen.path not in self._files:
                self._files[seen.path] = digest_on_disk(context.root, seen.path)
            digest, size = self._files.get(seen.path, (0, 0))
            if digest != seen.digest and seen.path not in self._parsed and size <= room:
                self._parsed.add(seen.path)
                room -= size
        self._locator = context.locator_without_index(self._parsed) if self._parsed else None

    def place(self, record: Record, anchor: Anchor) -> Location:
        seen = anchor.original
        if not seen.digest or self._files[seen.path][0] == seen.digest:
            return Location(INTACT, seen.path, seen.line, seen.line_end, seen.label)
        if self._locator is None or not self._parsed.issuperset(it.path for it in (seen, *anchor.later)):
            return Location(CHANGED, seen.path, seen.line, seen.line_end, seen.path)
        return self._locator.locate(record, anchor)

    def of(self, *records: Record) -> str:
        places = (self.place(record, anchor) for record in records for anchor in record.anchors)
        changed = dict.fromkeys(_changed_text(it) for it in places if it.state in (CHANGED, GONE))
        return f" (since then: {one_line(', '.join(islice(changed, 3)))})" * bool(changed)


def _changed_text(at: Location) -> str:
    where = f" in {at.path}" * (at.label not in ("", at.path))
    return f"{at.label or at.path}{where} {_ELSEWHERE if at.state == GONE else 'changed'}"


class _Item(NamedTuple):
    record: Record
    line: str

    def text(self, changes: _Changes) -> str:
        return f"[{self.record.id[-SHORT_ID:]}] {one_line(self.line, 400)}{changes.of(self.record)}"


def _telling_steps(task: Task) -> list[Record]:
    """Those whose code a session would go back to: the goal, and where the work had got to."""
    first, *rest = task.current_steps or task.artifacts
    return [first, *rest[-_LATEST_STEPS:]]


def _task_text(task: Task, changes: _Changes) -> str:
    step = f"; next: {one_line(task.next_step)}" if task.next_step else ""
    return f"[{task.id[-SHORT_ID:]}] {one_line(task.goal)}{step}{changes.of(*_telling_steps(task))}"


def _trail_text(record: Record, changes: _Changes) -> str:
    located = Located(record, trail := trail_of(record), [changes.place(record, it) for it in record.anchors])
    claims = sorted((claim_view(located, it, 200) for it in trail.conclusions), key=lambda it: not it["in_doubt"])
    lines = [f"[{record.id[-SHORT_ID:]}] {one_line(trail.label)}{changes.of(record)}"]
    lines += [one_line(trail.summary)] * bool(trail.summary)
    lines += [f"concluded: {it['statement']}{doubt_text(it)}" for it in claims[:3]]
    lines += [f"supposed: {one_line(it.statement)}" for it in trail.hypotheses[: 0 if claims else 2]]
    return "\n  ".join([*lines, *(f"open: {one_line(it)}" for it in trail.open_questions[:2])])


def _summary_lines(context: Context, summary: Summary) -> Iterator[str]:
    def is_newer(path: str) -> bool:
        try:
            return os.lstat(context.root / path).st_mtime * 1000 > summary.last_ms + 1
        except (OSError, ValueError):
            return True

    touched = dict.fromkeys([*summary.files_edited, *(path for path, _ in summary.symbols)])
    lists = {
        "Its files that have changed since": list(filter(is_newer, touched)),
        TITLES["files_edited"]: summary.files_edited,
        TITLES["questions"]: summary.questions,
        TITLES["symbols"]: list(map(place_text, summary.symbols)),
    }
    yield summary.title
    for title, items in lists.items():
        if items:
            more = f"; {len(items) - 6} more" * (len(items) > 6)
            yield f"{title}: {'; '.join(one_line(it, 100) for it in items[:6])}{more}"


def _sections(context: Context, project: str | None) -> tuple[dict[str, list[str]], dict[str, int]]:
    store, tenant, now = context.store, context.tenant, now_ms()

    def ours(record: Record) -> bool:
        return not project or record.project in ("", project)

    facts = [_Item(it, f"{it.type}: {packed_text(it)}") for it in pack_order(context, project)]
    shown = {it.record.id for it in facts}
    items = {"facts": facts}
    for name, found in (("decisions", decisions(store, tenant)), ("failures", failures(store, tenant))):
        items[name] = [_Item(*it) for it in found if it[0].id not in shown and ours(it[0])]
    tasks = [it for it in tasks_of(store, tenant) if it.is_open and all(map(ours, it.artifacts[:1]))]
    trails = [it for it in current_trails(context) if ours(it) and not it.fields.get("merged_into")]
    counts = {"open_tasks": len(tasks), "trails": len(trails), **{name: len(it) for name, it in items.items()}}

    tasks, trails = tasks[:10], trails[: _CONSIDERED["trails"]]
    items = {name: each[: _CONSIDERED.get(name, 10)] for name, each in items.items()}
    listed = [it.record for each in items.values() for it in each]
    shown = {it.id for it in listed}
    notes = (it for it in reversed(store.of_kind(tenant, CHUNK)) if it.anchors and it.id not in shown)
    others = list(islice((it for it in notes if it.is_current(now) and ours(it)), _CONSIDERED["changed"]))
    changes = _Changes(context, [*trails, *listed, *(it for task in tasks for it in _telling_steps(task)), *others])

    sections = {name: [it.text(changes) for it in each] for name, each in items.items()}
    sections["open_tasks"] = [_task_text(it, changes) for it in tasks]
    sections["trails"] = list(_readable(trails, changes))
    changed = [it for it in others if changes.of(it)]
    sections["changed"], counts["changed"] = [_Item(it, it.headline).text(changes) for it in changed[:10]], len(changed)
    return sections, counts


def _readable(trails: Sequence[Record], changes: _Changes) -> Iterator[str]:
    for record in trails:
        with suppress(UsageError):
            yield _trail_text(record, changes)


@operation("session.brief", OfSession, command="session brief", text=_brief_text)
def brief(context: Context, request: OfSession) -> Items[Brief]:
    """What a new session should know: facts, open tasks, decisions, failures, trails, and what has changed since."""
    own = session_key(request.session_id) if request.session_id else context.activity.current()
    # Some hosts never say that a session has ended.
    with suppress(GraphmindError, OSError):
        save_sessions(context, [it for it in context.activity.unsaved() if it != own][:_UNSAVED], wait=False)
    found, counts = _sections(context, request.project_id or context.project)
    last = next(recent(context), None)
    found["last_session"] = list(_summary_lines(context, last)) if last else []
    counts["last_session"] = len(found["last_session"])
    # In a very small budget, what is known counts for more than how to ask.
    guidance = GUIDANCE if (request.max_tokens or BRIEF_TOKENS) >= 400 and not request.offset else ""

    def build(shown: dict[str, list[Any]]) -> Brief:
        return {"guidance": guidance, "sections": shown, "counts": counts}

    return in_sections({name: found[name] for name in _TITLES}, build, _SHARES, exit_code=0, tokens=BRIEF_TOKENS)
