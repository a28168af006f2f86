"""Turns an operation into a Typer command."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import typer
from msgspec import UNSET

from graphmind.base.errors import GraphmindError, UsageError
from graphmind.dispatch.session import Session
from graphmind.frontends.help_panels import ADVANCED_OPTIONS, MAIN_OPTIONS, OUTPUT_OPTIONS, SCOPE_OPTIONS
from graphmind.frontends.invocation import Invocation
from graphmind.operations.common_arguments import offered_arguments
from graphmind.operations.registry import Argument, Operation
from graphmind.state.workspace_root import find_workspace

# A shell cannot usefully show more symbols than this.
_MAX_COMPLETIONS = 200
_PANEL_BY_COMMON_ARGUMENT = {
    **dict.fromkeys(("max_tokens", "offset", "all"), OUTPUT_OPTIONS),
    **dict.fromkeys(("tenant_id", "project_id", "repo"), SCOPE_OPTIONS),
}


def command_for(operation: Operation[..., Any]) -> Callable[..., None]:
    """Return a function that runs the operation, with the signature from which Typer builds its command."""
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
            # Only the background worker sets `session`. After this error, the client runs the command itself.
            raise UsageError("a stash is confirmed on stderr, which the worker does not have")
        arguments = {name.removesuffix("_"): value for name, value in values.items() if value is not None}
        _assign_positionals(arguments, positionals)
        format = "json" if json else format or "text"
        use_color = invocation.color if color is None else color
        if format == "text" and "color" in operation.formats and use_color:
            format = "color"
        with invocation.open_session() as session:
            answer = session.answer(operation.name, {**arguments, "format": format}, invocation.caller)
            if stash is not None and not answer.exit_code:
                stash_arguments = {
                    "name": stash,
                    "operation": operation.name,
                    "arguments": _without_defaults(operation, arguments),
                    "tenant_id": arguments.get("tenant_id"),
                    "palace": arguments.get("palace"),
                }
                sys.stderr.write(session.answer("palace.stash", stash_arguments, invocation.caller).text)
        invocation.write(answer.text)
        raise typer.Exit(answer.exit_code)

    parameters = _parameters(operation, positionals)
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = operation.description
    return command


def _parameters(operation: Operation[..., Any], positionals: list[Argument]) -> list[inspect.Parameter]:
    output_option = partial(typer.Option, rich_help_panel=OUTPUT_OPTIONS)
    formats = output_option("--format", help="Print the answer in this format.", metavar="|".join(operation.formats))
    offered = {argument.name for argument in offered_arguments(operation)}
    parameters = [
        _parameter("context", typer.Context),
        *(_argument_parameter(argument, operation, argument.name in offered) for argument in operation.arguments),
        *map(_positional_as_flag, positionals),
        _parameter("format", Annotated[str | None, formats], None),
        _parameter("json", Annotated[bool, output_option("--json", help="Print JSON, like --format json.")], False),
    ]
    if operation.positions:
        stash = output_option(metavar="NAME", help="Also save the whole result as a stash; see `palace`.")
        parameters.append(_parameter("stash", Annotated[str | None, stash], None))
    if "color" in operation.formats:
        color = output_option(
            "--color/--no-color", help="Use colour; a terminal gets it by default.", show_default=False
        )
        parameters.append(_parameter("color", Annotated[bool | None, color], None))
    return parameters


def _assign_positionals(arguments: dict[str, Any], positionals: list[Argument]) -> None:
    """Assign a command line's bare words to the positional arguments that were not given by flag, in place."""
    set_by_flag = {}
    for argument in positionals:
        if f"{argument.name}_flag" in arguments:
            set_by_flag[argument.name] = arguments.pop(f"{argument.name}_flag")
    if not set_by_flag:
        return
    words: list[str] = []
    for argument in positionals:
        if argument.name in arguments:
            value = arguments.pop(argument.name)
            words += value if argument.many else [value]
    for argument in positionals:
        if words and argument.name not in set_by_flag:
            arguments[argument.name], words = (words, []) if argument.many else (words[0], words[1:])
    if words:
        raise UsageError(f"{words[0]!r:.80} is one argument too many, since a flag gives {' and '.join(set_by_flag)}")
    arguments |= set_by_flag


def _without_defaults(operation: Operation[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    defaults = {argument.name: argument.default for argument in operation.arguments}
    return {name: arguments[name] for name, default in defaults.items() if arguments.get(name, default) != default}


def _parameter(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _typer_type(argument: Argument) -> Any:
    """Return a permissive type for Typer.

    The operation checks the value later, so that a mistake gets the same message in every frontend.
    """
    item = str if argument.type is dict else argument.type
    return (list[item] if argument.many else item) | None  # type: ignore[valid-type]


def _flag(argument: Argument) -> str:
    return f"--{argument.name.replace('_', '-')}"


def _positional_as_flag(argument: Argument) -> inspect.Parameter:
    """Return a hidden flag for a positional argument, so that it can also be given by name, as in other frontends."""
    info = typer.Option(_flag(argument), *argument.flags, hidden=True)
    return _parameter(f"{argument.name}_flag", Annotated[_typer_type(argument), info], None)


def _argument_parameter(argument: Argument, operation: Operation[..., Any], is_offered: bool) -> inspect.Parameter:
    help_text = f"{argument.description} [required]" if argument.required else argument.description
    settings: dict[str, Any] = {"help": help_text, "show_default": bool(argument.default)}
    if argument.choices:
        settings |= {"metavar": "|".join(argument.choices), "autocompletion": lambda: list(argument.choices)}
    elif argument.name == "name" and operation.group == "code":
        settings["autocompletion"] = _complete_symbol
    if argument.name in operation.positional:
        info, default = typer.Argument(**{"metavar": argument.name.upper(), **settings}), None
    else:
        flag = _flag(argument)
        if argument.default is True:
            flag = f"{flag}/--no-{flag.removeprefix('--')}"
        info = typer.Option(flag, *argument.flags, hidden=not is_offered, rich_help_panel=_panel(argument), **settings)
        default = None if argument.default is UNSET else argument.default
    # The name gets a trailing underscore, because it may be a Python keyword.
    return _parameter(f"{argument.name}_", Annotated[_typer_type(argument), info], default)


def _panel(argument: Argument) -> str:
    if argument.name in _PANEL_BY_COMMON_ARGUMENT:
        return _PANEL_BY_COMMON_ARGUMENT[argument.name]
    return ADVANCED_OPTIONS if argument.advanced else MAIN_OPTIONS


def _complete_symbol(ctx: typer.Context, incomplete: str) -> list[str]:
    with suppress(GraphmindError):
        return Session(find_workspace(ctx.find_root().params.get("directory"))).names(incomplete)[:_MAX_COMPLETIONS]
    return []
