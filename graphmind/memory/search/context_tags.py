"""Reads the `ctx:` tags that the memory tool memd defines, and uses them to score how well a note suits a task.

The tags are `ctx:doc`, and `ctx:NAME:VALUE` where the name is `tier`, `subsystem`, `file`, `trigger` or `agent`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from graphmind.memory.records import Record

# Every note starts with the base score, and gains a bonus for each thing that ties it to the task. A trigger is a glob
# for the files to which the note applies. The author chose it, so it weighs most. A word that the note shares with the
# task may be chance, so it weighs least.
_BASE_SCORE = 0.1
_TRIGGER_BONUS, _FILE_BONUS, _SUBSYSTEM_BONUS, _HOT_BONUS, _WORD_BONUS = 0.6, 0.2, 0.15, 0.05, 0.03

_NON_PROSE_TYPES = ("code", "trace", "message", "other")
_WORDS = re.compile(r"[^\W_]{3,}")


class TaskScore(NamedTuple):
    score: float
    reasons: list[str]
    triggers: list[str]


def tag_values(record: Record, name: str) -> list[str]:
    """Return the values of a record's `ctx:NAME:VALUE` tags with this name."""
    prefix = f"ctx:{name}:"
    suffixes = [tag[len(prefix) :].strip() for tag in record.tags if tag.lower().startswith(prefix)]
    return list(filter(None, suffixes))


def has_context_tags(record: Record) -> bool:
    return any(tag.lower().startswith("ctx:") for tag in record.tags)


def is_hot(record: Record) -> bool:
    """Return whether a note is tagged `ctx:tier:hot`, which marks it as especially important."""
    return "hot" in map(str.lower, tag_values(record, "tier"))


def can_be_context(record: Record) -> bool:
    """Return whether a record can be offered as context for a task.

    Prose always can. Code, traces and the like need a `ctx:doc`, `ctx:tier` or `ctx:subsystem` tag.
    """
    has_tag = "ctx:doc" in map(str.lower, record.tags) or tag_values(record, "tier") or tag_values(record, "subsystem")
    return record.type not in _NON_PROSE_TYPES or bool(has_tag)


def group_by_tag(records: Iterable[Record], name: str) -> dict[str, list[Record]]:
    """Group records by the values of one tag. Values that differ only in letter case form one group."""
    spellings: dict[str, str] = {}
    groups: dict[str, list[Record]] = {}
    for record in records:
        for key in dict.fromkeys(spellings.setdefault(value.casefold(), value) for value in tag_values(record, name)):
            groups.setdefault(key, []).append(record)
    return groups


def files_of(records: Iterable[Record]) -> set[str]:
    paths = (
        path
        for record in records
        for path in (*tag_values(record, "file"), record.fields.get("source", {}).get("path"))
    )
    return {_with_forward_slashes(path) for path in paths if path}


def _with_forward_slashes(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")


def score_for_task(
    record: Record, task: str, changed: Sequence[str], paths: Collection[str] = (), subsystems: Sequence[str] = ()
) -> TaskScore:
    """Score how well a note suits a task. `task` is the task's description, and `changed` lists its files.

    `paths` and `subsystems` are further files and subsystems of the note, besides those in its tags.
    """
    from graphmind.retrieval.tokenize import STOP_WORDS

    task = task.casefold()
    note_words = set(_WORDS.findall(record.text.casefold())) - STOP_WORDS
    shared_words = [word for word in dict.fromkeys(_WORDS.findall(task)) if word in note_words]
    mentioned = [
        name for name in tag_values(record, "subsystem") if re.search(rf"(?<!\w){re.escape(name.casefold())}", task)
    ]
    subsystems = [*subsystems, *mentioned]
    triggers = [glob for glob in tag_values(record, "trigger") if any(_matches(path, glob) for path in changed)]
    note_paths = {*files_of([record]), *paths}
    files = [path for path in changed if path in note_paths]

    reasons = [f"trigger {glob}" for glob in triggers]
    reasons += [f"file {path}" for path in files]
    reasons += [f"subsystem {name}" for name in subsystems]
    score = _BASE_SCORE + _WORD_BONUS * len(shared_words)
    if shared_words:
        reasons.append(f"words {', '.join(shared_words[:8])}")
    if is_hot(record):
        reasons.append("hot")
        score += _HOT_BONUS
    score += _SUBSYSTEM_BONUS * len(subsystems)
    return TaskScore(score + _TRIGGER_BONUS * len(triggers) + _FILE_BONUS * len(files), reasons, triggers)


def _matches(path: str, glob: str) -> bool:
    """Return whether a path matches a glob.

    `*` also matches slashes, and `**/` may match nothing. A glob without a slash is also tried on the file's name.
    """
    glob = _with_forward_slashes(glob)
    patterns = [glob, glob.replace("**/", ""), f"{glob.rstrip('/')}/*"]
    if "/" not in glob:
        patterns.append(f"*/{glob}")
    return any(fnmatchcase(path, pattern) for pattern in patterns)
