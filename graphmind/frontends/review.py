"""Defines `memory review`, in which a person decides on proposed facts, and then on notes whose code has changed."""

from __future__ import annotations

import sys
from typing import Annotated, Any

import msgspec
import typer

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.frontends.invocation import Invocation
from graphmind.memory.views.records import record_lines
from graphmind.render.budget import pluralize, printable

# A queue is a list of records to review. Each entry holds the operation that lists the records, its arguments, and the
# operation to run for each choice that the user can make.
_QUEUES: list[tuple[str, dict[str, Any], dict[str, str]]] = [
    ("memory.list", {"status": "proposed"}, {"confirm": "memory.confirm", "reject": "memory.reject"}),
    ("memory.stale", {}, {"keep": "memory.reaffirm", "delete": "memory.delete"}),
]


def review(
    context: typer.Context, tenant_id: Annotated[str | None, typer.Option(help="Use this tenant's memory.")] = None
) -> None:
    """Confirm or reject each proposed fact, then keep or delete each stale note."""
    invocation: Invocation = context.obj
    if invocation.caller.stdin is None:
        raise UsageError("a review needs the user's own terminal")
    decided = 0
    with invocation.open_session() as session:

        def call(name: str, **arguments: Any) -> Any:
            return msgspec.json.decode(
                session.call(name, {**arguments, "tenant_id": tenant_id}, invocation.caller).text
            )

        to_review = (
            (record, actions)
            for name, arguments, actions in _QUEUES
            for record in call(name, all=True, **arguments)["results"][::-1]
        )
        for record, actions in to_review:
            invocation.write(printable("\n".join(["", *record_lines(record), ""])))
            choice = _ask([*actions, "skip", "quit"])
            if choice == "quit":
                break
            if choice != "skip":
                try:
                    call(actions[choice], chunk_id=record["chunk_id"], reason="review")
                    decided += 1
                except NotFoundError as error:
                    print(error, file=sys.stderr)
    invocation.write(f"{pluralize(decided, 'decision')}\n")


def _ask(choices: list[str]) -> str:
    """Ask until the user types the start of a choice, and return that choice. An empty line means `skip`."""
    while True:
        print(", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices) + "? ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return "quit"
        if chosen := [choice for choice in choices if choice.startswith(line.strip().lower() or "skip")]:
            return chosen[0]
