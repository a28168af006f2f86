"""Reads which change a user asks about: symbols, files or folders that they name, or one of several kinds of diff."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.base.text import decode
from graphmind.git.run import GitError
from graphmind.impact.changes import Changes
from graphmind.impact.diffs import FileDiff, combine_diffs, patch_diff, revision_diff, staged_diff, working_diff
from graphmind.index.context import CodeContext
from graphmind.index.repositories import git_folders
from graphmind.navigate.symbols import find_symbols_across_repositories, modules_of
from graphmind.store.schema import File, Node

# A patch is held in memory whole. No change that people review comes near this size.
MAX_PATCH_BYTES = 32 * 2**20

_LOOKS_LIKE_REVISION = re.compile(r"HEAD|\w[\w./-]{0,200}(?:[~^]|\.\.)[\w./~^-]{0,200}|[0-9a-f]{7,40}")


class ChangeSelection(NamedTuple):
    """The change that is asked about. At most one field may be set. With none set, it is the uncommitted changes."""

    targets: Sequence[str]
    staged: bool
    commit: str | None
    base: str | None
    patch: str | None


def read_diffs(context: CodeContext, subject: ChangeSelection) -> tuple[str, list[FileDiff]]:
    """Returns a title for the change, such as "the patch", and its diffs. Both are empty if the user named targets."""
    options_set = [
        name for name, value in subject._asdict().items() if value or (name == "patch" and value is not None)
    ]
    if len(options_set) > 1:
        raise UsageError(f"give {options_set[0]} or {options_set[1]}, not both")
    if subject.targets:
        return "", []
    root = context.root
    if subject.patch is not None:
        text = _read_patch(context, subject.patch)
        return "the patch", combine_diffs(root, [context.repo], lambda folder: patch_diff(folder, text))
    folders = git_folders(root, context.repo)
    if commit := subject.commit:
        return commit, combine_diffs(root, folders, lambda folder: revision_diff(folder, commit))
    if subject.staged:
        return "the staged files", combine_diffs(root, folders, staged_diff)
    if base := subject.base:
        return f"the working tree since {base}", combine_diffs(root, folders, lambda folder: working_diff(folder, base))
    try:
        return "the working tree", combine_diffs(root, folders, working_diff)
    except GitError as error:
        raise UsageError(f"{error}; name a symbol or a file, or give --patch") from None


def _read_patch(context: CodeContext, patch: str) -> str:
    """Returns the text of a patch that is given as text, as a file's path, or as `-` for stdin."""
    if "\n" in patch or not patch:
        data = patch.encode()
    elif patch == "-":
        if context.caller.stdin is None:
            raise UsageError("there is no stdin to read here")
        data = context.caller.stdin()
    else:
        path = context.root / context.path(patch)
        try:
            if path.exists() and not path.is_file():
                raise UsageError(f"{patch:.200} is not a regular file; give - to read a pipe")
            with open(path, "rb") as file:
                data = file.read(MAX_PATCH_BYTES + 1)
        except OSError as error:
            raise UsageError(f"{patch:.200}: {error.strerror}") from None
    if len(data) > MAX_PATCH_BYTES:
        raise UsageError(f"the patch is larger than {MAX_PATCH_BYTES >> 20} MB")
    return decode(data)


def add_target(context: CodeContext, changes: Changes, target: str, *, any_file: bool) -> bool:
    """Adds a symbol, a file or a folder to the changes. Returns False if there is no such thing.

    With `any_file`, data and configuration files are accepted too. The test commands then run whole suites for them.
    """
    graph = context.graph
    # A word without a slash is looked up as a symbol first, and only then as a file or a folder.
    if "/" not in target and target != "." and (nodes := find_symbols_across_repositories(graph, target, context.path)):
        changes.add_named(nodes)
        return True
    path = context.path(target)
    if any_file and (paths := _paths_at(context, path)):
        changes.paths += paths
        files = map(graph.catalog.by_path.get, paths)
        changes.add_named(modules_of(graph, [file for file in files if file and file.language]))
        return True
    if nodes := _code_at(context, target, path):
        changes.add_named(nodes)
        return True
    if _LOOKS_LIKE_REVISION.fullmatch(target):
        raise UsageError(f"{target} is not a symbol or a file; for a revision, give --commit or --base before it")
    return False


def _paths_at(context: CodeContext, path: str) -> list[str]:
    """Returns the path itself if it is a file, or else the indexed files in the folder."""
    return [path] if os.path.isfile(context.root / path) else [file.path for file in _files_in(context, path)]


def _code_at(context: CodeContext, target: str, path: str) -> list[Node]:
    """Returns the modules in the folder at `path`. If there are none, looks up `target` as a file or a location."""
    graph = context.graph
    if (file := graph.catalog.by_path.get(path)) and not file.language:
        raise UsageError(
            f"{file.path} is not code, so graphmind cannot tell what depends on it; `seek` finds where it is named"
        )
    return modules_of(graph, _files_in(context, path)) or find_symbols_across_repositories(graph, target, context.path)


def _files_in(context: CodeContext, folder: str) -> list[File]:
    prefix = f"{folder}/" if folder else ""
    return [file for file in context.graph.whole.files.values() if file.path.startswith(prefix)]
