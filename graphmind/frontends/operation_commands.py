"""Turns an operation into a Typer command."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

import typer
from msgspec import UNSET

from graphmind.base.errors import GraphmindError, UsageError
from graphmind.dispatch.session import Session
from graphmind.frontends.invocation import Invocation
from graphmind.operations.registry import Argument, Operation
from graphmind.state.workspace_root import find_workspace

_MAX_COMPLETIONS = 200


def command_for(operation: Operation[..., Any]) -> Callable[..., None]:
    """A function with the signature that Typer reads. Each argument's name gets a `_`, since one may be a keyword."""
    positionals = [argument for argument in operation.arguments if argument.name in operation.positional]

    def command(
        context: typer.Context,
        format: str | None,
        json: bool,
        color: bool | None = None,
        stash: str | None = None,
        **values: Any,
    ) -> None:
        invocation: Invocation = context.obj
        if stash is not None and invocation.session is not None:
            raise UsageError("a stash is confirmed on stderr, which the worker does not have")
        arguments = {name.removesuffix("_"): value for name, value in values.items() if value is not None}
        _place_words(arguments, positionals)
        format = "json" if json else format or "text"
        if format == "text" and "color" in operation.formats and (invocation.color if color is None else color):
            format = "color"
        with invocation.opened() as session:
            answer = session.answer(operation.name, {**arguments, "format": format}, invocation.caller)
            if stash is not None and not answer.code:
                kept: dict[str, Any] = {
                    "name": stash,
                    "operation": operation.name,
                    "arguments": _given(operation, arguments),
                }
                kept |= {name: arguments.get(name) for name in ("tenant_id", "palace")}
                sys.stderr.write(session.answer("palace.stash", kept, invocation.caller).text)
        invocation.write(answer.text)
        raise typer.Exit(answer.code)

    formats = typer.Option("--format", help="The form of the answer.", metavar="|".join(operation.formats))
    parameters = [
        _parameter("context", typer.Context),
        *(_from_argument(argument, operation) for argument in operation.arguments),
        *map(_as_flag, positionals),
        _parameter("format", Annotated[str | None, formats], None),
        _parameter("json", Annotated[bool, typer.Option("--json", help="The same as --format json.")], False),
    ]
    if operation.positions:
        stash = typer.Option(metavar="NAME", help="Also keep the whole result in this stash.")
        parameters.append(_parameter("stash", Annotated[str | None, stash], None))
    if "color" in operation.formats:
        color = typer.Option("--color/--no-color", help="By default, only on a terminal.", show_default=False)
        parameters.append(_parameter("color", Annotated[bool | None, color], None))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = operation.description
    return command


def _place_words(arguments: dict[str, Any], positionals: list[Argument]) -> None:
    """Where some positional arguments are given by their flags, the bare words are for the others."""
    flagged = {it.name: arguments.pop(key) for it in positionals if (key := f"{it.name}_flag") in arguments}
    if not flagged:
        return
    given = [(it, arguments.pop(it.name)) for it in positionals if it.name in arguments]
    words = [word for it, value in given for word in (value if it.many else [value])]
    for argument in positionals:
        if words and argument.name not in flagged:
            arguments[argument.name], words = (words, []) if argument.many else (words[0], words[1:])
    if words:
        raise UsageError(f"{words[0]!r:.80} is one argument too many, since a flag gives {' and '.join(flagged)}")
    arguments |= flagged


def _given(operation: Operation[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        it.name: arguments[it.name] for it in operation.arguments if arguments.get(it.name, it.default) != it.default
    }


def _parameter(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _type(argument: Argument) -> Any:
    """The registry checks values, and what is required, so that a mistake reads the same at every door."""
    item = str if argument.type is dict else argument.type
    return (list[item] if argument.many else item) | None  # type: ignore[valid-type]


def _flag(argument: Argument) -> str:
    return f"--{argument.name.replace('_', '-')}"


def _as_flag(argument: Argument) -> inspect.Parameter:
    """A positional argument may also be given by its name, as at the other doors."""
    info = typer.Option(_flag(argument), *argument.flags, hidden=True)
    return _parameter(f"{argument.name}_flag", Annotated[_type(argument), info], None)


def _from_argument(argument: Argument, operation: Operation[..., Any]) -> inspect.Parameter:
    text = argument.description + " [required]" * argument.required
    described: dict[str, Any] = {"help": text, "show_default": bool(argument.default)}
    if argument.choices:
        described |= {"metavar": "|".join(argument.choices), "autocompletion": lambda: list(argument.choices)}
    elif argument.name == "name" and operation.name.startswith("code."):
        described["autocompletion"] = _complete_symbol
    if argument.name in operation.positional:
        info = typer.Argument(**{"metavar": argument.name.upper(), **described})
    else:
        flag = _flag(argument)
        info = typer.Option(
            f"{flag}/--no-{flag[2:]}" if argument.default is True else flag, *argument.flags, **described
        )
    default = None if argument.default is UNSET or argument.name in operation.positional else argument.default
    return _parameter(f"{argument.name}_", Annotated[_type(argument), info], default)


def _complete_symbol(ctx: typer.Context, incomplete: str) -> list[str]:
    with suppress(GraphmindError):
        return Session(find_workspace(ctx.find_root().params.get("directory"))).names(incomplete)[:_MAX_COMPLETIONS]
    return []
