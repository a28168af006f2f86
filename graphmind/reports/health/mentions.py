"""Uses of a name that no edge shows: in strings, templates and configuration, or put together at run time."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING

import re2

from graphmind.index.postings import grams_of, read_postings, slot_of
from graphmind.index.roles import ROLE_ORDER
from graphmind.render.source_lines import read_text
from graphmind.reports.diagrams.formats import MARK
from graphmind.search.regex import Choice, literal
from graphmind.search.trigram_query import candidates, plan_for
from graphmind.store.schema import UNPOSTED, File

if TYPE_CHECKING:
    from graphmind.store.graph import Graph

MAX_BYTES = 256 * 2**20

# With more names than this to look for in one file, it is quicker to list its words.
_FEW = 100
_WORD = re.compile(r"\w+")
# By family, the ways of reaching a definition by a computed name.
_REFLECTION = {
    "python": (
        *("getattr(", "globals(", "locals(", "vars(", " dir(", "(dir(", "eval(", "exec("),
        *("getmembers", "attrgetter", "methodcaller", "__dict__[", "__dict__.", "__getattribute__("),
    ),
    "typescript": ("this[", "any)[", "eval(", "Reflect.", "getOwnPropertyNames"),
    "java": ("getDeclared", "MethodHandles", "forName("),
    "csharp": ("BindingFlags", "GetMethod", "GetNestedType", "GetRuntimeMethod", "DeclaredMethods"),
    "php": ("->$", "->{", "::$", "::{", "call_user_func", "Reflection", "method_exists", "get_class_methods", "$this,"),
    "ruby": ("send(", "send ", "const_get", "method(", "constantize"),
    "c": ("##",),
    "rust": ("paste!", "concat_idents!", "format_ident!"),
}
# These only look like one.
_PLAIN = re.compile(r"""getattr\([^,()]+,\s*(['"])\w+\1\s*[,)]|__dict__(?:\[['"]\w+['"]\]|\.(?:update|copy|pop)\()""")
# A piece of a name in quotes, with something computed after it or before it.
_PREFIX = re2.compile(rb"""['"`](\w{2,})(?:%[s(]|[#$]?\{|['"`]\s*(?:\+|\.\s*\$))""")
_SUFFIX = re2.compile(rb"""(?:%s|\}|\+\s*['"`]|\w\s*\.\s*['"])(_\w{2,}|[A-Z]\w{2,})['"`]""")
# The same, where C's preprocessor pastes tokens.
_PASTED = re2.compile(rb"(\w{2,})[ \t]*##"), re2.compile(rb"##[ \t]*(_\w{2,}|[A-Z]\w{2,})")

Place = tuple[File, int]


@dataclass
class Own:
    """The lines of one file on which a name does not count as a mention."""

    heads: set[int] = field(default_factory=set)  # Where it is defined. Written twice there, it counts.
    body: range = range(0)


class Text:
    """Reads the workspace's files until a limit, past which `complete` is false."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._room = graph, MAX_BYTES

    @property
    def complete(self) -> bool:
        return self._room >= 0

    def _read(self, file: File) -> str:
        self._room -= file.size
        text = read_text(self._graph.root, file.path) if self.complete else ""
        # A picture of the project names everything in it.
        return "" if MARK in text[:200] else text

    def mentions(self, own: Mapping[str, Mapping[int, Own]], *, fold: Collection[str]) -> dict[str, Place]:
        """For each name, a line that holds it as a word, other than its own lines in each file.

        The names in `fold` are found in any letter case.
        """
        wanted, found = self._holders(own), dict[str, Place]()
        for file in sorted(map(self._graph.files.__getitem__, wanted), key=lambda it: (ROLE_ORDER[it.role], it.path)):
            if not (names := [name for name in wanted[file.file] if name not in found]):
                continue
            text = self._read(file)
            folded = text.lower() if fold else ""
            words = set(_WORD.findall(text)) if len(names) > _FEW else None
            for name in names:
                if name in fold or words is None or name in words or not name.isidentifier():
                    word, within = (name.lower(), folded) if name in fold else (name, text)
                    if line := _line_of(word, within, own[name].get(file.file, Own())):
                        found[name] = file, line
        return found

    def _holders(self, names: Collection[str]) -> dict[int, list[str]]:
        """The names that each file may hold. The postings are read once for all of them."""
        slots = {}
        for name in names:
            data = name.casefold().encode()
            slots[name] = {slot_of(gram) for grams in grams_of(data) for gram in grams}
        postings = read_postings(self._graph, set().union(*slots.values()))
        holders = defaultdict(list)
        for segment, files in self._graph.catalog.segments.items():
            posted = postings.get(segment, {})
            for name, its in slots.items():
                if segment == UNPOSTED or not its:
                    held: Collection[int] = files
                else:
                    held = (
                        files.intersection(reduce(and_, map(posted.__getitem__, its))) if its <= posted.keys() else ()
                    )
                for file in held:
                    holders[file].append(name)
        return holders

    def reflection(self, family: str) -> Reflection:
        found = Reflection()
        if words := _REFLECTION.get(family):
            files = candidates(self._graph, plan_for(Choice(tuple(map(literal, words)))))
            for file in sorted((it for it in files if it.family == family), key=lambda it: it.path):
                text = self._read(file) if file.role != "test" else ""
                if any(not _PLAIN.match(text, start) for word in words for start in _starts(word, text)):
                    found.add(file, text.encode())
        return found


class Reflection:
    """The files of one family of languages that reach definitions by computed names, and the pieces that they use."""

    def __init__(self) -> None:
        self.files: set[int] = set()
        self._starts: dict[str, Place] = {}
        self._ends: dict[str, Place] = {}

    def add(self, file: File, text: bytes) -> None:
        self.files.add(file.file)
        patterns = _PASTED if file.family == "c" else (_PREFIX, _SUFFIX)
        for pattern, pieces in zip(patterns, (self._starts, self._ends), strict=True):
            for match in pattern.finditer(text):
                if (piece := match[1].decode()) not in pieces and piece.strip("_"):
                    pieces[piece] = file, text.count(b"\n", 0, match.start()) + 1

    def piece_of(self, name: str) -> tuple[str, Place] | None:
        """The longest piece from which the name could be put together."""
        cuts = [at for at in range(1, len(name)) if name[at - 1] == "_" or name[at] == "_" or name[at].isupper()]
        found = [(name[:at], self._starts.get(name[:at])) for at in cuts]
        found += [(name[at:], self._ends.get(name[at:])) for at in cuts]
        return max(((piece, place) for piece, place in found if place), key=lambda it: len(it[0]), default=None)


def _starts(word: str, text: str) -> Iterator[int]:
    start = -1
    while (start := text.find(word, start + 1)) >= 0:
        yield start


def _line_of(word: str, text: str, own: Own) -> int:
    """The first line that mentions the word, or 0."""
    line, counted, heads = 1, 0, set(own.heads)
    for start in _starts(word, text):
        end = start + len(word)
        # What stands before the word may be an escape, as in "\nword".
        opens = not start or not _WORD.match(text, start - 1) or text[start - 2 : start - 1] == "\\"
        if opens and not _WORD.match(text, end):
            line, counted = line + text.count("\n", counted, start), start
            if line not in heads and line not in own.body:
                return line
            heads.discard(line)
    return 0
