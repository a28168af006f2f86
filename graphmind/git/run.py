"""Runs git to read a repository, which may be untrusted.

Git's configuration is overridden, so that it can neither start a program nor change the format of git's output. The
overrides are passed with `-c`, because git before 2.31 ignores `GIT_CONFIG_COUNT`.
"""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from graphmind.base.errors import UsageError

MAX_SECONDS = 30

_SAFETY_SETTINGS = {
    "core.fsmonitor": "",  # Git before 2.36 would take "false" as the name of a program to run.
    "core.hooksPath": os.devnull,
    "core.bigFileThreshold": "8m",  # A larger file counts as binary.
    "diff.autoRefreshIndex": "false",
    "log.showSignature": "false",
}
# These are git's own defaults for the settings that change what it prints.
_OUTPUT_SETTINGS = {
    "color.ui": "false",
    "core.quotePath": "true",
    "core.safecrlf": "false",
    "diff.algorithm": "myers",
    "diff.context": "3",
    "diff.interHunkContext": "0",
    "diff.mnemonicPrefix": "false",
    "diff.noprefix": "false",
    "diff.orderFile": os.devnull,
    "diff.relative": "false",
    "diff.renameLimit": "1000",
    "diff.renames": "true",
    "diff.submodule": "short",
    "diff.suppressBlankEmpty": "false",
    "format.pretty": "medium",
    "i18n.logOutputEncoding": "UTF-8",
    "log.abbrevCommit": "false",
    "log.date": "default",
    "log.decorate": "false",
    "log.follow": "false",
    "log.showRoot": "true",
    "status.branch": "false",
    "status.relativePaths": "true",
    "status.showUntrackedFiles": "normal",
}
_SAFE_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    # A partial clone would otherwise fetch what it lacks.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "LC_ALL": "C",
}
# Only these `GIT_` variables are passed on, because they hold the user's configuration. Git sets other `GIT_`
# variables for its hooks, and their values could point git at the wrong repository.
_INHERITED_PREFIXES = ("GIT_CONFIG_", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM")
# To see whether a submodule is dirty, git would run `status` there, with the submodule's own filters.
_NO_SUBMODULE_STATUS = "--ignore-submodules=dirty"
_NO_DIFF_PROGRAMS = ("--no-ext-diff", "--no-textconv", "--no-color", _NO_SUBMODULE_STATUS)
_SAFETY_OPTIONS = {
    "diff": _NO_DIFF_PROGRAMS,
    "log": _NO_DIFF_PROGRAMS,
    "show": _NO_DIFF_PROGRAMS,
    "status": (_NO_SUBMODULE_STATUS,),
}
# These commands read working files, and so would run the filter programs that the configuration names.
_COMMANDS_THAT_RUN_FILTERS = ("diff", "status", "blame")


class GitError(UsageError):
    """There is no git, no repository or no such revision, or git took too long."""


def git(
    root: Path,
    command: str,
    *arguments: str,
    stdin: bytes = b"",
    seconds: float = MAX_SECONDS,
    index: Path | None = None,
) -> bytes:
    """Run a git command and return its output.

    Pass a user's revision through `commit_id` first, and put paths after `--`. `index` names a file to read in place of
    the repository's own index.
    """
    with ExitStack() as stack:
        settings = {**_SAFETY_SETTINGS, **_OUTPUT_SETTINGS}
        if command == "ls-files":
            # `ls-files` starts no program, so it is safe even if another user owns the repository, as in a container.
            settings["safe.directory"] = "*"
        if command in _COMMANDS_THAT_RUN_FILTERS and (filters := _filter_names(root, seconds)):
            settings["include.path"] = stack.enter_context(_file_that_disables(filters))
        options = [word for key, value in settings.items() for word in ("-c", f"{key}={value}")]
        return _output_or_raise(
            _run(root, options, [command, *_SAFETY_OPTIONS.get(command, ()), *arguments], stdin, seconds, index)
        )


def query(root: Path, command: Literal["config", "rev-parse"], *arguments: str) -> str:
    """Return a setting or a location as the user's git sees it, without the overrides that `git()` applies.

    The overrides are not needed, because `config` and `rev-parse` start no program. The output is returned without its
    final line end. If git reports a failure, as it does outside a repository, the result is empty. `GitError` is raised
    only if git cannot be run.
    """
    process = _run(root, [], [command, *arguments])
    return "" if process.returncode else os.fsdecode(process.stdout).removesuffix("\n")


def index_being_committed(root: Path) -> Path | None:
    """Return the git index file that `GIT_INDEX_FILE` names, if that file belongs to this repository.

    `git commit -a` sets the variable for its hooks.
    """
    if not (named := os.environ.get("GIT_INDEX_FILE")):
        return None
    # Git reads a relative path from the top of the checkout in which the hook runs.
    top = query(Path.cwd(), "rev-parse", "--show-toplevel")
    index = Path(top, named).resolve()
    # An index outside any git folder is for the repository of the current folder.
    is_in_git_folder = (index.parent / "HEAD").is_file()
    owner = str(index.parent) if is_in_git_folder else query(Path.cwd(), "rev-parse", "--absolute-git-dir")
    return index if index.is_file() and owner == query(root, "rev-parse", "--absolute-git-dir") else None


def _filter_names(root: Path, seconds: float) -> set[bytes]:
    keys = _output_or_raise(_run(root, [], ["config", "-z", "--list", "--name-only"], seconds=seconds)).split(b"\0")
    return {match[1] for key in keys if (match := re.fullmatch(rb"filter\.(.*)\.[^.]+", key, re.DOTALL))}


@contextmanager
def _file_that_disables(filters: Iterable[bytes]) -> Iterator[str]:
    """Write a configuration file that disables these filters, since `-c` cannot spell a name that contains `=`."""
    import tempfile

    with tempfile.NamedTemporaryFile(prefix="graphmind-git-") as file:
        for name in filters:
            escaped = re.sub(rb'["\\]', rb"\\\g<0>", name)
            file.write(b'[filter "%b"]\nclean =\nsmudge =\nprocess =\nrequired = false\n' % escaped)
        file.flush()
        yield file.name


def _run(
    root: Path,
    options: Sequence[str],
    arguments: Sequence[str],
    stdin: bytes = b"",
    seconds: float = MAX_SECONDS,
    index: Path | None = None,
) -> subprocess.CompletedProcess[bytes]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_INHERITED_PREFIXES)
    }
    environment |= _SAFE_ENVIRONMENT
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    command = ["git", "--no-pager", *options, *arguments]
    try:
        return subprocess.run(command, cwd=root, env=environment, input=stdin, capture_output=True, timeout=seconds)
    except (FileNotFoundError, NotADirectoryError):
        raise GitError("git is not installed") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} took over {seconds:g} s") from None


