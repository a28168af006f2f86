"""Notes in the session's log what a call cost, and what it showed."""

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

# An answer with more definitions than this is a list, and nobody has looked at each.
_DEFINITIONS = 5
_BEST_MATCHES = 3
_NAMED_FILES = 200
_UNRECORDED = ("session.save", "session.edited", "memory.propose_commit", "report.session", "report.efficiency")


def record_call(
    context: Context, operation: Operation[..., Any], request: Request, answer: Answer, seconds: float
) -> None:
    """Only where graphmind already has a folder. Nothing that goes wrong here may cost the caller its answer."""
    with suppress(UsageError):
        if operation.name in _UNRECORDED or not context.index_manager.database.folder.is_dir():
            return
        if is_on(str(context.root), "capture"):
            details = {
                "about": _subject(operation, request),
                "wrote": operation.writes_for(request) and _written(answer.result),
                **_shown(context, operation, answer.result),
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
    """What was asked. What was written is in the memory, which alone decides whether it may be shown."""
    name = operation.positional[0] if operation.positional and not operation.writes_for(request) else ""
    # Fetching a record is no question, and its id would tell a later reader nothing.
    subject = "" if name.endswith("_id") else getattr(request, name, "")
    subject = " ".join(map(str, subject[:5])) if isinstance(subject, list) else subject
    return without_secrets(subject[:1000])[:200] if isinstance(subject, str) else ""


def _written(result: Mapping[str, Any]) -> list[str]:
    ids = [result.get(name) for name in ("chunk_id", "artifact_id", "trail_id", "new_chunk_id")]
    return [it for it in dict.fromkeys((*ids, *result.get("chunk_ids", ())[:50])) if isinstance(it, str)]


def _shown(context: Context, operation: Operation[..., Any], result: Mapping[str, Any]) -> dict[str, Any]:
    if operation.positions is None or "graph" not in vars(context):
        return {}
    known = context.graph.catalog.by_path
    positions = [position for position in operation.positions(result) if position.path in known]
    paths = list(dict.fromkeys(position.path for position in positions))
    # A file's name matters only for counting it once, and a hash is shorter.
    sizes = {f"{zlib.crc32(path.encode()):x}": known[path].size for path in paths[:_NAMED_FILES]}
    return {
        "seen": list(
            dict.fromkeys((position.path, label_at(context.graph, position)) for position in _looked_at(positions))
        ),
        "files": sizes,
        "more_bytes": sum(known[path].size for path in paths[_NAMED_FILES:]),
    }


def _looked_at(positions: list[Position]) -> list[Position]:
    defined = [position for position in positions if position.defines]
    if len(defined) > _DEFINITIONS:
        return [Position(defined[0].path, 0)] * (len({position.path for position in defined}) == 1)
    return defined or positions[:_BEST_MATCHES]
