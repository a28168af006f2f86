"""Which files depend on which, and the subsystems that they form. Every overview starts here."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from graphmind.index.roles import SOURCE

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from graphmind.index.keeper import Keeper
    from graphmind.store.graph import Graph
    from graphmind.store.schema import File

OTHER = "other"
TOP_LEVEL = "(top level)"
_ROLES = (SOURCE, "test", OTHER, "generated", "vendored")
_NOT_CODE = frozenset({"", "markdown", "make", "cmake", "dockerfile"})

# A name alone proves nothing: `com/example` holds a whole product. These are set apart if the rest hardly uses them.
_BESIDE = {
    "test": re.compile(
        r"(?:^|/)_*(?:tests?|testing|test[_-]?(?:utils?|helpers?|support)|fixtures|mocks|fuzz)_*/", re.I
    ),
    OTHER: re.compile(
        r"^(?:(?!(?:src|lib|app|java|kotlin|scala|com|org)/)[^/]+/){0,2}?"
        r"(?:\.[^/]+|_?(?:docs?|documentation|website|examples?|samples?|demos?|bench(?:es|marks?)?|scripts|(?<=_)tools))/",
        re.I,
    ),
}
_HARDLY = 0.2


class Links(NamedTuple):
    """One row for each pair of files with resolved edges between them."""

    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    counts: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Subsystem:
    key: str
    name: str
    role: str  # source, or for those set apart: test, vendored, generated or other.
    files: list[File] = field(repr=False)  # By rank.
    paths: tuple[
        str, ...
    ] = ()  # The folders, each ending in `/`, and the files that make it up; the leading one first.


@dataclass(frozen=True, eq=False)
class Structure:
    links: Links
    subsystems: list[Subsystem]  # The most important first, and those set apart last.

    @cached_property
    def dependencies(self) -> dict[tuple[int, int], int]:
        """How many resolved edges lead from one file to another. For millions of pairs, `links` is far lighter."""
        sources, targets, counts = (column.tolist() for column in self.links)
        return dict(zip(zip(sources, targets, strict=True), counts, strict=True))

    @cached_property
    def subsystem_of(self) -> dict[int, Subsystem]:
        return {file.file: subsystem for subsystem in self.subsystems for file in subsystem.files}


class _Latest:
    def __init__(self, _: Keeper) -> None:
        self.found: tuple[object, Structure] | None = None


def structure_of(keeper: Keeper, graph: Graph) -> Structure:
    latest = keeper.kept(_Latest)
    if latest.found is None or latest.found[0] is not graph.catalog:
        latest.found = graph.catalog, _structure(graph)
    return latest.found[1]


def is_code(file: File) -> bool:
    return file.language not in _NOT_CODE


def _structure(graph: Graph) -> Structure:
    from graphmind.reports.communities import communities

    files = sorted(graph.files.values(), key=lambda file: file.path)
    links = _links(graph)
    roles = _roles(files, links)
    groups = communities([file for file in files if roles[file.file] == SOURCE and is_code(file)], links)

    # Templates, translations and the like belong with the code that they lie among.
    owners = {path: group for group in groups for path in group.paths}
    owners |= {file.path: group for group in groups for file in group.files}
    apart: dict[tuple[str, str], list[File]] = defaultdict(list)
    for file in files:
        role = roles[file.file]
        if role == SOURCE and (owner := next((owners[it] for it in folders_of(file.path) if it in owners), None)):
            if file.path not in owners:
                owner.files.append(file)
        elif file.path not in owners:
            apart[OTHER if role == SOURCE else role, "".join(file.path.partition("/")[:2]) * ("/" in file.path)].append(
                file
            )

    named = [(SOURCE, group.name, group.files, group.paths) for group in groups]
    for (role, _), members in apart.items():
        folder = posixpath.commonpath([posixpath.dirname(file.path) for file in members])
        said = role == OTHER or role[:4] in folder.lower()
        name = (folder or TOP_LEVEL) if said else f"{folder or '.'} ({role})"
        named.append((role, name, members, (f"{folder}/",) if folder else ()))
    named.sort(key=lambda it: (_ROLES.index(it[0]), it[1]))
    keys = _keys([name for _, name, _, _ in named])
    subsystems = [
        Subsystem(key, name, role, sorted(members, key=lambda file: (-file.rank, file.path)), paths)
        for key, (role, name, members, paths) in zip(keys, named, strict=True)
    ]
    subsystems.sort(key=lambda it: (_ROLES.index(it.role), -sum(file.rank for file in it.files), -len(it.files)))
    return Structure(links, subsystems)


def folders_of(path: str) -> list[str]:
    """The folders that hold a path, the nearest first, each ending in `/`."""
    return [path[: slash.end()] for slash in re.finditer("/", path)][::-1]


def _links(graph: Graph) -> Links:
    import numpy as np

    columns = graph.columns(
        "SELECT e.file AS source, n.file AS target, count(*) AS edges "
        "FROM graph.raw.edges e JOIN graph.raw.nodes n ON n.id = e.target "
        "WHERE e.resolution = 'resolved' AND e.file <> n.file GROUP BY ALL ORDER BY ALL"
    )
    return Links(*(np.asarray(column, np.int64) for column in columns.values()))


def _roles(files: list[File], links: Links) -> dict[int, str]:
    """Each file's own role, but for examples, documentation and the code that only serves tests."""
    import numpy as np

    roles = {file.file: file.role for file in files}
    suspects: dict[tuple[str, str], list[int]] = defaultdict(list)
    product = []
    for file in files:
        if file.role == SOURCE:
            found = next(((role, it) for role, rule in _BESIDE.items() if (it := rule.search(file.path))), None)
            if found:
                suspects[found[0], file.path[: found[1].end()]].append(file.file)
            elif is_code(file):
                product.append(file.file)
    if not product:
        return roles
    size = max(roles) + 1
    uses = np.bincount(links.targets, minlength=size)
    product_uses = np.bincount(links.targets[np.isin(links.sources, product)], minlength=size)
    for (role, _), members in suspects.items():
        if product_uses[members].sum() <= _HARDLY * uses[members].sum():
            roles |= dict.fromkeys(members, role)
    return roles


def _keys(names: list[str]) -> list[str]:
    """From the folder and the leading member alone, so that a key outlasts a change among the others."""
    keys: dict[str, None] = {}
    for name in names:
        key = stem = re.sub(r"[^a-z0-9]+", "-", name.partition(",")[0].lower()).strip("-") or "files"
        while key in keys:
            key = f"{stem}-{int(key[len(stem) + 1 :] or 1) + 1}"
        keys[key] = None
    return list(keys)
