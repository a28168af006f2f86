"""Starts the `graphmind` program.

Before any slow import, the command is offered to the warm worker, a background process that has the workspace
loaded.
"""

from __future__ import annotations

import gc
import os
import sys

from graphmind.base.environment import drop_unset_references
from graphmind.base.errors import GraphmindError, UsageError
from graphmind.frontends import worker_client as client
from graphmind.frontends.global_options import split_global_options, wants_color
from graphmind.state.workspace_root import current_folder, find_workspace

# These commands never go to the worker, because they keep running or do not query the workspace.
_NEVER_WARM = ("mcp", "serve", "batch", "warm", "tool-spec", "init", "install", "uninstall")
# These commands are programs of their own, each with its rules for arguments and exit codes.
_SEPARATE_PROGRAMS = {"hook": "graphmind.frontends.hooks.main", "mpg": "graphmind.frontends.mpg.program"}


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
        if code > 1 and _prints_shell_commands(sys.argv):
            # With `--format commands` the output is piped to a shell, which would treat empty output as success.
            os.write(1, f"exit {code}\n".encode())
    finally:
        # All output is written, so exit at once, without waiting for a server's threads or freeing a large index.
        # Exiting this way also keeps a closed stream from changing a hook's exit code.
        os._exit(code)


def _prints_shell_commands(argv: list[str]) -> bool:
    return "--format=commands" in argv or ("--format", "commands") in zip(argv, argv[1:], strict=False)  # noqa: RUF007


def _run(argv: list[str]) -> int:
    # Importing modules and loading the index create many objects but little garbage, so collect garbage rarely.
    gc.set_threshold(100_000, 20, 100)
    options, words = split_global_options(argv)
    if words[:1] == ["mcp"]:
        drop_unset_references()
    if words and words[0] in _SEPARATE_PROGRAMS:
        program = __import__(_SEPARATE_PROGRAMS[words[0]], fromlist=["main"])
        return int(program.main(words[1:], options["-C"] or None))
    if (code := _run_in_worker(options, words)) is not None:
        return code
    from graphmind.frontends.cli import run

    return run(argv)


def _run_in_worker(options: dict[str, str], words: list[str]) -> int | None:
    """Have the warm worker run a command, and return its exit code. Return None if it must run in this process."""
    if (
        options["--warm"] not in ("auto", "required")
        or not words
        or words[0] in _NEVER_WARM
        or words[0].startswith("-")
    ):
        return None
    if "--help" in words or "-h" in words:
        return None

    root, required = find_workspace(options["-C"]), options["--warm"] == "required"
    request = ("run", words, current_folder(), wants_color())
    reply = client.ask(root, *request)
    # A worker that was killed leaves its socket behind.
    killed = reply is None and os.path.exists(client.socket_path(root) or "")
    outdated = reply is not None and reply[0] == client.OUTDATED
    if outdated or (killed and required):
        from graphmind.frontends.worker_control import spawn

        reply = client.ask(root, *request) if spawn(root) else None
    if reply is None and required:
        raise UsageError(f"--warm required, but no worker serves {root}; run `graphmind warm start`")
    if reply is None or reply[0] != client.ANSWERED:
        return None
    _, exit_code, output = reply
    sys.stdout.buffer.write(output)
    return exit_code
