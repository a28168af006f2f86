"""Suggests which agent suits a task.

It uses the notes' `ctx:agent:` tags. If no note has one, it looks at who wrote the notes about the code.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.memory.records import Record
from graphmind.memory.search import context_tags
from graphmind.memory.tasks import model as tasks
from graphmind.render.budget import Paged
from graphmind.render.untrusted import one_line
from graphmind.reports.briefing.subsystems import anchored_paths, subsystem_keys_by_path

_UNNAMED_AUTHORS = {"user", "agent", "graphmind", "policy"}
# A suggestion lists at most this many reasons, triggers or subsystems, so that it stays one line.
_MAX_REASONS = 5


class Recommendation(TypedDict):
    agent_name: str
    score: float
    reasons: list[str]
    matched_triggers: list[str]


class Suggestions(Paged):
    recommendations: list[Recommendation]
    considered_agents: int
    source: str
    subsystems: NotRequired[list[str]]  # These are the changed files' subsystems, if `source` is graph.


def suggest_agents(context: Context, records: list[Record], task: str, changed_files: Iterable[str]) -> Suggestions:
    """Return every agent that may suit a task, the best first. A changed file need not exist any more."""
    paths = (context.path(path.strip().replace("\\", "/")) for path in changed_files if path.strip())
    changed = list(dict.fromkeys(paths))
    tagged = context_tags.group_by_tag(records, "agent")
    result: Suggestions = {"recommendations": [], "considered_agents": 0, "source": "tags" if tagged else "graph"}
    if tagged:
        fits = {
            agent: [context_tags.score_for_task(note, task, changed) for note in notes]
            for agent, notes in tagged.items()
        }
    else:
        fits, result["subsystems"] = _fits_by_graph(context, records, task, changed)
    result["considered_agents"] = len(fits)
    best = {agent: max(fits[agent], key=lambda fit: fit.score) for agent in fits}
    for agent in sorted(best, key=lambda agent: (-best[agent].score, agent)):
        fit = best[agent]
        if tagged or fit.reasons:
            result["recommendations"].append(
                Recommendation(
                    agent_name=agent,
                    score=round(fit.score, 2),
                    reasons=fit.reasons[:_MAX_REASONS],
                    matched_triggers=fit.triggers[:_MAX_REASONS],
                )
            )
    return result


def suggestions_text(result: Suggestions) -> list[str]:
    lines = [
        one_line(f"{agent['agent_name']} {agent['score']}: {'; '.join(agent['reasons'])}", 600)
        for agent in result["recommendations"]
    ]
    if not result["total"]:
        lines.append("no note is tagged ctx:agent:NAME, and no agent has written about this")
    if result.get("subsystems"):
        lines.append(f"subsystems: {', '.join(result['subsystems'])}")
    return lines


def _fits_by_graph(
    context: Context, records: list[Record], task: str, changed: list[str]
) -> tuple[dict[str, list[context_tags.TaskScore]], list[str]]:
    """Return how well each author's notes fit a task, and the subsystems of the changed files.

    A note's anchors stand in for its file and subsystem tags, and its author for its agent tag.
    """
    keys = subsystem_keys_by_path(context) if changed else {}
    touched = list(dict.fromkeys(keys[path] for path in changed if path in keys))
    fits = defaultdict(list)
    for record in records:
        if record.author not in _UNNAMED_AUTHORS and record.type != tasks.DIGEST:
            paths = anchored_paths(context, record) if changed else set()
            shared = [key for key in touched if key in map(keys.get, paths)]
            fits[record.author].append(context_tags.score_for_task(record, task, changed, paths, shared))
    return fits, touched[:_MAX_REASONS]
