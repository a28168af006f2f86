"""Export, import and restore at 10,000 and 100,000 records, and what the running snapshot adds to a write."""

from __future__ import annotations

import os
import random
import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.common import GRAPHMIND, Cost, django, measure, report
from graphmind import Workspace
from graphmind.index.manager import IndexManager
from graphmind.memory.records import CHUNK, FACT, Link
from graphmind.memory.store import RecordStore

SIZES = (10_000, 100_000)


def fill(root: Path, count: int) -> None:
    """Notes of 40 words. Half are anchored to one of Django's definitions, and a tenth have a link."""
    shutil.copytree(django() / "django/forms", root / "forms", ignore=shutil.ignore_patterns("templates", "jinja2"))
    chance, words = random.Random(0), (root / "forms/models.py").read_text("utf-8").split()
    with Workspace(root) as workspace:
        names = workspace.sql("SELECT file, line FROM symbols WHERE kind = 'method' LIMIT 100", all=True)["rows"]
        chunks = [{"text": "A note.", "symbols": [f"{name['file']}:{name['line']}"]} for name in names]
        workspace.call("memory.add_batch", chunks=chunks)
    store = RecordStore(IndexManager(root))
    real = list(store.refresh().records.values())
    with store.transaction("default", "bench") as transaction:
        for number in range(count - len(real)):
            kind, status, fields = (FACT, "confirmed", {"importance": 5}) if number % 5 == 0 else (CHUNK, "final", {})
            transaction.create(
                "add",
                kind,
                status,
                text=" ".join(chance.choices(words, k=40)),
                type="note",
                tags=(f"area:{number % 50}",),
                fields=fields,
                anchors=chance.choice(real).anchors * (number % 2),
                links=(Link(chance.choice(real).id, "RELATED_TO", transaction.now),) * (number % 10 == 0),
            )
    store.close()


def costs(folder: Path, count: int) -> dict[str, Cost]:
    first, second, file = folder / f"first{count}", folder / f"second{count}", str(folder / f"{count}.jsonl")
    second.mkdir()
    fill(first, count)

    def run(root: Path, *words: str) -> Cost:
        return measure([GRAPHMIND, "-C", str(root), "--warm", "off", "memory", *words], root)

    found = {"export": run(first, "export", file), "import": run(second, "import", file)}
    found["import again"] = run(second, "import", file)
    found["export over it"] = run(first, "export", file)
    shutil.rmtree(second / ".graphmind")
    found["restore"] = run(second, "restore")
    run(second, "export", f"{file}.again")
    assert Path(file).read_bytes() == Path(f"{file}.again").read_bytes()
    print(f"{count:,} records, {os.path.getsize(file) / 1e6:.0f} MB of text")
    for name, cost in found.items():
        report(name, f"{cost.wall:.1f} s, {cost.cpu:.1f} CPU s, {cost.megabytes:.0f} MB")
    return found


def adds(folder: Path) -> None:
    """In turn, so that both meet the same load."""
    times: dict[str, list[float]] = {"on": [], "off": []}
    for setting in times:
        (folder / setting).mkdir()
    with Workspace(folder / "on") as backed, Workspace(folder / "off") as bare:
        for number in range(100):
            for setting, workspace in (("on", backed), ("off", bare)):
                os.environ["GRAPHMIND_BACKUPS"], started = setting, time.perf_counter()
                workspace.memory_add(f"Note {number}.")
                times[setting].append(time.perf_counter() - started)
    with_, without = (1000 * median(durations) for durations in times.values())
    report("an add, with and without backups", f"{with_:.1f} ms, {without:.1f} ms")


def transfer(_: Path) -> None:
    with TemporaryDirectory() as name:
        small, *_, large = (costs(Path(name), count) for count in SIZES)
        print(f"Growth for {SIZES[-1] / SIZES[0]:g} times the records")
        for job in small:
            report(job, f"{large[job].cpu / small[job].cpu:.1f} times the CPU")
        adds(Path(name))
