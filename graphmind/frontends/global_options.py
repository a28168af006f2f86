"""Reads `-C` and `--warm`, the options that come before a command.

Every command imports this module, even one that the background worker answers, so it imports only built-in modules.
"""

from __future__ import annotations

import os
import sys


def split_global_options(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    """Return the values of `-C` and `--warm`, and the words that follow those options."""
    options, rest = {"-C": "", "--warm": "auto"}, argv
    while rest and rest[0].startswith(("-C", "--warm")):
        if rest[0] in options and len(rest) > 1:
            options[rest[0]], rest = rest[1], rest[2:]
        elif rest[0].startswith("-C"):
            options["-C"], rest = rest[0].removeprefix("-C"), rest[1:]
        else:
            options["--warm"], rest = rest[0][len("--warm=") :], rest[1:]
    return options, rest


def wants_color() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
