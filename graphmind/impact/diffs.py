"""From a git diff to the lines and the symbols that it changed.

A commit's line numbers need not be those of the working tree. So each side of a file is parsed as it was, and its
definitions are then found in the graph by name.
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.base.text import decode
from graphmind.git.patches import SUBMODULE_MODE, FilePatch, other_side, parse_patch
from graphmind.git.run import GitError, blobs, commit_id, empty_tree, git, index_being_committed, is_shallow
from graphmind.render.source_lines import read_text, split_lines
from graphmind.store.graph import Graph
from graphmind.store.schema import Node
from graphmind.syntax.facts import FUNCTION_KINDS
from graphmind.syntax.grammars import Language, language_of

MAX_FILES = 5000

_FORMAT = ("-U0", "-M", "--relative", "--full-index", "--ignore-cr-at-eol", "--src-prefix=a/", "--dst-prefix=b/")
_HASH_COMMENTS = ("python", "ruby", "bash", "perl", "r", "elixir", "julia")


class _NoCommitError(GitError):
    """A revision names nothing in a repository."""


class FileDiff(NamedTuple):
    """Paths are relative to the workspace."""

    path: str  # The old one, if the file was deleted.
    old_path: str  # Empty if it was added.
    status: str  # added, modified, deleted or renamed.
    added: Sequence[int] = ()  # Numbers of lines in the new text.
    removed: Sequence[int] = ()  # In the old text.
    whole: bool = False  # No lines are known: it is binary or untracked, or the patch does not fit it.
    old_text: str = ""  # Given only for code.
    new_text: str | None = None  # None if it is the file in the working tree.


class FileChange(NamedTuple):
    diff: FileDiff
    # Of the graph, in the file's order. The module stands for top-level code. A definition is changed by its own
    # lines, not by those of the ones inside it.
    symbols: list[Node]
    removed: list[Node]  # Of the old text, and no longer in that file. Their `file` is 0.
    lines: dict[int, list[int]]  # By symbol, about where its changed lines now are. Empty if all of the file changed.
    top_level: Sequence[str] = ()  # The added and removed lines that lie outside any definition.


def in_each(root: Path, folders: Sequence[str], read: Callable[[Path], list[FileDiff]]) -> list[FileDiff]:
    """The diffs of several clones as one. A revision need not be in them all."""
    diffs, lacking = [], []
    for folder in folders:
        try:
            diffs += _below(folder, read(root / folder))
        except _NoCommitError as error:
            lacking.append(error)
    if len(lacking) == len(folders):
        raise lacking[0]
    return _limited(diffs)


def _below(folder: str, diffs: list[FileDiff]) -> list[FileDiff]:
    return [
        diff._replace(
            path=posixpath.join(folder, diff.path), old_path=diff.old_path and posixpath.join(folder, diff.old_path)
        )
        for diff in diffs
    ]


def working_diff(root: Path, base: str | None = None) -> list[FileDiff]:
    """The working tree, with untracked files, against HEAD, or against where it forked from another revision."""
    head = commit_id(root, "HEAD")
    start = _fork(root, _commit(root, base), head or "HEAD") if base else head or empty_tree(root)
    return _on_disk_since(root, start)


def _on_disk_since(root: Path, start: str) -> list[FileDiff]:
    untracked = git(root, "ls-files", "-z", "--others", "--exclude-standard").decode(errors="replace").split("\0")
    added = {path: FileDiff(path, "", "added", whole=True) for path in untracked if path and path[-1] != "/"}
    patches = _patches(root, start)
    diffs = [diff for diff in _with_texts(root, patches, on_disk=True) if diff.path not in added]
    # Git lists a clone that is no submodule as an untracked folder. Another worktree has a file for its `.git`.
    clones = [path[:-1] for path in untracked if path.endswith("/") and (root / path / ".git").is_dir()]
    moved = {patch.new_path or patch.old_path: patch for patch in patches if patch.submodule}
    for folder in dict.fromkeys([*moved, *_submodules(root), *clones]):
        if folder in moved:
            diffs += _in_submodule(root, moved[folder], on_disk=True)
        elif _is_checked_out(root / folder):
            try:
                diffs += _below(folder, working_diff(root / folder))
            except GitError:
                diffs.append(FileDiff(folder, folder, "modified", whole=True))
    return _limited([*diffs, *added.values()])


def _submodules(root: Path) -> list[str]:
    entries = git(root, "ls-files", "-z", "--stage").split(b"\0")
    mode = SUBMODULE_MODE.encode()
    return [os.fsdecode(entry.partition(b"\t")[2]) for entry in entries if entry.startswith(mode)]


def _is_checked_out(folder: Path) -> bool:
    """In the folder of a submodule that is not, git would answer for the repository around it."""
    return not folder.is_symlink() and ((folder / ".git").is_file() or (folder / ".git" / "HEAD").is_file())


def _in_submodule(root: Path, patch: FilePatch, *, on_disk: bool) -> list[FileDiff]:
    """Its own files' diffs. If it lacks one of the two commits, the folder stands as one change of unknown content."""
    folder = root / patch.new_path
    if patch.old_path == patch.new_path and _is_checked_out(folder):
        with suppress(GitError):
            old, new = patch.blobs
            return _below(patch.new_path, _on_disk_since(folder, old) if on_disk else _compared(folder, old, new))
    return [_described(patch)._replace(added=(), removed=(), whole=True)]


