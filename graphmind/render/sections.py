"""An answer in several sections, cut so that each keeps its first items."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from graphmind.render.budget import Items

R = TypeVar("R", bound=Mapping[str, Any])


def in_sections(
    sections: Mapping[str, Sequence[Any]],
    build: Callable[[dict[str, list[Any]]], R],
    shares: Mapping[str, float] | None = None,
    **options: Any,
) -> Items[R]:
    """The sections take turns, one with twice the share twice as often. `build` gets what a page holds of each."""
    turns = sorted(
        (at / (shares or {}).get(name, 1), number, name, at)
        for number, (name, items) in enumerate(sections.items())
        for at in range(len(items))
    )

    def page(start: int, stop: int) -> R:
        shown: dict[str, list[Any]] = {name: [] for name in sections}
        for _, _, name, at in turns[start:stop]:
            shown[name].append(sections[name][at])
        return build(shown)

    return Items(len(turns), page, **options)


def heading(title: str, shown: int, total: int) -> str:
    return f"{title}:" if shown == total else f"{title} ({shown:,} of {total:,}):"
