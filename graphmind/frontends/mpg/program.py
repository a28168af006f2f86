"""Runs one mpg command line. Like mpg, it works in the current folder and uses no index."""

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
from graphmind.frontends import json_protocol
from graphmind.frontends.global_options import wants_color
from graphmind.frontends.mpg import MPG_VERSION, flags, text_formats
from graphmind.frontends.mpg.agent_json import envelope, error_envelope
from graphmind.frontends.mpg.options import Options
from graphmind.frontends.mpg.palace import Palace, palace_path
from graphmind.frontends.mpg.search import gather_sources, paginate, search_and_stash
from graphmind.frontends.mpg.server import Server
from graphmind.frontends.mpg.text_formats import sanitize
from graphmind.frontends.mpg.tools import tool_spec
from graphmind.frontends.terminal import read_stdin, write
from graphmind.index.context import Caller
from graphmind.index.manager import IndexManager
from graphmind.memory.context import Context
from graphmind.search.sources import Sources
from graphmind.state.workspace_root import current_folder, find_workspace

_FORMATS = (*text_formats.SEARCH_FORMATS, "json", "agent-json")
_MAX_SHOWN_ERRORS = 20


def main(argv: list[str], directory: str | None) -> int:
    try:
        action, options = flags.parse(argv)
        options = replace(options, format=options.format.strip().lower())
        if action != "tool-spec" and options.format not in ("", *_FORMATS):
            raise UsageError(f"--format must be {'|'.join(_FORMATS)}, got: {options.format[:80]}")
    except UsageError as error:
        _print_message(str(error))
        print("Run 'mpg --help' for usage.", file=sys.stderr)
        return 2
    try:
        # mpg has no notion of a workspace, so it works in the current folder unless -C is given.
        return _Command(Path(find_workspace(directory or current_folder() or None)), options).run(action)
    except (GraphmindError, OSError) as error:
        if action == "search" and options.format == "agent-json":
            _write_json(error_envelope(options.pattern, [str(error)]))
        _print_message(str(error))
        return getattr(error, "exit_code", 99)


def _print_message(message: str) -> None:
    print(f"mpg: {sanitize(message)}", file=sys.stderr, flush=True)


def _write_json(value: Any) -> None:
    write(json.dumps(value, indent=2, ensure_ascii=False) + "\n")


