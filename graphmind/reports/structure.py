"""Which files depend on which, and the subsystems that they form. Every overview starts here."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from graphmind.index.roles import SOURCE

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from graphmind.index.manager import IndexManager
    from graphmind.store.graph import Graph
    from graphmind.store.schema import File

OTHER = "other"
_ROLES = (SOURCE, "test", OTHER, "generated", "vendored")
_NOT_CODE = frozenset({"", "markdown", "make", "cmake", "dockerfile"})

# A name alone proves nothing: `com/example` holds a whole product. These are set apart if the rest hardly uses them.
_BESIDE = {
    "test": re.compile(
        r"(?i)(?:^|/)_*(?:tests?|testing|test[_-]?(?:utils?|helpers?|support)|fixtures|mocks|fuzz)_*/"
        r"|(?:^|/)(?:test[_-]?(?:utils?|helpers?|support)|testing)\.\w+$|\.test-d\.tsx?$"
    ),
    OTHER: re.compile(
        r"(?i)^(?:(?!(?:src|lib|app|java|kotlin|scala|com|org)/)[^/]+/){0,2}?"
        r"(?:_?(?:docs?|documentation|website|example|samples?|demos?|bench(?:es|marks?)?|scripts|ci)|_tools)/"
        r"|(?:^|/)examples/|\.d\.[cm]?ts$|\.gemspec$|\.gradle(?:\.kts)?$|\.config\.[cm]?[jt]s$"
        r"|^(?:setup\.py|noxfile\.py|(?:grunt|gulp)file\.\w+|build\.rs)$|(?:^|/)(?:rake|gem)file$"
    ),
}
_HARDLY = 0.2
_SCRIPT = re.compile(r"\.(?:[cm]?js|d\.[cm]?ts)$")
# Such a folder is often the project's own. One with a licence of its own is not.
_LICENSED_APART = re.compile(
    r"(?i)((?:.*/)?(?:deps|dependencies|extern(?:als?)?|3rd[_-]?party|subprojects|submodules)/[^/]+/)"
    r"(?:licen[sc]e|copying|copyright)[^/]*"
)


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
    folder: str = ""  # The deepest that its name spells out, ending in `/`. It holds all of the code.


@dataclass(frozen=True, eq=False)
class Structure:
    links: Links
    subsystems: list[Subsystem]  # The most important first, and those set apart last.
    above: str = ""  # The folders above all of the source, such as `src/main/java/org/`, which its names leave out.

    @cached_property
    def dependencies(self) -> dict[tuple[int, int], int]:
        """How many resolved edges lead from one file to another. For millions of pairs, `links` is far lighter."""
        sources, targets, counts = (column.tolist() for column in self.links)
        return dict(zip(zip(sources, targets, strict=True), counts, strict=True))

    @cached_property
    def subsystem_of(self) -> dict[int, Subsystem]:
        return {file.file: subsystem for subsystem in self.subsystems for file in subsystem.files}

    def has_source(self, folder: str) -> bool:
        """Whether source code lies at or below a folder. The top always counts."""
        return not folder or f"{folder}/" in self._source_folders

    @cached_property
    def _source_folders(self) -> set[str]:
        files = (file for it in self.subsystems if it.role == SOURCE for file in it.files if is_code(file))
        return {folder for path in {it.path[: it.path.rfind("/") + 1] for it in files} for folder in folders_of(path)}


class _Latest:
    def __init__(self, _: IndexManager) -> None:
        self.found: tuple[object, Structure] | None = None


def structure_of(index_manager: IndexManager, graph: Graph) -> Structure:
    latest = index_manager.kept(_Latest)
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
    code = [file for file in files if roles[file.file] == SOURCE and is_code(file)]
    groups, above = communities(code, links), _common_folder(code)
    above = above[: above.rfind("/", 0, -1) + 1]

    # Templates, translations and the like belong with the code that they lie among.
    owners = {folder: group for group in groups for folder in group.whole}
    apart: dict[tuple[str, str], list[File]] = defaultdict(list)
    for file in files:
        role, top = roles[file.file], file.path[: file.path.find("/") + 1]
        if role != SOURCE:
            apart[role, top].append(file)
        elif not is_code(file):
            owner = next((owners[folder] for folder in folders_of(file.path) if folder in owners), None)
            (owner.files if owner else apart[OTHER, top]).append(file)

    named = [(SOURCE, group.name.removeprefix(above), group.files, group.folder) for group in groups]
    with_source = {folder for group in groups for folder in folders_of(group.folder)}
    for (role, _), members in apart.items():
        folder = _common_folder(members)
        plain = folder not in with_source and (role == OTHER or role[:4] in folder.lower())
        named.append((role, (folder[:-1] or "top level") + f" ({role})" * (not plain), members, folder))
    named.sort(key=lambda it: (_ROLES.index(it[0]), it[1]))
    keys = _keys([name for _, name, _, _ in named])
    subsystems = [
        Subsystem(key, name, role, sorted(members, key=lambda file: (-file.rank, file.path)), folder)
        for key, (role, name, members, folder) in zip(keys, named, strict=True)
    ]
    subsystems.sort(key=lambda it: (_ROLES.index(it.role), -sum(file.rank for file in it.files), -len(it.files)))
    return Structure(links, subsystems, above)


def _common_folder(files: list[File]) -> str:
    """The files come in the order of their paths."""
    start = posixpath.commonprefix([file.path for file in files[:1] + files[-1:]])
    return start[: start.rfind("/") + 1]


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
    """Each file's own role, but for what it takes the whole project to tell."""
    import numpy as np

    roles = {file.file: file.role for file in files}
    suspects: dict[tuple[str, str], list[int]] = defaultdict(list)
    product = []
    foreign = tuple({licence[1] for file in files if (licence := _LICENSED_APART.fullmatch(file.path))})
    built = _built(files)
    for file in files:
        if file.path.startswith(foreign):
            roles[file.file] = "vendored"
        elif file.path.startswith(built):
            roles[file.file] = "generated"
        elif file.role == SOURCE:
            found = next(((role, it) for role, rule in _BESIDE.items() if (it := rule.search(file.path))), None)
            if found:
                suspects[found[0], file.path[: found[1].end()]].append(file.file)
            elif is_code(file):
                product.append(file.file)
    if not product:
        # A published package may hold nothing but what was built.
        return {file: SOURCE if role == "generated" else role for file, role in roles.items()}
    size = max(roles) + 1
    uses = np.bincount(links.targets, minlength=size)
    product_uses = np.bincount(links.targets[np.isin(links.sources, product)], minlength=size)
    # What leans on the product far more than the product does on it is no part of it either.
    leanings = np.bincount(links.sources[np.isin(links.targets, product)], minlength=size)
    for (role, _), members in suspects.items():
        if product_uses[members].sum() <= _HARDLY * max(uses[members].sum(), leanings[members].sum()):
            roles |= dict.fromkeys(members, role)
    return roles


def _built(files: list[File]) -> tuple[str, ...]:
    """The folders of JavaScript made from a `src/` beside them: those whose scripts all have maps."""
    paths = {file.path for file in files}
    homes = {it.path[: it.path.rfind("src/")] for it in files if it.family == "typescript" and "/src/" in f"/{it.path}"}
    mapped: dict[str, list[bool]] = defaultdict(list)
    for path in filter(_SCRIPT.search, paths):
        folders = [*folders_of(path), ""]
        folder = next((it for it, home in pairwise(folders) if home in homes), "")
        if folder and posixpath.basename(folder[:-1]) != "src" and not path.endswith("ts"):
            mapped[folder].append(f"{path}.map" in paths)
    return tuple(folder for folder, each in mapped.items() if all(each))


def _keys(names: list[str]) -> list[str]:
    """From the folder and the leading member alone, so that a key outlasts a change among the others."""
    keys: dict[str, None] = {}
    for name in names:
        key = stem = re.sub(r"[^a-z0-9]+", "-", name.partition(",")[0].lower()).strip("-") or "files"
        while key in keys:
            key = f"{stem}-{int(key[len(stem) + 1 :] or 1) + 1}"
        keys[key] = None
    return list(keys)
