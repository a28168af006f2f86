"""Defines the options of an mpg command line or request. Their names match the parameters of mpg's server."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from graphmind.base.durations import duration_ms
from graphmind.base.errors import UsageError
from graphmind.operations.registry import MAX_COUNT, as_list

Size = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Count = Annotated[int, Meta(ge=1, le=MAX_COUNT)]
Name = Annotated[str, Meta(min_length=1)]


class Source(Struct, omit_defaults=True):
    id: str
    type: Literal["file", "command", "url", "stdin"]
    label: str | None = None


class Node(Struct, kw_only=True):
    """A match with its lines of context."""

    id: int = 0
    source: Source
    match_line: Count
    start_line: Count
    end_line: Count
    context_before: list[str] = []
    match_text: str
    context_after: list[str] = []
    match_spans: list[tuple[int, int]] = []
    tokens: int = 0


class Options(Struct, kw_only=True):
    """Holds the options of any action. `flags.py` describes them. As in mpg, an unknown parameter is ignored."""

    pattern: str = ""
    pattern_file: str | None = None
    fuzzy: bool = False
    ignore_case: bool = False
    word: bool = False
    fixed_strings: bool = False
    multiline: bool = False

    in_: list[str] = field(default_factory=list, name="in")
    cmd: str = ""
    url: str = ""
    stdin: bool = False
    hidden: bool = False
    no_ignore: bool = False
    include: list[str] = []
    exclude: list[str] = []  # These are globs, but for `palace.except` they are names of stashes.
    type: str = ""  # This is a type of file, but for `palace.link` it is the link's type.
    mp_from: Name | None = None
    mp_compose: list[str] = []
    mp_intersect: list[str] = []
    mp_except: list[str] = []

    effort: Literal["scan", "quick", "normal", "deep", "auto"] = "quick"
    before: Size | None = None
    after: Size | None = None
    max_nodes: Count | None = None
    max_tokens: Size | None = None
    strategy: Literal["fill", "deep"] = "fill"
    clip_chars: Size | None = None
    sort: Literal["default", "relevance", "recent", "oldest"] = "default"
    window_curve: Literal["flat", "linear", "log"] = "flat"
    no_auto_tune: bool = False

    format: str = ""
    color: bool | None = None
    no_fill: bool = False
    page: Size = 0
    page_size: Count | None = None
    all: bool = False

    palace_path: Name | None = None
    mp_stash: Name | None = None
    name: str = ""
    note: str = ""
    tags: list[str] = []
    tag_filter: list[str] = []
    nodes: list[Node] | None = None
    replace: bool = False
    locations: bool = False
    ttl: str | None = None
    with_nodes: bool = False
    names: list[str] = []
    base: str = ""
    from_: str = field(default="", name="from")
    to: str = ""
    depth: Size = 3

    duration: str | None = None
    n: Size | None = None
    tag: Name | None = None
    expired: bool = False
    everything: bool = False
    confirm: bool = False
    dry_run: bool = False

    port: Annotated[int, Meta(ge=0, le=65535)] = 17317
    http: bool = False
    allow_outside: bool = False
    allow_urls: bool = False

    @property
    def names_a_source(self) -> bool:
        """Say whether the options name something to search: paths, a command, a URL, stdin or a saved result."""
        stashes = self.mp_from or self.mp_compose or self.mp_intersect or self.mp_except
        return bool(self.in_ or self.cmd or self.url or self.stdin or stashes)


LIST_OPTIONS = {option.encode_name for option in msgspec.structs.fields(Options) if option.type == list[str]}


def parse_options(raw_options: Mapping[str, Any]) -> Options:
    """Convert and check raw option values. A bad value is refused here, before a command runs or a file changes."""
    values = {key: value for key, value in raw_options.items() if value is not None}
    values |= {
        key: as_list(value, key) for key, value in values.items() if key in LIST_OPTIONS and isinstance(value, str)
    }
    try:
        options = msgspec.convert(values, Options, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(str(error).replace("`$.", "`")) from None
    for duration in (options.ttl, options.duration):
        if duration is not None:
            duration_ms(duration, bare_is_ms=True)
    return options
