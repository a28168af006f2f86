"""`report efficiency`: what answers cost, from the sessions' logs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any, NotRequired, TypedDict

from graphmind.base.errors import NotFoundError
from graphmind.memory.context import Context
from graphmind.memory.sessions.summaries import Event, events_of, moment
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import CHARACTERS_PER_TOKEN, Items, Paged
from graphmind.render.sections import heading, in_sections
from graphmind.render.untrusted import one_line
from graphmind.state.session_log import CALL, session_key
from graphmind.state.settings import is_on

BASELINE = (
    "file tokens: the whole files that the answers pointed into, each counted once in a session. "
    "That is an upper bound on what reading them would have cost, not a saving."
)


class Efficiency(Request):
    session_id: Annotated[str, about("Only this session.", "--session", max_length=200)] | None = None


class Cost(TypedDict):
    calls: int
    median_ms: float
    p95_ms: float
    tokens: int  # All that the answers printed.
    file_tokens: int
    operation: NotRequired[str]
    session_id: NotRequired[str]
    started_ms: NotRequired[int]


class Costs(Paged):
    overall: Cost
    baseline: str
    operations: list[Cost]
    sessions: list[Cost]
    counts: dict[str, int]


def _cost(calls: Sequence[tuple[str, Event]]) -> Cost:
    times = sorted(it.ms for _, it in calls) or [0.0]
    files = {(session, file): size for session, it in calls for file, size in it.files.items()}
    return {
        "calls": len(calls),
        "median_ms": times[(len(times) - 1) // 2],
        "p95_ms": times[-(-len(times) * 95 // 100) - 1],
        "tokens": sum(it.tokens for _, it in calls),
        "file_tokens": -(-(sum(files.values()) + sum(it.more_bytes for _, it in calls)) // CHARACTERS_PER_TOKEN),
    }


def _costs_text(result: Costs) -> list[str]:
    if not result["overall"]["calls"]:
        return ["no calls have been recorded"]

    def row(name: str, it: Cost) -> list[str]:
        files = f"{it['file_tokens']:,}" if it["file_tokens"] else "-"
        return [name, f"{it['calls']:,}", f"{it['median_ms']:,.1f}", f"{it['p95_ms']:,.1f}", f"{it['tokens']:,}", files]

    rows = [["", "calls", "median ms", "p95 ms", "tokens", "file tokens"], row("all", result["overall"])]
    if shown := result["operations"]:
        rows += [[heading("By operation", len(shown), result["counts"]["operations"])]]
        rows += [row(it["operation"], it) for it in shown]
    if shown := result["sessions"]:
        rows += [[heading("By session", len(shown), result["counts"]["sessions"])]]
        rows += [row(f"{moment(it['started_ms'])} {it['session_id']}", it) for it in shown]
    widths = [max(len(it[at]) for it in rows if len(it) > 1) for at in range(6)]
    lines = ["  ".join([it[0].ljust(widths[0]), *map(str.rjust, it[1:], widths[1:])]).rstrip() for it in rows]
    return [*lines, result["baseline"]]


@operation("report.efficiency", Efficiency, command="report efficiency", text=_costs_text)
def efficiency(context: Context, request: Efficiency) -> Items[Costs]:
    """Calls, latency and tokens returned, by operation and session, beside the size of the files behind the answers."""
    sessions = [name for name, _ in context.activity.sessions()]
    if request.session_id:
        sessions = [it for it in sessions if it == session_key(request.session_id)]
        if not sessions:
            raise NotFoundError(f"no session is named {request.session_id[:80]}")
    logs = {name: events_of(context.activity, name, context.tenant) for name in sessions}
    by_session = {name: [(name, it) for it in events if it.event == CALL] for name, events in logs.items()}
    calls = [call for each in by_session.values() for call in each]
    by_operation = defaultdict(list)
    for call in calls:
        by_operation[one_line(call[1].op, 60)].append(call)
    operations: list[Cost] = [{"operation": name, **_cost(each)} for name, each in sorted(by_operation.items())]
    sections: dict[str, list[Any]] = {
        "operations": sorted(operations, key=lambda it: -it["tokens"]),
        "sessions": [
            {"session_id": name, "started_ms": logs[name][0].at, **_cost(each)}
            for name, each in by_session.items()
            if each
        ],
    }
    head = {"overall": _cost(calls), "baseline": BASELINE, "counts": {name: len(it) for name, it in sections.items()}}
    off = {} if is_on(str(context.root), "capture") else {"aside": "capture is switched off"}

    def build(shown: dict[str, list[Any]]) -> Any:
        return {**head, **shown, **off}

    return in_sections(sections, build, exit_code=0)
