"""Builds the HTML page for `view` from the index and, if asked, from the memory."""

from __future__ import annotations

from typing import NamedTuple

from graphmind.base.errors import BusyError, MemoryFileError
from graphmind.memory.context import Context
from graphmind.render.source_lines import shorten
from graphmind.reports.map.survey import Survey
from graphmind.reports.scope import files_in_scope, product_code
from graphmind.reports.view.assemble import assemble
from graphmind.reports.view.contents import Contents
from graphmind.reports.view.memory_contents import PageRecord, page_records


class Page(NamedTuple):
    html: str
    files: int
    symbols: int
    records: int
    left_out: dict[str, int]
    memory_problem: str  # This says why the memory could not be read. The page then holds only the code.


def build_page(context: Context, scope: str | None, *, memory: bool, values: bool) -> Page:
    """Builds the page. `memory` adds the memory's records, and `values` keeps constants' values in signatures."""
    survey = Survey(context.index_manager, context.graph)
    structure, (name, _, description) = survey.structure, survey.identity
    files = files_in_scope(context, structure, scope)
    own_files = {file.file for file in product_code(structure, files)}
    contents = Contents(context.graph, structure, files, own_files, values=values)
    records: list[PageRecord] = []
    memory_problem = ""
    if memory:
        try:
            is_scoped = bool(scope or context.repo)
            records = page_records(context.store, context.locator, context.tenant, contents, scoped=is_scoped)
        except (MemoryFileError, BusyError) as error:
            memory_problem = f"no notes, stashes or trails: {error}"
    project = {"project": name, "description": shorten(description), "scope": scope or ""}
    html = assemble(name, {**project, "records": records, **contents.tables()})
    left_out = {kind: count for kind, count in contents.left_out.items() if count}
    return Page(html, len(contents.files), len(contents.symbol_positions), len(records), left_out, memory_problem)
