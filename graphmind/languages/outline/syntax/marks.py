"""Runs the query, and turns its matches into marks on the text. Nothing here knows what lies inside what."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node, QueryCursor

from graphmind.languages.outline.syntax.comments import Comments, docstring
from graphmind.languages.outline.syntax.query import DEFINITIONS, LOCALS, REGIONS, USES, Recipe, Settings
from graphmind.syntax.visitor import MAX_DEPTH
from graphmind.syntax.walker import MAX_NAME

# Matches under way at once. A pattern that is not anchored keeps one for each sibling, at a cost for every node.
MAX_OPEN_MATCHES = 256

_QUOTED = re.compile(r"""(["'`]+)([^"'`]*)\1|(\[)([^\[\]]*)\]|(<)([^<>\s]+)>""")

# How marks on the very same stretch nest, from the outside in.
_NESTING = {capture: depth for depth, each in enumerate((DEFINITIONS, REGIONS, LOCALS, USES)) for capture in each}

Captures = dict[str, list[Node]]


class Name(NamedTuple):
    text: str
    start: int  # In bytes.
    qualifier: str = ""
    absolute: bool = False  # It starts with the separator, so what it stands in does not qualify it.


@dataclass(slots=True)
class Mark:
    """A stretch of the text, and the capture that says what it is."""

    capture: str
    start: int
    end: int
    name: Name = Name("", 0)  # noqa: RUF009
    settings: Settings = Settings()  # noqa: RUF009
    head_end: int = 0  # Where a definition's signature ends, if known.
    doc: str = ""


class Imported(NamedTuple):
    module: Name
    is_path: bool
    name: str | None
    alias: str | None


class Marks:
    def __init__(self, source: bytes, separator: str) -> None:
        self.marks: list[Mark] = []
        self.imports: dict[tuple[int, int], Imported] = {}
        self.comments = Comments(source)
        self.module = ""
        self._source, self._separator = source, separator
        self._taken: set[tuple[int, int]] = set()

    def read(self, recipe: Recipe, root: Node) -> None:
        cursor = QueryCursor(recipe.query, match_limit=MAX_OPEN_MATCHES)
        cursor.set_max_start_depth(MAX_DEPTH)
        # Where patterns disagree about a name, the first in the file has its way.
        for pattern, captures in sorted(cursor.matches(root), key=lambda match: match[0]):
            settings = recipe.settings[pattern]
            for capture, nodes in captures.items():
                if capture in USES:
                    self._named(capture, nodes, settings)
                elif capture in LOCALS:
                    self._named(capture, nodes, settings, captures["scope"][0] if "scope" in captures else None)
                elif capture in DEFINITIONS:
                    self._definition(capture, captures, settings)
                elif capture in REGIONS:
                    self.marks += [Mark(capture, node.start_byte, node.end_byte) for node in nodes]
                elif capture == "comment":
                    self.comments.add(nodes[0], self._doc(captures))
                elif capture == "annotation":
                    self.comments.add_annotation(nodes[0])
                elif capture in ("import", "import.path"):
                    self._import(capture, captures, settings)
                elif capture == "module":
                    self.module = self.module or self._name(*nodes[0].byte_range, settings).text
                    self.marks.append(Mark("ignore", nodes[0].start_byte, nodes[0].end_byte))
        for fallback in recipe.fallback:
            self._fall_back(fallback)
        self._spread_sections()
        self.marks.sort(key=lambda mark: (mark.start, -mark.end, _NESTING[mark.capture]))

    def _take(self, node: Node) -> bool:
        place, before = node.byte_range, len(self._taken)
        self._taken.add(place)
        return len(self._taken) > before

    def _text(self, start: int, end: int) -> str:
        return self._source[start : min(end, start + 8 * MAX_NAME)].decode(errors="ignore")

    def _name(self, start: int, end: int, settings: Settings, separator: str = "") -> Name:
        text = self._text(start, end)
        if text.isidentifier() and not settings.part:
            return Name(text, start)
        first, last = len(text) - len(text.lstrip()), len(text.rstrip())
        if settings.part:
            found = settings.part.search(text, first, last)
            first, last = found.span(1) if found else (0, 0)
        if quoted := _QUOTED.fullmatch(text, first, last):
            first, last = quoted.span(quoted.lastindex or 0)
        qualifier, absolute = "", bool(separator) and text.startswith(separator, first)
        if separator and (cut := text.rfind(separator, first, last - 1)) >= 0:
            qualifier, first = text[first:cut].replace(separator, ".").strip("."), cut + len(separator)
        return Name(" ".join(text[first:last].split()), start + len(text[:first].encode()), qualifier, absolute)

    def _named(self, capture: str, nodes: list[Node], settings: Settings, extent: Node | None = None) -> None:
        for node in nodes:
            if self._take(node) and (name := self._name(*node.byte_range, settings, self._separator)).text:
                self.marks.append(Mark(capture, *(extent or node).byte_range, name))

    def _definition(self, capture: str, captures: Captures, settings: Settings) -> None:
        if "name" not in captures or not self._take(captures["name"][0]):
            return
        name = self._name(*captures["name"][0].byte_range, settings, self._separator)
        qualifiers = [self._name(*node.byte_range, Settings()).text for node in captures.get("qualifier", ())]
        qualifier = ".".join(filter(None, (settings.qualifier, *qualifiers, name.qualifier)))
        name = name._replace(qualifier=qualifier)
        node = captures[capture][0]
        body = captures["body"][0] if "body" in captures else node.child_by_field_name("body")
        head_end = captures["head"][-1].end_byte if "head" in captures else body.start_byte if body else 0
        end = max(captures[capture][-1].end_byte, body.end_byte if body else 0)
        # A comment after a definition is about the next one if a blank line comes first.
        apart = "doc" in captures and self._source.count(b"\n", end, captures["doc"][0].start_byte) > 1
        doc = "" if apart else self._doc(captures) or ""
        if name.text:
            self.marks.append(Mark(capture, node.start_byte, end, name, settings, head_end, doc))

    def _doc(self, captures: Captures) -> str | None:
        return docstring(self._source, captures["doc"][0]) if "doc" in captures else None

    def _import(self, capture: str, captures: Captures, settings: Settings) -> None:
        first, last = captures[capture][0], captures[capture][-1]
        module = self._name(*first.byte_range, settings)
        name, alias = (captures[key][0] if key in captures else None for key in ("import.name", "import.alias"))
        # The name may be the last part of the module as written: `import a.b.C`.
        end = min(last.end_byte, name.start_byte) if name and name.start_byte > first.start_byte else last.end_byte
        if end != first.end_byte:
            module = Name("".join(self._text(first.start_byte, end).split()).rstrip(".:/"), first.start_byte)
        texts = [self._name(*node.byte_range, Settings()).text if node else None for node in (name, alias)]
        if module.text:
            place = first.start_byte, name.start_byte if name else 0
            self.imports.setdefault(place, Imported(module, capture == "import.path", *texts))
        if "reference" not in captures:
            self.marks.append(Mark("ignore", first.start_byte, end))
        if alias:
            self._take(alias)

    def _fall_back(self, pattern: re.Pattern[bytes]) -> None:
        """Add the definitions that a regular expression finds and the query did not."""
        known = {mark.name.start for mark in self.marks if mark.capture in DEFINITIONS}
        for found in pattern.finditer(self._source):
            groups = {key: self._name(*found.span(key), Settings()) for key, text in found.groupdict().items() if text}
            qualifier = groups.pop("qualifier").text if "qualifier" in groups else ""
            for kind, name in groups.items():
                if name.text and name.start not in known and not self.comments.cover(name.start):
                    self.marks.append(Mark(f"definition.{kind}", *found.span(), name._replace(qualifier=qualifier)))
                    self.marks.append(Mark("ignore", *found.span(kind)))

    def _spread_sections(self) -> None:
        """A section reaches to the next one of its level or above."""
        open_: list[Mark] = []
        for mark in sorted((mark for mark in self.marks if mark.settings.section), key=lambda mark: mark.start):
            while open_ and open_[-1].settings.section >= mark.settings.section:
                open_.pop().end = mark.start
            mark.head_end, mark.end = mark.head_end or mark.end, len(self._source)
            open_.append(mark)


def is_too_deep(root: Node) -> bool:
    """Whether the tree goes below where matches may start. Only a node with that many descendants can lead there."""
    level = [root]
    for depth in range(MAX_DEPTH):
        level = list(_large_children(level, MAX_DEPTH - depth))
        if not level:
            return False
    return True


def _large_children(nodes: list[Node], size: int) -> Iterator[Node]:
    return (child for node in nodes for child in node.named_children if child.descendant_count > size)
