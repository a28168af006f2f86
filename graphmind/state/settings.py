"""Reads the settings that a user has chosen for a workspace. Hooks use this, so it imports almost nothing.

The settings are kept in the main checkout's state folder, so that all worktrees share them. They are backed up in the
user's data folder, and restored from there after `git clean`. A downloaded archive could contain a stranger's settings
file, so no setting may run a command or use the network.
"""

from __future__ import annotations

import json
import os
import zlib
from contextlib import suppress

from graphmind.base.atomic import write_private
from graphmind.base.errors import UsageError
from graphmind.git.folders import checkout_top, common_folder, main_checkout, repository_data_folder
from graphmind.state.folder import SETTINGS, foreign_file, make_state_folder, state_folder

_SWITCHES = ("capture", "backups")
_NUMBERS = ("nudge_every", "session_tokens")
_NAMES = ("tenant", "project", "shared_tenant", *_SWITCHES, *_NUMBERS)
_ON = ("", "on", "1", "true", "yes", "enabled")
_OFF = ("off", "0", "false", "no", "disabled")
# This file holds the settings as they were last backed up, so that most runs need not look in the data folder.
_LAST_COPIED = f"{SETTINGS}.copied"


def settings_path(root: str) -> str:
    """Return the settings file to edit: the main checkout's, unless this worktree has one of its own."""
    own = os.path.join(state_folder(root), SETTINGS)
    return own if os.path.exists(own) else os.path.join(state_folder(main_checkout(root)), SETTINGS)


def stored_settings(root: str) -> dict[str, object]:
    """Return the main checkout's settings, overridden by any in this worktree's own file."""
    main = main_checkout(root)
    stored = _parse(_read_and_back_up(main), os.path.join(state_folder(main), SETTINGS))
    if main != root:
        stored |= _parse_file(os.path.join(state_folder(root), SETTINGS))
    if "capture" not in stored and _capture_is_off_in_repository(root):
        stored["capture"] = False
    return stored


def setting(root: str, name: str) -> str:
    """Return a setting from `GRAPHMIND_<NAME>`, or else from the settings file, or else ""."""
    value = os.environ.get(f"GRAPHMIND_{name.upper()}") or stored_settings(root).get(name)
    return "" if value is None else str(value).strip()


def is_on(root: str, name: str) -> bool:
    """Return the state of a switch that is on by default."""
    return not _is_off(setting(root, name))


def find_setting_problems(root: str) -> list[str]:
    """Return a message for each unknown key and invalid value. Nothing is raised, since a later version may accept
    them.
    """
    unknown = [name for name in stored_settings(root) if name not in _NAMES]
    problems = [f"{name!r:.80} is not one of {', '.join(_NAMES)}" for name in unknown]
    for name in (*_SWITCHES, *_NUMBERS):
        value = setting(root, name)
        if value.lower() not in (*_ON, *_OFF) and not (name in _NUMBERS and value.isdecimal()):
            problems.append(
                f"{name} must be {'a whole number' if name in _NUMBERS else 'on'} or off, not {value!r:.80}"
            )
    return problems


def _is_off(value: object) -> bool:
    return str(value).strip().lower() in _OFF


def _capture_is_off_in_repository(root: str) -> bool:
    """Return whether `capture` is off in a committed settings file, or in the settings of the repository's top folder.

    `capture` controls the logging of sessions. No other setting is safe to take from those files.
    """
    with suppress(UsageError):
        if (committed := foreign_file(root, SETTINGS)) and _is_off(_parse_file(committed).get("capture")):
            return True
    top = checkout_top(root)
    return top is not None and top != root and _is_off(stored_settings(top).get("capture"))


def _read_and_back_up(root: str) -> bytes:
    """Return the content of the settings file.

    If the file was edited, update its backup in the data folder. If the state folder is new, restore the file from the
    backup.
    """
    folder = state_folder(root)
    # A restore writes the settings file first and `_LAST_COPIED` second. They are read in the opposite order, so that
    # another process's unfinished restore is never mistaken for deleted settings.
    last_copied = _read(os.path.join(folder, _LAST_COPIED))
    content = _read(os.path.join(folder, SETTINGS))
    if (content or b"") == last_copied or (top := checkout_top(root)) is None:
        return content or b""
    name = f"settings-{zlib.crc32(os.fsencode(os.path.relpath(root, top))):08x}.json"
    backup_path = os.path.join(repository_data_folder(common_folder(top)), name)
    with suppress(OSError):
        if content is None and last_copied is None:
            if content := _read(backup_path):
                write_private(os.path.join(make_state_folder(root), SETTINGS), content)
        else:
            os.makedirs(os.path.dirname(backup_path), 0o700, exist_ok=True)
            write_private(backup_path, content or b"")
        write_private(os.path.join(folder, _LAST_COPIED), content or b"")
    return content or b""


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None


def _parse_file(path: str) -> dict[str, object]:
    return _parse(_read(path) or b"", path)


def _parse(content: bytes, path: str) -> dict[str, object]:
    try:
        stored = json.loads(content.strip() or b"{}")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} cannot be read as JSON: {error}") from None
    if not isinstance(stored, dict):
        raise UsageError(f"{path} must hold a JSON object")
    return {name.lower().replace("-", "_"): value for name, value in stored.items()}
