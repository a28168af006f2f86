"""Tests that are callbacks, as `it("adds", ...)` is in JavaScript and Ruby. The graph has no node for them."""

from __future__ import annotations

import re

from graphmind.store.schema import Node
from graphmind.syntax.grammars import language_of

TEST, GROUP = "test", "test group"
FAMILIES = ("typescript", "ruby")

_OPENING = re.compile(
    rb"(?:^|[{;]|=>|\bdo\b)[ \t]*(?:await[ \t]+)?((?:RSpec\.|Deno\.|QUnit\.|test\.(?=describe)|t\.)?"
    rb"(?:([fx]?(?:describe|context)|suite|feature|shared_examples\w*)|[fx]?it|test|specify|scenario))\b",
    re.MULTILINE,
)
_ESCAPE = re.compile(r"\\(?:(\W)|u\{\w+\}|u\w{4}|x\w{2}|\w)")
_CALLS = ("call_expression", "call")
_WRAPPERS = (*_CALLS, "member_expression")


def blocks_in(module: Node, path: str, text: str) -> list[Node]:
    """As definitions, each after the one around it. A name is a title, and a label all the titles down to it."""
    from graphmind.languages.extract import parse_text

    language = language_of(path, text)
    tree, source = parse_text(text, language) if language else (None, b"")
    blocks: list[Node] = []
    around: list[tuple[int, Node]] = []
    for match in _OPENING.finditer(source) if tree else ():
        assert tree is not None
        call = tree.root_node.descendant_for_byte_range(*match.span(1))
        # `it.each(rows)("title", ...)` is a call of a call of a member.
        while call and (up := call.parent) and up.type in _WRAPPERS and up.start_byte == match.start(1):
            call = up
        if call is None or call.type not in _CALLS or call.start_byte != match.start(1):
            continue
        given = arguments.named_children if (arguments := call.child_by_field_name("arguments")) else []
        if len(given) < 2 and not call.child_by_field_name("block"):
            continue
        while around and around[-1][0] <= call.start_byte:
            around.pop()
        parent = around[-1][1] if around else module
        if parent.kind == TEST:
            continue
        title = _title(given[0].type, source[given[0].start_byte : given[0].end_byte].decode()) if given else "${}"
        label = f"{parent.label} {title}" if around else title
        (line, col), last = call.start_point, call.end_point[0] + 1
        id_, kind = hash((module.id, call.start_byte)), GROUP if match[2] else TEST
        block = Node(module.file, id_, parent.id, title, label, label, kind, line + 1, col, line + 1, last, "", "")
        blocks.append(block)
        around.append((call.end_byte, block))
    return blocks


def _title(node_type: str, written: str) -> str:
    """What only the runner can work out, such as an expression or a character's code, is put in `${...}`."""
    if node_type in ("string", "template_string") and written[0] in "'\"`" and "\n" not in written:
        return _ESCAPE.sub(lambda escape: escape[1] or f"${{{escape[0]}}}", written[1:-1])
    return f"${{{' '.join(written.split())[:80]}}}"
