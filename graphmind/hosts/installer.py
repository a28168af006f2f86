"""Plans every change before it makes one, so that a file that cannot be read leaves them all as they were."""

from __future__ import annotations

import os
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.hosts import files, git, hook_managers
from graphmind.hosts.catalog import GIT, HOSTS
from graphmind.hosts.parts import Part, Setup
from graphmind.hosts.receipt import Receipt

Layout = Mapping[Path, Sequence[Part]]


class Edit(NamedTuple):
    path: Path
    parts: Sequence[Part]
    old: str | None  # None for no file.
    new: str | None
    original: str | None = None  # What uninstalling is to restore.
    aside: Path | None = None  # Where the hook that was there goes, or comes back from.


def this_program() -> tuple[str, ...]:
    """By its whole path, since an editor does not have the PATH of the shell."""
    for script in (Path(sys.argv[0]), Path(sysconfig.get_path("scripts"), "graphmind")):
        if script.stem == "graphmind" and script.is_file():
            return (script.absolute().as_posix(),)
    return Path(sys.executable).as_posix(), "-P", "-m", "graphmind"


def layout(host: str, root: Path, *, user: bool) -> Layout:
    if host == GIT:
        return {path: [part] for path, part in hook_managers.placement(root, user=user).places.items()}
    found: dict[Path, list[Part]] = {}
    variable, prefix = HOSTS[host].moved_by
    for place in HOSTS[host].places:
        path, written = root / place.project, place.user or place.project
        if user:
            # Claude Code keeps its one loose file in the moved folder too.
            moved = os.environ.get(variable) if written.startswith(prefix.rstrip("/")) else None
            path = Path(moved, written.removeprefix(prefix)).expanduser().absolute() if moved else Path.home() / written
        found.setdefault(path, []).append((user and place.user_part) or place.part)
    return found


def leftovers(host: str, root: Path, receipt: Receipt, *, user: bool) -> Layout:
    """What an earlier install has left where it no longer belongs."""
    found = {}
    for path, part in hook_managers.other_places(root, user=user).items() if host == GIT else ():
        with suppress(OSError, ValueError):
            if receipt.knows(path) or part.find(files.read(path) or ""):
                found[path] = [part]
    return found


def git_notes(setup: Setup) -> list[str]:
    """What the user should know of how long the hook will last. Raises if it cannot be installed at all."""
    placement = hook_managers.placement(setup.root, user=setup.user)
    note = (placement.refusal or placement.note).replace(hook_managers.COMMAND, git.hook_command(setup))
    if placement.refusal:
        raise UsageError(note)
    return [note] if note else []


def plan_install(places: Layout, setup: Setup, receipt: Receipt) -> list[Edit]:
    edits = []
    for path, parts in places.items():
        with files.blaming(path):
            old, aside = files.read(path), None
            if isinstance(parts[0], git.PostCommit) and git.must_be_set_aside(path, old or ""):
                old, aside = None, path.with_name(git.CHAINED)
                if os.path.lexists(aside):
                    raise ValueError(f"it would be renamed {aside.name}, and that exists")
            new = old or ""
            if "\0" in new:
                raise ValueError("it is not UTF-8 text")
            for part in parts:
                new = part.add(new, setup)
            original = _without(path, parts, old, receipt) if receipt.knows(path) else old
            edits.append(_checked(Edit(path, parts, old, new, original, aside)))
    return edits


def plan_uninstall(places: Layout, receipt: Receipt) -> list[Edit]:
    edits = []
    for path, parts in places.items():
        with files.blaming(path):
            old = files.read(path)
            new, aside = _without(path, parts, old, receipt), path.with_name(git.CHAINED)
            chained = isinstance(parts[0], git.PostCommit) and new != old and os.path.lexists(aside)
            if chained and new is not None:
                raise ValueError(f"it has been edited, and runs {aside.name}; merge the two, and delete that one")
            edits.append(_checked(Edit(path, parts, old, new, aside=aside if chained else None)))
    return edits


def _without(path: Path, parts: Sequence[Part], text: str | None, receipt: Receipt) -> str | None:
    """The very bytes that were there, unless the file has been edited since."""
    original, left = receipt.original(path), text or ""
    for part in parts:
        left = part.remove(left, original or "")
    if left == (text or ""):
        return text
    return original if receipt.is_as_left(path, text or "") else left or (None if original is None else "")


def _checked(edit: Edit) -> Edit:
    if edit.old != edit.new:
        files.require_writable(edit.path.with_name(git.CHAINED) if edit.aside else edit.path)
        # The result must read back.
        for part in edit.parts:
            part.find(edit.new or "")
    return edit


def install(edits: Sequence[Edit], receipt: Receipt) -> None:
    """The receipt comes first, so that an install that is cut short can be taken out again."""
    changed = [(edit, edit.new) for edit in edits if edit.new is not None and edit.new != edit.old]
    for edit, new in changed:
        receipt.note(edit.path, edit.original, new)
    if changed:
        with files.blaming(receipt.path):
            receipt.save()
    for edit, new in changed:
        with files.blaming(edit.path, "run the command again, or uninstall"):
            if edit.aside:
                edit.path.rename(edit.aside)
            files.write(edit.path, new)
    for edit in edits:
        # A script of husky's that was there keeps its mode, which git tracks.
        script = git.HuskyScript if edit.old is None else git.PostCommit
        if not isinstance(edit.parts[0], script):
            continue
        path = edit.path
        with files.blaming(path, "make it executable"):
            path.chmod((mode := path.stat().st_mode) | (mode & 0o444) >> 2)


def uninstall(edits: Sequence[Edit], receipt: Receipt) -> None:
    for edit in [it for it in edits if it.new != it.old]:
        with files.blaming(edit.path, "run the command again"):
            if edit.aside:
                edit.aside.replace(edit.path)
            elif edit.new is None:
                edit.path.resolve().unlink()
            else:
                files.write(edit.path, edit.new)
    with files.blaming(receipt.path, "the rest is done"):
        receipt.forget(it.path for it in edits if it.new != it.old or receipt.knows(it.path))
