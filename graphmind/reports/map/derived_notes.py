"""Notes on the project that are never stored: `memory search` has them computed from the code as it is now."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from graphmind.base.errors import UsageError
from graphmind.index.roles import SOURCE
from graphmind.memory.context import Context
from graphmind.memory.records import Record, now_ms
from graphmind.navigate.symbols import find_files
from graphmind.store.schema import File, Node
from graphmind.syntax.grammars import languages

if TYPE_CHECKING:
    from graphmind.reports.map.summaries import Digest
    from graphmind.reports.map.survey import Survey

DERIVED = "derived"

_ID = re.compile(r"(?:derived)?(_[a-z2-7]{7})")
# A plain tag such as `auth` is more likely the user's own, and asks for nothing by itself.
_TAG = re.compile(
    r"project:(?:readme|manifest|structure|overview|entry|config|build|infra|docs|file)|(?:file|lang):\S+"
    r"|api:(?:http|websocket|graphql)|db:(?:sql|orm)|config:env|ui:component|(?:package|composer):json"
    r"|(?:pyproject|cargo):toml|go:mod|readme:md"
)
# What is left of a question without the words that only frame it, and the tag that answers it.
_TOPICS = {
    "project:overview": "architecture|overview|subsystems|(?:main|key) (?:modules|components)|architecture overview",
    "project:structure": "(?:architecture |directory |folder )?(?:structure|layout)|directory tree|files|folders",
    "project:manifest": "(?:package |dev )?(?:dependenc(?:y|ies)|deps|manifests?)|depend|packages",
    "project:readme": "readme",
    "project:entry": "(?:main )?entry ?points?",
    "project:config": "configuration|config(?:uration)? files?",
    "project:build": "(?:build|test|build test) commands?|run tests|build test",
}
_FRAMING = """
    a about all an and are code codebase describe do does explain file for give has have how i in is it its list me of
    on our project repo repository s show summarise summarize summary the there this to use uses what whats which
"""
_WORDS = 12


def derived_notes(
    context: Context,
    query: str,
    tags: Sequence[str],
    project: str | None = None,
    admits: Callable[[Record], bool] = lambda record: True,
) -> Iterator[Record]:
    """The best first. An ordinary question has none, and does not touch the index."""
    written = [word.strip("\"'`?,;()") for word in query.split()]
    wanted = {tag.casefold() for tag in tags} | {it.casefold() for it in written if _TAG.fullmatch(it.casefold())}
    written = [word for word in written if word.casefold() not in wanted]
    paths = [word for word in written if _is_path(context, word)] if len(written) <= _WORDS else []
    words = re.findall(r"\w+", " ".join(word for word in written if word not in paths).casefold())
    subject = [word for word in words if word not in _FRAMING.split()]
    if not any(map(_TAG.fullmatch, wanted)):
        topics = {tag for tag, pattern in _TOPICS.items() if re.fullmatch(pattern, " ".join(subject))}
        if not (topics or (paths and not subject)):
            return
        wanted |= {"project:file"} if paths else topics
    # A filter on types or times refuses them all alike.
    if not admits(_record(context, "", tags, (), project)):
        return
    # Stored notes are worth finding even where the workspace cannot be indexed.
    with suppress(UsageError):
        for digest in _digests(context, wanted - {"project", DERIVED}, paths, subject):
            yield from filter(admits, [_record(context, digest.key, digest.tags, digest.lines(), project)])


def derived_note(context: Context, id_: str) -> Record | None:
    if not (short := _ID.fullmatch(id_.strip().lower())):
        return None
    from graphmind.reports.map.summaries import file_digest, project_digests

    survey = _survey(context)
    files = (file_digest(survey, it) for it in survey.graph.files.values() if _short_id(f"file {it.path}") == short[1])
    digest = next((it for it in project_digests(survey) if _short_id(it.key) == short[1]), None) or next(files, None)
    return _record(context, digest.key, digest.tags, digest.lines(), None) if digest else None


def _survey(context: Context) -> Survey:
    from graphmind.reports.map.survey import Survey

    return Survey(context.index_manager, context.graph)


def _is_path(context: Context, word: str) -> bool:
    if not re.fullmatch(r"[\w./\\@+\[\]-]{1,200}\.\w{1,10}", word):
        return False
    known = (extension.lstrip(".") for language in languages().values() for extension in language.extensions)
    return "/" in word or word.rpartition(".")[2] in known or (context.root / word).is_file()


def _digests(context: Context, wanted: set[str], paths: list[str], words: list[str]) -> Iterator[Digest]:
    from graphmind.reports.map.file_tags import CONTENT_TAGS, with_tag
    from graphmind.reports.map.summaries import file_digest, project_digests

    survey, graph = _survey(context), context.graph
    if "project:file" not in wanted:
        digests = [it for it in project_digests(survey) if wanted <= set(map(str.casefold, it.tags))]
        yield from sorted(digests, key=lambda it: -sum(word in it.key.casefold() for word in (*words, *paths)))
    wanted = wanted - {"project:file"}
    if all(tag in CONTENT_TAGS or tag.startswith(("file:", "lang:")) for tag in wanted):
        named = {file.file for path in paths for file in find_files(graph, path, context.path)}
        among = named if paths else set(graph.files)
        for tag in sorted(wanted, key=CONTENT_TAGS.__contains__):
            among = with_tag(graph, tag, among)
        yield from (file_digest(survey, file) for file in _ranked(survey, among, words))


def _ranked(survey: Survey, among: set[int], words: list[str]) -> list[File]:
    """If the words name some of the files, or what they define, only those."""
    graph, subsystems, words = survey.graph, survey.structure.subsystem_of, words[:_WORDS]
    scores = {id_: sum(2 * (word in graph.files[id_].path.casefold()) for word in words) for id_ in among}
    names = (
        name
        for name in (graph.distinct(Node, "name") if words else ())
        if any(word in name.casefold() for word in words)
    )
    nodes = graph.rows(Node, "name", sorted(names, key=lambda name: (len(name), name))[:1000])
    for id_, _ in {(node.file, word) for node in nodes for word in words if word in node.name.casefold()}:
        if id_ in scores:
            scores[id_] += 1
    files = [graph.files[id_] for id_ in [id_ for id_ in among if scores[id_]] or among]
    return sorted(
        files, key=lambda file: (-scores[file.file], subsystems[file.file].role != SOURCE, -file.rank, file.path)
    )


def _short_id(key: str) -> str:
    return "_" + base64.b32encode(hashlib.sha256(key.encode()).digest())[:7].decode().lower()


def _record(context: Context, key: str, tags: Sequence[str], lines: Iterable[str], project: str | None) -> Record:
    now = now_ms()
    return Record(
        DERIVED + _short_id(key),
        DERIVED,
        context.tenant,
        "graphmind",
        now,
        now,
        "final",
        text="\n".join(filter(None, lines)),
        type=DERIVED,
        project=project or "",
        tags=("project", *tags),
    )
