"""Which questions can be limited to one repository, and what that means for the memory."""

from __future__ import annotations

from typing import Any

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.records import CONTENT_KINDS
from graphmind.operations.registry import Operation, Request

_GROUPS = ("code.", "graph.")
_OTHERS = ("seek", "sql", "status", "report.map", "report.panoramic", "memory.search", "memory.list")


def limit(context: Context, operation: Operation[..., Any], request: Request) -> None:
    """Call before running an operation. One that would ignore the limit refuses it."""
    if request.repo is None:
        return
    if not operation.name.startswith(_GROUPS) and operation.name not in _OTHERS:
        raise UsageError(f"{operation.name} cannot be limited to a repository; leave out repo")
    context.limit_to(request.repo)


def anchored_elsewhere(context: Context) -> set[str]:
    """The records whose anchors now all lie outside the repository that the question is limited to."""
    records = context.store.of_kind(context.tenant, *CONTENT_KINDS) if context.repo else ()
    return {
        record.id
        for record in records
        if record.anchors and not any(context.covers(at.path) for at in context.locator.locate_all(record))
    }
