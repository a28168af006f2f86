"""Fits an answer to its budget: whole items, valid in its format, saying what was left out."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, NotRequired, TypedDict, TypeVar

import msgspec

from graphmind.base.errors import UsageError

CHARACTERS_PER_TOKEN = 4
DEFAULT_TOKENS = 2000

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


class Note(TypedDict):
    chunk_id: str
    symbol: str
    state: str
    text: str  # Its first line.


class Paged(TypedDict):
    """What may be added to any result."""

    total: NotRequired[int]
    truncated: NotRequired[bool]
    next_offset: NotRequired[int]
    needs_tokens: NotRequired[int]  # Given when not even one item fits.
    notes: NotRequired[list[Note]]  # From the memory, on the symbols shown.
    aside: NotRequired[str]


Result = TypeVar("Result", bound=Mapping[str, Any], covariant=True)
Renderer = Callable[[Any], str]


@dataclass(frozen=True)
class Items(Generic[Result]):
    """An answer before it is cut. Only the items that may be shown are ever built."""

    total: int
    build: Callable[[int, int], Result]  # The result that holds the items from one position up to another.
    exit_code: int | None = None  # By default 0, or 1 if there are no items.
    tokens: int = DEFAULT_TOKENS
    start: int = 0
    limit: int | None = None
    # The same items at smaller sizes, to try in turn when not even one fits.
    smaller: Callable[[], Items[Result] | None] = lambda: None
    fill: bool = False  # Turn to the smaller ones unless all fit.


class Answer(NamedTuple):
    text: str  # All that is printed.
    code: int
    result: Mapping[str, Any]


def with_remark(items: Items[Any], aside: str) -> Items[Any]:
    """The same answer with a remark at its end, which counts against the budget."""

    def build(start: int, stop: int) -> Any:
        result = items.build(start, stop)
        return {**result, "aside": "; ".join(filter(None, (result.get("aside"), aside)))}

    def smaller() -> Items[Any] | None:
        return with_remark(less, aside) if (less := items.smaller()) else None

    return replace(items, build=build, smaller=smaller)


def fit_to_budget(
    items: Items[Any], render: Renderer, *, offset: int = 0, tokens: int | None = None, whole: bool
) -> Answer:
    if offset >= items.total > 0 and not whole:
        raise UsageError(f"offset {offset} is past the last of the {items.total:,} items")
    start = min(0 if whole else offset or items.start, items.total)
    code = int(not items.total) if items.exit_code is None else items.exit_code

    def answer(count: int, **extra: int) -> Answer:
        result = {**items.build(start, start + count), "total": items.total, "truncated": start + count < items.total}
        if result["truncated"]:
            result["next_offset"] = start + count
        result |= extra
        return Answer(render(result) + "\n", code, result)

    if whole:
        return answer(items.total)
    tokens = tokens or items.tokens
    room = tokens * CHARACTERS_PER_TOKEN
    most = min(items.total - start, items.total if items.limit is None else items.limit)
    if items.fill:
        # No item is shorter than a token, which spares building a huge answer only to measure it.
        if most <= tokens and len((every := answer(most)).text) <= room:
            return every
    elif best := _most_that_fit(answer, most, room):
        return best
    if smaller := items.smaller():
        return fit_to_budget(smaller, render, offset=offset, tokens=tokens, whole=False)
    needed = tokens_in(answer(min(most, 1)).text)
    if most and len((empty := answer(0, needs_tokens=needed)).text) <= room:
        return empty
    raise UsageError(f"max_tokens {tokens} is too small for this answer, which needs at least {needed}")


def _most_that_fit(answer: Callable[[int], Answer], most: int, room: int) -> Answer | None:
    """Items are of like size, so each try says roughly where to look next."""
    best, low, high = None, min(most, 1), most
    count = min(most, 24)
    while low <= high:
        tried = answer(count)
        if len(tried.text) <= room:
            best, low = tried, count + 1
        else:
            high = count - 1
        margin = (high - low) // 16 if high < most else 0
        count = min(max(count * room // len(tried.text), low + margin), high - margin)
    # The last item may be shorter than the notice that it was left out.
    if low == most > 0 and len((tried := answer(most)).text) <= room:
        return tried
    return best


def tokens_in(text: str) -> int:
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def as_json(result: object) -> str:
    return msgspec.json.encode(result).decode()


def as_text(lines: Callable[[Any], list[str]]) -> Renderer:
    return lambda result: printable("\n".join([*lines(result), *note_lines(result), *truncation_lines(result)]))


def note_lines(result: Paged) -> list[str]:
    lines = []
    for note in result.get("notes", ()):
        state = " (changed)" * (note["state"] == "changed")
        lines.append(f"note [{note['chunk_id'][-8:]}] on {note['symbol']}{state}: {note['text']}")
    return [*lines, result["aside"]] if "aside" in result else lines


def truncation_lines(result: Paged) -> list[str]:
    """The line that says what was cut and how to get it, if anything was."""
    if not result["truncated"]:
        return []
    remaining = result["total"] - result["next_offset"]
    if "needs_tokens" in result:
        return [f"… {remaining} left out: the next needs --max-tokens {result['needs_tokens']}"]
    return [f"… {remaining} more: --offset {result['next_offset']} or --all"]


def printable(text: str) -> str:
    """A file's text must not be able to steer the terminal."""
    return _CONTROLS.sub("\ufffd", text)


def pluralize(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
