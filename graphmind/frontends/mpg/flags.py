"""Declares and parses mpg's flags. The parser, the help and the tool descriptions all use the one table here.

In mpg's terms, a node is a match with its context, a stash is a saved result, and the palace is the file of stashes.
"""

from __future__ import annotations

import re
import textwrap
from collections import deque
from typing import Any, NamedTuple

from graphmind.base.errors import UsageError
from graphmind.frontends.mpg.options import LIST_OPTIONS, Options, parse_options
from graphmind.operations.registry import MAX_COUNT


class Flag(NamedTuple):
    # This gives the flag's names and then its values, as in `-n --max-nodes N`. `N` is a number, `a|b` is a choice,
    # `[X]` may be left out, and `X...` takes all the words that follow.
    usage: str
    # This names the fields of `Options` that the flag sets, one for each value. A flag without values sets its field to
    # True, unless a fixed value is given here, as in `format=json`.
    keys: str
    help: str
    action: str = ""  # If set, this action is run instead of a search.

    @property
    def names(self) -> list[str]:
        return [word for word in self.usage.split() if word.startswith("-")]

    @property
    def values(self) -> list[str]:
        return [word for word in self.usage.split() if not word.startswith("-")]


SECTIONS = {
    "Sources": [
        Flag("-i --in PATH...", "in", "Files, folders, globs, comma lists, or @FILE and @- for a list of paths."),
        Flag("--cmd COMMAND", "cmd", "Search what a shell command prints."),
        Flag("-u --url URL", "url", "Search what a URL serves."),
        Flag("--stdin", "stdin", "Search stdin. This is implied if stdin is piped and no source is named."),
        Flag("--hidden", "hidden", "Search hidden files too."),
        Flag("--no-ignore", "no_ignore", "Search ignored files too."),
        Flag("--include GLOB", "include", "Search only files that match. Repeatable."),
        Flag("--exclude GLOB", "exclude", "Skip files that match. Repeatable."),
        Flag("--type TYPE", "type", "Search only files of a type, such as ts or py."),
    ],
    "Matching": [
        Flag("-I --ignore-case", "ignore_case", "Ignore letter case."),
        Flag("-w --word", "word", "Match whole words."),
        Flag("-F --fixed-strings", "fixed_strings", "Treat the pattern as plain text."),
        Flag("-U --multiline", "multiline", "Let a match, and a dot, cross lines."),
        Flag("--fuzzy", "fuzzy", "Allow up to two typos, unless the pattern is a regex."),
        Flag("--pattern-file FILE", "pattern_file", "Read the pattern from a file."),
    ],
    "Nodes": [
        Flag(
            "-e --effort scan|quick|normal|deep|auto",
            "effort",
            "Set the context on each side and the node limit. scan: 20 tokens, 100,000 nodes. "
            "quick (the default): 200 tokens, 10 nodes. normal and auto: 500 tokens, 30 nodes. "
            "deep: 2,000 tokens, 100 nodes.",
        ),
        Flag("-b --before N", "before", "Show this many tokens of context before a match."),
        Flag("-a --after N", "after", "Show this many tokens of context after a match."),
        Flag("-n --max-nodes N", "max_nodes", "Return at most this many nodes."),
        Flag("--max-tokens N", "max_tokens", "Return at most this many tokens in all the nodes together."),
        Flag("--strategy fill|deep", "strategy", "This is only echoed. Both values keep the first nodes that fit."),
        Flag("--clip N", "clip_chars", "Show only this many characters on each side of a match."),
        Flag("--sort default|recent|oldest", "sort", "Order nodes by when their files were changed."),
        Flag("--window-curve flat|linear|log", "window_curve", "Choose how the context narrows in later nodes."),
        Flag("--no-auto-tune", "no_auto_tune", "Give context even in files of very long lines."),
    ],
    "Output": [
        Flag("-f --format FORMAT", "format", "Print as llm (the default), markdown, text, json or agent-json."),
        Flag("--json", "format=json", "Print JSON, like --format json."),
        Flag("--color", "color", "Use colour, even if stdout is not a terminal."),
        Flag("--no-color", "color=false", "Use no colour."),
        Flag("--no-fill", "no_fill", "This has no effect, because a result is never padded."),
        Flag("--page N", "page", "Show only this page. The first page is 1."),
        Flag("--page-size N", "page_size", "Put this many items on a page. The default is 10 nodes or 20 stashes."),
        Flag("--all", "all", "Show all items, even if --page is given."),
    ],
    "Stashes": [
        Flag("--mp-stash NAME NOTE", "mp_stash note", "Save the result as a stash, or merge it into that stash."),
        Flag("--mp-stash-note NOTE", "note", "Say what the stash is for."),
        Flag("--mp-stash-tag --mp-tag TAG", "tags", "Tag the stash. Repeatable."),
        Flag("--mp-stash-locations", "locations", "Save the matching lines without their context."),
        Flag("--mp-replace", "replace", "Replace a stash of that name, rather than merge with it."),
        Flag("--mp-ttl DURATION", "ttl", "Let the stash expire after a time such as 30m, 2h or 7d."),
        Flag("--mp-from NAME", "mp_from", "Search the files of a stash."),
        Flag("--mp-compose NAME...", "mp_compose", "Search the files that are in any of these stashes."),
        Flag("--mp-intersect NAME...", "mp_intersect", "Search the files that are in all of these stashes."),
        Flag(
            "--mp-except NAME...",
            "mp_except",
            "Skip the files of a stash. With several stashes, search the files that only the first one has.",
        ),
        Flag("--mp-list", "", "List the stashes, the latest first.", "list"),
        Flag("--mp-list-tag TAG", "tag_filter", "List only the stashes with this tag. Repeatable."),
        Flag("--mp-get NAME", "name", "Show a stash.", "get"),
        Flag("--with-nodes --full", "with_nodes", "Also show the stash's nodes, and whether each is stale."),
        Flag("--mp-drop NAME", "name", "Remove a stash.", "drop"),
        Flag("--mp-path FILE", "palace_path", "Use this palace file instead of .mpg/mind-palace.json."),
    ],
    "Links": [
        Flag("--mp-link FROM TO TYPE [NOTE]", "from to type note", "Link one stash to another.", "link"),
        Flag("--mp-unlink FROM TO", "from to", "Remove the links from one stash to another.", "unlink"),
        Flag("--mp-related NAME", "name", "List the stashes with a link to or from this stash.", "related"),
        Flag(
            "--mp-graph NAME [N]", "name depth", "List the stashes within N links of this stash; 3 by default.", "graph"
        ),
    ],
    "Pruning (a stash must meet every rule given)": [
        Flag("--mp-prune-older-than DURATION", "duration", "Remove stashes not updated for this long.", "prune"),
        Flag("--mp-prune-keep N", "n", "Remove all but the latest N stashes.", "prune"),
        Flag("--mp-prune-tag TAG", "tag", "Remove stashes with this tag.", "prune"),
        Flag("--mp-prune-expired", "expired", "Remove expired stashes."),
        Flag("--mp-prune-all", "everything", "Remove every stash. This needs --mp-prune-confirm.", "prune"),
        Flag("--mp-prune-confirm", "confirm", "Go ahead with --mp-prune-all."),
        Flag("--mp-prune-dry-run", "dry_run", "List what would be removed, and remove nothing."),
    ],
    "Servers": [
        Flag("--serve", "", 'Answer {"id", "method", "params"} requests, one on each line of stdin.', "serve"),
        Flag("--serve-http", "http", "Answer requests on 127.0.0.1. No request may run a command.", "serve"),
        Flag("--port N", "port", "Listen on this port, 17317 by default. 0 takes a free port."),
        Flag("--allow-outside", "allow_outside", "Let HTTP requests name paths outside the current folder."),
        Flag("--allow-urls", "allow_urls", "Let HTTP requests fetch URLs."),
    ],
    "Other": [
        Flag("--ls --tree", "", "List the files that would be searched.", "ls"),
        Flag("--print-entry", "", "Print the path of a script with which Node can start this program.", "entry"),
        Flag("-v --version", "", "Print the version.", "version"),
        Flag("-h --help", "", "Print this help.", "help"),
    ],
}
FLAGS = {name: flag for flags in SECTIONS.values() for flag in flags for name in flag.names}