def staged_diff(root: Path) -> list[FileDiff]:
    return _compared(root, "--cached", commit_id(root, "HEAD") or empty_tree(root), index=index_being_committed(root))


def revision_diff(root: Path, revision: str) -> list[FileDiff]:
    """Of one commit against its first parent, or of a range: `a..b` or `a...b`, as `git diff` reads them."""
    first, dots, last = revision.partition("..." if "..." in revision else "..")
    if dots:
        start, end = _commit(root, first or "HEAD"), _commit(root, last or "HEAD")
        return _compared(root, _fork(root, start, end) if dots == "..." else start, end)
    end = _commit(root, revision)
    if parent := commit_id(root, f"{end}^"):
        return _compared(root, parent, end)
    if b"\nparent " in git(root, "cat-file", "commit", end).partition(b"\n\n")[0]:
        raise GitError(f"this shallow clone lacks the parent of {revision:.80}: run `git fetch --deepen 1`")
    return _compared(root, empty_tree(root), end)


def patch_diff(root: Path, text: str) -> list[FileDiff]:
    """Of a patch, whether or not it has been applied. Git is not needed."""
    patches = parse_patch(text)
    if text.strip() and not patches:
        raise UsageError("the patch is not a unified diff: it has no `diff --git` line, nor `---` and `+++` lines")
    return _limited([_fitted(root, patch) for patch in patches])


def _commit(root: Path, revision: str) -> str:
    if found := commit_id(root, revision):
        return found
    why = ", which is a shallow clone" if is_shallow(root) else "" if commit_id(root, "HEAD") else ", which has none"
    raise _NoCommitError(f"{revision!r:.80} is not a commit of this repository{why}")


def _fork(root: Path, first: str, second: str) -> str:
    try:
        return git(root, "merge-base", first, second).decode().strip()
    except GitError:
        why = " in this shallow clone: run `git fetch --unshallow`" if is_shallow(root) else ""
        raise GitError(f"the two revisions have no common ancestor{why}") from None


def _limited(diffs: list[FileDiff]) -> list[FileDiff]:
    if len(diffs) > MAX_FILES:
        raise GitError(f"the diff has {len(diffs):,} files, and the limit is {MAX_FILES:,}")
    return sorted(diffs, key=lambda diff: diff.path)


def _compared(root: Path, *sides: str, index: Path | None = None) -> list[FileDiff]:
    patches = _patches(root, *sides, index=index)
    inner = [diff for patch in patches if patch.submodule for diff in _in_submodule(root, patch, on_disk=False)]
    return [*_with_texts(root, patches, on_disk=False), *inner]


def _patches(root: Path, *sides: str, index: Path | None = None) -> list[FilePatch]:
    patches = parse_patch(git(root, "diff", *_FORMAT, *sides, "--", index=index).decode(errors="replace"))
    # Without hunks, only the mode or the line ends changed.
    return [patch for patch in patches if patch.hunks or patch.binary or patch.old_path != patch.new_path]


