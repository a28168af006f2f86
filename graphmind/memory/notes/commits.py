"""Turns a git commit into a proposed fact, which is a note that awaits confirmation.

The fact is anchored to the symbols that the commit changed.
"""

from __future__ import annotations

import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from graphmind.base.errors import UsageError
from graphmind.base.redaction import without_secrets
from graphmind.git.run import commit_id, git
from graphmind.impact.changed_symbols import FileChange, changed_symbols
from graphmind.impact.diffs import revision_diff
from graphmind.index.roles import SOURCE, role_of
from graphmind.memory.anchors.code import Code
from graphmind.memory.anchors.definitions import capture_definition
from graphmind.memory.context import Context
from graphmind.memory.notes.facts import add_proposal
from graphmind.memory.records import FACT, Anchor
from graphmind.memory.views.records import AnchorView, anchor_view
from graphmind.store.schema import Node

# These limits keep the git hook quick, and the fact short, however large the commit is.
MAX_ANCHORS = 20
MAX_FILES = 100
MAX_MESSAGE_CHARS = 2000
_MAX_NAMES_IN_TEXT = 8

# A commit's fact gets less than the default importance, so that facts proposed on purpose come first.
_IMPORTANCE = 3
# This matches a trailer line of a commit message, such as `Signed-off-by: ...`.
_TRAILER = re.compile(r"(?im)^(?:[a-z-]+-by|change-id):.*\n?")
_FIX = re.compile(r"(?i)(?:bug|hot)?fix(?:e[sd])?\b")


class CommitProposal(NamedTuple):
    commit: str
    fact_id: str | None
    status: str  # This is the fact's status, or the reason why there is no fact.
    anchors: list[AnchorView]


def propose_from_commit(context: Context, author: str, revision: str) -> CommitProposal:
    commit = commit_id(context.root, revision)
    if commit is None:
        raise UsageError(f"{revision!r:.80} is not a commit of this repository")
    message = _message(context.root, commit)
    if not message:
        return CommitProposal(commit, None, "it is a merge or a fixup, or has no message", [])
    diffs = revision_diff(context.root, commit)
    if not diffs:
        return CommitProposal(commit, None, "it changes nothing in the workspace", [])

    # Source files come first, so that the limit cuts off tests and documents.
    diffs = sorted(diffs, key=lambda diff: role_of(diff.path, "") != SOURCE)[:MAX_FILES]
    locator = context.locator_without_index(diff.path for diff in diffs)
    nodes = _nodes_to_anchor(locator.code, changed_symbols(locator.code.graph, diffs))
    text = _fact_text(message, [node.label for node in nodes] or [diff.path for diff in diffs])
    values = {
        "text": text,
        "type": "fix" if _FIX.match(message) else "fact",
        "project": context.project,
        "tags": ("commit", f"commit:{commit[:12]}"),
        "fields": {"importance": _IMPORTANCE, "source": {"commit": commit}},
        "anchors": tuple(_anchor_without_secrets(locator.code, node) for node in nodes),
    }
    with context.transaction(author) as transaction:
        # Amending or cherry-picking a commit changes its id, so an earlier fact about it is recognised by its text.
        existing = next((fact for fact in context.store.of_kind(context.tenant, FACT) if fact.text == text), None)
        fact = existing or add_proposal(context, transaction, **values)
    views = [anchor_view(anchor, locator.locate(fact, anchor)) for anchor in fact.anchors]
    return CommitProposal(commit, fact.id, fact.status, views)


def _message(root: Path, commit: str) -> str:
    """Return a commit's message without trailers and secrets, or an empty string for a merge or a fixup."""
    output = git(root, "log", "-1", "--encoding=UTF-8", "--format=%P%n%B", commit, "--").decode(errors="replace")
    parents, _, message = output.partition("\n")
    message = without_secrets(_TRAILER.sub("", message)).strip()[:MAX_MESSAGE_CHARS]
    is_merge = " " in parents
    return "" if is_merge or message.startswith(("fixup!", "squash!", "amend!")) else message


def _fact_text(message: str, changed_names: list[str]) -> str:
    names = list(dict.fromkeys(changed_names))
    if len(names) > _MAX_NAMES_IN_TEXT:
        names = [*names[:_MAX_NAMES_IN_TEXT], "…"]
    return f"{message}\n\nChanged: {', '.join(names)}"


def _nodes_to_anchor(code: Code, changes: list[FileChange]) -> list[Node]:
    """Return the changed definitions, or the changed files if no definition changed.

    A new file contributes only its top-level definitions.
    """
    nodes = []
    for change in changes:
        module_ids = {node.id for node in change.symbols if not node.parent}
        whole_file_changed = not change.lines
        definitions = [node for node in change.symbols if node.parent]
        nodes += [node for node in definitions if not whole_file_changed or node.parent in module_ids]
    if nodes:
        return nodes[:MAX_ANCHORS]
    files = filter(None, (code.file(change.diff.path) for change in changes))
    return [code.source(file).nodes[0] for file in islice(files, MAX_ANCHORS)]


def _anchor_without_secrets(code: Code, node: Node) -> Anchor:
    """Return an anchor to a definition. An anchor stores a few rare words of the code, so secrets are left out."""
    capture = capture_definition(code, node)
    redacted = without_secrets(code.source_of(node).text_of(node))
    return Anchor(replace(capture, rare_words=tuple(word for word in capture.rare_words if word in redacted)))
