"""The methods of `mpg --serve` and `mpg --serve-http`."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from graphmind.base.errors import GraphmindError, UnknownOperationError, UsageError
from graphmind.frontends import json_protocol as wire
from graphmind.frontends.mpg import MPG_VERSION
from graphmind.frontends.mpg.envelope import envelope
from graphmind.frontends.mpg.options import Options, options_of
from graphmind.frontends.mpg.palace import Palace, palace_path
from graphmind.frontends.mpg.search import paged, search_with
from graphmind.frontends.mpg.tools import SEARCH_ALIASES, described
from graphmind.memory.context import Context
from graphmind.memory.palace.mpg_file import is_palace, replace_lone_surrogates

# What each method needs. A note may be empty, and a count 0.
_REQUIRED = {
    "search": "pattern",
    "health": "",
    "tool_spec": "",
    "palace.list": "",
    "palace.get": "name",
    "palace.stash": "name note",
    "palace.drop": "name",
    "palace.compose": "names",
    "palace.intersect": "names",
    "palace.except": "base exclude",
    "palace.link": "from to type",
    "palace.graph": "name",
    "palace.prune_expired": "",
    "palace.prune_tag": "tag",
    "palace.prune_older_than": "duration",
    "palace.prune_keep": "n",
}


class Server:
    def __init__(self, context: Context, palace: Path) -> None:
        self._context, self._palace = context, palace
        self._lock = threading.Lock()

    def health(self) -> dict[str, Any]:
        return {"ok": True, "version": MPG_VERSION, "palace_path": str(self._palace)}

    def perform(self, request: dict[str, Any]) -> Any:
        method, params = wire.call_of(request, "method", "params")
        if method not in _REQUIRED:
            raise UnknownOperationError(f"Unknown method: {method[:80]}")
        required = _REQUIRED[method].split()
        if missing := [it for it in required if params.get(it) in (None, [], None if it == "note" else "")]:
            raise UsageError(f"{method}: params.{missing[0]} is required")
        if method == "search":
            tags = params.get("mp_tag")
            params |= {"mp_tag": [it.strip() for it in tags.split(",") if it.strip()]} if isinstance(tags, str) else {}
            params = {SEARCH_ALIASES.get(key, key): value for key, value in params.items()}
        elif method.startswith("palace.prune"):
            # Each method applies its own rule, and no other.
            params = {key: params.get(key) for key in (*required, "dry_run", "palace_path")}
            params["expired"] = method == "palace.prune_expired"
        try:
            with self._lock:
                return replace_lone_surrogates(self._answer(method, options_of(params)))
        except GraphmindError as error:
            # mpg's clients know no other codes.
            raise (UsageError if isinstance(error, UsageError) else GraphmindError)(f"{method}: {error}") from None

    def over_http(self, text: str) -> tuple[dict[str, Any], int]:
        body, failure = wire.reply(self.perform, text)
        del body["id"]
        if isinstance(failure, wire.MalformedError):
            return body, 400
        return body, 404 if isinstance(failure, UnknownOperationError) else 200

    def _answer(self, method: str, options: Options) -> Any:
        context, palace = self._context, Palace(self._context, self._path(options.palace_path))

        def searched() -> Any:
            found, _ = search_with(context, palace, options)
            if options.format == "agent-json":
                return envelope(found, served=True, no_fill=options.no_fill)
            return found.result | ({"errors": found.errors} if found.errors else {})

        def stashed() -> Any:
            if options.nodes is None and options.pattern and options.names_a_source:
                return {
                    "action": search_with(context, palace, replace(options, mp_stash=options.name))[1],
                    "name": options.name,
                }
            return palace.stash(options, options.name, options.nodes or [])

        def got() -> Any:
            stash = palace.get(options)
            return stash | {"nodes": paged(stash["nodes"], options)[0]} if stash and options.with_nodes else stash

        def linked() -> Any:
            return {"linked": True, "from": options.from_, "to": options.to, "type": palace.link(options)["type"]}

        answers: dict[str, Callable[[], Any]] = {
            "search": searched,
            "health": self.health,
            "tool_spec": lambda: described(options.format),
            "palace.list": lambda: paged(palace.list_(options), options, 20)[0],
            "palace.get": got,
            "palace.stash": stashed,
            "palace.drop": lambda: palace.drop(options),
            "palace.compose": lambda: palace.files(options.names, "compose"),
            "palace.intersect": lambda: palace.files(options.names, "intersect"),
            "palace.except": lambda: palace.files([options.base, *options.exclude], "except"),
            "palace.link": linked,
            "palace.graph": lambda: palace.graph(options),
        }
        return answers[method]() if method in answers else palace.prune(options)

    def _path(self, written: str | None) -> Path:
        """A caller who may run no command may not write just any file either."""
        context = self._context
        if written is None:
            return self._palace
        if "\0" in written:
            raise UsageError("a path cannot hold a NUL character")
        path = Path(os.path.realpath(palace_path(context.root, written)))
        if context.caller.commands or path == self._palace.resolve():
            return path
        if path.parent.name != ".mpg" or path.parent != self._palace.parent.resolve():
            context.path(str(path))
        if path.suffix != ".json" or (path.exists() and not _holds_a_palace(path)):
            raise UsageError("over HTTP, palace_path must be a .json file that is new or already a palace")
        return path


def _holds_a_palace(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1000)
    return not start or is_palace(start)
