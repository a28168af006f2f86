"""How often each file has changed, from git's history."""

from __future__ import annotations

import os
import posixpath
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from graphmind.git.run import GitError, commit_id, git, is_shallow
from graphmind.index.repositories import git_folders

MAX_COMMITS = 1000
# A commit that touches more files than this reformats, moves or imports them, which says nothing about any one.
SWEEPING = 50

_SECONDS = 10


class Churn(NamedTuple):
    commits: dict[str, int]  # By the path that a file has now.
    basis: str  # What was counted, or why nothing was.


class History:
    """Reads the log again only when it has changed."""

    def __init__(self, _: object) -> None:
        self._latest: dict[Path, tuple[object, Churn]] = {}

    def churn(self, root: Path, repository: str = "") -> Churn:
        """In a folder of clones, each has its own history."""
        parts = {folder: self._of(root / folder) for folder in git_folders(root, repository)}
        commits = {
            posixpath.join(folder, path): count for folder, it in parts.items() for path, count in it.commits.items()
        }
        if len(parts) == 1:
            return Churn(commits, parts.popitem()[1].basis)
        changed = sum(bool(it.commits) for it in parts.values())
        return Churn(
            commits, f"churn from {changed} of {len(parts)} repositories" if changed else "no churn in any repository"
        )

    def _of(self, root: Path) -> Churn:
        try:
            shallow = is_shallow(root)
            if (head := commit_id(root, "HEAD")) is None:
                return Churn({}, "no churn: there is no commit yet")
            # A shallow clone can be deepened under the same head, and its log is short.
            if shallow or root not in self._latest or self._latest[root][0] != head:
                self._latest[root] = None if shallow else head, _read(root, head, shallow=shallow)
        except GitError as error:
            return Churn({}, f"no churn: {error}")
        return self._latest[root][1]


def _read(root: Path, head: str, *, shallow: bool) -> Churn:
    # Only exact renames can be found without the files' contents, which a partial clone does not have.
    options = ("-z", "--format=%x01", "--name-status", "--find-renames=100%", "--no-merges", "--topo-order")
    output = git(root, "log", *options, "--relative", f"--max-count={MAX_COMMITS}", head, "--", ".", seconds=_SECONDS)
    commits: list[list[tuple[str, str, str]]] = []
    words = iter(os.fsdecode(output).split("\0"))
    for word in words:
        if (status := word.strip()[:1]) == "\x01":
            commits.append([])
        elif status:
            old = next(words)
            commits[-1].append((status, old, next(words) if status in "RC" else old))

    counts: Counter[str] = Counter()
    now_at: dict[str, str] = {}
    for changes in commits:
        # To add a file is not to change it, and a shallow clone's first commit seems to add them all.
        if len(changes) <= SWEEPING:
            counts.update(now_at.get(new, new) for status, _, new in changes if status == "M")
        now_at |= {old: now_at.get(new, new) for status, old, new in changes if status == "R"}
    span = f"{'the last ' * (len(commits) == MAX_COMMITS)}{len(commits):,} commit{'s' * (len(commits) != 1)}"
    span += " of a shallow clone; `git fetch --unshallow` gets the rest" * (shallow and len(commits) < MAX_COMMITS)
    return Churn(dict(counts), f"churn from {span}" if counts else f"no churn: no file was changed in {span}")
