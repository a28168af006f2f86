"""What the operations on a symbol share: how it is asked for, and how it is shown."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar, cast

from graphmind.memory.context import Context
from graphmind.navigate.symbols import find_symbols, find_used, suggestions
from graphmind.operations.registry import about
from graphmind.render.budget import Items, Paged
from graphmind.render.positions import Position
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

Name = Annotated[str, about("A symbol: save, Model.save, pkg.mod.Model.save or path:LINE[:COL].", max_length=4096)]


class Definition(TypedDict):
    name: str
    label: str  # With its class.
    qualified_name: str
    kind: str
    file_path: str
    line: int
    line_start: int
    line_end: int
    language: str
    signature: str


class Lookup(Paged):
    not_found: NotRequired[str]  # The name, if nothing has it.
    repo: NotRequired[str]  # Where it was looked for, if not everywhere.
    suggestions: NotRequired[list[str]]


Found = TypeVar("Found", bound=Lookup)


def described(graph: Graph, node: Node) -> Definition:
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


def look_up(
    context: Context, name: str, answer: Callable[[list[Node]], Items[Found]], *, used: bool = False
) -> Items[Found]:
    """Answer for the definitions that a name means. If there are none, the empty answer suggests near names.

    `used` says that the question is about their uses, so that a limit to one repository does not hide them.
    """
    nodes = (find_used if used else find_symbols)(context.graph, name, context.path)
    return answer(nodes) if nodes else not_found(context, name, answer([]))


def not_found(context: Context, name: str, empty: Items[Found]) -> Items[Found]:
    near, limit = suggestions(context.graph, name), {"repo": context.repo} if context.repo else {}
    return Items(
        0, lambda start, stop: cast(Found, {**empty.build(0, 0), "not_found": name[:100], "suggestions": near, **limit})
    )


def or_not_found(text: Callable[[Found], list[str]]) -> Callable[[Found], list[str]]:
    def lines(result: Any) -> list[str]:
        if "not_found" not in result:
            return text(result)
        near = f"; did you mean {', '.join(result['suggestions'])}?" if result["suggestions"] else ""
        return [f"no definition of {result['not_found']} is known in {result.get('repo', 'the workspace')}{near}"]

    return lines


def defined(definitions: Iterable[Definition]) -> list[Position]:
    return [Position(it["file_path"], it["line"], defines=True) for it in definitions]


def located(definition: Definition) -> str:
    return f"{definition['label']} {definition['file_path']}:{definition['line']}"
