"""A format that needs the operation to compute a certain part of its answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graphmind.render.budget import Renderer


@dataclass(frozen=True)
class Format:
    """A renderer, with the arguments that asking for its format implies."""

    render: Renderer
    arguments: Mapping[str, Any]

    def __call__(self, result: Any) -> str:
        return self.render(result)


def implied_arguments(renderer: Renderer) -> Mapping[str, Any]:
    return renderer.arguments if isinstance(renderer, Format) else {}
