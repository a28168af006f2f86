"""What Django's map names in 1,500 tokens, and what a map costs beside a bare parse."""

from __future__ import annotations

import re
import time
from pathlib import Path
from statistics import median
from typing import Any

from bench.common import GRAPHMIND, bare_parse, measure, report
from graphmind import Workspace

_EXPECTED = {
    "the ORM": "class QuerySet",
    "HTTP": "class HttpRe",
    "templates": "template/base.py",
    "forms": "class BaseForm",
    "URLs": "class URLResolver",
}


def _cpu_seconds(workspace: Workspace, **arguments: Any) -> float:
    times = []
    for _ in range(5):
        started = time.process_time()
        workspace.call("report.map", **arguments)
        times.append(time.process_time() - started)
    return median(times)


def overview(root: Path) -> None:
    with Workspace(root, watch=True) as workspace:
        text = workspace.call("report.map", format="text", max_tokens=1500)["text"]
        report("named in 1,500 tokens", ", ".join(name for name, sign in _EXPECTED.items() if sign in text))
        report("test classes named", str(len(re.findall(r"class \w*Test", text))))
        used = (
            len(workspace.call("report.map", format=format_, max_tokens=tokens)["text"]) / (4 * tokens)
            for tokens in (200, 500, 1500, 5000, 20_000)
            for format_ in ("text", "markdown")
        )
        report("least of a budget used, 200 to 20,000 tokens", f"{min(used):.0%}")
        parse = bare_parse(root)
        command = [GRAPHMIND, "--warm", "off", "map"]
        for name, seconds in (
            ("map, warm", _cpu_seconds(workspace)),
            ("map with a symbol as focus, warm", _cpu_seconds(workspace, focus="Model.save")),
            ("map, in a new process", median(measure(command, root).cpu for _ in range(3))),
        ):
            report(name, f"{seconds:.2f} CPU s, {seconds / parse:.2f} of a bare parse")
