"""Writes short summaries of one aspect of a project, or of one of its files.

`memory search` shows them as derived notes, which are computed from the code and never stored.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from graphmind.index.roles import SOURCE
from graphmind.languages.manifest import ManifestSummary
from graphmind.languages.manifest_formats import table_at
from graphmind.render.budget import pluralize
from graphmind.render.source_lines import read_text
from graphmind.render.untrusted import one_line
from graphmind.reports.map.configuration import INFRASTRUCTURE
from graphmind.reports.map.file_tags import PROSE_LANGUAGES, content_tags, metadata_tags, path_tag
from graphmind.reports.map.signatures import signature_of, summary_of
from graphmind.reports.map.survey import Survey
from graphmind.reports.structure import folders_of, is_code
from graphmind.store.schema import File, ImportRow, Node

# These limits keep a note short enough for several to fit in one answer.
_MAX_LIST_ITEMS = 30
_MAX_COMMANDS = 25
_MAX_FOLDERS = 40
_MAX_FOLDER_DEPTH = 4
_MAX_SUBSYSTEMS = 8
_MAX_SIGNATURES = 8
_MAX_FILE_TAGS = 8
_DOCUMENT = re.compile(r"(?i)(?:docs?/)?[^/]+\.(?:md|rst|adoc)|changelog|changes|contributing|install|licen[sc]e")


class Summary(NamedTuple):
    key: str  # The note's id is computed from this key, which stays the same as long as the summary's subject exists.
    tags: tuple[str, ...]
    lines: Callable[[], Iterable[str]]  # This function is called only if the summary is shown.


def project_summaries(survey: Survey) -> Iterator[Summary]:
    if not survey.graph.files:
        return
    indexed_paths = survey.graph.catalog.by_path
    yield Summary("architecture", ("project:structure", "project:overview"), lambda: _architecture_lines(survey))
    yield Summary("tree", ("project:structure",), lambda: _tree_lines(survey))
    if readme := survey.readme:
        lines = [
            f"README: {readme.path}",
            readme.title,
            *readme.paragraphs[:2],
            _list_line("Sections", readme.headings),
        ]
        yield _summary("readme", ("project:readme", _name_tag(readme.path)), lines)
    for manifest in survey.manifests:
        if manifest.declares_package:
            tags = ("project:manifest", _name_tag(manifest.path.rpartition("/")[2]))
            yield _summary(f"manifest {manifest.path}", tags, _manifest_lines(manifest))
    if survey.commands:
        yield _summary("build", ("project:build",), _command_lines(survey))
    if entries := [" = ".join(filter(None, entry)) for entry in survey.entry_points]:
        targets = (entry.target.partition(":")[0] for entry in survey.entry_points)
        paths = [path for path in targets if path in indexed_paths]
        yield _summary("entry", ("project:entry", *_mention_tags(paths)), [_list_line("Entry points", entries)])
    infrastructure = list(filter(INFRASTRUCTURE.fullmatch, survey.configuration))
    settings = [path for path in survey.configuration if path not in infrastructure]
    documents = sorted(filter(_DOCUMENT.fullmatch, indexed_paths), key=lambda path: ("/" in path, path))
    for key, title, paths in (
        ("config", "Configuration files", settings),
        ("infra", "Containers, deployment and CI", infrastructure),
        ("docs", "Documents", documents),
    ):
        if paths:
            yield _summary(key, (f"project:{key}", *_mention_tags(paths)), [_list_line(title, paths)])


def file_summary(survey: Survey, file: File) -> Summary:
    text = read_text(survey.graph.root, file.path, file.size) if file.searchable else ""
    tags = ("project:file", *metadata_tags(file), *content_tags(file, text))
    return Summary(f"file {file.path}", tags, lambda: _file_lines(survey, file, text))


def _summary(key: str, tags: tuple[str, ...], lines: list[str]) -> Summary:
    return Summary(key, tags, lambda: lines)


def _list_line(title: str, items: Sequence[str], limit: int = _MAX_LIST_ITEMS) -> str:
    """Returns a line with a title and the first `limit` items.

    With no items it returns "", which is later dropped from the note.
    """
    if not items:
        return ""
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return f"{title}: {', '.join(items[:limit])}{more}"


def _name_tag(path: str) -> str:
    """Returns a tag such as `readme:md`."""
    return path_tag(path).removeprefix("file:")


def _mention_tags(paths: Sequence[str]) -> list[str]:
    """Returns tags for the files that a note lists, such as `file:src:app.py`.

    The note about the file itself has a different tag, without the dot: `file:src:app:py`.
    """
    return [f"file:{path.replace('/', ':')}" for path in paths[:_MAX_FILE_TAGS]]


def _command_lines(survey: Survey) -> list[str]:
    lines = [f"{command.purpose}: {command.command} ({command.path})" for command in survey.commands]
    if len(lines) > _MAX_COMMANDS:
        lines[_MAX_COMMANDS:] = [f"and {len(lines) - _MAX_COMMANDS:,} more"]
    return ["Commands:", *lines]


def _architecture_lines(survey: Survey) -> Iterator[str]:
    name, version, description = survey.identity
    title = f"Architecture of {name} {version}".strip()
    yield f"{title}: {description}" if description else title
    yield _list_line("Languages", list(survey.languages), 5)

    ranking, structure, subsystems = survey.ranking, survey.structure, survey.subsystems_by_weight
    order = ranking.overview.order
    best_ids = {}
    for subsystem in subsystems[:_MAX_SUBSYSTEMS]:
        positions = order[ranking.subsystems[order] == structure.subsystems.index(subsystem)]
        best_ids[subsystem] = ranking.ids[positions[:3]].tolist()
    nodes = survey.graph.nodes(id_ for ids in best_ids.values() for id_ in ids)
    if subsystems:
        location = f" in {structure.common_prefix}" if structure.common_prefix else ""
        yield f"Subsystems{location}, with their leading definitions:"
    for subsystem, ids in best_ids.items():
        yield f"{subsystem.name}: {', '.join(nodes[id_].label for id_ in ids)}" if ids else subsystem.name
    yield _list_line("Others", [subsystem.name for subsystem in subsystems[_MAX_SUBSYSTEMS:]])
    set_apart = sorted(subsystem.name for subsystem in structure.subsystems if subsystem.role != SOURCE)
    yield _list_line("Set apart", set_apart, _MAX_SUBSYSTEMS)


def _tree_lines(survey: Survey) -> Iterator[str]:
    """Lists the top-level folders, and then the deeper ones with the most source code, as an indented tree."""
    paths = sorted(survey.graph.catalog.by_path)
    file_counts = Counter(folder for path in paths for folder in folders_of(path)[-_MAX_FOLDER_DEPTH:])
    code = (file for subsystem in survey.source_subsystems for file in filter(is_code, subsystem.files))
    code_counts = Counter(folder for file in code for folder in folders_of(file.path))

    def importance(folder: str) -> tuple[bool, int, int, str]:
        return folder.count("/") > 1, -code_counts[folder], -file_counts[folder], folder

    yield f"Project structure: {pluralize(len(paths), 'file')}"
    for folder in sorted(sorted(file_counts, key=importance)[:_MAX_FOLDERS]):
        indent = "  " * (folder.count("/") - 1)
        yield f"{indent}{folder.split('/')[-2]}/ {file_counts[folder]:,}"
    yield _list_line("At the top", [path for path in paths if "/" not in path])


def _manifest_lines(manifest: ManifestSummary) -> list[str]:
    lines = [" ".join(filter(None, (f"Manifest: {manifest.path}", manifest.name, manifest.version, manifest.problem)))]
    lines += [manifest.description, _list_line("Members", manifest.members)]
    for wanted_scope, title in (("runtime", "Dependencies"), ("optional", "Optional"), ("dev", "For development")):
        dependencies = manifest.dependencies.values()
        items = [f"{name} {version}".strip() for name, version, scope in dependencies if scope == wanted_scope]
        lines.append(_list_line(title, items, 100))
    commands = list(dict.fromkeys(command.command for command in manifest.commands))
    return [*lines, _list_line("Commands", commands)]


def _file_lines(survey: Survey, file: File, text: str) -> Iterator[str]:
    """Describes a file by its names and signatures alone, since any other line may hold a secret."""
    graph, subsystem = survey.graph, survey.structure.subsystem_of[file.file]
    role = f"in {subsystem.name}" if subsystem.role == SOURCE else subsystem.role
    yield f"File: {file.path} ({', '.join(filter(None, (file.language, pluralize(file.lines, 'line'), role)))})"
    nodes = graph.rows(Node, "file", [file.file])
    yield from (summary_of(node, 200) for node in nodes if not node.parent)
    if file.language in PROSE_LANGUAGES:
        headings = sorted((node for node in nodes if node.parent), key=lambda node: node.line)
        yield _list_line("Headings", [one_line(heading.name, 80) for heading in headings])
    else:
        yield from _definition_lines(nodes, file.family)
    if file.path.endswith(".json"):
        with suppress(msgspec.MsgspecError, RecursionError):
            yield _list_line("Keys", [one_line(key, 60) for key in table_at(msgspec.json.decode(text))])
    imports = sorted(graph.rows(ImportRow, "file", [file.file]), key=lambda row: (row.line, row.module))
    yield _list_line("Imports", list(dict.fromkeys(row.module for row in imports)), 12)
    yield _list_line("Used by", [user.path for user in _users(survey, file)], 5)


def _definition_lines(nodes: list[Node], family: str) -> Iterator[str]:
    """Shows the signatures of the longest public top-level definitions, and names the others."""
    scopes = {node.id for node in nodes if node.kind in ("module", "namespace")}
    top_level = [node for node in nodes if node.parent in scopes and node.id not in scopes]
    top_level.sort(key=lambda node: (node.name.startswith("_"), node.line_start - node.line_end, node.line))
    for node in sorted(top_level[:_MAX_SIGNATURES], key=lambda node: node.line):
        yield f"{node.line}: {signature_of(node, family)}"
    yield _list_line("Also defines", [node.name for node in top_level[_MAX_SIGNATURES:]], 15)


def _users(survey: Survey, file: File) -> list[File]:
    """Lists the files that use a file. Source files come first, and then the order is by the number of edges."""
    links = survey.structure.links
    incoming = links.targets == file.file
    edge_counts = dict(zip(links.sources[incoming].tolist(), links.counts[incoming].tolist(), strict=True))
    users = (survey.graph.files[id_] for id_ in edge_counts)
    return sorted(users, key=lambda user: (user.role != SOURCE, -edge_counts[user.file], user.path))
