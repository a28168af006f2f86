"""A session's summary, read from its log with no language model."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from graphmind.memory.records import FACT, SESSION, SHORT_ID, Record
from graphmind.memory.store import RecordStore, Transaction
from graphmind.memory.tasks.model import decisions, failures, is_claim_check, tasks_of
from graphmind.render.untrusted import one_line
from graphmind.state import session_log as activity

# Of each list, the latest so many are kept.
MAX_LISTED = 100

# How `summarise` begins the operations that search the memory.
_MEMORY_SEARCH = re.compile(
    r"(?:search|query|context_pack|relevant_context|brief_project|suggest_agent"
    r"|failures|decisions|evidence|highlights) "
)

T = TypeVar("T")


class Event(Struct):
    """A line of the log."""

    at: int
    event: str
    host: str = ""
    text: str = ""
    paths: list[str] = []
    op: str = ""
    tenant: str = ""
    about: str = ""
    ms: float = 0
    tokens: int = 0
    wrote: list[str] = []
    seen: list[tuple[str, str]] = []  # Paths and labels.
    files: dict[str, int] = {}  # The size of each, by the hash of its path.
    more_bytes: int = 0


def events_of(log: activity.SessionLog, session: str, tenant: str) -> list[Event]:
    """What another tenant asked is left out, and so is a line that makes no sense."""
    events = []
    for line in log.events(session):
        try:
            events.append(msgspec.convert({name: it for name, it in line.items() if it is not None}, Event))
        except msgspec.ValidationError:
            continue
    return [it for it in events if it.tenant in ("", tenant) and 0 <= it.at < 2**43]


class Summary(Struct):
    session_id: str
    host: str = ""
    started_ms: int = 0
    last_ms: int = 0
    ended: bool = False  # Whether the host said so.
    calls: int = 0
    questions: list[str] = []
    symbols: list[tuple[str, str]] = []
    files_edited: list[str] = []
    wrote: list[str] = []  # The ids of records.

    @property
    def is_empty(self) -> bool:
        return not (self.questions or self.symbols or self.files_edited or self.wrote)

    @property
    def title(self) -> str:
        minutes = max(1, round((self.last_ms - self.started_ms) / 60_000))
        host = f" in {one_line(self.host, 20)}" * bool(self.host)
        return f"Session {self.session_id}{host}, {minutes:,} min from {moment(self.started_ms)}"


def moment(ms: int) -> str:
    return datetime.fromtimestamp(ms / 1000).strftime("%Y-%m-%d %H:%M")


def latest(items: Iterable[T], most: int = MAX_LISTED) -> list[T]:
    """Each once, the latest first."""
    return list(dict.fromkeys(reversed(list(items))))[:most]


def summarise(session: str, events: Sequence[Event]) -> Summary:
    prompts = [it.text for it in events if it.event == activity.PROMPT]
    asked = [it for it in events if it.about and it.op != "describe"]
    queries = [f"{it.op.rpartition('.')[2].removeprefix('find_')} {it.about}" for it in asked]
    marks = [it.event for it in events if it.event in (activity.START, activity.PROMPT, activity.END)]
    return Summary(
        session,
        next((it.host for it in events if it.host), ""),
        min((it.at for it in events), default=0),
        max((it.at for it in events), default=0),
        marks[-1:] == [activity.END],
        sum(it.event == activity.CALL for it in events),
        # What a person asked says more than what the agent then looked up.
        [*latest(filter(str.strip, prompts), MAX_LISTED // 2), *latest(queries)][:MAX_LISTED],
        latest(place for it in events for place in reversed(it.seen)),
        latest(path for it in events for path in it.paths),
        latest((id_ for it in events for id_ in it.wrote), 10 * MAX_LISTED),
    )


def place_text(place: Sequence[str]) -> str:
    path, label = place
    return f"{label} ({path})" if label and label != path else path


def sections(summary: Summary, store: RecordStore, tenant: str, *, facts: bool = True) -> dict[str, list[str]]:
    """What a summary says. Decisions and tasks are as they are now, so one that was withdrawn is not repeated."""
    own = set(summary.wrote)

    def of_session(found: Iterable[tuple[Record, str]]) -> list[str]:
        return [
            f"[{record.id[-SHORT_ID:]}] {one_line(line)}"
            for record, line in found
            if (record.id in own or record.fields.get("session_id") == summary.session_id)
            and (facts or record.kind != FACT)
        ]

    return {
        "questions": [one_line(it) for it in summary.questions],
        "symbols": [one_line(place_text(it)) for it in summary.symbols],
        "files_edited": [one_line(it) for it in summary.files_edited],
        "decisions": of_session(decisions(store, tenant)),
        "failures": of_session(failures(store, tenant)),
        "open_tasks": [f"[{it.id[-SHORT_ID:]}] {one_line(it.goal)}" for it in tasks_of(store, tenant) if it.is_open],
    }


TITLES: Mapping[str, str] = {
    "questions": "Questions asked",
    "symbols": "Symbols visited",
    "files_edited": "Files edited",
    "decisions": "Decisions",
    "failures": "What failed",
    "open_tasks": "Open tasks",
}


def stored(store: RecordStore, tenant: str) -> list[tuple[Record, Summary]]:
    """The latest first."""
    found = []
    for record in store.of_kind(tenant, SESSION):
        try:
            found += [(record, msgspec.convert(record.fields, Summary))] * (record.status == "final")
        except msgspec.ValidationError:
            continue
    return sorted(found, key=lambda it: -it[1].last_ms)


def text_of(summary: Summary, store: RecordStore, tenant: str, *, without: Sequence[str] = ()) -> str:
    """`without` holds the beginnings of items to leave out."""
    lines = [summary.title]
    # A fact may yet be rejected, and must then not live on in this text.
    for name, items in sections(summary, store, tenant, facts=False).items():
        if kept := [item for item in items if not item.startswith(tuple(without))]:
            lines.append(f"{TITLES[name]}: {'; '.join(kept[:20])}")
    return "\n".join(lines)


def searched_text(record: Record) -> str:
    """A record's text as a search sees it. A summary's own searches are left out, or each would find itself."""
    text = record.text
    if record.kind == SESSION:
        searches = [question for question in record.fields.get("questions", ()) if _MEMORY_SEARCH.match(question)]
        for search in sorted(searches, key=len, reverse=True):
            text = text.replace(one_line(search), "", 1)
    return text


def is_recording(record: Record) -> bool:
    """Whether it says what was asked, rather than what is known. It may repeat a question word for word."""
    return (
        record.kind == SESSION or is_claim_check(record) or (record.type == "summary" and "session-end" in record.tags)
    )


def store(transaction: Transaction, store: RecordStore, summary: Summary, project: str) -> Record:
    """It takes the place of the same session's earlier summary."""
    fields: dict[str, Any] = msgspec.to_builtins(summary)
    earlier = [pair for pair in stored(store, transaction.tenant) if pair[1].session_id == summary.session_id]
    if earlier and earlier[0][1] == summary:
        return earlier[0][0]
    values = {
        "text": text_of(summary, store, transaction.tenant),
        "type": "summary",
        "tags": ("session",),
        "project": project,
    }
    record = transaction.create("summarise", SESSION, "final", "", fields=fields, **values)
    for old, _ in earlier:
        transaction.update("supersede", old, record.id, status="superseded")
    return record
