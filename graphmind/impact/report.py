"""Answers a question about impact, by running the analysis and turning its findings into the result's rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

from graphmind.impact.analysis import Analysis, Importer, ReachedTestFile
from graphmind.impact.changed_symbols import changed_symbols
from graphmind.impact.changes import ListedChange
from graphmind.impact.link_kinds import NAME
from graphmind.impact.result import (
    CallerRow,
    Change,
    Count,
    Impact,
    ImporterRow,
    Place,
    ReachedRow,
    TestFileRow,
    TestRow,
    empty_impact,
)
from graphmind.impact.subject import ChangeSelection, add_target, read_diffs
from graphmind.impact.walk import Limits, Reach, search_limits
from graphmind.index.context import CodeContext
from graphmind.languages.toolchain import Test
from graphmind.navigate.lookup import label_of, not_found
from graphmind.render.budget import Items, pluralize
from graphmind.render.sections import in_sections
from graphmind.store.schema import POSSIBLE, RESOLVED, Node

# Sections share the token budget by these weights, and any other section weighs 1. Certain results get the most.
_SECTION_WEIGHTS = {
    "changed": 3.0,
    "callers": 4.0,
    "tests": 3.0,
    "test_files": 1.5,
    "noted": 3.0,
    "possible tests": 2.0,
}
# By default an answer has at most this many rows, because the end of a long list is seldom worth its tokens.
_DEFAULT_ROWS = 80
# Indirect importers can span the whole project, so they add only this many rows to a default answer.
_DEFAULT_INDIRECT_IMPORTERS = 10
# When a whole class is named, one caller may use most of its members. Its row names one member and this many more.
_MAX_OTHER_TARGETS = 3

FindNoted = Callable[[Sequence[Node]], list[Place]]
"""A function that takes definitions, and returns the locations of the definitions that have notes in memory."""


class ImpactOptions(NamedTuple):
    only: str | None  # Only this section is wanted.
    depth: int | None
    possible: bool  # Uncertain results are included too.
    exhaustive: bool  # The search goes on past its usual limit.
    has_own_budget: bool  # The caller set a budget or an offset, which lifts the default limit on rows.


def answer_impact(
    context: CodeContext, subject: ChangeSelection, options: ImpactOptions, find_noted: FindNoted
) -> Items[Impact]:
    title, diffs = read_diffs(context, subject)
    wants_commands = options.only == "commands"
    if wants_commands:
        # Commands must cover the whole reach, whatever the depth and the budget.
        limits = Limits(possible=options.possible)
    else:
        limits = search_limits(options.depth, possible=options.possible, exhaustive=options.exhaustive)
    analysis = Analysis(context.graph.whole, limits)
    analysis.changes.add_diff(changed_symbols(context.graph, diffs))
    for target in dict.fromkeys(subject.targets):
        if not add_target(context, analysis.changes, target, any_file=wants_commands):
            return not_found(context, target, empty_impact())
    analysis.run()
    if wants_commands:
        return _command_items(context, analysis, title)
    return _Report(context, analysis, options, find_noted).items(title)


def _command_items(context: CodeContext, analysis: Analysis, title: str) -> Items[Impact]:
    """Returns all the commands as one item, which is never cut.

    If the item exceeds the budget, the commands name whole files in place of tests, and then whole suites.
    """
    from graphmind.impact.commands import Detail, shell_lines
    from graphmind.impact.coverage import Coverage

    coverage, empty = Coverage(analysis), empty_impact(title)

    def with_detail(detail: Detail) -> Items[Impact]:
        lines = shell_lines(coverage, detail, context.covers)
        return Items(
            1,
            lambda start, stop: {**empty, "commands": lines} if stop > start else empty,
            smaller=lambda: None if detail == max(Detail) else with_detail(Detail(detail + 1)),
        )

    return with_detail(Detail.TESTS)


class _Section(NamedTuple):
    find_entries: Callable[[], Sequence[Any]]
    is_doubtful: Callable[[Any], object]
    to_row: Callable[[Any], Any]


class _Report:
    """Divides what an analysis found into sections, and builds the rows only for what a page shows."""

    def __init__(self, context: CodeContext, analysis: Analysis, options: ImpactOptions, find_noted: FindNoted) -> None:
        self._context, self._analysis, self._region = context, analysis, analysis.region
        self._options, self._find_noted = options, find_noted

    def items(self, title: str) -> Items[Impact]:
        analysis, options = self._analysis, self._options
        sections = {
            "changed": _Section(lambda: analysis.changes.listed, lambda change: False, self._change_row),
            "callers": _Section(lambda: self._callers, _has_doubt, self._caller_row),
            "tests": _Section(lambda: analysis.tests, _has_doubt, self._test_row),
            "test_files": _Section(self._test_files, lambda file: file.reach.doubt, self._test_file_row),
            "importers": _Section(analysis.importers, lambda importer: not importer.certain, self._importer_row),
            "noted": _Section(self._noted, lambda place: False, lambda place: place),
        }
        entries: dict[str, list[Any]] = {}
        totals: dict[str, Count] = {}
        for name in filter(self._is_wanted, sections):
            entries[name], entries[f"possible {name}"] = certain, possible = self._split(name, sections[name])
            totals[name] = {"resolved": len(certain), "possible": len(possible)}
        doubts = self._doubts() if options.only in ("tests", "test_files") else []

        def build(page: dict[str, list[Any]]) -> Impact:
            result: dict[str, object] = {"subject": title, "totals": totals, "complete": analysis.walk.complete}
            for name, section in sections.items():
                result[name] = list(map(section.to_row, [*page.get(name, ()), *page.get(f"possible {name}", ())]))
            if doubts:
                result["doubts"] = doubts
            return cast(Impact, result)

        limit = None if options.has_own_budget or options.only else _default_limit(entries)
        return in_sections(entries, build, _SECTION_WEIGHTS, limit=limit)

    def _is_wanted(self, section: str) -> bool:
        only = self._options.only
        # Asking for tests also lists the test files whose individual tests are not known.
        return only is None or section in (only, "changed") or (only, section) == ("tests", "test_files")

    def _split(self, name: str, section: _Section) -> tuple[list[Any], list[Any]]:
        """Returns a section's certain entries and its possible ones."""
        entries = section.find_entries()
        if self._context.repo and name != "changed":
            entries = [entry for entry in entries if self._context.covers(section.to_row(entry)["file_path"])]
        certain = [entry for entry in entries if not section.is_doubtful(entry)]
        return certain, [entry for entry in entries if section.is_doubtful(entry)]

    @cached_property
    def _callers(self) -> list[tuple[Node, Reach]]:
        return self._analysis.callers()

    def _test_files(self) -> list[ReachedTestFile]:
        from graphmind.impact.unresolved_uses import files_with_unresolved_uses

        files = self._analysis.test_files()
        # Finding the files that only mention a reached name means reading every test, so it is done only on request.
        if self._options.only and self._options.possible:
            listed = {row.file for row in files}
            unresolved = files_with_unresolved_uses(self._analysis)
            files += [ReachedTestFile(file, reach, 0) for file, reach in unresolved.items() if file not in listed]
        if self._options.only == "tests":
            return [row for row in files if not row.test_count]
        return files

    def _noted(self) -> list[Place]:
        """Lists the symbols that have notes, so that a note is shown even if the budget cuts its symbol's row."""
        nodes = [self._region.nodes[id_] for id_ in self._analysis.changes.starts]
        nodes += [node for node, reach in self._callers if not reach.doubt]
        return self._find_noted([node for node in nodes if node.file])

    def _doubts(self) -> list[str]:
        """Returns the reasons why the list of tests may be incomplete."""
        from graphmind.impact.unknown_reach import unknown_reach

        analysis, doubts = self._analysis, []
        if paths := list(unknown_reach(analysis.toolchains, analysis.changes.paths)):
            others = f" and {pluralize(len(paths) - 1, 'other file')}" if len(paths) > 1 else ""
            doubts.append(f"the reach of {paths[0]}{others} is not known; --format commands covers it")
        if analysis.walk.stopped_at_depth:
            doubts.append(f"the search stopped at depth {analysis.limits.depth}")
        return doubts

    def _change_row(self, change: ListedChange) -> Change:
        path, node, status = change
        if node is None:
            file = self._region.graph.catalog.by_path.get(path)
            kind = "module" if status == "deleted" or (file and file.language) else ""
            return {"file_path": path, "line": 1, "label": "", "kind": kind, "status": status}
        return {"file_path": path, "line": node.line, "label": label_of(node), "kind": node.kind, "status": status}

    def _reached_row(self, file: int, reach: Reach) -> ReachedRow:
        path = self._region.files[file].path
        if reach.doubt:
            return {"file_path": path, "resolution": POSSIBLE, "depth": reach.depth, "reason": reach.doubt.reason}
        return {"file_path": path, "resolution": RESOLVED, "depth": reach.depth}

    def _caller_row(self, caller: tuple[Node, Reach]) -> CallerRow:
        node, reach = caller
        via, site = self._region.nodes[reach.via], reach.edge or node
        fields = {"label": label_of(node), "line": site.line, "via": via.label}
        row = cast(CallerRow, {**fields, **self._reached_row(site.file, reach)})
        if reach.depth != 1 or not reach.edge:
            return row
        lines, labels = set(), set()
        for start, (_, kind, edge, _) in self._analysis.direct_uses.get(node.id, ()):
            # If a caller is certain, its row leaves out the uses that match the change only by name.
            if edge and (reach.doubt or kind is not NAME):
                lines.add(edge.line)
                labels.add(self._region.nodes[start].label)
        if len(lines) > 1:
            row["lines"] = sorted(lines)
        if others := sorted(labels - {via.label}):
            row["also_via"] = others if len(others) <= _MAX_OTHER_TARGETS else [*others[:_MAX_OTHER_TARGETS], "…"]
        return row

    def _test_row(self, entry: tuple[Test, Reach]) -> TestRow:
        test, reach = entry
        file = self._region.files[test.scope.file]
        runner, id_ = self._analysis.toolchains.of(file.family).identify(test)
        line = test.node.line if test.node.file == file.file else test.scope.line
        return {
            "id": id_,
            "name": test.node.name,
            "line": line,
            "runner": runner,
            **self._reached_row(file.file, reach),
        }

    def _test_file_row(self, entry: ReachedTestFile) -> TestFileRow:
        file = self._region.files[entry.file]
        row = cast(TestFileRow, {**self._reached_row(entry.file, entry.reach), "tests": entry.test_count})
        if not entry.test_count:
            row["id"] = self._analysis.toolchains.of(file.family).identify_file(file.path)
        return row

    def _importer_row(self, importer: Importer) -> ImporterRow:
        path, resolution = self._region.files[importer.file].path, RESOLVED if importer.certain else POSSIBLE
        return {"file_path": path, "line": importer.line, "resolution": resolution, "depth": importer.depth}


def _has_doubt(entry: tuple[object, Reach]) -> bool:
    return entry[1].doubt is not None


def _default_limit(entries: dict[str, list[Any]]) -> int:
    importers = [*entries["importers"], *entries["possible importers"]]
    indirect_importers = sum(importer.depth > 1 for importer in importers)
    other_rows = sum(map(len, entries.values())) - indirect_importers
    return min(_DEFAULT_ROWS, other_rows + _DEFAULT_INDIRECT_IMPORTERS)
