"""Reads the input of an agent's tool call to find the files that the call edited, with their old and new text."""

from __future__ import annotations

import json
import os

from graphmind.frontends.hooks.payloads import Event, first_text
from graphmind.state.session_log import EDIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A hook looks at no more edits of one event than this, so that it stays quick.
MAX_EDITS = 100
# For a longer edit, only the path is passed on. Each stored note on that file is then compared with the current code.
MAX_EDIT_CHARACTERS = 20_000
_MAX_PATH_CHARACTERS = 4096  # This is PATH_MAX on Linux.

# A tool edits files if its name holds one of these words. The keys below cover the tools of all supported agents.
_EDIT_TOOL_WORDS = ("edit", "write", "replace", "patch", "createfile", "insert", "append", "delete")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_file", "absolute_path")
_OLD_TEXT_KEYS = ("old_string", "oldString", "oldText", "old_str", "oldStr")
_NEW_TEXT_KEYS = ("new_string", "newString", "newText", "new_str", "newStr")
_EDIT_LIST_KEYS = ("edits", "replacements", "files")
_PATCH_KEYS = ("command", "input", "patch")
_PATCH_FILE_HEADERS = ("*** Update File:", "*** Add File:", "*** Delete File:", "*** Move to:")


def edits_in(event: Event, root: str) -> list[dict[str, str]]:
    """Return the event's edits in the workspace. Each has a `path`, and `old` and `new` text, which may be empty."""
    edits = []
    for path, old, new in _raw_edits(event)[:MAX_EDITS]:
        if relative_path := _workspace_path(root, event.text("cwd"), path):
            texts = (old, new) if len(old) + len(new) <= MAX_EDIT_CHARACTERS else ("", "")
            # A lone surrogate is not valid Unicode, so it is replaced.
            old, new = (text.encode(errors="replace").decode() for text in texts)
            edits.append({"path": relative_path, "old": old, "new": new})
    return edits


def edited_folder(event: Event) -> str:
    """Return the folder of the first edited file. Return "" if the tool gave no absolute path for that file."""
    first_path = next((path for path, _, _ in _raw_edits(event)), "")
    return os.path.dirname(first_path) if os.path.isabs(first_path) else ""


def _raw_edits(event: Event) -> list[tuple[str, str, str]]:
    """Return the path, the old text and the new text of each edit, as the tool gave them."""
    tool = event.tool.lower().replace("_", "")
    if event.kind != EDIT and not any(word in tool for word in _EDIT_TOOL_WORDS):
        return []
    tool_input = (
        event.payload if event.kind == EDIT else event.payload.get("tool_input", event.payload.get("toolInput"))
    )
    if isinstance(tool_input, str):
        try:
            tool_input = json.loads(tool_input)
        except (ValueError, RecursionError):
            tool_input = {"input": tool_input}
    if not isinstance(tool_input, dict) or tool_input.get("command") == "view":
        return []
    patch: object = ""
    if "patch" in tool:
        patch = next(filter(None, map(tool_input.get, _PATCH_KEYS)), "")
    patch_text = "\n".join(map(str, patch)) if isinstance(patch, list) else str(patch)
    return _edits_in_patch(patch_text) or _edits_in_fields(tool_input)


def _edits_in_fields(tool_input: dict[str, Any]) -> list[tuple[str, str, str]]:
    lists = [tool_input.get(key) for key in _EDIT_LIST_KEYS]
    items = next((value for value in lists if value and isinstance(value, list)), [tool_input])
    default_path, edits = first_text(tool_input, *_PATH_KEYS), []
    for item in items[:MAX_EDITS]:
        fields = item if isinstance(item, dict) else {"path": item}
        path = first_text(fields, *_PATH_KEYS) or default_path
        edits.append((path, first_text(fields, *_OLD_TEXT_KEYS), first_text(fields, *_NEW_TEXT_KEYS)))
    return edits


def _edits_in_patch(patch: str) -> list[tuple[str, str, str]]:
    """Return the edits in a patch for an agent's `apply_patch` tool.

    Each run of changed lines, together with the context lines above it, is one edit.
    """
    hunks: list[tuple[str, list[str], list[str]]] = []
    after_change = False
    for line in patch.splitlines():
        if line.startswith(_PATCH_FILE_HEADERS):
            hunks.append((line.partition(":")[2].strip(), [], []))
        elif hunks and not line.startswith("***"):
            if line.startswith("@@") or (after_change and line[:1] not in ("+", "-")):
                hunks.append((hunks[-1][0], [], []))
            if not line.startswith("@@"):
                _, old, new = hunks[-1]
                if not line.startswith("+"):
                    old.append(line[1:])
                if not line.startswith("-"):
                    new.append(line[1:])
        after_change = line[:1] in ("+", "-")
    edits = [(path, "\n".join(old), "\n".join(new)) for path, old, new in hunks if old != new]
    without_text = {path for path, _, _ in hunks} - {path for path, _, _ in edits}
    return edits + [(path, "", "") for path in sorted(without_text)]


def _workspace_path(root: str, folder: str, path: str) -> str:
    """Return a tool's path relative to the workspace, or "" if it is invalid or lies outside."""
    if not path or len(path) > _MAX_PATH_CHARACTERS or not path.isprintable() or "\0" in folder:
        return ""
    if path.startswith("file://"):
        from urllib.parse import unquote

        path = unquote(path.removeprefix("file://"))
    spellings = [os.path.join(root, folder, spelling) for spelling in (path, path.replace("\\", "/"))]
    real = os.path.realpath(next(filter(os.path.lexists, spellings), spellings[0]))
    prefix = os.path.join(root, "")
    return real[len(prefix) :].replace(os.sep, "/") if real.startswith(prefix) else ""
