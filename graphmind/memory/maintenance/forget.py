"""Erases a record together with every copy of its text that graphmind has made in other records.

Such copies are in lessons (merged notes), merged trails (saved paths through the code), later steps of a task, and
summaries of sessions.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import msgspec
from msgspec.structs import replace

from graphmind.base.unicode import folded
from graphmind.memory.maintenance.lessons import LESSON
from graphmind.memory.records import ARTIFACT, DOCUMENT, FACT, SESSION, SHORT_ID, TRAIL, Record, new_id
from graphmind.memory.sessions import summaries
from graphmind.memory.store import RecordStore, Transaction
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.artifacts import artifact_text
from graphmind.memory.text.duplicates import VARIANT_SEPARATOR
from graphmind.memory.text.wording import canonical, parse_wording

_WORD = re.compile(r"\w+")
# This many words in a row count as a quotation, however common each word is.
_QUOTED_WORDS = 4
# A single word must have this many characters to count as revealing the forgotten text.
_MIN_REVEALING_CHARS = 4
# The step that ends a task or a run copies these fields from the step that began it.
_COPIED_FIELDS = ("goal", "tool_name", "tool_version", "command")


class QuoteDetector:
    """Recognises a recorded search or prompt that reveals part of a forgotten text."""

    def __init__(self, forgotten: Iterable[Record], remaining: Iterable[Record]) -> None:
        self._texts = [" ".join(["", *_WORD.findall(folded(record.text)), ""]) for record in forgotten]
        self._words = {word for text in self._texts for word in text.split()}
        self._remaining = remaining

    @cached_property
    def _remaining_text(self) -> str:
        return "\n".join(folded(record.text) for record in self._remaining if not summaries.is_query_record(record))

    def found_in(self, line: str) -> bool:
        """Return whether a line quotes a forgotten text, or has a word of it that no remaining record contains."""
        from graphmind.retrieval.tokenize import STOP_WORDS

        words = _WORD.findall(folded(line))
        for start in range(len(words) - _QUOTED_WORDS + 1):
            run = words[start : start + _QUOTED_WORDS]
            if self._words.issuperset(run) and any(f" {' '.join(run)} " in text for text in self._texts):
                return True
        revealing = (word for word in self._words.intersection(words) - STOP_WORDS if len(word) >= _MIN_REVEALING_CHARS)
        return any(word not in self._remaining_text for word in revealing)


def forget(transaction: Transaction, store: RecordStore, record: Record) -> list[Record]:
    """Erase a record and its copies, and return all the erased records, starting with `record`.

    Any other record that merely quotes the erased text is stored again without the quotation.
    """
    erased = _with_copies(store, record)
    for copy in erased.values():
        transaction.erase("forget", copy)
    _reinstate_sources(transaction, store, erased)
    _clean_steps(transaction, store, erased)
    remaining = [other for other in store.records.values() if other.id not in erased]
    quotes = QuoteDetector(erased.values(), remaining)
    transaction.reveals_forgotten_text = quotes.found_in
    for check in filter(tasks.is_claim_check, store.of_kind(transaction.tenant, ARTIFACT)):
        if check.id not in erased and quotes.found_in(check.fields.get("summary", "").partition(": ")[2]):
            transaction.erase("forget", erased.setdefault(check.id, check))
    _clean_summaries(transaction, store, erased, quotes)
    return list(erased.values())


def _phrasings(record: Record) -> set[tuple[str, ...]]:
    """Return the words of each phrasing in a record. A lesson can hold several phrasings of one statement."""
    return {parse_wording(text).words for text in record.text.split(VARIANT_SEPARATOR)}


def _with_copies(store: RecordStore, record: Record) -> dict[str, Record]:
    """Return a record and its copies, by id.

    A copy is a record that was derived from this record's text, or that was superseded as a duplicate of this record.
    """
    derived_by_source: dict[str, list[Record]] = defaultdict(list)
    superseded_by_successor: dict[str, list[Record]] = defaultdict(list)
    shared_copies = []
    for other in store.records.values():
        if successor := store.records.get(other.fields.get("superseded_by") or other.fields.get("merged_into", "")):
            superseded_by_successor[successor.id].append(other)
            if _is_made_from(successor, other):
                derived_by_source[other.id].append(successor)
        if LESSON in other.tags and "source_count" in other.fields:
            for link in other.links:
                if link.type in ("SUPERSEDES", "BUILDS_ON"):
                    derived_by_source[link.to].append(other)
        if other.fields.get("source_tenant") == record.tenant:
            shared_copies.append(other)

    phrasings = _phrasings(record) if record.kind != DOCUMENT else set()

    def is_same_text(other: Record) -> bool:
        # A superseded document is an earlier version of the same file, so it counts as a copy.
        if other.kind == DOCUMENT:
            return True
        # A lesson does not list a source's text separately if that text is a sentence of a longer source.
        if _is_made_from(record, other) and canonical(other.text) in canonical(record.text):
            return True
        return not phrasings.isdisjoint(_phrasings(other))

    copies, pending = {}, [record, *filter(is_same_text, shared_copies)]
    while pending:
        if (current := pending.pop(0)).id not in copies:
            copies[current.id] = current
            pending += [*derived_by_source[current.id], *filter(is_same_text, superseded_by_successor[current.id])]
            pending += [copy for copy in shared_copies if copy.fields.get("promoted_from") == current.id]
    return copies


def _is_made_from(successor: Record, source: Record) -> bool:
    """Return whether a successor copies its source's text, as a lesson or a merged trail does."""
    is_lesson = successor.fields.get("source_count", 0) > source.fields.get("source_count", 1)
    return is_lesson or successor.kind == TRAIL


