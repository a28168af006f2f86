"""graphmind, codegraph, codesearch, ripgrep and a bare parse on Django, in one run."""

from __future__ import annotations

import json
import random
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import mean, median

from bench import peers
from bench.common import GRAPHMIND, Cost, bare_parse, copy_of, django, measure, megabytes_in, printed, report, seconds
from bench.peers import OURS, Tool

ROUNDS = 3
OTHER_BRANCH = "5.2.5"

_NAMES = """
SELECT DISTINCT name FROM symbols
WHERE kind IN ('function', 'method', 'class') AND file LIKE 'django/%.py' AND length(name) >= 8 ORDER BY name
"""
_EDITED, _ANCHOR = "django/shortcuts.py", "    queryset = _get_queryset(klass)\n"
_WARM = [GRAPHMIND, "--warm", "required"]

Figures = dict[str, dict[str, float]]
"""By measure, and then by tool."""


def sample_names(root: Path, count: int) -> list[str]:
    rows = json.loads(printed([GRAPHMIND, "sql", _NAMES, "--all", "--json"], root))["rows"]
    return random.Random(0).sample([row["name"] for row in rows], count)


def _git(root: Path, *words: str) -> str:
    settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    return subprocess.run(["git", *settings, *words], cwd=root, check=True, capture_output=True, text=True).stdout


