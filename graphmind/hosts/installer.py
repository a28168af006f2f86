"""Installs graphmind in the files of an agent or editor (a host), and uninstalls it.

Every edit is planned before any is made, so an unreadable file stops the command before anything has changed. The
receipt records each file's original text, for uninstalling.
"""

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
from graphmind.hosts.catalog import GIT, HOSTS, Host
from graphmind.hosts.parts import Part, Setup
from graphmind.hosts.receipt import Receipt

PartsByFile = Mapping[Path, Sequence[Part]]


class Edit(NamedTuple):
    """A planned change to one file. `parts` are graphmind's additions to the file, such as hooks or a server entry."""

    path: Path
    parts: Sequence[Part]
    old: str | None  # None means that there is no file.
    new: str | None
    original: str | None = None  # This is the file's text without graphmind, which uninstalling restores.
    renamed_hook: Path | None = (
        None  # Installing moves the user's git hook to this path, and uninstalling moves it back.
    )


def this_program() -> tuple[str, ...]:
    """Return the command that starts this graphmind. Its path is absolute, because editors lack the shell's PATH."""
    for script in (Path(sys.argv[0]), Path(sysconfig.get_path("scripts"), "graphmind")):
        if script.stem == "graphmind" and script.is_file():
            return (script.absolute().as_posix(),)
    return Path(sys.executable).as_posix(), "-P", "-m", "graphmind"


def files_for(host: str, root: Path, *, user: bool) -> PartsByFile:
    if host == GIT:
        return {path: [part] for path, part in hook_managers.find_placement(root, user=user).parts.items()}
    parts_by_file: dict[Path, list[Part]] = {}
    for file in HOSTS[host].files:
        if user:
            path, part = _user_path(HOSTS[host], file.user_path or file.project_path), file.user_part or file.part
        else:
            path, part = root / file.project_path, file.part
        parts_by_file.setdefault(path, []).append(part)
    return parts_by_file


def _user_path(host: Host, relative_path: str) -> Path:
    variable, prefix = host.folder_override
    # The prefix is tested without its slash, because Claude Code moves `.claude.json` along with `.claude/`.
    if relative_path.startswith(prefix.rstrip("/")) and (folder := os.environ.get(variable)):
        return Path(folder, relative_path.removeprefix(prefix)).expanduser().absolute()
    return Path.home() / relative_path


def find_leftover_hooks(host: str, root: Path, receipt: Receipt, *, user: bool) -> PartsByFile:
    """Return the parts that an earlier install has left where they no longer belong."""
    if host != GIT:
        return {}
    parts_by_file = {}
    for path, part in hook_managers.former_places(root, user=user).items():
        with suppress(OSError, ValueError):
            if receipt.knows(path) or part.find(files.read(path) or ""):
                parts_by_file[path] = [part]
    return parts_by_file


def git_notes(setup: Setup) -> list[str]:
    """Return any note on what may overwrite the git hook. Raise a `UsageError` if it cannot be installed at all."""
    placement = hook_managers.find_placement(setup.root, user=setup.user)
    note = (placement.refusal or placement.note).replace(hook_managers.COMMAND_PLACEHOLDER, git.hook_command(setup))
    if placement.refusal:
        raise UsageError(note)
    return [note] if note else []


def plan_install(parts_by_file: PartsByFile, setup: Setup, receipt: Receipt) -> list[Edit]:
    edits = []
    for path, parts in parts_by_file.items():
        with files.reporting_errors(path):
            old, renamed_hook = files.read(path), None
            if isinstance(parts[0], git.PostCommit) and git.must_be_renamed(path, old or ""):
                old, renamed_hook = None, path.with_name(git.RENAMED_HOOK)
                if os.path.lexists(renamed_hook):
                    raise ValueError(f"it must be renamed to {renamed_hook.name}, which already exists")
            new = old or ""
            if "\0" in new:
                raise ValueError("it is not UTF-8 text")
            for part in parts:
                new = part.add(new, setup)
            original = _text_without(path, parts, old, receipt) if receipt.knows(path) else old
            edits.append(_validate_edit(Edit(path, parts, old, new, original, renamed_hook)))
    return edits


def plan_uninstall(parts_by_file: PartsByFile, receipt: Receipt) -> list[Edit]:
    edits = []
    for path, parts in parts_by_file.items():
        with files.reporting_errors(path):
            old = files.read(path)
            new, renamed_hook = _text_without(path, parts, old, receipt), path.with_name(git.RENAMED_HOOK)
            restores_hook = isinstance(parts[0], git.PostCommit) and new != old and os.path.lexists(renamed_hook)
            if restores_hook and new is not None:
                raise ValueError(
                    f"it has been edited, and runs {renamed_hook.name}; "
                    f"merge the two files, and delete {renamed_hook.name}"
                )
            edits.append(
                _validate_edit(Edit(path, parts, old, new, renamed_hook=renamed_hook if restores_hook else None))
            )
    return edits


def _text_without(path: Path, parts: Sequence[Part], text: str | None, receipt: Receipt) -> str | None:
    """Return a file's text without these parts, or None if the file is to be deleted.

    A file that has not been edited since the install gets back the exact bytes that it had before.
    """
    original, remaining = receipt.original(path), text or ""
    for part in parts:
        remaining = part.remove(remaining, original or "")
    if remaining == (text or ""):
        return text
    if receipt.is_unchanged(path, text or ""):
        return original
    return None if not remaining and original is None else remaining


def _validate_edit(edit: Edit) -> Edit:
    """Return the edit, after checking that its file is writable and that its new text can be read back."""
    if edit.old != edit.new:
        files.require_writable(edit.path.with_name(git.RENAMED_HOOK) if edit.renamed_hook else edit.path)
        # `find` raises ValueError if the new text cannot be read back.
        for part in edit.parts:
            part.find(edit.new or "")
    return edit


def install(edits: Sequence[Edit], receipt: Receipt) -> None:
    """Make the planned edits. The receipt is saved first, so that an interrupted install can be uninstalled."""
    changed = [(edit, edit.new) for edit in edits if edit.new is not None and edit.new != edit.old]
    for edit, new in changed:
        receipt.record(edit.path, edit.original, new)
    if changed:
        with files.reporting_errors(receipt.path):
            receipt.save()
    for edit, new in changed:
        with files.reporting_errors(edit.path, "run the command again, or uninstall"):
            if edit.renamed_hook:
                edit.path.rename(edit.renamed_hook)
            files.write(edit.path, new)
    for edit in edits:
        part = edit.parts[0]
        # An existing husky script keeps its mode, because git would show a new mode as a change.
        if isinstance(part, git.PostCommit) or (isinstance(part, git.HuskyScript) and edit.old is None):
            with files.reporting_errors(edit.path, "make it executable"):
                _make_executable(edit.path)


def _make_executable(path: Path) -> None:
    """Let everyone who may read the file run it too."""
    mode = path.stat().st_mode
    path.chmod(mode | (mode & 0o444) >> 2)


def uninstall(edits: Sequence[Edit], receipt: Receipt) -> None:
    for edit in [edit for edit in edits if edit.new != edit.old]:
        with files.reporting_errors(edit.path, "run the command again"):
            if edit.renamed_hook:
                edit.renamed_hook.replace(edit.path)
            elif edit.new is None:
                edit.path.resolve().unlink()
            else:
                files.write(edit.path, edit.new)
    with files.reporting_errors(receipt.path, "graphmind was uninstalled all the same"):
        receipt.forget(edit.path for edit in edits if edit.new != edit.old or receipt.knows(edit.path))
