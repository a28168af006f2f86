"""Rewrites alternative spellings of a command line, such as `code find_callers`, into the form that Typer parses."""

from __future__ import annotations

from collections.abc import Container

from graphmind.frontends.global_options import split_global_options
from graphmind.frontends.help_panels import GROUP_DESCRIPTIONS
from graphmind.operations.catalog import TOOLS, all_commands, all_operations

_COLOR_FLAGS = {"always": ["--color"], "never": ["--no-color"], "auto": []}


def normalize_argv(argv: list[str], top_level_names: Container[str]) -> list[str]:
    """Return the command line in its standard spelling. `top_level_names` are the program's commands and groups."""
    words = split_global_options(argv)[1]
    global_options = argv[: len(argv) - len(words)]
    if words:
        words = _apply_tool_action(words)
        # The word `memory` may be left out before its subcommands, unless a top-level command has the same name.
        if words[0] not in top_level_names and f"memory {words[0]}" in all_commands():
            words = ["memory", *words]
        elif words[0] in GROUP_DESCRIPTIONS or words[0] not in top_level_names:
            words = _expand_operation_name(words)
    return _expand_color_values([*global_options, *words])


def _expand_operation_name(words: list[str]) -> list[str]:
    """Turn an operation's name, such as `code find_callers`, into its command, such as `callers`."""
    if len(words) < 2 or " ".join(words[:2]) in all_commands():
        return words
    operation = all_operations().get(".".join(words[:2]).replace("-", "_"))
    return [*operation.command.split(), *words[2:]] if operation else words


def _apply_tool_action(words: list[str]) -> list[str]:
    """Turn `related callees NAME` and `related --action callees NAME` into `callees NAME`."""
    actions = TOOLS.get(words[0], ())
    if len(actions) < 2:
        return words
    for index, word in enumerate(words):
        if word == "--":
            break
        if word == "--action" and words[index + 1 :] and words[index + 1] in actions:
            return [words[index + 1], *words[1:index], *words[index + 2 :]]
        if word.startswith("--action=") and (action := word.removeprefix("--action=")) in actions:
            return [action, *words[1:index], *words[index + 1 :]]
    # An action needs a name after it. In `read outline` with no further name, `outline` is the symbol to read.
    if len(words) > 2 and words[1] in actions and not words[2].startswith("-"):
        return words[1:]
    return words


def _expand_color_values(argv: list[str]) -> list[str]:
    """Turn ripgrep's `--color always|never|auto` into graphmind's flags, which take no value."""
    words: list[str] = []
    for index, word in enumerate(argv):
        if word == "--":
            return words + argv[index:]
        if words[-1:] == ["--color"] and word in _COLOR_FLAGS:
            words[-1:] = _COLOR_FLAGS[word]
        elif word.startswith("--color="):
            words += _COLOR_FLAGS.get(word.removeprefix("--color="), [word])
        else:
            words.append(word)
    return words
