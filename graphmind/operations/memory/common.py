"""What the operations on records share: their arguments, and how a record is shown."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal, NotRequired, TypedDict, TypeVar

from msgspec import field

from graphmind.errors import UsageError
from graphmind.memory import anchors
from graphmind.memory.code import INTACT, Location
from graphmind.memory.records import SHORT_ID, Anchor, Record, now_ms
from graphmind.operations.context import Context
from graphmind.operations.registry import Request, about
from graphmind.render.budget import Items, Paged

MAX_TEXT = 1_000_000
MAX_ANCHORS = 100

Id = Annotated[str, about("A record's id, or its last 8 characters.", max_length=100)]
Text = Annotated[str, about("What to remember. Its first line shows beside the code.", max_length=MAX_TEXT)]
Tags = Annotated[list[str], about("Tags.", "--tag", max_length=100)]
Symbols = Annotated[
    list[str], about("Symbols, files or path:FIRST-LAST to tie it to.", "--symbol", max_length=MAX_ANCHORS)
]
Reason = Annotated[str, about("Why, for the audit log.", max_length=10_000)]
Moment = Annotated[int, about("Milliseconds since 1970.", rare=True, ge=0, le=2**53)]
DryRun = Annotated[bool, about("Only say what would go.")]
Depth = Annotated[int, about("How many links to follow.", ge=1, le=100)]
ChunkType = Literal["code", "doc", "trace", "decision", "plan", "research", "message", "summary", "note", "other"]

R = TypeVar("R", bound=Mapping[str, Any])


class Write(Request, kw_only=True):
    author: (
        Annotated[str, about("Who is writing, for the audit log.", "--agent-id", rare=True, max_length=200)] | None
    ) = None


class Noting(Write, kw_only=True):
    tags: Tags = field(default_factory=list)
    symbols: Symbols = field(default_factory=list)
    explicit_only: Annotated[bool, about("Do not also tie it to the symbols that its text names.", rare=True)] = False


class AnchorView(TypedDict):
    symbol: str | None
    file_path: str
    line: int
    line_end: int
    state: str
    was: NotRequired[str]  # Where it was anchored, unless it is intact.


class RecordView(TypedDict):
    chunk_id: str
    text: str
    chunk_type: str
    kind: str
    status: str
    tags: list[str]
    timestamp_created: int
    anchors: list[AnchorView]
    project_id: NotRequired[str]
    clipped: NotRequired[bool]  # `memory.get` has the whole text.


class Written(Paged):
    chunk_id: str
    status: str
    anchors: list[AnchorView]


def once(result: R, code: int = 0) -> Items[R]:
    """An answer that is not a list."""
    return Items(1, lambda start, stop: result, code=code)


def tags_of(written: Iterable[str]) -> tuple[str, ...]:
    """Each may be a comma list."""
    tags = tuple(dict.fromkeys(tag for each in written for part in each.split(",") if (tag := part.strip())))
    if any(len(tag) > 500 for tag in tags):
        raise UsageError("a tag may have 500 characters")
    return tags


def has_tags(record: Record, tags: Iterable[str]) -> bool:
    return {tag.casefold() for tag in tags} <= {tag.casefold() for tag in record.tags}


def checked(text: str) -> str:
    if not text.strip():
        raise UsageError("the text is blank")
    return text


def anchors_for(context: Context, text: str, symbols: Sequence[str], *, recognise: bool = True) -> tuple[Anchor, ...]:
    """The index is touched only if there is something to look for."""
    found = [anchor for each in symbols for anchor in anchors.on_symbol(context.locator.code, each, context.path)]
    if recognise and (mentions := anchors.mentions(text)):
        # A note is worth keeping even where the workspace cannot be indexed.
        with suppress(UsageError):
            found += anchors.recognised(context.locator.code, mentions, context.path)
    return anchors.distinct(found)


def anchor_view(anchor: Anchor, location: Location) -> AnchorView:
    seen = anchor.seen
    view: AnchorView = {
        "symbol": location.label or None,
        "file_path": location.path,
        "line": location.line,
        "line_end": location.line_end,
        "state": location.state,
    }
    if location.state != INTACT and (seen.label, seen.path, seen.line) != (
        location.label,
        location.path,
        location.line,
    ):
        view["was"] = f"{seen.label} {seen.path}:{seen.line}".strip()
    return view


def anchor_views(context: Context, record: Record) -> list[AnchorView]:
    return [anchor_view(anchor, context.locator.locate(record, anchor)) for anchor in record.anchors]


def written(context: Context, record: Record) -> Written:
    return {"chunk_id": record.id, "status": record.status, "anchors": anchor_views(context, record)}


def viewed(context: Context, record: Record, text: str) -> RecordView:
    view: RecordView = {
        "chunk_id": record.id,
        "text": text,
        "chunk_type": record.type,
        "kind": record.kind,
        "status": record.status_at(now_ms()),
        "tags": list(record.tags),
        "timestamp_created": record.created_ms,
        "anchors": anchor_views(context, record),
    }
    if record.project:
        view["project_id"] = record.project
    if len(text) < len(record.text):
        view["clipped"] = True
    return view


def shrinking(total: int, build: Callable[[int, int, int], R], width: int, **options: Any) -> Items[R]:
    """Items whose texts are cut to `width` characters, and further if not even one fits."""

    def smaller() -> Items[R] | None:
        return shrinking(total, build, min(width // 3, 400), **options) if width > 40 else None

    return Items(total, lambda start, stop: build(start, stop, width), smaller=smaller, **options)


def anchor_text(view: AnchorView) -> str:
    state = f" ({view['state']})" * (view["state"] != INTACT)
    return f"{view['symbol'] or ''} {view['file_path']}:{view['line']}{state}".strip()


def record_lines(view: RecordView) -> list[str]:
    """Stored text is indented, so that it cannot pass for another record."""
    marks = [f"[{view['chunk_id'][-SHORT_ID:]}]", view["chunk_type"], *(f"#{tag}" for tag in view["tags"])]
    marks += [f"({view['status']})"] * (view["status"] != "final")
    marks += ["on", "; ".join(map(anchor_text, view["anchors"]))] * bool(view["anchors"])
    text = view["text"].strip("\n") + "…" * view.get("clipped", False)
    return [" ".join(" ".join(marks).split()), *(f"  {line}".rstrip() for line in text.splitlines())]


def written_text(result: Written) -> list[str]:
    return [f"{result['chunk_id']} {result['status']}", *(f"  on {anchor_text(it)}" for it in result["anchors"])]


def pairs_text(result: Mapping[str, Any]) -> list[str]:
    """For a result that is only a few figures."""

    def shown(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key} {shown(each)}" for key, each in value.items())
        return ", ".join(map(shown, value)) if isinstance(value, list) else str(value)

    return [
        f"{key}: {shown(value)}" for key, value in result.items() if key not in Paged.__annotations__ and shown(value)
    ]
