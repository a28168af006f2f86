"""Answers a `memory search` about the project itself with derived notes.

A derived note is computed from the code for each query, and is never stored.
"""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from graphmind.base.errors import UsageError
from graphmind.index.roles import SOURCE
from graphmind.languages.registry import layout_pattern
from graphmind.memory.context import Context
from graphmind.memory.records import Record, now_ms
from graphmind.navigate.symbols import find_files
from graphmind.store.schema import File, Node
from graphmind.syntax.grammars import languages

if TYPE_CHECKING:
    from graphmind.reports.map.summaries import Summary
    from graphmind.reports.map.survey import Survey

DERIVED = "derived"

_ID = re.compile(r"(?:derived)?(_[a-z2-7]{7})")
# This matches the tags that ask for derived notes. A tag without a colon, such as `auth`, is more likely to be the
# user's own tag.
_TAG = re.compile(
    r"project:(?:readme|manifest|structure|overview|entry|config|build|infra|docs|file)|(?:file|lang):\S+"
    r"|api:(?:http|websocket|graphql)|db:(?:sql|orm)|config:env|ui:component|readme:md"
)
# This maps a tag to a pattern for the queries that it answers. A query is matched after its stop words are removed.
_TOPICS = {
    "project:overview": "architecture|overview|subsystems|(?:main|key) (?:modules|components)|architecture overview",
    "project:structure": "(?:architecture |directory |folder )?(?:structure|layout)|directory tree|files|folders",
    "project:manifest": "(?:package |dev )?(?:dependenc(?:y|ies)|deps|manifests?)|depend|packages",
    "project:readme": "readme",
    "project:entry": "(?:main )?entry ?points?",
    "project:config": "configuration|config(?:uration)? files?",
    "project:build": "(?:build|test|build test) commands?|run tests|build test",
}
_STOP_WORDS = """
    a about all an and are code codebase describe do does explain file for give has have how i in is it its list me of
    on our project repo repository s show summarise summarize summary the there this to use uses what whats which
"""
# A query with more words than this is not searched for paths. Only this many words are matched against names.
_MAX_WORDS = 12
# When files are ranked, at most this many definition names that contain a word of the query are considered.
_MAX_MATCHED_NAMES = 1000


def derived_notes(
    context: Context,
    query: str,
    tags: Sequence[str],
    project: str | None = None,
    passes_filter: Callable[[Record], bool] = lambda record: True,
) -> Iterator[Record]:
    """Yields the derived notes that answer a query, the best first.

    Most queries have no derived notes, and for such a query the index is not opened.
    """
    tokens = [token.strip("\"'`?,;()") for token in query.split()]
    wanted_tags = {tag.casefold() for tag in tags} | set(filter(_is_derived_note_tag, map(str.casefold, tokens)))
    tokens = [token for token in tokens if token.casefold() not in wanted_tags]
    paths = [token for token in tokens if _is_path(context, token)] if len(tokens) <= _MAX_WORDS else []
    words = re.findall(r"\w+", " ".join(token for token in tokens if token not in paths).casefold())
    keywords = [word for word in words if word not in _STOP_WORDS.split()]
    if not any(map(_is_derived_note_tag, wanted_tags)):
        topics = {tag for tag, pattern in _TOPICS.items() if re.fullmatch(pattern, " ".join(keywords))}
        if not (topics or (paths and not keywords)):
            return
        wanted_tags |= {"project:file"} if paths else topics
    # All derived notes have the same type and time, so one empty note shows whether any could pass the filter.
    if not passes_filter(_record(context, "", tags, (), project)):
        return
    # If the workspace cannot be indexed, there are no derived notes, but the search must still return stored notes.
    with suppress(UsageError):
        for summary in _find_summaries(context, wanted_tags - {"project", DERIVED}, paths, keywords):
            yield from filter(passes_filter, [_record(context, summary.key, summary.tags, summary.lines(), project)])


def derived_note(context: Context, id_: str) -> Record | None:
    """Returns the derived note with this id, or None."""
    match = _ID.fullmatch(id_.strip().lower())
    if not match:
        return None
    from graphmind.reports.map.summaries import file_summary, project_summaries

    survey, short_id = _survey(context), match[1]
    for summary in project_summaries(survey):
        if _short_id(summary.key) == short_id:
            return _record(context, summary.key, summary.tags, summary.lines(), None)
    for file in survey.graph.files.values():
        if _short_id(f"file {file.path}") == short_id:
            summary = file_summary(survey, file)
            return _record(context, summary.key, summary.tags, summary.lines(), None)
    return None


def _is_derived_note_tag(tag: str) -> bool:
    if ":" not in tag:
        return False
    return bool(_TAG.fullmatch(tag) or re.fullmatch(layout_pattern(lambda layout: layout.manifest_tags), tag))


def _survey(context: Context) -> Survey:
    from graphmind.reports.map.survey import Survey

    return Survey(context.index_manager, context.graph)


def _is_path(context: Context, word: str) -> bool:
    if not re.fullmatch(r"[\w./\\@+\[\]-]{1,200}\.\w{1,10}", word):
        return False
    known = (extension.lstrip(".") for language in languages().values() for extension in language.extensions)
    return "/" in word or word.rpartition(".")[2] in known or (context.root / word).is_file()


def _find_summaries(context: Context, wanted_tags: set[str], paths: list[str], words: list[str]) -> Iterator[Summary]:
    from graphmind.reports.map.file_tags import CONTENT_TAGS, files_with_tag
    from graphmind.reports.map.summaries import file_summary, project_summaries

    survey, graph = _survey(context), context.graph
    if "project:file" not in wanted_tags:
        summaries = [
            summary for summary in project_summaries(survey) if wanted_tags <= set(map(str.casefold, summary.tags))
        ]
        terms = (*words, *paths)
        yield from sorted(summaries, key=lambda summary: -sum(term in summary.key.casefold() for term in terms))
    wanted_tags = wanted_tags - {"project:file"}
    if all(tag in CONTENT_TAGS or tag.startswith(("file:", "lang:")) for tag in wanted_tags):
        named = {file.file for path in paths for file in find_files(graph, path, context.path)}
        file_ids = named if paths else set(graph.files)
        # The tags that need a search of the text come last, when the fewest files are left.
        for tag in sorted(wanted_tags, key=CONTENT_TAGS.__contains__):
            file_ids = files_with_tag(graph, tag, file_ids)
        yield from (file_summary(survey, file) for file in _rank_files(survey, file_ids, words))


def _rank_files(survey: Survey, file_ids: set[int], words: list[str]) -> list[File]:
    """Ranks files by how many of `words` occur in their paths and in the names that they define.

    If any file matches a word, the files that match no word are dropped.
    """
    graph, subsystems, words = survey.graph, survey.structure.subsystem_of, words[:_MAX_WORDS]
    scores = {id_: 2 * sum(word in graph.files[id_].path.casefold() for word in words) for id_ in file_ids}
    if words:
        names = [name for name in graph.distinct(Node, "name") if any(word in name.casefold() for word in words)]
        nodes = graph.rows(Node, "name", sorted(names, key=lambda name: (len(name), name))[:_MAX_MATCHED_NAMES])
        for word in set(words):
            for id_ in file_ids.intersection(node.file for node in nodes if word in node.name.casefold()):
                scores[id_] += 1
    matching = [id_ for id_ in file_ids if scores[id_]]
    files = [graph.files[id_] for id_ in matching or file_ids]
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
