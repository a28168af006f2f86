"""Learns from the kernel which files have changed.

inotify queues an event before the write that caused it returns. So emptying the queue is a barrier: no thread, no
marker file and no waiting. Where there is no inotify, each question sweeps the files instead, with the same result.
"""

from __future__ import annotations

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

from graphmind.index.repositories import MAX_DEPTH
from graphmind.index.walk import IGNORE_FILES


def watcher_for(root: Path) -> Watcher | None:
    if sys.platform == "linux" and os.environ.get("GRAPHMIND_WATCH", "").lower() not in ("0", "off", "false", "no"):
        with suppress(OSError):
            if not _is_remote(root):
                return Watcher(root)
    return None


class Watcher:
    def __init__(self, root: Path) -> None:
        from inotify_simple import INotify, flags

        self._root, self._flags, self._inotify = root, flags, INotify()
        changes = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
        moves = flags.MOVED_FROM | flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF
        self._mask = changes | moves | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK
        self._folders: dict[int, str] = {}
        self._exhausted = False
        self._rule_files = _outer_rule_files(root)
        self._rules = self._rule_stamps()

    def close(self) -> None:
        self._inotify.close()

    def watch(self, folders: set[str]) -> bool:
        """Follow exactly these folders. Return whether any is new, since a change in it may have been missed."""
        watched: dict[int, str] = {}
        for folder in () if self._exhausted else folders:
            try:
                watched[self._inotify.add_watch(os.path.join(self._root, folder), self._mask)] = folder
            except OSError as error:
                # The user's limit on watches has been reached.
                self._exhausted |= error.errno in (errno.ENOSPC, errno.ENOMEM)
        if self._exhausted:
            watched, self._folders = {}, self._folders | watched
        for descriptor in self._folders.keys() - watched.keys():
            with suppress(OSError):
                self._inotify.rm_watch(descriptor)
        added, self._folders = bool(watched.items() - self._folders.items()), watched
        self._follow_clones(folders)
        return added

    def _follow_clones(self, folders: set[str]) -> None:
        """Each clone in the workspace keeps rules in its `.git`, which is not watched."""
        marks = (os.path.join(self._root, it, ".git") for it in folders if it and it.count("/") < MAX_DEPTH)
        paths = sorted(f"{mark}/info/exclude" for mark in marks if os.access(mark, os.F_OK))
        # The stamps are left as they were, so that a new clone makes the next question walk once more.
        self._rule_files = [*_outer_rule_files(self._root), *paths]

    def changes(self) -> set[str] | None:
        """The paths touched since the last call, up to this moment. None if there may be others."""
        flags, rules = self._flags, self._rule_stamps()
        complete, self._rules = rules == self._rules and not self._exhausted, rules
        paths = set()
        for descriptor, mask, _, name in self._inotify.read(timeout=0):
            folder = self._folders.get(descriptor)
            new_rules = name in IGNORE_FILES or (name == ".git" and not mask & flags.ATTRIB)
            if new_rules or mask & (flags.Q_OVERFLOW | flags.UNMOUNT) or (folder is not None and not name):
                complete = False
            elif folder is not None and name != ".graphmind":
                paths.add(f"{folder}/{name}" if folder else name)
        return paths if complete else None

    def _rule_stamps(self) -> list[tuple[int, int, int]]:
        stamps = []
        for path in self._rule_files:
            if os.access(path, os.F_OK):
                with suppress(OSError):
                    status = os.stat(path)
                    stamps.append((status.st_ino, status.st_size, status.st_ctime_ns))
        return stamps


def _outer_rule_files(root: Path) -> list[str]:
    """The files that say what is ignored, and lie, or may link to, where no watch sees them."""
    home = Path(os.path.expanduser("~"))
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git")
    paths = [folder / name for folder in (root, *root.parents) for name in IGNORE_FILES]
    paths += [folder / ".git/info/exclude" for folder in (root, *root.parents)]
    paths += [home / ".gitconfig", home / ".gitignore_global", settings / "ignore", settings / "config"]
    return [str(path) for path in paths]


def _is_remote(root: Path) -> bool:
    """Whether another machine, or the host of this one, can change the files unseen."""
    mounts = [line.split()[1:3] for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines()]
    around = [(len(point), at, type_) for at, (point, type_) in enumerate(mounts) if root.is_relative_to(point)]
    return bool(around) and max(around)[2].startswith(
        ("nfs", "cifs", "smb", "9p", "fuse", "vboxsf", "virtiofs", "ceph")
    )
