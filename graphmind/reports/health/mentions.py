"""Searches the workspace's text for uses of a name that are not edges in the graph.

Such a use may be in a string, a template or a configuration file, or the name may be put together at run time.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING, NamedTuple

from graphmind.impact.reflection import NamePattern, computed_names, reflection_markers
from graphmind.index.postings import grams_of, read_postings, slot_of
from graphmind.index.roles import ROLE_ORDER
from graphmind.languages.registry import conventions_of
from graphmind.render.source_lines import read_text
from graphmind.reports.diagrams.formats import GENERATED_MARK
from graphmind.search.regex import Alternation, literal
from graphmind.search.trigram_query import candidates, query_for
from graphmind.store.schema import NO_SEGMENT, File

if TYPE_CHECKING:
    from graphmind.store.graph import Graph

# One report reads at most this much text, so that it ends in seconds on any workspace.
MAX_BYTES = 256 * 2**20

# With more names than this to look for in one file, it is quicker to list the file's words first.
_MAX_SEPARATE_SEARCHES = 100
_WORD = re.compile(r"\w+")


class Place(NamedTuple):
    file: File
    line: int

    def __str__(self) -> str:
        return f"{self.file.path}:{self.line}"


@dataclass
class OwnLines:
    """Holds the lines of one file that belong to a name's own definition. The name is not a mention there."""

    # On each of these lines, only the name's first occurrence is skipped.
    definitions: set[int] = field(default_factory=set)
    body: range = range(0)


class TextSearch:
    """Searches the workspace's files. After it has read `MAX_BYTES`, it stops reading and `is_complete` is false."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._bytes_left = MAX_BYTES

    @property
    def is_complete(self) -> bool:
        return self._bytes_left >= 0

    def _read(self, file: File) -> str:
        self._bytes_left -= file.size
        text = read_text(self._graph.root, file.path) if self.is_complete else ""
        # A diagram or HTML page that graphmind generated names every symbol in the project, so it is ignored.
        return "" if GENERATED_MARK in text[:200] else text

    def find_mentions(
        self, own_lines: Mapping[str, Mapping[int, OwnLines]], *, any_case: Collection[str]
    ) -> dict[str, Place]:
        """Returns, for each name in `own_lines`, one place outside its definition where it occurs as a whole word.

        The names in `any_case` are found in any letter case.
        """
        names_by_file = self._names_by_file(own_lines)
        files = [self._graph.files[file] for file in names_by_file]
        mentions: dict[str, Place] = {}
        for file in sorted(files, key=lambda file: (ROLE_ORDER[file.role], file.path)):
            names = [name for name in names_by_file[file.file] if name not in mentions]
            if not names:
                continue
            text = self._read(file)
            lowered = text.lower() if any_case else ""
            if len(names) > _MAX_SEPARATE_SEARCHES:
                words = set(_WORD.findall(text))
                names = [name for name in names if name in words or name in any_case or not name.isidentifier()]
            for name in names:
                word, searched = (name.lower(), lowered) if name in any_case else (name, text)
                if line := _first_mention(word, searched, own_lines[name].get(file.file, OwnLines())):
                    mentions[name] = Place(file, line)
        return mentions

    def _names_by_file(self, names: Collection[str]) -> dict[int, list[str]]:
        """Returns the names that each file may contain, according to the trigram index.

        A slot is the key under which that index stores a trigram. The index is read once for all names.
        """
        slots_by_name = {}
        for name in names:
            slots_by_name[name] = {slot_of(gram) for grams in grams_of(name.casefold().encode()) for gram in grams}
        postings = read_postings(self._graph, set().union(*slots_by_name.values()))
        names_by_file = defaultdict(list)
        for segment, files in self._graph.catalog.segments.items():
            files_by_slot = postings.get(segment, {})
            for name, slots in slots_by_name.items():
                if segment == NO_SEGMENT or not slots:
                    matching = files
                elif slots <= files_by_slot.keys():
                    matching = files.intersection(reduce(and_, [files_by_slot[slot] for slot in slots]))
                else:
                    continue
                for file in matching:
                    names_by_file[file].append(name)
        return names_by_file

    def find_reflection(self, family: str) -> Reflection:
        """Returns the use of reflection in one family of languages, outside its tests."""
        conventions = conventions_of(family)
        reflection = Reflection()
        markers = reflection_markers(conventions)
        if not markers:
            return reflection
        files = candidates(self._graph, query_for(Alternation(tuple(map(literal, markers)))))
        for file in sorted(files, key=lambda file: file.path):
            if file.family != family or file.role == "test":
                continue
            text = self._read(file)
            offsets = (offset for marker in markers for offset in _occurrences(marker, text))
            if any(not conventions.literal_reflection.match(text, offset) for offset in offsets):
                reflection.add(file, text.encode())
        return reflection


class Reflection:
    """Holds the files that reach definitions by computed names, and the patterns of those names."""

    def __init__(self) -> None:
        self.files: set[int] = set()
        self._places: dict[NamePattern, Place] = {}

    def add(self, file: File, text: bytes) -> None:
        self.files.add(file.file)
        for pattern, offset in computed_names(text, conventions_of(file.family)):
            if pattern not in self._places:
                self._places[pattern] = Place(file, text.count(b"\n", 0, offset) + 1)

    def pattern_for(self, name: str) -> tuple[NamePattern, Place] | None:
        """Returns the longest pattern from which a name could be put together, and where the pattern is written.

        For example, the pattern of `f"on_{event}"` fits `on_click`. A file has many unrelated formatted strings, so a
        pattern counts only if it splits the name at an underscore or a capital letter.
        """
        cuts = [index for index in range(1, len(name)) if "_" in name[index - 1 : index + 1] or name[index].isupper()]
        starts = [name[:cut] for cut in cuts]
        ends = [name[cut:] for cut in cuts]
        patterns = (NamePattern(start, end) for start in (*starts, "") for end in ("", *ends))
        known = [pattern for pattern in patterns if pattern in self._places and pattern.matches(name)]
        if not known:
            return None
        longest = max(known, key=lambda pattern: len(pattern.start + pattern.end))
        return longest, self._places[longest]


def _occurrences(word: str, text: str) -> Iterator[int]:
    offset = -1
    while (offset := text.find(word, offset + 1)) >= 0:
        yield offset


def _first_mention(word: str, text: str, own_lines: OwnLines) -> int:
    """Returns the number of the first line that mentions a word, or 0."""
    line, counted_to = 1, 0
    definitions = set(own_lines.definitions)
    for offset in _occurrences(word, text):
        # The letter before the word may belong to an escape, as in "\nword".
        starts_word = not offset or not _WORD.match(text, offset - 1) or text[offset - 2 : offset - 1] == "\\"
        if not starts_word or _WORD.match(text, offset + len(word)):
            continue
        line += text.count("\n", counted_to, offset)
        counted_to = offset
        if line not in definitions and line not in own_lines.body:
            return line
        definitions.discard(line)
    return 0