def _with_texts(root: Path, patches: list[FilePatch], *, on_disk: bool) -> list[FileDiff]:
    patches = [patch for patch in patches if not patch.submodule]
    _limited([_described(patch) for patch in patches])
    code = [it for it in patches if not it.binary and language_of(it.new_path or it.old_path)]
    texts = blobs(root, [id_ for patch in code for id_ in patch.blobs[: 1 if on_disk else 2] if id_])
    diffs = []
    for patch in patches:
        old, new = (decode(texts[id_]) if id_ in texts else None for id_ in patch.blobs)
        diffs.append(_described(patch)._replace(old_text=old or "", new_text=None if on_disk else new))
    return diffs


def _described(patch: FilePatch) -> FileDiff:
    old, new = patch.old_path, patch.new_path
    status = "added" if not old else "deleted" if not new else "modified" if old == new else "renamed"
    return FileDiff(new or old, old, status, patch.changed(new=True), patch.changed(new=False), patch.binary)


def _fitted(root: Path, patch: FilePatch) -> FileDiff:
    _rebase(root, patch)
    diff = _described(patch)
    if diff.status == "deleted":
        return diff._replace(old_text="".join(f"{line}\n" for it in patch.hunks for line in it.side(new=False)))
    # A side that only lacks lines would fit either way, so the longer is tried first.
    grows = len(diff.added) >= len(diff.removed)
    for new in (grows, not grows):
        path = patch.new_path if new else patch.old_path
        text = read_text(root, path) if _is_file(root, path) else None
        if text is not None and (found := other_side(patch, split_lines(text), new=new)):
            other = "".join(f"{line}\n" for line in found[1])
            texts = {"old_text": other} if new else {"old_text": text, "new_text": other}
            return _described(found[0])._replace(path=path, whole=patch.binary, **texts)  # type: ignore[arg-type]
    return diff._replace(whole=True)


def _is_file(root: Path, path: str) -> bool:
    try:
        return (root / path).is_file() and (root / path).resolve().is_relative_to(root)
    except (OSError, ValueError):
        return False


def _rebase(root: Path, patch: FilePatch) -> None:
    """A patch may be made in a folder above the workspace, or between two copies, as `x.orig/a` and `x/a`."""
    old, new = patch.old_path.replace("\\", "/").split("/"), patch.new_path.replace("\\", "/").split("/")
    for cut in range(min(len(new if patch.new_path else old), 32)):
        if any(_is_file(root, "/".join(parts[cut:])) for parts in (new, old)) and (patch.old_path or not cut):
            patch.old_path, patch.new_path = "/".join(old[cut:]), "/".join(new[cut:])
            break
    if patch.new_path and patch.old_path == f"{patch.new_path}.orig":
        patch.old_path = patch.new_path


def changed_symbols(graph: Graph, diffs: Sequence[FileDiff]) -> list[FileChange]:
    """The graph need only have these files' definitions. Blank lines, and comments on their own, change nothing."""
    files = {diff.path: file.file for diff in diffs if (file := graph.catalog.by_path.get(diff.path))}
    defined: dict[int, list[Node]] = {}
    for node in graph.rows(Node, "file", files.values()):
        defined.setdefault(node.file, []).append(node)
    return [_change(graph.root, diff, _in_order(defined.get(files.get(diff.path, 0), []))) for diff in diffs]


def _in_order(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: (bool(node.parent), node.line, node.col))


def _change(root: Path, diff: FileDiff, current: list[Node]) -> FileChange:
    if diff.whole or diff.status == "added":
        return FileChange(diff, current, [], {})
    on_disk = read_text(root, diff.path) if current else ""
    new_text = on_disk if diff.new_text is None else diff.new_text
    new = current if new_text == on_disk else _outline(diff.path, new_text)
    old = _outline(diff.old_path, diff.old_text) if diff.removed else []
    now, kept = _by_key(current), _by_key(new)
    lines: dict[int, list[int]] = {}
    top_level = []
    removed = [node for key, node in _by_key(old).items() if key not in kept or diff.status == "deleted"]
    for nodes, text, numbers in ((new, new_text, diff.added), (old, diff.old_text, diff.removed)):
        keys, written = {node.id: key for key, node in _by_key(nodes).items()}, split_lines(text)
        for node, line in _owners(nodes, _code_lines(diff.path, text, numbers)):
            top_level += [] if node.parent else [written[line - 1].strip()]
            if there := now.get(keys[node.id]):
                moved = line - node.line_start + there.line_start
                lines.setdefault(there.id, []).append(min(moved, there.line_end))
    if diff.status == "renamed" and current:
        lines.setdefault(current[0].id, [1])
    return FileChange(diff, [node for node in current if node.id in lines], removed, lines, top_level)


