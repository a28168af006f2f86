"""Tells a program or an agent, once, that the memory can be restored. The command line uses stderr instead."""

from __future__ import annotations

from typing import Any

from graphmind.memory.context import Context
from graphmind.memory.maintenance.recovery import Recovery
from graphmind.render.budget import Items, with_remark


def with_notice(context: Context, items: Items[Any]) -> Items[Any]:
    return with_remark(items, news) if (news := context.index_manager.kept(Recovery).news()) else items
