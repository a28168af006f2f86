"""Suggests which agent suits a task.

The candidates are the agents that the notes' `ctx:agent:` tags name. If no note has such a tag, the candidates are the
notes' authors.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.memory.records import Record
from graphmind.memory.search import context_tags
from graphmind.memory.tasks import model as tasks
from graphmind.render.budget import Paged
from graphmind.render.untrusted import one_line
from graphmind.reports.briefing.subsystems import anchored_paths, subsystem_keys_by_path

# These author names identify no particular agent, so they are never suggested.
_GENERIC_AUTHORS = {"user", "agent", "graphmind", "policy"}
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
    notes_by_agent = context_tags.group_by_tag(records, "agent")
    result: Suggestions = {
        "recommendations": [],
        "considered_agents": 0,
        "source": "tags" if notes_by_agent else "graph",
    }
    if notes_by_agent:
        scores = {
            agent: [context_tags.score_for_task(note, task, changed) for note in notes]
            for agent, notes in notes_by_agent.items()
        }
    else:
        scores, result["subsystems"] = _scores_by_author(context, records, task, changed)
    result["considered_agents"] = len(scores)
    best = {agent: max(scores[agent], key=attrgetter("score")) for agent in scores}
    for agent in sorted(best, key=lambda agent: (-best[agent].score, agent)):
        best_score = best[agent]
        if notes_by_agent or best_score.reasons:
            result["recommendations"].append(
                Recommendation(
                    agent_name=agent,
                    score=round(best_score.score, 2),
                    reasons=best_score.reasons[:_MAX_REASONS],
                    matched_triggers=best_score.triggers[:_MAX_REASONS],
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


def _scores_by_author(
    context: Context, records: list[Record], task: str, changed: list[str]
) -> tuple[dict[str, list[context_tags.TaskScore]], list[str]]:
    """Return the score of each author's notes for a task, and the subsystems of the changed files.

    This is used when no note has an agent tag. A note's author then replaces its agent tag, and the code that the note
    is attached to (its anchors) replaces its file and subsystem tags.
    """
    subsystem_by_path = subsystem_keys_by_path(context) if changed else {}
    changed_subsystems = list(dict.fromkeys(subsystem_by_path[path] for path in changed if path in subsystem_by_path))
    scores = defaultdict(list)
    for record in records:
        if record.author not in _GENERIC_AUTHORS and record.type != tasks.DIGEST:
            paths = anchored_paths(context, record) if changed else set()
            shared = [key for key in changed_subsystems if key in map(subsystem_by_path.get, paths)]
            scores[record.author].append(context_tags.score_for_task(record, task, changed, paths, shared))
    return scores, changed_subsystems[:_MAX_REASONS]
