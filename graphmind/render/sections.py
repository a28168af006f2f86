"""Pages an answer that has several sections, so that a cut answer still shows the first items of each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from graphmind.render.budget import Items

Result = TypeVar("Result", bound=Mapping[str, Any])


def in_sections(
    sections: Mapping[str, Sequence[Any]],
    build: Callable[[dict[str, list[Any]]], Result],
    shares: Mapping[str, float] | None = None,
    **options: Any,
) -> Items[Result]:
    """Interleave the sections' items into one sequence. A section with twice the share gets twice as many items.

    `build` receives the items on one page, grouped by section. `options` are passed to `Items`.
    """
    order = []
    for section_number, (name, items) in enumerate(sections.items()):
        share = (shares or {}).get(name, 1)
        order += [(index / share, section_number, name, index) for index in range(len(items))]
    order.sort()

    def page(start: int, stop: int) -> Result:
        shown: dict[str, list[Any]] = {name: [] for name in sections}
        for _, _, name, index in order[start:stop]:
            shown[name].append(sections[name][index])
        return build(shown)

    return Items(len(order), page, **options)


def heading(title: str, shown: int, total: int) -> str:
    return f"{title}:" if shown == total else f"{title} ({shown:,} of {total:,}):"
