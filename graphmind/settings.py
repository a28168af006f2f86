"""What a user has chosen for one workspace. Hooks need this, so it imports almost nothing.

A repository could bring a settings file along, so nothing that runs a command or reaches out may be set there.
"""

from __future__ import annotations

import json
import os

from graphmind.errors import UsageError
from graphmind.places import FOLDER

_SWITCHES = ("capture", "backups")
_NUMBERS = ("nudge_every", "session_tokens")
_NAMES = ("tenant", "project", "shared_tenant", *_SWITCHES, *_NUMBERS)
_ON = ("", "on", "1", "true", "yes", "enabled")
_OFF = ("off", "0", "false", "no", "disabled")


def settings_path(root: str) -> str:
    return os.path.join(root, FOLDER, "settings.json")


def stored_settings(root: str) -> dict[str, object]:
    path = settings_path(root)
    try:
        with open(path, "rb") as file:
            stored = json.loads(file.read().strip() or b"{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{path} cannot be read as JSON: {error}") from None
    if not isinstance(stored, dict):
        raise UsageError(f"{path} must hold a JSON object")
    return {name.lower().replace("-", "_"): value for name, value in stored.items()}


def setting(root: str, name: str) -> str:
    """From `GRAPHMIND_<NAME>`, or else from the file. Empty if it is in neither."""
    value = os.environ.get(f"GRAPHMIND_{name.upper()}") or stored_settings(root).get(name)
    return "" if value is None else str(value).strip()


def is_on(root: str, name: str) -> bool:
    """For a switch that is on unless it has been turned off."""
    return setting(root, name).lower() not in _OFF


def mistakes(root: str) -> list[str]:
    """What has been set to no effect. It stops nothing, since the file may be meant for a later graphmind."""
    found = [f"{it!r:.80} is not one of {', '.join(_NAMES)}" for it in stored_settings(root) if it not in _NAMES]
    for name in (*_SWITCHES, *_NUMBERS):
        value = setting(root, name)
        if value.lower() not in (*_ON, *_OFF) and not (name in _NUMBERS and value.isdecimal()):
            found.append(f"{name} must be {'a whole number' if name in _NUMBERS else 'on'} or off, not {value!r:.80}")
    return found
