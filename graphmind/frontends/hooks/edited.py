"""Finds in a tool's input which files it edited, and what it replaced with what."""

from __future__ import annotations

import json
import os

from graphmind.frontends.hooks.payloads import Event, first_text
from graphmind.state.session_log import EDIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_EDITS = 100
# A longer text is not passed on. The state of each anchor then says whether it was touched.
MAX_CHARACTERS = 20_000

_EDITORS = ("edit", "write", "replace", "patch", "createfile", "insert", "append", "delete")
_PATHS = ("file_path", "filePath", "path", "notebook_path", "target_file", "absolute_path")
_OLD = ("old_string", "oldString", "oldText", "old_str", "oldStr")
_NEW = ("new_string", "newString", "newText", "new_str", "newStr")
_LISTS = ("edits", "replacements", "files")
_PATCHES = ("command", "input", "patch")
_FILE_LINES = ("*** Update File:", "*** Add File:", "*** Delete File:", "*** Move to:")


def edits_in(event: Event, root: str) -> list[dict[str, str]]:
    """Each has a `path` within the workspace, and `old` and `new`, which are empty if they are not known."""
    edits = []
    for path, old, new in _edits_as_given(event)[:MAX_EDITS]:
        if within := _within(root, event.text("cwd"), path):
            texts = (old, new) if len(old) + len(new) <= MAX_CHARACTERS else ("", "")
            # Half of a surrogate pair cannot be passed on.
            old, new = (it.encode(errors="replace").decode() for it in texts)
            edits.append({"path": within, "old": old, "new": new})
    return edits


def edited_folder(event: Event) -> str:
    """The folder of the first edited file, if the tool named that by its whole path."""
    edits = _edits_as_given(event)
    return os.path.dirname(edits[0][0]) if edits and os.path.isabs(edits[0][0]) else ""


def _edits_as_given(event: Event) -> list[tuple[str, str, str]]:
    """The path, the old text and the new text of each edit."""
    tool = event.tool.lower().replace("_", "")
    if event.kind != EDIT and not any(word in tool for word in _EDITORS):
        return []
    given = event.payload if event.kind == EDIT else event.payload.get("tool_input", event.payload.get("toolInput"))
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            given = {"input": given}
    if not isinstance(given, dict) or given.get("command") == "view":
        return []
    patch = next(filter(None, map(given.get, _PATCHES)), "") if "patch" in tool else ""
    return _in_patch("\n".join(map(str, patch)) if isinstance(patch, list) else str(patch)) or _in_fields(given)


def _in_fields(given: dict[str, Any]) -> list[tuple[str, str, str]]:
    listed = next((it for name in _LISTS if isinstance(it := given.get(name), list) and it), [given])
    items = [it if isinstance(it, dict) else {"path": it} for it in listed[:MAX_EDITS]]
    path = first_text(given, *_PATHS)
    return [(first_text(it, *_PATHS) or path, first_text(it, *_OLD), first_text(it, *_NEW)) for it in items]


def _in_patch(patch: str) -> list[tuple[str, str, str]]:
    """Of the format that `apply_patch` takes. Each run of changed lines is an edit, with the lines that lead to it."""
    hunks: list[tuple[str, list[str], list[str]]] = []
    changing = False
    for line in patch.splitlines():
        if line.startswith(_FILE_LINES):
            hunks.append((line.partition(":")[2].strip(), [], []))
        elif hunks and not line.startswith("***"):
            if line.startswith("@@") or (changing and line[:1] not in ("+", "-")):
                hunks.append((hunks[-1][0], [], []))
            if not line.startswith("@@"):
                _, old, new = hunks[-1]
                old += [line[1:]] * (line[:1] != "+")
                new += [line[1:]] * (line[:1] != "-")
        changing = line[:1] in ("+", "-")
    edits = [(path, "\n".join(old), "\n".join(new)) for path, old, new in hunks if old != new]
    untold = dict.fromkeys(path for path, _, _ in hunks).keys() - {path for path, _, _ in edits}
    return edits + [(path, "", "") for path in sorted(untold)]


def _within(root: str, folder: str, path: str) -> str:
    if not path or len(path) > 4096 or not path.isprintable() or "\0" in folder:
        return ""
    if path.startswith("file://"):
        from urllib.parse import unquote

        path = unquote(path.removeprefix("file://"))
    spellings = [os.path.join(root, folder, it) for it in (path, path.replace("\\", "/"))]
    real = os.path.realpath(next(filter(os.path.lexists, spellings), spellings[0]))
    inside = os.path.join(root, "")
    return real[len(inside) :].replace(os.sep, "/") if real.startswith(inside) else ""
