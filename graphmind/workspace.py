"""The Python API."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, Self

import msgspec

from graphmind.operations import definitions, doctor, indexing, relations, seek, sql, tools, uses
from graphmind.operations.context import Caller
from graphmind.operations.memory import chunks, documents, facts, links, palace, palace_sets, reading, search, upkeep
from graphmind.operations.memory import palace_prune as pruning
from graphmind.operations.registry import AnyResult, Arguments, Operation
from graphmind.operations.session import Session
from graphmind.places import find_workspace


def _method(operation: Operation[Arguments, AnyResult]) -> Callable[Concatenate[Workspace, Arguments], AnyResult]:
    """A method that takes what the operation's request does."""

    def method(self: Workspace, /, *values: Any, **arguments: Any) -> Any:
        fields = operation.request.__match_args__
        if len(values) > len(fields) or not arguments.keys().isdisjoint(fields[: len(values)]):
            raise TypeError(f"{operation.name} takes ({', '.join(fields)}) by position, each at most once")
        return self.call(operation.name, **dict(zip(fields, values, strict=False)), **arguments)

    method.__doc__ = operation.description
    return method


class Workspace:
    """A folder of code and its graph. Every call sees the files as they are at that moment.

    Without a path, the workspace is found as the command line finds it. With `watch`, it follows the files and keeps
    the index in memory until `close`, which suits a program that asks many questions. Threads may share one.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, *, watch: bool = False) -> None:
        self.path = Path(find_workspace(None if path is None else os.fspath(path) or "."))
        self._session = Session(str(self.path), resident=watch)

    def call(self, operation: str, /, **arguments: Any) -> dict[str, Any]:
        """Run any operation by name. Bad arguments raise `UsageError`."""
        result: dict[str, Any] = msgspec.json.decode(self._session.call(operation, arguments, Caller()).text)
        return result

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    find_definition = _method(definitions.find_definition)
    show = _method(definitions.show)
    outline = _method(definitions.outline)
    find_callers = _method(uses.find_callers)
    find_references = _method(uses.find_references)
    find_callees = _method(relations.find_callees)
    find_imports = _method(relations.find_imports)
    find_implementations = _method(relations.find_implementations)
    hierarchy = _method(relations.hierarchy)
    seek = _method(seek.seek)
    index = _method(indexing.index)
    status = _method(indexing.status)
    sql = _method(sql.sql)
    doctor = _method(doctor.doctor)
    describe = _method(tools.describe)

    memory_add = _method(chunks.add)
    memory_add_batch = _method(chunks.add_batch)
    memory_get = _method(reading.get)
    memory_delete = _method(chunks.delete)
    memory_supersede = _method(chunks.supersede)
    memory_set_expiry = _method(chunks.set_expiry)
    memory_search = _method(search.search)
    memory_list = _method(search.list_records)
    memory_propose = _method(facts.propose)
    memory_confirm = _method(facts.confirm)
    memory_reject = _method(facts.reject)
    memory_policy = _method(facts.policy)
    memory_context_pack = _method(facts.context_pack)
    memory_compress = _method(facts.compress_text)
    memory_ingest = _method(documents.ingest)
    memory_query = _method(documents.query)
    memory_verbatim = _method(documents.verbatim)
    memory_forget = _method(documents.forget)
    memory_link = _method(links.link)
    memory_unlink = _method(links.unlink)
    palace_link = _method(links.link_stashes)
    palace_unlink = _method(links.unlink_stashes)
    memory_traverse = _method(links.traverse)
    palace_related = _method(links.related)
    palace_graph = _method(links.stash_graph)
    memory_stale = _method(upkeep.stale)
    memory_reaffirm = _method(upkeep.reaffirm)
    memory_prune = _method(upkeep.prune)
    memory_log = _method(upkeep.log)
    memory_stats = _method(upkeep.stats)
    memory_health = _method(upkeep.health)
    memory_metrics = _method(upkeep.metrics)
    palace_stash = _method(palace.stash)
    palace_grow = _method(palace.grow)
    palace_list = _method(palace.list_stashes)
    palace_get = _method(palace.get)
    palace_drop = _method(palace.drop)
    palace_prune = _method(pruning.prune)
    palace_prune_expired = _method(pruning.prune_expired)
    palace_prune_tag = _method(pruning.prune_tag)
    palace_prune_older_than = _method(pruning.prune_older_than)
    palace_prune_keep = _method(pruning.prune_keep)
    palace_compose = _method(palace_sets.compose)
    palace_intersect = _method(palace_sets.intersect)
    palace_except = _method(palace_sets.except_)
    palace_derive = _method(palace_sets.derive)
    palace_seek = _method(palace_sets.seek_in_stashes)
