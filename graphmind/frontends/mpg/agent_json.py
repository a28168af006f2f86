"""Builds mpg's `agent-json` format: a result with hints from which an agent can tell that its pattern was poor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from graphmind.frontends.mpg.search import SearchOutcome

# A truncated result with more matches than this gets a warning that the pattern is too broad.
_MANY_MATCHES = 50


def envelope(outcome: SearchOutcome, *, served: bool = False, no_fill: bool = False) -> dict[str, Any]:
    """Wrap a search's result with hints.

    `served` is true if the request came to the server. As in mpg, only the server reports that a search was fuzzy.
    `no_fill` asks for mpg's strict mode, which warns if fewer than `max_nodes` matches were found.
    """
    result, node_count, fuzzy = outcome.result, len(outcome.nodes), served and outcome.fuzzy
    warning = suggestion = None
    if not outcome.match_count:
        suggestion = "no matches; try a simpler pattern, -I or --fuzzy, or check the paths"
    elif not node_count:
        warning = "the budget is too small for even one match; raise max_tokens"
    elif outcome.match_count > _MANY_MATCHES and result["truncated"]:
        warning = f"pattern matched {outcome.match_count} lines, more than the budget holds; narrow it"
    elif no_fill and node_count < result["max_nodes"]:
        warning = f"strict mode: only {node_count} of max_nodes={result['max_nodes']} were found"
    status = result["status"]
    if outcome.errors:
        status = "partial" if outcome.has_sources else "error"
    fallback = None
    if fuzzy:
        fallback = "fuzzy"
    elif node_count == result["max_nodes"] and not no_fill:
        fallback = "fill"
    return error_envelope(result["pattern"], outcome.errors) | {
        "status": status,
        "n_literal_matches": 0 if fuzzy else node_count,
        "n_fuzzy_matches": node_count if fuzzy else 0,
        "fallback_used": fallback,
        "warning": warning,
        "nodes": result["nodes"],
        "next_suggestion": suggestion,
    }


def error_envelope(pattern: str, errors: Sequence[str]) -> dict[str, Any]:
    """Return the envelope of a search that could not run."""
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
