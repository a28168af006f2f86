"""Adding and searching notes in a warm session, with 10,000 and with 100,000 of them."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import duckdb

from bench.common import report
from bench.side_by_side import sample_names
from graphmind import Workspace


def _milliseconds(actions: list[Callable[[], object]]) -> float:
    times = []
    for action in actions:
        started = time.perf_counter()
        action()
        times.append((time.perf_counter() - started) * 1000)
    return median(times)


def _bare_write(folder: Path) -> float:
    """The floor: attach an all but empty DuckDB file, insert a row and detach."""
    with duckdb.connect() as connection:
        attach = f"ATTACH '{folder / 'floor.duckdb'}' AS floor; CREATE TABLE IF NOT EXISTS floor.t (x VARCHAR)"
        return _milliseconds(
            [lambda: connection.execute(f"{attach}; INSERT INTO floor.t VALUES ('x'); DETACH floor")] * 31
        )


def scale(root: Path) -> None:
    """Notes are pairs of sentences from Django's documentation."""
    prose = " ".join(" ".join(path.read_text("utf-8").split()) for path in sorted((root / "docs").rglob("*.txt")))
    sentences, chance, names = re.findall(r"[A-Z][a-z ,]{40,200}\.", prose), random.Random(0), sample_names(root, 200)

    def note() -> str:
        return " ".join(chance.sample(sentences, 2))

    def question() -> str:
        return " ".join(chance.choice(sentences).split()[:6])

    with Workspace(root, watch=True) as workspace:
        unique = [name for name in names if workspace.find_definition(name)["total"] == 1]
        for size in (10_000, 100_000):
            while missing := min(size - workspace.memory_stats()["total_chunks"], 10_000):
                workspace.call("memory.add_batch", chunks=[{"text": note()} for _ in range(missing)])
            floor = _bare_write(root.parent)
            add = _milliseconds([lambda: workspace.memory_add(note())] * 51)
            anchored = _milliseconds([lambda: workspace.memory_add(note(), symbols=[unique.pop()])] * 31)
            search = _milliseconds([lambda: workspace.memory_search(question())] * 51)
            report(f"{size:,} records: add", f"{add:.0f} ms, {add / floor:.1f} x a bare DuckDB write ({floor:.0f} ms)")
            report(f"{size:,} records: add with an anchor", f"{anchored:.0f} ms")
            report(f"{size:,} records: search", f"{search:.0f} ms")
