"""Tells a program or an agent, once, that the memory can be restored. The command line uses stderr instead."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from graphmind.memory.recovery import Recovery
from graphmind.operations.context import Context
from graphmind.render.budget import Items


def with_notice(context: Context, items: Items[Any]) -> Items[Any]:
    return _told(items, news) if (news := context.keeper.kept(Recovery).news()) else items


def _told(items: Items[Any], news: str) -> Items[Any]:
    def build(start: int, stop: int) -> Any:
        result = items.build(start, stop)
        return {**result, "aside": "; ".join(filter(None, (result.get("aside"), news)))}

    return replace(items, build=build, smaller=lambda: _told(less, news) if (less := items.smaller()) else None)
