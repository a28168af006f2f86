"""Saves what graphmind says about some repositories, so that a refactoring can be shown to change none of it.

    python -m bench.baseline before [REPOSITORY...]
    python -m bench.baseline after [REPOSITORY...]
    diff -r before after

Each repository gets a folder with the index's documented views, and the answers to a seeded set of questions.
By default the repositories are Django and the corpora that `./dev accuracy` has downloaded.
"""

from __future__ import annotations

import json
import os
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.common import CACHE, copy_of, django
from graphmind import GraphmindError, Workspace

SAMPLED_SYMBOLS = 40
SAMPLED_FILES = 8

_TABLES = {
    "files": "SELECT path, language, role, size, lines, searchable, problem, round(rank, 7) FROM files",
    "symbols": """SELECT file, line, col, kind, qualified_name, line_start, line_end, signature, doc, round(rank, 7)
        FROM symbols""",
    "imports": "SELECT file, line, module, name, alias, target_file FROM imports",
    "edges": """SELECT e.file, e.line, e.col, e.kind, e.name, e.resolution, s.qualified_name, t.file, t.line
        FROM edges e LEFT JOIN symbols s ON s.id = e.source_id JOIN symbols t ON t.id = e.target_id""",
    # A call can have hundreds of possible targets, so they are counted and hashed.
    "calls": """SELECT file, line, col, name, resolution, count(target_file), bit_xor(hash(target_file, target_line))
        FROM calls GROUP BY ALL""",
}
_ABOUT_A_SYMBOL = ("def", "show", "callers", "refs", "callees", "hierarchy", "implementations")

Question = tuple[str, dict[str, Any]]


def _rows(workspace: Workspace, query: str) -> list[list[Any]]:
    return [list(row.values()) for row in workspace.call("sql", query=query, all=True)["rows"]]


def _questions(workspace: Workspace) -> Iterator[Question]:
    definitions = "SELECT file, line, name FROM symbols WHERE kind <> 'module' AND line > 0 ORDER BY {} LIMIT {}"
    by_rank = _rows(workspace, definitions.format("rank DESC, file, line, col", SAMPLED_SYMBOLS // 4))
    by_chance = _rows(workspace, definitions.format("md5(file || line || name), col", SAMPLED_SYMBOLS))
    symbols = [*by_rank, *by_chance]
    for number, (path, line, name) in enumerate(symbols):
        place = f"{path}:{line}"
        for operation in _ABOUT_A_SYMBOL:
            yield operation, {"name": place}
        yield "callers", {"name": name, "depth": 2}
        if number % 4 == 0:
            yield "impact", {"targets": [place]}
            yield "impact", {"targets": [place], "format": "commands"}
            yield "path", {"source": place, "target": f"{by_rank[0][0]}:{by_rank[0][1]}"}
            for mode in ("regex", "fuzzy", "semantic"):
                yield "seek", {"pattern": name, "mode": mode}
    paths = sorted({path for path, _, _ in symbols})
    for path in random.Random(0).sample(paths, min(SAMPLED_FILES, len(paths))):
        yield "outline", {"path": path}
        yield "imports", {"module": path}
        yield "map", {"on": [path]}
    yield "map", {"max_tokens": 6000}
    yield "report panoramic", {"all": True}
    yield "export", {}
    yield "memory search", {"query": "architecture, dependencies and entry points"}


def save(repository: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with copy_of(repository) as root:
        os.environ["XDG_DATA_HOME"] = str(root.parent / "data")
        with Workspace(root, watch=True) as workspace, (folder / "answers.txt").open("w") as answers:
            for name, query in _TABLES.items():
                lines = sorted(json.dumps(row) for row in _rows(workspace, query))
                (folder / f"{name}.jsonl").write_text("".join(f"{line}\n" for line in lines))
            for operation, arguments in _questions(workspace):
                try:
                    answer = workspace.call(operation, **{"format": "text", **arguments})["text"]
                except GraphmindError as error:
                    answer = f"error: {error}\n"
                answers.write(f"$ {operation} {json.dumps(arguments)}\n{answer.replace(str(root), 'ROOT')}")


def main(arguments: list[str]) -> None:
    if not arguments:
        sys.exit(__doc__)
    os.environ |= {"GRAPHMIND_EMBED": "off", "GRAPHMIND_CAPTURE": "off"}
    repositories = [Path(name).resolve() for name in arguments[1:]]
    if not repositories:
        corpora = json.loads(Path(__file__).with_name("accuracy").joinpath("calls/corpora.json").read_text())
        repositories = [django(), *(CACHE / corpus["name"] for corpus in corpora if (CACHE / corpus["name"]).is_dir())]
    for repository in repositories:
        print(repository.name, flush=True)
        save(repository, Path(arguments[0], repository.name))


if __name__ == "__main__":
    main(sys.argv[1:])
