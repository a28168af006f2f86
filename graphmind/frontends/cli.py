"""The command line."""

from __future__ import annotations

import sys
from typing import Annotated, Any

import typer

from graphmind import __version__, operations  # noqa: F401
from graphmind.frontends.commands import command_for
from graphmind.frontends.terminal import progress_bar, write
from graphmind.operations.context import Caller
from graphmind.operations.registry import OPERATIONS, Operation
from graphmind.operations.session import Session
from graphmind.places import current_folder, find_workspace


def options(
    context: typer.Context,
    directory: Annotated[str | None, typer.Option("-C", metavar="DIR", help="The workspace.")] = None,
    warm: Annotated[str, typer.Option(metavar="auto|off|required", help="Whether to use the worker.")] = "auto",
) -> None:
    """One graph of a codebase: definitions, callers and search, right or plainly unsure."""
    context.obj = directory


def _run(context: typer.Context, operation: Operation[..., Any], arguments: dict[str, Any]) -> None:
    session = Session(find_workspace(context.obj))
    with progress_bar() as session.keeper.progress:
        answer = session.answer(operation.name, arguments, Caller(current_folder(), stdin=sys.stdin.buffer.read))
    write(answer.text)
    raise typer.Exit(0 if answer.found else 1)


def build() -> typer.Typer:
    app = typer.Typer(callback=options, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    for operation in OPERATIONS.values():
        app.command(operation.command)(command_for(operation, _run))
    return app
