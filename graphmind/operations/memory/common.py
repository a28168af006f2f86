"""What the operations on records share: their arguments, and how a record is shown."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal, NotRequired, TypedDict, TypeVar

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.base.unicode import composed, folded
from graphmind.memory.anchors import locator as anchors
from graphmind.memory.anchors.code import GONE, INTACT, Location
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, CHUNK, DOCUMENT, FACT, SESSION, SHORT_ID, TRAIL, Anchor, Record, now_ms
from graphmind.memory.tasks.model import task_id_of
from graphmind.operations.registry import Request, about
from graphmind.render.budget import Items, Paged
from graphmind.render.untrusted import one_line

MAX_TEXT = 1_000_000
MAX_ANCHORS = 100
# A trail or a session's summary is anchored to all that it visited. So many are shown with it.
_SHOWN_VISITS = 3

Id = Annotated[str, about("A record's id, or its last 8 characters.", max_length=300)]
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


class Lifecycle(Request, kw_only=True):
    include_superseded: Annotated[bool, about("Superseded records too.", rare=True)] = False
    include_expired: Annotated[bool, about("Expired records too.", rare=True)] = False
    include_history: Annotated[bool, about("Records of the history tier too.", rare=True)] = False

    def hides(self, record: Record, now: int) -> str | None:
        """Why a record is left out, if it is."""
        status = record.status_at(now)
        if status == "deleted" or not {"superseded": self.include_superseded, "expired": self.include_expired}.get(
            status, True
        ):
            return status
        return "history" if record.fields.get("tier") == "history" and not self.include_history else None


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
    task_id: NotRequired[str]
    verified_by: NotRequired[list[str]]
    disputed_by: NotRequired[list[str]]
    superseded_by: NotRequired[str]
    clipped: NotRequired[bool]  # `memory.get` has the whole text.


class Written(Paged):
    chunk_id: str
    status: str
    anchors: list[AnchorView]


def once(result: R, code: int = 0) -> Items[R]:
    """An answer that is not a list."""
    return Items(1, lambda start, stop: result, exit_code=code)


def in_scope(context: Context, request: Request, *kinds: str) -> list[Record]:
    """The tenant's records of some kinds, in the project if one was named."""
    return [it for it in context.store.shelf(context.tenant, *kinds) if request.project_id in (None, it.project)]


def notes_in_scope(context: Context, request: Request, *more: str) -> list[Record]:
    return in_scope(context, request, CHUNK, FACT, DOCUMENT, *more)


def tags_of(written: Iterable[str]) -> tuple[str, ...]:
    """Each may be a comma list."""
    lists = [composed(text).strip() for text in written]
    for text in lists:
        if text.startswith("[") and "]" not in text.partition(",")[0] and "," in text:
            raise UsageError(f'{text[:80]!r} is neither a comma list of tags nor JSON such as ["a", "b"]')
    tags = tuple(dict.fromkeys(tag for text in lists for part in text.split(",") if (tag := part.strip())))
    if any(len(tag) > 500 for tag in tags):
        raise UsageError("a tag may have 500 characters")
    return tags


def has_tags(record: Record, tags: Iterable[str]) -> bool:
    return set(map(folded, tags)) <= set(map(folded, record.tags))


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


def renewed_anchors(context: Context, record: Record) -> list[Anchor]:
    """Anchors to a record's code as that now is, without what is gone."""
    located = [(anchor, context.locator.locate(record, anchor)) for anchor in record.anchors]
    return [anchors.afresh(context.locator.code, anchor, at) for anchor, at in located if at.state != GONE]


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
    shown = record.anchors[:_SHOWN_VISITS] if record.kind in (TRAIL, SESSION) else record.anchors
    return [anchor_view(anchor, context.locator.locate(record, anchor)) for anchor in shown]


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
    if record.kind == ARTIFACT:
        view["task_id"] = task_id_of(record)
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


def short(id_: str) -> str:
    """An id that a caller chose, or a digest's, is only known whole."""
    return id_[-SHORT_ID:] if len(id_) == 36 and id_[13:15] == "-7" else one_line(id_)


def marks_of(view: Mapping[str, Any]) -> list[str]:
    """What a reader must know before relying on a record."""
    marks = [f"({side} by {', '.join(by)})" for side in ("verified", "disputed") if (by := view.get(f"{side}_by"))]
    marks += [f"(see {short(newer)})"] if (newer := view.get("superseded_by")) else []
    return marks + ["on", "; ".join(map(anchor_text, view.get("anchors", ())))] * bool(view.get("anchors"))


def entry_lines(marks: Iterable[str], text: str) -> list[str]:
    """Stored text is indented, so that it cannot pass for another record."""
    return [" ".join(" ".join(marks).split()), *(f"  {line}".rstrip() for line in text.splitlines())]


def record_lines(view: RecordView) -> list[str]:
    marks = [f"[{short(view['chunk_id'])}]", view["chunk_type"] or view["kind"], *(f"#{tag}" for tag in view["tags"])]
    marks += [f"in {short(task)}"] if (task := view.get("task_id", view["chunk_id"])) != view["chunk_id"] else []
    marks += [f"({view['status']})"] * (view["status"] != "final")
    return entry_lines([*marks, *marks_of(view)], view["text"].strip("\n") + "…" * view.get("clipped", False))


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
