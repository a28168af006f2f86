"""Summarises a project for someone about to start: its tasks, decisions, failures, evidence and code."""

from __future__ import annotations

from collections import Counter
from typing import Any

from graphmind.base.errors import UsageError
from graphmind.index.roles import SOURCE
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT
from graphmind.memory.tasks.digests import DECISIONS, EVIDENCE, FAILURES, Digests
from graphmind.memory.tasks.model import tasks_of
from graphmind.memory.tasks.relevance import sort_by_relevance
from graphmind.memory.views.tasks import DigestResult, digest_result, entry_line, entry_view, task_line, task_view
from graphmind.render.budget import Items, pluralize
from graphmind.render.results import shrinkable_items
from graphmind.render.untrusted import one_line

# The brief names at most this many other projects.
_MAX_RELATED_PROJECTS = 5


class ProjectBrief(DigestResult):
    brief: dict[str, Any]


_ROLE_BY_SECTION = {"recent_decisions": DECISIONS, "recent_failures": FAILURES, "evidence_highlights": EVIDENCE}


def project_brief(
    context: Context, project: str | None, query: str, limit: int, width: int, *, include_related: bool
) -> Items[ProjectBrief]:
    """Return a project's brief. Each list has at most `limit` items, and each text at most `width` characters."""
    # A digest is a summary that is computed from the tasks' records, such as the list of their decisions.
    digests = Digests(context.store, context.tenant, project)
    all_tasks, _ = sort_by_relevance(digests.tasks, lambda task: task.goal, query)
    tasks = {
        "active_tasks": [task for task in all_tasks if task.is_open][:limit],
        "recent_completed_tasks": [task for task in all_tasks if not task.is_open][:limit],
    }
    entries = {}
    for key, role in _ROLE_BY_SECTION.items():
        ordered, _ = sort_by_relevance(digests.entries(role, notes=True), lambda entry: entry.record.text, query)
        entries[key] = ordered[:limit]
    digest = digests.brief()
    overview = "; ".join(filter(None, [digest.fields["summary"], _code_overview(context)]))
    related = _related_projects(context, project) if include_related and project else []

    def build(start: int, stop: int, width: int) -> ProjectBrief:
        """Build a page, which holds the slice from `start` to `stop` of every list."""
        brief: dict[str, Any] = {"overview": overview}
        task_ids: list[str] = []
        artifact_ids: list[str] = []
        for key in tasks:
            brief[key] = [task_view(task, width) for task in tasks[key][start:stop]]
            task_ids += [task.id for task in tasks[key][start:stop]]
        for key in entries:
            page = entries[key][start:stop]
            brief[key] = [
                entry_view(context, digests.trust, entry.record, entry.summary, width, **entry.details)
                for entry in page
            ]
            artifact_ids += [entry.record.id for entry in page if entry.record.kind == ARTIFACT]
        brief["related_projects"] = related
        brief["source_task_ids"] = task_ids
        brief["source_artifact_ids"] = list(dict.fromkeys(artifact_ids))
        brief["updated_at_ms"] = digests.records[0].created_ms if digests.records else 0
        return {**digest_result(context, digests.trust, digest, width), "brief": brief}

    return shrinkable_items(max(1, *map(len, tasks.values()), *map(len, entries.values())), build, width)


def project_brief_text(result: ProjectBrief) -> list[str]:
    brief = result["brief"]
    sections = {
        "open tasks": list(map(task_line, brief["active_tasks"])),
        "finished tasks": list(map(task_line, brief["recent_completed_tasks"])),
        "decisions": list(map(entry_line, brief["recent_decisions"])),
        "failures": list(map(entry_line, brief["recent_failures"])),
        "evidence": list(map(entry_line, brief["evidence_highlights"])),
        "other projects": [
            one_line(f"{other['project_id']}: {other['summary']}") for other in brief["related_projects"]
        ],
    }
    lines = [brief["overview"]]
    for title, items in sections.items():
        if items:
            lines += [f"{title}:", *(f"  {item}" for item in items)]
    return lines


def _code_overview(context: Context) -> str:
    """Return one line on the code's size, languages and most depended-on files, or "" if there is no code."""
    from graphmind.reports.structure import is_code

    try:
        files = [file for file in context.graph.files.values() if file.role == SOURCE and is_code(file)]
    except UsageError:
        return ""  # A workspace that cannot be indexed still has a memory.
    if not files:
        return ""
    languages = ", ".join(name for name, _ in Counter(file.language for file in files).most_common(3))
    top_files = ", ".join(file.path for file in sorted(files, key=lambda file: (-file.rank, file.path))[:3])
    return one_line(f"{pluralize(len(files), 'source file')} in {languages}, led by {top_files}")


def _related_projects(context: Context, project: str) -> list[dict[str, str]]:
    counts = Counter(
        task.project for task in tasks_of(context.store, context.tenant) if task.project not in ("", project)
    )
    return [
        {"project_id": name, "summary": pluralize(count, "task")}
        for name, count in counts.most_common(_MAX_RELATED_PROJECTS)
    ]
