"""Searches for a word that may have up to two dropped, added, changed or swapped characters.

Two edits can change every trigram of a word, so the trigram index cannot find the word. Instead, the pattern is
compared with every distinct word in the searched files, and the similar words are then searched for exactly.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from graphmind.base.errors import UsageError
from graphmind.index.manager import IndexManager
from graphmind.search.hits import Document, Scope
from graphmind.search.ranking import HitsWithText
from graphmind.search.re2_pattern import escaped
from graphmind.search.text import documents, find, matcher_for
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

MAX_EDITS = 2
# A longer word is ignored, because it is data rather than a name.
MAX_LENGTH = 200
# Only this many spellings of each word are searched for, closest first.
MAX_SPELLINGS = 100

# These points are added to a hit's score. Each outweighs the points that ranking.py gives to source over tests. A use
# of the exact word also outranks the definition of a word that is spelt differently.
EXACT_BONUS = 1000  # The word needs no edit.
EDIT_PENALTY = -900  # This is added for each edit.
CASE_PENALTY = -450  # The word has another letter case.
PARTIAL_PENALTY = -1000  # Only part of a name matches.

_WORD = re.compile(r"\w+")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")


class Vocabulary:
    """Holds every word seen so far, by length. Words are never removed, because a stale word simply finds nothing."""

    def __init__(self, index_manager: IndexManager | None = None) -> None:
        self.by_length: dict[int, list[str]] = defaultdict(list)
        self._seen: set[bytes] = set()
        self._digests: set[int] = set()

    def add_documents(self, texts: Iterable[Document]) -> None:
        from graphmind.retrieval.tokenize import tokens_of

        for document in texts:
            if document.file is not None:
                if document.file.digest in self._digests:
                    continue
                self._digests.add(document.file.digest)
            # Splitting bytes is several times faster than a regex, which then sees each token only once.
            tokens = set(tokens_of(document.read())) - self._seen
            self._seen |= tokens
            for word in _WORD.findall(b" ".join(tokens).decode()):
                if len(word) <= MAX_LENGTH:
                    self.by_length[len(word)].append(word)

    def with_length_between(self, shortest: int, longest: int) -> list[str]:
        return [word for length in range(shortest, longest + 1) for word in self.by_length.get(length, ())]


def fuzzy_find(
    index_manager: IndexManager, graph: Graph | None, scope: Scope, pattern: str
) -> Iterator[tuple[Document, HitsWithText]]:
    pattern = pattern.strip()
    words = _WORD.findall(pattern)
    if not 2 <= len("".join(words)) <= MAX_LENGTH:
        raise UsageError(f"a fuzzy pattern needs between 2 and {MAX_LENGTH} letters or digits")
    indexed, unindexed = index_manager.cached(Vocabulary), Vocabulary()
    indexed.add_documents(documents(graph, Scope(scope.admits)))
    unindexed.add_documents(scope.unindexed_documents)

    vocabularies = (indexed, unindexed)

    def similar_words(word: str) -> list[str]:
        """Return the known words that are similar to `word`, most similar first."""
        candidates = {candidate for vocabulary in vocabularies for candidate in _prefilter(word, vocabulary)}
        ratings = {candidate: rating for candidate in candidates if (rating := _closeness(word, candidate)) is not None}
        return sorted(ratings, key=lambda candidate: (-ratings[candidate], candidate))

    # A space or a dot may itself be the typo. So several words are also tried joined, and one word is also tried split.
    joined = "".join(words)
    alternatives = [_any_of(similar_words(joined))]
    if len(words) > 1:
        alternatives.append(r"\W{1,3}".join(_any_of([word, *similar_words(word)]) for word in words))
    elif len(joined) > 5:
        shorter = (word for vocabulary in vocabularies for word in vocabulary.with_length_between(2, len(joined) - 2))
        known = {word for word in shorter if word in joined}
        alternatives += [
            rf"{head}\W{joined[len(head) :]}" for head in sorted(known) if joined.removeprefix(head) in known
        ]
    members = _qualified_definitions(graph, words, similar_words(words[-1])) if graph and len(words) > 1 else {}
    alternatives.append(_any_of(sorted({node.name for node, _ in members.values()})))

    scores: dict[str, int | None] = {}
    for document, matches in find(graph, scope, matcher_for(alternatives, literal=False, word=True)):
        close_hits: HitsWithText = []
        for hit, line in matches:
            for text in {line[start:end] for start, end in hit.spans} - scores.keys():
                scores[text] = _closeness(" ".join(words), " ".join(_WORD.findall(text)))
            rated = {span: rating for span in hit.spans if (rating := scores[line[span[0] : span[1]]]) is not None}
            if document.file and (member := members.get((document.file.file, hit.line))):
                node, member_rating = member
                rated[node.col, node.col + len(node.name)] = member_rating
            if rated:
                hit.score = max(rated.values())
                hit.spans = sorted(span for span, rating in rated.items() if rating == hit.score)
                close_hits.append((hit, line))
        if close_hits:
            yield document, close_hits


def _qualified_definitions(graph: Graph, words: list[str], names: list[str]) -> dict[tuple[int, int], tuple[Node, int]]:
    """Return the definitions that a dotted pattern such as `Cart.totl` may mean and their points, by file and line.

    A text search would miss them, because the definition of `Cart.total` does not contain that text.
    """
    members = {}
    for node in graph.rows(Node, "name", names[:MAX_SPELLINGS]):
        rating = _closeness(" ".join(words), " ".join(node.qualified_name.split(".")[-len(words) :]))
        if rating is not None and node.parent:
            members[node.file, node.line] = node, rating
    return members


def _any_of(words: list[str]) -> str:
    """Return a regular expression that matches any of the words. For an empty list, it matches nothing."""
    return f"(?:{'|'.join(map(escaped, words[:MAX_SPELLINGS]))})" if words else r"[^\x00-\x{10FFFF}]"


def _prefilter(word: str, vocabulary: Vocabulary) -> list[str]:
    """Return the words that contain all but two of this word's characters, in order."""
    from rapidfuzz import process
    from rapidfuzz.distance import LCSseq

    size = len(word)
    words = vocabulary.with_length_between(size - MAX_EDITS, MAX_LENGTH if size > 5 else size + MAX_EDITS)
    matches = process.extract(
        word, words, scorer=LCSseq.similarity, processor=str.lower, score_cutoff=max(size - MAX_EDITS, 1), limit=None
    )
    return [candidate for candidate, _, _ in matches]


