"""Declares `doctor`, which checks that everything is in working order and says how to mend what is not."""

from __future__ import annotations

from graphmind.memory.context import Context
from graphmind.operations.registry import Request, operation
from graphmind.render.budget import Items, Paged
from graphmind.reports.diagnostics import Check, run_checks


class DoctorRequest(Request):
    pass


class DoctorResult(Paged):
    ok: bool
    checks: list[Check]


def _text(result: DoctorResult) -> list[str]:
    return [f"{'ok' if check['ok'] else 'FAILED'} {check['name']}: {check['detail']}" for check in result["checks"]]


@operation("doctor", DoctorRequest, command="doctor", text=_text)
def doctor(context: Context, request: DoctorRequest) -> Items[DoctorResult]:
    """Check the installation, the index, the memory and the agents' setup. A damaged index is rebuilt."""
    from graphmind.hosts.status import check_hosts

    # A caller who is confined to the workspace is not shown the user's own configuration, which lies outside it.
    checks = run_checks(context) + check_hosts(context.root, include_user=context.caller.allow_outside)
    ok = all(check["ok"] for check in checks)
    return Items(len(checks), lambda start, stop: {"ok": ok, "checks": checks[start:stop]}, exit_code=0 if ok else 1)
