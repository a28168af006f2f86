"""Defines the methods of `Workspace` with which an agent records its work, and resumes it in a later session."""

from graphmind.operations.artifact import libraries, related
from graphmind.operations.artifact import read as artifact_read
from graphmind.operations.artifact import write as artifact_write
from graphmind.operations.context import agent_context, briefing, memory_md, subsystems
from graphmind.operations.report import efficiency
from graphmind.operations.session import brief, edited, summary
from graphmind.operations.task import read as task_read
from graphmind.operations.task import write as task_write
from graphmind.operations.trail import listing as trail_listing
from graphmind.operations.trail import merge as trail_merge
from graphmind.operations.trail import resume as trail_resume
from graphmind.operations.trail import save as trail_save
from graphmind.workspace.calls import WorkspaceBase, method


class WorkMethods(WorkspaceBase):
    artifact_decision = method(artifact_write.decision)
    artifact_review = method(artifact_write.review)
    artifact_revision = method(artifact_write.revision)
    artifact_verification = method(artifact_write.verification)
    artifact_create = method(artifact_write.create)
    artifact_get = method(artifact_read.get)
    artifact_list_thread = method(artifact_read.list_thread)
    artifact_search = method(artifact_read.search)
    artifact_find_failures = method(libraries.find_failures)
    artifact_find_decisions = method(libraries.find_decisions)
    artifact_find_evidence = method(libraries.find_evidence)
    artifact_find_highlights = method(libraries.find_highlights)
    artifact_find_related = method(related.find_related)

    context_list_subsystems = method(subsystems.list_subsystems)
    context_get_files_for_subsystem = method(subsystems.get_files_for_subsystem)
    context_suggest_agent = method(subsystems.suggest_agent)
    context_brief_project = method(briefing.brief_project)
    context_find_relevant_context = method(briefing.find_relevant_context)
    context_get_hot_context = method(briefing.get_hot_context)
    context_agent_context = method(agent_context.agent_context)
    context_memory_md = method(memory_md.memory_md)

    report_session = method(summary.report)
    report_efficiency = method(efficiency.efficiency)

    session_save = method(summary.save)
    session_brief = method(brief.brief)
    session_edited = method(edited.edited)

    task_start = method(task_write.start)
    task_progress = method(task_write.progress)
    task_run_start = method(task_write.run_start)
    task_run_finish = method(task_write.run_finish)
    task_add_evidence = method(task_write.add_evidence)
    task_finish = method(task_write.finish)
    task_list = method(task_read.list_tasks)
    task_get = method(task_read.get)
    task_resume = method(task_read.resume)
    task_search = method(artifact_read.search_tasks)

    trail_save = method(trail_save.save)
    trail_list = method(trail_listing.list_trails)
    trail_resume = method(trail_resume.resume)
    trail_merge = method(trail_merge.merge_trails)
