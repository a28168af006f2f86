"""mpg's command line. Each flag is declared once, for the parser, the help and the tool descriptions."""

from __future__ import annotations

import re
import textwrap
from collections import deque
from typing import Any, NamedTuple

from graphmind.base.errors import UsageError
from graphmind.frontends.mpg.options import LISTS, Options, options_of
from graphmind.operations.registry import MAX_COUNT


class Flag(NamedTuple):
    # Its names, and then its values: N is a number, a|b a choice, [X] may be left out and X... takes all that follow.
    usage: str
    keys: str  # The option that each value sets. Without values, the one that it switches on, or KEY=VALUE.
    help: str
    action: str = ""  # What is done instead of a search.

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
        Flag("--stdin", "stdin", "Search stdin. Implied when it is piped and no source is named."),
        Flag("--hidden", "hidden", "Hidden files too."),
        Flag("--no-ignore", "no_ignore", "Ignored files too."),
        Flag("--include GLOB", "include", "Only files that match. Repeatable."),
        Flag("--exclude GLOB", "exclude", "No files that match. Repeatable."),
        Flag("--type TYPE", "type", "Only files of a type, such as ts or py."),
    ],
    "Matching": [
        Flag("-I --ignore-case", "ignore_case", "Ignore letter case."),
        Flag("-w --word", "word", "Match whole words."),
        Flag("-F --fixed-strings", "fixed_strings", "The pattern is plain text."),
        Flag("-U --multiline", "multiline", "Let a match, and a dot, cross lines."),
        Flag("--fuzzy", "fuzzy", "Forgive two typos, unless the pattern is a regex."),
        Flag("--pattern-file FILE", "pattern_file", "Read the pattern from a file."),
    ],
    "Nodes": [
        Flag(
            "-e --effort scan|quick|normal|deep|auto",
            "effort",
            "Tokens on each side, and nodes: scan 20 and 100,000; quick 200 and 10 (the default); "
            "normal and auto 500 and 30; deep 2,000 and 100.",
        ),
        Flag("-b --before N", "before", "Tokens of context before a match."),
        Flag("-a --after N", "after", "Tokens of context after a match."),
        Flag("-n --max-nodes N", "max_nodes", "At most this many nodes."),
        Flag("--max-tokens N", "max_tokens", "At most this many tokens in all the nodes."),
        Flag("--strategy fill|deep", "strategy", "Shown in the result. Both keep the first nodes that fit."),
        Flag("--clip N", "clip_chars", "No context, and only this many characters on each side of the match."),
        Flag("--sort default|recent|oldest", "sort", "Order nodes by when their files were changed."),
        Flag("--window-curve flat|linear|log", "window_curve", "How context narrows from the first node to the last."),
        Flag("--no-auto-tune", "no_auto_tune", "Give context even in files of very long lines."),
    ],
    "Output": [
        Flag("-f --format FORMAT", "format", "llm (the default), markdown, text, json or agent-json."),
        Flag("--json", "format=json", "The same as --format json."),
        Flag("--color", "color", "Colour, even if this is no terminal."),
        Flag("--no-color", "color=false", "No colour."),
        Flag("--no-fill", "no_fill", "Accepted. A result is never padded."),
        Flag("--page N", "page", "Only this page, from 1."),
        Flag("--page-size N", "page_size", "Items on a page: 10 nodes or 20 stashes by default."),
        Flag("--all", "all", "Overrule --page."),
    ],
    "Stashes": [
        Flag("--mp-stash NAME NOTE", "mp_stash note", "Keep the result under a name, merged with what is there."),
        Flag("--mp-stash-note NOTE", "note", "What the stash is for."),
        Flag("--mp-stash-tag --mp-tag TAG", "tags", "Tag the stash. Repeatable."),
        Flag("--mp-stash-locations", "locations", "Keep no context."),
        Flag("--mp-replace", "replace", "Replace a stash of that name, rather than merge with it."),
        Flag("--mp-ttl DURATION", "ttl", "Let the stash expire after a time such as 30m, 2h or 7d."),
        Flag("--mp-from NAME", "mp_from", "Search the files of a stash."),
        Flag("--mp-compose NAME...", "mp_compose", "Search the files that are in any of these stashes."),
        Flag("--mp-intersect NAME...", "mp_intersect", "Search the files that are in all of them."),
        Flag("--mp-except NAME...", "mp_except", "Leave out one stash's files. Of several, the first minus the rest."),
        Flag("--mp-list", "", "List the stashes, the latest first.", "list"),
        Flag("--mp-list-tag TAG", "tag_filter", "List only the stashes with all such tags."),
        Flag("--mp-get NAME", "name", "Show a stash.", "get"),
        Flag("--with-nodes --full", "with_nodes", "Also its nodes, and whether each is stale."),
        Flag("--mp-drop NAME", "name", "Remove a stash.", "drop"),
        Flag("--mp-path FILE", "palace_path", "The palace file, if not .mpg/mind-palace.json."),
    ],
    "Links": [
        Flag("--mp-link FROM TO TYPE [NOTE]", "from to type note", "Link one stash to another.", "link"),
        Flag("--mp-unlink FROM TO", "from to", "Remove the links from one stash to another.", "unlink"),
        Flag("--mp-related NAME", "name", "The stashes linked to one, either way.", "related"),
        Flag("--mp-graph NAME [N]", "name depth", "The stashes within N links of one; 3 by default.", "graph"),
    ],
    "Pruning (a stash must meet every rule given)": [
        Flag("--mp-prune-older-than DURATION", "duration", "Those not updated for this long.", "prune"),
        Flag("--mp-prune-keep N", "n", "All but the latest N.", "prune"),
        Flag("--mp-prune-tag TAG", "tag", "Those with this tag.", "prune"),
        Flag("--mp-prune-expired", "expired", "Those whose time has run out."),
        Flag("--mp-prune-all", "everything", "Every stash. Needs --mp-prune-confirm.", "prune"),
        Flag("--mp-prune-confirm", "confirm", "Go ahead with --mp-prune-all."),
        Flag("--mp-prune-dry-run", "dry_run", "Only say what would go."),
    ],
    "Servers": [
        Flag("--serve", "", 'Answer {"id", "method", "params"} requests, one on each line of stdin.', "serve"),
        Flag("--serve-http", "http", "Answer them on 127.0.0.1 instead. No request may run a command.", "serve"),
        Flag("--port N", "port", "17317 by default; 0 takes a free one."),
        Flag("--allow-outside", "allow_outside", "Let HTTP requests name paths outside the current folder."),
        Flag("--allow-urls", "allow_urls", "Let HTTP requests fetch URLs."),
    ],
    "Other": [
        Flag("--ls --tree", "", "List the files that would be searched.", "ls"),
        Flag("--print-entry", "", "Print the path of a script with which Node can start this program.", "entry"),
        Flag("-v --version", "", "Print the version.", "version"),
        Flag("-h --help", "", "Print this.", "help"),
    ],
}
FLAGS = {name: flag for flags in SECTIONS.values() for flag in flags for name in flag.names}

