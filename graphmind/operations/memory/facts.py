"""Governed facts: proposed by anyone, and shown to nobody until a person or a policy confirms them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast

import msgspec
from msgspec import Struct, field

from graphmind.base.errors import UsageError
from graphmind.base.unicode import folded
from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.notes.anchoring import anchors_for
from graphmind.memory.notes.retries import RecentWrites
from graphmind.memory.notes.tags import has_tags, parse_tags
from graphmind.memory.records import FACT, POLICY, SHORT_ID, Record, now_ms, require_text
from graphmind.memory.search.compression import compress
from graphmind.memory.store import Transaction
from graphmind.memory.text.duplicates import anchor_places, find_duplicates
from graphmind.memory.views.records import WriteResult, write_result, write_result_lines
from graphmind.operations.memory.arguments import ChunkType, Id, NoteRequest, Reason, Tags, Text, WriteRequest
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import key_value_lines, single_result
from graphmind.render.source_lines import shorten

PACK_TOKENS = 1500
MAX_FACT = 20_000
# Only facts this alike by trigram Jaccard have their wording compared. It is low, since articles weigh on a short text.
DUPLICATE = 0.5

_PACKED_WIDTH = 600

FactType = Literal["fact", "fix", "api", "command", "convention", "constraint", "preference", "pitfall", ChunkType]
Importance = Annotated[int, about("From 1 to 10.", ge=1, le=10)]


class Propose(NoteRequest):
    text: Annotated[str, about("The fact.", max_length=MAX_FACT)]
    type: Annotated[FactType, about("What kind of fact it is.")] = "fact"
    importance: Importance = 5
    body_compressed: Annotated[str, about("A shorter wording, for the context pack.", max_length=MAX_FACT)] | None = (
        None
    )
    force: Annotated[bool, about("Store it even if it repeats another.")] = False


class Proposed(WriteResult):
    duplicate: bool  # If so, nothing was stored, and the id is that of the earlier fact.
    similarity: NotRequired[float]


class Policy(Struct, omit_defaults=True):
    """A proposal is confirmed at once if it meets all the conditions that are set."""

    types: list[str] = []
    authors: list[str] = []
    min_importance: int = 0
    anchored: bool = False
    reject_below: int = 0

    def verdict(self, fact: Record) -> str | None:
        if fact.fields["importance"] < self.reject_below:
            return "rejected"
        conditions = [
            *([fact.type in self.types] if self.types else []),
            *([fact.author in self.authors] if self.authors else []),
            *([fact.fields["importance"] >= self.min_importance] if self.min_importance else []),
            *([bool(fact.anchors)] if self.anchored else []),
        ]
        return "confirmed" if conditions and all(conditions) else None


def _policy(context: Context) -> Policy:
    """The newest, since an import can bring a second."""
    newest = max(context.store.of_kind(context.tenant, POLICY), key=lambda it: it.created_ms, default=None)
    return msgspec.convert(newest.fields, Policy) if newest else Policy()


def add_proposal(context: Context, transaction: Transaction, **values: Any) -> Record:
    """With the policy's verdict, if it has one."""
    fact = transaction.create("propose", FACT, "proposed", "", **values)
    if verdict := _policy(context).verdict(fact):
        transaction.author = "policy"
        fact = transaction.update(verdict.removesuffix("ed"), fact, status=verdict)
    return fact


def _proposed_text(result: Proposed) -> list[str]:
    return ["not stored, since it repeats this one; --force stores it anyway"] * result[
        "duplicate"
    ] + write_result_lines(result)


