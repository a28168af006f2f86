"""Loads tree-sitter grammars, and parses within a time limit."""

from __future__ import annotations

import time
from functools import cache
from typing import Any

from tree_sitter import Language as Grammar
from tree_sitter import Parser, Tree

MAX_PARSE_SECONDS = 20
# The walker and the evaluator each count their own depth; this only keeps Python's limit above theirs.
RECURSION_LIMIT = 30_000
# Every read of a node's text copies a whole chunk.
_CHUNK = 2**9


@cache
def load_grammar(name: Any) -> Grammar:
    from tree_sitter_language_pack import get_language

    return get_language(name)


def parse(source: bytes, grammar: Grammar) -> Tree | None:
    """Parse, or give up at the time limit: error recovery can be quadratic."""
    deadline = time.thread_time() + MAX_PARSE_SECONDS
    try:
        return Parser(grammar).parse(
            lambda offset, _: source[offset : offset + _CHUNK],
            progress_callback=lambda _, recovering: recovering and time.thread_time() > deadline,
        )
    except ValueError:
        return None
