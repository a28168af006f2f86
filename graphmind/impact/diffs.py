"""Reads a diff from git or from a patch, as the changed lines and the old and new text of each file."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.base.text import decode
from graphmind.git.patches import SUBMODULE_MODE, FilePatch, apply_or_reverse, parse_patch
from graphmind.git.run import GitError, blobs, commit_id, empty_tree, git, index_being_committed, is_shallow
from graphmind.render.source_lines import read_text, split_lines
from graphmind.syntax.grammars import language_of

# Both sides of each changed file may have to be parsed, so a larger diff is refused.
MAX_FILES = 5000
# At most this many leading folders are cut from a patch's paths to make them fit the workspace.
_MAX_STRIPPED_FOLDERS = 32

_DIFF_FLAGS = ("-U0", "-M", "--relative", "--full-index", "--ignore-cr-at-eol", "--src-prefix=a/", "--dst-prefix=b/")


class _NoCommitError(GitError):
    """Raised when a revision does not exist in a repository."""


class FileDiff(NamedTuple):
    """The change to one file. Its paths are relative to the workspace."""

    path: str  # For a deleted file, this is the path that it had.
    old_path: str  # This is empty for an added file.
    status: str  # This is added, modified, deleted or renamed.
    added: Sequence[int] = ()  # These are line numbers in the new text.
    removed: Sequence[int] = ()  # These are line numbers in the old text.
    whole: bool = False  # The whole file counts as changed: it is binary or untracked, or the patch does not apply.
    old_text: str = ""  # `old_text` and `new_text` are filled in only for source files.
    new_text: str | None = None  # This is None if the new text is the file in the working tree.


def combine_diffs(root: Path, folders: Sequence[str], read: Callable[[Path], list[FileDiff]]) -> list[FileDiff]:
    """Returns the diffs of several repositories as one list. A repository that lacks the revision is skipped.

    It is an error only if every repository lacks the revision.
    """
    diffs, errors = [], []
    for folder in folders:
        try:
            diffs += _prefix_paths(folder, read(root / folder))
        except _NoCommitError as error:
            errors.append(error)
    if len(errors) == len(folders):
        raise errors[0]
    return _sort_within_limit(diffs)


def _prefix_paths(folder: str, diffs: list[FileDiff]) -> list[FileDiff]:
    return [
        diff._replace(
            path=posixpath.join(folder, diff.path),
            old_path=posixpath.join(folder, diff.old_path) if diff.old_path else "",
        )
        for diff in diffs
    ]


def working_diff(root: Path, base: str | None = None) -> list[FileDiff]:
    """Compares the working tree, with its untracked files, to HEAD or to the commit at which it forked from `base`."""
    head = commit_id(root, "HEAD")
    start = _merge_base(root, _require_commit(root, base), head or "HEAD") if base else head or empty_tree(root)
    return _diff_working_tree(root, start)


def _diff_working_tree(root: Path, start: str) -> list[FileDiff]:
    untracked = git(root, "ls-files", "-z", "--others", "--exclude-standard").decode(errors="replace").split("\0")
    added = {path: FileDiff(path, "", "added", whole=True) for path in untracked if path and path[-1] != "/"}
    patches = _read_patches(root, start)
    diffs = [diff for diff in _with_texts(root, patches, on_disk=True) if diff.path not in added]
    # Git lists a nested clone that is not a submodule as an untracked folder. It lists a linked worktree too,
    # which is skipped here because its `.git` is a file.
    clones = [path[:-1] for path in untracked if path.endswith("/") and (root / path / ".git").is_dir()]
    changed_submodules = {patch.new_path or patch.old_path: patch for patch in patches if patch.submodule}
    for folder in dict.fromkeys([*changed_submodules, *_submodules(root), *clones]):
        if folder in changed_submodules:
            diffs += _diff_submodule(root, changed_submodules[folder], on_disk=True)
        elif _is_checked_out(root / folder):
            try:
                diffs += _prefix_paths(folder, working_diff(root / folder))
            except GitError:
                diffs.append(FileDiff(folder, folder, "modified", whole=True))
    return _sort_within_limit([*diffs, *added.values()])


def _submodules(root: Path) -> list[str]:
    entries = git(root, "ls-files", "-z", "--stage").split(b"\0")
    mode = SUBMODULE_MODE.encode()
    return [os.fsdecode(entry.partition(b"\t")[2]) for entry in entries if entry.startswith(mode)]


def _is_checked_out(folder: Path) -> bool:
    """Says whether a submodule is checked out. If it is not, git commands in its folder use the outer repository."""
    return not folder.is_symlink() and ((folder / ".git").is_file() or (folder / ".git" / "HEAD").is_file())


def _diff_submodule(root: Path, patch: FilePatch, *, on_disk: bool) -> list[FileDiff]:
    """Returns the diffs of a submodule's files. If either commit is missing, returns one diff for the whole folder."""
    folder = root / patch.new_path
    if patch.old_path == patch.new_path and _is_checked_out(folder):
        with suppress(GitError):
            old, new = patch.blobs
            return _prefix_paths(
                patch.new_path, _diff_working_tree(folder, old) if on_disk else _diff_revisions(folder, old, new)
            )
    return [_to_file_diff(patch)._replace(added=(), removed=(), whole=True)]