_HELP_FOOTER = """
MPG_MIND_PALACE names the palace file, MPG_PATTERN is the pattern if none is given, and MPG_FORCE_RESET=1 lets a save
replace a corrupt palace.
Exit codes: 0 found or done, 1 no matches, 2 bad arguments, 4 palace error, 99 a failed command or URL, or a bug.
"""


def help_text() -> str:
    lines = [
        "mpg, by graphmind: search files, commands and URLs for matches with context sized in tokens.",
        "",
        "Usage: mpg [PATTERN] [PATH...] [options]",
        "       mpg tool-spec [--format anthropic|openai|gemini]",
    ]
    for title, flags in SECTIONS.items():
        lines += ["", title]
        for flag in flags:
            usage = f"  {', '.join(flag.names)} {' '.join(flag.values)}"
            lines.append(textwrap.fill(flag.help, 120, initial_indent=f"{usage:43}", subsequent_indent=" " * 43))
    return "\n".join([*lines, _HELP_FOOTER])


def parse(argv: list[str]) -> tuple[str, Options]:
    """Parse a command line into its action and options.

    No parsing library is used, because a flag's value may start with a dash.
    """
    words = deque(argv)
    raw_options: dict[str, Any] = {}
    positionals: list[str] = []
    # This maps each requested action to the flag that asked for it.
    actions: dict[str, str] = {"tool-spec": words.popleft()} if argv[:1] == ["tool-spec"] else {}
    if any(re.search("[\0\ud800-\udfff]", word) for word in argv):
        raise UsageError("an argument is not valid text")
    while words:
        word = words.popleft()
        name, equals, attached = word.partition("=")
        if word == "--":
            positionals += words
            break
        if not word.startswith("-"):
            positionals.append(word)
        elif (flag := FLAGS.get(name)) is None or (equals and not flag.values):
            raise UsageError(f"Unknown argument: {word[:200]}")
        else:
            _read_values(name, flag, words, attached if equals else None, raw_options)
            if flag.action:
                actions[flag.action] = name
    if positionals and "pattern_file" in raw_options:
        raise UsageError("--pattern-file is mutually exclusive with a positional pattern; give paths with --in")
    raw_options |= {
        "pattern": positionals[0] if positionals else None,
        "in": [*raw_options.get("in", ()), *positionals[1:]],
    }
    for action in ("help", "version", "entry"):
        if action in actions:
            return action, Options()
    if actions and "mp_stash" in raw_options:
        actions["search"] = "--mp-stash"
    if len(actions) > 1:
        raise UsageError(f"{' and '.join(actions.values())} cannot be given together")
    # Every use of the palace removes expired stashes, so --mp-prune-expired is an action only when given alone.
    only_prunes = "expired" in raw_options and not positionals and "pattern_file" not in raw_options
    return next(iter(actions), "prune" if only_prunes else "search"), parse_options(raw_options)


