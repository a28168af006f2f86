"""Turns an operation into a Typer command."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from graphmind.operations.registry import Argument, Operation

Run = Callable[[typer.Context, Operation[..., Any], dict[str, Any]], None]


def command_for(operation: Operation[..., Any], run: Run) -> Callable[..., None]:
    """A function with the signature that Typer reads, which hands `run` the arguments that were given."""
    defaults = {argument.name: argument.default for argument in operation.arguments}

    def command(typer_context: typer.Context, json: bool, **values: Any) -> None:
        values = {name.removesuffix("_"): value for name, value in values.items()}
        given = {
            name: value for name, value in values.items() if value not in (None, []) and value != defaults.get(name)
        }
        run(typer_context, operation, given | ({"format": "json"} if json else {}))

    formats = typer.Option("--format", help=f"One of {', '.join(operation.formats)}.", metavar="FORMAT")
    parameters = [
        _parameter("typer_context", typer.Context),
        *(_from_argument(argument, argument.name in operation.positional) for argument in operation.arguments),
        _parameter("format", Annotated[str | None, formats], None),
        _parameter("json", Annotated[bool, typer.Option("--json", help="The same as --format json.")], False),
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = operation.description
    return command


def _parameter(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _from_argument(argument: Argument, positional: bool) -> inspect.Parameter:
    # The registry checks values, so that a mistake reads the same at every door.
    type_: Any = list[argument.type] if argument.many else argument.type  # type: ignore[name-defined]
    described: dict[str, Any] = {"help": argument.description, "show_default": bool(argument.default)}
    if argument.choices:
        described |= {"metavar": "|".join(argument.choices), "autocompletion": lambda: list(argument.choices)}
    if positional:
        info = typer.Argument(**{"metavar": argument.name.upper(), **described})
    else:
        info = typer.Option("--" + argument.name.replace("_", "-"), *argument.flags, **described)
    if argument.required:
        return _parameter(argument.name + "_", Annotated[type_, info])
    return _parameter(argument.name + "_", Annotated[type_ | None, info], argument.default)
