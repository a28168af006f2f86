"""Large workspaces: Linux, and ten copies of Django."""

from __future__ import annotations

import json
import os
import random
import shutil
import sys
import time
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from bench import peers
from bench.common import GRAPHMIND, Cost, bare_parse, django, measure, megabytes_in, printed, report
from bench.peers import OURS

COPIES = 10
# A word is rare if it is on no more lines than this.
RARE = 20

_FUNCTIONS = """
SELECT name FROM symbols WHERE kind = 'function' AND language = 'c' AND length(name) >= 8 AND id % 5000 = 0 ORDER BY id
"""
# In each file, the line after which a call is added.
_EDITS = {
    "kernel/fork.c": "\tint pidfd = -1, retval;\n",
    "fs/ext4/inode.c": "\tint ret = 0;\n",
    "net/ipv4/tcp.c": "\tstruct tcp_sock *tp = tcp_sk(sk);\n",
    "mm/slub.c": "\tvoid *object;\n",
    "drivers/net/ethernet/intel/e1000/e1000_main.c": "\tstruct e1000_hw *hw = &adapter->hw;\n",
}
_CALLED = "kernel_power_off"


def _index(root: Path) -> Cost:
    assert OURS.build
    return measure(OURS.build, root)


def copies(root: Path) -> None:
    """One copy is built three times before the many and three times after, since a shared machine's speed drifts."""

    def built(count: int) -> Cost:
        with TemporaryDirectory() as folder:
            for number in range(count):
                (shutil.copytree(django(), Path(folder, f"copy{number}")) / ".git").mkdir()
            os.sync()  # Or the copies would go to the disk during the build.
            return _index(Path(folder))

    ones = [built(1) for _ in range(3)]
    many = built(COPIES)
    ones += [built(1) for _ in range(3)]
    report("one copy", f"{', '.join(f'{item.wall:.1f}' for item in ones)} s, {ones[0].megabytes:.0f} MB")
    wall, cpu = many.wall / mean(item.wall for item in ones), many.cpu / mean(item.cpu for item in ones)
    report(f"{COPIES} copies", f"{many.wall:.0f} s ({wall:.1f} x, and {cpu:.1f} x in CPU), {many.megabytes:.0f} MB")


def linux(_: Path) -> None:
    """`GRAPHMIND_BENCH_LINUX` names an unpacked kernel. An index that is already there is used as it is."""
    root = Path(os.environ.get("GRAPHMIND_BENCH_LINUX") or sys.exit("set GRAPHMIND_BENCH_LINUX to a kernel's folder"))
    if not (root / ".graphmind/index.duckdb").exists():
        cost, floor = _index(root), bare_parse(root, "c", "*.[ch]", rounds=1)
        report("bare parse", f"{floor:.0f} s CPU")
        report("full index", f"{cost.cpu:.0f} s CPU ({cost.cpu / floor:.1f} x), {cost.wall:.0f} s wall")
        report("peak memory, and disk", f"{cost.megabytes:,.0f} MB, {megabytes_in(root / '.graphmind'):,.0f} MB")
    names = [
        row["name"] for row in json.loads(printed([GRAPHMIND, "sql", _FUNCTIONS, "--all", "--json"], root))["rows"]
    ]
    random.Random(0).shuffle(names)
    with peers.server([GRAPHMIND, "serve"], root) as ask:
        ask({"method": "seek", "params": {"pattern": _CALLED}})
        ours, theirs, same = [], [], 0
        for name in names:
            result, taken = ask({"method": "seek", "params": {"pattern": name, "all": True}})
            if result["total"] <= RARE and len(ours) < 21:
                started = time.perf_counter()
                lines = printed(["rg", "-n", name, "."], root).splitlines()
                ours, theirs = [*ours, taken], [*theirs, time.perf_counter() - started]
                expected = sorted((path[2:], int(line)) for path, line, _ in (line.split(":", 2) for line in lines))
                same += sorted((node["path"], node["match_line"]) for node in result["nodes"]) == expected
        faster = f"{median(theirs) / median(ours):.0f} x faster than ripgrep ({median(theirs) * 1000:.0f} ms)"
        report("rare-word seek in a server", f"{median(ours) * 1000:.0f} ms, {faster}")
        report("with ripgrep's lines", f"{same} of {len(ours)}")
        for method in ("def", "callers"):
            times = [ask({"method": method, "params": {"name": name}})[1] for name in names[:21]]
            report(f"{method} in a server", f"{median(times) * 1000:.0f} ms")

        question, times = {"method": "callers", "params": {"name": _CALLED, "all": True}}, []
        before = ask(question)[0]["total"]
        texts = {path: (root / path).read_text() for path in _EDITS}
        try:
            for count, (path, line) in enumerate(_EDITS.items(), 1):
                (root / path).write_text(texts[path].replace(line, f"{line}\t{_CALLED}();\n", 1))
                result, taken = ask(question)
                if result["total"] != before + count:
                    raise RuntimeError(f"a stale answer after an edit of {path}")
                times.append(taken)
        finally:
            for path, text in texts.items():
                (root / path).write_text(text)
        report("from a save to a fresh answer", f"{median(times):.2f} s, from {min(times):.2f} to {max(times):.2f}")
