"""Groups source files into subsystems that a newcomer would recognise.

Community detection on the whole file graph gives groups that cut across folders and have no names. So each large folder
is split into parts, which are its subfolders and its own files. The Louvain method then joins only parts of the same
folder. The ranks stored in the index are not used, because they may lag behind an update.
"""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphmind.languages.registry import layouts
from graphmind.reports.file_links import Links
from graphmind.store.schema import File

# These four are shares of the project's lines of code.
_LARGE_SHARE = 0.2  # A folder above this share is split, if it also has more than `_LARGE_LINES` lines.
_DOMINANT_SHARE = 0.5  # A folder above this share is always split, into single files if it has no subfolders.
_SMALL_SHARE = 0.01  # A folder below this share may join a folder that it uses.
_TINY_SHARE = 0.002  # A folder of one or two files below this share is not a subsystem by itself.

_LARGE_LINES = 20_000
# A folder is split into single files only if its number of files is within these bounds.
_MIN_FLAT_FILES, _MAX_FLAT_FILES = 8, 2000
# A Louvain resolution above 1 favours smaller communities.
_RESOLUTION = 1.3
# A subsystem's name, such as `src/{a,b,c,d,…}`, lists this many members before the ellipsis.
_MEMBERS_IN_NAME = 4
_PACKAGE_STEMS = frozenset(stem for layout in layouts() for stem in layout.package_stems)

# Maps a pair of part numbers, the lower first, to the strength of the link between the parts.
_Affinities = Counter[tuple[int, int]]


class Group(NamedTuple):
    name: str
    folder: str
    complete_folders: list[str]  # All code in these folders belongs to this group.
    files: list[File]


class _Part(NamedTuple):
    """The smallest unit that is grouped: a folder, or some of the files that lie directly in one."""

    parent: str
    folder: str  # This is empty for a part that is made of files.
    files: list[File]


def group_into_subsystems(files: list[File], links: Links) -> list[Group]:
    """Groups files into subsystems. The files must be sorted by path, so that the result does not depend on ids."""
    if not files:
        return []
    total_lines = _count_lines(files)
    parts = list(_split_into_parts(files, total_lines))
    size = 1 + max(links.max_file_id(), *(file.file for file in files))
    part_of = np.full(size, -1)
    for number, part in enumerate(parts):
        part_of[[file.file for file in part.files]] = number
    inside = (part_of[links.sources] >= 0) & (part_of[links.targets] >= 0)
    sources, targets = links.sources[inside], links.targets[inside]
    # The weights are rounded to whole numbers, so that their sums do not depend on the order of addition.
    weights = np.rint(4 * np.sqrt(links.counts[inside]))
    incoming_weights = np.bincount(targets, weights, size).tolist()
    pairs, pair_of = np.unique(part_of[sources] * len(parts) + part_of[targets], return_inverse=True)
    sums = zip(pairs.tolist(), np.bincount(pair_of, weights).tolist(), strict=True)
    affinities = _affinities(parts, {divmod(pair, len(parts)): weight for pair, weight in sums}, total_lines)
    children: dict[str, list[int]] = defaultdict(list)
    for number, part in enumerate(parts):
        children[part.parent].append(number)

    groups = []
    for parent, numbers in children.items():
        clusters = _cluster_siblings(parts, numbers, affinities[parent], total_lines)
        has_split_subfolder = any(folder != parent and folder.startswith(parent) for folder in children)
        if parent and len(clusters) == 1 and not has_split_subfolder:
            clusters = [[_as_one_folder(parent, clusters[0])]]
        groups += [_name_group(cluster, incoming_weights) for cluster in clusters]
    return groups


def _count_lines(files: list[File]) -> int:
    return sum(file.lines + 1 for file in files)


def _split_into_parts(files: list[File], total_lines: int) -> Iterator[_Part]:
    large_lines = min(max(_LARGE_SHARE * total_lines, _LARGE_LINES), _DOMINANT_SHARE * total_lines)
    pending = [("", files)]
    while pending:
        folder, files = pending.pop()
        by_subfolder: dict[str, list[File]] = defaultdict(list)
        for file in files:
            by_subfolder[file.path[: file.path.find("/", len(folder)) + 1]].append(file)
        direct_files = by_subfolder.pop("", [])
        if _should_split_by_file(direct_files, total_lines):
            by_stem: dict[str, list[File]] = defaultdict(list)  # A header stays with its source file.
            for file in direct_files:
                by_stem[_stem(file)].append(file)
            yield from (_Part(folder, "", members) for members in by_stem.values())
        elif direct_files:
            yield _Part(folder, "", direct_files)
        for child, members in by_subfolder.items():
            has_subfolders = any("/" in file.path[len(child) :] for file in members)
            if (has_subfolders and _count_lines(members) > large_lines) or _should_split_by_file(members, total_lines):
                pending.append((child, members))
            else:
                yield _Part(folder, child, members)