def _read_values(name: str, flag: Flag, words: deque[str], attached: str | None, raw_options: dict[str, Any]) -> None:
    """Move a flag's values from `words` into `raw_options`. `attached` is the value in `--flag=VALUE`."""
    if not flag.values:
        key, _, value = flag.keys.partition("=")
        raw_options[key] = value or True
        return
    for key, placeholder in zip(flag.keys.split(), flag.values, strict=True):
        many, optional = placeholder.endswith("..."), placeholder.startswith("[")
        values = [] if attached is None else [attached]
        attached = None
        while words and (many or not values):
            # Only a single, required value may start with a dash.
            if (many or optional) and words[0].startswith("-"):
                break
            if placeholder == "NOTE" and words[0] in FLAGS:
                optional = True
                break
            values.append(words.popleft())
        if not values and not optional:
            placeholder_hint = f" <{placeholder.lower()}>" if len(flag.values) > 1 else ""
            raise UsageError(f"Missing value for {name}{placeholder_hint}")
        if placeholder == "NAME...":
            values = [part for part in ",".join(values).split(",") if part] or values
        if key in LIST_OPTIONS:
            raw_options[key] = [*raw_options.get(key, ()), *values]
        elif values:
            raw_options[key] = _convert_value(name, placeholder.strip("[]"), values[0])


def _convert_value(name: str, placeholder: str, value: str) -> str | int:
    if placeholder == "N":
        if not re.fullmatch(r"\s*\+?[0-9]{1,30}\s*", value):
            raise UsageError(f"{name} must be a non-negative integer, got: {value[:80]}")
        return min(int(value), MAX_COUNT)
    if "|" in placeholder and (value := value.strip().lower()) not in placeholder.split("|"):
        raise UsageError(f"{name} must be {placeholder}, got: {value[:80]}")
    return value
