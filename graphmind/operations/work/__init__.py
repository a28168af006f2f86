"""Tasks, their artifacts, and the context that an agent is given."""

# isort: off
from graphmind.operations.work import (  # noqa: F401
    task_steps,
    task_views,
    artifact_steps,
    artifact_views,
    libraries,
    related,
    briefing,
    subsystems,
    agent_context,
    memory_md,
)
