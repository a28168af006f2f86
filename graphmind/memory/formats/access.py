"""Decides which tenants a caller may reach, and refuses the actions that only a person may take.

A tenant owns a separate set of records. A caller with `allow_outside` set is taken to be a person, who uses the command
line or the Python API. Any other call came through a server.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.records import Record
from graphmind.render.budget import pluralize
from graphmind.state.settings import setting

# A warning names at most this many tenants, so that it stays short.
_MAX_NAMED_TENANTS = 5


def require_person(context: Context, action: str) -> None:
    """Raise a `UsageError` if the call came through a server, rather than the command line or the Python API."""
    if not context.caller.allow_outside:
        raise UsageError(f"{action} is for a person to do, with the `graphmind` command")


def selected_tenant(context: Context, tenant_id: str | None, *, all_tenants: bool = False) -> str | None:
    """Return the tenant that a call is limited to, or None if the call covers all tenants.

    A call by a person who has not selected a tenant covers all tenants.
    """
    if all_tenants:
        require_person(context, "exporting or importing every tenant")
        return None
    is_selected = tenant_id or setting(str(context.root), "tenant") or not context.caller.allow_outside
    return context.tenant if is_selected else None


def larger_tenants(context: Context, records: Iterable[Record]) -> dict[str, int]:
    """Return the record count of each tenant that has more records than the selected tenant.

    The counts are for a warning after an import or a restore. The records may have gone to a tenant that is not
    selected, and without the warning a person could think that they were lost.
    """
    counts = Counter(record.tenant for record in records if context.caller.allow_outside)
    return {name: count for name, count in counts.most_common(_MAX_NAMED_TENANTS) if count > counts[context.tenant]}


def larger_tenant_warnings(tenants: Mapping[str, int]) -> list[str]:
    advice = "to see its records, give --tenant-id, or select the tenant with `graphmind init --tenant-id`"
    return [f"the tenant {name!r:.80} has {pluralize(count, 'record')}; {advice}" for name, count in tenants.items()]
