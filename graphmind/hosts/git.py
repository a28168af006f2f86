"""Defines the lines that run graphmind after a commit, and finds the folder in which git looks for hooks.

If the existing post-commit hook is a shell script, these lines are added to it. Any other hook is renamed, and a new
script runs both graphmind and the renamed hook.
"""

from __future__ import annotations

import json
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from graphmind.base.errors import UsageError
from graphmind.git.run import query
from graphmind.hosts.parts import Block, Installed, Setup

HOOK = "post-commit"
RENAMED_HOOK = "post-commit.before-graphmind"

_SHELL_SHEBANG = re.compile(r"#![ \t]*(?:/usr)?(?:/local)?/bin/(?:env[ \t]+)?(?:ba|da|k|z)?sh(?:[ \t]+[-\w \t]*)?\n")
_EMPTY_SCRIPT = "#!/bin/sh\n"
# graphmind's lines go after the shebang, and after the line that sources husky.sh. In husky 5 to 8, husky.sh starts the
# script again, so anything above that line runs twice.
_PREAMBLE = re.compile(r"(?:#!.*\n?)?(?:(?:[ \t]*(?:#.*)?\n)*\. .*/_/husky\.sh.*\n)?")
# husky 4 and yorkie regenerate a hook that contains their comment. They leave any other hook alone.
_HUSKY_4_MARK = re.compile(r"(?m)^#(?: ?husky|yorkie)\b")


def hook_command(setup: Setup) -> str:
    # Git runs a hook at the top of the checkout, whichever worktree that is.
    subfolder = "." if setup.user else query(setup.root, "rev-parse", "--show-prefix") or "."
    return shlex.join([*setup.program, "-C", subfolder, *setup.hook[len(setup.program) :]])


def _silent_command(setup: Setup) -> str:
    return f"{hook_command(setup)} </dev/null >/dev/null 2>&1 || true"


@dataclass
class HuskyScript(Block):
    """graphmind's lines in a script that husky passes to `sh`. Such a script does not have to be executable."""

    name: str = HOOK
    comment: str = "# {}"

    def lines(self, setup: Setup) -> str:
        return f"{_silent_command(setup)}\n"

    def insert(self, text: str, block: str) -> str:
        """Insert the block at the top, since a script may end with `exit` or `exec`."""
        text = text or _EMPTY_SCRIPT
        preamble = match[0] if (match := _PREAMBLE.match(text)) else ""
        line_end = "\n" if preamble and not preamble.endswith("\n") else ""
        return preamble + line_end + block + text[len(preamble) :]

    def remove(self, text: str, original: str) -> str:
        remaining = super().remove(text, original)
        was_made_by_install = remaining != text and remaining == _EMPTY_SCRIPT and not original
        return "" if was_made_by_install else remaining

    def find(self, text: str) -> Installed | None:
        span = self._find_span(text)
        return Installed(shlex.split(text[span[0] : span[1]], comments=True)[:1]) if span else None


@dataclass
class PostCommit(HuskyScript):
    """graphmind's lines in a hook that git runs as a program. They also run the user's renamed hook, if any."""

    # If true, the renamed hook is sourced instead of executed. husky 4 needs this because it takes the hook's name from
    # `$0`, which must stay `post-commit`.
    sources_renamed_hook: bool = False

    def lines(self, setup: Setup) -> str:
        renamed = f'"$(dirname "$0")/{RENAMED_HOOK}"'
        run_renamed = f"(. {renamed})" if self.sources_renamed_hook else f'{renamed} "$@"'
        return f"{super().lines(setup)}if [ -x {renamed} ]; then {run_renamed}; fi\n"


@dataclass
class LefthookCommand(Block):
    """graphmind's command in lefthook's configuration."""

    name: str = HOOK
    comment: str = "# {}"

    def lines(self, setup: Setup) -> str:
        # A JSON string is a YAML string too.
        run = json.dumps(_silent_command(setup), ensure_ascii=False)
        return f"{HOOK}:\n  commands:\n    graphmind:\n      run: {run}\n"

    def find(self, text: str) -> Installed | None:
        if (span := self._find_span(text)) is None:
            return None
        run = re.search(r'run: (".*")', text[span[0] : span[1]])
        return Installed(shlex.split(json.loads(run[1]))[:1] if run else [])


def is_husky_4_hook(text: str) -> bool:
    return bool(_HUSKY_4_MARK.search(text))


def must_be_renamed(path: Path, text: str) -> bool:
    """Say whether an existing hook must be renamed, because lines cannot safely be added to it.

    A hook is renamed if it is not a shell script, or if husky 4 generated it. A symbolic link is renamed because its
    target may serve other hooks. A hook that is not executable is renamed so that it stays disabled.
    """
    if not os.path.lexists(path) or PostCommit().find(text):
        return False
    return path.is_symlink() or not os.access(path, os.X_OK) or not _SHELL_SHEBANG.match(text) or is_husky_4_hook(text)


def hooks_folder(root: Path, *, user: bool) -> Path:
    if user:
        folder = query(root, "config", "--global", "--type=path", "core.hooksPath")
        if not os.path.isabs(folder):
            raise UsageError("git has no hooks for a user unless its global core.hooksPath is set; install per project")
    elif not (folder := query(root, "rev-parse", "--git-path", "hooks")):
        raise UsageError(f"{root} is not in a git repository")
    elif not _hooks_belong_to_repository(root):
        raise UsageError(f"git takes its hooks from {folder}, which all your repositories share; to use it, add --user")
    return Path(os.path.normpath(root / folder))


def _hooks_belong_to_repository(root: Path) -> bool:
    scope, _, value = query(root, "config", "--show-scope", "--type=path", "core.hooksPath").partition("\t")
    return scope not in ("global", "system") or not os.path.isabs(value)
