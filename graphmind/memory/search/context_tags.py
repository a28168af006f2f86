"""memd's `ctx:` tags: `ctx:doc`, and `ctx:NAME:VALUE` for a tier, subsystem, file, trigger or agent."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from graphmind.memory.records import Record

# What a note that names an agent scores: by itself, and for each thing that ties it to the task.
_BASE, _WORD, _HOT, _SUBSYSTEM, _TRIGGER, _FILE = 0.1, 0.03, 0.05, 0.15, 0.6, 0.2

_NOT_PROSE = ("code", "trace", "message", "other")
_WORDS = re.compile(r"[^\W_]{3,}")


class Fit(NamedTuple):
    score: float
    reasons: list[str]
    triggers: list[str]


def values(record: Record, name: str) -> list[str]:
    start = f"ctx:{name}:"
    return [value for tag in record.tags if tag.lower().startswith(start) and (value := tag[len(start) :].strip())]


def has_any(record: Record) -> bool:
    return any(tag.lower().startswith("ctx:") for tag in record.tags)


def is_hot(record: Record) -> bool:
    return "hot" in map(str.lower, values(record, "tier"))


def is_context(record: Record) -> bool:
    """Prose is, and anything else only if its tags say so."""
    marked = "ctx:doc" in map(str.lower, record.tags) or values(record, "tier") or values(record, "subsystem")
    return record.type not in _NOT_PROSE or bool(marked)


def grouped(records: Iterable[Record], name: str) -> dict[str, list[Record]]:
    """By the values of one tag. Those that differ only in letter case are one, under the first spelling met."""
    spellings: dict[str, str] = {}
    groups: dict[str, list[Record]] = {}
    for record in records:
        for key in dict.fromkeys(spellings.setdefault(it.casefold(), it) for it in values(record, name)):
            groups.setdefault(key, []).append(record)
    return groups


def files_of(records: Iterable[Record]) -> set[str]:
    paths = (path for it in records for path in (*values(it, "file"), it.fields.get("source", {}).get("path")))
    return {_slashed(path) for path in paths if path}


def _slashed(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")


def fit(
    record: Record, task: str, changed: Sequence[str], paths: Collection[str] = (), subsystems: Sequence[str] = ()
) -> Fit:
    """How well a note suits a task. `paths` and `subsystems` are what is known of it besides its tags."""
    from graphmind.retrieval.tokenize import FILLERS

    task, said = task.casefold(), set(_WORDS.findall(record.text.casefold()))
    words = [it for it in dict.fromkeys(_WORDS.findall(task)) if it in said and it not in FILLERS]
    named = [
        *subsystems,
        *(it for it in values(record, "subsystem") if re.search(rf"(?<!\w){re.escape(it.casefold())}", task)),
    ]
    triggers = [glob for glob in values(record, "trigger") if any(_matches(path, glob) for path in changed)]
    own = {*files_of([record]), *paths}
    files = [path for path in changed if path in own]
    reasons = (
        [f"trigger {it}" for it in triggers] + [f"file {it}" for it in files] + [f"subsystem {it}" for it in named]
    )
    reasons += [f"words {', '.join(words[:8])}"] * bool(words) + ["hot"] * is_hot(record)
    score = _BASE + _WORD * len(words) + _HOT * is_hot(record) + _SUBSYSTEM * len(named)
    return Fit(score + _TRIGGER * len(triggers) + _FILE * len(files), reasons, triggers)


def _matches(path: str, glob: str) -> bool:
    """`*` crosses folders, `**/` may stand for none, and a glob without a folder is about the file's name."""
    glob = _slashed(glob)
    globs = (glob, glob.replace("**/", ""), f"{glob.rstrip('/')}/*", *[f"*/{glob}"] * ("/" not in glob))
    return any(fnmatchcase(path, it) for it in globs)
