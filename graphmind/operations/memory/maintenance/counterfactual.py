"""Declares `memory eval-counterfactual`, which shows whether lessons change what searches find.

A lesson is a note that `memory consolidate` has made by merging similar notes.
"""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.maintenance.counterfactual import DEFAULT_QUERIES, Evaluation, evaluate_lessons, evaluation_text
from graphmind.memory.maintenance.report_output import write_report
from graphmind.operations.memory.maintenance.arguments import Output, ProjectDir, check_project_dir, markdown_format
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items


class Counterfactual(Request, kw_only=True):
    queries: Annotated[str, about('A file of lines like {"query": "...", "label": "..."}.', min_length=1)] = (
        DEFAULT_QUERIES
    )
    k: Annotated[int, about("How many results of each search to compare.", ge=1, le=100)] = 5
    output: Output | None = None
    project_dir: ProjectDir | None = None


@operation(
    "memory.eval_counterfactual",
    Counterfactual,
    command="memory eval-counterfactual",
    positional=("queries",),
    text=evaluation_text,
    formats=markdown_format(evaluation_text),
)
def eval_counterfactual(context: Context, request: Counterfactual) -> Items[Evaluation]:
    """Run a file of searches with and without the consolidated lessons, and compare the results."""
    check_project_dir(context, request.project_dir)
    items = evaluate_lessons(context, request.queries, request.k, request.project_id)
    return write_report(context, request.output, items, evaluation_text)
