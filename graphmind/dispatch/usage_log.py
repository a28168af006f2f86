"""Records in the session's log what each call cost and which code the call showed.

Reports read that log, and so do trails (saved investigations). The log marks some of the shown code as visited, which
means that the agent probably looked at that code.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from graphmind.base.errors import UsageError
from graphmind.base.redaction import without_secrets
from graphmind.dispatch.annotations import label_at
from graphmind.memory.context import Context
from graphmind.operations.registry import Operation, Request
from graphmind.render.budget import Answer, tokens_in
from graphmind.render.positions import Position
from graphmind.state.session_log import CALL
from graphmind.state.settings import is_on

# An answer with more definitions than this is a listing, so its definitions do not count as visited.
_MAX_VISITED_DEFINITIONS = 5
# Only the first few matches of a search count as visited.
_MAX_VISITED_MATCHES = 3
# A log entry lists the sizes of this many files. The sizes of any further files are summed, to keep the entry short.
_MAX_LISTED_FILES = 200
# These operations are not logged, because hooks run them or because they report on the log itself.
_UNRECORDED_OPERATIONS = (
    "session.save",
    "session.edited",
    "memory.propose_commit",
    "report.session",
    "report.efficiency",
)


def record_call(
    context: Context, operation: Operation[..., Any], request: Request, answer: Answer, seconds: float
) -> None:
    """Log a call, if the workspace has a state folder. A failure to log must not make the call itself fail."""
    with suppress(UsageError):
        if operation.name in _UNRECORDED_OPERATIONS or not context.index_manager.database.folder.is_dir():
            return
        if is_on(str(context.root), "capture"):
            details = {
                "about": _subject(operation, request),
                "wrote": _written_ids(answer.result) if operation.writes_for(request) else [],
                **_shown_code(context, operation, answer.result),
            }
            context.activity.record(
                getattr(request, "session_id", None) if operation.name.startswith("session.") else None,
                CALL,
                op=operation.name,
                tenant=context.tenant,
                ms=round(seconds * 1000, 1),
                tokens=tokens_in(answer.text),
                **{name: value for name, value in details.items() if value},
            )


def _subject(operation: Operation[..., Any], request: Request) -> str:
    """Return what a call asked about.

    Text that a call stores is never logged, because deleting or erasing the record would not remove it from the log.
    """
    name = operation.positional[0] if operation.positional and not operation.writes_for(request) else ""
    # A record's id would tell a later reader nothing.
    subject = "" if name.endswith("_id") else getattr(request, name, "")
    subject = " ".join(map(str, subject[:5])) if isinstance(subject, list) else subject
    return without_secrets(subject[:1000])[:200] if isinstance(subject, str) else ""


def _written_ids(result: Mapping[str, Any]) -> list[str]:
    ids = [result.get(name) for name in ("chunk_id", "artifact_id", "trail_id", "new_chunk_id")]
    ids += result.get("chunk_ids", ())[:50]
    return [record_id for record_id in dict.fromkeys(ids) if isinstance(record_id, str)]


def _shown_code(context: Context, operation: Operation[..., Any], result: Mapping[str, Any]) -> dict[str, Any]:
    # `context.graph` is cached on first use, so `vars` shows whether the operation opened the index.
    """Return the log fields that describe an answer's code: the visited definitions and the sizes of its files."""
    if operation.positions is None or "graph" not in vars(context):
        return {}
    files_by_path = context.graph.catalog.by_path
    positions = [position for position in operation.positions(result) if position.path in files_by_path]
    paths = list(dict.fromkeys(position.path for position in positions))
    # Reports need a file's path only to avoid counting the file twice, so a short hash of the path is enough.
    sizes = {f"{zlib.crc32(path.encode()):x}": files_by_path[path].size for path in paths[:_MAX_LISTED_FILES]}
    visited = ((position.path, label_at(context.graph, position)) for position in _visited_positions(positions))
    return {
        "seen": list(dict.fromkeys(visited)),
        "files": sizes,
        "more_bytes": sum(files_by_path[path].size for path in paths[_MAX_LISTED_FILES:]),
    }


def _visited_positions(positions: list[Position]) -> list[Position]:
    defined = [position for position in positions if position.defines]
    if len(defined) > _MAX_VISITED_DEFINITIONS:
        # The outline of one file counts as a visit to that file.
        is_one_file = len({position.path for position in defined}) == 1
        return [Position(defined[0].path, 0)] if is_one_file else []
    return defined or positions[:_MAX_VISITED_MATCHES]
