"""Answers the requests of `mpg --serve` and `mpg --serve-http`.

In mpg's terms, a stash is a saved search result, and the palace is the file that holds the stashes.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from graphmind.base.errors import GraphmindError, UnknownOperationError, UsageError
from graphmind.frontends import json_protocol
from graphmind.frontends.mpg import MPG_VERSION
from graphmind.frontends.mpg.agent_json import envelope
from graphmind.frontends.mpg.options import Options, parse_options
from graphmind.frontends.mpg.palace import Palace, palace_path
from graphmind.frontends.mpg.search import paginate, search_and_stash
from graphmind.frontends.mpg.tools import SEARCH_ALIASES, tool_spec
from graphmind.memory.context import Context
from graphmind.memory.palace.mpg_file import is_palace, replace_lone_surrogates

# This lists each method with the parameters that it requires.
_REQUIRED_PARAMS = {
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
    def __init__(self, context: Context, default_palace_path: Path) -> None:
        self._context, self._default_palace_path = context, default_palace_path
        self._lock = threading.Lock()

    def health(self) -> dict[str, Any]:
        return {"ok": True, "version": MPG_VERSION, "palace_path": str(self._default_palace_path)}

    def handle(self, request: dict[str, Any]) -> Any:
        method, params = json_protocol.read_call(request, "method", "params")
        if method not in _REQUIRED_PARAMS:
            raise UnknownOperationError(f"Unknown method: {method[:80]}")
        required = _REQUIRED_PARAMS[method].split()
        if missing := [name for name in required if _is_missing(name, params.get(name))]:
            raise UsageError(f"{method}: params.{missing[0]} is required")
        if method == "search":
            if isinstance(tags := params.get("mp_tag"), str):
                params["mp_tag"] = [tag.strip() for tag in tags.split(",") if tag.strip()]
            params = {SEARCH_ALIASES.get(key, key): value for key, value in params.items()}
        elif method.startswith("palace.prune"):
            # Each prune method applies only its own rule, so the parameters of the other rules are dropped.
            params = {key: params.get(key) for key in (*required, "dry_run", "palace_path")}
            params["expired"] = method == "palace.prune_expired"
        try:
            with self._lock:
                return replace_lone_surrogates(self._answer(method, parse_options(params)))
        except GraphmindError as error:
            # mpg's clients know only the codes of `UsageError` and `GraphmindError`, so other errors are converted.
            error_type = UsageError if isinstance(error, UsageError) else GraphmindError
            raise error_type(f"{method}: {error}") from None

    def over_http(self, text: str) -> tuple[dict[str, Any], int]:
        """Answer the text of an HTTP request, and return the reply with its HTTP status."""
        body, failure = json_protocol.reply(self.handle, text)
        del body["id"]
        if isinstance(failure, json_protocol.MalformedRequestError):
            return body, 400
        return body, 404 if isinstance(failure, UnknownOperationError) else 200

    def _answer(self, method: str, options: Options) -> Any:
        context, palace = self._context, Palace(self._context, self._choose_palace_path(options.palace_path))

        def search() -> Any:
            outcome, _ = search_and_stash(context, palace, options)
            if options.format == "agent-json":
                return envelope(outcome, served=True, no_fill=options.no_fill)
            return outcome.result | ({"errors": outcome.errors} if outcome.errors else {})

        def stash_nodes() -> Any:
            if options.nodes is None and options.pattern and options.names_a_source:
                _, action = search_and_stash(context, palace, replace(options, mp_stash=options.name))
                return {"action": action, "name": options.name}
            return palace.stash(options, options.name, options.nodes or [])

        def get_stash() -> Any:
            stash = palace.get(options)
            return stash | {"nodes": paginate(stash["nodes"], options)[0]} if stash and options.with_nodes else stash

        def link() -> Any:
            return {"linked": True, "from": options.from_, "to": options.to, "type": palace.link(options)["type"]}

        handlers: dict[str, Callable[[], Any]] = {
            "search": search,
            "health": self.health,
            "tool_spec": lambda: tool_spec(options.format),
            "palace.list": lambda: paginate(palace.list_(options), options, 20)[0],
            "palace.get": get_stash,
            "palace.stash": stash_nodes,
            "palace.drop": lambda: palace.drop(options),
            "palace.compose": lambda: palace.files(options.names, "compose"),
            "palace.intersect": lambda: palace.files(options.names, "intersect"),
            "palace.except": lambda: palace.files([options.base, *options.exclude], "except"),
            "palace.link": link,
            "palace.graph": lambda: palace.graph(options),
        }
        return handlers[method]() if method in handlers else palace.prune(options)

    def _choose_palace_path(self, requested: str | None) -> Path:
        """Return the palace file for a request. A caller over HTTP may name only a file that is safe to overwrite."""
        context = self._context
        if requested is None:
            return self._default_palace_path
        if "\0" in requested:
            raise UsageError("a path cannot hold a NUL character")
        path = Path(os.path.realpath(palace_path(context.root, requested)))
        # A caller that may run commands can reach any file anyway.
        if context.caller.allow_commands or path == self._default_palace_path.resolve():
            return path
        if path.parent.name != ".mpg" or path.parent != self._default_palace_path.parent.resolve():
            context.path(str(path))  # This raises if the caller may not leave the workspace.
        if path.suffix != ".json" or (path.exists() and not _holds_a_palace(path)):
            raise UsageError("over HTTP, palace_path must be a .json file that is new or already a palace")
        return path


def _is_missing(name: str, value: object) -> bool:
    """Say whether a required parameter lacks a value. A note may be empty, and a count may be 0."""
    return value in (None, []) or (value == "" and name != "note")


def _holds_a_palace(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1000)
    return not start or is_palace(start)
