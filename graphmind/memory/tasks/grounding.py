"""Finds the artifacts (the recorded steps of tasks) that support or contradict a claim.

Only words are compared, so a match is no proof.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graphmind.memory.records import Record
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.artifacts import prose_fields
from graphmind.memory.tasks.trust import Trust
from graphmind.retrieval.tokenize import STOP_WORDS, stems, words_in

# A statement is related to a claim if it contains at least this share of the claim's words.
MIN_RELATED_OVERLAP = 0.5
# A statement counts as saying the same as a claim if it contains at least this share of the claim's words.
MIN_SAME_OVERLAP = 0.8

_NEGATION = re.compile(r"(?i)\b(?:no|not|never|none|cannot|\w+n['’]t)\b")
_NUMBER = re.compile(r"\b[0-9]+(?:\.[0-9]+)*")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
# These fields state what is true. Goals, questions and follow-ups assert nothing, so they are not read.
_ASSERTING_FIELDS = {"summary", "why_chosen", "method_summary", "what_worked", "validation", "notes"}
# These fields state what failed or was not chosen.
_DENYING_FIELDS = {"what_failed", "failed_attempts", "alternatives"}
_FAILURE_WORD = re.compile(r"(?i)\b(?:fail|broke|break|crash)")


class ClaimMatch(NamedTuple):
    artifact: Record
    statement: str
    overlap: float
    supports: bool


def match_claim(claim: str, artifacts: Iterable[Record], trust: Trust) -> list[ClaimMatch]:
    """Return the artifacts that are about a claim, each with its closest statement, the best match first."""
    claim_terms = _terms(claim)
    matches: list[ClaimMatch] = []
    if not claim_terms:
        return []
    for artifact in artifacts:
        scored = (
            (len(claim_terms & _terms(sentence)) / len(claim_terms), name, sentence)
            for name, sentence in _statements(artifact)
        )
        overlap, name, statement = max(scored, key=lambda candidate: candidate[0], default=(0.0, "", ""))
        if overlap >= MIN_RELATED_OVERLAP:
            refuted = bool(trust.verdicts(artifact).refuting)
            agrees = _agrees(claim, statement, name, artifact.fields.get("supports_claim"))
            matches.append(ClaimMatch(artifact, statement, round(overlap, 2), agrees and not refuted))
    return sorted(matches, key=lambda match: -match.overlap)


def closest_line(claim: str, lines: Iterable[str]) -> tuple[str, float] | None:
    """Return the line closest to a claim and the share of the claim's words in it, or None if no line is close."""
    claim_terms = _terms(claim)
    shares = ((line, len(claim_terms & _terms(line)) / max(len(claim_terms), 1)) for line in lines)
    return max((pair for pair in shares if pair[1] >= MIN_RELATED_OVERLAP), key=lambda pair: pair[1], default=None)


def _statements(artifact: Record) -> Iterator[tuple[str, str]]:
    """Yield the field name and the text of each sentence in which an artifact states a fact."""
    for name, text in prose_fields(artifact.fields):
        if (name in _ASSERTING_FIELDS or name in _DENYING_FIELDS) and tasks.effective_type(artifact) != tasks.START:
            yield from ((name, sentence) for sentence in _SENTENCE_END.split(text))


def _agrees(claim: str, statement: str, field: str, supports_claim: bool | None) -> bool:
    """Return whether a statement agrees with a claim: no numbers conflict, and both affirm or both deny."""
    claim_numbers, statement_numbers = set(_NUMBER.findall(claim)), set(_NUMBER.findall(statement))
    if claim_numbers - statement_numbers and statement_numbers - claim_numbers:
        return False
    claim_is_negated = bool(_NEGATION.search(claim))
    if field in _DENYING_FIELDS or supports_claim is False:
        return claim_is_negated or bool(_FAILURE_WORD.search(claim))
    return claim_is_negated == bool(_NEGATION.search(statement))


def _terms(text: str) -> set[str]:
    return set(stems([word for word in words_in(_NEGATION.sub(" ", text)) if word not in STOP_WORDS]))
