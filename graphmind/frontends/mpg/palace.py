"""Reads and changes an mpg palace file, which holds stashes: search results saved under names.

The methods of `Palace` return their results in the form that mpg's server uses.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from graphmind.base.durations import duration_ms
from graphmind.base.errors import BusyError, MemoryFileError, NotFoundError, UsageError
from graphmind.frontends.mpg.options import Node, Options
from graphmind.frontends.mpg.staleness import StalenessChecker
from graphmind.memory.context import Context
from graphmind.memory.notes import links
from graphmind.memory.palace import mpg_file as palace_file
from graphmind.memory.palace.mpg_file import (
    CorruptPalaceError,
    MpgNode,
    MpgStash,
    Relation,
    as_record,
    format_timestamp,
)
from graphmind.memory.palace.prune import PruneRules
from graphmind.memory.palace.sets import combine
from graphmind.memory.records import Record, now_ms

_DEFAULT_PATH = ".mpg/mind-palace.json"

Stashes = dict[str, MpgStash]


class LinkError(UsageError):
    exit_code = 4


def palace_path(folder: Path, requested: str | None) -> Path:
    """Return the path of the palace file to use.

    The first of these wins: `requested`, MPG_MIND_PALACE, the default path in the enclosing git repository, the nearest
    existing palace, and the default path in `folder`.
    """
    if named := requested or os.environ.get("MPG_MIND_PALACE"):
        return Path(os.path.abspath(folder / os.path.expanduser(named)))
    for marker in (".git", _DEFAULT_PATH):
        for candidate in (folder, *folder.parents):
            if os.path.exists(candidate / marker):
                return candidate / _DEFAULT_PATH
    return folder / _DEFAULT_PATH


def _unexpired(stashes: Stashes) -> Stashes:
    now = now_ms()
    return {
        name: stash for name, stash in stashes.items() if not stash["expires_at"] or as_record(stash).is_current(now)
    }


def _require(stashes: Stashes, names: Sequence[str]) -> list[MpgStash]:
    if missing := [name for name in names if name not in stashes]:
        noun = "stashes" if len(missing) > 1 else "stash"
        raise NotFoundError(f"Unknown {noun}: {', '.join(missing)}. --mp-list names them all")
    return [stashes[name] for name in names]


def _latest_first(stashes: Stashes) -> list[Record]:
    return sorted(map(as_record, stashes.values()), key=lambda record: record.updated_ms)[::-1]


class Palace:
    """Gives access to one palace file for the length of a command or a request."""

    def __init__(self, context: Context, path: Path, warn: Callable[[str], None] | None = None) -> None:
        """Prepare to use the palace file at `path`.

        If `warn` is given, a corrupt file is reported through `warn` and is treated as empty. Without `warn`, reading a
        corrupt file raises an error.
        """
        self.path, self._warn, self._staleness = path, warn, StalenessChecker(context)
        # Only a caller that is trusted to run commands may discard a corrupt file. A caller over HTTP never is.
        self._may_reset = context.caller.allow_commands and bool(os.environ.get("MPG_FORCE_RESET"))

    @contextmanager
    def _as_memory_errors(self) -> Iterator[None]:
        try:
            yield
        except BusyError as error:
            raise MemoryFileError(error) from None
        except (OSError, ValueError) as error:
            raise MemoryFileError(
                f"cannot use the palace at {self.path}: {getattr(error, 'strerror', error)}"
            ) from None

    @cached_property
    def _all_stashes(self) -> Stashes:
        with self._as_memory_errors():
            try:
                return palace_file.read_palace(self.path)["stashes"]
            except FileNotFoundError:
                return {}
            except CorruptPalaceError as error:
                if self._warn is None:
                    raise MemoryFileError(f"the palace is corrupt: {error}") from None
                copy = palace_file.back_up_corrupt_file(self.path)
                self._warn(f"WARNING: the palace is corrupt ({error}), and reads as empty. A copy is at {copy}")
                return {}
            except UsageError as error:
                raise MemoryFileError(error) from None

    @property
    def stashes(self) -> Stashes:
        return _unexpired(self._all_stashes)

    @contextmanager
    def _edit_stashes(self) -> Iterator[Stashes]:
        with self._as_memory_errors(), palace_file.edit_palace(self.path, reset=self._may_reset) as palace:
            yield palace["stashes"]
        self._all_stashes = palace["stashes"]

    def remove_expired(self) -> None:
        """Remove the expired stashes. A failure is ignored, because expired stashes are never shown anyway."""
        with suppress(MemoryFileError):
            self.prune(Options(expired=True))

    def list_(self, options: Options) -> list[MpgStash]:
        tags, stashes = set(options.tag_filter or options.tags), self.stashes
        return [stashes[record.id] for record in _latest_first(stashes) if tags <= set(record.tags)]

    def get(self, options: Options) -> dict[str, Any] | None:
        if (stash := self.stashes.get(options.name)) is None:
            return None
        if not options.with_nodes:
            return {key: value for key, value in stash.items() if key != "nodes"}
        return {**stash, "nodes": [{**node, "stale": self._staleness.stale(node)} for node in stash["nodes"]]}

    def stash(self, options: Options, name: str, nodes: Sequence[Node]) -> dict[str, Any]:
        """Save nodes (matches with their context) as a stash.

        If a stash with this name exists, the nodes are merged into it, unless `options.replace` is set.
        """
        stored = [self._to_stored_node(node, options.locations) for node in nodes]
        with self._edit_stashes() as stashes:
            now, old = now_ms(), _unexpired(stashes).get(name)
            sources = list(dict.fromkeys(node["source"] for node in stored))
            expires_at = format_timestamp(now + duration_ms(options.ttl, bare_is_ms=True)) if options.ttl else None
            new: MpgStash = {
                "name": name,
                "note": options.note,
                "tags": list(dict.fromkeys(options.tags)),
                "created_at": old["created_at"] if old else format_timestamp(now),
                "updated_at": format_timestamp(now),
                "expires_at": expires_at,
                "search": {"pattern": options.pattern, "effort": options.effort, "sources_count": len(sources)},
                "sources": sources,
                "nodes": stored,
                "file_paths": _file_paths(stored),
                "relations": old["relations"] if old else [],
            }
            if old and not options.replace:
                _merge_into(new, old)
            stashes[name] = old | new if old else new
        if not old:
            return {"action": "created", "name": name}
        return {"action": "replaced" if options.replace else "merged", "name": name}

    def _to_stored_node(self, node: Node, locations_only: bool) -> MpgNode:
        stored: MpgNode = {
            "source": node.source.id,
            "file_path": node.source.id if node.source.type == "file" else None,
            "source_type": node.source.type,
            "match_line": node.match_line,
            "start_line": node.match_line if locations_only else node.start_line,
            "end_line": node.match_line if locations_only else node.end_line,
            "context_before": [] if locations_only else node.context_before,
            "match_text": node.match_text,
            "context_after": [] if locations_only else node.context_after,
            "tokens": 0 if locations_only else node.tokens,
        }
        self._staleness.mark(stored)
        return stored

    def drop(self, options: Options) -> dict[str, Any]:
        if options.name not in self.stashes:
            return {"dropped": False}
        with self._edit_stashes() as stashes:
            return {"dropped": stashes.pop(options.name, None) is not None}

    def files(self, names: Sequence[str], how: str) -> list[str]:
        """Return the files of some stashes. `how` is "compose" (their union), "intersect" or "except"."""
        return combine([_file_paths(stash["nodes"]) for stash in _require(self.stashes, names)], how)

    def scope(self, options: Options) -> tuple[list[str], set[str]]:
        """Return the files that the options' stashes add to a search, and the files to skip in every source."""
        # `--mp-except A` skips A's files in every source. With no other stashes, `--mp-except A B` means A minus B.
        names, subtracted = [*filter(None, [options.mp_from]), *options.mp_compose], options.mp_except
        if not names and not options.mp_intersect and len(subtracted) > 1:
            names, subtracted = subtracted[:1], subtracted[1:]
        files = self.files(names, "compose") if names else []
        if options.mp_intersect:
            files += self.files(options.mp_intersect, "intersect")
        excluded = self.files(subtracted, "compose") if subtracted else []
        excluded_everywhere = set(map(os.path.realpath, excluded)) if len(options.mp_except) == 1 else set()
        return combine([files, excluded], "except"), excluded_everywhere

    def link(self, options: Options) -> Relation:
        """Link two stashes. The link replaces any earlier one of the same type between them."""
        _require(self.stashes, [options.from_, options.to])
        if options.from_ == options.to or not options.type:
            raise LinkError("Cannot link a stash to itself" if options.type else "a link needs a type")
        with self._edit_stashes() as stashes:
            source, _ = _require(_unexpired(stashes), [options.from_, options.to])
            source["updated_at"] = now = format_timestamp(now_ms())
            relation: Relation = {"target": options.to, "type": options.type, "note": options.note, "created_at": now}
            others = [old for old in source["relations"] if (old["target"], old["type"]) != (options.to, options.type)]
            source["relations"] = [*others, relation]
        return relation

    def unlink(self, options: Options) -> bool:
        _require(self.stashes, [options.from_])
        with self._edit_stashes() as stashes:
            [source] = _require(stashes, [options.from_])
            others = [relation for relation in source["relations"] if relation["target"] != options.to]
            if removed := len(others) < len(source["relations"]):
                source["relations"], source["updated_at"] = others, format_timestamp(now_ms())
        return removed

    def related(self, options: Options) -> list[dict[str, Any]]:
        return self._traverse(options.name, 1)

    def graph(self, options: Options) -> list[dict[str, Any]]:
        first_step_by_stash: dict[str, dict[str, Any]] = {}
        for step in self._traverse(options.name, max(options.depth, 1)):
            first_step_by_stash.setdefault(step["stash"], step)
        return list(first_step_by_stash.values())

    def _traverse(self, name: str, depth: int) -> list[dict[str, Any]]:
        """Follow up to `depth` links from a stash, and return one step for each link followed."""
        records = {key: as_record(stash) for key, stash in self.stashes.items()}
        if name not in records:
            return []
        # The starting stash is listed first, so that its outbound links come before its inbound links.
        steps = links.traverse(records[name], [records[name], *records.values()], depth, "both", onward="outbound")
        return [
            {
                "stash": step.record.id,
                "depth": step.depth,
                "direction": step.direction,
                "via": step.via.id,
                "relation": Relation(
                    target=step.link.to,
                    type=step.link.type,
                    note=step.link.note,
                    created_at=format_timestamp(step.link.created_ms),
                ),
            }
            for step in steps
        ]

    def prune(self, options: Options) -> dict[str, Any]:
        age = None if options.duration is None else duration_ms(options.duration, bare_is_ms=True)
        has_tag = (lambda record: options.tag in record.tags) if options.tag else None
        rules = PruneRules(age, options.n, has_tag, options.expired)

        def names_to_remove(stashes: Stashes) -> list[str]:
            return [record.id for record in rules.select(_latest_first(stashes), now_ms())]

        names = names_to_remove(self._all_stashes)
        removes_everything = rules == PruneRules()
        if removes_everything and not (options.confirm or options.dry_run):
            advice = "Pass --mp-prune-confirm, or look first with --mp-prune-dry-run"
            raise UsageError(f"--mp-prune-all would remove {len(names)} stashes. {advice}")
        if names and not options.dry_run:
            with self._edit_stashes() as stashes:
                names = names_to_remove(stashes)
                for name in names:
                    del stashes[name]
        return {"removed": len(names), "names": names, "dry_run": options.dry_run}


def _merge_into(new: MpgStash, old: MpgStash) -> None:
    """Add an old stash's contents to its replacement. If both have a node for one line, the old node is kept."""
    old_lines = {(node["source"], node["match_line"]) for node in old["nodes"]}
    new["nodes"] = old["nodes"] + [
        node for node in new["nodes"] if (node["source"], node["match_line"]) not in old_lines
    ]
    new["note"] = new["note"] or old["note"]
    new["expires_at"] = new["expires_at"] or old["expires_at"]
    new["search"] = old["search"]
    for key in ("tags", "sources", "file_paths"):
        new[key] = combine([old[key], new[key]], "compose")


def _file_paths(nodes: Sequence[MpgNode]) -> list[str]:
    return list(dict.fromkeys(node["file_path"] for node in nodes if node["file_path"]))
