"""Search that forgives two dropped, added, changed or swapped characters.

Two edits can leave no trigram of a word intact, so the index cannot find the word. Instead the pattern is compared
with every distinct word in scope, and then the near ones are searched for exactly.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from graphmind.base.errors import UsageError
from graphmind.index.manager import IndexManager
from graphmind.search.hits import Document, Scope
from graphmind.search.ranking import Found
from graphmind.search.re2_pattern import escaped
from graphmind.search.text import documents, find, matcher_for
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

MAX_EDITS = 2
MAX_LENGTH = 200
# The spellings of each word that are searched for, the nearest first.
MAX_SPELLINGS = 100

# Each outweighs the ranking's difference between source and tests, and an exact word outweighs a near definition.
EXACT, EDIT, CASE, PARTIAL = 1000, -900, -450, -1000

_WORD = re.compile(r"\w+")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")


class Vocabulary:
    """Every word seen so far, by length. A word that has since gone is harmless: searching for it finds nothing."""

    def __init__(self, index_manager: IndexManager | None = None) -> None:
        self.by_length: dict[int, list[str]] = defaultdict(list)
        self._seen: set[bytes] = set()
        self._digests: set[int] = set()

    def learn(self, texts: Iterable[Document]) -> None:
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

    def between(self, shortest: int, longest: int) -> list[str]:
        return [word for length in range(shortest, longest + 1) for word in self.by_length.get(length, ())]


def fuzzy_find(
    index_manager: IndexManager, graph: Graph | None, scope: Scope, pattern: str
) -> Iterator[tuple[Document, Found]]:
    pattern = pattern.strip()
    words = _WORD.findall(pattern)
    if not 2 <= len("".join(words)) <= MAX_LENGTH:
        raise UsageError(f"a fuzzy pattern needs between 2 and {MAX_LENGTH} letters or digits")
    indexed, others = index_manager.kept(Vocabulary), Vocabulary()
    indexed.learn(documents(graph, Scope(scope.admits)))
    others.learn(scope.others)

    def near(word: str) -> list[str]:
        scores = {it: _nearness(word, it) for each in (indexed, others) for it in _similar(word, each)}
        return sorted((it for it in scores if scores[it] is not None), key=lambda it: (-(scores[it] or 0), it))

    # A space or a dot may itself be the typo, so the words are also tried as one, and one word as two.
    joined = "".join(words)
    choices = [_any_of(near(joined))]
    if len(words) > 1:
        choices.append(r"\W{1,3}".join(_any_of([word, *near(word)]) for word in words))
    elif len(joined) > 5:
        known = {word for each in (indexed, others) for word in each.between(2, len(joined) - 2) if word in joined}
        choices += [rf"{it}\W{joined[len(it) :]}" for it in sorted(known) if joined.removeprefix(it) in known]
    members = _members(graph, words, near(words[-1])) if graph and len(words) > 1 else {}
    choices.append(_any_of(sorted({node.name for node, _ in members.values()})))

    scores: dict[str, int | None] = {}
    for document, found in find(graph, scope, matcher_for(choices, literal=False, word=True)):
        kept: Found = []
        for hit, line in found:
            for text in {line[start:end] for start, end in hit.spans} - scores.keys():
                scores[text] = _nearness(" ".join(words), " ".join(_WORD.findall(text)))
            rated = {span: rating for span in hit.spans if (rating := scores[line[span[0] : span[1]]]) is not None}
            if document.file and (member := members.get((document.file.file, hit.line))):
                rated[member[0].col, member[0].col + len(member[0].name)] = member[1]
            if rated:
                hit.score = max(rated.values())
                hit.spans = sorted(span for span, rating in rated.items() if rating == hit.score)
                kept.append((hit, line))
        if kept:
            yield document, kept


def _members(graph: Graph, words: list[str], names: list[str]) -> dict[tuple[int, int], tuple[Node, int]]:
    """The definitions that a qualified name may mean, by file and line. No line of text spells such a name."""
    members = {}
    for node in graph.rows(Node, "name", names[:MAX_SPELLINGS]):
        rating = _nearness(" ".join(words), " ".join(node.qualified_name.split(".")[-len(words) :]))
        if rating is not None and node.parent:
            members[node.file, node.line] = node, rating
    return members


def _any_of(words: list[str]) -> str:
    return f"(?:{'|'.join(map(escaped, words[:MAX_SPELLINGS]))})" if words else r"[^\x00-\x{10FFFF}]"


def _similar(word: str, vocabulary: Vocabulary) -> list[str]:
    """A quick first sieve: the words that hold all but two of this one's characters, in order."""
    from rapidfuzz import process
    from rapidfuzz.distance import LCSseq

    size = len(word)
    words = vocabulary.between(size - MAX_EDITS, MAX_LENGTH if size > 5 else size + MAX_EDITS)
    found = process.extract(
        word, words, scorer=LCSseq.similarity, processor=str.lower, score_cutoff=max(size - MAX_EDITS, 1), limit=None
    )
    return [each for each, _, _ in found]


def _nearness(wanted: str, word: str) -> int | None:
    """What a word adds to a line's score, or None if neither it nor a run of its parts is near enough."""
    if (whole := _rating(wanted, word)) is not None or len(wanted) <= 5:
        return whole
    parts = [match.span() for match in _PARTS.finditer(word)]
    runs = (word[start:end] for start, _ in parts for _, end in parts if abs(end - start - len(wanted)) <= MAX_EDITS)
    ratings = [min(rating, 0) + PARTIAL for run in runs if (rating := _rating(wanted, run)) is not None]
    return max(ratings, default=None)


def _rating(wanted: str, word: str) -> int | None:
    from rapidfuzz.distance import DamerauLevenshtein

    # Two edits would turn any very short word into any other.
    allowed = MAX_EDITS if max(len(wanted), len(word)) > 4 else 1
    edits = DamerauLevenshtein.distance(wanted.lower(), word.lower(), score_cutoff=allowed)
    if edits > allowed:
        return None
    recased = DamerauLevenshtein.distance(wanted, word, score_cutoff=edits) > edits
    return (EDIT * edits if edits else EXACT) + CASE * recased
