"""Declares `describe`, with which a model or a program learns what operations there are and what they take."""

from __future__ import annotations

from typing import Annotated, Any, TypedDict

from graphmind.memory.context import Context
from graphmind.operations.catalog import all_operations, find_operation
from graphmind.operations.common_arguments import offered_arguments
from graphmind.operations.registry import JSON_TYPES, Argument, Operation, Request, about, operation
from graphmind.render.budget import Items, Paged

# Without a name, `describe` gives a description only for the operations in these groups, and just names the others.
# Describing every operation would take twice the token budget.
_GROUPS_LISTED_IN_FULL = ("code", "report", "graph")


class DescribeRequest(Request):
    name: Annotated[str, about("An operation, or a group such as `task`. Leave out to list them all.")] | None = None


class Entry(TypedDict):
    name: str
    description: str


class DescribeResult(Paged):
    entries: list[Entry]  # Each entry is an operation, or an argument of the operation that was asked about.


@operation(
    "describe",
    DescribeRequest,
    command="describe",
    positional=("name",),
    text=lambda result: [f"{entry['name']}: {entry['description']}" for entry in result["entries"]],
)
def describe(context: Context, request: DescribeRequest) -> Items[DescribeResult]:
    """List the operations that `call` can run, or the arguments of one."""
    groups: dict[str, list[Operation[..., Any]]] = {}
    for declared in all_operations().values():
        groups.setdefault(declared.group, []).append(declared)
    if request.name is None:
        entries = []
        for name, members in groups.items():
            in_full = request.all or name in _GROUPS_LISTED_IN_FULL or len(members) == 1
            entries += _operation_entries(members) if in_full else [_group_entry(name, members)]
    elif request.name not in all_operations() and (group := request.name.removesuffix("*").removesuffix(".")) in groups:
        entries = _operation_entries(groups[group])
    else:
        entries = _argument_entries(find_operation(request.name))
    return Items(len(entries), lambda start, stop: {"entries": entries[start:stop]})


def _operation_entries(members: list[Operation[..., Any]]) -> list[Entry]:
    return [Entry(name=member.name, description=member.summary) for member in members]


def _group_entry(name: str, members: list[Operation[..., Any]]) -> Entry:
    short_names = ", ".join(member.name.partition(".")[2] for member in members)
    return Entry(name=f"{name}.*", description=f"{short_names}. `describe {name}` says more.")


def _argument_entries(described: Operation[..., Any]) -> list[Entry]:
    return [
        *(Entry(name=argument.name, description=argument_text(argument)) for argument in offered_arguments(described)),
        Entry(name="format", description=f"({'|'.join(described.formats)}) The form of the answer."),
    ]


def argument_text(argument: Argument) -> str:
    """Return an argument's description with its type and default in front, as in `(integer, default 20) ...`."""
    type_name = "|".join(argument.choices) or ("JSON" if argument.type is dict else JSON_TYPES[argument.type])
    details = [f"{type_name}[]" if argument.many else type_name]
    if argument.required:
        details.append("required")
    if argument.default:
        details.append(f"default {argument.default}")
    return f"({', '.join(details)}) {argument.description}"
