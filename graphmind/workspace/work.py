"""Defines the methods of `Workspace` that carry work from one session to the next."""

from graphmind.operations.artifact import libraries, related
from graphmind.operations.artifact import read as artifact_views
from graphmind.operations.artifact import write as artifact_steps
from graphmind.operations.context import agent_context, memory_md, subsystems
from graphmind.operations.context import briefing as work_briefing
from graphmind.operations.report import efficiency
from graphmind.operations.session import brief as sessions_briefing
from graphmind.operations.session import edited as notes
from graphmind.operations.session import summary as summaries
from graphmind.operations.task import read as task_views
from graphmind.operations.task import write as task_steps
from graphmind.operations.trail import listing as trails
from graphmind.operations.trail import merge as trail_merge
from graphmind.operations.trail import resume as trail_resume
from graphmind.operations.trail import save as trail_save
from graphmind.workspace.calls import WorkspaceBase, method


class WorkMethods(WorkspaceBase):
    artifact_decision = method(artifact_steps.decision)
    artifact_review = method(artifact_steps.review)
    artifact_revision = method(artifact_steps.revision)
    artifact_verification = method(artifact_steps.verification)
    artifact_create = method(artifact_steps.create)
    artifact_get = method(artifact_views.get)
    artifact_list_thread = method(artifact_views.list_thread)
    artifact_search = method(artifact_views.search)
    artifact_find_failures = method(libraries.find_failures)
    artifact_find_decisions = method(libraries.find_decisions)
    artifact_find_evidence = method(libraries.find_evidence)
    artifact_find_highlights = method(libraries.find_highlights)
    artifact_find_related = method(related.find_related)

    context_list_subsystems = method(subsystems.list_subsystems)
    context_get_files_for_subsystem = method(subsystems.get_files_for_subsystem)
    context_suggest_agent = method(subsystems.suggest_agent)
    context_brief_project = method(work_briefing.brief_project)
    context_find_relevant_context = method(work_briefing.find_relevant_context)
    context_get_hot_context = method(work_briefing.get_hot_context)
    context_agent_context = method(agent_context.agent_context)
    context_memory_md = method(memory_md.memory_md)

    report_session = method(summaries.report)
    report_efficiency = method(efficiency.efficiency)

    session_save = method(summaries.save)
    session_brief = method(sessions_briefing.brief)
    session_edited = method(notes.edited)

    task_start = method(task_steps.start)
    task_progress = method(task_steps.progress)
    task_run_start = method(task_steps.run_start)
    task_run_finish = method(task_steps.run_finish)
    task_add_evidence = method(task_steps.add_evidence)
    task_finish = method(task_steps.finish)
    task_list = method(task_views.list_tasks)
    task_get = method(task_views.get)
    task_resume = method(task_views.resume)
    task_search = method(artifact_views.search_tasks)

    trail_save = method(trail_save.save)
    trail_list = method(trails.list_trails)
    trail_resume = method(trail_resume.resume)
    trail_merge = method(trail_merge.merge_trails)
