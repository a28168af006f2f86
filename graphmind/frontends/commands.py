"""Turns an operation into a Typer command."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

import typer

from graphmind.errors import GraphmindError
from graphmind.frontends.invocation import Invocation
from graphmind.operations.registry import Argument, Operation
from graphmind.operations.session import Session
from graphmind.places import find_workspace

_MAX_COMPLETIONS = 200


def command_for(operation: Operation[..., Any]) -> Callable[..., None]:
    """A function with the signature that Typer reads. Each argument's name gets a `_`, since one may be a keyword."""

    def command(
        context: typer.Context, format: str | None, json: bool, color: bool | None = None, **values: Any
    ) -> None:
        invocation: Invocation = context.obj
        arguments = {name.removesuffix("_"): value for name, value in values.items()}
        format = "json" if json else format or "text"
        if format == "text" and "color" in operation.formats and (invocation.color if color is None else color):
            format = "color"
        with invocation.opened() as session:
            answer = session.answer(operation.name, {**arguments, "format": format}, invocation.caller)
        invocation.write(answer.text)
        raise typer.Exit(0 if answer.found else 1)

    formats = typer.Option("--format", help="The form of the answer.", metavar="|".join(operation.formats))
    parameters = [
        _parameter("context", typer.Context),
        *(_from_argument(argument, operation) for argument in operation.arguments),
        _parameter("format", Annotated[str | None, formats], None),
        _parameter("json", Annotated[bool, typer.Option("--json", help="The same as --format json.")], False),
    ]
    if "color" in operation.formats:
        color = typer.Option("--color/--no-color", help="By default, only on a terminal.", show_default=False)
        parameters.append(_parameter("color", Annotated[bool | None, color], None))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = operation.description
    return command


def _parameter(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _from_argument(argument: Argument, operation: Operation[..., Any]) -> inspect.Parameter:
    # The registry checks values, so that a mistake reads the same at every door.
    type_: Any = list[argument.type] if argument.many else argument.type  # type: ignore[name-defined]
    described: dict[str, Any] = {"help": argument.description, "show_default": bool(argument.default)}
    if argument.choices:
        described |= {"metavar": "|".join(argument.choices), "autocompletion": lambda: list(argument.choices)}
    elif argument.name == "name" and operation.name.startswith("code."):
        described["autocompletion"] = _complete_symbol
    if argument.name in operation.positional:
        info = typer.Argument(**{"metavar": argument.name.upper(), **described})
    else:
        info = typer.Option("--" + argument.name.replace("_", "-"), *argument.flags, **described)
    if argument.required:
        return _parameter(argument.name + "_", Annotated[type_, info])
    return _parameter(argument.name + "_", Annotated[type_ | None, info], argument.default)


def _complete_symbol(ctx: typer.Context, incomplete: str) -> list[str]:
    with suppress(GraphmindError):
        return Session(find_workspace(ctx.find_root().params.get("directory"))).names(incomplete)[:_MAX_COMPLETIONS]
    return []