_FOOT = """
MPG_MIND_PALACE names the palace file, MPG_PATTERN is the pattern if none is given, and MPG_FORCE_RESET=1 lets a save
replace a corrupt palace.
Exit codes: 0 found or done, 1 no matches, 2 bad arguments, 4 palace error, 99 a failed command or URL, or a fault.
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
    return "\n".join([*lines, _FOOT])


def parse(argv: list[str]) -> tuple[str, Options]:
    """The action, and its options. A flag's value may start with a dash, which rules out the usual parsers."""
    words, given, plain = deque(argv), dict[str, Any](), list[str]()
    actions: dict[str, str] = {"tool-spec": words.popleft()} if argv[:1] == ["tool-spec"] else {}
    if any(re.search("[\0\ud800-\udfff]", word) for word in argv):
        raise UsageError("an argument is not valid text")
    while words:
        word = words.popleft()
        name, equals, attached = word.partition("=")
        if word == "--":
            plain += words
            break
        if not word.startswith("-"):
            plain.append(word)
        elif (flag := FLAGS.get(name)) is None or (equals and not flag.values):
            raise UsageError(f"Unknown argument: {word[:200]}")
        else:
            _take(name, flag, words, attached if equals else None, given)
            actions |= {flag.action: name} if flag.action else {}
    if plain and "pattern_file" in given:
        raise UsageError("--pattern-file is mutually exclusive with a positional pattern; give paths with --in")
    given |= {"pattern": plain[0] if plain else None, "in": [*given.get("in", ()), *plain[1:]]}
    if action := next((it for it in ("help", "version", "entry") if it in actions), None):
        return action, Options()
    if actions and "mp_stash" in given:
        actions["search"] = "--mp-stash"
    if len(actions) > 1:
        raise UsageError(f"{' and '.join(actions.values())} cannot be given together")
    # Every other use of the palace takes the expired stashes too, so their flag needs an action only when alone.
    alone = "expired" in given and not plain and "pattern_file" not in given
    return next(iter(actions), "prune" if alone else "search"), options_of(given)


def _take(name: str, flag: Flag, words: deque[str], attached: str | None, given: dict[str, Any]) -> None:
    if not flag.values:
        key, _, value = flag.keys.partition("=")
        given[key] = value or True
        return
    for key, kind in zip(flag.keys.split(), flag.values, strict=True):
        many, optional = kind.endswith("..."), kind.startswith("[")
        values, attached = [] if attached is None else [attached], None
        while words and (many or not values) and not ((many or optional) and words[0].startswith("-")):
            if kind == "NOTE" and words[0] in FLAGS:
                optional = True
                break
            values.append(words.popleft())
        if not values and not optional:
            raise UsageError(f"Missing value for {name}" + f" <{kind.lower()}>" * (len(flag.values) > 1))
        if kind == "NAME...":
            values = [part for value in values for part in value.split(",") if part] or values
        if key in LISTS:
            given[key] = [*given.get(key, ()), *values]
        elif values:
            given[key] = _checked(name, kind.strip("[]"), values[0])


def _checked(name: str, kind: str, value: str) -> str | int:
    if kind == "N":
        if not re.fullmatch(r"\s*\+?[0-9]{1,30}\s*", value):
            raise UsageError(f"{name} must be a non-negative integer, got: {value[:80]}")
        return min(int(value), MAX_COUNT)
    if "|" in kind and (value := value.strip().lower()) not in kind.split("|"):
        raise UsageError(f"{name} must be {kind}, got: {value[:80]}")
    return value
