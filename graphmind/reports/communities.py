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
_LARGE = 0.2  # A folder that holds more is opened, if it has many lines too.
_FLAT = 0.5  # Files that hold more, directly in one folder, are grouped one by one.
_SMALL = 0.01  # A smaller folder may join what it uses.
_TINY = 0.002

_MANY_LINES = 20_000
_FEW_FILES = 8
_MOST_FILES = 2000  # That are grouped one by one.
_RESOLUTION = 1.3
_NAMED = 4
_NAMELESS = frozenset({"__init__", "__main__", "index", "mod", "lib", "package-info"})


class Group(NamedTuple):
    name: str
    folder: str
    whole: list[str]  # The folders whose code is all in it.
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

    groups = []
    for parent, numbers in siblings.items():
        tied = {number for pair in ties[parent] if pair[0] != pair[1] for number in pair}
        joined = [[parts[it] for it in community] for community in _louvain(sorted(tied), ties[parent])]
        joined += [[parts[it]] for it in numbers if it not in tied and parts[it].folder]
        strays = [parts[it] for it in numbers if it not in tied and not parts[it].folder]
        strays += [members[0] for members in joined if _is_stray(members, total)]
        kept = [members for members in joined if not _is_stray(members, total)] + [strays] * bool(strays)
        alone = len(kept) == 1 and parent and not any(it != parent and it.startswith(parent) for it in siblings)
        groups += [_group([_merged(parent, members)] if alone else members, used) for members in kept]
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
            large = _lines(members) > min(max(_LARGE * total, _MANY_LINES), _FLAT * total)
            if (nested and large) or _is_flat(members, total):
                waiting.append((child, members))
            else:
                yield _Part(folder, child, members)


def _is_flat(files: list[File], total: int) -> bool:
    return _FEW_FILES < len(files) <= _MOST_FILES and _lines(files) > _FLAT * total


def _ties(parts: list[_Part], uses: dict[tuple[int, int], float], total: int) -> dict[str, Counter[tuple[int, int]]]:
    """For each folder, how closely its parts are tied.

    Forms are no part of the utilities that they use. So a folder is tied to another only as far as the use is mutual,
    unless it is small. One that most of its neighbours use is tied to none.
    """
    uses = {pair: weight for pair, weight in uses.items() if parts[pair[0]].parent == parts[pair[1]].parent}
    users, siblings = Counter(used for user, used in uses if user != used), Counter(part.parent for part in parts)
    large = [bool(part.folder) and _lines(part.files) >= _SMALL * total for part in parts]
    common = {it for it, count in users.items() if parts[it].folder and count > max(2, siblings[parts[it].parent] / 2)}
    ties: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
    for (user, used), weight in uses.items():
        if user != used and not common.isdisjoint((user, used)):
            continue
        mutual = large[user] or (large[used] and not parts[user].folder)
        if tie := int(min(weight, uses.get((used, user), 0)) if mutual else weight):
            ties[parts[user].parent][min(user, used), max(user, used)] += tie
    return ties


def _louvain(nodes: list[int], ties: Counter[tuple[int, int]]) -> list[list[int]]:
    """A part's ties to itself count, so one that mostly keeps to itself stays alone."""
    if not nodes:
        return []
    import networkx as nx

    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(nodes)
    graph.add_weighted_edges_from((*pair, tie) for pair, tie in ties.items() if pair[0] in graph)
    return sorted(map(sorted, nx.community.louvain_communities(graph, resolution=_RESOLUTION, seed=0)))


def _is_stray(parts: list[_Part], total: int) -> bool:
    """Odds and ends make one subsystem, rather than one each."""
    first, share = parts[0], _lines(parts[0].files) / total
    return len(parts) == 1 and (share < _TINY and len(first.files) < 3 if first.folder else share < _SMALL)


def _merged(folder: str, parts: list[_Part]) -> _Part:
    """A folder that was opened for nothing."""
    return _Part(folder[: folder.rfind("/", 0, -1) + 1], folder, [file for part in parts for file in part.files])


def _stem(file: File) -> str:
    name = posixpath.basename(file.path)
    return name[0] + name[1:].partition(".")[0]


def _group(parts: list[_Part], used: list[float]) -> Group:
    """Named as a shell would write it: `django/{views,urls,middleware}`, the most used first."""
    parent, files = parts[0].parent, [file for part in parts for file in part.files]
    whole = [part.folder for part in parts if part.folder]
    if len(parts) == 1 and whole:
        folder = posixpath.commonpath([posixpath.dirname(file.path) for file in files])
        return Group(folder, f"{folder}/", whole, files)
    if len(files) == 1:
        return Group(files[0].path, parent, whole, files)
    labels: Counter[str] = Counter()
    for part in parts:
        for file in part.files:
            weight = int(used[file.file]) + file.lines // 10
            nameless = not part.folder and _stem(file) in _NAMELESS
            labels[part.folder[len(parent) : -1] or _stem(file)] += -1 if nameless else weight
    names = [label for label, weight in labels.most_common() if weight >= 0] or list(labels)
    if len(names) > _NAMED + 1:
        names[_NAMED:] = ["…"]
    last = f"{{{','.join(names)}}}" if len(names) > 1 else names[0] + ".*" * (not whole)
    return Group(parent + last, parent, whole, files)