def _reinstate_sources(transaction: Transaction, store: RecordStore, erased: dict[str, Record]) -> None:
    """Make the other sources of an erased lesson or merged trail current again, so that their text is not lost."""
    for source in store.of_kind(transaction.tenant, *{record.kind for record in erased.values()}):
        for name in ("superseded_by", "merged_into"):
            successor = erased.get(source.fields.get(name, ""))
            if successor and source.id not in erased and _is_made_from(successor, source):
                fields = {key: value for key, value in source.fields.items() if key != name}
                current_status = "confirmed" if source.kind == FACT else "final"
                status = current_status if source.status == "superseded" else source.status
                transaction.update("reinstate", source, status=status, fields=fields)


def _clean_steps(transaction: Transaction, store: RecordStore, erased: dict[str, Record]) -> None:
    """Remove the fields that later steps of a task copied from an erased step."""
    origins = [record for record in erased.values() if record.kind == ARTIFACT]
    for step in store.of_kind(transaction.tenant, ARTIFACT) if origins else ():
        if step.id not in erased and (copied := _copied_from(step, origins)):
            fields = {name: value for name, value in step.fields.items() if name not in copied}
            successor = _store_redacted(transaction, step, text=artifact_text(step.type, fields), fields=fields)
            _redirect(transaction, store, step.id, successor.id)


def _copied_from(step: Record, origins: Sequence[Record]) -> list[str]:
    """Return the names of the fields that a step copied from one of `origins`."""
    for origin in origins:
        if step.type == tasks.RUN_FINISH and step.fields.get("run_id") == origin.id:
            return [name for name in _COPIED_FIELDS if step.fields.get(name) == origin.fields.get(name, "")]
        if step.type == tasks.FINISH and step.fields.get("goal") == tasks.Task(origin.id, [origin]).goal:
            return ["goal"] if tasks.task_id_of(step) == tasks.task_id_of(origin) else []
    return []


def _redirect(transaction: Transaction, store: RecordStore, old_id: str, successor_id: str) -> None:
    """Point every link and field that refers to `old_id` at `successor_id` instead."""
    for record in store.records.values():
        if record.tenant == transaction.tenant and transaction.records.get(record.id, record) is not None:
            latest = transaction.latest(record)
            links = tuple(replace(link, to=successor_id) if link.to == old_id else link for link in latest.links)
            fields = {name: successor_id if value == old_id else value for name, value in latest.fields.items()}
            if (links, fields) != (latest.links, latest.fields):
                transaction.update("relink", record, successor_id, links=links, fields=fields)


def _clean_summaries(
    transaction: Transaction, store: RecordStore, erased: dict[str, Record], quotes: QuoteDetector
) -> None:
    """Rewrite the session summaries that quote an erased record, either after its id or in a question."""
    ids = {*transaction.records, *(tasks.task_id_of(record) for record in erased.values())}
    prefixes = [f"[{id_[-SHORT_ID:]}]" for id_ in ids]
    for record in store.of_kind(transaction.tenant, SESSION):
        questions = record.fields.get("questions", [])
        remaining = [question for question in questions if not quotes.found_in(question)]
        if record.id in erased or (remaining == questions and not any(prefix in record.text for prefix in prefixes)):
            continue
        if record.status == "final":
            fields = {**record.fields, "questions": remaining}
            text = summaries.summary_text(
                msgspec.convert(fields, summaries.Summary), store, transaction.tenant, without=prefixes
            )
            _store_redacted(transaction, record, text=text, fields=fields)
        else:
            transaction.erase("forget", record)


def _store_redacted(transaction: Transaction, record: Record, *, text: str, fields: dict[str, object]) -> Record:
    """Store a changed record under a new id, and erase the old record.

    A new id is needed because erasing an id removes all of its versions.
    """
    latest = transaction.latest(record)
    transaction.erase("forget", record)
    return transaction.put("redact", replace(latest, id=new_id(), text=text, fields=fields))
