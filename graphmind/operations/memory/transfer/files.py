"""What exports and imports share: whose records they carry, and the files that they name."""

from __future__ import annotations

import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

from graphmind.base.errors import UsageError
from graphmind.base.text import open_regular
from graphmind.memory.context import Context
from graphmind.memory.records import Record
from graphmind.operations.registry import Request, about
from graphmind.render.budget import pluralize
from graphmind.state.settings import setting

MAX_BYTES = 2**30
_NAMED_TENANTS = 5

OURS, OMF, MEMOIR, PALACE = "graphmind", "omf", "pi-memoir", "mpg"

AllTenants = Annotated[bool, about("Every tenant, even though one is selected.", rare=True)]


def for_a_person(context: Context, what: str) -> None:
    if not context.caller.outside:
        raise UsageError(f"{what} is for a person to do, with the `graphmind` command")


def only_tenant(context: Context, request: Request, all_tenants: bool) -> str | None:
    """None for the whole memory, which a person who has selected no tenant means."""
    if all_tenants:
        for_a_person(context, "carrying every tenant")
    selected = request.tenant_id or setting(str(context.root), "tenant") or not context.caller.outside
    return context.tenant if selected and not all_tenants else None


def unselected(context: Context, records: Iterable[Record]) -> dict[str, int]:
    """The tenants that have more of them than the selected one. No export or snapshot holds that setting."""
    counts = Counter(it.tenant for it in records if context.caller.outside)
    return {name: count for name, count in counts.most_common(_NAMED_TENANTS) if count > counts[context.tenant]}


def unselected_text(tenants: Mapping[str, int]) -> list[str]:
    advice = "to see that, give --tenant-id, or select it with `graphmind init --tenant-id`"
    return [f"the tenant {name!r:.80} has {pluralize(count, 'record')}; {advice}" for name, count in tenants.items()]


def from_here(context: Context, written: str) -> str:
    """As with any program, a person's relative path starts from the current folder if that is in the workspace."""
    is_plain = not written.startswith("~") and "\0" not in written and "\\" not in written
    return os.path.join(context.folder, written) if is_plain else written


def path_of(context: Context, written: str) -> Path:
    """For a file to be written."""
    return Path(context.root, context.path(from_here(context, written)))


@contextmanager
def opened(context: Context, written: str, most: int = MAX_BYTES) -> Iterator[TextIO]:
    from graphmind.memory.formats.json_input import as_text

    if written == "-":
        if context.caller.stdin is None:
            raise UsageError("there is no stdin to read here")
        yield as_text(io.BytesIO(context.caller.stdin()))
        return
    path = found(context, written)
    if not path.is_file():
        raise UsageError(f"{written[:200]}: {'not a regular file' if path.exists() else 'no such file'}")
    if path.stat().st_size > most:
        raise UsageError(f"{written[:200]} is larger than {most >> 20:,} MB")
    try:
        file = open_regular(str(path))
    except OSError as error:
        raise UsageError(f"{written[:200]}: {error.strerror}") from None
    with as_text(file) as text:
        yield text


def found(context: Context, written: str) -> Path:
    """For a file to be read, which may also be named from the top of the workspace."""
    path = path_of(context, written)
    return path if os.path.exists(path) else Path(context.root, context.path(written))


def format_of(file: TextIO) -> str | None:
    """By the first name in it that only one format has, so that a damaged file still gets its own reader's message."""
    start = file.read(100_000)
    file.seek(0)
    names = {
        OURS: r'"format"\s*:\s*"graphmind memory"|"(?:key|kind|created_ms)"\s*:',
        OMF: r'"(?:omf|memories|exported_at)"\s*:',
        MEMOIR: r'"(?:timestamp|content)"\s*:',
        PALACE: r'"stashes"\s*:',
    }
    places = [(match.start(), name) for name, pattern in names.items() if (match := re.search(pattern, start))]
    return min(places)[1] if places else None
