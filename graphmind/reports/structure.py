"""Divides a project's files into subsystems.

Tests, examples, generated code and vendored code are set apart from the product's own code, in subsystems of their own.
`map`, `report panoramic`, `export` and `view` all start from this structure.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from graphmind.index.roles import SOURCE
from graphmind.languages.registry import layout_pattern, layouts
from graphmind.reports.file_links import Links, load_links

if TYPE_CHECKING:
    from graphmind.index.manager import IndexManager
    from graphmind.store.graph import Graph
    from graphmind.store.schema import File

# This is the role of examples, documentation, scripts, and files that belong with no code.
OTHER = "other"
_ROLE_ORDER = (SOURCE, "test", OTHER, "generated", "vendored")
_NON_CODE_LANGUAGES = frozenset({"", *(name for layout in layouts() for name in layout.non_code_languages)})

# These patterns match paths that suggest a role. A path alone proves nothing, because a folder such as `com/example`
# may hold a whole product. So the files get the role only if the product hardly uses them.
_ROLE_HINTS = {
    "test": re.compile(
        r"(?i)(?:^|/)_*(?:tests?|testing|test[_-]?(?:utils?|helpers?|support)|fixtures|mocks|fuzz)_*/"
        r"|(?:^|/)(?:test[_-]?(?:utils?|helpers?|support)|testing)\.\w+$|"
        + layout_pattern(lambda layout: layout.test_support)
    ),
    OTHER: re.compile(
        rf"(?i)^(?:(?!(?:src|lib|app|{layout_pattern(lambda layout: layout.source_folders)})/)[^/]+/){{0,2}}?"
        r"(?:_?(?:docs?|documentation|website|example|samples?|demos?|bench(?:es|marks?)?|scripts|ci)|_tools)/"
        r"|(?:^|/)examples/|" + layout_pattern(lambda layout: layout.build_scripts)
    ),
}
# The product "hardly uses" some files if its links to them are at most this share of those files' links.
_MAX_PRODUCT_SHARE = 0.2
# A folder such as `deps/` often holds the project's own code. A subfolder of it that has its own licence is vendored.
_VENDORED_LICENCE = re.compile(
    r"(?i)((?:.*/)?(?:deps|dependencies|extern(?:als?)?|3rd[_-]?party|subprojects|submodules)/[^/]+/)"
    r"(?:licen[sc]e|copying|copyright)[^/]*"
)


@dataclass(frozen=True, eq=False)
class Subsystem:
    key: str
    name: str
    role: str  # This is `source`, or for files that are set apart, `test`, `vendored`, `generated` or `other`.
    files: list[File] = field(repr=False)  # The highest rank comes first.
    folder: str = ""  # This is the deepest folder in the name, ending in `/`. All of the subsystem's code is below it.


@dataclass(frozen=True, eq=False)
class Structure:
    links: Links
    subsystems: list[Subsystem]  # The most important come first, and those that are set apart come last.
    # The folders above all source code, such as `src/main/java/org/`. The subsystems' names leave them out.
    common_prefix: str = ""

    @cached_property
    def dependencies(self) -> dict[tuple[int, int], int]:
        """Maps a pair of files to the number of resolved edges between them.

        `links` holds the same data in far less memory.
        """
        sources, targets, counts = (column.tolist() for column in self.links)
        return dict(zip(zip(sources, targets, strict=True), counts, strict=True))

    @cached_property
    def subsystem_of(self) -> dict[int, Subsystem]:
        return {file.file: subsystem for subsystem in self.subsystems for file in subsystem.files}

    def has_source(self, folder: str) -> bool:
        """Says whether source code lies in or below a folder. The root always counts."""
        return not folder or f"{folder}/" in self._source_folders

    @cached_property
    def _source_folders(self) -> set[str]:
        innermost: set[str] = set()
        for subsystem in self.subsystems:
            if subsystem.role == SOURCE:
                innermost.update(_folder_of(file.path) for file in subsystem.files if is_code(file))
        return {folder for path in innermost for folder in folders_of(path)}


class _Draft(NamedTuple):
    """A subsystem that has no key yet."""

    role: str
    name: str
    files: list[File]
    folder: str


class _StructureCache:
    def __init__(self, _: IndexManager) -> None:
        self.catalog: object = None
        self.structure: Structure | None = None


def structure_of(index_manager: IndexManager, graph: Graph) -> Structure:
    """Returns the project's structure, which is cached for as long as the index is unchanged."""
    cache = index_manager.cached(_StructureCache)
    if cache.structure is None or cache.catalog is not graph.catalog:
        cache.catalog, cache.structure = graph.catalog, _build_structure(graph)
    return cache.structure


def is_code(file: File) -> bool:
    return file.language not in _NON_CODE_LANGUAGES


