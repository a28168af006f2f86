"""Declares `palace prune`, which erases the saved results (stashes) that meet some rules.

Commands such as `palace prune-tag` are shorthands for a single rule. Their names come from the search tool mpg.
"""

from __future__ import annotations

from functools import partial
from typing import Annotated, Any

from graphmind.base.durations import duration_ms
from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.notes.tags import has_tags
from graphmind.memory.palace.prune import PruneRules
from graphmind.memory.palace.stashes import prune_stashes
from graphmind.operations.memory.arguments import DryRun
from graphmind.operations.memory.prune import PruneResult, prune_lines, prune_result
from graphmind.operations.palace.arguments import PalaceWriteRequest
from graphmind.operations.registry import MAX_COUNT, about, operation
from graphmind.render.budget import Items


class PruneOptions(PalaceWriteRequest, kw_only=True):
    dry_run: DryRun = False
    confirm: Annotated[bool, about("Needed for a rule that would erase every stash.")] = False


class PruneStashesRequest(PruneOptions, kw_only=True):
    older_than: Annotated[str, about("Stashes not updated for this long, such as 7d.", "--duration")] | None = None
    keep: Annotated[int, about("Keep only this many of the latest stashes.", ge=0, le=MAX_COUNT)] | None = None
    tag: Annotated[str, about("Stashes with this tag.", min_length=1)] | None = None
    expired: Annotated[bool, about("Stashes that have expired.")] = False
    everything: Annotated[bool, about("Every stash in the palace.")] = False


@operation("palace.prune", PruneStashesRequest, command="palace prune", text=prune_lines, writes=True)
def prune(context: Context, request: PruneStashesRequest) -> Items[PruneResult]:
    """Erase the stashes that meet all the rules given."""
    rules = PruneRules(
        min_age_ms=None if request.older_than is None else duration_ms(request.older_than),
        keep_latest=request.keep,
        has_tag=partial(has_tags, tags=[request.tag]) if request.tag else None,
        only_expired=request.expired,
    )
    has_rules = rules != PruneRules()
    if not has_rules and not request.everything:
        raise UsageError("give a rule: --older-than, --keep, --tag, --expired or --everything")
    if has_rules and request.everything:
        raise UsageError("give either --everything or other rules, not both")
    erases_all = request.everything or rules.keep_latest == 0 or rules.min_age_ms == 0
    if erases_all and not (request.confirm or request.dry_run):
        raise UsageError("that would erase every stash; add --confirm, or look first with --dry-run")
    stashes = prune_stashes(context, request.author, request.palace, rules, dry_run=request.dry_run)
    return prune_result([stash.fields["name"] for stash in stashes], request.dry_run)


def _prune_with_rule(context: Context, request: PruneOptions, **rule: Any) -> Items[PruneResult]:
    options = {name: getattr(request, name) for name in PruneOptions.__struct_fields__}
    return prune.function(context, PruneStashesRequest(**options, **rule))


class PruneTagRequest(PruneOptions):
    tag: Annotated[str, about("A tag.", min_length=1)]


class PruneOlderThanRequest(PruneOptions):
    duration: Annotated[str, about("A length of time, such as 7d.")]


class PruneKeepRequest(PruneOptions):
    n: Annotated[int, about("How many to keep.", ge=0, le=MAX_COUNT)]


@operation("palace.prune_expired", PruneOptions, command="palace prune-expired", text=prune_lines, writes=True)
def prune_expired(context: Context, request: PruneOptions) -> Items[PruneResult]:
    """Erase the stashes that have expired."""
    return _prune_with_rule(context, request, expired=True)


@operation(
    "palace.prune_tag", PruneTagRequest, command="palace prune-tag", positional=("tag",), text=prune_lines, writes=True
)
def prune_tag(context: Context, request: PruneTagRequest) -> Items[PruneResult]:
    """Erase the stashes that have a tag."""
    return _prune_with_rule(context, request, tag=request.tag)


@operation(
    "palace.prune_older_than",
    PruneOlderThanRequest,
    command="palace prune-older-than",
    positional=("duration",),
    text=prune_lines,
    writes=True,
)
def prune_older_than(context: Context, request: PruneOlderThanRequest) -> Items[PruneResult]:
    """Erase the stashes that have not been updated for some time."""
    return _prune_with_rule(context, request, older_than=request.duration)


@operation(
    "palace.prune_keep", PruneKeepRequest, command="palace prune-keep", positional=("n",), text=prune_lines, writes=True
)
def prune_keep(context: Context, request: PruneKeepRequest) -> Items[PruneResult]:
    """Erase all but the latest stashes."""
    return _prune_with_rule(context, request, keep=request.n)
