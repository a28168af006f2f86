"""Selects the tenants and the records that a maintenance command works on."""

from __future__ import annotations

from graphmind.base.durations import duration_ms
from graphmind.memory.context import Context
from graphmind.memory.formats.access import selected_tenant
from graphmind.memory.maintenance.retention import DAY_MS
from graphmind.memory.records import CONTENT_KINDS, Record


def tenants_to_survey(context: Context, tenant_id: str | None) -> list[str]:
    """Return the selected tenant, or every tenant for a person who has selected none."""
    if selected_tenant(context, tenant_id):
        return [context.tenant]
    return sorted({record.tenant for record in context.store.records.values()}) or [context.tenant]


def grace_ms(days: int, age: str | None) -> int:
    """Return how long a record must have been deleted, superseded or expired before it is purged.

    `age` is a duration such as `12h`, and overrides `days`.
    """
    return max(days, 1) * DAY_MS if age is None else duration_ms(age)


def content_records(context: Context, project: str | None, tenant: str | None = None) -> list[Record]:
    """Return a tenant's content records, limited to `project` if it is given. The default tenant is the caller's."""
    records = context.store.of_kind(tenant or context.tenant, *CONTENT_KINDS)
    return records if project is None else [record for record in records if record.project == project]
