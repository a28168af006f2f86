"""Defines output formats that imply arguments, as `impact --format tests` implies `--only tests`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graphmind.render.budget import Renderer


@dataclass(frozen=True)
class Format:
    """Pairs a renderer with the arguments that are set whenever its format is requested."""

    render: Renderer
    arguments: Mapping[str, Any]

    def __call__(self, result: Any) -> str:
        return self.render(result)


def implied_arguments(renderer: Renderer) -> Mapping[str, Any]:
    return renderer.arguments if isinstance(renderer, Format) else {}
