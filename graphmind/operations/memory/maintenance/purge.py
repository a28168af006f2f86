"""Declares the operations that purge records, verify a purge's archive, and bring its records back.

A purge moves records that are deleted, superseded or expired out of the memory and into an archive file.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats.files import input_path
from graphmind.memory.maintenance.purge import (
    PurgeOptions,
    PurgeResult,
    Verification,
    check_archive,
    purge_records,
    purge_text,
    verification_text,
)
from graphmind.memory.maintenance.report_output import write_report
from graphmind.memory.maintenance.scope import grace_ms
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.maintenance.arguments import Age, Days, File, Output, markdown_format
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items
from graphmind.render.results import key_value_lines, single_result

if TYPE_CHECKING:
    from graphmind.memory.maintenance.unpurge import UnpurgeResult


class Purge(WriteRequest, kw_only=True):
    older_than_days: Days = 30
    older_than: Age | None = None
    limit: Annotated[int, about("At most this many records, up to 10,000.", ge=1, le=MAX_COUNT)] = 1000
    archive: (
        Annotated[str, about("A new file that will hold the removed records.", min_length=1, max_length=4096)] | None
    ) = None
    apply: Annotated[bool, about("Remove the records. This needs --archive.")] = False
    dry_run: Annotated[bool, about("Only list the records. This is the default without --apply.", advanced=True)] = (
        False
    )
    vacuum_metadata: Annotated[bool, about("Afterwards, shrink the memory file.", "--rewrite-segments")] = False
    include_unreadable_active: Annotated[
        bool,
        about("This option of memd has no effect, because graphmind has no unreadable active records.", advanced=True),
    ] = False


@operation("memory.purge", Purge, command="memory purge", text=purge_text, writes=True)
def purge(context: Context, request: Purge) -> Items[PurgeResult]:
    """Remove records that have long been deleted, superseded or expired. Without --apply, only list them."""
    if request.apply and request.dry_run:
        raise UsageError("give --apply or --dry-run, not both")
    if request.apply and request.archive is None:
        raise UsageError("--apply needs --archive, a new file that will hold what is removed")
    options = PurgeOptions(
        author=request.author,
        project_id=request.project_id,
        grace_ms=grace_ms(request.older_than_days, request.older_than),
        limit=request.limit,
        archive=request.archive if request.apply else None,
        compact=request.vacuum_metadata,
    )
    result = purge_records(context, options)
    if request.include_unreadable_active:
        result["warnings"].append("no active record is unreadable; for a damaged memory, see `memory restore`")
    return single_result(result)


class VerifyArchive(Request, kw_only=True):
    archive: File
    expect_tenant_id: Annotated[str, about("Fail unless the archive is this tenant's.")] | None = None
    expect_project_id: Annotated[str, about("Fail unless the archive is this project's.")] | None = None
    min_records: Annotated[int, about("Fail if the archive holds fewer records.", ge=0, le=MAX_COUNT)] = 0
    output: Output | None = None


@operation(
    "memory.purge_archive",
    VerifyArchive,
    command="memory purge-archive",
    positional=("archive",),
    text=verification_text,
    formats=markdown_format(verification_text),
)
def purge_archive(context: Context, request: VerifyArchive) -> Items[Verification]:
    """Verify an archive that graphmind's or memd's purge wrote. A bad archive gives exit code 4."""
    path = input_path(context, request.archive)
    verification = check_archive(path, request.expect_tenant_id, request.expect_project_id, request.min_records)
    return write_report(context, request.output, single_result(verification), verification_text)


class Unpurge(WriteRequest):
    archive: File
    chunk_ids: Annotated[list[str], about("Only these records.", "--chunk-id")] = field(default_factory=list)
    revive: Annotated[bool, about("Make the records current again. A fact becomes a proposal.")] = False


@operation(
    "memory.unpurge", Unpurge, command="memory unpurge", positional=("archive",), text=key_value_lines, writes=True
)
def unpurge(context: Context, request: Unpurge) -> Items[UnpurgeResult]:
    """Bring back the records in a purge's archive. They stay hidden, as they were, unless --revive is given."""
    from graphmind.memory.maintenance.unpurge import restore_archive

    return single_result(
        restore_archive(context, request.archive, request.chunk_ids, request.author, revive=request.revive)
    )