def _closeness(wanted: str, word: str) -> int | None:
    """Return the points for `word` as a spelling of `wanted`, or None if it is too different.

    If the whole word is too different, its parts are tried, such as `Header` in `parseHeader`.
    """
    if (whole := _edit_score(wanted, word)) is not None or len(wanted) <= 5:
        return whole
    parts = [match.span() for match in _PARTS.finditer(word)]
    runs = (word[start:end] for start, _ in parts for _, end in parts if abs(end - start - len(wanted)) <= MAX_EDITS)
    ratings = [min(rating, 0) + PARTIAL_PENALTY for run in runs if (rating := _edit_score(wanted, run)) is not None]
    return max(ratings, default=None)


def _edit_score(wanted: str, word: str) -> int | None:
    """Return the points for a word within the allowed edit distance, or else None."""
    from rapidfuzz.distance import DamerauLevenshtein

    # Two edits would turn any very short word into any other.
    allowed = MAX_EDITS if max(len(wanted), len(word)) > 4 else 1
    edits = DamerauLevenshtein.distance(wanted.lower(), word.lower(), score_cutoff=allowed)
    if edits > allowed:
        return None
    case_differs = DamerauLevenshtein.distance(wanted, word, score_cutoff=edits) > edits
    return (EDIT_PENALTY * edits if edits else EXACT_BONUS) + (CASE_PENALTY if case_differs else 0)
