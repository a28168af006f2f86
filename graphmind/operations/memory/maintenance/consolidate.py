"""Declares `memory consolidate`, which merges notes that say the same thing into one note, called a lesson."""

from __future__ import annotations

from dataclasses import fields
from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.maintenance.consolidate import (
    DEFAULT_REGION,
    ConsolidationOptions,
    ConsolidationResult,
    consolidation_text,
    run_consolidation,
)
from graphmind.memory.text.duplicates import MIN_WORD_SHARE
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.maintenance.arguments import ProjectDir, check_project_dir
from graphmind.operations.registry import MAX_COUNT, about, operation
from graphmind.render.budget import Items
from graphmind.render.results import single_result


class Consolidate(WriteRequest, kw_only=True):
    force: Annotated[bool, about("Run even if fewer than 10 notes are new.")] = False
    dry_run: Annotated[bool, about("Only show the lessons, or the prompt that a model would get.")] = False
    similarity: Annotated[
        float, about("The share of a note's words that a shorter duplicate must have.", ge=0.5, le=1)
    ] = MIN_WORD_SHARE
    consolidator: (
        Annotated[str, about("What merges the notes: builtin, or a model (claude, codex, auto or a command line).")]
        | None
    ) = None
    max_region: Annotated[int, about("How many notes a model gets, from 10 to 500.", ge=1, le=MAX_COUNT)] = (
        DEFAULT_REGION
    )
    promote_to_shared: Annotated[bool, about("Copy the lessons to the shared tenant.")] = False
    shared_tenant: (
        Annotated[str, about("The shared tenant's name; by default, shared.", min_length=1, max_length=200)] | None
    ) = None
    background: Annotated[bool, about("Return at once, and run in a process of its own.")] = False
    project_dir: ProjectDir | None = None


@operation("memory.consolidate", Consolidate, command="memory consolidate", text=consolidation_text, writes=True)
def consolidate(context: Context, request: Consolidate) -> Items[ConsolidationResult]:
    """Merge near-duplicate notes into lessons. A lesson supersedes its notes, and keeps their anchors and tags."""
    check_project_dir(context, request.project_dir)
    options = ConsolidationOptions(
        **{option.name: getattr(request, option.name) for option in fields(ConsolidationOptions)}
    )
    return single_result(run_consolidation(context, options))
