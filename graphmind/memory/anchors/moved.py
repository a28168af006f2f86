"""Finds an anchored definition that is no longer in its old file under its old label, such as `Cart.total`.

An anchor's captures describe the definition as it was. The similarity threshold is lower for a candidate that keeps
the old name and surroundings. The best candidate is accepted only if it clearly beats all the others.
Look-alikes, which are similar definitions that already existed at the time of the capture, are never accepted.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice, product
from pathlib import PurePosixPath
from typing import NamedTuple

from graphmind.memory.anchors.candidates import (
    HIGH,
    IDENTICAL,
    IMPOSSIBLE,
    LOW,
    MEDIUM,
    VERY_HIGH,
    find_candidates,
    is_lookalike,
    neighbour_hashes,
    owner_prefix,
    sample_names,
    sibling_names,
    similarity_to,
)
from graphmind.memory.anchors.code import Code
from graphmind.memory.anchors.fingerprints import Source
from graphmind.memory.records import CodeCapture
from graphmind.store.schema import Node

# The best candidate must score this much higher than every other candidate.
_MARGIN = 0.1
# Each unchanged feature, such as the name or the file, adds this to a score. The bonus exceeds the margin, so a single
# feature can decide between candidates.
_FEATURE_BONUS = 0.15
# With fewer bigrams (pairs of adjacent tokens) than this, unrelated definitions have similar bodies by chance.
_SMALL_BIGRAM_COUNT = 16
# With fewer bigrams than this, unrelated definitions even have identical bodies by chance.
_TINY_BIGRAM_COUNT = 6

_NAME_PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")


def find_moved(code: Code, captures: Sequence[CodeCapture]) -> Node | None:
    """Return the definition that clearly matches one of an anchor's captures, trying the captures in order."""
    paths = list(dict.fromkeys(capture.path for capture in captures))
    for capture in captures:
        candidates = find_candidates(code, capture, paths, code.sources_containing(capture.rare_words) or ())
        lookalikes = {node for node in candidates if any(is_lookalike(code, other, node) for other in captures)}
        scorer = _CandidateScorer(code, capture, candidates, lookalikes)
        matches = [scorer.score(node) for node in candidates if node not in lookalikes]
        # A candidate that falls just short of its threshold still counts as a competitor.
        matches = [match for match in matches if match.similarity + _MARGIN >= match.threshold]
        if not matches:
            continue
        best, *competitors = sorted(matches, key=lambda match: -match.score)
        if best.similarity >= best.threshold and all(map(best.clearly_beats, competitors)):
            return best.node
    return None


class _Match(NamedTuple):
    node: Node
    similarity: float
    threshold: float  # The candidate is accepted only with at least this similarity.
    score: float  # This is the similarity, plus a bonus for each unchanged feature.

    def clearly_beats(self, other: _Match) -> bool:
        # The name alone must not decide between two edited bodies that are about equally similar, because the
        # definition may have been split in two.
        lead = self.similarity - other.similarity
        has_closer_body = self.similarity == IDENTICAL or lead >= _MARGIN or (lead > 0 and self.similarity >= VERY_HIGH)
        return has_closer_body and self.score - other.score >= _MARGIN


