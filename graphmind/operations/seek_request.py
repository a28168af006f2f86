"""Declares the arguments of `seek`. Short flags mean what they do in ripgrep."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import field

from graphmind.operations.registry import MAX_COUNT, Request, about

_ZERO_OR_MORE = {"ge": 0, "le": MAX_COUNT}
_ONE_OR_MORE = {"ge": 1, "le": MAX_COUNT}


class _PositionalArguments(Request):
    pattern: Annotated[str, about("What to look for.")] | None = None
    paths: Annotated[list[str], about("Files, folders or globs; the workspace by default.")] = field(
        default_factory=list
    )


class SeekRequest(_PositionalArguments, kw_only=True):
    mode: Annotated[
        Literal["regex", "literal", "fuzzy", "semantic"],
        about("fuzzy forgives two typos; semantic takes a question in plain words."),
    ] = "regex"
    fixed_strings: Annotated[bool, about("The same as --mode literal.", "-F", advanced=True)] = False
    fuzzy: Annotated[bool, about("The same as --mode fuzzy.", advanced=True)] = False
    regexp: Annotated[list[str], about("A pattern; give several to match any.", "-e", advanced=True)] = field(
        default_factory=list
    )
    pattern_file: Annotated[str, about("Read patterns from a file, one on each line.", "-f", advanced=True)] | None = (
        None
    )
    ignore_case: Annotated[bool, about("Ignore letter case.", "-i")] = False
    smart_case: Annotated[bool, about("Ignore case unless the pattern has a capital.", "-S", advanced=True)] = False
    case_sensitive: Annotated[bool, about("Overrule -i and -S.", "-s", advanced=True)] = False
    word: Annotated[bool, about("Match whole words.", "--word-regexp", "-w")] = False
    line_regexp: Annotated[bool, about("Match whole lines.", "-x", advanced=True)] = False
    multiline: Annotated[bool, about("Let a match cross lines.", "-U", advanced=True)] = False
    invert_match: Annotated[bool, about("Give the lines that do not match.", "-v", advanced=True)] = False
    max_count: (
        Annotated[int, about("At most this many lines of each file.", "-m", advanced=True, **_ONE_OR_MORE)] | None
    ) = None

    in_: Annotated[list[str], about("More paths. Each may be a comma list, @FILE or @-.", advanced=True)] = field(
        default_factory=list, name="in"
    )
    glob: Annotated[list[str], about("Only files that match; a leading ! excludes.", "-g")] = field(
        default_factory=list
    )
    include: Annotated[list[str], about("Only files that match this glob.", advanced=True)] = field(
        default_factory=list
    )
    exclude: Annotated[list[str], about("No files that match this glob.", advanced=True)] = field(default_factory=list)
    type: Annotated[list[str], about("Only files of this type, such as py or rust.", "-t")] = field(
        default_factory=list
    )
    type_not: Annotated[list[str], about("No files of this type.", "-T", advanced=True)] = field(default_factory=list)
    hidden: Annotated[bool, about("Hidden files too.", advanced=True)] = False
    no_ignore: Annotated[bool, about("Ignored files too.", "-u", advanced=True)] = False
    stdin: Annotated[bool, about("Search stdin.", advanced=True)] = False
    cmd: Annotated[list[str], about("Search what a shell command prints.", advanced=True)] = field(default_factory=list)
    url: Annotated[list[str], about("Search what a URL serves.", advanced=True)] = field(default_factory=list)

    effort: Annotated[
        Literal["scan", "quick", "normal", "deep"],
        about("How much context: scan gives none; normal and deep raise the budget."),
    ] = "quick"
    before: Annotated[int, about("Tokens of context before a match.", advanced=True, **_ZERO_OR_MORE)] | None = None
    after: Annotated[int, about("Tokens of context after a match.", advanced=True, **_ZERO_OR_MORE)] | None = None
    before_context: (
        Annotated[int, about("Lines of context before a match.", "-B", advanced=True, **_ZERO_OR_MORE)] | None
    ) = None
    after_context: (
        Annotated[int, about("Lines of context after a match.", "-A", advanced=True, **_ZERO_OR_MORE)] | None
    ) = None
    context: Annotated[int, about("Lines of context on both sides.", "-C", advanced=True, **_ZERO_OR_MORE)] | None = (
        None
    )
    clip: (
        Annotated[
            int, about("No context, and only this many characters around the match.", advanced=True, **_ZERO_OR_MORE)
        ]
        | None
    ) = None
    max_nodes: Annotated[int, about("At most this many matches.", advanced=True, **_ONE_OR_MORE)] | None = None
    strategy: Annotated[
        Literal["fill", "deep"],
        about(
            "Spend the budget on more matches (fill), or on more context for the best matches (deep).", advanced=True
        ),
    ] = "fill"
    window_curve: Annotated[
        Literal["flat", "linear", "log"], about("How context shrinks for lower-ranked matches.", advanced=True)
    ] = "flat"
    sort: Annotated[Literal["rank", "recent", "oldest", "path"], about("The order of matches.", advanced=True)] = "rank"
    page: Annotated[int, about("Which page of matches, from 1.", advanced=True, **_ONE_OR_MORE)] | None = None
    page_size: Annotated[int, about("Matches on a page; 10 by default.", advanced=True, **_ONE_OR_MORE)] | None = None
    explain: Annotated[bool, about("Give the parts of each score.", advanced=True)] = False
    files_with_matches: Annotated[bool, about("Only name the files that match.", "-l")] = False
    count: Annotated[bool, about("Only count each file's matching lines.", "-c", advanced=True)] = False
    ls: Annotated[bool, about("List the files that would be searched.", "--files", advanced=True)] = False
    line_number: Annotated[
        bool,
        about("Has no effect: paths and line numbers are always shown.", "-n", "-H", "--no-heading", advanced=True),
    ] = False
