"""Formats sizes and ids for the maintenance reports, and writes a report to a file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats import generated_files
from graphmind.memory.formats.files import from_current_folder
from graphmind.memory.views.records import short_id
from graphmind.render.budget import Items, as_text
from graphmind.render.markdown import fenced

R = TypeVar("R", bound=Mapping[str, Any])


def write_report(context: Context, output: str | None, items: Items[R], text: Callable[[R], list[str]]) -> Items[R]:
    """Write a whole report to the file `output`, if one is named, and return the report unchanged."""
    if output is not None:
        if not context.caller.allow_outside:
            raise UsageError("a server cannot write a report to a file; leave out `output`")
        path = generated_files.checked_path(context, from_current_folder(context, output))
        result = {**items.build(0, items.total), "total": items.total}
        if path.suffix.lower() == ".json":
            generated_files.write_json(path, result, indent=2)
        else:
            report = as_text(text)({**result, "truncated": False})
            # A Markdown report is fenced, because the notes that it quotes must not be read as markup.
            is_markdown = path.suffix.lower() in (".md", ".markdown")
            generated_files.write_text(path, (fenced(report) if is_markdown else report) + "\n")
    return items


def bracketed_id(id_: str) -> str:
    return f"[{short_id(id_)}]"


def format_size(size: int) -> str:
    if abs(size) >= 10**6:
        return f"{size / 1e6:,.1f} MB"
    return f"{size / 1e3:,.1f} kB" if abs(size) >= 1000 else f"{size} B"
