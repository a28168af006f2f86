"""What the housekeeping operations share."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

from graphmind.base.durations import duration_ms
from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats import generated_files
from graphmind.memory.formats.access import selected_tenant
from graphmind.memory.formats.files import from_current_folder
from graphmind.memory.maintenance.retention import DAY_MS
from graphmind.memory.records import CONTENT_KINDS, Record
from graphmind.memory.views.records import short_id
from graphmind.operations.registry import Request, about
from graphmind.render.budget import Items, Renderer, as_text
from graphmind.render.markdown import fenced

File = Annotated[str, about("A file.", min_length=1, max_length=4096)]
Output = Annotated[str, about("Also write it all to this file, as JSON if it ends in .json.", min_length=1)]
ProjectDir = Annotated[str, about("Must be the workspace; -C chooses another.", rare=True, min_length=1)]
Days = Annotated[int, about("Only records hidden for this many days; at least 1.", ge=0, le=10**5)]
Age = Annotated[str, about("In place of --older-than-days: any length of time, such as 2h or 0.")]
ForMemd = Annotated[bool, about("Taken for memd's scripts; it changes nothing.", rare=True)]
PageSize = Annotated[int, about("Taken for memd's scripts; it changes nothing.", rare=True)]

R = TypeVar("R", bound=Mapping[str, Any])


def markdown(text: Callable[[Any], list[str]]) -> dict[str, Renderer]:
    return {"markdown": as_text(text)}


def scoped(context: Context, request: Request, tenant: str | None = None) -> list[Record]:
    records = context.store.of_kind(tenant or context.tenant, *CONTENT_KINDS)
    return records if request.project_id is None else [it for it in records if it.project == request.project_id]


def tenants_for(context: Context, request: Request) -> list[str]:
    """A person who has chosen none surveys them all. A server's client never does."""
    if selected_tenant(context, request.tenant_id):
        return [context.tenant]
    return sorted({it.tenant for it in context.store.records.values()}) or [context.tenant]


def grace_ms(days: int, age: str | None) -> int:
    return max(days, 1) * DAY_MS if age is None else duration_ms(age)


def check_project_dir(context: Context, written: str | None) -> None:
    if written is not None and (os.path.isabs(path := context.path(written)) or not (context.root / path).is_dir()):
        raise UsageError(f"{written} is not in the workspace {context.root}; use `graphmind -C {written} ...`")


def saved(context: Context, output: str | None, items: Items[R], text: Callable[[R], list[str]]) -> Items[R]:
    """A report that is also written, whole, to a file."""
    if output is not None:
        if not context.caller.outside:
            raise UsageError("a server writes no report; leave out output")
        path = generated_files.checked_path(context, from_current_folder(context, output))
        result = {**items.build(0, items.total), "total": items.total}
        if path.suffix.lower() == ".json":
            generated_files.write_json(path, result, indent=2)
        else:
            report = as_text(text)({**result, "truncated": False})
            # It quotes notes, which must not become markup.
            generated_files.write_text(
                path, (fenced(report) if path.suffix.lower() in (".md", ".markdown") else report) + "\n"
            )
    return items


def marked(id_: str) -> str:
    return f"[{short_id(id_)}]"


def amount(size: int) -> str:
    return (
        f"{size / 1e6:,.1f} MB" if abs(size) >= 10**6 else f"{size / 1e3:,.1f} kB" if abs(size) >= 1000 else f"{size} B"
    )
