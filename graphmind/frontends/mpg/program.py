"""Runs one mpg command line. It works from the current folder, and never opens or makes an index."""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from graphmind import __version__
from graphmind.base.errors import GraphmindError, NotFoundError, UsageError
from graphmind.frontends import json_protocol as wire
from graphmind.frontends.global_options import wants_color
from graphmind.frontends.mpg import MPG_VERSION, flags, frames
from graphmind.frontends.mpg.envelope import envelope, refusal
from graphmind.frontends.mpg.frames import harmless
from graphmind.frontends.mpg.options import Options
from graphmind.frontends.mpg.palace import Palace, palace_path
from graphmind.frontends.mpg.search import gather, paged, search_with
from graphmind.frontends.mpg.server import Server
from graphmind.frontends.mpg.tools import described
from graphmind.frontends.terminal import read_stdin, write
from graphmind.index.context import Caller
from graphmind.index.manager import IndexManager
from graphmind.memory.context import Context
from graphmind.search.sources import Sources
from graphmind.state.workspace_root import current_folder, find_workspace

_FORMATS = (*frames.RESULTS, "json", "agent-json")
_SHOWN_ERRORS = 20


def main(argv: list[str], directory: str | None) -> int:
    try:
        action, options = flags.parse(argv)
        options = replace(options, format=options.format.strip().lower())
        if action != "tool-spec" and options.format not in ("", *_FORMATS):
            raise UsageError(f"--format must be {'|'.join(_FORMATS)}, got: {options.format[:80]}")
    except UsageError as error:
        _say(str(error))
        print("Run 'mpg --help' for usage.", file=sys.stderr)
        return 2
    try:
        # Only -C moves it: mpg knows nothing of a workspace.
        return _Command(Path(find_workspace(directory or current_folder() or None)), options).run(action)
    except (GraphmindError, OSError) as error:
        if action == "search" and options.format == "agent-json":
            _write_json(refusal(options.pattern, [str(error)]))
        _say(str(error))
        return getattr(error, "exit_code", 99)


def _say(message: str) -> None:
    print(f"mpg: {harmless(message)}", file=sys.stderr, flush=True)


def _write_json(value: Any) -> None:
    write(json.dumps(value, indent=2, ensure_ascii=False) + "\n")


