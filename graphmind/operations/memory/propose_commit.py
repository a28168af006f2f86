"""`memory propose-commit`: a commit as a proposed fact, tied to the symbols that it changed."""

from __future__ import annotations

import re
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from msgspec.structs import replace

from graphmind.base.errors import UsageError
from graphmind.base.redaction import without_secrets
from graphmind.index.roles import SOURCE, role_of
from graphmind.memory.anchors import definitions
from graphmind.memory.anchors.code import Code
from graphmind.memory.context import Context
from graphmind.memory.records import FACT, Anchor
from graphmind.memory.views.records import AnchorView, anchor_text, anchor_view
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.facts import add_proposal
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import single_result
from graphmind.store.schema import Node

if TYPE_CHECKING:
    from graphmind.impact.changed_symbols import FileChange

MAX_ANCHORS = 20
MAX_FILES = 100
MAX_MESSAGE = 2000

_NAMED = 8
# Below the default, so that what somebody chose to propose comes first.
_IMPORTANCE = 3
_TRAILER = re.compile(r"(?im)^(?:[a-z-]+-by|change-id):.*\n?")
_FIX = re.compile(r"(?i)(?:bug|hot)?fix(?:e[sd])?\b")


class ProposeCommit(WriteRequest):
    commit: Annotated[str, about("A revision.", max_length=1000)] = "HEAD"


class ProposedCommit(Paged):
    commit: str
    chunk_id: str | None
    status: str  # The fact's, or why there is none.
    anchors: list[AnchorView]


def _text(result: ProposedCommit) -> list[str]:
    return [
        f"{result['chunk_id'] or 'no fact:'} {result['status']}",
        *(f"  on {anchor_text(it)}" for it in result["anchors"]),
    ]


def _subjects(code: Code, changes: list[FileChange]) -> list[Node]:
    """Of a new file, only its outermost definitions. A whole file only if no definition has changed."""
    nodes = []
    for change in changes:
        modules = {it.id for it in change.symbols if not it.parent}
        nodes += [it for it in change.symbols if it.parent and (change.lines or it.parent in modules)]
    files = filter(None, (code.file(change.diff.path) for change in changes))
    return (nodes or [code.source(file).nodes[0] for file in islice(files, MAX_ANCHORS)])[:MAX_ANCHORS]


def _anchor(code: Code, node: Node) -> Anchor:
    """An anchor keeps a few rare words of its code, and none is as rare as a key."""
    seen = definitions.capture_definition(code, node)
    safe = without_secrets("\n".join(code.source_of(node).lines[node.line_start - 1 : node.line_end]))
    return Anchor(replace(seen, probes=tuple(it for it in seen.probes if it in safe)))


@operation(
    "memory.propose_commit",
    ProposeCommit,
    command="memory propose-commit",
    positional=("commit",),
    text=_text,
    writes=True,
)
def propose_commit(context: Context, request: ProposeCommit) -> Items[ProposedCommit]:
    """Propose a commit's message as a fact, without secrets, on the symbols that it changed. Git's hook does this."""
    from graphmind.git.run import commit_id, git
    from graphmind.impact.changed_symbols import changed_symbols
    from graphmind.impact.diffs import revision_diff

    if (commit := commit_id(context.root, request.commit)) is None:
        raise UsageError(f"{request.commit!r:.80} is not a commit of this repository")
    shown = git(context.root, "log", "-1", "--encoding=UTF-8", "--format=%P%n%B", commit, "--").decode(errors="replace")
    parents, _, message = shown.partition("\n")
    message = without_secrets(_TRAILER.sub("", message)).strip()[:MAX_MESSAGE]
    says_nothing = " " in parents or not message or message.startswith(("fixup!", "squash!", "amend!"))
    if says_nothing or not (diffs := revision_diff(context.root, commit)):
        why = "it is a merge or a fixup, or has no message" if says_nothing else "it changes nothing in the workspace"
        return single_result({"commit": commit, "chunk_id": None, "status": why, "anchors": []}, exit_code=1)

    diffs = sorted(diffs, key=lambda it: role_of(it.path, "") != SOURCE)[:MAX_FILES]
    locator = context.locator_without_index(it.path for it in diffs)
    nodes = _subjects(locator.code, changed_symbols(locator.code.graph, diffs))
    anchors = tuple(_anchor(locator.code, node) for node in nodes)
    names = list(dict.fromkeys([it.label for it in nodes] or [it.path for it in diffs]))
    text = f"{message}\n\nChanged: {', '.join(names[:_NAMED])}{', …' * (len(names) > _NAMED)}"
    values = {
        "text": text,
        "type": "fix" if _FIX.match(message) else "fact",
        "project": context.project,
        "tags": ("commit", f"commit:{commit[:12]}"),
        "fields": {"importance": _IMPORTANCE, "source": {"commit": commit}},
    }
    with context.transaction(request.author or "git") as transaction:
        # The same words on the same code are the same commit, amended or picked.
        fact = next((it for it in context.store.of_kind(context.tenant, FACT) if it.text == text), None)
        fact = fact or add_proposal(context, transaction, anchors=anchors, **values)
    views = [anchor_view(it, locator.locate(fact, it)) for it in fact.anchors]
    return single_result({"commit": commit, "chunk_id": fact.id, "status": fact.status, "anchors": views})
