"""Holds what every answer about a symbol has in common: the definition's fields, and the reply when none is found."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NotRequired, TypedDict, TypeVar, cast

from graphmind.index.context import CodeContext
from graphmind.navigate.symbols import find_symbols, find_symbols_across_repositories, suggestions
from graphmind.render.budget import Items, Paged
from graphmind.render.positions import Position
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

# A name that was not found is repeated up to this length, so that the reply fits any budget.
_MAX_ECHOED_CHARS = 100


class Definition(TypedDict):
    name: str
    label: str  # This is the name with its class, as in `Model.save`.
    qualified_name: str
    kind: str
    file_path: str
    line: int
    line_start: int
    line_end: int
    language: str
    signature: str


class Lookup(Paged):
    """Declares the keys that a result gains when no definition has the name that was asked about."""

    not_found: NotRequired[str]
    repo: NotRequired[str]  # The search was limited to this repository.
    suggestions: NotRequired[list[str]]


Result = TypeVar("Result", bound=Lookup)


def describe(graph: Graph, node: Node) -> Definition:
    file = graph.files[node.file]
    return {
        "name": node.name,
        "label": node.label,
        "qualified_name": node.qualified_name,
        "kind": node.kind,
        "file_path": file.path,
        "line": node.line,
        "line_start": node.line_start,
        "line_end": node.line_end,
        "language": file.language,
        "signature": node.signature,
    }


def label_of(node: Node) -> str:
    """Returns the name under which an answer shows a definition. A module is shown as "(top level)"."""
    is_module = node.file and not node.parent
    return "(top level)" if is_module else node.label


def look_up(
    context: CodeContext, name: str, answer: Callable[[list[Node]], Items[Result]], *, across_repositories: bool = False
) -> Items[Result]:
    """Finds the definitions of a name and passes them to `answer`. If there are none, it suggests similar names.

    With `across_repositories`, a question that is limited to one repository also finds the definitions that this
    repository uses from other repositories.
    """
    find = find_symbols_across_repositories if across_repositories else find_symbols
    nodes = find(context.graph, name, context.path)
    return answer(nodes) if nodes else not_found(context, name, answer([]).build(0, 0))


def not_found(context: CodeContext, name: str, empty_result: Result) -> Items[Result]:
    result = {**empty_result, "not_found": name[:_MAX_ECHOED_CHARS], "suggestions": suggestions(context.graph, name)}
    if context.repo:
        result["repo"] = context.repo
    return Items(0, lambda start, stop: cast(Result, result))


def or_not_found(text: Callable[[Result], list[str]]) -> Callable[[Result], list[str]]:
    """Wraps a function that renders a result as text, so that it prints a message if the name was not found."""

    def lines(result: Any) -> list[str]:
        if "not_found" not in result:
            return text(result)
        hint = f"; did you mean {', '.join(result['suggestions'])}?" if result["suggestions"] else ""
        return [f"no definition of {result['not_found']} is known in {result.get('repo', 'the workspace')}{hint}"]

    return lines


def or_empty_message(lines: list[str], result: Paged, message: str) -> list[str]:
    """Returns the lines, or the message if the result is empty. A page cut to nothing by the budget stays empty."""
    return lines if lines or result["truncated"] else [message]


def definition_positions(definitions: Iterable[Definition]) -> list[Position]:
    return [Position(definition["file_path"], definition["line"], defines=True) for definition in definitions]


def label_with_place(definition: Definition) -> str:
    return f"{definition['label']} {definition['file_path']}:{definition['line']}"
