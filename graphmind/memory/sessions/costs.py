"""Adds up what graphmind's answers cost in time and tokens, from the sessions' logs."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

from graphmind.base.errors import NotFoundError
from graphmind.memory.context import Context
from graphmind.memory.sessions.summaries import Event, local_time, read_events
from graphmind.render.budget import CHARACTERS_PER_TOKEN, Items, Paged
from graphmind.render.sections import heading, in_sections
from graphmind.render.untrusted import one_line
from graphmind.state.session_log import CALL, session_key
from graphmind.state.settings import is_on

# The report ends with this explanation of its last column.
_FILE_TOKENS_EXPLANATION = (
    "file tokens: the whole files that the answers pointed into, each counted once in a session. "
    "That is an upper bound on what reading them would have cost, not a saving."
)


class Cost(TypedDict):
    calls: int
    median_ms: float
    p95_ms: float
    tokens: int  # This counts the tokens in the answers.
    file_tokens: int  # This counts the tokens in the files that the answers pointed into.
    operation: NotRequired[str]
    session_id: NotRequired[str]
    started_ms: NotRequired[int]


class Costs(Paged):
    overall: Cost
    baseline: str
    operations: list[Cost]
    sessions: list[Cost]
    counts: dict[str, int]


def cost_report(context: Context, session_id: str | None) -> Items[Costs]:
    """Return the costs of one session or, without an id, of every session that has a log."""
    sessions = [session for session, _ in context.activity.sessions()]
    if session_id:
        if session_key(session_id) not in sessions:
            raise NotFoundError(f"no session is named {session_id[:80]}")
        sessions = [session_key(session_id)]
    all_calls: list[tuple[str, Event]] = []
    session_costs: list[Cost] = []
    for session in sessions:
        events = read_events(context.activity, session, context.tenant)
        if calls := [(session, event) for event in events if event.event == CALL]:
            session_costs.append({"session_id": session, "started_ms": events[0].at, **_cost(calls)})
            all_calls += calls
    by_operation = defaultdict(list)
    for session, call in all_calls:
        by_operation[one_line(call.op, 60)].append((session, call))
    operation_costs: list[Cost] = [{"operation": name, **_cost(by_operation[name])} for name in sorted(by_operation)]
    operation_costs.sort(key=lambda cost: -cost["tokens"])
    sections: dict[str, list[Any]] = {"operations": operation_costs, "sessions": session_costs}
    counts = {name: len(costs) for name, costs in sections.items()}
    totals = {"overall": _cost(all_calls), "baseline": _FILE_TOKENS_EXPLANATION, "counts": counts}
    remark = {} if is_on(str(context.root), "capture") else {"aside": "capture is switched off"}

    def build(shown: dict[str, list[Any]]) -> Any:
        return {**totals, **shown, **remark}

    return in_sections(sections, build, exit_code=0)


def costs_text(result: Costs) -> list[str]:
    if not result["overall"]["calls"]:
        return ["no calls have been recorded"]

    def row(name: str, cost: Cost) -> list[str]:
        files = f"{cost['file_tokens']:,}" if cost["file_tokens"] else "-"
        return [
            name,
            f"{cost['calls']:,}",
            f"{cost['median_ms']:,.1f}",
            f"{cost['p95_ms']:,.1f}",
            f"{cost['tokens']:,}",
            files,
        ]

    rows = [["", "calls", "median ms", "p95 ms", "tokens", "file tokens"], row("all", result["overall"])]
    if shown := result["operations"]:
        rows += [[heading("By operation", len(shown), result["counts"]["operations"])]]
        rows += [row(cost["operation"], cost) for cost in shown]
    if shown := result["sessions"]:
        rows += [[heading("By session", len(shown), result["counts"]["sessions"])]]
        rows += [row(f"{local_time(cost['started_ms'])} {cost['session_id']}", cost) for cost in shown]
    widths = [max(len(cells[column]) for cells in rows if len(cells) > 1) for column in range(6)]
    lines = ["  ".join([cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]).rstrip() for cells in rows]
    return [*lines, result["baseline"]]


def _cost(calls: Sequence[tuple[str, Event]]) -> Cost:
    """Add up some calls, each given with its session. A file counts once for each session."""
    times = sorted(call.ms for _, call in calls) or [0.0]
    files = {(session, file): size for session, call in calls for file, size in call.files.items()}
    file_bytes = sum(files.values()) + sum(call.more_bytes for _, call in calls)
    return {
        "calls": len(calls),
        "median_ms": times[(len(times) - 1) // 2],
        "p95_ms": times[math.ceil(len(times) * 95 / 100) - 1],
        "tokens": sum(call.tokens for _, call in calls),
        "file_tokens": math.ceil(file_bytes / CHARACTERS_PER_TOKEN),
    }
