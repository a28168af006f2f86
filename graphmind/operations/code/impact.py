"""`impact`: what a change can reach."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from graphmind.base.errors import BusyError, MemoryFileError, UsageError
from graphmind.base.text import decode
from graphmind.index.repositories import git_folders
from graphmind.memory.anchors.index import AnchorIndex
from graphmind.memory.context import Context
from graphmind.navigate.lookup import not_found, or_not_found
from graphmind.navigate.symbols import find_used, modules_of
from graphmind.operations.code import impact_result as answer
from graphmind.operations.code.impact_result import Count, Impact, Place, Reached
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, pluralize
from graphmind.render.formats import Format
from graphmind.render.sections import in_sections
from graphmind.store.schema import POSSIBLE, RESOLVED, Node

if TYPE_CHECKING:
    from graphmind.impact.analysis import Analysis
    from graphmind.impact.diffs import FileDiff
    from graphmind.impact.walk import Limits, Reach

MAX_PATCH_BYTES = 32 * 2**20

_REVISION = re.compile(r"HEAD|\w[\w./-]{0,200}(?:[~^]|\.\.)[\w./~^-]{0,200}|[0-9a-f]{7,40}")
_SECTIONS = ("changed", "callers", "tests", "test_files", "importers", "noted")
# What is certain gets more of the budget than what is possible.
_SHARES = {"changed": 3.0, "callers": 4.0, "tests": 3.0, "test_files": 1.5, "noted": 3.0, "possible tests": 2.0}
# Unless more is asked for. The far end of a long list is seldom worth its tokens.
_ROWS = 80
_FAR_IMPORTERS = 10
# When a whole class is named, one caller may use most of its members.
_OTHER_TARGETS = 3


class FindImpact(Request):
    targets: Annotated[
        tuple[str, ...],
        about("Symbols, files or folders. With none, the uncommitted changes.", "--name", max_length=1000),
    ] = ()
    staged: Annotated[bool, about("The staged changes.", "--cached", rare=True)] = False
    commit: Annotated[str, about("A commit, or a range such as main..HEAD.", min_length=1, max_length=500)] | None = (
        None
    )
    base: (
        Annotated[
            str, about("All changes since forking from this branch, committed or not.", min_length=1, max_length=500)
        ]
        | None
    ) = None
    patch: Annotated[str, about("A unified diff: its text, its file, or - for stdin.", rare=True)] | None = None
    depth: Annotated[int, about("Follow callers and importers only this far.", ge=1, le=1000, rare=True)] | None = None
    certain: Annotated[bool, about("Leave out what is only possible.", rare=True)] = False
    only: (
        Annotated[Literal["callers", "tests", "test_files", "importers", "commands"], about("Show one section.")] | None
    ) = None


@operation(
    "code.impact",
    FindImpact,
    command="impact",
    positional=("targets",),
    tool="impact",
    text=or_not_found(answer.text),
    formats={
        "tests": Format(answer.as_test_ids, {"only": "tests"}),
        "files": Format(answer.as_files, {"only": "test_files"}),
        "commands": Format(answer.as_commands, {"only": "commands"}),
    },
    positions=answer.positions,
)
def impact(context: Context, request: FindImpact) -> Items[Impact]:
    """What a change to symbols, files or a git diff reaches: callers, importers, tests and notes.

    Certain and possible reach are kept apart, the nearest first.
    """
    from graphmind.impact.analysis import Analysis
    from graphmind.impact.diffs import changed_symbols
    from graphmind.impact.walk import Limits

    subject, diffs = _diff(context, request)
    if request.only == "commands":
        # They must cover the whole reach, whatever the depth and the budget.
        analysis = Analysis(context.graph.whole, Limits(possible=not request.certain))
    else:
        analysis = Analysis(context.graph.whole, limits(request, request.depth, possible=not request.certain))
    analysis.changes.add_diff(changed_symbols(context.graph, diffs))
    empty = cast(Impact, {"subject": "", "totals": {}, "complete": True, **{name: [] for name in _SECTIONS}})
    for target in dict.fromkeys(request.targets):
        if request.only == "commands" and (paths := _files_named(context, target)):
            # These may be data or configuration too, which the commands cover by running more.
            analysis.changes.paths += paths
            files = map(context.graph.catalog.by_path.get, paths)
            analysis.changes.add_named(modules_of(context.graph, [file for file in files if file and file.language]))
            continue
        if not (nodes := _named(context, target)):
            if _REVISION.fullmatch(target):
                raise UsageError(f"{target} is no symbol or file; for a revision, give --commit or --base before it")
            return not_found(context, target, empty)
        analysis.changes.add_named(nodes)
    analysis.run()
    if request.only == "commands":
        return _commands(context, analysis, {**empty, "subject": subject})
    return _Report(context, analysis).items(subject, request)


def _commands(context: Context, analysis: Analysis, empty: Impact) -> Items[Impact]:
    """All are one item, which is never cut. To fit a budget they name files, and then suites, and so run more."""
    from graphmind.impact.commands import Detail, shell_lines
    from graphmind.impact.coverage import Coverage

    coverage = Coverage(analysis)

    def at(detail: Detail) -> Items[Impact]:
        lines = shell_lines(coverage, detail, context.covers)
        return Items(
            1,
            lambda start, stop: {**empty, "commands": lines} if stop > start else empty,
            smaller=lambda: None if detail == max(Detail) else at(Detail(detail + 1)),
        )

    return at(Detail.TESTS)


def limits(request: Request, depth: int | None = None, *, possible: bool) -> Limits:
    from graphmind.impact.walk import MAX_ROWS, QUICK_ROWS, Limits

    return Limits(depth, possible, MAX_ROWS if request.all else QUICK_ROWS)


def _diff(context: Context, request: FindImpact) -> tuple[str, list[FileDiff]]:
    from graphmind.git.run import GitError
    from graphmind.impact import diffs

    root, folders = context.root, [] if request.targets else git_folders(context.root, context.repo)
    given = [name for name in ("targets", "staged", "commit", "base") if getattr(request, name)]
    if len(given := given + ["patch"] * (request.patch is not None)) > 1:
        raise UsageError(f"give {given[0]} or {given[1]}, not both")
    if request.targets:
        return "", []
    if request.patch is not None:
        text = _patch_text(context, request.patch)
        return "the patch", diffs.in_each(root, [context.repo], lambda it: diffs.patch_diff(it, text))
    if commit := request.commit:
        return commit, diffs.in_each(root, folders, lambda it: diffs.revision_diff(it, commit))
    if request.staged:
        return "the staged files", diffs.in_each(root, folders, diffs.staged_diff)
    if base := request.base:
        return f"the working tree since {base}", diffs.in_each(root, folders, lambda it: diffs.working_diff(it, base))
    try:
        return "the working tree", diffs.in_each(root, folders, diffs.working_diff)
    except GitError as error:
        raise UsageError(f"{error}; name a symbol or a file, or give --patch") from None


def _patch_text(context: Context, patch: str) -> str:
    if "\n" in patch or not patch:
        data = patch.encode()
    elif patch == "-":
        if context.caller.stdin is None:
            raise UsageError("there is no stdin to read here")
        data = context.caller.stdin()
    else:
        path = context.root / context.path(patch)
        try:
            if path.exists() and not path.is_file():
                raise UsageError(f"{patch:.200} is not a regular file; give - to read a pipe")
            with open(path, "rb") as file:
                data = file.read(MAX_PATCH_BYTES + 1)
        except OSError as error:
            raise UsageError(f"{patch:.200}: {error.strerror}") from None
    if len(data) > MAX_PATCH_BYTES:
        raise UsageError(f"the patch is larger than {MAX_PATCH_BYTES >> 20} MB")
    return decode(data)


def _files_named(context: Context, target: str) -> list[str]:
    """The file that a target names, or those in its folder. A bare word is a symbol before it is either."""
    if "/" not in target and target != "." and find_used(context.graph, target, context.path):
        return []
    path = context.path(target)
    if os.path.isfile(context.root / path):
        return [path]
    return [file.path for file in context.graph.whole.files.values() if file.path.startswith(path and f"{path}/")]


def _named(context: Context, target: str) -> list[Node]:
    graph = context.graph
    # A bare word is a symbol before it is a folder.
    if "/" not in target and target != "." and (nodes := find_used(graph, target, context.path)):
        return nodes
    folder = context.path(target)
    if (file := graph.catalog.by_path.get(folder)) and not file.language:
        raise UsageError(f"{file.path} is not code, so its reach is not known; `seek` finds where it is named")
    inside = [file for file in graph.whole.files.values() if file.path.startswith(folder and f"{folder}/")]
    return modules_of(graph, inside) or find_used(graph, target, context.path)


def label_of(node: Node) -> str:
    return node.label if node.parent or not node.file else "(top level)"


class _Report:
    """Rows are built only for what is shown."""

    def __init__(self, context: Context, analysis: Analysis) -> None:
        self._context, self._analysis, self._region = context, analysis, analysis.region

    def items(self, subject: str, request: FindImpact) -> Items[Impact]:
        analysis = self._analysis
        callers = cache(analysis.callers)
        parts: dict[str, tuple[Callable[[], Sequence[Any]], Callable[[Any], object], Callable[[Any], Any]]] = {
            "changed": (lambda: analysis.changes.listed, lambda it: False, self._change),
            "callers": (callers, lambda it: it[1].doubt, self._caller),
            "tests": (lambda: analysis.tests, lambda it: it[1].doubt, self._test),
            "test_files": (lambda: self._test_files(request), lambda it: it[1].doubt, self._test_file),
            "importers": (analysis.importers, lambda it: not it.certain, self._importer),
            "noted": (lambda: self._noted(callers()), lambda it: False, lambda it: it),
        }
        sections: dict[str, list[Any]] = {}
        totals: dict[str, Count] = {}
        for name, (find, is_doubtful, row) in parts.items():
            # A file that can only be run whole stands for its tests.
            stands_in = (request.only, name) == ("tests", "test_files")
            if request.only is None or name in (request.only, "changed") or stands_in:
                rows = [row for row in find() if not row[2]] if stands_in else find()
                if self._context.repo and name != "changed":
                    rows = [it for it in rows if self._context.covers(row(it)["file_path"])]
                sections[name] = certain = [it for it in rows if not is_doubtful(it)]
                sections[f"possible {name}"] = [it for it in rows if is_doubtful(it)]
                totals[name] = {"resolved": len(certain), "possible": len(rows) - len(certain)}

        doubts = self._doubts() if request.only in ("tests", "test_files") else []

        def build(shown: dict[str, list[Any]]) -> Impact:
            lists = {
                name: [row(it) for it in (*shown.get(name, ()), *shown.get(f"possible {name}", ()))]
                for name, (_, _, row) in parts.items()
            }
            lists |= {"doubts": doubts} if doubts else {}
            return cast(Impact, {"subject": subject, "totals": totals, "complete": analysis.walk.complete, **lists})

        asked = request.max_tokens or request.offset or request.only
        # Importers of importers run to the whole project, and must not be what fills a short answer.
        far = sum(it.depth > 1 for name in ("importers", "possible importers") for it in sections.get(name, ()))
        most = min(_ROWS, sum(map(len, sections.values())) - far + _FAR_IMPORTERS)
        return in_sections(sections, build, _SHARES, limit=None if asked else most)

    def _test_files(self, request: FindImpact) -> list[tuple[int, Reach, int]]:
        """Finding those that only spell a reached name means reading all tests, so it is done only on request."""
        from graphmind.impact.unresolved_uses import files_with_unresolved_uses

        found = self._analysis.test_files()
        if request.only is None or request.certain:
            return found
        listed = {file for file, _, _ in found}
        spelling = files_with_unresolved_uses(self._analysis)
        return [*found, *((file, reach, 0) for file, reach in spelling.items() if file not in listed)]

    def _doubts(self) -> list[str]:
        """Why tests that are not listed may be reached too."""
        from graphmind.impact.unknown_reach import unknown_reach

        analysis, doubts = self._analysis, []
        if unknown := list(unknown_reach(analysis.toolchains, analysis.changes.paths)):
            others = f" and {pluralize(len(unknown) - 1, 'other file')}" if unknown[1:] else ""
            doubts.append(f"the reach of {unknown[0]}{others} is not known; --format commands covers it")
        if analysis.walk.stopped_at_depth:
            doubts.append(f"the search stopped at depth {analysis.limits.depth}")
        return doubts

    def _change(self, changed: Any) -> answer.Change:
        path, node, status = changed
        if node is None:
            file = self._region.graph.catalog.by_path.get(path)
            kind = "module" if status == "deleted" or (file and file.language) else ""
            return {"file_path": path, "line": 1, "label": "", "kind": kind, "status": status}
        return {"file_path": path, "line": node.line, "label": label_of(node), "kind": node.kind, "status": status}

    def _reached(self, file: int, reach: Reach) -> Reached:
        path = self._region.files[file].path
        if reach.doubt:
            return {"file_path": path, "resolution": POSSIBLE, "depth": reach.depth, "reason": reach.doubt.reason}
        return {"file_path": path, "resolution": RESOLVED, "depth": reach.depth}

    def _caller(self, found: tuple[Node, Reach]) -> answer.Caller:
        from graphmind.impact.links import NAME

        node, reach = found
        via, edge = self._region.nodes[reach.via], reach.edge
        reached = self._reached(edge.file if edge else node.file, reach)
        line = edge.line if edge else node.line
        caller = cast(answer.Caller, {"label": label_of(node), "line": line, "via": via.label, **reached})
        uses = self._analysis.direct_uses.get(node.id, []) if reach.depth == 1 and edge else []
        # A certain caller's namesakes are only guesses.
        sites = [(site.line, start) for start, (_, how, site, _) in uses if site and (reach.doubt or how is not NAME)]
        if len(lines := sorted({line for line, _ in sites})) > 1:
            caller["lines"] = lines
        if others := sorted({self._region.nodes[start].label for _, start in sites} - {via.label}):
            caller["also_via"] = others[:_OTHER_TARGETS] + (["…"] if others[_OTHER_TARGETS:] else [])
        return caller

    def _test(self, found: tuple[Any, Reach]) -> answer.Test:
        test, reach = found
        runner, id_ = self._analysis.toolchains.of(self._region.files[test.scope.file].family).identify(test)
        line = (test.node if test.node.file == test.scope.file else test.scope).line
        return {
            "id": id_,
            "name": test.node.name,
            "line": line,
            "runner": runner,
            **self._reached(test.scope.file, reach),
        }

    def _test_file(self, found: tuple[int, Reach, int]) -> answer.TestFile:
        file, reach, tests = self._region.files[found[0]], found[1], found[2]
        row = cast(answer.TestFile, {**self._reached(file.file, reach), "tests": tests})
        if not tests:
            row["id"] = self._analysis.toolchains.of(file.family).identify_file(file.path)
        return row

    def _importer(self, importer: Any) -> answer.Importer:
        path, resolution = self._region.files[importer.file].path, RESOLVED if importer.certain else POSSIBLE
        return {"file_path": path, "line": importer.line, "resolution": resolution, "depth": importer.depth}

    def _noted(self, callers: Sequence[tuple[Node, Reach]]) -> list[Place]:
        """So that a note is shown even if its symbol is too far down to be."""
        context, region = self._context, self._region
        nodes = [
            *(region.nodes[id_] for id_ in self._analysis.changes.starts),
            *(it for it, reach in callers if not reach.doubt),
        ]
        keys = {(region.files[node.file].path, node.label): node for node in nodes if node.file}
        # What is wrong with the memory is said once, where the notes are added.
        with suppress(MemoryFileError, BusyError):
            if context.store.records and (index := context.index_manager.kept(AnchorIndex)).follow():
                places = dict.fromkeys(
                    (at.path, at.label) for _, _, at in index.on(context.locator, context.tenant, keys)
                )
                return [{"file_path": path, "line": keys[path, label].line, "label": label} for path, label in places]
        return []
