"""Finds an operation by any of its names, and imports its module when needed. It also lists the MCP tools."""

from __future__ import annotations

import difflib
from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import Any

from graphmind.base.errors import UnknownOperationError
from graphmind.operations import COMMANDS_BY_MODULE
from graphmind.operations.registry import DECLARED, Operation

# This maps each MCP tool to the commands that it stands for, in the order in which hosts list the tools. A tool with
# several commands takes an `action`, and the first command is the default. All other operations are reached through the
# tool `call`.
TOOLS = {
    "seek": ("seek",),
    "definition": ("def",),
    "read": ("show", "outline"),
    "callers": ("callers",),
    "related": ("refs", "callees", "imports", "implementations", "hierarchy"),
    "impact": ("impact",),
    "map": ("map",),
    "recall": ("memory search",),
    "remember": ("memory add",),
}
_MODULE_BY_COMMAND = {command: module for module in COMMANDS_BY_MODULE for command in COMMANDS_BY_MODULE[module]}


def all_commands() -> Collection[str]:
    """Return the command of every operation, such as `def` and `memory add`, without importing their modules."""
    return _MODULE_BY_COMMAND.keys()


@cache
def all_operations() -> dict[str, Operation[..., Any]]:
    """Import every operation, and return each by its name."""
    return {operation.name: operation for operation in map(_import_operation, all_commands())}


def find_operation(name: str) -> Operation[..., Any]:
    """Return the operation with this name, command, tool name or alias. A command may leave out the word `memory`."""
    if name in DECLARED:
        return DECLARED[name]
    command = TOOLS[name][0] if name in TOOLS else name
    if command in all_commands():
        return _import_operation(command)
    # Most names differ from their commands only in punctuation, as `memory.add_batch` does from `memory add-batch`.
    # Trying that spelling first avoids importing every operation.
    likely_command = name.replace(".", " ").replace("_", "-")
    if likely_command in all_commands() and (operation := _import_operation(likely_command)).name == name:
        return operation
    for operation in all_operations().values():
        if name in (operation.name, operation.alias) or operation.command == f"memory {name}":
            return operation
    suggestions = difflib.get_close_matches(name[:100], all_operations(), n=3, cutoff=0.5) or sorted(all_operations())
    raise UnknownOperationError(f"no operation is named {name!r:.80}; try {', '.join(suggestions)}")


@cache
def _import_operation(command: str) -> Operation[..., Any]:
    import_module(f"graphmind.operations.{_MODULE_BY_COMMAND[command]}")
    # The values are copied first, since another thread may be importing operations too.
    [operation] = [operation for operation in list(DECLARED.values()) if operation.command == command]
    return operation
