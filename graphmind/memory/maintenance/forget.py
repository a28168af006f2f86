"""Erases a record together with every copy of its text that graphmind has made in other records."""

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
# So many words in a row are a quotation, however common each is.
_QUOTED_WORDS = 4
# A shorter word gives nothing away by itself.
_TELLING_LENGTH = 4
# What the step that ends a task or a run copies from the step that began it.
_COPIED_FIELDS = ("goal", "tool_name", "tool_version", "command")


class Quotations:
    """Recognises a recorded search or prompt that gives away some of a forgotten text."""

    def __init__(self, forgotten: Iterable[Record], remaining: Iterable[Record]) -> None:
        self._texts = [" ".join(["", *_WORD.findall(folded(record.text)), ""]) for record in forgotten]
        self._words = {word for text in self._texts for word in text.split()}
        self._remaining = remaining

    @cached_property
    def _remaining_text(self) -> str:
        return "\n".join(folded(record.text) for record in self._remaining if not summaries.is_query_record(record))

    def found_in(self, line: str) -> bool:
        """Whether it holds a run of the forgotten words, or one that the memory no longer has anywhere else."""
        from graphmind.retrieval.tokenize import STOP_WORDS

        words = _WORD.findall(folded(line))
        for start in range(len(words) - _QUOTED_WORDS + 1):
            run = words[start : start + _QUOTED_WORDS]
            if self._words.issuperset(run) and any(f" {' '.join(run)} " in text for text in self._texts):
                return True
        telling = (word for word in self._words.intersection(words) - STOP_WORDS if len(word) >= _TELLING_LENGTH)
        return any(word not in self._remaining_text for word in telling)


def forget(transaction: Transaction, store: RecordStore, record: Record) -> list[Record]:
    """Return what was erased, the record first. A record that only quoted it is stored anew without that."""
    erased = _with_copies(store, record)
    for doomed in erased.values():
        transaction.erase("forget", doomed)
    _reinstate_sources(transaction, store, erased)
    _clean_steps(transaction, store, erased)
    remaining = [other for other in store.records.values() if other.id not in erased]
    quotations = Quotations(erased.values(), remaining)
    for check in filter(tasks.is_claim_check, store.of_kind(transaction.tenant, ARTIFACT)):
        if check.id not in erased and quotations.found_in(check.fields.get("summary", "").partition(": ")[2]):
            transaction.erase("forget", erased.setdefault(check.id, check))
    _clean_summaries(transaction, store, erased, quotations)
    return list(erased.values())


def _wordings(record: Record) -> set[tuple[str, ...]]:
    return {parse_wording(text).words for text in record.text.split(VARIANT_SEPARATOR)}


def _with_copies(store: RecordStore, record: Record) -> dict[str, Record]:
    """What was made from the record, and what was retired for saying the same as it."""
    made_from: dict[str, list[Record]] = defaultdict(list)
    retired_for: dict[str, list[Record]] = defaultdict(list)
    shared = []
    for other in store.records.values():
        if successor := store.records.get(other.fields.get("superseded_by") or other.fields.get("merged_into", "")):
            retired_for[successor.id].append(other)
            if _is_made_from(successor, other):
                made_from[other.id].append(successor)
        for link in other.links if LESSON in other.tags and "source_count" in other.fields else ():
            if link.type in ("SUPERSEDES", "BUILDS_ON"):
                made_from[link.to].append(other)
        if other.fields.get("source_tenant") == record.tenant:
            shared.append(other)

    said = _wordings(record) if record.kind != DOCUMENT else set()

    def says_it(other: Record) -> bool:
        """An earlier text of a file is a version of the same document."""
        if other.kind == DOCUMENT:
            return True
        # A lesson leaves out a wording that is a sentence of a fuller one.
        if _is_made_from(record, other) and canonical(other.text) in canonical(record.text):
            return True
        return not said.isdisjoint(_wordings(other))

    found, pending = {}, [record, *filter(says_it, shared)]
    while pending:
        if (current := pending.pop(0)).id not in found:
            found[current.id] = current
            pending += [*made_from[current.id], *filter(says_it, retired_for[current.id])]
            pending += [copy for copy in shared if copy.fields.get("promoted_from") == current.id]
    return found