def _outline(path: str, text: str) -> list[Node]:
    from msgspec.structs import astuple

    from graphmind.languages.extract import extract

    language = language_of(path, text)
    outlines = extract(path, text, language).outlines if language and text and "\0" not in text else []
    return _in_order([Node._make((0, *astuple(outline), 0.0)) for outline in outlines])


def _by_key(nodes: list[Node]) -> dict[tuple[str, str], Node]:
    """A definition is known by its label, and an overload by its signature too."""
    namesakes: dict[str, list[Node]] = {}
    for node in nodes:
        namesakes.setdefault(node.label if node.parent else "", []).append(node)
    keyed: dict[tuple[str, str], Node] = {}
    for label, group in namesakes.items():
        for place, node in enumerate(group):
            key = (label, node.signature if place else "")
            keyed[(label, str(place)) if key in keyed else key] = node
    return keyed


def _code_lines(path: str, text: str, numbers: Sequence[int]) -> list[int]:
    language, lines = language_of(path, text), split_lines(text)
    hashes = language is not None and language.name in _HASH_COMMENTS
    comments = ("#",) if hashes else ("// ", "///", "//!", "/*", "*/", "* @")
    stripped = {number: lines[number - 1].strip() for number in numbers if number <= len(lines)}
    # What follows the end of a comment is code.
    idle = {
        number
        for number, line in stripped.items()
        if line in ("", "*", "//") or (line.startswith(comments) and (hashes or "*/" not in line[:-2]))
    }
    if idle and language:
        idle -= _more_than_comments(text, language, idle, set(numbers))
    return [number for number in stripped if number not in idle]


def _more_than_comments(text: str, language: Language, numbers: set[int], changed: set[int]) -> set[int]:
    """Those of these lines that only look like a comment or a blank, or that put other lines in or out of a comment."""
    from graphmind.languages.extract import parse_text

    tree, source = parse_text(text, language)
    lines, found = source.split(b"\n"), set()
    for number in numbers if tree else ():
        assert tree is not None
        line = lines[number - 1] if number <= len(lines) else b""
        point = (number - 1, len(line) - len(line.lstrip()))
        if (node := tree.root_node.descendant_for_point_range(point, point)) is None:
            continue
        if any(word in node.type for word in ("string", "heredoc", "nowdoc", "text_block")):
            found.add(number)
        elif (b"/*" in line) != (b"*/" in line) and line.lstrip().startswith((b"/*", b"*/")):
            comment = node.parent if node.parent and "comment" in node.parent.type else node
            span = range(comment.start_point[0] + 1, comment.end_point[0] + 2)
            if "comment" not in comment.type or not changed.issuperset(span):
                found.add(number)
    return found


def _owners(nodes: list[Node], numbers: Sequence[int]) -> list[tuple[Node, int]]:
    """The innermost definitions that hold each line. A field that a method assigns is changed through the method."""
    owners: dict[int, list[Node]] = {}
    for node in sorted(nodes[1:], key=lambda it: it.line_start - it.line_end) if numbers else ():
        for line in range(node.line_start, node.line_end + 1):
            around = owners.get(line, [])
            if node.kind in ("field", "variable") and any(it.kind in (*FUNCTION_KINDS, "property") for it in around):
                continue
            # One line can hold several definitions, side by side or one inside another.
            owners[line] = [*(it for it in around if line in (it.line, it.line_end) or it.id != node.parent), node]
    return [(node, line) for line in numbers for node in owners.get(line) or nodes[:1]]