def folders_of(path: str) -> list[str]:
    """Lists the folders that hold a path, the innermost first, each ending in `/`."""
    return [path[: slash.end()] for slash in re.finditer("/", path)][::-1]


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _build_structure(graph: Graph) -> Structure:
    from graphmind.reports.communities import group_into_subsystems

    files = sorted(graph.files.values(), key=lambda file: file.path)
    links = load_links(graph)
    roles = _assign_roles(files, links)
    code = [file for file in files if roles[file.file] == SOURCE and is_code(file)]
    groups = group_into_subsystems(code, links)
    # The innermost common folder is not part of the prefix, so that no subsystem's name is empty.
    prefix = _folder_of(_common_folder(code)[:-1])

    group_by_folder = {folder: group for group in groups for folder in group.complete_folders}
    set_apart: dict[tuple[str, str], list[File]] = defaultdict(list)
    for file in files:
        role, top_folder = roles[file.file], file.path[: file.path.find("/") + 1]
        if role != SOURCE:
            set_apart[role, top_folder].append(file)
        elif not is_code(file):
            # Templates, translations and the like belong with the code around them.
            folders = (folder for folder in folders_of(file.path) if folder in group_by_folder)
            if folder := next(folders, ""):
                group_by_folder[folder].files.append(file)
            else:
                set_apart[OTHER, top_folder].append(file)

    drafts = [_Draft(SOURCE, group.name.removeprefix(prefix), group.files, group.folder) for group in groups]
    source_folders = {folder for group in groups for folder in folders_of(group.folder)}
    for (role, _), members in set_apart.items():
        folder = _common_folder(members)
        name = folder[:-1] or "top level"
        # The role is added to the name, unless the folder's name already shows the role, as `tests` and `vendor` do.
        if folder in source_folders or (role != OTHER and role[:4] not in folder.lower()):
            name += f" ({role})"
        drafts.append(_Draft(role, name, members, folder))
    drafts.sort(key=lambda draft: (_ROLE_ORDER.index(draft.role), draft.name))
    keys = _unique_keys([draft.name for draft in drafts])
    subsystems = [
        Subsystem(key, name, role, sorted(members, key=lambda file: (-file.rank, file.path)), folder)
        for key, (role, name, members, folder) in zip(keys, drafts, strict=True)
    ]
    return Structure(links, sorted(subsystems, key=_importance), prefix)


def _importance(subsystem: Subsystem) -> tuple[int, float, int]:
    return _ROLE_ORDER.index(subsystem.role), -sum(file.rank for file in subsystem.files), -len(subsystem.files)


def _common_folder(files: list[File]) -> str:
    """Returns the deepest folder that holds all of the files, which must be sorted by path."""
    return _folder_of(posixpath.commonprefix([file.path for file in files[:1] + files[-1:]]))


def _assign_roles(files: list[File], links: Links) -> dict[int, str]:
    """Returns each file's role, such as source or test.

    A file keeps the role that the index gave it, unless paths, licences or links suggest another role.
    """
    import numpy as np

    roles = {file.file: file.role for file in files}
    candidates: dict[tuple[str, str], list[int]] = defaultdict(list)
    product = []
    vendored = tuple({licence[1] for file in files if (licence := _VENDORED_LICENCE.fullmatch(file.path))})
    finders = (layout.find_build_output for layout in layouts() if layout.find_build_output)
    build_output = tuple(folder for find in finders for folder in find(files))
    for file in files:
        if file.path.startswith(vendored):
            roles[file.file] = "vendored"
        elif file.path.startswith(build_output):
            roles[file.file] = "generated"
        elif file.role == SOURCE:
            if hint := _role_hint(file.path):
                candidates[hint].append(file.file)
            elif is_code(file):
                product.append(file.file)
    if not product:
        # A published package may hold nothing but build output.
        return {file: SOURCE if role == "generated" else role for file, role in roles.items()}
    size = max(roles) + 1
    all_users = np.bincount(links.targets, minlength=size)
    product_users = np.bincount(links.targets[np.isin(links.sources, product)], minlength=size)
    # Files also count as outside the product if they use the product far more than the product uses them.
    product_files_used = np.bincount(links.sources[np.isin(links.targets, product)], minlength=size)
    for (role, _), members in candidates.items():
        link_count = max(all_users[members].sum(), product_files_used[members].sum())
        if product_users[members].sum() <= _MAX_PRODUCT_SHARE * link_count:
            roles |= dict.fromkeys(members, role)
    return roles


def _role_hint(path: str) -> tuple[str, str] | None:
    """Returns the role that a path suggests, and the start of the path up to the part that suggests it."""
    for role, pattern in _ROLE_HINTS.items():
        if match := pattern.search(path):
            return role, path[: match.end()]
    return None


def _unique_keys(names: list[str]) -> list[str]:
    """Makes a unique key for each subsystem name: `src/{views,urls}` becomes `src-views`.

    Only the folder and the first member are used, so that the key stays the same when the other members change.
    """
    keys: dict[str, None] = {}
    for name in names:
        key = stem = re.sub(r"[^a-z0-9]+", "-", name.partition(",")[0].lower()).strip("-") or "files"
        number = 1
        while key in keys:
            number += 1
            key = f"{stem}-{number}"
        keys[key] = None
    return list(keys)