class _Command:
    def __init__(self, folder: Path, options: Options) -> None:
        self._options = options
        self._context = Context(IndexManager(folder), Caller(str(folder), stdin=read_stdin))
        # The palace is mpg's file of stashes, which are search results saved under names.
        self._palace = Palace(self._context, palace_path(folder, options.palace_path), _print_message)
        use_color = wants_color() if options.color is None else options.color
        self._paint = text_formats.in_color if use_color else text_formats.no_color

    def run(self, action: str) -> int:
        options, palace = self._options, self._palace
        if action == "search":
            return self._search()
        if action in ("list", "get", "drop", "link", "unlink", "related", "graph") and not options.dry_run:
            palace.remove_expired()
        if action == "list":
            stashes, page = paginate(palace.list_(options), options, 20)
            self._show(
                stashes, lambda data: text_formats.stash_list(data, sanitize(str(palace.path)), page, self._paint)
            )
        elif action == "get":
            self._get()
        elif action == "drop":
            if not (dropped := palace.drop(options))["dropped"]:
                raise NotFoundError(f"no such stash: {options.name}")
            self._show(dropped, None)
            _print_message(f'dropped stash "{options.name}"')
        elif action == "link":
            relation = palace.link(options)
            result = {"linked": True, "from": options.from_, "to": options.to, "type": options.type}
            self._show(result, lambda data: text_formats.link_created(data["from"], sanitize(relation)))
        elif action == "unlink":
            result = {"unlinked": palace.unlink(options), "from": options.from_, "to": options.to}
            self._show(result, lambda data: [f'<mpg unlink from="{data["from"]}" to="{data["to"]}"/>'])
        elif action == "related":
            self._show(palace.related(options), lambda data: text_formats.related(sanitize(options.name), data))
        elif action == "graph":
            self._show(
                palace.graph(options), lambda data: text_formats.graph(sanitize(options.name), options.depth, data)
            )
        elif action == "prune":
            self._show(palace.prune(options), text_formats.prune_result)
        elif action == "ls":
            self._list_files()
        elif action == "serve":
            self._serve()
        elif action == "tool-spec":
            _write_json(tool_spec(options.format))
        elif action == "entry":
            from graphmind.frontends.mpg.entry import entry_path

            write(f"{entry_path()}\n")
        else:
            write(flags.help_text() if action == "help" else f"mpg {MPG_VERSION} (graphmind {__version__})\n")
        return 0

    def _show(self, result: Any, render: Callable[[Any], list[str]] | None) -> None:
        """Print a result as JSON if that format was asked for, and otherwise as the lines that `render` returns."""
        if self._options.format.endswith("json"):
            _write_json(result)
        elif render:
            write("\n".join(render(sanitize(result))) + "\n")

    def _pattern(self) -> str:
        if (file := self._options.pattern_file) is None:
            return self._options.pattern or os.environ.get("MPG_PATTERN", "").encode(errors="replace").decode()
        try:
            pattern = Sources(self._context.root, self._context.path, read_stdin).read(file)
        except UsageError as error:
            raise UsageError(f"--pattern-file: cannot read {error}") from None
        # A pattern can hold line breaks only with -U. Without -U, line breaks at its ends must come from an editor.
        pattern = pattern.removesuffix("\n") if self._options.multiline else pattern.strip("\n")
        if not pattern:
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
            self._palace.remove_expired()
        outcome, stash_action = search_and_stash(self._context, self._palace, options)
        result = envelope(outcome) if options.format == "agent-json" else outcome.result
        self._show(result, lambda data: text_formats.SEARCH_FORMATS[options.format or "llm"](data, self._paint))
        _print_errors(outcome.errors)
        if stash_action:
            size = f"{len(outcome.nodes)} nodes, {outcome.result['total_tokens']} tokens"
            _print_message(f'{stash_action} stash "{options.mp_stash}" ({size}) at {self._palace.path}')
        return 0 if outcome.match_count else 1

    def _get(self) -> None:
        options, palace = self._options, self._palace
        if (stash := palace.get(options)) is None:
            raise NotFoundError(f"no such stash: {options.name}")
        count, page = len(palace.stashes[options.name]["nodes"]), None
        if options.with_nodes:
            stash["nodes"], page = paginate(stash["nodes"], options)
        result = stash | ({"pagination": page} if page else {})
        self._show(
            result, lambda data: text_formats.stash_details(data, count, sanitize(str(palace.path)), page, self._paint)
        )

    def _list_files(self) -> None:
        """Run `--ls`. The first positional argument is used as a path if that path exists, and is otherwise ignored."""
        options = self._options
        is_path = bool(options.pattern) and os.path.lexists(self._context.root / options.pattern)
        paths = [options.pattern, *options.in_] if is_path else options.in_
        _, scope = gather_sources(self._context, replace(options, in_=paths or ["."], cmd="", url="", stdin=False))
        if files := [str(self._context.root / document.path) for document in scope.unindexed_documents]:
            self._show(files, list)
        _print_errors(scope.errors)

    def _serve(self) -> None:
        options, folder = self._options, str(self._context.root)
        caller = Caller(folder)
        if options.http:
            caller = Caller(
                folder, allow_outside=options.allow_outside, allow_commands=False, allow_urls=options.allow_urls
            )
        server = Server(Context(self._context.index_manager, caller), self._palace.path)
        if not options.http:
            json_protocol.serve_lines(server.handle, cast(io.BufferedIOBase, sys.stdin.buffer), write)
            return
        from graphmind.frontends.http import Service, serve_http

        def listening(address: str) -> None:
            print(f"mpg server listening on {address}", file=sys.stderr, flush=True)

        serve_http(Service(server.over_http, server.health, None), options.port, listening)


def _print_errors(errors: list[str]) -> None:
    for error in errors[:_MAX_SHOWN_ERRORS]:
        _print_message(error)
    if len(errors) > _MAX_SHOWN_ERRORS:
        _print_message(f"and {len(errors) - _MAX_SHOWN_ERRORS} more sources failed")