def staged_diff(root: Path) -> list[FileDiff]:
    return _diff_revisions(
        root, "--cached", commit_id(root, "HEAD") or empty_tree(root), index=index_being_committed(root)
    )


def revision_diff(root: Path, revision: str) -> list[FileDiff]:
    """Returns the diff of one commit against its first parent, or of a range `a..b` or `a...b` as git reads it."""
    first, dots, last = revision.partition("..." if "..." in revision else "..")
    if dots:
        start, end = _require_commit(root, first or "HEAD"), _require_commit(root, last or "HEAD")
        return _diff_revisions(root, _merge_base(root, start, end) if dots == "..." else start, end)
    end = _require_commit(root, revision)
    if parent := commit_id(root, f"{end}^"):
        return _diff_revisions(root, parent, end)
    if b"\nparent " in git(root, "cat-file", "commit", end).partition(b"\n\n")[0]:
        raise GitError(f"this shallow clone lacks the parent of {revision:.80}: run `git fetch --deepen 1`")
    return _diff_revisions(root, empty_tree(root), end)


def patch_diff(root: Path, text: str) -> list[FileDiff]:
    """Returns the diff that a patch describes, whether or not the patch has been applied. Git is not needed."""
    patches = parse_patch(text)
    if text.strip() and not patches:
        raise UsageError("the patch is not a unified diff: it has no `diff --git` line, nor `---` and `+++` lines")
    return _sort_within_limit([_fit_to_workspace(root, patch) for patch in patches])


def _require_commit(root: Path, revision: str) -> str:
    if commit := commit_id(root, revision):
        return commit
    hint = ""
    if is_shallow(root):
        hint = ", which is a shallow clone"
    elif not commit_id(root, "HEAD"):
        hint = ", which has none"
    raise _NoCommitError(f"{revision!r:.80} is not a commit of this repository{hint}")


def _merge_base(root: Path, first: str, second: str) -> str:
    try:
        return git(root, "merge-base", first, second).decode().strip()
    except GitError:
        hint = " in this shallow clone: run `git fetch --unshallow`" if is_shallow(root) else ""
        raise GitError(f"the two revisions have no common ancestor{hint}") from None


def _sort_within_limit(diffs: list[FileDiff]) -> list[FileDiff]:
    _check_size(len(diffs))
    return sorted(diffs, key=lambda diff: diff.path)


def _check_size(file_count: int) -> None:
    if file_count > MAX_FILES:
        raise GitError(f"the diff has {file_count:,} files, and the limit is {MAX_FILES:,}")


