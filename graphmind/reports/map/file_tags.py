"""Tags for a file: its path, its language, and what it seems to deal with."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache

from graphmind.search.hits import Scope
from graphmind.search.matcher import Matcher
from graphmind.search.text import find, matcher_for
from graphmind.store.graph import Graph
from graphmind.store.schema import File

_IMPORTS = r"\b(?:import|from|require|use|using|include)\b.*\b"
# Signs in the text, so these tags are hints. In ripgrep's syntax, which the trigram index can answer.
_SIGNS = {
    "api:http": (
        _IMPORTS
        + r"(?:https?|Http|requests|httpx|aiohttp|urllib3?|flask|fastapi|axios|express|reqwest|hyper|axum)\b[^:]"
        r"|\"net/http\"|\b(?:Http(?:Client|Request|Response|Servlet)|XMLHttpRequest|Net::HTTP)|(?:^|[^.\w])fetch\("
        r"|\b(?:app|router)\.(?:get|post|put|delete|route)\(|@(?:Get|Post|Request)Mapping|import (?:requests|httpx)\b"
    ),
    "api:websocket": r"WebSocket|websocket|socket\.io|\bwss://",
    "api:graphql": r"GraphQL|graphql|\bgql[`(]",
    "db:sql": (
        r"\bSELECT\s.+\sFROM\s|\bINSERT INTO\s|\bUPDATE\s.+\sSET\s|\bDELETE FROM\s|\b(?:CREATE|ALTER) TABLE\s"
        r"|\"database/sql\"|\bjava\.sql\b|"
        + _IMPORTS
        + r"(?:sqlite3?|psycopg2?|asyncpg|pymysql|mysql2?|duckdb|sqlx|rusqlite)\b"
    ),
    "db:orm": (
        _IMPORTS + r"(?:sqlalchemy|peewee|prisma|typeorm|sequelize|mongoose|drizzle|diesel|hibernate)\b"
        r"|\bmodels\.Model\b|\bActiveRecord::|< ApplicationRecord|\bgorm\.|@Entity\b|Eloquent|EntityFramework"
    ),
    "config:env": r"process\.env|import\.meta\.env|os\.environ|[gG]et[eE]nv\(|env::var|\bENV\[|GetEnvironmentVariable",
    "auth": r"[aA]uthenticat|[aA]uthoriz|OAuth|oauth|\bjwt\b|JWT|bcrypt|\blogin\b",
    "async": r"\bawait\b|\basync (?:def|fn|function)\b|\bPromise\.|\bgo func\(|CompletableFuture|\bsuspend fun\b",
    "ui:component": r"className=|React\.(?:Component|FC)\b|defineComponent\(|@Composable|StatelessWidget|^<template>",
    "state": r"\buse(?:State|Reducer)\b|\b(?:create|define|configure)Store\b|createSlice|\bsetState\(|zustand",
    "types": r"^\s*(?:export |public |pub )?(?:interface|trait|typedef) |^(?:export )?type \w+|\(TypedDict\)",
}
_ALSO = {"tsx": "typescript", "bash": "shell"}
_EXTENSION = re.compile(r"\.(\w{1,10})$")

CONTENT_TAGS = (*_SIGNS, "test")


@cache
def _matcher(tag: str) -> Matcher:
    # Word boundaries for ASCII alone are much faster.
    return matcher_for([_SIGNS[tag].replace(r"\b", r"(?-u:\b)")], literal=False)


def path_tag(path: str) -> str:
    return "file:" + re.sub("[/.]", ":", path)


def plain_tags(file: File) -> list[str]:
    """Those that need no reading. For a language that is not parsed, the extension stands in."""
    extension = _EXTENSION.search(file.path)
    languages = (file.language or (extension and extension[1].lower()), _ALSO.get(file.language))
    return [path_tag(file.path), *(f"lang:{it}" for it in languages if it), *["test"] * (file.role == "test")]


def content_tags(file: File, text: str) -> list[str]:
    return [tag for tag in _SIGNS if _is_scanned(file) and any(_matcher(tag).lines(text))]


def with_tag(graph: Graph, tag: str, among: Collection[int]) -> set[int]:
    if tag not in _SIGNS:
        return {id_ for id_ in among if tag in map(str.casefold, plain_tags(graph.files[id_]))}
    scope = Scope(lambda file: file.file in among and _is_scanned(file))
    return {document.file.file for document, _ in find(graph, scope, _matcher(tag), most=1) if document.file}


def _is_scanned(file: File) -> bool:
    return file.language not in ("", "markdown")
