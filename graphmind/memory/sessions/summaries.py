"""Summarises a session from its activity log, without a language model, and stores the summary as a record."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from graphmind.memory.records import FACT, SESSION, SHORT_ID, Record
from graphmind.memory.store import RecordStore, Transaction
from graphmind.memory.tasks.model import decisions, failures, is_claim_check, tasks_of
from graphmind.render.untrusted import one_line
from graphmind.state import session_log as activity

# Each list of a summary keeps this many of its latest items, so that a long session's record stays small.
MAX_LISTED = 100
# An event with a later time than this, which is in the year 2248, is malformed.
_MAX_TIME_MS = 2**43

# This matches the questions that `summarise` writes for searches of the memory.
_MEMORY_SEARCH = re.compile(
    r"(?:search|query|context_pack|relevant_context|brief_project|suggest_agent"
    r"|failures|decisions|evidence|highlights) "
)

T = TypeVar("T")


class Event(Struct):
    """Holds one line of a session's log."""

    at: int  # This is the time in milliseconds.
    event: str
    host: str = ""
    text: str = ""
    paths: list[str] = []
    op: str = ""  # This is the name of the operation that was called.
    tenant: str = ""
    about: str = ""  # This is the query or symbol that the call asked about.
    ms: float = 0  # This is how long the call took.
    tokens: int = 0
    wrote: list[str] = []  # These are the ids of the records that the call wrote.
    seen: list[tuple[str, str]] = []  # Each is the path and the label of a symbol that the answer showed.
    files: dict[str, int] = {}  # This maps the hash of a file's path to its size.
    more_bytes: int = 0  # This is the total size of the files that did not fit in `files`.


def read_events(log: activity.SessionLog, session: str, tenant: str) -> list[Event]:
    """Return a session's events, without malformed lines or another tenant's calls."""
    events = []
    for line in log.events(session):
        try:
            events.append(msgspec.convert({name: value for name, value in line.items() if value is not None}, Event))
        except msgspec.ValidationError:
            continue
    return [event for event in events if event.tenant in ("", tenant) and 0 <= event.at < _MAX_TIME_MS]


class Summary(Struct):
    session_id: str
    host: str = ""
    started_ms: int = 0
    last_ms: int = 0
    ended: bool = False  # This is true only if the host, the program that runs the agent, reported the end.
    calls: int = 0
    questions: list[str] = []
    symbols: list[tuple[str, str]] = []
    files_edited: list[str] = []
    wrote: list[str] = []  # These are the ids of the records that the session wrote.

    @property
    def is_empty(self) -> bool:
        return not (self.questions or self.symbols or self.files_edited or self.wrote)

    @property
    def title(self) -> str:
        minutes = max(1, round((self.last_ms - self.started_ms) / 60_000))
        host = f" in {one_line(self.host, 20)}" if self.host else ""
        return f"Session {self.session_id}{host}, {minutes:,} min from {local_time(self.started_ms)}"


def local_time(ms: int) -> str:
    return datetime.fromtimestamp(ms / 1000).strftime("%Y-%m-%d %H:%M")


def latest_distinct(items: Iterable[T], limit: int = MAX_LISTED) -> list[T]:
    """Return the last distinct items, the latest first."""
    return list(dict.fromkeys(reversed(list(items))))[:limit]


