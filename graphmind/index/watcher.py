"""Learns from the kernel which files have changed.

inotify queues an event before the write that caused it returns. So reading the queue to its end shows every change so
far, with no thread, marker file or waiting. Where there is no inotify, each request checks all files instead.
"""

from __future__ import annotations

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

from graphmind.index.ignore_rules import IGNORE_FILES
from graphmind.index.stamps import StampedFiles

_REMOTE_FILE_SYSTEMS = ("nfs", "cifs", "smb", "9p", "fuse", "vboxsf", "virtiofs", "ceph")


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
        self._out_of_watches = False
        self._rule_sources = StampedFiles()

    def close(self) -> None:
        self._inotify.close()

    def watch(self, folders: set[str], rule_sources: StampedFiles) -> bool:
        """Watch exactly these folders, and also `rule_sources`, the files that decide what is ignored.

        Return whether any folder is newly watched, in which case an earlier change in that folder may have been missed.
        """
        self._rule_sources = rule_sources
        watched: dict[int, str] = {}
        for folder in () if self._out_of_watches else folders:
            try:
                watched[self._inotify.add_watch(os.path.join(self._root, folder), self._mask)] = folder
            except OSError as error:
                # The user's limit on watches has been reached.
                self._out_of_watches |= error.errno in (errno.ENOSPC, errno.ENOMEM)
        if self._out_of_watches:
            watched, self._folders = {}, self._folders | watched
        for descriptor in self._folders.keys() - watched.keys():
            with suppress(OSError):
                self._inotify.rm_watch(descriptor)
        added, self._folders = bool(watched.items() - self._folders.items()), watched
        return added

    def changes(self) -> set[str] | None:
        """Return the paths that were touched since the last call, or None if some changes may have been missed."""
        flags = self._flags
        is_complete = not self._out_of_watches and not self._rule_sources.may_have_changed()
        paths = set()
        for descriptor, mask, _, name in self._inotify.read(timeout=0):
            folder = self._folders.get(descriptor)
            rules_changed = name in IGNORE_FILES or (name == ".git" and not mask & flags.ATTRIB)
            if rules_changed or mask & (flags.Q_OVERFLOW | flags.UNMOUNT) or (folder is not None and not name):
                is_complete = False
            elif folder is not None and name != ".graphmind":
                paths.add(f"{folder}/{name}" if folder else name)
        return paths if is_complete else None


def _is_remote(root: Path) -> bool:
    """Say whether the root is on a network or shared file system, where files can change without an inotify event."""
    mounts = [line.split()[1:3] for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines()]
    # The longest mount point that holds the root applies. If that point is mounted twice, the later mount wins.
    enclosing = [
        (len(point), order, type_) for order, (point, type_) in enumerate(mounts) if root.is_relative_to(point)
    ]
    return bool(enclosing) and max(enclosing)[2].startswith(_REMOTE_FILE_SYSTEMS)