class _Command:
    def __init__(self, folder: Path, options: Options) -> None:
        self._options = options
        self._context = Context(IndexManager(folder), Caller(str(folder), stdin=read_stdin))
        self._palace = Palace(self._context, palace_path(folder, options.palace_path), _say)
        self._paint = frames.in_color if (wants_color() if options.color is None else options.color) else frames.plain

    def run(self, action: str) -> int:
        options, palace = self._options, self._palace
        if action == "search":
            return self._search()
        if action in ("list", "get", "drop", "link", "unlink", "related", "graph") and not options.dry_run:
            palace.sweep()
        if action == "list":
            stashes, page = paged(palace.list_(options), options, 20)
            self._show(stashes, lambda it: frames.stash_list(it, harmless(str(palace.path)), page, self._paint))
        elif action == "get":
            self._get()
        elif action == "drop":
            if not (dropped := palace.drop(options))["dropped"]:
                raise NotFoundError(f"no such stash: {options.name}")
            self._show(dropped, None)
            _say(f'dropped stash "{options.name}"')
        elif action == "link":
            relation = palace.link(options)
            result = {"linked": True, "from": options.from_, "to": options.to, "type": options.type}
            self._show(result, lambda it: frames.linked(it["from"], harmless(relation)))
        elif action == "unlink":
            result = {"unlinked": palace.unlink(options), "from": options.from_, "to": options.to}
            self._show(result, lambda it: [f'<mpg unlink from="{it["from"]}" to="{it["to"]}"/>'])
        elif action == "related":
            self._show(palace.related(options), lambda it: frames.related(harmless(options.name), it))
        elif action == "graph":
            self._show(palace.graph(options), lambda it: frames.graph(harmless(options.name), options.depth, it))
        elif action == "prune":
            self._show(palace.prune(options), frames.pruned)
        elif action == "ls":
            self._ls()
        elif action == "serve":
            self._serve()
        elif action == "tool-spec":
            _write_json(described(options.format))
        elif action == "entry":
            from graphmind.frontends.mpg.entry import entry_path

            write(f"{entry_path()}\n")
        else:
            write(flags.help_text() if action == "help" else f"mpg {MPG_VERSION} (graphmind {__version__})\n")
        return 0

    def _show(self, result: Any, frame: Callable[[Any], list[str]] | None) -> None:
        if self._options.format.endswith("json"):
            _write_json(result)
        elif frame:
            write("\n".join(frame(harmless(result))) + "\n")

    def _pattern(self) -> str:
        if (file := self._options.pattern_file) is None:
            return self._options.pattern or os.environ.get("MPG_PATTERN", "").encode(errors="replace").decode()
        try:
            pattern = Sources(self._context.root, self._context.path, read_stdin).read(file)
        except UsageError as error:
            raise UsageError(f"--pattern-file: cannot read {error}") from None
        # A pattern holds a line break only with -U, so otherwise those around it are the editor's.
        if not (pattern := pattern.removesuffix("\n") if self._options.multiline else pattern.strip("\n")):
            raise UsageError(f"--pattern-file: {file} is empty")
        return pattern

    def _search(self) -> int:
        options = replace(self._options, pattern=self._pattern())
        if not options.pattern:
            raise UsageError("No pattern provided; it comes first, as in `mpg TODO --in src/`")
        if not options.names_a_source:
            if not sys.stdin or sys.stdin.isatty():
                raise UsageError("No source provided; give --in, --cmd, --url or --mp-from, or pipe some text in")
            options.stdin = True
        if not options.dry_run:
            self._palace.sweep()
        found, stashed = search_with(self._context, self._palace, options)
        result = envelope(found) if options.format == "agent-json" else found.result
        self._show(result, lambda it: frames.RESULTS[options.format or "llm"](it, self._paint))
        _warn(found.errors)
        if stashed:
            size = f"{len(found.nodes)} nodes, {found.result['total_tokens']} tokens"
            _say(f'{stashed} stash "{options.mp_stash}" ({size}) at {self._palace.path}')
        return int(not found.matched)

    def _get(self) -> None:
        options, palace = self._options, self._palace
        if (stash := palace.get(options)) is None:
            raise NotFoundError(f"no such stash: {options.name}")
        count, page = len(palace.stashes[options.name]["nodes"]), None
        if options.with_nodes:
            stash["nodes"], page = paged(stash["nodes"], options)
        result = stash | ({"pagination": page} if page else {})
        self._show(result, lambda it: frames.stash(it, count, harmless(str(palace.path)), page, self._paint))

    def _ls(self) -> None:
        """A first word may be a pattern, which is ignored, or a path."""
        options = self._options
        is_path = bool(options.pattern) and os.path.lexists(self._context.root / options.pattern)
        paths = [options.pattern] * is_path + options.in_
        _, scope = gather(self._context, replace(options, in_=paths or ["."], cmd="", url="", stdin=False))
        if files := [str(self._context.root / it.path) for it in scope.others]:
            self._show(files, list)
        _warn(scope.errors)

    def _serve(self) -> None:
        options, folder = self._options, str(self._context.root)
        caller = Caller(folder, options.allow_outside, False, options.allow_urls) if options.http else Caller(folder)
        server = Server(Context(self._context.index_manager, caller), self._palace.path)
        if not options.http:
            wire.serve_lines(server.perform, cast(io.BufferedIOBase, sys.stdin.buffer), write)
            return
        from graphmind.frontends.http import Service, serve_http

        def listening(address: str) -> None:
            print(f"mpg server listening on {address}", file=sys.stderr, flush=True)

        serve_http(Service(server.over_http, server.health, None), options.port, listening)


def _warn(errors: list[str]) -> None:
    for error in errors[:_SHOWN_ERRORS]:
        _say(error)
    if len(errors) > _SHOWN_ERRORS:
        _say(f"and {len(errors) - _SHOWN_ERRORS} more sources failed")