@operation("memory.propose", Propose, command="memory propose", positional=("text",), text=_proposed_text, writes=True)
def propose(context: Context, request: Propose) -> Items[Proposed]:
    """Propose a fact. It counts once it is confirmed."""
    tied = anchors_for(context, require_text(request.text), request.symbols, recognise=not request.explicit_only)
    fields: dict[str, Any] = {"importance": request.importance}
    if request.body_compressed:
        fields["body_compressed"] = request.body_compressed
    if request.force:
        # This tells a retry of a forced proposal from the first one, which is meant to repeat another.
        fields["forced"] = True
    values = {"text": request.text, "type": request.type, "project": context.project, "tags": parse_tags(request.tags)}
    with context.transaction(request.author) as transaction:
        draft = transaction.draft(FACT, "proposed", fields=fields, anchors=tied, **values)
        if request.force:
            earlier = RecentWrites(context.store, transaction, FACT, {draft.text}).take(draft)
            repeated = [(earlier, 1.0)] if earlier else []
        else:
            facts = [
                fact for fact in context.store.of_kind(context.tenant, FACT) if _covers(fact, draft, transaction.now)
            ]
            repeated = find_duplicates(draft.text, draft.type, facts, DUPLICATE)
        if not repeated:
            fact = add_proposal(context, transaction, fields=fields, anchors=tied, **values)
    if repeated:
        return single_result({**write_result(context, repeated[0][0]), "duplicate": True, "similarity": repeated[0][1]})
    return single_result(cast(Proposed, {**write_result(context, fact), "duplicate": False}))


def _covers(fact: Record, proposal: Record, now: int) -> bool:
    """Whether nothing would be lost by answering with this fact, if their texts agree. No tag lifts a rejection."""
    if fact.project != proposal.project or fact.status_at(now) in ("deleted", "expired"):
        return False
    named = anchor_places(anchor for anchor in proposal.anchors if not anchor.recognised)
    if named and not named <= anchor_places(fact.anchors):
        return False
    return fact.status == "rejected" or (proposal.type in ("fact", fact.type) and has_tags(fact, proposal.tags))


class Decide(WriteRequest):
    chunk_id: Id
    reason: Reason = ""


def _decide(context: Context, request: Decide, status: str) -> Items[WriteResult]:
    with context.transaction(request.author) as transaction:
        fact = context.store.require(context.tenant, request.chunk_id, FACT)
        if fact.status != status:
            fact = transaction.update(status.removesuffix("ed"), fact, request.reason, status=status)
    return single_result(write_result(context, fact))


@operation(
    "memory.confirm", Decide, command="memory confirm", positional=("chunk_id",), text=write_result_lines, writes=True
)
def confirm(context: Context, request: Decide) -> Items[WriteResult]:
    """Confirm a proposed fact, which puts it in the context pack."""
    return _decide(context, request, "confirmed")


@operation(
    "memory.reject", Decide, command="memory reject", positional=("chunk_id",), text=write_result_lines, writes=True
)
def reject(context: Context, request: Decide) -> Items[WriteResult]:
    """Reject a fact. It is kept, so that proposing it again is caught."""
    return _decide(context, request, "rejected")


class SetPolicy(WriteRequest, kw_only=True):
    types: Annotated[list[FactType], about("Confirm only these types.", "--type")] = field(default_factory=list)
    authors: Annotated[list[str], about("Confirm only these authors' proposals.")] = field(default_factory=list)
    min_importance: Annotated[int, about("Confirm only from this importance; 1 confirms all.", ge=0, le=10)] = 0
    anchored: Annotated[bool, about("Confirm only facts that are tied to code.")] = False
    reject_below: Annotated[int, about("Reject proposals of less importance.", ge=0, le=10)] = 0
    clear: Annotated[bool, about("Leave every proposal to a person again.")] = False


class PolicyView(Paged):
    policy: dict[str, object]


def _policy_text(result: PolicyView) -> list[str]:
    return key_value_lines(result["policy"]) or ["every proposal waits for a person"]


