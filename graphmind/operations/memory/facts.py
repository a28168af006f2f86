"""Declares the operations that propose, confirm and reject facts, and that list the confirmed ones."""

from __future__ import annotations

from typing import Annotated, Any, Literal, NotRequired, cast

import msgspec
from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.notes.anchoring import anchors_for
from graphmind.memory.notes.facts import (
    Policy,
    current_policy,
    decide_fact,
    facts_in_priority_order,
    propose_fact,
    set_policy,
)
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import require_text
from graphmind.memory.search.compression import compress
from graphmind.memory.views.context_pack import ContextPack, context_pack_lines, packed_fact
from graphmind.memory.views.records import WriteResult, write_result, write_result_lines
from graphmind.operations.memory.arguments import ChunkType, Id, NoteRequest, Reason, Tags, Text, WriteRequest
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import key_value_lines, single_result

# The context pack is the list of confirmed facts. It is read at the start of every task, so its default budget is
# smaller than that of other answers.
PACK_TOKENS = 1500
MAX_FACT_CHARS = 20_000

FactType = Literal["fact", "fix", "api", "command", "convention", "constraint", "preference", "pitfall", ChunkType]
ShorterWording = Annotated[str, about("A shorter wording, for the context pack.", max_length=MAX_FACT_CHARS)]


class ProposeRequest(NoteRequest):
    text: Annotated[str, about("The fact.", max_length=MAX_FACT_CHARS)]
    type: Annotated[FactType, about("What kind of fact it is.")] = "fact"
    importance: Annotated[int, about("From 1 to 10.", ge=1, le=10)] = 5
    body_compressed: ShorterWording | None = None
    force: Annotated[bool, about("Store the fact even if it repeats another.")] = False


class ProposeResult(WriteResult):
    duplicate: bool  # If it is true, nothing was stored, and the id is that of the earlier fact.
    similarity: NotRequired[float]


def _propose_lines(result: ProposeResult) -> list[str]:
    notice = ["not stored, since it repeats this one; --force stores it anyway"] if result["duplicate"] else []
    return [*notice, *write_result_lines(result)]


@operation(
    "memory.propose", ProposeRequest, command="memory propose", positional=("text",), text=_propose_lines, writes=True
)
def propose(context: Context, request: ProposeRequest) -> Items[ProposeResult]:
    """Propose a fact. It is shown to others once it is confirmed."""
    anchors = anchors_for(context, require_text(request.text), request.symbols, recognise=not request.explicit_only)
    fields: dict[str, Any] = {"importance": request.importance}
    if request.body_compressed:
        fields["body_compressed"] = request.body_compressed
    fact, similarity = propose_fact(
        context,
        request.author,
        force=request.force,
        text=request.text,
        type=request.type,
        project=context.project,
        tags=parse_tags(request.tags),
        fields=fields,
        anchors=anchors,
    )
    result = cast(ProposeResult, {**write_result(context, fact), "duplicate": similarity is not None})
    if similarity is not None:
        result["similarity"] = similarity
    return single_result(result)


class DecideRequest(WriteRequest):
    chunk_id: Id
    reason: Reason = ""


@operation(
    "memory.confirm",
    DecideRequest,
    command="memory confirm",
    positional=("chunk_id",),
    text=write_result_lines,
    writes=True,
)
def confirm(context: Context, request: DecideRequest) -> Items[WriteResult]:
    """Confirm a proposed fact, which puts it in the context pack."""
    fact = decide_fact(context, request.author, request.chunk_id, "confirmed", request.reason)
    return single_result(write_result(context, fact))


@operation(
    "memory.reject",
    DecideRequest,
    command="memory reject",
    positional=("chunk_id",),
    text=write_result_lines,
    writes=True,
)
def reject(context: Context, request: DecideRequest) -> Items[WriteResult]:
    """Reject a fact. It stays stored, so that the same proposal is recognised if it is made again."""
    fact = decide_fact(context, request.author, request.chunk_id, "rejected", request.reason)
    return single_result(write_result(context, fact))


class PolicyRequest(WriteRequest, kw_only=True):
    types: Annotated[list[FactType], about("Confirm only these types.", "--type")] = field(default_factory=list)
    authors: Annotated[list[str], about("Confirm only these authors' proposals.")] = field(default_factory=list)
    min_importance: Annotated[
        int, about("Confirm only facts at least this important; 1 confirms all.", ge=0, le=10)
    ] = 0
    anchored: Annotated[bool, about("Confirm only facts that are tied to code.")] = False
    reject_below: Annotated[int, about("Reject proposals less important than this.", ge=0, le=10)] = 0
    clear: Annotated[bool, about("Remove the rules, so that a person decides on every proposal.")] = False


class PolicyResult(Paged):
    policy: dict[str, object]


def _policy_lines(result: PolicyResult) -> list[str]:
    return key_value_lines(result["policy"]) or ["every proposal waits for a person"]


@operation("memory.policy", PolicyRequest, command="memory policy", text=_policy_lines, writes=True)
def policy(context: Context, request: PolicyRequest) -> Items[PolicyResult]:
    """Show or set the rules that confirm or reject proposals automatically. A proposal must meet every condition."""
    rules = Policy([*request.types], request.authors, request.min_importance, request.anchored, request.reject_below)
    has_rules = rules != Policy()
    if request.clear and has_rules:
        raise UsageError("give either clear or new conditions; new conditions replace the old ones anyway")
    if request.clear or has_rules:
        # Agents are confined to the workspace, so a caller who is allowed outside it is taken to be a person.
        if not context.caller.allow_outside:
            raise UsageError("the policy is set by a person, with `graphmind memory policy`")
        set_policy(context, request.author, rules)
    return single_result({"policy": msgspec.to_builtins(current_policy(context))})


class ContextPackRequest(Request):
    query: Annotated[str, about("Put the facts that match this text first.", max_length=10_000)] | None = None
    tags: Tags = field(default_factory=list)


@operation(
    "memory.context_pack",
    ContextPackRequest,
    alias="memory.get_context_pack",
    command="memory pack",
    positional=("query",),
    text=context_pack_lines,
)
def context_pack(context: Context, request: ContextPackRequest) -> Items[ContextPack]:
    """List the confirmed facts within 1,500 tokens, the most important first."""
    facts = facts_in_priority_order(context, request.project_id, request.query, parse_tags(request.tags))

    def build(start: int, stop: int) -> ContextPack:
        return {"facts": [packed_fact(context, fact, whole=request.all) for fact in facts[start:stop]]}

    return Items(len(facts), build, tokens=PACK_TOKENS)


class CompressRequest(Request):
    text: Text


class CompressResult(Paged):
    text: str
    ratio: float


@operation(
    "memory.compress",
    CompressRequest,
    alias="memory.compress_candidate",
    command="memory compress",
    positional=("text",),
    text=lambda result: [result["text"]],
)
def compress_text(context: Context, request: CompressRequest) -> Items[CompressResult]:
    """Shorten prose by fixed rules. Code, numbers and negations are never altered."""
    compressed = compress(request.text)
    lines = compressed.split("\n")
    ratio = round(len(request.text) / max(len(compressed), 1), 2)
    return Items(len(lines), lambda start, stop: {"text": "\n".join(lines[start:stop]), "ratio": ratio})
