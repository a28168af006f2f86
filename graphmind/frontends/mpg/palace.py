"""mpg's operations on a palace file. Each returns what mpg's server does."""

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
from graphmind.frontends.mpg.staleness import Files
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

_DEFAULT = ".mpg/mind-palace.json"

Stashes = dict[str, MpgStash]


class LinkError(UsageError):
    exit_code = 4


def palace_path(folder: Path, given: str | None) -> Path:
    """The one named, or else that of the repository, or the nearest that exists, or one in this folder."""
    if written := given or os.environ.get("MPG_MIND_PALACE"):
        return Path(os.path.abspath(folder / os.path.expanduser(written)))
    homes = (it for mark in (".git", _DEFAULT) for it in (folder, *folder.parents) if os.path.exists(it / mark))
    return next(homes, folder) / _DEFAULT


def _live(stashes: Stashes) -> Stashes:
    now = now_ms()
    return {name: it for name, it in stashes.items() if not it["expires_at"] or as_record(it).is_current(now)}


def _require(stashes: Stashes, names: Sequence[str]) -> list[MpgStash]:
    if missing := [name for name in names if name not in stashes]:
        raise NotFoundError(f"Unknown stash{'es' * (len(missing) > 1)}: {', '.join(missing)}. --mp-list names them all")
    return [stashes[name] for name in names]


def _latest_first(stashes: Stashes) -> list[Record]:
    return sorted(map(as_record, stashes.values()), key=lambda it: it.updated_ms)[::-1]


