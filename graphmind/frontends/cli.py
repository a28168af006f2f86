"""Builds and runs the command line. It has one command for each operation, and a few more, such as `install`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from graphmind import __version__
from graphmind.base.errors import UsageError
from graphmind.base.text import decode_exactly
from graphmind.dispatch.tools import Provider, parse_json_object, tool_spec
from graphmind.frontends import install_commands, server_commands
from graphmind.frontends.command_spellings import normalize_argv
from graphmind.frontends.global_options import split_global_options, wants_color
from graphmind.frontends.help_panels import GROUP_DESCRIPTIONS, CommandWithPanels, GroupWithPanels
from graphmind.frontends.invocation import Invocation
from graphmind.frontends.operation_commands import command_for
from graphmind.frontends.review import review
from graphmind.frontends.terminal import read_stdin, write
from graphmind.index.context import Caller
from graphmind.operations.catalog import TOOLS, all_commands, all_operations, find_operation
from graphmind.render.budget import as_json
from graphmind.state.workspace_root import current_folder


def _print_version(requested: bool) -> None:
    if requested:
        write(f"graphmind {__version__}\n")
        raise typer.Exit


def global_options(
    context: typer.Context,
    directory: Annotated[
        str | None, typer.Option("-C", metavar="DIR", help="Use this workspace instead of the current repository.")
    ] = None,
    warm: Annotated[
        Literal["auto", "off", "required"], typer.Option(help="Choose whether the worker of `warm start` answers.")
    ] = "auto",
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """graphmind finds definitions, callers and tests in a codebase, and keeps notes that follow the code."""
    context.obj.directory = directory


def call(
    context: typer.Context,
    operation: Annotated[
        str,
        typer.Argument(
            help="The operation's name, as `describe` lists it.", autocompletion=lambda: list(all_operations())
        ),
    ],
    json: Annotated[
        str | None, typer.Option("--json", metavar="JSON", help="Give the arguments as a JSON object.")
    ] = None,
    input_: Annotated[
        str | None, typer.Option("--input", metavar="FILE|-", help="Read the arguments from a file or stdin.")
    ] = None,
    all_: Annotated[bool, typer.Option("--all", help="Give the whole answer, with no budget or paging.")] = False,
    max_tokens: Annotated[int | None, typer.Option(help="Fit the answer to this many tokens.")] = None,
    format_: Annotated[
        str | None, typer.Option("--format", metavar="FORMAT", help="Use this format instead of json.")
    ] = None,
) -> None:
    """Run any operation, and print its result as JSON."""
    invocation: Invocation = context.obj
    if input_ is not None:
        if json is not None:
            raise UsageError("give the arguments with --json or with --input, not both")
        stdin = invocation.caller.stdin
        try:
            data = stdin() if input_ == "-" and stdin else Path(invocation.caller.folder, input_).read_bytes()
        except OSError as error:
            raise UsageError(f"{input_}: {error.strerror}") from None
        json = decode_exactly(data, "stdin" if input_ == "-" else input_)
    flags = {"all": all_ or None, "max_tokens": max_tokens, "format": format_}
    arguments = parse_json_object("{}" if json is None else json, "--input" if input_ else "--json")
    arguments |= {name: value for name, value in flags.items() if value is not None}
    with invocation.open_session() as session:
        answer = session.call(operation, arguments, invocation.caller)
    invocation.write(answer.text)
    raise typer.Exit(answer.exit_code)


def print_tool_spec(
    context: typer.Context,
    format_: Annotated[Provider, typer.Option("--format", help="Use this provider's form.")] = "anthropic",
) -> None:
    """Print tool definitions for a model provider's API. `call`, `batch` and `serve` take their names and arguments."""
    context.obj.write(as_json(tool_spec(format_)) + "\n")


def _refuse_leading_options(context: typer.Context) -> None:
    """Refuse `hook` or `mpg`. Typer reaches this only if an unexpected option came before the command's name."""
    raise UsageError(f"only -C and --warm may come before {context.info_name}")


# These commands are written as functions, not generated from operations.
_OTHER_COMMANDS: dict[str, Callable[..., None]] = {
    "call": call,
    "batch": server_commands.batch,
    "serve": server_commands.serve,
    "mcp": server_commands.mcp,
    "warm": server_commands.warm,
    "tool-spec": print_tool_spec,
    "init": install_commands.init,
    "install": install_commands.install,
    "uninstall": install_commands.uninstall,
    "memory review": review,
}
# `launch.py` starts these commands itself. Typer knows them only so that help can list them.
_SEPARATE_PROGRAMS = {
    "hook": "Handle one event from an agent or editor, read from stdin.",
    "mpg": "Run an mpg command line, with mpg's own flags and output.",
}


def _command_names() -> list[str]:
    return list(dict.fromkeys([*all_commands(), *TOOLS, *_OTHER_COMMANDS]))


def _tool_help(name: str) -> str | None:
    """Return the help for a command that is an alias named after an MCP tool. Return None for any other command."""
    if name not in TOOLS or name in all_commands():
        return None
    default, *other_actions = TOOLS[name]
    description = find_operation(default).description
    if other_actions:
        return (
            f"Run `{default}`, or another command if its name comes next: {', '.join(other_actions)}.\n\n{description}"
        )
    # The top-level help shows only a command's first sentence, and does not list subcommands such as `memory add`. So
    # the alias of such a subcommand starts with the description.
    if default.startswith("memory "):
        return f"{description}\n\nThis is the same as `{default}`."
    return f"Run `{default}`.\n\n{description}"


@cache
def build_cli(only: str | None = None) -> Any:
    """Build the command tree. If `only` names a command, build just that one, because each takes milliseconds."""
    app = typer.Typer(
        name="graphmind",
        cls=GroupWithPanels,
        callback=global_options,
        no_args_is_help=True,
        rich_markup_mode=None,
        epilog="`graphmind COMMAND --help` describes a command. No command needs `index` first.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    groups = {"": app}
    for name, description in GROUP_DESCRIPTIONS.items():
        groups[name] = typer.Typer(name=name, cls=GroupWithPanels, help=description, no_args_is_help=True)
        app.add_typer(groups[name])
    for full_name in [only] if only else _command_names():
        group, _, name = full_name.rpartition(" ")
        function = _OTHER_COMMANDS.get(full_name) or command_for(find_operation(full_name))
        groups[group].command(name, cls=CommandWithPanels, help=_tool_help(full_name))(function)
    for name, description in _SEPARATE_PROGRAMS.items():
        app.command(name, help=description)(_refuse_leading_options)
    return typer.main.get_command(app)


def _normalize(argv: list[str]) -> list[str]:
    return normalize_argv(argv, {*_command_names(), *GROUP_DESCRIPTIONS, *_SEPARATE_PROGRAMS})


def execute(argv: list[str], invocation: Invocation) -> int:
    """Run a command line in the background worker, and return its exit code. An error is raised, not printed."""
    try:
        with build_cli().make_context("graphmind", _normalize(argv), obj=invocation) as context:
            build_cli().invoke(context)
    except typer.Exit as stop:
        return stop.exit_code
    return 0


def run(argv: list[str]) -> int:
    """Run a command line in the user's own process, and return its exit code."""
    invocation = Invocation(Caller(current_folder(), stdin=cache(read_stdin)), write, wants_color())
    argv = _normalize(argv)
    words = split_global_options(argv)[1]
    command_name = next((name for name in _command_names() if name.split() in (words[:1], words[:2])), None)
    try:
        build_cli(command_name).main(argv, "graphmind", obj=invocation)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    return 0
