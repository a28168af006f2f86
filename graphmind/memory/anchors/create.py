"""Creates anchors, which tie a note to code.

An anchor is made from a symbol or a range of lines that the user names, or from a mention: a word in the note's text
that is written as code. An anchor stores a capture, which is a description of the code at that time.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from graphmind.base.errors import UsageError
from graphmind.base.unicode import composed
from graphmind.index.roles import SOURCE
from graphmind.memory.anchors.code import Code, Location, whole_file_node
from graphmind.memory.anchors.definitions import capture_definition
from graphmind.memory.anchors.lines import capture_lines_with_definition
from graphmind.memory.records import Anchor
from graphmind.navigate.symbols import NormalizePath, find_files, find_symbols, require_file, suggestions
from graphmind.store.schema import Node

# A text gets at most this many anchors from its mentions, so that a long note is not attached to much of the codebase.
_MAX_MENTION_ANCHORS = 8
# Only this much of a text is searched for mentions, which bounds the cost of storing a long one.
_SCANNED_CHARS = 20_000

_RANGE = re.compile(r"(?P<path>.+?)[:#]L?(?P<first>[0-9]{1,9})(?:-L?(?P<last>[0-9]{1,9}))?")
_QUOTED = re.compile(r"`([^`\s]{2,200})`")
_MENTION = re.compile(r"(?<![\w/.:-])\w+(?:(?:::|[./#-])\w+)*(?::[0-9]+(?:-[0-9]+)?|\(\))?")
# This matches what sets code apart from prose, as in `cart_total`, `cartTotal`, `HTTPServer`, `cart.total` or
# `total()`.
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|\w\w(?:::|[.#])\w|\(\)")
# Names such as `__init__` belong to every class, even if the class does not define them, so they identify no code.
_DUNDER = re.compile(r"__\w+__(?:\(\))?")


def anchors_for_symbol(code: Code, symbol: str, resolve_path: NormalizePath) -> list[Anchor]:
    """Return an anchor to the lines of `path:FIRST-LAST`, or else anchors to a definition and all its overloads."""
    line_range = _RANGE.fullmatch(symbol.strip())
    if line_range and line_range["last"]:
        return [anchor_for_lines(code, symbol, resolve_path)]
    nodes = _find_definitions(code, symbol, resolve_path)
    if not nodes:
        similar = suggestions(code.graph, symbol)
        advice = f"; try {', '.join(similar)}" if similar else ""
        raise UsageError(f"cannot anchor to {symbol[:100]}: nothing has that name{advice}")
    if not _is_one_definition(nodes):
        places = ", ".join(f"{code.graph.files[node.file].path}:{node.line}" for node in nodes[:5])
        raise UsageError(
            f"cannot anchor to {symbol[:100]}: it could be {len(nodes)} definitions; name one, such as {places}"
        )
    return [Anchor(capture_definition(code, node)) for node in nodes]


def anchor_for_lines(code: Code, place: str, resolve_path: NormalizePath) -> Anchor:
    line_range = _RANGE.fullmatch(place.strip())
    if line_range is None:
        raise UsageError(f"lines are written path:FIRST or path:FIRST-LAST, not {place[:100]}")
    source = code.source(require_file(code.graph, line_range["path"], resolve_path))
    first = int(line_range["first"])
    last = int(line_range["last"] or first)
    if not 1 <= first <= last <= len(source.lines):
        raise UsageError(f"{place} is not a range of that file, whose lines are 1 to {len(source.lines)}")
    return Anchor(capture_lines_with_definition(code, source, first, last))


def _find_definitions(code: Code, symbol: str, resolve_path: NormalizePath) -> list[Node]:
    """Return the definitions that a name can mean. A class is preferred to its constructor, and source to tests."""
    nodes = find_symbols(code.graph, symbol, resolve_path)
    if not nodes:
        nodes = [whole_file_node(file) for file in find_files(code.graph, symbol, resolve_path) if file.searchable]
    ids = {node.id for node in nodes}
    nodes = [node for node in nodes if node.kind != "constructor" or node.parent not in ids]
    return [node for node in nodes if code.graph.files[node.file].role == SOURCE] or nodes


def _is_one_definition(nodes: Sequence[Node]) -> bool:
    """Return whether the nodes are one definition, counting its overloads as one."""
    return len({(node.file, node.label) for node in nodes}) == 1


def find_mentions(text: str) -> list[str]:
    """Return the words of a text that are written as code. A plain word never counts, even if it names a symbol."""
    text = composed(text[:_SCANNED_CHARS])
    words = [*_QUOTED.findall(text), *filter(_LOOKS_LIKE_CODE.search, _MENTION.findall(text))]
    mentions = dict.fromkeys(word for word in words if not _DUNDER.fullmatch(word))
    return list(mentions)[: 4 * _MAX_MENTION_ANCHORS]


def anchors_for_mentions(code: Code, mentions: Iterable[str], resolve_path: NormalizePath) -> list[Anchor]:
    """Return anchors for the mentions that are unambiguous. Other mentions are skipped."""
    anchors: list[Anchor] = []
    for mention in mentions:
        with suppress(UsageError):
            if _RANGE.fullmatch(mention):
                anchors.append(anchor_for_lines(code, mention, resolve_path))
            elif _is_one_definition(nodes := _find_definitions(code, mention, resolve_path)):
                anchors += [Anchor(capture_definition(code, node)) for node in nodes[:_MAX_MENTION_ANCHORS]]
        if len(anchors) >= _MAX_MENTION_ANCHORS:
            break
    return [replace(anchor, recognised=True) for anchor in anchors[:_MAX_MENTION_ANCHORS]]


def distinct_anchors(anchors: Iterable[Anchor]) -> tuple[Anchor, ...]:
    """Keep the first anchor to each piece of code."""
    by_place: dict[tuple[str, int, int, str], Anchor] = {}
    for anchor in anchors:
        capture = anchor.original
        by_place.setdefault((capture.path, capture.line, capture.line_end, capture.kind), anchor)
    return tuple(by_place.values())


def recapture(code: Code, anchor: Anchor, location: Location) -> Anchor:
    """Return a new anchor that describes the code as it is now. `location` must not have the state `GONE`."""
    if anchor.original.kind:
        assert location.node is not None
        capture = capture_definition(code, location.node)
    else:
        source = code.source(code.graph.catalog.by_path[location.path])
        capture = capture_lines_with_definition(code, source, location.line, location.line_end)
    return Anchor(capture, recognised=anchor.recognised)
