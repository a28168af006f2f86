"""Finds operations by any of their names, and says which of them are MCP tools."""

from __future__ import annotations

import difflib
from typing import Any

from graphmind.base.errors import UnknownOperationError
from graphmind.operations.registry import DECLARED, Operation

# Each MCP tool, in the order in which hosts list them, with the commands that it stands for. A tool with several takes
# an `action`, and the first is its default. All other operations are reached through the tool `call`.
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


def all_operations() -> dict[str, Operation[..., Any]]:
    """Return every operation by its name."""
    return DECLARED


def all_commands() -> list[str]:
    """Return the command of every operation, such as `def` and `memory add`."""
    return [operation.command for operation in DECLARED.values()]


def find_operation(name: str) -> Operation[..., Any]:
    """Return the operation with this name, alias, command or tool name. A command may leave out the word `memory`."""
    operations = all_operations()
    if name in operations:
        return operations[name]
    by_command = {operation.command: operation for operation in operations.values()}
    by_alias = {operation.alias: operation for operation in operations.values()}
    command = TOOLS[name][0] if name in TOOLS else name
    if operation := by_alias.get(name) or by_command.get(command) or by_command.get(f"memory {name}"):
        return operation
    suggestions = difflib.get_close_matches(name[:100], operations, n=3, cutoff=0.5) or sorted(operations)
    raise UnknownOperationError(f"no operation is named {name!r:.80}; try {', '.join(suggestions)}")
