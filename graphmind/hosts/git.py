"""The post-commit hook. A shell script gains a few lines; any other hook is set aside, and run from one."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from graphmind.errors import UsageError
from graphmind.hosts.parts import Block, Found, Setup

CHAINED = "post-commit.before-graphmind"

_SHELL = re.compile(r"#![ \t]*(?:/usr)?(?:/local)?/bin/(?:env[ \t]+)?(?:ba|da|k|z)?sh(?:[ \t]+[-\w \t]*)?\n")
_NEW = "#!/bin/sh\n"


@dataclass
class PostCommit(Block):
    name: str = "post-commit"
    comment: str = "# {}"

    def lines(self, setup: Setup) -> str:
        # Git runs a hook at the top of the checkout, whichever worktree that is.
        within = "." if setup.user else _git(setup.root, "rev-parse", "--show-prefix") or "."
        command = shlex.join([*setup.program, "-C", within, *setup.hook[len(setup.program) :]])
        earlier = f'"$(dirname "$0")/{CHAINED}"'
        return f'{command} </dev/null >/dev/null 2>&1 || true\nif [ -x {earlier} ]; then {earlier} "$@"; fi\n'

    def placed(self, text: str, block: str) -> str:
        """At the top, since a script may end with `exit` or `exec`."""
        first, _, rest = (text or _NEW).partition("\n")
        return f"{first}\n{block}{rest}"

    def remove(self, text: str, original: str) -> str:
        left = super().remove(text, original)
        return "" if left == _NEW != text and not original else left

    def find(self, text: str) -> Found | None:
        span = self._span(text)
        return Found(shlex.split(text[span[0] : span[1]], comments=True)[:1]) if span else None


def must_be_set_aside(path: Path, text: str) -> bool:
    """A link's target may serve other hooks too, and a hook that cannot be run must not start to."""
    if not os.path.lexists(path) or PostCommit().find(text):
        return False
    return path.is_symlink() or not os.access(path, os.X_OK) or not _SHELL.match(text)


def hook_path(root: Path, *, user: bool) -> Path:
    if user:
        if not (folder := _git(root, "config", "--global", "--type=path", "core.hooksPath")) or not os.path.isabs(
            folder
        ):
            raise UsageError("git has no hooks for a user unless its global core.hooksPath is set; install per project")
    elif not (folder := _git(root, "rev-parse", "--git-path", "hooks")):
        raise UsageError(f"{root} is not in a git repository")
    elif not _is_local(root):
        raise UsageError(f"git takes its hooks from {folder}, which all your repositories share; to use it, add --user")
    return Path(os.path.normpath(root / folder), "post-commit")


def _is_local(root: Path) -> bool:
    scope, _, value = _git(root, "config", "--show-scope", "--type=path", "core.hooksPath").partition("\t")
    return scope not in ("global", "system") or not os.path.isabs(value)


def _git(root: Path, *words: str) -> str:
    """Empty if git has no answer. `git.run` will not do, since it hides where the hooks are."""
    import subprocess

    try:
        done = subprocess.run(["git", *words], cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"git cannot be run: {error}") from None
    return "" if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")
