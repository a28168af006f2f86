"""Builds the answer of `status`: the index's size, each language's share of resolved calls, and problem files."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from typing import TypedDict

from graphmind.index.repositories import repositories
from graphmind.index.walk import unreadable_rules
from graphmind.memory.context import Context
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.syntax.grammars import languages


class LanguageStatus(TypedDict):
    language: str
    level: str  # This says how deeply the language is analysed. At the level `resolved`, its calls are resolved.
    files: int
    calls: int
    resolved: float | None  # This is the share of call sites that are resolved.
    external: float | None  # This is the share whose target is outside the workspace.


class Problem(TypedDict):
    file_path: str
    reason: str


class Repository(TypedDict):
    path: str
    files: int


class StatusResult(Paged):
    workspace: str
    repositories: list[Repository]  # This is empty unless the workspace is a folder of several repositories.
    files: int
    symbols: int
    edges: int
    index_bytes: int
    languages: list[LanguageStatus]
    problems: list[Problem]


def status_text(result: StatusResult) -> list[str]:
    sizes = (
        pluralize(result["files"], "file"),
        pluralize(result["symbols"], "symbol"),
        pluralize(result["edges"], "edge"),
    )
    lines = [f"{result['workspace']}: {', '.join(sizes)}, {result['index_bytes'] / 1e6:.1f} MB"]
    for repository in result["repositories"]:
        lines.append(f"repository {repository['path']}: {pluralize(repository['files'], 'file')}")
    for row in result["languages"]:
        line = f"{row['language']} ({row['level']} level): {pluralize(row['files'], 'file')}"
        if row["calls"]:
            shares = f"{row['resolved']:.0%} resolved, {row['external']:.0%} external"
            line += f", {pluralize(row['calls'], 'call')}: {shares}"
        lines.append(line)
    if result["problems"]:
        lines.append("not fully parsed or resolved:")
        lines += [f"  {problem['file_path']}: {problem['reason']}" for problem in result["problems"]]
    return lines


_CALLS_BY_LANGUAGE = """
SELECT language, count(*), avg(resolved::INT), avg(external::INT) FROM (
    SELECT file, bool_or(resolution = 'resolved') AS resolved, bool_and(resolution = 'external') AS external
    FROM graph.raw.edges WHERE kind = 'calls' GROUP BY file, line, col
) JOIN graph.raw.files USING (file) GROUP BY language
"""
_COUNT_SYMBOLS_AND_EDGES = (
    "SELECT (SELECT count(*) FROM graph.raw.nodes), (SELECT count(*) FROM graph.raw.edges WHERE target <> 0)"
)


def index_status(context: Context) -> Items[StatusResult]:
    """Return the status. Its items are the languages, then the repositories, then the problems."""
    index_manager, graph = context.index_manager, context.graph
    files = [file for file in graph.files.values() if file.searchable or file.problem]
    calls = {language: figures for language, *figures in graph.query(_CALLS_BY_LANGUAGE)}
    (symbols, edges), size = graph.query(_COUNT_SYMBOLS_AND_EDGES)[0], index_manager.database.path.stat().st_size
    paths = sorted(file.path for file in files if file.searchable)
    # The paths in a folder sort between `folder/` and `folder0`, because `0` is the character after `/`.
    repository_rows = [
        Repository(path=folder, files=count)
        for folder in ([context.repo] if context.repo else repositories(context.root))
        if (count := bisect_left(paths, f"{folder}0") - bisect_left(paths, f"{folder}/"))
    ]
    language_rows: list[LanguageStatus] = []
    for name, count in Counter(sorted(file.language for file in files if file.language)).most_common():
        call_count, *shares = calls.get(name, (0, None, None))
        resolved, external = (None if share is None else round(share, 3) for share in shares)
        level = languages()[name].level
        language_rows.append(
            LanguageStatus(
                language=name, level=level, files=count, calls=call_count, resolved=resolved, external=external
            )
        )
    unreadable = index_manager.unlisted + unreadable_rules(context.root, index_manager.folders)
    reasons = sorted([(file.path, file.problem) for file in files if file.problem] + unreadable)
    problems = [Problem(file_path=path, reason=reason) for path, reason in reasons if context.covers(path)]
    first_problem = len(language_rows) + len(repository_rows)

    def build(start: int, stop: int) -> StatusResult:
        return {
            "workspace": str(context.root),
            "repositories": repository_rows[max(0, start - len(language_rows)) : max(0, stop - len(language_rows))],
            "files": len(paths),
            "symbols": symbols,
            "edges": edges,
            "index_bytes": size,
            "languages": language_rows[start:stop],
            "problems": problems[max(0, start - first_problem) : max(0, stop - first_problem)],
        }

    return Items(first_problem + len(problems), build, exit_code=0)
