"""Short texts on one side of a project, or on one of its files, for `memory search` to give as notes."""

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
from graphmind.reports.map.file_tags import content_tags, path_tag, plain_tags
from graphmind.reports.map.overview_files import INFRASTRUCTURE
from graphmind.reports.map.survey import Survey, summary_of
from graphmind.reports.structure import folders_of, is_code
from graphmind.store.schema import File, ImportRow, Node

_LISTED = 30
_LINES = 25
_SIGNATURES = 8
_DOCUMENT = re.compile(r"(?i)(?:docs?/)?[^/]+\.(?:md|rst|adoc)|changelog|changes|contributing|install|licen[sc]e")


class Digest(NamedTuple):
    key: str  # Names it for as long as its subject exists.
    tags: tuple[str, ...]
    lines: Callable[[], Iterable[str]]


def _listed(title: str, items: Sequence[str], most: int = _LISTED) -> list[str]:
    more = f" and {len(items) - most:,} more" * (len(items) > most)
    return [f"{title}: {', '.join(items[:most])}{more}"] if items else []


def _file_tags(paths: Iterable[str]) -> Iterator[str]:
    """The dot is kept, which tells these from the note on the file itself."""
    return (f"file:{path.replace('/', ':')}" for path in list(paths)[:_SIGNATURES])


def project_digests(survey: Survey) -> Iterator[Digest]:
    if not survey.graph.files:
        return
    yield Digest("architecture", ("project:structure", "project:overview"), lambda: _architecture(survey))
    yield Digest("tree", ("project:structure",), lambda: _tree(survey))
    if readme := survey.readme:
        lines = [f"README: {readme.path}", readme.title, *readme.paragraphs[:2], *_listed("Sections", readme.headings)]
        yield Digest("readme", ("project:readme", path_tag(readme.path).removeprefix("file:")), lines.copy)
    for manifest in survey.manifests:
        if manifest.declares_package:
            tags = ("project:manifest", path_tag(manifest.path.rpartition("/")[2]).removeprefix("file:"))
            yield Digest(f"manifest {manifest.path}", tags, _manifest(manifest).copy)
    if commands := [f"{it.purpose}: {it.command} ({it.path})" for it in survey.commands]:
        yield Digest("build", ("project:build",), _limited("Commands:", commands).copy)
    if entries := [" = ".join(filter(None, entry)) for entry in survey.entries]:
        paths = (path for it in survey.entries if (path := it.target.partition(":")[0]) in survey.graph.catalog.by_path)
        yield Digest("entry", ("project:entry", *_file_tags(paths)), _listed("Entry points", entries).copy)
    infrastructure = list(filter(INFRASTRUCTURE.fullmatch, survey.configuration))
    settings = [path for path in survey.configuration if path not in infrastructure]
    documents = sorted(filter(_DOCUMENT.fullmatch, survey.graph.catalog.by_path), key=lambda it: ("/" in it, it))
    for key, title, listed in (
        ("config", "Configuration files", settings),
        ("infra", "Containers, deployment and CI", infrastructure),
        ("docs", "Documents", documents),
    ):
        if listed:
            yield Digest(key, (f"project:{key}", *_file_tags(listed)), _listed(title, listed).copy)


def _limited(title: str, lines: list[str]) -> list[str]:
    return [title, *lines[:_LINES], *[f"and {len(lines) - _LINES:,} more"] * (len(lines) > _LINES)]


def _architecture(survey: Survey) -> Iterator[str]:
    name, version, description = survey.identity
    yield f"Architecture of {name} {version}".strip() + f": {description}" * bool(description)
    yield from _listed("Languages", list(survey.languages), 5)
    ranking, structure, (order, _) = survey.ranking, survey.structure, survey.ranking.plain
    leading = {
        it: ranking.ids[order[ranking.subsystems[order] == structure.subsystems.index(it)][:3]].tolist()
        for it in survey.by_weight[:_SIGNATURES]
    }
    nodes = survey.graph.nodes(id_ for ids in leading.values() for id_ in ids)
    yield f"Subsystems{f' in {structure.above}' * bool(structure.above)}, with their leading definitions:" * bool(
        leading
    )
    for subsystem, ids in leading.items():
        yield f"{subsystem.name}: {', '.join(nodes[id_].label for id_ in ids)}".removesuffix(": ")
    yield from _listed("Others", [it.name for it in survey.by_weight[_SIGNATURES:]])
    yield from _listed("Set apart", sorted(it.name for it in structure.subsystems if it.role != SOURCE), _SIGNATURES)