class Palace:
    """A palace file, for the length of one command or request."""

    def __init__(self, context: Context, path: Path, warn: Callable[[str], None] | None = None) -> None:
        """With someone to `warn`, a corrupt file reads as an empty palace. Otherwise it is an error."""
        self.path, self._warn, self._files = path, warn, Files(context)
        # Whoever may not run a command, which is any caller over HTTP, may not discard a file either.
        self._may_reset = context.caller.commands and bool(os.environ.get("MPG_FORCE_RESET"))

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except BusyError as error:
            raise MemoryFileError(error) from None
        except (OSError, ValueError) as error:
            raise MemoryFileError(
                f"cannot use the palace at {self.path}: {getattr(error, 'strerror', error)}"
            ) from None

    @cached_property
    def _stored(self) -> Stashes:
        with self._failures():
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
        return _live(self._stored)

    @contextmanager
    def _changing(self) -> Iterator[Stashes]:
        with self._failures(), palace_file.edit_palace(self.path, reset=self._may_reset) as palace:
            yield palace["stashes"]
        self._stored = palace["stashes"]

    def sweep(self) -> None:
        """A reader does not fail for want of it, since expired stashes are never shown."""
        with suppress(MemoryFileError):
            self.prune(Options(expired=True))

    def list_(self, options: Options) -> list[MpgStash]:
        tags, stashes = set(options.tag_filter or options.tags), self.stashes
        return [stashes[it.id] for it in _latest_first(stashes) if tags <= set(it.tags)]

    def get(self, options: Options) -> dict[str, Any] | None:
        if (stash := self.stashes.get(options.name)) is None:
            return None
        if not options.with_nodes:
            return {key: value for key, value in stash.items() if key != "nodes"}
        return {**stash, "nodes": [{**node, "stale": self._files.stale(node)} for node in stash["nodes"]]}

    def stash(self, options: Options, name: str, nodes: Sequence[Node]) -> dict[str, Any]:
        """Merging keeps the older of two nodes for one line."""
        filed = [self._filed(node, options.locations) for node in nodes]
        with self._changing() as stashes:
            now, old = now_ms(), _live(stashes).get(name)
            sources = list(dict.fromkeys(node["source"] for node in filed))
            new: MpgStash = {
                "name": name,
                "note": options.note,
                "tags": list(dict.fromkeys(options.tags)),
                "created_at": old["created_at"] if old else format_timestamp(now),
                "updated_at": format_timestamp(now),
                "expires_at": format_timestamp(now + duration_ms(options.ttl, bare_is_ms=True))
                if options.ttl
                else None,
                "search": {"pattern": options.pattern, "effort": options.effort, "sources_count": len(sources)},
                "sources": sources,
                "nodes": filed,
                "file_paths": _files_of(filed),
                "relations": old["relations"] if old else [],
            }
            if old and not options.replace:
                taken = {(node["source"], node["match_line"]) for node in old["nodes"]}
                new["nodes"] = old["nodes"] + [it for it in filed if (it["source"], it["match_line"]) not in taken]
                new["note"], new["expires_at"] = new["note"] or old["note"], new["expires_at"] or old["expires_at"]
                new["search"] = old["search"]
                for key in ("tags", "sources", "file_paths"):
                    new[key] = combine([old[key], new[key]], "compose")
            stashes[name] = old | new if old else new
        return {"action": "created" if not old else "replaced" if options.replace else "merged", "name": name}

    def _filed(self, node: Node, locations: bool) -> MpgNode:
        filed: MpgNode = {
            "source": node.source.id,
            "file_path": node.source.id if node.source.type == "file" else None,
            "source_type": node.source.type,
            "match_line": node.match_line,
            "start_line": node.match_line if locations else node.start_line,
            "end_line": node.match_line if locations else node.end_line,
            "context_before": [] if locations else node.context_before,
            "match_text": node.match_text,
            "context_after": [] if locations else node.context_after,
            "tokens": 0 if locations else node.tokens,
        }
        self._files.mark(filed)
        return filed

    def drop(self, options: Options) -> dict[str, Any]:
        if options.name not in self.stashes:
            return {"dropped": False}
        with self._changing() as stashes:
            return {"dropped": stashes.pop(options.name, None) is not None}

    def files(self, names: Sequence[str], how: str) -> list[str]:
        return combine([_files_of(it["nodes"]) for it in _require(self.stashes, names)], how)

    def scope(self, options: Options) -> tuple[list[str], set[str]]:
        """The files that stashes add to a search, and those that they take from all of its sources."""
        names, less = [*filter(None, [options.mp_from]), *options.mp_compose], options.mp_except
        if not names and not options.mp_intersect and len(less) > 1:
            names, less = less[:1], less[1:]
        files = self.files(names, "compose") if names else []
        files += self.files(options.mp_intersect, "intersect") if options.mp_intersect else []
        excluded = self.files(less, "compose") if less else []
        everywhere = set(map(os.path.realpath, excluded)) if len(options.mp_except) == 1 else set()
        return combine([files, excluded], "except"), everywhere

    def link(self, options: Options) -> Relation:
        """A second link of the same type takes the place of the first."""
        _require(self.stashes, [options.from_, options.to])
        if options.from_ == options.to or not options.type:
            raise LinkError("Cannot link a stash to itself" if options.type else "a link needs a type")
        with self._changing() as stashes:
            source, _ = _require(_live(stashes), [options.from_, options.to])
            source["updated_at"] = now = format_timestamp(now_ms())
            relation: Relation = {"target": options.to, "type": options.type, "note": options.note, "created_at": now}
            kept = [it for it in source["relations"] if (it["target"], it["type"]) != (options.to, options.type)]
            source["relations"] = [*kept, relation]
        return relation

    def unlink(self, options: Options) -> bool:
        _require(self.stashes, [options.from_])
        with self._changing() as stashes:
            [source] = _require(stashes, [options.from_])
            kept = [it for it in source["relations"] if it["target"] != options.to]
            if removed := len(kept) < len(source["relations"]):
                source["relations"], source["updated_at"] = kept, format_timestamp(now_ms())
        return removed

    def related(self, options: Options) -> list[dict[str, Any]]:
        return self._steps(options.name, 1)

    def graph(self, options: Options) -> list[dict[str, Any]]:
        first: dict[str, dict[str, Any]] = {}
        for step in self._steps(options.name, max(options.depth, 1)):
            first.setdefault(step["stash"], step)
        return list(first.values())

    def _steps(self, name: str, depth: int) -> list[dict[str, Any]]:
        records = {key: as_record(it) for key, it in self.stashes.items()}
        if name not in records:
            return []
        # With the start first, its own links come before those that lead to it.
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
        rules = PruneRules(
            age, options.n, (lambda it: options.tag in it.tags) if options.tag else None, options.expired
        )

        def doomed(stashes: Stashes) -> list[str]:
            return [it.id for it in rules.select(_latest_first(stashes), now_ms())]

        names = doomed(self._stored)
        if rules == PruneRules() and not (options.confirm or options.dry_run):
            advice = "Pass --mp-prune-confirm, or look first with --mp-prune-dry-run"
            raise UsageError(f"--mp-prune-all would remove {len(names)} stashes. {advice}")
        if names and not options.dry_run:
            with self._changing() as stashes:
                for name in (names := doomed(stashes)):
                    del stashes[name]
        return {"removed": len(names), "names": names, "dry_run": options.dry_run}


def _files_of(nodes: Sequence[MpgNode]) -> list[str]:
    return list(dict.fromkeys(node["file_path"] for node in nodes if node["file_path"]))