@operation("memory.policy", SetPolicy, command="memory policy", text=_policy_text, writes=True)
def policy(context: Context, request: SetPolicy) -> Items[PolicyView]:
    """Show or set which proposals are decided without a person. All the conditions given must hold."""
    rules = Policy([*request.types], request.authors, request.min_importance, request.anchored, request.reject_below)
    if request.clear or rules != Policy():
        if not context.caller.outside:
            raise UsageError("the policy is set by a person, with `graphmind memory policy`")
        with context.transaction(request.author) as transaction:
            for old in context.store.of_kind(context.tenant, POLICY):
                transaction.erase("policy", old)
            if rules != Policy():
                transaction.create("policy", POLICY, "final", str(rules), fields=msgspec.to_builtins(rules))
    return single_result({"policy": msgspec.to_builtins(_policy(context))})


class Pack(Request):
    query: Annotated[str, about("Put the facts about this first.", max_length=10_000)] | None = None
    tags: Tags = field(default_factory=list)


class Packed(TypedDict):
    chunk_id: str
    type: str
    text: str
    stale: NotRequired[list[str]]  # Which of its code has changed or gone.


class ContextPack(Paged):
    facts: list[Packed]


def _pack_text(result: ContextPack) -> list[str]:
    def line(it: Packed) -> str:
        stale = f" (check: {', '.join(it['stale'])})" if "stale" in it else ""
        return f"- {it['type']} [{it['chunk_id'][-SHORT_ID:]}]{stale}: " + "\n  ".join(it["text"].splitlines())

    return ["## Confirmed facts", *map(line, result["facts"])] if result["total"] else ["no confirmed facts"]


def pack_order(
    context: Context, project: str | None, query: str | None = None, tags: Sequence[str] = ()
) -> list[Record]:
    """The confirmed facts: those with the tags first, then those about the query, then the most important."""
    now, wanted = now_ms(), set(map(folded, tags))
    facts = [it for it in context.store.of_kind(context.tenant, FACT) if it.is_current(now)]
    facts = [it for it in facts if not it.project or not project or project == it.project]
    scores = [0.0] * len(facts)
    if query:
        from graphmind.memory.search.index import relevance

        scores = relevance(facts, query)

    def order(at: int) -> tuple[float, ...]:
        tagged = len(wanted & set(map(folded, facts[at].tags)))
        return -tagged, -scores[at], -facts[at].fields["importance"], -at

    return [facts[at] for at in sorted(range(len(facts)), key=order)]


def packed_text(fact: Record) -> str:
    return str(fact.fields.get("body_compressed") or fact.text).strip()


@operation(
    "memory.context_pack",
    Pack,
    alias="memory.get_context_pack",
    command="memory pack",
    positional=("query",),
    text=_pack_text,
)
def context_pack(context: Context, request: Pack) -> Items[ContextPack]:
    """The confirmed facts within 1,500 tokens, the most important first."""
    ranked = pack_order(context, request.project_id, request.query, parse_tags(request.tags))

    def packed(fact: Record) -> Packed:
        text = packed_text(fact)
        item: Packed = {
            "chunk_id": fact.id,
            "type": fact.type,
            "text": text if request.all else shorten(text, _PACKED_WIDTH),
        }
        places = context.locator.locate_all(fact) if fact.anchors else []
        if stale := [f"{at.label or at.path} {at.state}" for at in places if at.state in (CHANGED, GONE)]:
            item["stale"] = stale[:3]
        return item

    return Items(
        len(ranked), lambda start, stop: {"facts": [packed(it) for it in ranked[start:stop]]}, tokens=PACK_TOKENS
    )


class Compress(Request):
    text: Text


class Compressed(Paged):
    text: str
    ratio: float


@operation(
    "memory.compress",
    Compress,
    alias="memory.compress_candidate",
    command="memory compress",
    positional=("text",),
    text=lambda result: [result["text"]],
)
def compress_text(context: Context, request: Compress) -> Items[Compressed]:
    """Shorten prose by fixed rules. Code, numbers and negations are never altered."""
    short = compress(request.text)
    lines, ratio = short.split("\n"), round(len(request.text) / max(len(short), 1), 2)
    return Items(len(lines), lambda start, stop: {"text": "\n".join(lines[start:stop]), "ratio": ratio})