def _tree(survey: Survey) -> Iterator[str]:
    """The largest folders of the first four levels, those with source code before the others."""
    paths = sorted(survey.graph.catalog.by_path)
    sizes = Counter(folder for path in paths for folder in folders_of(path)[-4:])
    code = Counter(it for part in survey.source for file in part.files if is_code(file) for it in folders_of(file.path))
    chosen = sorted(sizes, key=lambda it: (it.count("/") > 1, -code[it], -sizes[it], it))[: _LISTED + 10]
    yield f"Project structure: {pluralize(len(paths), 'file')}"
    for folder in sorted(chosen):
        yield f"{'  ' * (folder.count('/') - 1)}{folder.split('/')[-2]}/ {sizes[folder]:,}"
    yield from _listed("At the top", [path for path in paths if "/" not in path])


def _manifest(manifest: ManifestSummary) -> list[str]:
    lines = [" ".join(filter(None, (f"Manifest: {manifest.path}", manifest.name, manifest.version, manifest.problem)))]
    lines += [manifest.description, *_listed("Members", manifest.members)]
    for scope, title in (("runtime", "Dependencies"), ("optional", "Optional"), ("dev", "For development")):
        needs = [f"{it.name} {it.version}".strip() for it in manifest.dependencies.values() if it.scope == scope]
        lines += _listed(title, needs, 100)
    return lines + _listed("Commands", list(dict.fromkeys(it.command for it in manifest.commands)))


def file_digest(survey: Survey, file: File) -> Digest:
    text = read_text(survey.graph.root, file.path, file.size) if file.searchable else ""
    tags = ("project:file", *plain_tags(file), *content_tags(file, text))
    return Digest(f"file {file.path}", tags, lambda: _file(survey, file, text))


def _file(survey: Survey, file: File, text: str) -> Iterator[str]:
    """Names and signatures only, since any other line may hold a secret."""
    from graphmind.reports.map.signatures import signature_of

    graph, links, subsystem = survey.graph, survey.structure.links, survey.structure.subsystem_of[file.file]
    facts = (
        file.language,
        pluralize(file.lines, "line"),
        f"in {subsystem.name}" if subsystem.role == SOURCE else subsystem.role,
    )
    yield f"File: {file.path} ({', '.join(filter(None, facts))})"
    nodes = graph.rows(Node, "file", [file.file])
    yield from (summary_of(node, 200) for node in nodes if not node.parent)
    scopes = {node.id for node in nodes if node.kind in ("module", "namespace")}
    if file.language == "markdown":
        yield from _listed(
            "Headings", [one_line(it.name, 80) for it in sorted(nodes, key=lambda it: it.line) if it.parent]
        )
    else:
        tops = [node for node in nodes if node.parent in scopes and node.id not in scopes]
        tops.sort(key=lambda node: (node.name.startswith("_"), node.line_start - node.line_end, node.line))
        yield from (f"{node.line}: {signature_of(node)}" for node in sorted(tops[:_SIGNATURES], key=lambda it: it.line))
        yield from _listed("Also defines", [node.name for node in tops[_SIGNATURES:]], 15)
    if file.path.endswith(".json"):
        with suppress(msgspec.MsgspecError, RecursionError):
            yield from _listed("Keys", [one_line(key, 60) for key in table_at(msgspec.json.decode(text))])
    imports = sorted(graph.rows(ImportRow, "file", [file.file]), key=lambda row: (row.line, row.module))
    yield from _listed("Imports", list(dict.fromkeys(row.module for row in imports)), 12)
    used = links.targets == file.file
    users = [
        (graph.files[id_], count)
        for id_, count in zip(links.sources[used].tolist(), links.counts[used].tolist(), strict=True)
    ]
    users.sort(key=lambda it: (it[0].role != SOURCE, -it[1], it[0].path))
    yield from _listed("Used by", [user.path for user, _ in users], 5)
