"""The command line: one command for each operation, and the few that serve them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from graphmind import __version__
from graphmind.base.errors import UsageError
from graphmind.base.text import decode_exactly
from graphmind.frontends import install_commands as installing
from graphmind.frontends import server_commands as servers
from graphmind.frontends.invocation import Invocation
from graphmind.frontends.launch import leading_options, wants_color
from graphmind.frontends.operation_commands import command_for
from graphmind.frontends.review import review
from graphmind.frontends.terminal import read_stdin, write
from graphmind.index.context import Caller
from graphmind.operations.registry import OPERATIONS
from graphmind.operations.tools import Provider, as_object, tool_spec
from graphmind.render.budget import as_json
from graphmind.state.workspace_root import current_folder

_GROUPS = {
    "memory": "Notes, facts and documents, tied to the code.",
    "palace": "Results kept under names: stashes.",
    "task": "Work that spans sessions: goals, progress, runs and evidence.",
    "artifact": "Reviews, decisions and verifications of that work.",
    "context": "What an agent should know before it starts.",
    "trail": "Where an investigation has been, and what it found.",
    "session": "What sessions are told at their start, and leave at their end.",
    "report": "The project's risks, a session's summary, and tokens spent.",
}


def _version(asked: bool) -> None:
    if asked:
        write(f"graphmind {__version__}\n")
        raise typer.Exit


def options(
    context: typer.Context,
    directory: Annotated[
        str | None, typer.Option("-C", metavar="DIR", help="The workspace; by default the repository around you.")
    ] = None,
    warm: Annotated[Literal["auto", "off", "required"], typer.Option(help="Whether to ask the warm worker.")] = "auto",
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """One graph of a codebase: definitions, callers and search, right or plainly unsure."""
    context.obj.directory = directory


def call(
    context: typer.Context,
    operation: Annotated[
        str, typer.Argument(help="Its name, as `describe` lists it.", autocompletion=lambda: list(OPERATIONS))
    ],
    json: Annotated[str | None, typer.Option("--json", metavar="JSON", help="Its arguments, as an object.")] = None,
    input_: Annotated[
        str | None, typer.Option("--input", metavar="FILE|-", help="Read the arguments from here.")
    ] = None,
    all_: Annotated[bool, typer.Option("--all", help="Lift the budget and paging.")] = False,
    max_tokens: Annotated[int | None, typer.Option(help="Budget for the answer.")] = None,
    format_: Annotated[str | None, typer.Option("--format", metavar="FORMAT", help="json by default.")] = None,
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
    arguments = as_object("{}" if json is None else json, "--input" if input_ else "--json")
    with invocation.opened() as session:
        answer = session.call(
            operation, arguments | {it: flags[it] for it in flags if flags[it] is not None}, invocation.caller
        )
    invocation.write(answer.text)
    raise typer.Exit(answer.code)


def print_tool_spec(
    context: typer.Context, format_: Annotated[Provider, typer.Option("--format")] = "anthropic"
) -> None:
    """Print the tools for a model provider's API. `call`, `batch` and `serve` take their names and arguments."""
    context.obj.write(as_json(tool_spec(format_)) + "\n")


def _launched(context: typer.Context) -> None:
    raise UsageError(f"only -C and --warm may come before {context.info_name}")


_OTHERS: dict[str, Callable[..., None]] = {
    "call": call,
    "batch": servers.batch,
    "serve": servers.serve,
    "mcp": servers.mcp,
    "warm": servers.warm,
    "tool-spec": print_tool_spec,
    "init": installing.init,
    "install": installing.install,
    "uninstall": installing.uninstall,
}
# `launch.py` starts these itself. They are here to be listed.
_LAUNCHED = {
    "hook": "Answer one event of an agent or editor, read from stdin.",
    "mpg": "Take mpg's whole command line.",
}


@cache
def command(only: frozenset[str] = frozenset()) -> Any:
    """Building a command takes milliseconds, so a run builds only those that its words could name."""
    app = typer.Typer(
        name="graphmind",
        callback=options,
        no_args_is_help=True,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    groups = {name: typer.Typer(name=name, help=text, no_args_is_help=True) for name, text in _GROUPS.items()}
    for operation in OPERATIONS.values():
        *group, name = operation.command.split()
        if not only or operation.command in only:
            (groups[group[0]] if group else app).command(name)(command_for(operation))
    groups["memory"].command()(review)
    for each in groups.values():
        app.add_typer(each)
    for name, function in _OTHERS.items():
        if not only or name in only:
            app.command(name)(function)
    for name, text in _LAUNCHED.items():
        app.command(name, help=text)(_launched)
    return typer.main.get_command(app)


def _plain_color(argv: list[str]) -> list[str]:
    """`--color` takes no value, but ripgrep's takes one of three."""
    flags = {"always": ["--color"], "never": ["--no-color"], "auto": []}
    words: list[str] = []
    for word in argv:
        if "--" not in words and words[-1:] == ["--color"] and word in flags:
            words[-1:] = flags[word]
        else:
            words += flags.get(word[8:], [word]) if word.startswith("--color=") and "--" not in words else [word]
    return words


def _in_full(argv: list[str]) -> list[str]:
    """A command may be spelt as its operation is named. One of the memory may leave out that word, if it is free."""
    words, commands = leading_options(argv)[1], {it.command for it in OPERATIONS.values()}
    options = argv[: len(argv) - len(words)]
    if (
        words[1:]
        and " ".join(words[:2]) not in commands
        and (named := OPERATIONS.get(".".join(words[:2]).replace("-", "_")))
    ):
        words = [*named.command.split(), *words[2:]]
    taken = {*_OTHERS, *_LAUNCHED, *_GROUPS, *(it.split()[0] for it in commands)}
    short = bool(words) and words[0] not in taken and f"memory {words[0]}" in commands
    return _plain_color([*options, *["memory"] * short, *words])


def execute(argv: list[str], invocation: Invocation) -> int:
    """Raises what goes wrong, and prints nothing of it."""
    try:
        with command().make_context("graphmind", _in_full(argv), obj=invocation) as context:
            command().invoke(context)
    except typer.Exit as done:
        return done.exit_code
    return 0


def run(argv: list[str]) -> int:
    invocation = Invocation(Caller(current_folder(), stdin=cache(read_stdin)), write, wants_color())
    argv = _in_full(argv)
    words = leading_options(argv)[1]
    named = {it.command for it in OPERATIONS.values()} & {" ".join(words[:1]), " ".join(words[:2])}
    try:
        command(frozenset(named | (_OTHERS.keys() & words[:1]))).main(argv, "graphmind", obj=invocation)
    except SystemExit as done:
        return done.code if isinstance(done.code, int) else 0
    return 0
