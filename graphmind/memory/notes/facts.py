"""Stores and orders facts. Anyone may propose a fact, but it is shown only once a person or a policy confirms it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from graphmind.base.unicode import folded
from graphmind.memory.context import Context
from graphmind.memory.notes.retries import RecentWrites
from graphmind.memory.notes.tags import has_tags
from graphmind.memory.records import FACT, POLICY, Record, now_ms
from graphmind.memory.store import Transaction
from graphmind.memory.text.duplicates import anchor_places, find_duplicates

# Only facts with at least this trigram Jaccard similarity have their wording compared. The threshold is low, because an
# added article changes many of a short text's trigrams.
_MIN_DUPLICATE_SIMILARITY = 0.5

# This maps a fact's new status to the name of the action in the audit log.
_ACTION_BY_STATUS = {"confirmed": "confirm", "rejected": "reject"}


class Policy(Struct, omit_defaults=True):
    """Decides proposals without a person. A proposal is confirmed if it meets all the conditions that are set."""

    types: list[str] = []
    authors: list[str] = []
    min_importance: int = 0
    anchored: bool = False
    reject_below: int = 0

    def verdict(self, fact: Record) -> str | None:
        """Return the status that a proposal gets, or None if it must wait for a person."""
        importance = fact.fields["importance"]
        if importance < self.reject_below:
            return "rejected"
        has_conditions = bool(self.types or self.authors or self.min_importance or self.anchored)
        meets_conditions = (
            (not self.types or fact.type in self.types)
            and (not self.authors or fact.author in self.authors)
            and importance >= self.min_importance
            and (not self.anchored or bool(fact.anchors))
        )
        return "confirmed" if has_conditions and meets_conditions else None


class Proposal(NamedTuple):
    fact: Record
    similarity: float | None = None  # If this is set, nothing was stored, and `fact` is the earlier duplicate.


def current_policy(context: Context) -> Policy:
    """Return the tenant's policy. If an import has left several policies, the newest counts."""
    newest = max(context.store.of_kind(context.tenant, POLICY), key=lambda record: record.created_ms, default=None)
    return msgspec.convert(newest.fields, Policy) if newest else Policy()


def set_policy(context: Context, author: str | None, policy: Policy) -> None:
    with context.transaction(author) as transaction:
        for old in context.store.of_kind(context.tenant, POLICY):
            transaction.erase("policy", old)
        if policy != Policy():
            transaction.create("policy", POLICY, "final", str(policy), fields=msgspec.to_builtins(policy))


def propose_fact(context: Context, author: str | None, *, force: bool, **values: Any) -> Proposal:
    """Store a proposal with these record values, unless it duplicates a fact. `force` allows a duplicate."""
    if force:
        # The `forced` field keeps the proposal from being mistaken for a retry of the fact that it duplicates.
        values["fields"] = {**values["fields"], "forced": True}
    with context.transaction(author) as transaction:
        draft = transaction.draft(FACT, "proposed", **values)
        if force:
            if earlier := RecentWrites(context.store, transaction, FACT, {draft.text}).take(draft):
                return Proposal(earlier, 1.0)
        else:
            facts = context.store.of_kind(context.tenant, FACT)
            candidates = [fact for fact in facts if _covers_proposal(fact, draft, transaction.now)]
            if duplicates := find_duplicates(draft.text, draft.type, candidates, _MIN_DUPLICATE_SIMILARITY):
                return Proposal(*duplicates[0])
        return Proposal(add_proposal(context, transaction, **values))


def add_proposal(context: Context, transaction: Transaction, **values: Any) -> Record:
    """Store a proposed fact, and apply the policy's verdict if there is one."""
    fact = transaction.create("propose", FACT, "proposed", "", **values)
    if verdict := current_policy(context).verdict(fact):
        transaction.author = "policy"
        fact = transaction.update(_ACTION_BY_STATUS[verdict], fact, status=verdict)
    return fact


def _covers_proposal(fact: Record, proposal: Record, now: int) -> bool:
    """Return whether a stored fact has all the anchors, the type and the tags of a proposal.

    A rejected fact only has to have the anchors, so that adding a tag to a proposal cannot get around the rejection.
    """
    if fact.project != proposal.project or fact.status_at(now) in ("deleted", "expired"):
        return False
    explicit_places = anchor_places(anchor for anchor in proposal.anchors if not anchor.recognised)
    if explicit_places and not explicit_places <= anchor_places(fact.anchors):
        return False
    return fact.status == "rejected" or (proposal.type in ("fact", fact.type) and has_tags(fact, proposal.tags))


def decide_fact(context: Context, author: str | None, fact_id: str, status: str, reason: str) -> Record:
    """Give a fact the status `confirmed` or `rejected`."""
    with context.transaction(author) as transaction:
        fact = context.store.require(context.tenant, fact_id, FACT)
        if fact.status != status:
            fact = transaction.update(_ACTION_BY_STATUS[status], fact, reason, status=status)
    return fact


def facts_in_priority_order(
    context: Context, project: str | None, query: str | None = None, tags: Sequence[str] = ()
) -> list[Record]:
    """Return the confirmed facts, ordered by matching tags, then relevance to the query, importance and recency."""
    now, wanted_tags = now_ms(), set(map(folded, tags))
    facts = [
        fact
        for fact in context.store.of_kind(context.tenant, FACT)
        if fact.is_current(now) and (not project or fact.project in ("", project))
    ]
    scores = [0.0] * len(facts)
    if query:
        from graphmind.retrieval.relevance import text_relevance

        scores = text_relevance([" ".join([fact.text, *fact.tags]) for fact in facts], query)

    def priority(index: int) -> tuple[float, ...]:
        matching_tags = len(wanted_tags & set(map(folded, facts[index].tags)))
        return matching_tags, scores[index], facts[index].fields["importance"], index

    return [facts[index] for index in sorted(range(len(facts)), key=priority, reverse=True)]


def context_pack_text(fact: Record) -> str:
    """Return a fact's text for the context pack, which is the list of facts that an agent reads first.

    If the fact has a shorter wording, that is returned instead.
    """
    return str(fact.fields.get("body_compressed") or fact.text).strip()
