"""The `graphmind` program. It tries the warm worker before it imports anything that takes time."""

from __future__ import annotations

import gc
import os
import sys

from graphmind.base.environment import drop_unset_references
from graphmind.base.errors import GraphmindError, UsageError
from graphmind.frontends import worker_client as client
from graphmind.state.workspace_root import current_folder, find_workspace

# These keep running, or ask the workspace nothing.
_OWN_PROCESS = ("mcp", "serve", "batch", "warm", "tool-spec", "init", "install", "uninstall")
# These read their arguments, and choose their exit codes, by rules of their own.
_OWN_COMMAND_LINE = {"hook": "graphmind.frontends.hooks.main", "mpg": "graphmind.frontends.mpg.program"}


def main() -> None:
    try:
        code = _run(sys.argv[1:])
        if sys.stdout:
            sys.stdout.flush()
    except BrokenPipeError:
        code = 0
    except KeyboardInterrupt:
        code = 130
    except GraphmindError as error:
        print(f"graphmind: {error}", file=sys.stderr)
        code = error.exit_code
    except Exception as error:
        if os.environ.get("GRAPHMIND_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        print(f"graphmind: unexpected {type(error).__name__}: {error} (GRAPHMIND_DEBUG=1 shows where)", file=sys.stderr)
        code = 99
    try:
        sys.stderr.flush()
        if code > 1 and "\0--format\0commands\0" in "\0".join([*sys.argv, ""]).replace("=", "\0"):
            # A shell that reads the commands sees only stdout, and would take no output for success.
            os.write(1, f"exit {code}\n".encode())
    finally:
        # All is written, and neither a server's threads nor freeing a large index should delay the exit. Nor may a
        # closed stream change a hook's exit code.
        os._exit(code)


def leading_options(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    """The options that come before the command, and the rest."""
    options, rest = {"-C": "", "--warm": "auto"}, argv
    while rest and rest[0].startswith(("-C", "--warm")):
        if rest[0] in options and len(rest) > 1:
            options[rest[0]], rest = rest[1], rest[2:]
        else:
            name = "-C" if rest[0].startswith("-C") else "--warm"
            options[name], rest = rest[0][len(name) + (name == "--warm") :], rest[1:]
    return options, rest


def _run(argv: list[str]) -> int:
    # Imports and rows make many objects and almost no garbage, so looking for it often is wasted time.
    gc.set_threshold(100_000, 20, 100)
    options, rest = leading_options(argv)
    if rest[:1] == ["mcp"]:
        drop_unset_references()
    if rest and rest[0] in _OWN_COMMAND_LINE:
        program = __import__(_OWN_COMMAND_LINE[rest[0]], fromlist=["main"])
        return int(program.main(rest[1:], options["-C"] or None))
    if (code := _warm(options, rest)) is not None:
        return code
    from graphmind.frontends.cli import run

    return run(argv)


def _warm(options: dict[str, str], rest: list[str]) -> int | None:
    """The exit code, or None if the command must run in this process."""
    if options["--warm"] not in ("auto", "required") or not rest or rest[0] in _OWN_PROCESS or rest[0].startswith("-"):
        return None
    if "--help" in rest or "-h" in rest:
        return None

    root, required = find_workspace(options["-C"]), options["--warm"] == "required"
    request = ("run", rest, current_folder(), wants_color())
    reply = client.ask(root, *request)
    killed = reply is None and os.path.exists(client.socket_path(root) or "")
    if (reply and reply[0] == client.OUTDATED) or (killed and required):
        from graphmind.frontends.worker_control import spawn

        reply = client.ask(root, *request) if spawn(root) else None
    if reply is None and required:
        raise UsageError(f"--warm required, but no worker serves {root}; run `graphmind warm start`")
    if reply is None or reply[0] != client.ANSWERED:
        return None
    sys.stdout.buffer.write(reply[2])
    return reply[1]


def wants_color() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
