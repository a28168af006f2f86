"""Indexing, queries and edits on Django, beside a bare parse, ripgrep and codegraph."""

from __future__ import annotations

import json
import random
import subprocess
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import mean, median, quantiles

from bench import peers
from bench.common import GRAPHMIND, bare_parse, copy_of, django, measure, megabytes_in, printed, report, seconds

_NAMES = """
SELECT DISTINCT name FROM symbols
WHERE kind IN ('function', 'method', 'class') AND file LIKE 'django/%.py' AND length(name) >= 8 ORDER BY name
"""
_EDITED, _ANCHOR = "django/shortcuts.py", "    queryset = _get_queryset(klass)\n"


def sample_names(root: Path, count: int) -> list[str]:
    rows = json.loads(printed([GRAPHMIND, "sql", _NAMES, "--all", "--json"], root))["rows"]
    return random.Random(0).sample([row["name"] for row in rows], count)


def indexing(root: Path) -> None:
    # A shared machine's speed drifts, so each build is set against a parse just before it and one just after.
    floors, costs = [bare_parse(root)], []
    for _ in range(3):
        costs.append(measure([GRAPHMIND, "--warm", "off", "index", "--rebuild"], root))
        floors.append(bare_parse(root))
    runs = sorted(zip(costs, map(mean, pairwise(floors)), strict=True), key=lambda run: run[0].cpu / run[1])
    cost, floor = runs[1]
    report("three builds, each over its parse", ", ".join(f"{each.cpu / parse:.1f}" for each, parse in runs))
    both = floor + bare_parse(root, "javascript", "*.js")
    report("bare parse", f"{floor:.1f} s CPU for Python, {both:.1f} s with JavaScript")
    report(
        "full index",
        f"{cost.cpu:.1f} s CPU ({cost.cpu / floor:.1f} x and {cost.cpu / both:.1f} x), {cost.wall:.1f} s wall",
    )
    report(
        "memory over all processes, and disk",
        f"{cost.megabytes:.0f} MB, {(root / '.graphmind/index.duckdb').stat().st_size / 1e6:.0f} MB",
    )
    _edit(root)
    done = json.loads(printed([GRAPHMIND, "--warm", "off", "index", "--json"], root))
    report("an edit inside one function", f"{done['parsed']} file parsed, {done['resolved']} resolved")
    if rg := peers.ripgrep():
        report("ripgrep's scan", f"{seconds([[rg, '-n', 'get_object_or_404', '.']] * 9, root) * 1000:.0f} ms")


def _edit(root: Path) -> None:
    """Add a call inside a function's body."""
    path = root / _EDITED
    path.write_text(path.read_text().replace(_ANCHOR, _ANCHOR + "    resolve_url(klass)\n", 1))


def _after_edits(root: Path, ask: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        _edit(root)
        started = time.perf_counter()
        ask()
        times.append(time.perf_counter() - started)
    return median(times)


def queries(root: Path) -> None:
    names = sample_names(root, 300)
    cold = seconds([[GRAPHMIND, "--warm", "off", "callers", name] for name in names[:9]], root)
    report("cold CLI callers", f"{cold * 1000:.0f} ms")

    printed([GRAPHMIND, "warm", "start"], root)
    warm, counts = [GRAPHMIND, "--warm", "required"], []
    try:
        ours = {each: seconds([[*warm, each, name] for name in names[:41]], root) for each in ("callers", "seek")}
        fresh = _after_edits(
            root, lambda: counts.append(json.loads(printed([*warm, "callers", "resolve_url", "--json"], root))["total"])
        )
    finally:
        printed([GRAPHMIND, "warm", "stop"], root)
    if counts != list(range(counts[0], counts[0] + 5)):
        raise RuntimeError(f"a stale answer: {counts}")

    others, sync = {}, None
    if rg := peers.ripgrep():
        others["ripgrep"] = seconds([[rg, "-n", name, "."] for name in names[:41]], root)
    if codegraph := peers.codegraph():
        others["codegraph"], sync = _codegraph(codegraph, names)
    for name, taken in ours.items():
        ratios = "".join(
            f", {time_ / taken:.1f} x faster than {peer} ({time_ * 1000:.0f} ms)" for peer, time_ in others.items()
        )
        report(f"warm CLI {name}", f"{taken * 1000:.0f} ms{ratios}")
    ratio = f", {sync / fresh:.1f} x faster than codegraph's sync ({sync:.1f} s)" if sync else ""
    report("from a save to a fresh answer", f"{fresh * 1000:.0f} ms{ratio}")
    _in_server(root, names)


def _codegraph(program: str, names: list[str]) -> tuple[float, float]:
    with copy_of(django()) as root:
        environment = peers.codegraph_environment(root.parent)
        cost = measure([program, "init", "-y"], root, env=environment)
        sizes = f"{cost.megabytes:.0f} MB memory, {megabytes_in(root / '.codegraph'):.0f} MB disk"
        report("codegraph's full index", f"{cost.cpu:.1f} s CPU, {cost.wall:.1f} s wall, {sizes}")
        query = seconds([[program, "callers", name] for name in names[:15]], root, env=environment)
        return query, _after_edits(root, lambda: printed([program, "sync"], root, env=environment))


def _in_server(root: Path, names: list[str]) -> None:
    """Round trips to `serve`. No name is asked twice."""
    with subprocess.Popen([GRAPHMIND, "serve"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        for start, (method, key) in enumerate((("def", "name"), ("callers", "name"), ("seek", "pattern"))):
            times = []
            for name in names[start::3]:
                started = time.perf_counter()
                server.stdin.write(json.dumps({"method": method, "params": {key: name}}).encode() + b"\n")
                server.stdin.flush()
                answer = server.stdout.readline()
                times.append((time.perf_counter() - started) * 1000)
                if "result" not in json.loads(answer):
                    raise RuntimeError(answer)
            report(
                f"in a server, {method}", f"{median(times):.1f} ms median, {quantiles(times, n=10)[-1]:.1f} ms at 90%"
            )
