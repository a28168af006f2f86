"""What hooks cost on Django with 300 notes, as whole processes, beside a bare start of Python."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from bench.common import GRAPHMIND, printed, report
from bench.side_by_side import sample_names
from graphmind import Workspace

_NOTED, _PLAIN = "django/db/models/base.py", "django/__main__.py"
_LINE = 'self._prepare_related_fields_for_save(operation_name="save")'
_HEADER = "\n    def save("
_HOOK = (GRAPHMIND, "hook", "--host", "claude", "--project")


def _run(command: Sequence[str], root: Path, data: str = "") -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=root, input=data, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def _measure(name: str, root: Path, payload: Callable[[int], dict[str, Any]], says: str, runs: int = 31) -> None:
    """The two take turns, so that both meet the same load. The first run is not counted."""
    bare, hooked = [], []
    for number in range(runs + 1):
        sent = json.dumps({"session_id": "bench", "cwd": str(root), **payload(number)})
        bare.append(_run([sys.executable, "-c", "pass"], root)[0])
        seconds, reply = _run(_HOOK, root, sent)
        hooked.append(seconds)
        assert says in reply, f"{name}: {reply!r}"
    floor, cost = median(bare[1:]), median(hooked[1:])
    report(name, f"{cost * 1000:.0f} ms, {cost / floor:.1f} x a bare Python start ({floor * 1000:.0f} ms)")


def _remember(root: Path) -> None:
    with Workspace(root, watch=True) as workspace:
        names = [name for name in sample_names(root, 600) if workspace.find_definition(name)["total"] == 1]
        subjects = [*names[:298], "Model.delete", "Model.save"]
        notes = [
            {"text": f"A decision about {subject}.", "type": "decision", "symbols": [subject]} for subject in subjects
        ]
        workspace.call("memory.add_batch", chunks=notes)


def hooks(root: Path) -> None:
    texts = {path: (root / path).read_text("utf-8") for path in (_NOTED, _PLAIN)}

    def start(number: int) -> dict[str, Any]:
        return {"hook_event_name": "SessionStart", "source": "startup", "session_id": f"start-{number}"}

    def tool(name: str, **given: str) -> dict[str, Any]:
        return {"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": given}

    def edit(path: str, old: str, form: str = "{}; {}", *, afresh: bool = False) -> Callable[[int], dict[str, Any]]:
        def payload(number: int) -> dict[str, Any]:
            new = form.format(old, time.time_ns())
            (root / path).write_text(texts[path].replace(old, new, 1), "utf-8")
            session = {"session_id": os.urandom(4).hex()} if afresh else {}
            return tool("Edit", file_path=str(root / path), old_string=old, new_string=new) | session

        return payload

    plain, noted = "management.execute_from_command_line()", "A decision about Model.save."
    _remember(root)
    try:
        _measure("a tool call", root, lambda _: tool("Read", file_path=_NOTED), "")
        _measure(
            "a prompt", root, lambda _: {"hook_event_name": "UserPromptSubmit", "prompt": "Remember this"}, "propose"
        )
        _measure("an edit, no worker", root, edit(_PLAIN, plain), "", 7)
        _measure("an edit that brings a note, no worker", root, edit(_NOTED, _LINE, afresh=True), noted, 7)
        _measure("session start, no worker", root, start, noted, 7)
        printed([GRAPHMIND, "warm", "start"], root)
        _measure("an edit, with the worker", root, edit(_PLAIN, plain), "")
        _measure("  in a 2,400-line file with notes", root, edit(_NOTED, _LINE), "")
        _measure("  that brings a note", root, edit(_NOTED, _LINE, afresh=True), noted)
        _measure(
            "  at the edge of its code, so parsed", root, edit(_NOTED, _HEADER, "{}unused_{},", afresh=True), noted
        )
        _measure("session start, with the worker", root, start, noted, 7)
    finally:
        printed([GRAPHMIND, "warm", "stop"], root)
        for path, text in texts.items():
            (root / path).write_text(text, "utf-8")
