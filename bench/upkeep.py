"""How the cost of upkeep grows from 10,000 notes to 100,000."""

from __future__ import annotations

import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.common import GRAPHMIND, measure, report
from graphmind import Workspace

SIZES = (10_000, 100_000)
COMMANDS = (
    ["stats"],  # The floor: it only loads the memory.
    ["audit"],
    ["cleanup-plan"],
    ["consolidate"],
    ["purge", "--older-than=0", "--limit=10000", "--apply", "--archive=archive.json"],
    ["maintenance"],
)


def notes(count: int) -> list[str]:
    """One in ten repeats another with a word left out. A small vocabulary and no numbers make it a hard case."""
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdfgklmnprtvz", k=6)) for _ in range(2000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    texts = [chance.choices(words, weights, k=chance.randint(10, 25)) for _ in range(count * 9 // 10)]
    repeats = [text[:4] + text[5:] for text in texts[: count // 10]]
    # Only in English text does a missing word count as a repeat.
    return ["The " + " ".join(text) for text in (*texts, *repeats)]


def upkeep(_: Path) -> None:
    for size in SIZES:
        with TemporaryDirectory() as folder:
            root, texts = Path(folder, "project"), notes(size)
            root.mkdir()
            with Workspace(root) as workspace:
                for start in range(0, size, 10_000):
                    workspace.call(
                        "memory.add_batch", chunks=[{"text": text} for text in texts[start : start + 10_000]]
                    )
            print(f"{size:,} notes")
            floor = 0.0
            for words in COMMANDS:
                cost = measure([GRAPHMIND, "-C", str(root), "--warm", "off", "memory", *words, "--json"], root)
                floor, lessons = floor or cost.cpu, json.loads(cost.output).get("lesson_count")
                found = f", {lessons:,} of {size // 10:,} planted pairs" if lessons is not None else ""
                report(
                    words[0], f"{cost.cpu:.1f} CPU s ({cost.cpu / floor:.1f}x stats), {cost.megabytes:.0f} MB{found}"
                )
