"""The entry that has a host start the MCP server."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from graphmind.base.environment import VARIABLES
from graphmind.hosts import jsonc
from graphmind.hosts.parts import NAME, Found, Part, Setup, appended, tidied

# Without these a server uses another memory than the hooks do, or records what it must not. They may be set any day.
_ALWAYS_NEEDED = ("GRAPHMIND_TENANT", "GRAPHMIND_CAPTURE")


@dataclass
class Server(Part):
    key: str
    extra: Mapping[str, Any] = field(default_factory=dict)
    folder: str = ""  # For a host that does not start it in the workspace.
    # For a host that filters a server's environment: how `env` refers to the host's own variable NAME.
    reference: str = ""
    name = "server"

    def _entry(self, settings: Mapping[str, Any]) -> Any:
        return jsonc.get(settings, (self.key, NAME))

    def _wanted(self, old: Mapping[str, Any], setup: Setup) -> dict[str, Any]:
        """The values to set. What a user has added, such as `env` or a flag, stays."""
        folder = ["-C", self.folder.replace("{root}", str(setup.root))] * bool(self.folder)
        given = old["args"] if isinstance(old.get("args"), list) else []
        flags = given[given.index("mcp") + 1 :] if "mcp" in given else []
        values = {key: value for key, value in self.extra.items() if key not in old}
        values |= {"command": setup.program[0], "args": [*setup.program[1:], *folder, "mcp", *flags]}
        return {key: value for key, value in values.items() if old.get(key) != value}

    def _withheld(self, entry: Mapping[str, Any]) -> list[str]:
        """The variables that the entry would have to name for the server to get them."""
        named = jsonc.get(entry, ["env"]) or {}
        return [name for name in VARIABLES if name not in named] if self.reference else []

    def _found(self, settings: Mapping[str, Any]) -> Found | None:
        entry = self._entry(settings)
        if entry is None:
            return None
        needed = [name for name in self._withheld(entry) if name in _ALWAYS_NEEDED or os.environ.get(name)]
        return Found([str(entry["command"])] if "command" in entry else [], withheld=needed)

    def add(self, text: str, setup: Setup) -> str:
        old = self._entry(jsonc.load(text)) or {}
        for key, value in self._wanted(old, setup).items():
            text = jsonc.put(text, (self.key, NAME, key), value)
        references = {name: self.reference.replace("NAME", name) for name in self._withheld(old)}
        if references and not old.get("env"):
            return jsonc.put(text, (self.key, NAME, "env"), references)
        for name, reference in references.items():
            text = jsonc.put(text, (self.key, NAME, "env", name), reference)
        return text

    def remove(self, text: str, original: str) -> str:
        if self.find(text) is None:
            return text
        return tidied(jsonc.delete(text, (self.key, NAME)), original, [self.key])

    def find(self, text: str) -> Found | None:
        return self._found(jsonc.load(text))


@dataclass
class TomlServer(Server):
    """Codex's entry. A server gets a few variables such as HOME, and those that `env_vars` names."""

    key: str = "mcp_servers"

    def _withheld(self, entry: Mapping[str, Any]) -> list[str]:
        passed = jsonc.get(entry, ["env_vars"], list) or []
        # An item may also be a table that says where the variable comes from.
        named = [item.get("name") if isinstance(item, dict) else item for item in passed]
        named += jsonc.get(entry, ["env"]) or {}
        return [name for name in VARIABLES if name not in named]

    def add(self, text: str, setup: Setup) -> str:
        import tomlkit

        settings = _toml(text)
        old = self._entry(settings)
        values = self._wanted(old or {}, setup)
        if withheld := self._withheld(old or {}):
            names = tomlkit.array()
            names.extend([*(old or {}).get("env_vars", ()), *withheld])
            values["env_vars"] = names
        if not values:
            return text
        if old is None:
            # At the end, where it comes between nothing and its comment. An inline table cannot be added to there.
            block = tomlkit.dumps({self.key: {NAME: values}})
            with_block = appended(text, block)
            if _is_toml(with_block):
                return with_block
        document: Any = tomlkit.parse(text.removeprefix("\ufeff"))
        document[self.key].setdefault(NAME, {}).update(values)
        return _checked_toml(text, tomlkit.dumps(document))

    def remove(self, text: str, original: str) -> str:
        import tomlkit

        if self.find(text) is None:
            return text
        document: Any = tomlkit.parse(text.removeprefix("\ufeff"))
        # To tomlkit the comments above the next table are part of this one, so the values go, and then the headers.
        _empty(document[self.key][NAME])
        header = rf"""(?m)(?:^\r?\n)?^[ \t]*\[\s*{self.key}\s*\.\s*["']?{NAME}["']?\s*(?:\.[^]\n]+)?\].*\n?"""
        if self.find(without := re.sub(header, "", tomlkit.dumps(document))) is not None:
            del document[self.key][NAME]
            without = tomlkit.dumps(document)
        return _checked_toml(text, without)

    def find(self, text: str) -> Found | None:
        return self._found(_toml(text))


def _empty(table: Any) -> None:
    for key in list(table):
        if isinstance(table[key], dict) and not table.item(key).as_string().lstrip().startswith("{"):
            _empty(table[key])
        else:
            del table[key]


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid TOML: {error}") from None


def _is_toml(text: str) -> bool:
    try:
        return bool(_toml(text))
    except ValueError:
        return False


def _checked_toml(old: str, new: str) -> str:
    def others(text: str) -> object:
        settings = _toml(text)
        servers = settings.pop("mcp_servers", {})
        return repr(settings), repr({name: server for name, server in servers.items() if name != NAME})

    if others(old) != others(new):
        raise ValueError(f"mcp_servers.{NAME} is written in a way that cannot be edited safely; edit it by hand")
    return "\ufeff" * old.startswith("\ufeff") + new
