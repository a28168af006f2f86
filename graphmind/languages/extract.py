"""Parses one file's text and extracts its definitions and uses. No state is kept, so any process can do this."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

from tree_sitter import Node, Parser, Tree

from graphmind.languages.flags import add_conventional_flags
from graphmind.languages.registry import conventions_of, walker_of
from graphmind.syntax.facts import Facts, Outline, Uses
from graphmind.syntax.grammars import Language
from graphmind.syntax.parser import MAX_PARSE_SECONDS, RECURSION_LIMIT, load_grammar, parse
from graphmind.syntax.visitor import MAX_DEPTH

# A larger file, or a longer line, is nearly always generated or minified, and would be slow to parse.
MAX_SOURCE_BYTES = 4 * 2**20
MAX_LINE_BYTES = 20_000

_LONG_LINE = re.compile(rb"^[^\n]{%d,}" % (MAX_LINE_BYTES + 1), re.MULTILINE)


class Extraction(NamedTuple):
    facts: Facts  # These are the definitions and expressions that the resolver reads.
    uses: Uses  # These are the calls and references that the resolver turns into edges.
    outlines: list[Outline]  # These hold what the index stores of each definition.
    problem: str | None  # This says why the file was not parsed in full.


def extract(path: str, text: str, language: Language, role: str = "source") -> Extraction:
    """Extracts one file. `role`, such as `source` or `test`, helps to decide which definitions are tests."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    problems = []
    source = text.encode()
    if len(source) > MAX_LINE_BYTES and max(map(len, source.split(b"\n"))) > MAX_LINE_BYTES:
        source, long_lines = _LONG_LINE.subn(b"", source)
        problems.append(f"{long_lines} line(s) over {MAX_LINE_BYTES:,} bytes not parsed")
    walker_type, grammar_name = walker_of(language), language.grammar
    if len(source) <= MAX_SOURCE_BYTES:
        source, grammar_name = walker_type.prepare(source, language)
    grammar, tree = load_grammar(grammar_name), None
    if len(source) > MAX_SOURCE_BYTES:
        problems.append(f"not parsed: larger than {MAX_SOURCE_BYTES >> 20} MB")
    elif (tree := parse(source, grammar)) is None:
        problems.append(f"not parsed: took over {MAX_PARSE_SECONDS} s")
    # An unparsed file is still a module that others can import.
    root = (tree or Parser(grammar).parse(b"")).root_node
    walker = walker_type(path, source, language, grammar)
    facts, uses, outlines = walker.walk(root)
    add_conventional_flags(outlines, conventions_of(language.family), path, role)
    if root.has_error:
        problems.append(f"syntax error at line {_first_error(root).start_point[0] + 1}")
    if walker.too_deep:
        problems.append(f"code nested over {MAX_DEPTH:,} deep was skipped")
    return Extraction(facts, uses, outlines, "; ".join(problems) or None)


def parse_text(text: str, language: Language) -> tuple[Tree | None, bytes]:
    """Returns the syntax tree that the language's walker would visit, and the bytes that were parsed."""
    source, grammar_name = walker_of(language).prepare(text.encode(), language)
    return parse(source, load_grammar(grammar_name)), source


def _first_error(node: Node) -> Node:
    while not node.is_error:
        broken_child = next((child for child in node.children if child.has_error), None)
        if broken_child is None:
            break
        node = broken_child
    return node