def _should_split_by_file(files: list[File], total_lines: int) -> bool:
    return _MIN_FLAT_FILES < len(files) <= _MAX_FLAT_FILES and _count_lines(files) > _DOMINANT_SHARE * total_lines


def _affinities(parts: list[_Part], uses: dict[tuple[int, int], float], total_lines: int) -> dict[str, _Affinities]:
    """Returns, for each folder, how strongly each pair of its parts belongs together.

    A subsystem does not belong with the utilities that it uses. So the link between two folders gets the weight of its
    weaker direction, unless the using folder is small. A folder that most of its siblings use is a utility, and gets no
    links to other parts.
    """
    uses = {pair: weight for pair, weight in uses.items() if parts[pair[0]].parent == parts[pair[1]].parent}
    user_counts = Counter(used for user, used in uses if user != used)
    sibling_counts = Counter(part.parent for part in parts)
    is_large = [bool(part.folder) and _count_lines(part.files) >= _SMALL_SHARE * total_lines for part in parts]
    utilities = {
        number
        for number, count in user_counts.items()
        if parts[number].folder and count > max(2, sibling_counts[parts[number].parent] / 2)
    }
    affinities: dict[str, _Affinities] = defaultdict(Counter)
    for (user, used), weight in uses.items():
        if user != used and (user in utilities or used in utilities):
            continue
        if is_large[user] or (is_large[used] and not parts[user].folder):
            weight = min(weight, uses.get((used, user), 0))
        if int(weight):
            affinities[parts[user].parent][min(user, used), max(user, used)] += int(weight)
    return affinities


def _cluster_siblings(
    parts: list[_Part], numbers: list[int], affinities: _Affinities, total_lines: int
) -> list[list[_Part]]:
    """Clusters the parts of one folder. The small parts that join nothing form one last cluster together."""
    linked = {number for pair in affinities if pair[0] != pair[1] for number in pair}
    unlinked = [parts[number] for number in numbers if number not in linked]
    candidates = [[parts[number] for number in community] for community in _louvain(sorted(linked), affinities)]
    candidates += [[part] for part in unlinked if part.folder]
    leftovers = [part for part in unlinked if not part.folder]
    clusters = []
    for cluster in candidates:
        if len(cluster) == 1 and _is_too_small(cluster[0], total_lines):
            leftovers += cluster
        else:
            clusters.append(cluster)
    return [*clusters, leftovers] if leftovers else clusters


def _louvain(nodes: list[int], affinities: _Affinities) -> list[list[int]]:
    """Runs the Louvain method. A part's links to itself count, so a part that mostly uses itself stays alone."""
    if not nodes:
        return []
    import networkx as nx

    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(nodes)
    graph.add_weighted_edges_from((*pair, weight) for pair, weight in affinities.items() if pair[0] in graph)
    return sorted(map(sorted, nx.community.louvain_communities(graph, resolution=_RESOLUTION, seed=0)))


def _is_too_small(part: _Part, total_lines: int) -> bool:
    share = _count_lines(part.files) / total_lines
    if part.folder:
        return share < _TINY_SHARE and len(part.files) < 3
    return share < _SMALL_SHARE


def _as_one_folder(folder: str, parts: list[_Part]) -> _Part:
    """Puts a folder together again, after all of its parts ended up in one cluster."""
    return _Part(folder[: folder.rfind("/", 0, -1) + 1], folder, [file for part in parts for file in part.files])


def _stem(file: File) -> str:
    name = posixpath.basename(file.path)
    return name[0] + name[1:].partition(".")[0]


def _name_group(parts: list[_Part], incoming_weights: list[float]) -> Group:
    """Names a cluster in a shell's brace notation, with the most used member first: `django/{views,urls}`."""
    parent, files = parts[0].parent, [file for part in parts for file in part.files]
    folders = [part.folder for part in parts if part.folder]
    if len(parts) == 1 and folders:
        folder = posixpath.commonpath([posixpath.dirname(file.path) for file in files])
        return Group(folder, f"{folder}/", folders, files)
    if len(files) == 1:
        return Group(files[0].path, parent, folders, files)
    weights: Counter[str] = Counter()
    for part in parts:
        for file in part.files:
            member = part.folder[len(parent) : -1] or _stem(file)
            if not part.folder and member in _PACKAGE_STEMS:
                # A name such as `__init__` says nothing, so it is used only if there is no other name.
                weights[member] -= 1
            else:
                weights[member] += int(incoming_weights[file.file]) + file.lines // 10
    members = [member for member, weight in weights.most_common() if weight >= 0] or list(weights)
    if len(members) > _MEMBERS_IN_NAME + 1:
        members[_MEMBERS_IN_NAME:] = ["…"]
    name = ",".join(members)
    if len(members) > 1:
        name = "{" + name + "}"
    elif not folders:
        name += ".*"
    return Group(parent + name, parent, folders, files)
