"""Literal and regex search. The index only says which files need not be read."""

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
from graphmind.search.ranking import Found
from graphmind.search.trigram_query import ANYTHING, Plan, candidates, plan_for
from graphmind.store.graph import Graph

MAX_PATTERN = 100_000
MAX_HITS = 3_000_000

# In a class, or before a quantifier, a letter and its accent do not act as the one character would.
_COUNTS_CHARACTERS = re.compile(r"\[|[^\x00-\x7f][*+?{]")


def _with_accent_forms(pattern: str, *, literal: bool) -> list[str]:
    """Composed and separate accents look the same, so a pattern in either form finds both."""
    forms = accent_forms(pattern)
    # A pattern in neither form holds a look-alike, such as the Kelvin sign, and is after just that.
    return forms if len(forms) == 2 and (literal or not _COUNTS_CHARACTERS.search(pattern)) else [pattern]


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
    """Matches any of the patterns."""
    if sum(map(len, patterns)) > MAX_PATTERN:
        raise UsageError(f"the pattern is longer than {MAX_PATTERN:,} characters")

    def parsed(fold: bool) -> regex.Tree:
        trees = [
            regex.literal(form, fold=fold) if literal else regex.parse(form, fold=fold, multiline=multiline)
            for pattern in patterns
            for form in _with_accent_forms(pattern, literal=literal)
        ]
        return trees[0] if len(trees) == 1 else regex.Choice(tuple(trees))

    tree = parsed(ignore_case)
    if smart_case and not ignore_case:
        items = [item for leaf in regex.leaves(tree) if isinstance(leaf, regex.Class) for item in leaf.items]
        ranges = [item for item in items if isinstance(item, regex.Range) and item.first != "\n"]
        if ranges and not any(item.first.isupper() for item in ranges):
            tree = parsed(True)
    if whole_line:
        tree = regex.Chain((regex.Look("^"), tree, regex.Look("$")))
    return Matcher(tree, word=word and not whole_line, multiline=multiline)


def documents(graph: Graph | None, scope: Scope, plan: Plan = ANYTHING, holding: str = "") -> list[Document]:
    """Those in scope that may satisfy a plan."""
    if graph is None:
        return scope.others
    files = filter(scope.admits, candidates(graph, plan))
    return [*(Document.indexed(graph.root, file, holding) for file in sorted(files)), *scope.others]


def find(
    graph: Graph | None, scope: Scope, matcher: Matcher, *, invert: bool = False, most: int | None = None
) -> Iterator[tuple[Document, Found]]:
    """The documents with matching lines, and up to `most` of those lines for each."""
    room = MAX_HITS
    for document in (
        documents(graph, scope) if invert else documents(graph, scope, plan_for(matcher.tree), matcher.required)
    ):
        if not (text := document.read()):
            continue
        lines = matcher.lines(text)
        if invert:
            matching = {number for number, _, _ in lines}
            lines = ((at, line, []) for at, line in enumerate(split_lines(text), 1) if at not in matching)
        wanted = islice(lines, min(most or room + 1, room + 1))
        found = [(Hit(document, at, spans), line) for at, line, spans in wanted]
        room -= len(found)
        if room < 0:
            raise UsageError(f"over {MAX_HITS:,} lines match; narrow the pattern or the paths")
        if found:
            document.text = text
            yield document, found
