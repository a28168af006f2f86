"""Finds the tests that are written as callbacks, such as `it("adds", ...)` in JavaScript and Ruby.

Such a test is called a test block. The index has no nodes for test blocks, so `impact` parses the file again to find
them.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from graphmind.languages.toolchain import TEST_BLOCK
from graphmind.store.schema import Node
from graphmind.syntax.grammars import language_of

if TYPE_CHECKING:
    from tree_sitter import Node as SyntaxNode

TEST_GROUP = "test group"

_BLOCK_OPENING = re.compile(
    rb"(?:^|[{;]|=>|\bdo\b)[ \t]*(?:await[ \t]+)?(?P<callee>(?:RSpec\.|Deno\.|QUnit\.|test\.(?=describe)|t\.)?"
    rb"(?:(?P<group>[fx]?(?:describe|context)|suite|feature|shared_examples\w*)|[fx]?it|test|specify|scenario))\b",
    re.MULTILINE,
)
_STRING_ESCAPE = re.compile(r"\\(?:(\W)|u\{\w+\}|u\w{4}|x\w{2}|\w)")
_CALL_TYPES = ("call_expression", "call")
_CALLEE_TYPES = (*_CALL_TYPES, "member_expression")
# A title that is an expression rather than a string is cut at this length.
_MAX_EXPRESSION_CHARS = 80


def find_test_blocks(module: Node, path: str, text: str) -> list[Node]:
    """Returns a file's test blocks and groups as nodes, with each group before its contents.

    A node's name is its title, and its label is that title preceded by the titles of the enclosing groups.
    """
    from graphmind.languages.extract import parse_text

    language = language_of(path, text)
    if language is None or not text:
        return []
    tree, source = parse_text(text, language)
    if tree is None:
        return []
    blocks: list[Node] = []
    open_blocks: list[tuple[int, Node]] = []  # These are the enclosing blocks, each with its end byte.
    for match in _BLOCK_OPENING.finditer(source):
        call = _call_at(tree.root_node, *match.span("callee"))
        if call is None:
            continue
        argument_list = call.child_by_field_name("arguments")
        arguments = argument_list.named_children if argument_list else []
        if len(arguments) < 2 and not call.child_by_field_name("block"):
            continue
        while open_blocks and open_blocks[-1][0] <= call.start_byte:
            open_blocks.pop()
        parent = open_blocks[-1][1] if open_blocks else module
        if parent.kind == TEST_BLOCK:
            continue
        title = _title(arguments[0], source) if arguments else "${}"
        label = f"{parent.label} {title}" if open_blocks else title
        line = call.start_point[0] + 1
        block = Node(
            file=module.file,
            id=hash((module.id, call.start_byte)),
            parent=parent.id,
            name=title,
            label=label,
            qualified_name=label,
            kind=TEST_GROUP if match["group"] else TEST_BLOCK,
            line=line,
            col=call.start_point[1],
            line_start=line,
            line_end=call.end_point[0] + 1,
            signature="",
            doc="",
            preamble_line=line,
        )
        blocks.append(block)
        open_blocks.append((call.end_byte, block))
    return blocks


def _call_at(root: SyntaxNode, start: int, end: int) -> SyntaxNode | None:
    """Returns the outermost call whose callee starts at a range of bytes, or None if there is no such call.

    The outermost call is needed because `it.each(rows)("title", ...)` is a call of a call.
    """
    node = root.descendant_for_byte_range(start, end)
    if node is None:
        return None
    while (parent := node.parent) and parent.type in _CALLEE_TYPES and parent.start_byte == start:
        node = parent
    return node if node.type in _CALL_TYPES and node.start_byte == start else None


def _title(argument: SyntaxNode, source: bytes) -> str:
    """Returns a block's title. Parts that are known only at run time are wrapped in `${...}`."""
    text = source[argument.start_byte : argument.end_byte].decode()
    if argument.type in ("string", "template_string") and text[0] in "'\"`" and "\n" not in text:
        return _STRING_ESCAPE.sub(lambda escape: escape[1] or f"${{{escape[0]}}}", text[1:-1])
    expression = " ".join(text.split())[:_MAX_EXPRESSION_CHARS]
    return f"${{{expression}}}"