def _is_made_from(successor: Record, source: Record) -> bool:
    """A lesson or a merged trail is. A text that somebody wrote in its place is not."""
    is_lesson = successor.fields.get("source_count", 0) > source.fields.get("source_count", 1)
    return is_lesson or successor.kind == TRAIL


def _reinstate_sources(transaction: Transaction, store: RecordStore, erased: dict[str, Record]) -> None:
    """The other sources of an erased lesson or merged trail count again, since nothing else says what they do."""
    for source in store.of_kind(transaction.tenant, *{record.kind for record in erased.values()}):
        for name in ("superseded_by", "merged_into"):
            successor = erased.get(source.fields.get(name, ""))
            if successor and source.id not in erased and _is_made_from(successor, source):
                fields = {key: value for key, value in source.fields.items() if key != name}
                in_force = "confirmed" if source.kind == FACT else "final"
                status = in_force if source.status == "superseded" else source.status
                transaction.update("reinstate", source, status=status, fields=fields)


def _clean_steps(transaction: Transaction, store: RecordStore, erased: dict[str, Record]) -> None:
    origins = [record for record in erased.values() if record.kind == ARTIFACT]
    for step in store.of_kind(transaction.tenant, ARTIFACT) if origins else ():
        if step.id not in erased and (copied := _copied_from(step, origins)):
            fields = {name: value for name, value in step.fields.items() if name not in copied}
            successor = _store_anew(transaction, step, text=artifact_text(step.type, fields), fields=fields)
            _redirect(transaction, store, step.id, successor.id)


def _copied_from(step: Record, origins: Sequence[Record]) -> list[str]:
    for origin in origins:
        if step.type == tasks.RUN_FINISH and step.fields.get("run_id") == origin.id:
            return [name for name in _COPIED_FIELDS if step.fields.get(name) == origin.fields.get(name, "")]
        if step.type == tasks.FINISH and step.fields.get("goal") == tasks.Task(origin.id, [origin]).goal:
            return ["goal"] if tasks.task_id_of(step) == tasks.task_id_of(origin) else []
    return []


def _redirect(transaction: Transaction, store: RecordStore, old_id: str, new_id_: str) -> None:
    """So that links and replies follow a record to its new id."""
    for record in store.records.values():
        if record.tenant == transaction.tenant and transaction.records.get(record.id, record) is not None:
            latest = transaction.latest(record)
            links = tuple(replace(link, to=new_id_) if link.to == old_id else link for link in latest.links)
            fields = {name: new_id_ if value == old_id else value for name, value in latest.fields.items()}
            if (links, fields) != (latest.links, latest.fields):
                transaction.update("relink", record, new_id_, links=links, fields=fields)


def _clean_summaries(
    transaction: Transaction, store: RecordStore, erased: dict[str, Record], quotations: Quotations
) -> None:
    """A summary quotes decisions, failures and tasks, each after its id, and what was asked."""
    ids = {*transaction.records, *(tasks.task_id_of(record) for record in erased.values())}
    marks = [f"[{id_[-SHORT_ID:]}]" for id_ in ids]
    for record in store.of_kind(transaction.tenant, SESSION):
        questions = record.fields.get("questions", [])
        kept = [question for question in questions if not quotations.found_in(question)]
        if record.id in erased or (kept == questions and not any(mark in record.text for mark in marks)):
            continue
        if record.status == "final":
            fields = {**record.fields, "questions": kept}
            text = summaries.summary_text(
                msgspec.convert(fields, summaries.Summary), store, transaction.tenant, without=marks
            )
            _store_anew(transaction, record, text=text, fields=fields)
        else:
            transaction.erase("forget", record)


def _store_anew(transaction: Transaction, record: Record, *, text: str, fields: dict[str, object]) -> Record:
    """Under a new id, since all the versions of an id are erased together."""
    latest = transaction.latest(record)
    transaction.erase("forget", record)
    return transaction.put("redact", replace(latest, id=new_id(), text=text, fields=fields))
