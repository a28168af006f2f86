"""The rules by which stashes are pruned."""

from __future__ import annotations

from typing import Annotated, Any

from graphmind.base.durations import duration_ms
from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.notes.tags import has_tags
from graphmind.memory.palace.rules import PruneRules
from graphmind.memory.records import Record, now_ms
from graphmind.operations.memory.arguments import DryRun
from graphmind.operations.memory.stale import Pruned, pruned, pruned_text
from graphmind.operations.palace.common import stashes
from graphmind.operations.palace.stash import Changing
from graphmind.operations.registry import MAX_COUNT, about, operation
from graphmind.render.budget import Items


class Pruning(Changing, kw_only=True):
    dry_run: DryRun = False
    confirm: Annotated[bool, about("Needed for a rule that would take every stash.")] = False


class Prune(Pruning, kw_only=True):
    older_than: Annotated[str, about("Those not updated for this long, such as 7d.", "--duration")] | None = None
    keep: Annotated[int, about("All but this many of the latest.", ge=0, le=MAX_COUNT)] | None = None
    tag: Annotated[str, about("Those with this tag.", min_length=1)] | None = None
    expired: Annotated[bool, about("Those whose time has run out.")] = False
    everything: Annotated[bool, about("The whole palace.")] = False


@operation("palace.prune", Prune, command="palace prune", text=pruned_text, writes=True)
def prune(context: Context, request: Prune) -> Items[Pruned]:
    """Erase the stashes that meet all the rules given."""
    tag, age = request.tag, None if request.older_than is None else duration_ms(request.older_than)
    rules = PruneRules(age, request.keep, (lambda it: has_tags(it, [tag])) if tag else None, request.expired)
    if rules == PruneRules() and not request.everything:
        raise UsageError("give a rule: --older-than, --keep, --tag, --expired or --everything")
    if (rules == PruneRules() or request.keep == 0 or age == 0) and not (request.confirm or request.dry_run):
        raise UsageError("that would erase every stash; add --confirm, or look first with --dry-run")

    def doomed() -> list[Record]:
        return rules.doomed(stashes(context, request.palace, expired=True), now_ms())

    if request.dry_run:
        records = doomed()
    else:
        with context.transaction(request.author) as transaction:
            for record in (records := doomed()):
                transaction.erase("prune", record, record.fields["name"])
    return pruned([record.fields["name"] for record in records], request.dry_run)


# Each rule is also an operation of its own, as it is in mpg.


def _by_rule(context: Context, request: Pruning, **rule: Any) -> Items[Pruned]:
    shared = {name: getattr(request, name) for name in Pruning.__struct_fields__}
    return prune.function(context, Prune(**shared, **rule))


class ByTag(Pruning):
    tag: Annotated[str, about("A tag.", min_length=1)]


class ByAge(Pruning):
    duration: Annotated[str, about("A length of time, such as 7d.")]


class ByCount(Pruning):
    n: Annotated[int, about("How many to keep.", ge=0, le=MAX_COUNT)]


@operation("palace.prune_expired", Pruning, command="palace prune-expired", text=pruned_text, writes=True)
def prune_expired(context: Context, request: Pruning) -> Items[Pruned]:
    """Erase the stashes whose time has run out."""
    return _by_rule(context, request, expired=True)


@operation("palace.prune_tag", ByTag, command="palace prune-tag", positional=("tag",), text=pruned_text, writes=True)
def prune_tag(context: Context, request: ByTag) -> Items[Pruned]:
    """Erase the stashes that have a tag."""
    return _by_rule(context, request, tag=request.tag)


@operation(
    "palace.prune_older_than",
    ByAge,
    command="palace prune-older-than",
    positional=("duration",),
    text=pruned_text,
    writes=True,
)
def prune_older_than(context: Context, request: ByAge) -> Items[Pruned]:
    """Erase the stashes that have not been updated for some time."""
    return _by_rule(context, request, older_than=request.duration)


@operation("palace.prune_keep", ByCount, command="palace prune-keep", positional=("n",), text=pruned_text, writes=True)
def prune_keep(context: Context, request: ByCount) -> Items[Pruned]:
    """Erase all but the latest stashes."""
    return _by_rule(context, request, keep=request.n)
