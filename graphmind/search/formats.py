"""Defines the result of `seek`, the text search command, and prints the result in each format.

A node is one matching line with its context. Text from a file is escaped, so it cannot break a format's markup.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, NotRequired, TypedDict

from graphmind.render import markdown
from graphmind.render.budget import Paged, Renderer, as_json, note_lines, printable, truncation_lines
from graphmind.search.hits import Span
from graphmind.search.windows import SeekNode


class FileCount(TypedDict):
    path: str
    count: NotRequired[int]


class Pagination(TypedDict):
    page: int
    page_size: int
    total_pages: int
    has_next: bool


class SeekResult(Paged):
    nodes: list[SeekNode]
    files: NotRequired[list[FileCount]]  # This is filled instead of `nodes` when only files are asked for.
    pattern: str
    mode: str
    pagination: NotRequired[Pagination]
    warning: NotRequired[str]
    next_suggestion: NotRequired[str]
    errors: NotRequired[list[str]]


class _Row(NamedTuple):
    number: int
    text: str
    node: SeekNode | None  # This is set on a matching line, and None on a line of context.


def _blocks(nodes: list[SeekNode]) -> Iterator[tuple[str, list[list[SeekNode]]]]:
    """Group the nodes by file and into blocks of adjacent lines. Blocks are ordered by their best-ranked node."""
    blocks: list[list[int]] = []  # Each block holds indexes into `nodes`. An index is also the node's rank.
    previous = None
    for rank in sorted(range(len(nodes)), key=lambda rank: (nodes[rank]["path"], nodes[rank]["match_line"])):
        node = nodes[rank]
        if previous is None or (previous["path"], previous["end_line"] + 1) != (node["path"], node["start_line"]):
            blocks.append([])
        blocks[-1].append(rank)
        previous = node
    for path, file_blocks in groupby(sorted(blocks, key=min), lambda block: nodes[block[0]]["path"]):
        yield _one_line(path), [[nodes[rank] for rank in block] for block in file_blocks]


def _rows(block: list[SeekNode]) -> list[_Row]:
    rows = []
    for node in block:
        for number, text in enumerate(
            (*node["context_before"], node["match_text"], *node["context_after"]), node["start_line"]
        ):
            rows.append(_Row(number, printable(text), node if number == node["match_line"] else None))
    return rows


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _with_colour(text: str, code: str, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if colour and text else text


def _highlighted(text: str, spans: list[Span], indent: int) -> str:
    for start, end in reversed(spans):
        start, end = max(start, indent), max(end, indent)
        text = text[:start] + _with_colour(text[start:end], "1;31", True) + text[end:]
    return text[indent:]


def _file_lines(blocks: list[list[SeekNode]], *, colour: bool = False) -> list[str]:
    """Print one file's blocks. `12:` marks a match, `11-` a line of context, and `@` the enclosing symbol."""
    lines: list[str] = []
    symbol = None
    for block in blocks:
        rows = _rows(block)
        # Indentation that the whole block shares tells the reader nothing.
        indent = min((len(row.text) - len(row.text.lstrip()) for row in rows if row.text.strip()), default=0)
        for node in block:
            if node["symbol"] != symbol:
                symbol = node["symbol"]
                heading = f"@{symbol or '(top level)'}"
                if node is block[0] and node.get("signature"):
                    heading += f": {node['signature']}"
                lines.append(_with_colour(_one_line(heading), "2", colour))
            first = node["start_line"] - rows[0].number
            for number, text, matched in rows[first : first + node["end_line"] - node["start_line"] + 1]:
                shown = _highlighted(text, matched["match_spans"], indent) if matched and colour else text[indent:]
                lines.append(f"{_with_colour(str(number), '32', colour)}{':' if matched else '-'}{shown}")
            if "explain" in node:
                parts = ", ".join(f"{name} {value:g}" for name, value in node["explain"].items())
                lines.append(_with_colour(f"= {node['score']:g}: {parts}", "2", colour))
    return lines


def _file_list(result: SeekResult) -> list[str]:
    files = result.get("files", ())
    return [_one_line(file["path"]) + (f":{file['count']}" if "count" in file else "") for file in files]


def _messages(result: SeekResult) -> list[str]:
    notes = [f"error: {error}" for error in result.get("errors", ())]
    if "warning" in result:
        notes.append(f"warning: {result['warning']}")
    if not result["total"]:
        notes.append("no matches" + (f"; {result['next_suggestion']}" if "next_suggestion" in result else ""))
    if page := result.get("pagination"):
        notes.append(f"page {page['page']} of {page['total_pages']}")
    return [_one_line(note) for note in notes]


def _memory_notes(result: SeekResult) -> list[str]:
    return [_one_line(line) for line in note_lines(result)]


def text_lines(result: SeekResult, *, colour: bool = False) -> list[str]:
    lines = _file_list(result)
    for path, blocks in _blocks(result["nodes"]):
        lines += [_with_colour(path, "35", colour), *_file_lines(blocks, colour=colour)]
    return [*lines, *_messages(result)]


def _llm_format(result: SeekResult) -> str:
    def escape_tags(lines: list[str]) -> list[str]:
        return [re.sub(r"(?i)<(?=\s*/?\s*(?:seek|seek-file)\b)", "&lt;", line) for line in lines]

    lines = [f'<seek status="{_status(result)}" matches="{result["total"]}">', *escape_tags(_file_list(result))]
    for path, blocks in _blocks(result["nodes"]):
        lines += [f'<seek-file path="{html.escape(path)}">', *escape_tags(_file_lines(blocks)), "</seek-file>"]
    return "\n".join(
        [*lines, *escape_tags(_messages(result) + _memory_notes(result)), *truncation_lines(result), "</seek>"]
    )


def _markdown_format(result: SeekResult) -> str:
    lines = [markdown.fenced("\n".join(listed))] if (listed := _file_list(result)) else []
    for path, blocks in _blocks(result["nodes"]):
        lines += [f"### {markdown.code(path)}", markdown.fenced("\n".join(_file_lines(blocks)))]
    return "\n".join(
        [*lines, *map(markdown.plain, _messages(result) + _memory_notes(result)), *truncation_lines(result)]
    )


def _status(result: SeekResult) -> str:
    if "errors" in result:
        return "partial"
    if result["truncated"]:
        return "truncated"
    return "ok" if result["total"] else "no_matches"


def _agent_json_format(result: SeekResult) -> str:
    """Print the result with the extra top-level fields of the `agent-json` format of mpg, another search tool."""
    kind_of_match = {"regex": "literal"}.get(result["mode"], result["mode"])
    envelope = {
        "status": _status(result),
        "n_literal_matches": 0,
        "n_fuzzy_matches": 0,
        f"n_{kind_of_match}_matches": result["total"],
        "fallback_used": False,
        "warning": None,
        "next_suggestion": "".join(truncation_lines(result)).removeprefix("… ") or None,
        "errors": [],
    }
    return as_json(envelope | result)


FORMATS: dict[str, Renderer] = {
    "color": lambda result: "\n".join(
        [*text_lines(result, colour=True), *_memory_notes(result), *truncation_lines(result)]
    ),
    "llm": _llm_format,
    "markdown": _markdown_format,
    "agent-json": _agent_json_format,
}
