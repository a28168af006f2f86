"""Searches for literal text or a regular expression. The trigram index only rules out files that cannot match."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from graphmind.base.errors import UsageError
from graphmind.base.unicode import accent_forms
from graphmind.render.source_lines import split_lines
from graphmind.search import regex
from graphmind.search.hits import Document, Hit, Scope
from graphmind.search.matcher import Matcher
from graphmind.search.ranking import HitsWithText
from graphmind.search.trigram_query import ANYTHING, TrigramQuery, candidates, query_for
from graphmind.store.graph import Graph

# This limit is in characters. A pattern file with thousands of names still fits.
MAX_PATTERN = 100_000
# The number of hits is limited, because every hit is held in memory until all are ranked.
MAX_HITS = 3_000_000

# This finds a character class, or a quantifier after a non-ASCII letter. Such a pattern would change its meaning if an
# accented letter were decomposed into two characters.
_UNSAFE_TO_DECOMPOSE = re.compile(r"\[|[^\x00-\x7f][*+?{]")


def _with_accent_forms(pattern: str, *, literal: bool) -> list[str]:
    """Return the pattern in both Unicode forms, NFC and NFD, or only as it was typed if converting it is unsafe."""
    forms = accent_forms(pattern)
    # There are three forms if the pattern is neither NFC nor NFD, as when it has a look-alike such as the Kelvin sign.
    # That pattern must match only as it was typed.
    return forms if len(forms) == 2 and (literal or not _UNSAFE_TO_DECOMPOSE.search(pattern)) else [pattern]


def matcher_for(
    patterns: Sequence[str],
    *,
    literal: bool,
    ignore_case: bool = False,
    smart_case: bool = False,
    word: bool = False,
    whole_line: bool = False,
    multiline: bool = False,
) -> Matcher:
    """Build a matcher that finds text matching any of the patterns."""
    if sum(map(len, patterns)) > MAX_PATTERN:
        raise UsageError(f"the pattern is longer than {MAX_PATTERN:,} characters")

    def parse_all(fold: bool) -> regex.Tree:
        trees = [
            regex.literal(form, fold=fold) if literal else regex.parse(form, fold=fold, multiline=multiline)
            for pattern in patterns
            for form in _with_accent_forms(pattern, literal=literal)
        ]
        return trees[0] if len(trees) == 1 else regex.Alternation(tuple(trees))

    tree = parse_all(ignore_case)
    if smart_case and not ignore_case:
        items = [item for leaf in regex.leaves(tree) if isinstance(leaf, regex.CharacterClass) for item in leaf.items]
        ranges = [item for item in items if isinstance(item, regex.Range) and item.first != "\n"]
        if ranges and not any(item.first.isupper() for item in ranges):
            tree = parse_all(True)
    if whole_line:
        tree = regex.Concatenation((regex.Assertion("^"), tree, regex.Assertion("$")))
    return Matcher(tree, word=word and not whole_line, multiline=multiline)


def documents(
    graph: Graph | None, scope: Scope, query: TrigramQuery = ANYTHING, required_text: str = ""
) -> list[Document]:
    """Return the documents in scope that have the trigrams which the query requires."""
    if graph is None:
        return scope.unindexed_documents
    files = filter(scope.admits, candidates(graph, query))
    return [*(Document.indexed(graph.root, file, required_text) for file in sorted(files)), *scope.unindexed_documents]


def find(
    graph: Graph | None, scope: Scope, matcher: Matcher, *, invert: bool = False, max_lines: int | None = None
) -> Iterator[tuple[Document, HitsWithText]]:
    """Yield each document that has matching lines, with up to `max_lines` of those lines."""
    hits_left = MAX_HITS
    if invert:
        candidate_documents = documents(graph, scope)
    else:
        candidate_documents = documents(graph, scope, query_for(matcher.tree), matcher.required)
    for document in candidate_documents:
        if not (text := document.read()):
            continue
        lines = matcher.lines(text)
        if invert:
            matching = {number for number, _, _ in lines}
            lines = ((number, line, []) for number, line in enumerate(split_lines(text), 1) if number not in matching)
        within_limit = islice(lines, min(max_lines or hits_left + 1, hits_left + 1))
        hits = [(Hit(document, number, spans), line) for number, line, spans in within_limit]
        hits_left -= len(hits)
        if hits_left < 0:
            raise UsageError(f"over {MAX_HITS:,} lines match; narrow the pattern or the paths")
        if hits:
            document.text = text
            yield document, hits
