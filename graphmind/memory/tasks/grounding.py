"""Which artifacts speak for or against a claim. It compares words, so it finds what to read and proves nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graphmind.memory.records import Record
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.artifacts import prose_of
from graphmind.memory.tasks.trust import Trust
from graphmind.retrieval.tokenize import FILLERS, stems, words_in

# The share of a claim's words that a statement must hold to be about it, and to be taken as saying the same.
ABOUT, SAME = 0.5, 0.8

_NEGATION = re.compile(r"(?i)\b(?:no|not|never|none|cannot|\w+n['’]t)\b")
_NUMBER = re.compile(r"\b[0-9]+(?:\.[0-9]+)*")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
# What is hoped for, asked or left to do asserts nothing.
_ASSERTING = {"summary", "why_chosen", "method_summary", "what_worked", "validation", "notes"}
_DENYING = {"what_failed", "failed_attempts", "alternatives"}
_FAILING = re.compile(r"(?i)\b(?:fail|broke|break|crash)")


class Bearing(NamedTuple):
    artifact: Record
    statement: str
    overlap: float
    supports: bool


def bearings(claim: str, artifacts: Iterable[Record], trust: Trust) -> list[Bearing]:
    """The closest first."""
    wanted, found = _terms(claim), []
    for artifact in artifacts if wanted else ():
        scored = ((len(wanted & _terms(said)) / len(wanted), name, said) for name, said in _statements(artifact))
        overlap, name, statement = max(scored, key=lambda it: it[0], default=(0.0, "", ""))
        if overlap >= ABOUT:
            refuted = bool(trust.verdicts(artifact).refuting)
            agrees = _agrees(claim, statement, name, artifact.fields.get("supports_claim"))
            found.append(Bearing(artifact, statement, round(overlap, 2), agrees and not refuted))
    return sorted(found, key=lambda it: -it.overlap)


def closest_line(claim: str, lines: Iterable[str]) -> tuple[str, float] | None:
    """The line that is most about a claim, if any is, and the share of the claim's words that it holds."""
    wanted = _terms(claim)
    shares = ((line, len(wanted & _terms(line)) / max(len(wanted), 1)) for line in lines)
    return max((it for it in shares if it[1] >= ABOUT), key=lambda it: it[1], default=None)


def _statements(artifact: Record) -> Iterator[tuple[str, str]]:
    for name, text in prose_of(artifact.fields):
        if (name in _ASSERTING or name in _DENYING) and tasks.role_of(artifact) != tasks.START:
            yield from ((name, sentence) for sentence in _SENTENCE_END.split(text))


def _agrees(claim: str, statement: str, field: str, supports_claim: bool | None) -> bool:
    claimed, stated = set(_NUMBER.findall(claim)), set(_NUMBER.findall(statement))
    if claimed - stated and stated - claimed:
        return False
    negated = bool(_NEGATION.search(claim))
    if field in _DENYING or supports_claim is False:
        return negated or bool(_FAILING.search(claim))
    return negated == bool(_NEGATION.search(statement))


def _terms(text: str) -> set[str]:
    return set(stems([word for word in words_in(_NEGATION.sub(" ", text)) if word not in FILLERS]))
