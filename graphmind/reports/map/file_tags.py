"""Tags a file with its path, its language, and the topics that its text suggests."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache

from graphmind.languages.registry import layouts
from graphmind.search.hits import Scope
from graphmind.search.matcher import Matcher
from graphmind.search.text import find, matcher_for
from graphmind.store.graph import Graph
from graphmind.store.schema import File

_IMPORT_OF = r"\b(?:import|from|require|use|using|include)\b.*\b"
# This maps each topic's tag to a pattern for the text that suggests the topic. The patterns are in ripgrep's syntax,
# because they are run by graphmind's text search, which uses the trigram index.
_TOPIC_PATTERNS = {
    "api:http": (
        _IMPORT_OF
        + r"(?:https?|Http|requests|httpx|aiohttp|urllib3?|flask|fastapi|axios|express|reqwest|hyper|axum)\b[^:]"
        r"|\"net/http\"|\b(?:Http(?:Client|Request|Response|Servlet)|XMLHttpRequest|Net::HTTP)|(?:^|[^.\w])fetch\("
        r"|\b(?:app|router)\.(?:get|post|put|delete|route)\(|@(?:Get|Post|Request)Mapping|import (?:requests|httpx)\b"
    ),
    "api:websocket": r"WebSocket|websocket|socket\.io|\bwss://",
    "api:graphql": r"GraphQL|graphql|\bgql[`(]",
    "db:sql": (
        r"\bSELECT\s.+\sFROM\s|\bINSERT INTO\s|\bUPDATE\s.+\sSET\s|\bDELETE FROM\s|\b(?:CREATE|ALTER) TABLE\s"
        r"|\"database/sql\"|\bjava\.sql\b|"
        + _IMPORT_OF
        + r"(?:sqlite3?|psycopg2?|asyncpg|pymysql|mysql2?|duckdb|sqlx|rusqlite)\b"
    ),
    "db:orm": (
        _IMPORT_OF + r"(?:sqlalchemy|peewee|prisma|typeorm|sequelize|mongoose|drizzle|diesel|hibernate)\b"
        r"|\bmodels\.Model\b|\bActiveRecord::|< ApplicationRecord|\bgorm\.|@Entity\b|Eloquent|EntityFramework"
    ),
    "config:env": r"process\.env|import\.meta\.env|os\.environ|[gG]et[eE]nv\(|env::var|\bENV\[|GetEnvironmentVariable",
    "auth": r"[aA]uthenticat|[aA]uthoriz|OAuth|oauth|\bjwt\b|JWT|bcrypt|\blogin\b",
    "async": r"\bawait\b|\basync (?:def|fn|function)\b|\bPromise\.|\bgo func\(|CompletableFuture|\bsuspend fun\b",
    "ui:component": r"className=|React\.(?:Component|FC)\b|defineComponent\(|@Composable|StatelessWidget|^<template>",
    "state": r"\buse(?:State|Reducer)\b|\b(?:create|define|configure)Store\b|createSlice|\bsetState\(|zustand",
    "types": r"^\s*(?:export |public |pub )?(?:interface|trait|typedef) |^(?:export )?type \w+|\(TypedDict\)",
}
_LANGUAGE_ALIASES = {name: alias for layout in layouts() for name, alias in layout.language_aliases.items()}
PROSE_LANGUAGES = frozenset(name for layout in layouts() for name in layout.prose_languages)
_EXTENSION = re.compile(r"\.(\w{1,10})$")

CONTENT_TAGS = (*_TOPIC_PATTERNS, "test")


@cache
def _matcher(tag: str) -> Matcher:
    # ASCII word boundaries are much faster to match than Unicode word boundaries.
    return matcher_for([_TOPIC_PATTERNS[tag].replace(r"\b", r"(?-u:\b)")], literal=False)


def path_tag(path: str) -> str:
    return "file:" + re.sub("[/.]", ":", path)


def metadata_tags(file: File) -> list[str]:
    """Returns the tags that can be given without reading a file.

    If graphmind does not parse the file's language, the `lang:` tag holds the file's extension.
    """
    tags = [path_tag(file.path)]
    if file.language:
        tags.append(f"lang:{file.language}")
    elif extension := _EXTENSION.search(file.path):
        tags.append(f"lang:{extension[1].lower()}")
    if file.language in _LANGUAGE_ALIASES:
        tags.append(f"lang:{_LANGUAGE_ALIASES[file.language]}")
    if file.role == "test":
        tags.append("test")
    return tags


def content_tags(file: File, text: str) -> list[str]:
    return [tag for tag in _TOPIC_PATTERNS if _can_have_topics(file) and any(_matcher(tag).lines(text))]


def files_with_tag(graph: Graph, tag: str, file_ids: Collection[int]) -> set[int]:
    if tag not in _TOPIC_PATTERNS:
        return {id_ for id_ in file_ids if tag in map(str.casefold, metadata_tags(graph.files[id_]))}
    scope = Scope(lambda file: file.file in file_ids and _can_have_topics(file))
    return {document.file.file for document, _ in find(graph, scope, _matcher(tag), max_lines=1) if document.file}


def _can_have_topics(file: File) -> bool:
    return bool(file.language) and file.language not in PROSE_LANGUAGES
