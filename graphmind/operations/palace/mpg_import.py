"""Takes in the stashes of an mpg palace file."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

from msgspec.structs import replace

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import CHANGED, GONE, INTACT, Location
from graphmind.memory.context import Context
from graphmind.memory.notes.links import same_type
from graphmind.memory.records import Anchor, Record, new_id, now_ms
from graphmind.memory.store import Transaction
from graphmind.operations.palace.common import MAX_NAME, StashNode, nodes_of, palace_of, stashes
from graphmind.operations.palace.stash import Changing
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, Paged, as_json, pluralize
from graphmind.render.results import single_result
from graphmind.render.source_lines import shorten

if TYPE_CHECKING:
    from graphmind.memory.palace.mpg_file import FiledNode, FiledStash
    from graphmind.memory.palace.relocate import Checkout


class ImportPalace(Changing):
    file: Annotated[str, about("An mpg palace file.", "--path", min_length=1)] = ".mpg/mind-palace.json"
    root: Annotated[str, about("Where the workspace was when the file was written, if that is not found.")] | None = (
        None
    )
    dry_run: Annotated[bool, about("Only say what would be imported.")] = False


class ImportedPalace(Paged):
    created: int
    merged: int
    unchanged: int
    expired: int  # Imported like the rest, but no longer listed.
    links: int
    dangling_links: int  # To stashes that the file does not hold. They are left out.
    nodes: dict[str, int]  # Of the stashes created or merged: how many are found, changed, gone or outside.
    roots: list[str]  # The folders that were taken to be the workspace.
    dry_run: bool


def imported_text(result: ImportedPalace) -> list[str]:
    verb, nodes = "would import" if result["dry_run"] else "imported", result["nodes"]
    kinds = f"{result['created']:,} created, {result['merged']:,} merged, {result['unchanged']:,} unchanged"
    lines = [f"{verb} stashes: {kinds}; {pluralize(result['links'], 'link')}"]
    lines += ["nodes: " + ", ".join(f"{count:,} {state}" for state, count in nodes.items())] * bool(nodes)
    lines += [f"took {root} to be this workspace" for root in result["roots"]]
    lines += ["outside means a command, a URL or a file not in the index; see --root"] * ("outside" in nodes)
    lines += [f"{result['expired']:,} had expired, and will not be listed"] * bool(result["expired"])
    dangling = f"left out {pluralize(result['dangling_links'], 'link')} to stashes that had been dropped"
    return lines + [dangling] * bool(result["dangling_links"])


@operation(
    "palace.import", ImportPalace, command="palace import", positional=("file",), text=imported_text, writes=True
)
def import_palace(context: Context, request: ImportPalace) -> Items[ImportedPalace]:
    """Take in an mpg palace file, and tie its nodes to the code. Stashes of the same name are merged."""
    from graphmind.memory.formats.validate import validate_record
    from graphmind.memory.palace.relocate import Checkout

    filed = _read(context, request.file)
    known = {it.fields["name"]: it for it in stashes(context, request.palace, expired=True)}
    digests = {name: _digest(stash) for name, stash in filed.items()}
    due = [name for name in filed if not _has_taken(known.get(name), digests[name])]
    records: dict[str, Record] = {}
    roots: set[str] = set()
    if due:
        nodes = (it for stash in filed.values() for it in stash["nodes"])
        checkout = Checkout(context.locator.code, nodes, request.root)
        records = {name: _record(context, checkout, filed[name], request.palace, digests[name]) for name in due}
        for name, record in records.items():
            try:
                validate_record(record)
            except UsageError as error:
                raise UsageError(f"{request.file[:200]}: stash {name!r:.80}: {error}") from None
        roots = checkout.used_roots - {context.root.as_posix()}
    # Merging goes by where nodes are now, so that it knows two sightings of one line.
    both = [*records.values(), *(known[name] for name in due if name in known)]
    places = {anchor: _locate(context, record, anchor) for record in both for anchor in record.anchors}
    states = Counter(_state(places[anchor].state) for record in records.values() for anchor in record.anchors)

    def apply(transaction: Transaction) -> dict[str, int]:
        old = {it.fields["name"]: it for it in stashes(context, request.palace, expired=True)}
        fresh = {name: it for name, it in records.items() if not _has_taken(old.get(name), digests[name])}
        ids = {name: (old.get(name) or records.get(name) or known[name]).id for name in filed}
        counts = dict.fromkeys(("created", "merged", "unchanged", "expired", "links", "dangling_links"), 0)
        for name, record in fresh.items():
            links = tuple([replace(it, to=ids[it.to]) for it in record.links if it.to in ids and it.to != name])
            counts["links"] += len(links)
            counts["dangling_links"] += len(record.links) - len(links)
            record = replace(record, author=transaction.author, links=links)
            record = transaction.put("import", _merged(old[name], record, places) if name in old else record, name)
            counts["merged" if name in old else "created"] += 1
            counts["expired"] += not record.is_current(transaction.now)
        return counts | {"unchanged": len(filed) - len(fresh)}

    if request.dry_run or not records:
        counts = apply(Transaction(context.tenant, "", 0))
    else:
        with context.transaction(request.author) as transaction:
            counts = apply(transaction)
    result: Any = {**counts, "nodes": dict(states.most_common()), "roots": sorted(roots), "dry_run": request.dry_run}
    return single_result(result)


def _read(context: Context, written: str) -> dict[str, FiledStash]:
    from graphmind.memory.palace import mpg_file as palace_file

    try:
        palace = palace_file.read(context.root / context.path(written))
    except OSError as error:
        raise UsageError(f"{written[:200]}: {error.strerror}") from None
    filed: dict[str, FiledStash] = palace_file.whole_characters(palace["stashes"])
    if (bad := next((name for name in filed if not 1 <= len(name) <= MAX_NAME), None)) is not None:
        raise UsageError(f"{written[:200]}: stash {bad!r:.80}: a name must have 1 to {MAX_NAME} characters")
    return filed


def _digest(stash: FiledStash) -> str:
    return hashlib.sha256(json.dumps(stash, sort_keys=True).encode()).hexdigest()[:16]


def _has_taken(stash: Record | None, digest: str) -> bool:
    """Going by the digest, a second import does not undo what was done to the stash since the first."""
    return stash is not None and digest in stash.fields.get("imported", ())


def _locate(context: Context, record: Record, anchor: Anchor) -> Location:
    seen, file = anchor.original, context.locator.code.file(anchor.original.path)
    if file and file.digest == seen.digest:
        # This spares reading each file's definitions again.
        return Location(INTACT, seen.path, seen.line, seen.line_end, seen.label)
    # Under no id, so that a dry run has nothing to write afterwards.
    return context.locator.locate(replace(record, id=""), anchor)


def _state(state: str) -> str:
    return "outside" if state == "unknown" else state if state in (CHANGED, GONE) else "found"


def _record(context: Context, checkout: Checkout, stash: FiledStash, palace: str | None, digest: str) -> Record:
    from graphmind.memory.palace.mpg_file import as_record

    nodes = [_node(context, checkout, node) for node in stash["nodes"]]
    asked = {key: value for key, value in stash["search"].items() if key in ("pattern", "effort")}
    fields = {
        "name": stash["name"],
        "palace": palace_of(palace),
        "origin": f"mpg {as_json(asked)}"[:300],
        "nodes": [it.snippet for it in nodes],
        "imported": [digest],
    }
    return replace(
        as_record(stash), id=new_id(), tenant=context.tenant, fields=fields, anchors=tuple([it.anchor for it in nodes])
    )


def _node(context: Context, checkout: Checkout, node: FiledNode) -> StashNode:
    """mpg fills `context_before` from the top of the file, so it is right only if the window reaches that far."""
    anchor = checkout.anchor(node)
    before, seen = node["context_before"], anchor.original
    if node["start_line"] > 1:
        file = context.locator.code.file(seen.path)
        above = context.locator.code.source(file).lines[: seen.line - 1] if file and file.digest == seen.digest else []
        before = [shorten(line) for line in above[max(0, len(above) - len(before)) :]]
    snippet = {"match_text": node["match_text"], "context_before": before, "context_after": node["context_after"]}
    return StashNode(anchor, {key: value for key, value in snippet.items() if value})


def _merged(old: Record, new: Record, places: dict[Anchor, Location]) -> Record:
    """Nothing of either is lost: both notes are kept, the later first, and so is the longer life."""

    def place(anchor: Anchor) -> tuple[str, int]:
        # A node that another process has added meanwhile is still where it was seen.
        at = places.get(anchor) or anchor.original
        return at.path, at.line

    taken = set(map(place, old.anchors))
    nodes = [*nodes_of(old), *(it for it in nodes_of(new) if place(it.anchor) not in taken)]
    earlier, later = sorted((old, new), key=lambda it: it.updated_ms)
    notes = [earlier.text] if later.text in earlier.text else [later.text]
    notes += [earlier.text] * (earlier.text not in notes[0])
    links = [
        it for it in new.links if not any(it.to == each.to and same_type(it.type, each.type) for each in old.links)
    ]
    # A stash that has run out would have been erased, had anything been stashed under its name.
    lives = [it.expires_ms for it in (old, new) if it is new or it.is_current(now_ms())]
    imported = [*old.fields.get("imported", ()), *new.fields["imported"]]
    # A new version, or an import of the earlier one from a teammate could undo the merge.
    return old.revised(
        max(new.updated_ms, old.updated_ms + 1),
        text="\n".join(notes),
        tags=tuple(dict.fromkeys([*old.tags, *new.tags])),
        expires_ms=None if None in lives else max(it or 0 for it in lives),
        fields={**old.fields, "nodes": [it.snippet for it in nodes], "imported": imported},
        anchors=tuple([it.anchor for it in nodes]),
        links=(*old.links, *links),
    )
