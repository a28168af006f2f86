"""`agent-json`: a result with hints, from which an agent can tell a poor pattern."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from graphmind.frontends.mpg.search import Found

_MANY_MATCHES = 50


def envelope(found: Found, *, served: bool = False, no_fill: bool = False) -> dict[str, Any]:
    """Only mpg's server tells of a fuzzy search, or heeds `no_fill`."""
    result, count, fuzzy = found.result, len(found.nodes), served and found.fuzzy
    warning = suggestion = None
    if not found.matched:
        suggestion = "no matches; try a simpler pattern, -I or --fuzzy, or check the paths"
    elif not count:
        warning = "the budget is too small for even one match; raise max_tokens"
    elif found.matched > _MANY_MATCHES and result["truncated"]:
        warning = f"pattern matched {found.matched} lines, more than the budget holds; narrow it"
    elif no_fill and count < result["max_nodes"]:
        warning = f"strict mode: only {count} of max_nodes={result['max_nodes']} were found"
    failed = found.errors and ("partial" if found.searched else "error")
    return refusal(result["pattern"], found.errors) | {
        "status": failed or result["status"],
        "n_literal_matches": 0 if fuzzy else count,
        "n_fuzzy_matches": count if fuzzy else 0,
        "fallback_used": "fuzzy" if fuzzy else "fill" if count == result["max_nodes"] and not no_fill else None,
        "warning": warning,
        "nodes": result["nodes"],
        "next_suggestion": suggestion,
    }


def refusal(pattern: str, errors: Sequence[str]) -> dict[str, Any]:
    """The envelope of a search that could not run."""
    return {
        "status": "error",
        "pattern": pattern,
        "n_literal_matches": 0,
        "n_fuzzy_matches": 0,
        "fallback_used": None,
        "warning": None,
        "nodes": [],
        "next_suggestion": None,
        "errors": [{"message": error} for error in errors],
    }