class _CandidateScorer:
    """Gives each candidate for one capture a score, and the similarity that it must reach."""

    def __init__(self, code: Code, capture: CodeCapture, candidates: list[Node], lookalikes: set[Node]) -> None:
        self._code, self._capture, self._owner = code, capture, owner_prefix(capture)
        self._is_small = capture.bigram_count < _SMALL_BIGRAM_COUNT
        # If the old class or file is gone, the definition may have moved together with its siblings.
        file = code.file(capture.path)
        self._scope_is_gone = file is None or (bool(self._owner) and self._owner not in code.source(file).members)
        self._name_is_unique = sum(node.name == capture.name for node in candidates) == 1
        # A look-alike that is missing from its place may have moved too, and could be mistaken for the definition.
        self._lookalike_is_missing = sum(node.label == capture.label for node in candidates) < capture.same_label_count
        copies = (node for node in lookalikes if similarity_to(code, capture, node) >= VERY_HIGH)
        self._body_is_ambiguous = capture.copy_count > 0 and (
            self._is_small or len(list(islice(copies, capture.copy_count))) < capture.copy_count
        )

    def score(self, node: Node) -> _Match:
        capture, source = self._capture, self._code.source_of(node)
        similarity = similarity_to(self._code, capture, node)
        is_identical = similarity > LOW and source.fingerprint(node) == capture.fingerprint
        similarity = IDENTICAL if is_identical else min(similarity, 0.99)

        same_label = node.label == capture.label
        same_file = source.file.path == capture.path
        same_stem = _file_stem(source.file.path) == _file_stem(capture.path)
        has_old_siblings = self._sibling_overlap(source, node) >= MEDIUM
        same_scope = self._is_in_same_scope(source, node, has_old_siblings=has_old_siblings, same_stem=same_stem)
        if node.name != capture.name:
            threshold = (
                self._threshold_if_renamed(source, node) if same_scope else self._threshold_if_renamed_and_moved(node)
            )
        elif same_label and self._lookalike_is_missing:
            threshold = LOW if same_scope and has_old_siblings and same_stem else IMPOSSIBLE
        elif same_scope or self._is_in_base_or_subclass(source, node):
            threshold = 0 if same_label and has_old_siblings else LOW
        else:
            threshold = self._threshold_if_moved(node, same_file=same_file)

        same_name = _normalized_name(node.name) == _normalized_name(capture.name)
        unchanged_features = (is_identical, same_name, same_label, same_file, same_stem, same_scope)
        return _Match(node, similarity, threshold, similarity + sum(unchanged_features) * _FEATURE_BONUS)

    def _sibling_overlap(self, source: Source, node: Node) -> float:
        """Estimate the Jaccard similarity of the captured definition's sibling names and a candidate's."""
        old, new = set(self._capture.siblings), set(sibling_names(source, node)) - {node.name}
        sample = sample_names(old | new)
        return sum(name in old and name in new for name in sample) / max(len(sample), 1)

    def _is_in_same_scope(self, source: Source, node: Node, *, has_old_siblings: bool, same_stem: bool) -> bool:
        """Return whether a candidate is in the old class or file, which may itself have been moved or renamed."""
        capture, owner = self._capture, owner_prefix(node)
        if owner == self._owner and source.file.path == capture.path:
            return True
        if not self._scope_is_gone:
            return False
        if owner and owner == self._owner and capture.same_label_count == 1:
            return True
        still_has_no_siblings = not capture.siblings and same_stem and len(sibling_names(source, node)) == 1
        return (has_old_siblings or still_has_no_siblings) and bool(owner) == bool(self._owner)

    def _is_in_base_or_subclass(self, source: Source, node: Node) -> bool:
        """Return whether the candidate's class is a base or a subclass of the old class, as their signatures show."""
        file = self._code.file(self._capture.path)
        if file is None:
            return False
        old_classes = [old for old in self._code.source(file).nodes if old.label == self._owner[:-1]]
        new_classes = [new for new in source.nodes if new.id == node.parent and new.parent]
        return any(
            _declares_base(old, new) or _declares_base(new, old) for old, new in product(old_classes, new_classes)
        )

    def _threshold_if_moved(self, node: Node, *, same_file: bool) -> float:
        """Return the threshold for a candidate that has the old name in another class or file."""
        if node.label == self._capture.label:
            if not self._is_small:
                return LOW
            # A short top-level definition, such as that of `logger`, may be repeated in every file.
            return MEDIUM if self._capture.same_label_count == 1 or self._owner else IMPOSSIBLE
        if self._is_small:
            return IDENTICAL if (self._name_is_unique or same_file) and not self._body_is_ambiguous else IMPOSSIBLE
        if not self._name_is_unique:
            return HIGH
        return MEDIUM if self._owner else LOW

    def _threshold_if_renamed_and_moved(self, node: Node) -> float:
        if self._body_is_ambiguous or self._capture.bigram_count < _TINY_BIGRAM_COUNT:
            return IMPOSSIBLE
        if not self._is_small:
            return VERY_HIGH
        return IDENTICAL if owner_prefix(node) == self._owner or not node.parent else IMPOSSIBLE

    def _threshold_if_renamed(self, source: Source, node: Node) -> float:
        """Return the threshold for a candidate that has another name in the old class or file."""
        capture = self._capture
        if node.name in capture.siblings or capture.name in sibling_names(source, node):
            return IMPOSSIBLE
        if _normalized_name(node.name) == _normalized_name(capture.name):
            return LOW
        same_neighbours = sum(
            new == old for new, old in zip(neighbour_hashes(source, node), capture.neighbours, strict=True)
        )
        if self._body_is_ambiguous or capture.bigram_count < _TINY_BIGRAM_COUNT:
            return IDENTICAL if same_neighbours == 2 else IMPOSSIBLE
        if self._is_small:
            return VERY_HIGH if same_neighbours else IDENTICAL
        names_share_a_word = bool(_name_words(node.name) & _name_words(capture.name))
        if capture.bigram_count < 2 * _SMALL_BIGRAM_COUNT:
            # A short definition is mostly its header, which looks alike in any wrapper or setter.
            return HIGH if names_share_a_word else VERY_HIGH
        return MEDIUM if names_share_a_word and same_neighbours else HIGH


def _declares_base(subclass: Node, base: Node) -> bool:
    return base.name != subclass.name and base.name in re.findall(r"\w+", subclass.signature)


def _file_stem(path: str) -> str:
    return PurePosixPath(path).stem.strip("_")


def _normalized_name(name: str) -> str:
    """Return what stays the same when a name is made private or changes between snake case and camel case."""
    return re.sub("[_#]", "", name).lower()


def _name_words(name: str) -> set[str]:
    return {word.lower() for word in _NAME_PART.findall(name)}
