"""Groups source files into subsystems that a newcomer would recognise.

Communities of a whole file graph cut across folders and have no names. So large folders are opened, and Louvain
joins only the parts that lie side by side in one. Ranks play no part, since an update may leave them behind.
"""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from graphmind.reports.structure import Links
    from graphmind.store.schema import File

# Shares of the project's lines of code.
_LARGE = 0.2  # A folder that holds more is opened.
_FLAT = 0.5  # Files that hold more, directly in one folder, are grouped one by one.
_TINY = 0.01

_FEW_FILES = 8
_MOST_FILES = 2000  # That are grouped one by one.
_RESOLUTION = 1.3
_NAMED = 4
_NAMELESS = frozenset({"__init__", "__main__", "index", "mod", "lib", "package-info"})


class Group(NamedTuple):
    name: str
    paths: tuple[str, ...]
    files: list[File]


class _Part(NamedTuple):
    """What is never divided: a folder, or some of the files directly in one."""

    parent: str
    folder: str  # Empty for files.
    files: list[File]


def communities(files: list[File], links: Links) -> list[Group]:
    """The files come in the order of their paths, which makes the answer the same for any numbering of them."""
    if not files:
        return []
    total = _lines(files)
    parts = list(_parts(files, total))
    size = 1 + max(*(file.file for file in files), links.sources.max(initial=0), links.targets.max(initial=0))
    part_of = np.full(size, -1)
    for number, part in enumerate(parts):
        part_of[[file.file for file in part.files]] = number
    inside = (part_of[links.sources] >= 0) & (part_of[links.targets] >= 0)
    sources, targets = links.sources[inside], links.targets[inside]
    # Whole numbers add up the same in any order.
    weights = np.rint(4 * np.sqrt(links.counts[inside]))
    used = np.bincount(targets, weights, size).tolist()
    pairs, pair_of = np.unique(part_of[sources] * len(parts) + part_of[targets], return_inverse=True)
    sums = zip(pairs.tolist(), np.bincount(pair_of, weights).tolist(), strict=True)
    ties = _ties(parts, {divmod(pair, len(parts)): weight for pair, weight in sums}, total)
    siblings: dict[str, list[int]] = defaultdict(list)
    for number, part in enumerate(parts):
        siblings[part.parent].append(number)

    # The folders above all of the code, such as `src/main/java/org`, tell no two subsystems apart.
    shared = posixpath.dirname(posixpath.commonpath([posixpath.dirname(file.path) for file in files]))
    groups = []
    for parent, numbers in siblings.items():
        joined = [[parts[it] for it in community] for community in _louvain(numbers, ties[parent])]
        groups += [_group(members, used, len(shared and f"{shared}/")) for members in _swept(joined, total)]
    return groups


def _lines(files: list[File]) -> int:
    return sum(file.lines + 1 for file in files)


def _parts(files: list[File], total: int) -> Iterator[_Part]:
    waiting = [("", files)]
    while waiting:
        folder, files = waiting.pop()
        below: dict[str, list[File]] = defaultdict(list)
        for file in files:
            below[file.path[: file.path.find("/", len(folder)) + 1]].append(file)
        loose = below.pop("", [])
        if _is_flat(loose, total):
            by_stem: dict[str, list[File]] = defaultdict(list)  # A header stays with its source.
            for file in loose:
                by_stem[_stem(file)].append(file)
            yield from (_Part(folder, "", members) for members in by_stem.values())
        elif loose:
            yield _Part(folder, "", loose)
        for child, members in below.items():
            nested = any("/" in file.path[len(child) :] for file in members)
            large = _lines(members) > _LARGE * total and len(members) > _FEW_FILES
            if (nested and (large or _lines(members) > _FLAT * total)) or _is_flat(members, total):
                waiting.append((child, members))
            else:
                yield _Part(folder, child, members)


def _is_flat(files: list[File], total: int) -> bool:
    return _FEW_FILES < len(files) <= _MOST_FILES and _lines(files) > _FLAT * total


def _ties(parts: list[_Part], uses: dict[tuple[int, int], float], total: int) -> dict[str, Counter[tuple[int, int]]]:
    """For each folder, how closely its parts are tied.

    Forms are no part of the utilities that they use. So a folder of any size is tied only as far as the use is mutual.
    """
    whole = [bool(part.folder) and _lines(part.files) >= _TINY * total for part in parts]
    ties: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
    for (user, used), weight in uses.items():
        if parts[user].parent == parts[used].parent:
            one_way = whole[user] or (whole[used] and not parts[user].folder)
            if tie := int(min(weight, uses.get((used, user), 0)) if one_way else weight):
                ties[parts[user].parent][min(user, used), max(user, used)] += tie
    return ties


def _louvain(nodes: list[int], ties: Counter[tuple[int, int]]) -> list[list[int]]:
    """A part's ties to itself count, so one that mostly keeps to itself stays alone."""
    if all(one == other for one, other in ties):
        return [[node] for node in nodes]
    import networkx as nx

    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(nodes)
    graph.add_weighted_edges_from((*pair, tie) for pair, tie in ties.items())
    return sorted(map(sorted, nx.community.louvain_communities(graph, resolution=_RESOLUTION, seed=0)))


def _swept(joined: list[list[_Part]], total: int) -> list[list[_Part]]:
    """Stray files make one subsystem, rather than one each."""
    kept, strays = [], []
    for parts in joined:
        if len(parts) == 1 and not parts[0].folder and _lines(parts[0].files) < _TINY * total:
            strays += parts
        else:
            kept.append(parts)
    return [*kept, strays] if strays else kept


def _stem(file: File) -> str:
    name = posixpath.basename(file.path)
    return name[0] + name[1:].partition(".")[0]


def _group(parts: list[_Part], used: list[float], shared: int) -> Group:
    """Named as a shell would write it: `django/{http,views,urls}`, the most used first."""
    parent, files = parts[0].parent, [file for part in parts for file in part.files]
    labels: Counter[str] = Counter()
    paths: Counter[str] = Counter()
    for part in parts:
        for file in part.files:
            weight = int(used[file.file]) + file.lines // 10
            paths[part.folder or file.path] += weight
            if part.folder or _stem(file) not in _NAMELESS:
                labels[part.folder[len(parent) : -1] or _stem(file)] += weight
    names = [label for label, _ in labels.most_common()]
    if len(names) > _NAMED + 1:
        names[_NAMED:] = ["…"]
    if len(paths) == 1 or not names:
        name = next(iter(paths)).rstrip("/")[shared:]
    else:
        name = parent[shared:] + (f"{{{','.join(names)}}}" if len(names) > 1 else names[0])
    return Group(name, tuple(path for path, _ in paths.most_common()), files)
