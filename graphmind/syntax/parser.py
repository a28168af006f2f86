"""Loads tree-sitter grammars, and parses within a time limit."""

from __future__ import annotations

import time
from functools import cache
from typing import Any

from tree_sitter import Language as Grammar
from tree_sitter import Parser, Tree

# Recovering from syntax errors can take quadratic time, so a parse is given up after this long.
MAX_PARSE_SECONDS = 20
# Python's recursion limit is raised to this. The code that walks trees and evaluates expressions has its own, lower
# depth limits, which must be reached first.
RECURSION_LIMIT = 30_000
# The parser is fed small chunks, because every later read of a node's text copies a whole chunk.
_CHUNK_BYTES = 2**9


@cache
def load_grammar(name: Any) -> Grammar:
    from tree_sitter_language_pack import get_language

    return get_language(name)


def parse(source: bytes, grammar: Grammar) -> Tree | None:
    """Returns the syntax tree, or None if recovering from errors exceeds the time limit."""
    deadline = time.thread_time() + MAX_PARSE_SECONDS
    try:
        return Parser(grammar).parse(
            lambda offset, _: source[offset : offset + _CHUNK_BYTES],
            progress_callback=lambda _, recovering: recovering and time.thread_time() > deadline,
        )
    except ValueError:
        return None
