"""Builds two common kinds of answer: a single object, and a list whose texts can be cut to fit the budget."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from graphmind.render.budget import Items, Paged

Result = TypeVar("Result", bound=Mapping[str, Any])

# When not even one item fits, texts are cut to a third of their width and to at most this many characters.
_MAX_SHRUNK_WIDTH = 400
# Texts of this width are not cut further, since they would say nothing.
_MIN_WIDTH = 40


def single_result(result: Result, exit_code: int = 0) -> Items[Result]:
    """Wrap an answer that is one object, and so has no pages."""
    return Items(1, lambda start, stop: result, exit_code=exit_code)


def shrinkable_items(total: int, build: Callable[[int, int, int], Result], width: int, **options: Any) -> Items[Result]:
    """Return items whose texts can be shortened to fit the budget.

    `build(start, stop, width)` cuts each text to `width` characters. If not even one item fits, it is called again with
    a smaller width.
    """

    def smaller() -> Items[Result] | None:
        if width <= _MIN_WIDTH:
            return None
        return shrinkable_items(total, build, min(width // 3, _MAX_SHRUNK_WIDTH), **options)

    return Items(total, lambda start, stop: build(start, stop, width), smaller=smaller, **options)


def key_value_lines(result: Mapping[str, Any]) -> list[str]:
    """Render a small result as `key: value` lines, without empty values or the fields about paging."""
    texts = {key: _value_text(value) for key, value in result.items() if key not in Paged.__annotations__}
    return [f"{key}: {text}" for key, text in texts.items() if text]


def _value_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_value_text(part)}" for key, part in value.items())
    if isinstance(value, list):
        return ", ".join(map(_value_text, value))
    return str(value)
