"""Adds and removes the JSON or TOML entry that makes an agent or editor (a host) start graphmind's MCP server."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from graphmind.base.environment import VARIABLES
from graphmind.hosts import jsonc
from graphmind.hosts.parts import NAME, Installed, Part, Setup, append_block, without_empty_containers

# `doctor` reports an entry that does not pass these variables to the server, even while they are unset. If the user set
# them later, the server and the hooks would use different memories, or the server would record activity against the
# user's wish.
_ALWAYS_NEEDED = ("GRAPHMIND_TENANT", "GRAPHMIND_CAPTURE")


@dataclass
class Server(Part):
    """The server's entry in a JSON file."""

    key: str  # The file lists its servers under this key.
    extra: Mapping[str, Any] = field(default_factory=dict)
    folder: str = ""  # This is passed to -C, for a host that does not start the server in the workspace.
    # Some hosts filter a server's environment. The entry's `env` must then refer to each variable, and this is the
    # host's syntax for a reference to the variable NAME, such as `${env:NAME}`.
    reference: str = ""
    name = "server"

    def _entry(self, settings: Mapping[str, Any]) -> Any:
        return jsonc.get(settings, (self.key, NAME))

    def _values_to_set(self, old: Mapping[str, Any], setup: Setup) -> dict[str, Any]:
        """Return the values that the entry lacks or has wrong. A user's additions, such as a flag, are kept."""
        folder = ["-C", self.folder.replace("{root}", str(setup.root))] if self.folder else []
        old_args = old["args"] if isinstance(old.get("args"), list) else []
        flags = old_args[old_args.index("mcp") + 1 :] if "mcp" in old_args else []
        values = {key: value for key, value in self.extra.items() if key not in old}
        values |= {"command": setup.program[0], "args": [*setup.program[1:], *folder, "mcp", *flags]}
        return {key: value for key, value in values.items() if old.get(key) != value}

    def _variables_not_passed(self, entry: Mapping[str, Any]) -> list[str]:
        """Return graphmind's environment variables that the host filters out because the entry does not name them."""
        passed_names = jsonc.get(entry, ["env"]) or {}
        return [name for name in VARIABLES if name not in passed_names] if self.reference else []

    def _describe(self, settings: Mapping[str, Any]) -> Installed | None:
        entry = self._entry(settings)
        if entry is None:
            return None
        needed = [name for name in self._variables_not_passed(entry) if name in _ALWAYS_NEEDED or os.environ.get(name)]
        return Installed([str(entry["command"])] if "command" in entry else [], missing_variables=needed)

    def add(self, text: str, setup: Setup) -> str:
        old = self._entry(jsonc.load(text)) or {}
        for key, value in self._values_to_set(old, setup).items():
            text = jsonc.put(text, (self.key, NAME, key), value)
        references = {name: self.reference.replace("NAME", name) for name in self._variables_not_passed(old)}
        if references and not old.get("env"):
            return jsonc.put(text, (self.key, NAME, "env"), references)
        for name, reference in references.items():
            text = jsonc.put(text, (self.key, NAME, "env", name), reference)
        return text

    def remove(self, text: str, original: str) -> str:
        if self.find(text) is None:
            return text
        return without_empty_containers(jsonc.delete(text, (self.key, NAME)), original, [self.key])

    def find(self, text: str) -> Installed | None:
        return self._describe(jsonc.load(text))


@dataclass
class TomlServer(Server):
    """The server's entry in Codex's TOML file.

    Codex gives the server only a few standard variables, such as HOME, and the variables listed in `env_vars`.
    """

    key: str = "mcp_servers"

    def _variables_not_passed(self, entry: Mapping[str, Any]) -> list[str]:
        passed = jsonc.get(entry, ["env_vars"], list) or []
        # An item may also be a table that says where the variable comes from.
        passed_names = [item.get("name") if isinstance(item, dict) else item for item in passed]
        passed_names += jsonc.get(entry, ["env"]) or {}
        return [name for name in VARIABLES if name not in passed_names]

    def add(self, text: str, setup: Setup) -> str:
        import tomlkit

        settings = _parse_toml(text)
        old = self._entry(settings)
        values = self._values_to_set(old or {}, setup)
        if not_passed := self._variables_not_passed(old or {}):
            names = tomlkit.array()
            names.extend([*(old or {}).get("env_vars", ()), *not_passed])
            values["env_vars"] = names
        if not values:
            return text
        if old is None:
            # Appending text keeps every table next to its comment. If the servers are in an inline table, appending
            # gives invalid TOML, so tomlkit edits the document instead.
            block = tomlkit.dumps({self.key: {NAME: values}})
            with_block = append_block(text, block)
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
        # Deleting the table in tomlkit would also delete the comments above the next table. So only the values are
        # deleted there, and then the headers are cut from the text.
        _clear_table(document[self.key][NAME])
        header = rf"""(?m)(?:^\r?\n)?^[ \t]*\[\s*{self.key}\s*\.\s*["']?{NAME}["']?\s*(?:\.[^]\n]+)?\].*\n?"""
        remaining = re.sub(header, "", tomlkit.dumps(document))
        if self.find(remaining) is not None:
            del document[self.key][NAME]
            remaining = tomlkit.dumps(document)
        return _checked_toml(text, remaining)

    def find(self, text: str) -> Installed | None:
        return self._describe(_parse_toml(text))


def _clear_table(table: Any) -> None:
    for key in list(table):
        if isinstance(table[key], dict) and not table.item(key).as_string().lstrip().startswith("{"):
            _clear_table(table[key])
        else:
            del table[key]


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid TOML: {error}") from None


def _is_toml(text: str) -> bool:
    try:
        return bool(_parse_toml(text))
    except ValueError:
        return False


def _checked_toml(old: str, new: str) -> str:
    """Check that only graphmind's entry has changed, and return the new text with any BOM that the old text had."""

    def other_settings(text: str) -> object:
        settings = _parse_toml(text)
        servers = settings.pop("mcp_servers", {})
        return repr(settings), repr({name: server for name, server in servers.items() if name != NAME})

    if other_settings(old) != other_settings(new):
        raise ValueError(f"mcp_servers.{NAME} is written in a way that cannot be edited safely; edit it by hand")
    return f"\ufeff{new}" if old.startswith("\ufeff") else new
