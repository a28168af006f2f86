"""Runs git to read a repository, which may be a stranger's: nothing that its configuration names is ever run."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from graphmind.errors import UsageError

MAX_SECONDS = 30

_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.bigFileThreshold": "8m",  # A larger file counts as binary.
    "diff.autoRefreshIndex": "false",
    "log.showSignature": "false",
}
_SAFE_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    # A partial clone would otherwise fetch what it lacks.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "LC_ALL": "C",
}
# Git gives its hooks others, which point at a repository by a relative path.
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES")
_COMPARING = ("diff", "log", "show")
_NO_PROGRAMS = ("--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=all")


class GitError(UsageError):
    """There is no git, no repository or no such revision, or git took too long."""


def git(root: Path, command: str, *arguments: str, stdin: bytes = b"", seconds: float = MAX_SECONDS) -> bytes:
    """What a command prints. Pass a user's revision through `commit_id` first, and paths after `--`."""
    settings = dict(_SETTINGS)
    if command in ("diff", "status"):
        # Only these read working files, and so would run filters. No option turns them all off.
        for key in _run(root, ["config", "-z", "--list", "--name-only"], settings, b"", seconds).split(b"\0"):
            if key.startswith(b"filter."):
                driver = os.fsdecode(key).rpartition(".")[0]
                settings |= {f"{driver}.clean": "", f"{driver}.process": "", f"{driver}.required": "false"}
    guards = _NO_PROGRAMS if command in _COMPARING else _NO_PROGRAMS[-1:] if command == "status" else ()
    return _run(root, [command, *guards, *arguments], settings, stdin, seconds)


def _run(root: Path, arguments: list[str], settings: dict[str, str], stdin: bytes, seconds: float) -> bytes:
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name in _INHERITED}
    environment |= {**_SAFE_ENVIRONMENT, "GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    try:
        command = ["git", "--no-pager", *arguments]
        done = subprocess.run(command, cwd=root, env=environment, input=stdin, capture_output=True, timeout=seconds)
    except (FileNotFoundError, NotADirectoryError):
        raise GitError("git is not installed") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} took over {seconds:g} s") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(
            "the workspace is not in a git repository" if "not a git repo" in said.lower() else f"git: {said:.200}"
        )
    return done.stdout


def is_shallow(root: Path) -> bool:
    """Raises `GitError` outside a repository."""
    return git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"


def commit_id(root: Path, revision: str) -> str | None:
    """The commit that a revision names, if any: `HEAD` names none before the first. It is never read as an option."""
    if not revision.isprintable():
        return None
    # A search of messages, `:/text`, would take a suffix for part of its text.
    for suffix in ("", "^{commit}"):
        answer = git(root, "cat-file", "--batch-check=%(objectname)", stdin=f"{revision}{suffix}\n".encode()).split()
        if len(answer) != 1:
            return None
        revision = answer[0].decode()
    return revision


def empty_tree(root: Path) -> str:
    return git(root, "hash-object", "-t", "tree", "--stdin").decode().strip()


def blobs(root: Path, ids: Iterable[str]) -> dict[str, bytes]:
    """Those that the repository has."""
    wanted = sorted(set(ids))
    output = git(root, "cat-file", "--batch", stdin="".join(f"{id_}\n" for id_ in wanted).encode()) if wanted else b""
    found, start = {}, 0
    for id_ in wanted:
        end = output.index(b"\n", start)
        size, start = output[start:end].rpartition(b" ")[2], end + 1
        if size.isdigit():
            found[id_] = output[start : start + int(size)]
            start += int(size) + 1
    return found