@contextmanager
def _repository() -> Iterator[Path]:
    """Django 5.2 on `main`, and a later patch release on `other`."""
    with copy_of(django()) as root:
        _git(root, "init", "-qb", "main")
        (root / ".git/info/exclude").write_text(".codegraph\n.csearch*\n")
        for branch, tree in (("other", django(OTHER_BRANCH)), ("main", root)):
            _git(root, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
            _git(root, f"--work-tree={tree}", "add", "-A")
            _git(root, "commit", "-qm", branch)
        yield root


def _build(tool: Tool, root: Path) -> Cost:
    assert tool.build
    state = root / tool.state
    shutil.rmtree(state) if state.is_dir() else state.unlink(missing_ok=True)
    return measure(tool.build, root, env=tool.env(root), stderr=subprocess.DEVNULL)


def _builds(roots: dict[Tool, Path], figures: Figures) -> None:
    """The tools take turns, and ours stands between two parses, since a shared machine's speed drifts."""
    costs: dict[Tool, list[Cost]] = {tool: [] for tool in roots if tool.build}
    floors, ratios = [], []
    for _ in range(ROUNDS):
        for tool in costs:
            floors += [bare_parse(roots[tool])] * (tool is OURS)
            costs[tool].append(_build(tool, roots[tool]))
            if tool is OURS:
                floors.append(bare_parse(roots[tool]))
                ratios.append(costs[tool][-1].cpu / mean(floors[-2:]))
    for tool, samples in costs.items():
        for name, figure in (("full index, s", "wall"), ("its CPU, s", "cpu"), ("its peak memory, MB", "megabytes")):
            figures.setdefault(name, {})[tool.name] = median(getattr(sample, figure) for sample in samples)
        figures.setdefault("disk, MB", {})[tool.name] = megabytes_in(roots[tool] / tool.state)
    report("bare parse", f"{median(floors):.1f} s CPU")
    report("each build's CPU over its parse", ", ".join(f"{ratio:.1f}" for ratio in sorted(ratios)))


def _after(changes: list[Callable[[], object]], catch_up: Callable[[], object]) -> float:
    times = []
    for change in changes:
        change()
        started = time.perf_counter()
        catch_up()
        times.append(time.perf_counter() - started)
    return median(times)


def _changes(root: Path, catch_up: Callable[[], object]) -> tuple[float, float]:
    """Seconds after a call is added to a function's body, and after a switch of branch."""

    def edit() -> None:
        path = root / _EDITED
        path.write_text(path.read_text().replace(_ANCHOR, _ANCHOR + "    resolve_url(klass)\n", 1))

    switches = [lambda branch=branch: _git(root, "checkout", "-qf", branch) for branch in ("other", "main") * 2]
    return _after([edit] * 5, catch_up), _after(switches, catch_up)


def _cold(tool: Tool, root: Path, names: list[str], figures: Figures) -> None:
    taken = seconds([tool.ask(name) for name in names[:15]], root, env=tool.env(root))
    figures.setdefault("cold query, ms", {})[tool.name] = taken * 1000
    if update := tool.update:
        edit, switch = _changes(root, lambda: printed(update, root, env=tool.env(root)))
        figures.setdefault("one edit, cold, s", {})[tool.name] = edit
        figures.setdefault("branch switch, cold, s", {})[tool.name] = switch


def _warm(root: Path, names: list[str], figures: Figures) -> None:
    """With the worker. The others have no such thing for their command lines, so their cold times stand beside ours."""
    counts = []

    def ask() -> None:
        counts.append(json.loads(printed([*_WARM, "callers", "resolve_url", "--json"], root))["total"])

    printed([GRAPHMIND, "warm", "start"], root)
    try:
        for command_name in ("callers", "seek"):
            taken = seconds([[*_WARM, command_name, name] for name in names[:41]], root)
            figures[f"warm {command_name}, ms"] = {**figures["cold query, ms"], OURS.name: taken * 1000}
        for name, taken in zip(("one edit", "branch switch"), _changes(root, ask), strict=True):
            figures[f"{name} to an answer, warm, s"] = {**figures[f"{name}, cold, s"], OURS.name: taken}
    finally:
        printed([GRAPHMIND, "warm", "stop"], root)
    if any(later != earlier + 1 for earlier, later in pairwise(counts[:5])):
        raise RuntimeError(f"a stale answer: {counts}")


def _in_servers(roots: dict[Tool, Path], names: list[str], figures: Figures) -> None:
    """Round trips over stdio. No name is asked twice."""
    with peers.server([GRAPHMIND, "serve"], roots[OURS]) as ask:
        for start, (method, key) in enumerate((("def", "name"), ("callers", "name"), ("seek", "pattern"))):
            times = [ask({"method": method, "params": {key: name}})[1] for name in names[start::3]]
            figures[f"{method} in a server, ms"] = {OURS.name: median(times) * 1000}
    for tool, root in roots.items():
        if tool.name == "codegraph":
            with peers.server([tool.ask("")[0], "serve", "--mcp"], root, env=tool.env(root)) as ask:
                hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "bench"}}
                ask({"jsonrpc": "2.0", "method": "initialize", "params": hello})
                calls = [{"name": "codegraph_callers", "arguments": {"symbol": name}} for name in names[1::3]]
                times = [ask({"jsonrpc": "2.0", "method": "tools/call", "params": call})[1] for call in calls]
            figures["callers in a server, ms"][tool.name] = median(times) * 1000


def compare(_: Path) -> None:
    figures: Figures = {}
    with ExitStack() as stack:
        roots = {tool: stack.enter_context(_repository()) for tool in peers.installed()}
        changed = _git(roots[OURS], "diff", "--name-only", "main", "other").split("\n")[:-1]
        report(
            "a branch switch changes",
            f"{len(changed)} files, {sum(changed_path.endswith('.py') for changed_path in changed)} in Python",
        )
        _builds(roots, figures)
        names = sample_names(roots[OURS], 300)
        _in_servers(roots, names, figures)
        for tool, root in roots.items():
            _cold(tool, root, names, figures)
        _warm(roots[OURS], names, figures)
    report("", "".join(f"{tool.name:>20}" for tool in roots) + "   (times graphmind's)")
    for name, row in figures.items():
        cells = [_cell(row, tool.name) for tool in roots]
        report(name, "".join(f"{cell:>20}" for cell in cells))


def _cell(row: dict[str, float], tool_name: str) -> str:
    """Format one tool's figure. Another tool's figure is followed by its ratio to graphmind's."""
    if tool_name not in row:
        return ""
    figure = f"{row[tool_name]:,.2f}"
    return figure if tool_name == OURS.name else f"{figure} ({row[tool_name] / row[OURS.name]:.2f})"
