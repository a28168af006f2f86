"""Counts how often each file has changed (its churn), from git's history."""

from __future__ import annotations

import os
import posixpath
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from graphmind.git.run import GitError, commit_id, git, is_shallow
from graphmind.index.repositories import git_folders
from graphmind.render.budget import pluralize

# Older commits say little about what changes now, and make the log slow to read.
MAX_COMMITS = 1000
# A commit that touches more files than this is a bulk reformat, move or import. It says nothing about any one file, so
# it is not counted.
MAX_FILES_IN_COMMIT = 50

_TIMEOUT_SECONDS = 10


class Churn(NamedTuple):
    commits: dict[str, int]  # Maps each file's current path to the number of commits that changed it.
    explanation: str  # Tells the user what was counted, or why nothing was.


class _Change(NamedTuple):
    status: str  # git's letter for the change, such as `M` for modified or `R` for renamed.
    old_path: str
    new_path: str


class ChurnCache:
    """Caches the churn of each repository until its HEAD moves."""

    def __init__(self, _: object) -> None:
        self._cache: dict[Path, tuple[object, Churn]] = {}

    def churn(self, root: Path, repository: str = "") -> Churn:
        """Returns the churn of the workspace, or of one repository in it.

        If the workspace holds several repositories, their counts are combined.
        """
        by_folder = {folder: self._repository_churn(root / folder) for folder in git_folders(root, repository)}
        commits: dict[str, int] = {}
        for folder, churn in by_folder.items():
            commits |= {posixpath.join(folder, path): count for path, count in churn.commits.items()}
        if len(by_folder) == 1:
            return Churn(commits, by_folder.popitem()[1].explanation)
        if with_churn := sum(bool(churn.commits) for churn in by_folder.values()):
            return Churn(commits, f"churn from {with_churn} of {len(by_folder)} repositories")
        return Churn(commits, "no churn in any repository")

    def _repository_churn(self, root: Path) -> Churn:
        try:
            shallow = is_shallow(root)
            if (head := commit_id(root, "HEAD")) is None:
                return Churn({}, "no churn: there is no commit yet")
            # A shallow clone is always read again: it can be deepened under the same HEAD, and its log is short.
            if shallow or root not in self._cache or self._cache[root][0] != head:
                self._cache[root] = None if shallow else head, _count_changes(_read_log(root, head), shallow=shallow)
        except GitError as error:
            return Churn({}, f"no churn: {error}")
        return self._cache[root][1]


def _read_log(root: Path, head: str) -> list[list[_Change]]:
    """Returns the changes of each recent commit, the newest first."""
    # Only exact renames are detected. Detecting other renames needs the files' contents, which a partial clone lacks.
    options = ["-z", "--format=%x01", "--name-status", "--find-renames=100%", "--no-merges", "--topo-order"]
    options += ["--relative", f"--max-count={MAX_COMMITS}"]
    output = git(root, "log", *options, head, "--", ".", seconds=_TIMEOUT_SECONDS)
    commits: list[list[_Change]] = []
    fields = iter(os.fsdecode(output).split("\0"))
    for field in fields:
        status = field.strip()[:1]
        if status == "\x01":
            commits.append([])
        elif status:
            old_path = next(fields)
            commits[-1].append(_Change(status, old_path, next(fields) if status in "RC" else old_path))
    return commits


def _count_changes(commits: list[list[_Change]], *, shallow: bool) -> Churn:
    counts: Counter[str] = Counter()
    current_paths: dict[str, str] = {}
    for changes in commits:
        # Only modifications count. Additions do not, because a shallow clone's first commit seems to add every file.
        if len(changes) <= MAX_FILES_IN_COMMIT:
            counts.update(current_paths.get(new, new) for status, _, new in changes if status == "M")
        current_paths |= {old: current_paths.get(new, new) for status, old, new in changes if status == "R"}
    span = pluralize(len(commits), "commit")
    if len(commits) == MAX_COMMITS:
        span = f"the last {span}"
    elif shallow:
        span += " of a shallow clone; `git fetch --unshallow` gets the rest"
    return Churn(dict(counts), f"churn from {span}" if counts else f"no churn: no file was changed in {span}")
