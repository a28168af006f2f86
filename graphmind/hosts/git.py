"""The lines that run graphmind after a commit, and the folder in which git looks for hooks.

A shell script gains a few lines; any other hook is set aside, and run from one.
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
from graphmind.hosts.parts import Block, Found, Setup

HOOK = "post-commit"
CHAINED = "post-commit.before-graphmind"

_SHELL = re.compile(r"#![ \t]*(?:/usr)?(?:/local)?/bin/(?:env[ \t]+)?(?:ba|da|k|z)?sh(?:[ \t]+[-\w \t]*)?\n")
_NEW = "#!/bin/sh\n"
# The first line, and the one by which husky 5 to 8 run the whole script again, so that all above it runs twice.
_PREAMBLE = re.compile(r"(?:#!.*\n?)?(?:(?:[ \t]*(?:#.*)?\n)*\. .*/_/husky\.sh.*\n)?")
# By these marks husky 4 and yorkie know a hook as theirs, to be written anew. They leave any other hook alone.
_HUSKY_4_MARK = re.compile(r"(?m)^#(?: ?husky|yorkie)\b")


def hook_command(setup: Setup) -> str:
    # Git runs a hook at the top of the checkout, whichever worktree that is.
    within = "." if setup.user else query(setup.root, "rev-parse", "--show-prefix") or "."
    return shlex.join([*setup.program, "-C", within, *setup.hook[len(setup.program) :]])


def _silent_command(setup: Setup) -> str:
    return f"{hook_command(setup)} </dev/null >/dev/null 2>&1 || true"


@dataclass
class HuskyScript(Block):
    """Lines in a script that husky gives to `sh`, so that it needs neither a first line nor a mode."""

    name: str = HOOK
    comment: str = "# {}"

    def lines(self, setup: Setup) -> str:
        return f"{_silent_command(setup)}\n"

    def placed(self, text: str, block: str) -> str:
        """At the top, since a script may end with `exit` or `exec`."""
        text = text or _NEW
        preamble = match[0] if (match := _PREAMBLE.match(text)) else ""
        line_end = "\n" if preamble and not preamble.endswith("\n") else ""
        return preamble + line_end + block + text[len(preamble) :]

    def remove(self, text: str, original: str) -> str:
        left = super().remove(text, original)
        return "" if left == _NEW != text and not original else left

    def find(self, text: str) -> Found | None:
        span = self._span(text)
        return Found(shlex.split(text[span[0] : span[1]], comments=True)[:1]) if span else None


@dataclass
class PostCommit(HuskyScript):
    """Lines in a hook that is run as a program."""

    # husky 4 takes the hook's name from `$0`, which stays `post-commit` only if its script is sourced.
    sources_earlier: bool = False

    def lines(self, setup: Setup) -> str:
        earlier = f'"$(dirname "$0")/{CHAINED}"'
        run_earlier = f"(. {earlier})" if self.sources_earlier else f'{earlier} "$@"'
        return f"{super().lines(setup)}if [ -x {earlier} ]; then {run_earlier}; fi\n"


@dataclass
class LefthookCommand(Block):
    """A command in lefthook's configuration."""

    name: str = HOOK
    comment: str = "# {}"

    def lines(self, setup: Setup) -> str:
        # A JSON string is a YAML string too.
        run = json.dumps(_silent_command(setup), ensure_ascii=False)
        return f"{HOOK}:\n  commands:\n    graphmind:\n      run: {run}\n"

    def find(self, text: str) -> Found | None:
        if (span := self._span(text)) is None:
            return None
        run = re.search(r'run: (".*")', text[span[0] : span[1]])
        return Found(shlex.split(json.loads(run[1]))[:1] if run else [])


def is_of_husky_4(text: str) -> bool:
    return bool(_HUSKY_4_MARK.search(text))


def must_be_set_aside(path: Path, text: str) -> bool:
    """A link's target may serve other hooks too, and a hook that cannot be run must not start to."""
    if not os.path.lexists(path) or PostCommit().find(text):
        return False
    return path.is_symlink() or not os.access(path, os.X_OK) or not _SHELL.match(text) or is_of_husky_4(text)


def hooks_folder(root: Path, *, user: bool) -> Path:
    if user:
        folder = query(root, "config", "--global", "--type=path", "core.hooksPath")
        if not os.path.isabs(folder):
            raise UsageError("git has no hooks for a user unless its global core.hooksPath is set; install per project")
    elif not (folder := query(root, "rev-parse", "--git-path", "hooks")):
        raise UsageError(f"{root} is not in a git repository")
    elif not _is_local(root):
        raise UsageError(f"git takes its hooks from {folder}, which all your repositories share; to use it, add --user")
    return Path(os.path.normpath(root / folder))


def _is_local(root: Path) -> bool:
    scope, _, value = query(root, "config", "--show-scope", "--type=path", "core.hooksPath").partition("\t")
    return scope not in ("global", "system") or not os.path.isabs(value)