def _output_or_raise(process: subprocess.CompletedProcess[bytes]) -> bytes:
    if process.returncode:
        message = process.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(
            "the workspace is not in a git repository"
            if "not a git repo" in message.lower()
            else f"git: {message:.200}"
        )
    return process.stdout


def is_shallow(root: Path) -> bool:
    """Return whether the clone lacks part of its history. Raise `GitError` outside a repository."""
    return git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"


def commit_id(root: Path, revision: str) -> str | None:
    """Return the commit that a revision names, or None. The revision is never read as an option."""
    if not revision.isprintable():
        return None
    # This takes two steps, because the revision `:/text` (a search of messages) would read the suffix as more text.
    for suffix in ("", "^{commit}"):
        answer = git(root, "cat-file", "--batch-check=%(objectname)", stdin=f"{revision}{suffix}\n".encode()).split()
        if len(answer) != 1:
            return None
        revision = answer[0].decode()
    return revision


def empty_tree(root: Path) -> str:
    return git(root, "hash-object", "-t", "tree", "--stdin").decode().strip()


def blobs(root: Path, ids: Iterable[str]) -> dict[str, bytes]:
    """Return the content of each blob by its id. Blobs that the repository lacks are left out."""
    wanted = sorted(set(ids))
    output = git(root, "cat-file", "--batch", stdin="".join(f"{id_}\n" for id_ in wanted).encode()) if wanted else b""
    contents, start = {}, 0
    for id_ in wanted:
        end = output.index(b"\n", start)
        size, start = output[start:end].rpartition(b" ")[2], end + 1
        if size.isdigit():
            contents[id_] = output[start : start + int(size)]
            start += int(size) + 1
    return contents