def _diff_revisions(root: Path, *sides: str, index: Path | None = None) -> list[FileDiff]:
    patches = _read_patches(root, *sides, index=index)
    submodule_diffs = [
        diff for patch in patches if patch.submodule for diff in _diff_submodule(root, patch, on_disk=False)
    ]
    return [*_with_texts(root, patches, on_disk=False), *submodule_diffs]


def _read_patches(root: Path, *sides: str, index: Path | None = None) -> list[FilePatch]:
    patches = parse_patch(git(root, "diff", *_DIFF_FLAGS, *sides, "--", index=index).decode(errors="replace"))
    # Without hunks, only the mode or the line ends changed.
    return [patch for patch in patches if patch.hunks or patch.binary or patch.old_path != patch.new_path]


def _with_texts(root: Path, patches: list[FilePatch], *, on_disk: bool) -> list[FileDiff]:
    patches = [patch for patch in patches if not patch.submodule]
    _check_size(len(patches))
    source_patches = [patch for patch in patches if not patch.binary and language_of(patch.new_path or patch.old_path)]
    sides = 1 if on_disk else 2
    texts = blobs(root, [id_ for patch in source_patches for id_ in patch.blobs[:sides] if id_])
    diffs = []
    for patch in patches:
        old, new = (decode(texts[id_]) if id_ in texts else None for id_ in patch.blobs)
        diffs.append(_to_file_diff(patch)._replace(old_text=old or "", new_text=None if on_disk else new))
    return diffs


def _to_file_diff(patch: FilePatch) -> FileDiff:
    old, new = patch.old_path, patch.new_path
    if not old:
        status = "added"
    elif not new:
        status = "deleted"
    else:
        status = "modified" if old == new else "renamed"
    return FileDiff(new or old, old, status, patch.changed(new=True), patch.changed(new=False), patch.binary)


def _fit_to_workspace(root: Path, patch: FilePatch) -> FileDiff:
    """Returns a patch's diff. The file on disk may hold the old text or the new, and the other text is computed."""
    _strip_leading_folders(root, patch)
    diff = _to_file_diff(patch)
    if diff.status == "deleted":
        return diff._replace(old_text="".join(f"{line}\n" for hunk in patch.hunks for line in hunk.side(new=False)))
    # The shorter side of a patch may match both the old and the new text, so the longer side is tried first.
    grows = len(diff.added) >= len(diff.removed)
    for new in (grows, not grows):
        path = patch.new_path if new else patch.old_path
        text = read_text(root, path) if _is_file(root, path) else None
        if text is not None and (match := apply_or_reverse(patch, split_lines(text), new=new)):
            fitted, other_lines = match
            other = "".join(f"{line}\n" for line in other_lines)
            texts = {"old_text": other} if new else {"old_text": text, "new_text": other}
            return _to_file_diff(fitted)._replace(path=path, whole=patch.binary, **texts)  # type: ignore[arg-type]
    return diff._replace(whole=True)


def _is_file(root: Path, path: str) -> bool:
    try:
        return (root / path).is_file() and (root / path).resolve().is_relative_to(root)
    except (OSError, ValueError):
        return False


def _strip_leading_folders(root: Path, patch: FilePatch) -> None:
    """Cuts leading folders from a patch's paths until they name a file of the workspace.

    A patch may be made in a folder above the workspace, or between two copies, such as `x.orig/a` and `x/a`.
    """
    old, new = patch.old_path.replace("\\", "/").split("/"), patch.new_path.replace("\\", "/").split("/")
    for cut in range(min(len(new if patch.new_path else old), _MAX_STRIPPED_FOLDERS)):
        if any(_is_file(root, "/".join(parts[cut:])) for parts in (new, old)) and (patch.old_path or not cut):
            patch.old_path, patch.new_path = "/".join(old[cut:]), "/".join(new[cut:])
            break
    if patch.new_path and patch.old_path == f"{patch.new_path}.orig":
        patch.old_path = patch.new_path
