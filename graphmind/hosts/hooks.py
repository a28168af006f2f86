"""The entries that have a host run `graphmind hook`."""

from __future__ import annotations

import re
import shlex
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from graphmind.hosts import jsonc
from graphmind.hosts.parts import NAME, Found, Part, Setup, tidied

_OUR_HOOK = re.compile(r"""(.*graphmind(?:\.exe)?["']?) hook(?: --[\w =-]+)?|(.+) hook --host \w+ --(?:user|project)""")


class Hooks(Part):
    """One entry for each event. Hosts differ in where an entry lies."""

    name = "hooks"
    events: Mapping[str, Mapping[str, Any]]
    version: object = None

    @abstractmethod
    def _entries(self, settings: Mapping[str, Any]) -> Iterator[tuple[str, jsonc.Keys, jsonc.Keys, object]]:
        """Each hook's event, the keys of all that goes with it, the keys of its command, and the command."""

    @abstractmethod
    def _new(self, event: str, command: str) -> tuple[tuple[str, ...], object]:
        """The keys of a list, and what to append to it."""

    def _ours(self, text: str) -> list[tuple[str, jsonc.Keys, jsonc.Keys, re.Match[str]]]:
        entries = self._entries(jsonc.load(text))
        return [(*it[:3], ours) for it in entries if (ours := _OUR_HOOK.fullmatch(str(it[3]).strip()))]

    def add(self, text: str, setup: Setup) -> str:
        ours = self._ours(text)
        for _, _, keys, command in ours:
            if command[0] != setup.hook_command:
                text = jsonc.put(text, keys, setup.hook_command)
        if self.version and "version" not in jsonc.load(text):
            text = jsonc.put(text, ["version"], self.version)
        for event in [it for it in self.events if it not in {event for event, *_ in ours}]:
            place, entry = self._new(event, setup.hook_command)
            text = jsonc.put(text, (*place, len(jsonc.get(jsonc.load(text), place, list) or ())), entry)
        return text

    def remove(self, text: str, original: str) -> str:
        if not (ours := self._ours(text)):
            return text
        while left := self._ours(text):
            text = jsonc.delete(text, left[-1][1])
        text = tidied(text, original, *(self._new(event, "")[0] for event, *_ in ours), ["hooks"])
        bare = jsonc.load(text).keys() == {"version"} and "version" not in jsonc.load(original)
        return tidied(jsonc.delete(text, ["version"]), original) if bare else text

    def find(self, text: str) -> Found | None:
        ours = self._ours(text)
        programs = [shlex.split(it[1] or it[2])[0] for *_, it in ours]
        return Found(programs, [it for it in self.events if it not in {event for event, *_ in ours}]) if ours else None


def _objects(items: object) -> list[tuple[int, dict[str, Any]]]:
    return [(at, it) for at, it in enumerate(items) if isinstance(it, dict)] if isinstance(items, list) else []


@dataclass
class FlatHooks(Hooks):
    events: Mapping[str, Mapping[str, Any]]
    version: object = None

    def _entries(self, settings: Mapping[str, Any]) -> Iterator[tuple[str, jsonc.Keys, jsonc.Keys, object]]:
        for event, hooks in (jsonc.get(settings, ["hooks"]) or {}).items():
            for at, hook in _objects(hooks):
                yield event, ("hooks", event, at), ("hooks", event, at, "command"), hook.get("command")

    def _new(self, event: str, command: str) -> tuple[tuple[str, ...], object]:
        return ("hooks", event), {"command": command, **self.events.get(event, {})}


class NestedHooks(FlatHooks):
    def _entries(self, settings: Mapping[str, Any]) -> Iterator[tuple[str, jsonc.Keys, jsonc.Keys, object]]:
        for event, groups in (jsonc.get(settings, ["hooks"]) or {}).items():
            for number, group in _objects(groups):
                for at, hook in _objects(group.get("hooks")):
                    keys = ("hooks", event, number, "hooks", at)
                    yield event, keys if len(group["hooks"]) > 1 else keys[:3], (*keys, "command"), hook.get("command")

    def _new(self, event: str, command: str) -> tuple[tuple[str, ...], object]:
        keys, hook = super()._new(event, command)
        return keys, {"hooks": [hook]}


@dataclass
class TriggerHooks(Hooks):
    events: Mapping[str, Mapping[str, Any]]
    version: object = "v1"

    def _entries(self, settings: Mapping[str, Any]) -> Iterator[tuple[str, jsonc.Keys, jsonc.Keys, object]]:
        for at, hook in _objects(jsonc.get(settings, ["hooks"], list)):
            command = jsonc.get(hook, ["action", "command"], object)
            yield str(hook.get("trigger")), ("hooks", at), ("hooks", at, "action", "command"), command

    def _new(self, event: str, command: str) -> tuple[tuple[str, ...], object]:
        action = {"type": "command", "command": command}
        return ("hooks",), {"name": f"{NAME}-{event}", "trigger": event, "action": action, **self.events.get(event, {})}
