"""Declares `agent-context`, which gives an agent what the memory knows about some questions before it starts."""

from __future__ import annotations

from typing import Annotated

from graphmind.base.errors import UsageError
from graphmind.memory.briefing.agent_context import (
    LOG_NAME,
    AgentContextResult,
    Questions,
    agent_context_text,
    answer_questions,
)
from graphmind.memory.context import Context
from graphmind.memory.search.ranking import Mode
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items, as_text
from graphmind.render.results import single_result

Output = Annotated[
    str, about("Write to this file. Only a file that graphmind wrote is replaced.", "-o", max_length=4096)
]


class AgentContext(Request):
    query: Annotated[
        list[str], about("A question. Give several, to merge their answers.", "--queries", min_length=1, max_length=50)
    ]
    k: Annotated[int, about("At most this many records for each question.", ge=1, le=100)] = 2
    token_budget: Annotated[
        int, about("Tokens for each question. max_tokens limits the total.", ge=1, le=MAX_COUNT)
    ] = 700
    mode: Annotated[Mode, about("The search mode, as in memory.search.", advanced=True)] = "generic"
    output: Output | None = None
    log_dir: (
        Annotated[str, about(f"Log the questions and answers to {LOG_NAME} in this folder.", max_length=4096)] | None
    ) = None


@operation(
    "context.agent_context",
    AgentContext,
    command="agent-context",
    text=agent_context_text,
    formats={"markdown": as_text(agent_context_text)},
    writes=True,
)
def agent_context(context: Context, request: AgentContext) -> Items[AgentContextResult]:
    """Find the best records for some questions, within a budget.

    The records are printed or written to a file, as Markdown. A file whose name ends in `.json` gets JSON instead.
    """
    queries = list(dict.fromkeys(query.strip() for query in request.query if query.strip()))
    if not queries:
        raise UsageError("the query is blank")
    tokens = MAX_COUNT if request.all else min(request.token_budget * len(queries), request.max_tokens or MAX_COUNT)
    questions = Questions(
        queries=queries, project=request.project_id, mode=request.mode, limit=request.k, tokens=tokens
    )
    result = answer_questions(context, questions, request.output, request.log_dir)
    # Finding nothing gives exit code 1, unless a file was written. A script should carry on even with an empty file.
    return single_result(result, exit_code=0 if result["results"] or request.output is not None else 1)
