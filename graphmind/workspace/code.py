"""Defines the methods of `Workspace` that ask about the code."""

from graphmind.operations import describe, doctor, indexing, seek, sql
from graphmind.operations.code import definitions, impact, path, relations, uses
from graphmind.operations.graph import export, view
from graphmind.operations.report import map as project_map
from graphmind.operations.report import panoramic
from graphmind.workspace.calls import WorkspaceBase, method


class CodeMethods(WorkspaceBase):
    find_definition = method(definitions.find_definition)
    show = method(definitions.show)
    outline = method(definitions.outline)
    find_callers = method(uses.find_callers)
    find_references = method(uses.find_references)
    find_callees = method(relations.find_callees)
    find_imports = method(relations.find_imports)
    find_implementations = method(relations.find_implementations)
    hierarchy = method(relations.hierarchy)
    report_map = method(project_map.project_map)
    graph_export = method(export.export)
    report_panoramic = method(panoramic.panoramic)
    graph_view = method(view.view)
    index = method(indexing.index)
    status = method(indexing.status)
    describe = method(describe.describe)
    seek = method(seek.seek)
    impact = method(impact.impact)
    find_path = method(path.find_path)
    sql = method(sql.sql)
    doctor = method(doctor.doctor)
