"""Declares `memory propose-commit`, which proposes a commit's message as a fact about the code that it changed."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.views.records import AnchorView, anchor_text
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import single_result


class ProposeCommitRequest(WriteRequest):
    commit: Annotated[str, about("A git revision.", max_length=1000)] = "HEAD"


class ProposeCommitResult(Paged):
    commit: str
    chunk_id: str | None
    status: str  # This is the fact's status, or the reason why there is no fact.
    anchors: list[AnchorView]


def _lines(result: ProposeCommitResult) -> list[str]:
    heading = f"{result['chunk_id'] or 'no fact:'} {result['status']}"
    return [heading, *(f"  on {anchor_text(anchor)}" for anchor in result["anchors"])]


@operation(
    "memory.propose_commit",
    ProposeCommitRequest,
    command="memory propose-commit",
    positional=("commit",),
    text=_lines,
    writes=True,
)
def propose_commit(context: Context, request: ProposeCommitRequest) -> Items[ProposeCommitResult]:
    """Propose a commit's message as a fact about the symbols that the commit changed. Secrets are left out."""
    from graphmind.memory.notes.commits import propose_from_commit

    commit, fact_id, status, anchors = propose_from_commit(context, request.author or "git", request.commit)
    result: ProposeCommitResult = {"commit": commit, "chunk_id": fact_id, "status": status, "anchors": anchors}
    return single_result(result, exit_code=0 if fact_id else 1)
