"""Says which operations make use of the arguments that every request has, such as `offset` and `project_id`.

Help and tool schemas offer an argument only where it has an effect. An argument with no effect is refused if ignoring
it would mislead the caller. Otherwise it is accepted, because memd's clients send the same tenant and project with
every call.
"""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from graphmind.base.errors import UsageError
from graphmind.base.unicode import accent_forms
from graphmind.index.manager import IndexManager
from graphmind.memory.context import Context
from graphmind.memory.store import RecordStore
from graphmind.operations.registry import Argument, Operation, Request

# These tables name the operations that take `repo`, that ignore `tenant_id`, and that ignore `project_id`. An entry
# that ends in a dot, such as `code.`, stands for a whole group of operations.
_TAKE_REPO = (
    *("code.", "graph.", "seek", "sql", "status", "report.map", "report.panoramic"),
    *("memory.search", "memory.list"),
)
_IGNORE_TENANT = ("status", "describe", "report.panoramic", "memory.compress")
_IGNORE_PROJECT = (
    *_IGNORE_TENANT,
    *("seek", "sql", "index", "doctor", "graph.view", "report.", "palace.", "session.edited"),
    # These act on records that are named by their ids.
    *("memory.get", "memory.verbatim", "memory.delete", "memory.forget", "memory.set_expiry", "memory.reaffirm"),
    *("memory.confirm", "memory.reject", "memory.link", "memory.unlink", "memory.traverse"),
    *("task.get", "artifact.get", "artifact.list_thread", "trail.resume"),
    # These act on the memory as a whole.
    *("memory.policy", "memory.log", "memory.snapshots", "memory.backup", "memory.restore", "memory.import"),
    *("memory.purge_archive", "memory.unpurge", "memory.maintenance"),
)
# An operation that writes never has its answer cut, so it has no use for `max_tokens`. These operations are exceptions,
# because they fit what they produce to that budget themselves.
_WRITES_WITH_BUDGET = ("artifact.find_related", "context.agent_context", "context.memory_md", "memory.session_start")


def offered_arguments(operation: Operation[..., Any]) -> list[Argument]:
    """Return the arguments of an operation, without the common ones that have no effect on it."""
    unused = set()
    if not _is_listed(operation, _TAKE_REPO):
        unused.add("repo")
    if _is_listed(operation, _IGNORE_TENANT):
        unused.add("tenant_id")
    if _is_listed(operation, _IGNORE_PROJECT):
        unused.add("project_id")
    if operation.writes is True:
        unused.add("offset")
        if not _is_listed(operation, _WRITES_WITH_BUDGET):
            unused |= {"max_tokens", "all"}
    return [argument for argument in operation.arguments if argument.name not in unused]


def apply_common_arguments(context: Context, operation: Operation[..., Any], request: Request) -> None:
    """Limit the context to the request's repository. Refuse any argument that it would be harmful to ignore."""
    if request.offset and operation.writes is True:
        raise UsageError(f"{operation.name} writes, so its answer has no further pages; leave out offset")
    if request.project_id and operation.name.startswith("palace.prune"):
        raise UsageError(f"stashes belong to no project, so {operation.name} cannot be limited to one")
    if request.repo is not None:
        if not _is_listed(operation, _TAKE_REPO):
            raise UsageError(f"{operation.name} cannot be limited to a repository; leave out repo")
        context.limit_to(request.repo)


def with_stored_accents(request: Request, index_manager: IndexManager) -> Request:
    """Return the request with its tenant and project spelled as in the stored records.

    Unicode can write an accented letter as one character or as two, and both must name the same tenant or project.
    """
    for argument, field in (("tenant_id", "tenant"), ("project_id", "project")):
        forms = accent_forms(getattr(request, argument) or "")
        if len(forms) > 1:
            stored = {getattr(record, field) for record in index_manager.cached(RecordStore).refresh().records.values()}
            spelling = next((form for form in forms if form in stored), forms[0])
            request = replace(request, **{argument: spelling})
    return request


def _is_listed(operation: Operation[..., Any], table: tuple[str, ...]) -> bool:
    return operation.name in table or f"{operation.group}." in table
