"""Fits an answer to its token budget.

An answer that is cut shows only whole items, stays valid in its format, and says how much was left out.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, NotRequired, TypedDict, TypeVar

import msgspec

from graphmind.base.errors import UsageError

# Tokens are estimated from the length of a text, so that no model's tokenizer is needed.
CHARACTERS_PER_TOKEN = 4
DEFAULT_TOKENS = 2000
# The search for the number of items that fit starts here, which is near a typical page.
_FIRST_GUESS = 24

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


class Note(TypedDict):
    """A note from the memory, as an answer about code shows it."""

    chunk_id: str
    symbol: str
    state: str
    text: str  # This is only the note's first line.


class Paged(TypedDict):
    """Serves as the base of every result type. These keys are added to a result after its operation has run."""

    total: NotRequired[int]
    truncated: NotRequired[bool]
    next_offset: NotRequired[int]
    needs_tokens: NotRequired[int]  # If not even one item fits, this is the budget that the next item needs.
    notes: NotRequired[list[Note]]  # These are the memory's notes on the symbols shown.
    aside: NotRequired[str]  # This is a remark on the answer as a whole, such as why it has no notes.


Result = TypeVar("Result", bound=Mapping[str, Any], covariant=True)
Renderer = Callable[[Any], str]


@dataclass(frozen=True)
class Items(Generic[Result]):
    """Holds an answer that has not yet been cut to the budget. Every operation returns an `Items`.

    It holds a function that builds the items, rather than the items themselves, so that an item is built only if it may
    be shown.
    """

    total: int
    build: Callable[[int, int], Result]  # `build(start, stop)` returns the result with that slice of the items.
    exit_code: int | None = None  # By default this is 0, or 1 if there are no items.
    tokens: int = DEFAULT_TOKENS  # This is the budget if the request gives none.
    start: int = 0  # This is the offset if the request gives none.
    limit: int | None = None  # No more items than this are shown, even if they fit.
    # This returns the same items in a shorter form, or None if there is no such form. The shorter form is tried when
    # not even one item fits.
    smaller: Callable[[], Items[Result] | None] = lambda: None
    prefer_smaller: bool = False  # If true, the shorter form is tried whenever any item would be left out.


class Answer(NamedTuple):
    text: str  # This is exactly what is printed.
    exit_code: int
    result: Mapping[str, Any]


def with_remark(items: Items[Any], remark: str) -> Items[Any]:
    """Return the same answer with a remark at its end. The remark counts against the budget."""

    def smaller() -> Items[Any] | None:
        shorter = items.smaller()
        return with_remark(shorter, remark) if shorter else None

    return replace(items, build=lambda start, stop: add_remark(items.build(start, stop), remark), smaller=smaller)


def add_remark(result: Mapping[str, Any], remark: str) -> dict[str, Any]:
    """Return a copy of a result with a remark appended to its `aside` field."""
    earlier = result.get("aside")
    return {**result, "aside": f"{earlier}; {remark}" if earlier else remark}


def fit_to_budget(
    items: Items[Any], render: Renderer, *, offset: int = 0, tokens: int | None = None, whole: bool
) -> Answer:
    """Render as many items from `offset` on as fit in `tokens`, or all items if `whole` is set."""
    if offset >= items.total > 0 and not whole:
        raise UsageError(f"offset {offset} is past the last of the {items.total:,} items")
    start = min(0 if whole else offset or items.start, items.total)
    code = items.exit_code
    if code is None:
        code = 0 if items.total else 1

    def answer(count: int, **extra: int) -> Answer:
        result = {**items.build(start, start + count), "total": items.total, "truncated": start + count < items.total}
        if result["truncated"]:
            result["next_offset"] = start + count
        result |= extra
        return Answer(render(result) + "\n", code, result)

    if whole:
        return answer(items.total)
    tokens = tokens or items.tokens
    max_characters = tokens * CHARACTERS_PER_TOKEN
    max_items = min(items.total - start, items.total if items.limit is None else items.limit)
    if items.prefer_smaller:
        # Each item takes at least one token. So if there are more items than tokens, they cannot all fit and are not
        # built.
        if max_items <= tokens and len((complete := answer(max_items)).text) <= max_characters:
            return complete
    elif best := _largest_that_fits(answer, max_items, max_characters):
        return best
    if smaller := items.smaller():
        return fit_to_budget(smaller, render, offset=offset, tokens=tokens, whole=False)
    needed = tokens_in(answer(min(max_items, 1)).text)
    if max_items and len((empty := answer(0, needs_tokens=needed)).text) <= max_characters:
        return empty
    raise UsageError(f"max_tokens {tokens} is too small for this answer, which needs at least {needed}")


def _largest_that_fits(answer: Callable[[int], Answer], max_items: int, max_characters: int) -> Answer | None:
    """Return the largest answer that fits, or None if not even one item fits.

    Items are of similar size, so this is an interpolation search: each attempt's length suggests the next count.
    """
    best, low, high = None, min(max_items, 1), max_items
    count = min(max_items, _FIRST_GUESS)
    while low <= high:
        attempt = answer(count)
        if len(attempt.text) <= max_characters:
            best, low = attempt, count + 1
        else:
            high = count - 1
        # Staying away from the bounds makes each attempt narrow the range, even if the sizes are uneven.
        margin = (high - low) // 16 if high < max_items else 0
        count = min(max(count * max_characters // len(attempt.text), low + margin), high - margin)
    # The complete answer may fit even if the answer with one item fewer does not, because the last item may be shorter
    # than the notice that replaces it.
    if low == max_items > 0 and len((attempt := answer(max_items)).text) <= max_characters:
        return attempt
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
        state = " (changed)" if note["state"] == "changed" else ""
        lines.append(f"note [{note['chunk_id'][-8:]}] on {note['symbol']}{state}: {note['text']}")
    return [*lines, result["aside"]] if "aside" in result else lines


def truncation_lines(result: Paged) -> list[str]:
    """Return a line that says how much was cut and how to get it, or no lines if nothing was cut."""
    if not result["truncated"]:
        return []
    remaining = result["total"] - result["next_offset"]
    if "needs_tokens" in result:
        return [f"… {remaining} left out: the next needs --max-tokens {result['needs_tokens']}"]
    return [f"… {remaining} more: --offset {result['next_offset']} or --all"]


def printable(text: str) -> str:
    """Replace control characters, so that a file's text cannot steer the terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def pluralize(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
