"""Runs a language's query, and turns its matches into a sorted, flat list of captured ranges for the walker to nest."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node, QueryCursor

from graphmind.languages.outline.syntax.comments import Comments, docstring
from graphmind.languages.outline.syntax.query import (
    DEFINITION_TAGS,
    LOCAL_TAGS,
    REGION_TAGS,
    USE_TAGS,
    CompiledLanguage,
    PatternSettings,
)
from graphmind.syntax.visitor import MAX_DEPTH
from graphmind.syntax.walker import MAX_NAME

# At most this many matches may be in progress at once. A query pattern without an anchor (`.`) keeps a match open for
# each sibling node, and every open match slows down the query.
MAX_OPEN_MATCHES = 256

_QUOTED = re.compile(r"""(["'`]+)([^"'`]*)\1|(\[)([^\[\]]*)\]|(<)([^<>\s]+)>""")

# Captures of the same range nest in this order, from the outside in.
_NESTING_DEPTH = {
    capture: depth
    for depth, group in enumerate((DEFINITION_TAGS, REGION_TAGS, LOCAL_TAGS, USE_TAGS))
    for capture in group
}

NodesByTag = dict[str, list[Node]]


class Name(NamedTuple):
    text: str
    start: int  # This is a byte offset.
    qualifier: str = ""
    # This is true if the name starts with the language's separator, as in `::name`. The enclosing definition's name is
    # then not put in front of this name.
    absolute: bool = False


@dataclass(slots=True)
class Capture:
    """Holds a captured range of the text. Its tag is the capture's name in the query, such as `definition.class`."""

    tag: str
    start: int
    end: int
    name: Name = Name("", 0)  # noqa: RUF009
    settings: PatternSettings = PatternSettings()  # noqa: RUF009
    signature_end: int = 0  # This is the offset at which a definition's signature ends, or 0 if unknown.
    doc: str = ""


class CapturedImport(NamedTuple):
    module: Name
    is_path: bool
    name: str | None
    alias: str | None


class CaptureCollector:
    """Collects the captures, imports, comments and module name of one file."""

    def __init__(self, source: bytes, separator: str) -> None:
        self.captures: list[Capture] = []
        self.imports: dict[tuple[int, int], CapturedImport] = {}
        self.comments = Comments(source)
        self.module = ""
        self._source, self._separator = source, separator
        self._claimed_ranges: set[tuple[int, int]] = set()

    def read(self, compiled: CompiledLanguage, root: Node) -> None:
        cursor = QueryCursor(compiled.query, match_limit=MAX_OPEN_MATCHES)
        cursor.set_max_start_depth(MAX_DEPTH)
        # If several patterns capture a name, the first pattern in the query wins.
        for pattern, nodes_by_tag in sorted(cursor.matches(root), key=lambda match: match[0]):
            settings = compiled.settings[pattern]
            for tag, nodes in nodes_by_tag.items():
                if tag in USE_TAGS:
                    self._add_names(tag, nodes, settings)
                elif tag in LOCAL_TAGS:
                    self._add_names(tag, nodes, settings, nodes_by_tag["scope"][0] if "scope" in nodes_by_tag else None)
                elif tag in DEFINITION_TAGS:
                    self._add_definition(tag, nodes_by_tag, settings)
                elif tag in REGION_TAGS:
                    self.captures += [Capture(tag, node.start_byte, node.end_byte) for node in nodes]
                elif tag == "comment":
                    self.comments.add(nodes[0], self._doc(nodes_by_tag))
                elif tag == "annotation":
                    self.comments.add_annotation(nodes[0])
                elif tag in ("import", "import.path"):
                    self._add_import(tag, nodes_by_tag, settings)
                elif tag == "module":
                    self.module = self.module or self._parse_name(*nodes[0].byte_range, settings).text
                    self.captures.append(Capture("ignore", nodes[0].start_byte, nodes[0].end_byte))
        for fallback in compiled.fallback:
            self._add_fallback_definitions(fallback)
        self._extend_sections()
        self.captures.sort(key=lambda capture: (capture.start, -capture.end, _NESTING_DEPTH[capture.tag]))

    def _claim(self, node: Node) -> bool:
        """Marks a node as captured. Returns False if an earlier pattern has already captured the node."""
        count_before = len(self._claimed_ranges)
        self._claimed_ranges.add(node.byte_range)
        return len(self._claimed_ranges) > count_before

    def _text(self, start: int, end: int) -> str:
        return self._source[start : min(end, start + 8 * MAX_NAME)].decode(errors="ignore")

    def _parse_name(self, start: int, end: int, settings: PatternSettings, separator: str = "") -> Name:
        """Returns the name in a range, without quotes. With a separator such as `.`, the qualifier is split off."""
        text = self._text(start, end)
        if text.isidentifier() and not settings.part:
            return Name(text, start)
        name_start, name_end = len(text) - len(text.lstrip()), len(text.rstrip())
        if settings.part:
            match = settings.part.search(text, name_start, name_end)
            name_start, name_end = match.span(1) if match else (0, 0)
        if quoted := _QUOTED.fullmatch(text, name_start, name_end):
            name_start, name_end = quoted.span(quoted.lastindex or 0)
        qualifier, is_absolute = "", bool(separator) and text.startswith(separator, name_start)
        if separator and (separator_index := text.rfind(separator, name_start, name_end - 1)) >= 0:
            qualifier = text[name_start:separator_index].replace(separator, ".").strip(".")
            name_start = separator_index + len(separator)
        return Name(
            " ".join(text[name_start:name_end].split()), start + len(text[:name_start].encode()), qualifier, is_absolute
        )

    def _add_names(self, tag: str, nodes: list[Node], settings: PatternSettings, extent: Node | None = None) -> None:
        for node in nodes:
            if self._claim(node) and (name := self._parse_name(*node.byte_range, settings, self._separator)).text:
                self.captures.append(Capture(tag, *(extent or node).byte_range, name))

    def _add_definition(self, tag: str, nodes_by_tag: NodesByTag, settings: PatternSettings) -> None:
        if "name" not in nodes_by_tag or not self._claim(nodes_by_tag["name"][0]):
            return
        name = self._parse_name(*nodes_by_tag["name"][0].byte_range, settings, self._separator)
        qualifiers = [
            self._parse_name(*node.byte_range, PatternSettings()).text for node in nodes_by_tag.get("qualifier", ())
        ]
        qualifier = ".".join(filter(None, (settings.qualifier, *qualifiers, name.qualifier)))
        name = name._replace(qualifier=qualifier)
        node = nodes_by_tag[tag][0]
        body = nodes_by_tag["body"][0] if "body" in nodes_by_tag else node.child_by_field_name("body")
        body_start = body.start_byte if body else 0
        signature_end = nodes_by_tag["head"][-1].end_byte if "head" in nodes_by_tag else body_start
        end = max(nodes_by_tag[tag][-1].end_byte, body.end_byte if body else 0)
        # A comment that follows a definition after a blank line describes the next definition.
        is_doc_detached = (
            "doc" in nodes_by_tag and self._source.count(b"\n", end, nodes_by_tag["doc"][0].start_byte) > 1
        )
        doc = "" if is_doc_detached else self._doc(nodes_by_tag) or ""
        if name.text:
            self.captures.append(Capture(tag, node.start_byte, end, name, settings, signature_end, doc))

    def _doc(self, nodes_by_tag: NodesByTag) -> str | None:
        return docstring(self._source, nodes_by_tag["doc"][0]) if "doc" in nodes_by_tag else None

    def _add_import(self, tag: str, nodes_by_tag: NodesByTag, settings: PatternSettings) -> None:
        first, last = nodes_by_tag[tag][0], nodes_by_tag[tag][-1]
        module = self._parse_name(*first.byte_range, settings)
        name, alias = (nodes_by_tag[key][0] if key in nodes_by_tag else None for key in ("import.name", "import.alias"))
        # In `import a.b.C`, the module's node may include the imported name, so the module is cut off before `C`.
        end = min(last.end_byte, name.start_byte) if name and name.start_byte > first.start_byte else last.end_byte
        if end != first.end_byte:
            module = Name("".join(self._text(first.start_byte, end).split()).rstrip(".:/"), first.start_byte)
        texts = [self._parse_name(*node.byte_range, PatternSettings()).text if node else None for node in (name, alias)]
        if module.text:
            offsets = first.start_byte, name.start_byte if name else 0
            self.imports.setdefault(offsets, CapturedImport(module, tag == "import.path", *texts))
        if "reference" not in nodes_by_tag:
            self.captures.append(Capture("ignore", first.start_byte, end))
        if alias:
            self._claim(alias)

    def _add_fallback_definitions(self, pattern: re.Pattern[bytes]) -> None:
        """Adds the definitions that the query missed and that one of the language's `fallback` patterns finds."""
        defined_offsets = {capture.name.start for capture in self.captures if capture.tag in DEFINITION_TAGS}
        for match in pattern.finditer(self._source):
            groups = {
                key: self._parse_name(*match.span(key), PatternSettings())
                for key, text in match.groupdict().items()
                if text
            }
            qualifier = groups.pop("qualifier").text if "qualifier" in groups else ""
            for kind, name in groups.items():
                if name.text and name.start not in defined_offsets and not self.comments.contains(name.start):
                    self.captures.append(
                        Capture(f"definition.{kind}", *match.span(), name._replace(qualifier=qualifier))
                    )
                    self.captures.append(Capture("ignore", *match.span(kind)))

    def _extend_sections(self) -> None:
        """Extends each document section from its heading to the next heading of the same or a higher level."""
        sections = [capture for capture in self.captures if capture.settings.section]
        open_sections: list[Capture] = []
        for capture in sorted(sections, key=lambda section: section.start):
            while open_sections and open_sections[-1].settings.section >= capture.settings.section:
                open_sections.pop().end = capture.start
            capture.signature_end, capture.end = capture.signature_end or capture.end, len(self._source)
            open_sections.append(capture)


def is_too_deep(root: Node) -> bool:
    """Returns whether a tree is deeper than the query's limit of `MAX_DEPTH` levels.

    Only a node with enough descendants can reach that depth, so the others are skipped.
    """
    level = [root]
    for depth in range(MAX_DEPTH):
        level = list(_children_larger_than(level, MAX_DEPTH - depth))
        if not level:
            return False
    return True


def _children_larger_than(nodes: list[Node], descendant_count: int) -> Iterator[Node]:
    return (child for node in nodes for child in node.named_children if child.descendant_count > descendant_count)
