"""Adds and removes the entries that make an agent or editor (a host) run `graphmind hook`."""

from __future__ import annotations

import re
import shlex
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphmind.hosts import jsonc
from graphmind.hosts.parts import NAME, Installed, Part, Setup, without_empty_containers

# This matches a command that runs graphmind's hook. Whichever group matches holds the program.
_HOOK_COMMAND = re.compile(
    r"""(.*graphmind(?:\.exe)?["']?) hook(?: --[\w =-]+)?|(.+) hook --host \w+ --(?:user|project)"""
)


class _Entry(NamedTuple):
    """One hook in a host's settings."""

    event: str
    keys: jsonc.Keys  # This is the entry's path in the JSON. Removing the hook deletes the value at this path.
    command_keys: jsonc.Keys
    command: object

    @property
    def program(self) -> str:
        """Return the part of the command that starts graphmind, or "" if the hook is not graphmind's."""
        match = _HOOK_COMMAND.fullmatch(str(self.command).strip())
        return (match[1] or match[2]) if match else ""


class Hooks(Part):
    """The entries that run graphmind's hook, one for each event. Each subclass knows one layout of the settings."""

    name = "hooks"
    events: Mapping[str, Mapping[str, Any]]  # This maps each event to its entry's extra settings, such as a timeout.
    version: object = None  # If set, this is written as the file's `version` when the file has none.

    @abstractmethod
    def _entries(self, settings: Mapping[str, Any]) -> Iterator[_Entry]:
        """Yield every hook in the settings, whoever installed it."""

    @abstractmethod
    def _new_entry(self, event: str, command: str) -> tuple[tuple[str, ...], object]:
        """Return the keys of the list that holds an event's hooks, and the entry to append to it."""

    def _own_entries(self, text: str) -> list[_Entry]:
        return [entry for entry in self._entries(jsonc.load(text)) if entry.program]

    def _missing_events(self, entries: list[_Entry]) -> list[str]:
        present = {entry.event for entry in entries}
        return [event for event in self.events if event not in present]

    def add(self, text: str, setup: Setup) -> str:
        entries = self._own_entries(text)
        for entry in entries:
            if str(entry.command).strip() != setup.hook_command:
                text = jsonc.put(text, entry.command_keys, setup.hook_command)
        if self.version and "version" not in jsonc.load(text):
            text = jsonc.put(text, ["version"], self.version)
        for event in self._missing_events(entries):
            list_keys, new_entry = self._new_entry(event, setup.hook_command)
            length = len(jsonc.get(jsonc.load(text), list_keys, list) or ())
            text = jsonc.put(text, (*list_keys, length), new_entry)
        return text

    def remove(self, text: str, original: str) -> str:
        if not (entries := self._own_entries(text)):
            return text
        while remaining := self._own_entries(text):
            text = jsonc.delete(text, remaining[-1].keys)
        lists = [self._new_entry(entry.event, "")[0] for entry in entries]
        text = without_empty_containers(text, original, *lists, ["hooks"])
        if jsonc.load(text).keys() == {"version"} and "version" not in jsonc.load(original):
            return without_empty_containers(jsonc.delete(text, ["version"]), original)
        return text

    def find(self, text: str) -> Installed | None:
        if not (entries := self._own_entries(text)):
            return None
        return Installed([shlex.split(entry.program)[0] for entry in entries], self._missing_events(entries))


def _enumerate_objects(items: object) -> list[tuple[int, dict[str, Any]]]:
    if not isinstance(items, list):
        return []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


@dataclass
class FlatHooks(Hooks):
    """Handles the layout `hooks: {EVENT: [{command}]}`."""

    events: Mapping[str, Mapping[str, Any]]
    version: object = None

    def _entries(self, settings: Mapping[str, Any]) -> Iterator[_Entry]:
        for event, hooks in (jsonc.get(settings, ["hooks"]) or {}).items():
            for index, hook in _enumerate_objects(hooks):
                keys = ("hooks", event, index)
                yield _Entry(event, keys, (*keys, "command"), hook.get("command"))

    def _new_entry(self, event: str, command: str) -> tuple[tuple[str, ...], object]:
        return ("hooks", event), {"command": command, **self.events.get(event, {})}


class NestedHooks(FlatHooks):
    """Handles the layout `hooks: {EVENT: [{hooks: [{command}]}]}`."""

    def _entries(self, settings: Mapping[str, Any]) -> Iterator[_Entry]:
        for event, groups in (jsonc.get(settings, ["hooks"]) or {}).items():
            for group_index, group in _enumerate_objects(groups):
                group_keys = ("hooks", event, group_index)
                for index, hook in _enumerate_objects(group.get("hooks")):
                    keys = (*group_keys, "hooks", index)
                    is_alone = len(group["hooks"]) == 1
                    yield _Entry(event, group_keys if is_alone else keys, (*keys, "command"), hook.get("command"))

    def _new_entry(self, event: str, command: str) -> tuple[tuple[str, ...], object]:
        keys, hook = super()._new_entry(event, command)
        return keys, {"hooks": [hook]}


@dataclass
class TriggerHooks(Hooks):
    """Handles the layout `hooks: [{trigger: EVENT, action: {command}}]`."""

    events: Mapping[str, Mapping[str, Any]]
    version: object = "v1"

    def _entries(self, settings: Mapping[str, Any]) -> Iterator[_Entry]:
        for index, hook in _enumerate_objects(jsonc.get(settings, ["hooks"], list)):
            command = jsonc.get(hook, ["action", "command"], object)
            yield _Entry(str(hook.get("trigger")), ("hooks", index), ("hooks", index, "action", "command"), command)

    def _new_entry(self, event: str, command: str) -> tuple[tuple[str, ...], object]:
        action = {"type": "command", "command": command}
        return ("hooks",), {"name": f"{NAME}-{event}", "trigger": event, "action": action, **self.events.get(event, {})}