def summarise(session: str, events: Sequence[Event]) -> Summary:
    prompts = [event.text for event in events if event.event == activity.PROMPT]
    lookups = [event for event in events if event.about and event.op != "describe"]
    queries = [f"{event.op.rpartition('.')[2].removeprefix('find_')} {event.about}" for event in lookups]
    milestones = [event.event for event in events if event.event in (activity.START, activity.PROMPT, activity.END)]
    return Summary(
        session,
        next((event.host for event in events if event.host), ""),
        min((event.at for event in events), default=0),
        max((event.at for event in events), default=0),
        milestones[-1:] == [activity.END],
        sum(event.event == activity.CALL for event in events),
        # What a person asked says more than what the agent then looked up.
        [*latest_distinct(filter(str.strip, prompts), MAX_LISTED // 2), *latest_distinct(queries)][:MAX_LISTED],
        latest_distinct(symbol for event in events for symbol in reversed(event.seen)),
        latest_distinct(path for event in events for path in event.paths),
        latest_distinct((id_ for event in events for id_ in event.wrote), 10 * MAX_LISTED),
    )


def symbol_text(symbol: Sequence[str]) -> str:
    path, label = symbol
    return f"{label} ({path})" if label and label != path else path


def summary_sections(summary: Summary, store: RecordStore, tenant: str, *, facts: bool = True) -> dict[str, list[str]]:
    """Return a summary's lists by name.

    Decisions, failures and tasks are read from the memory on each call, so any that were deleted since are left out.
    """
    written_ids = set(summary.wrote)

    def of_session(entries: Iterable[tuple[Record, str]]) -> list[str]:
        return [
            f"[{record.id[-SHORT_ID:]}] {one_line(line)}"
            for record, line in entries
            if (record.id in written_ids or record.fields.get("session_id") == summary.session_id)
            and (facts or record.kind != FACT)
        ]

    return {
        "questions": [one_line(question) for question in summary.questions],
        "symbols": [one_line(symbol_text(symbol)) for symbol in summary.symbols],
        "files_edited": [one_line(path) for path in summary.files_edited],
        "decisions": of_session(decisions(store, tenant)),
        "failures": of_session(failures(store, tenant)),
        "open_tasks": [
            f"[{task.id[-SHORT_ID:]}] {one_line(task.goal)}" for task in tasks_of(store, tenant) if task.is_open
        ],
    }


SECTION_TITLES: Mapping[str, str] = {
    "questions": "Questions asked",
    "symbols": "Symbols visited",
    "files_edited": "Files edited",
    "decisions": "Decisions",
    "failures": "What failed",
    "open_tasks": "Open tasks",
}


def stored_summaries(store: RecordStore, tenant: str) -> list[tuple[Record, Summary]]:
    """Return the summaries that are in the memory, each with its record, the latest first."""
    summaries = []
    for record in store.of_kind(tenant, SESSION):
        if record.status == "final":
            with suppress(msgspec.ValidationError):
                summaries.append((record, msgspec.convert(record.fields, Summary)))
    return sorted(summaries, key=lambda pair: -pair[1].last_ms)


def summary_text(summary: Summary, store: RecordStore, tenant: str, *, without: Sequence[str] = ()) -> str:
    """Return the text of a summary's record. Items that start with a prefix in `without` are left out."""
    lines = [summary.title]
    # Facts are left out, because a fact may be rejected later and this text would still quote it.
    for name, items in summary_sections(summary, store, tenant, facts=False).items():
        if included := [item for item in items if not item.startswith(tuple(without))]:
            lines.append(f"{SECTION_TITLES[name]}: {'; '.join(included[:20])}")
    return "\n".join(lines)


def searchable_text(record: Record) -> str:
    """Return the text by which a record is searched.

    A session's summary quotes the session's memory searches. The quotations are removed, because repeating a search
    would otherwise find the summary.
    """
    text = record.text
    if record.kind == SESSION:
        searches = [question for question in record.fields.get("questions", ()) if _MEMORY_SEARCH.match(question)]
        for search in sorted(searches, key=len, reverse=True):
            text = text.replace(one_line(search), "", 1)
    return text


def is_query_record(record: Record) -> bool:
    """Return whether a record holds questions rather than knowledge. Such a record may quote a query exactly."""
    return (
        record.kind == SESSION or is_claim_check(record) or (record.type == "summary" and "session-end" in record.tags)
    )


def store_summary(transaction: Transaction, store: RecordStore, summary: Summary, project: str) -> Record:
    """Store a summary, which supersedes any earlier summary of the same session."""
    fields: dict[str, Any] = msgspec.to_builtins(summary)
    earlier = [pair for pair in stored_summaries(store, transaction.tenant) if pair[1].session_id == summary.session_id]
    if earlier and earlier[0][1] == summary:
        return earlier[0][0]
    values = {
        "text": summary_text(summary, store, transaction.tenant),
        "type": "summary",
        "tags": ("session",),
        "project": project,
    }
    record = transaction.create("summarise", SESSION, "final", "", fields=fields, **values)
    for old, _ in earlier:
        transaction.update("supersede", old, record.id, status="superseded")
    return record
