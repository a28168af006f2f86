"""A search's result, and the forms in which it is printed. Nothing in a file's text can break a form's frame."""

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


class Sought(Paged):
    nodes: list[SeekNode]
    files: NotRequired[list[FileCount]]  # In place of nodes, when only files are asked for.
    pattern: str
    mode: str
    pagination: NotRequired[Pagination]
    warning: NotRequired[str]
    next_suggestion: NotRequired[str]
    errors: NotRequired[list[str]]


class _Row(NamedTuple):
    number: int
    text: str
    node: SeekNode | None  # On a matching line.


def _blocks(nodes: list[SeekNode]) -> Iterator[tuple[str, list[list[SeekNode]]]]:
    """Nodes whose windows touch make one block, which stands where the best of them ranks."""
    blocks: list[list[tuple[int, SeekNode]]] = []
    for rank, node in sorted(enumerate(nodes), key=lambda it: (it[1]["path"], it[1]["match_line"])):
        last = blocks[-1][-1][1] if blocks else None
        if last is None or (last["path"], last["end_line"] + 1) != (node["path"], node["start_line"]):
            blocks.append([])
        blocks[-1].append((rank, node))
    blocks.sort(key=lambda block: min(rank for rank, _ in block))
    for path, together in groupby(blocks, lambda block: block[0][1]["path"]):
        yield _one_line(path), [[node for _, node in block] for block in together]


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


def _paint(text: str, code: str, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if colour and text else text


def _highlighted(text: str, spans: list[Span], indent: int) -> str:
    for start, end in reversed(spans):
        start, end = max(start, indent), max(end, indent)
        text = text[:start] + _paint(text[start:end], "1;31", True) + text[end:]
    return text[indent:]


def _file_lines(blocks: list[list[SeekNode]], *, colour: bool = False) -> list[str]:
    """`12:` marks a match, `11-` its context, and `@` the symbol that the next matches are in."""
    lines: list[str] = []
    symbol = None
    for block in blocks:
        rows = _rows(block)
        # Indentation that the whole block shares tells the reader nothing.
        indent = min((len(row.text) - len(row.text.lstrip()) for row in rows if row.text.strip()), default=0)
        for node in block:
            if node["symbol"] != symbol:
                symbol, signature = node["symbol"], node.get("signature") if node is block[0] else None
                heading = f"@{symbol or '(top level)'}" + f": {signature}" * bool(signature)
                lines.append(_paint(_one_line(heading), "2", colour))
            first = node["start_line"] - rows[0].number
            for number, text, matched in rows[first : first + node["end_line"] - node["start_line"] + 1]:
                shown = _highlighted(text, matched["match_spans"], indent) if matched and colour else text[indent:]
                lines.append(f"{_paint(str(number), '32', colour)}{':' if matched else '-'}{shown}")
            if "explain" in node:
                parts = ", ".join(f"{name} {value:g}" for name, value in node["explain"].items())
                lines.append(_paint(f"= {node['score']:g}: {parts}", "2", colour))
    return lines


def _listed(result: Sought) -> list[str]:
    return [_one_line(it["path"]) + (f":{it['count']}" if "count" in it else "") for it in result.get("files", ())]


def _remarks(result: Sought) -> list[str]:
    notes = [f"error: {error}" for error in result.get("errors", ())]
    notes += [f"warning: {result['warning']}"] if "warning" in result else []
    if not result["total"]:
        notes.append("no matches" + (f"; {result['next_suggestion']}" if "next_suggestion" in result else ""))
    if page := result.get("pagination"):
        notes.append(f"page {page['page']} of {page['total_pages']}")
    return [_one_line(note) for note in notes]


def _stored(result: Sought) -> list[str]:
    return [_one_line(line) for line in note_lines(result)]


def text_lines(result: Sought, *, colour: bool = False) -> list[str]:
    lines = _listed(result)
    for path, blocks in _blocks(result["nodes"]):
        lines += [_paint(path, "35", colour), *_file_lines(blocks, colour=colour)]
    return [*lines, *_remarks(result)]


def _llm(result: Sought) -> str:
    def framed(lines: list[str]) -> list[str]:
        return [re.sub(r"(?i)<(?=\s*/?\s*(?:seek|seek-file)\b)", "&lt;", line) for line in lines]

    lines = [f'<seek status="{_status(result)}" matches="{result["total"]}">', *framed(_listed(result))]
    for path, blocks in _blocks(result["nodes"]):
        lines += [f'<seek-file path="{html.escape(path)}">', *framed(_file_lines(blocks)), "</seek-file>"]
    return "\n".join([*lines, *framed(_remarks(result) + _stored(result)), *truncation_lines(result), "</seek>"])


def _markdown(result: Sought) -> str:
    lines = [markdown.fenced("\n".join(listed))] if (listed := _listed(result)) else []
    for path, blocks in _blocks(result["nodes"]):
        lines += [f"### {markdown.code(path)}", markdown.fenced("\n".join(_file_lines(blocks)))]
    return "\n".join([*lines, *map(markdown.plain, _remarks(result) + _stored(result)), *truncation_lines(result)])


def _status(result: Sought) -> str:
    if "errors" in result:
        return "partial"
    return "truncated" if result["truncated"] else "ok" if result["total"] else "no_matches"


def _agent_json(result: Sought) -> str:
    counted = {"regex": "literal"}.get(result["mode"], result["mode"])
    envelope = {
        "status": _status(result),
        "n_literal_matches": 0,
        "n_fuzzy_matches": 0,
        f"n_{counted}_matches": result["total"],
        "fallback_used": False,
        "warning": None,
        "next_suggestion": "".join(truncation_lines(result)).removeprefix("… ") or None,
        "errors": [],
    }
    return as_json(envelope | result)


FORMATS: dict[str, Renderer] = {
    "color": lambda result: "\n".join([*text_lines(result, colour=True), *_stored(result), *truncation_lines(result)]),
    "llm": _llm,
    "markdown": _markdown,
    "agent-json": _agent_json,
}
