"""Whole projects in one string.

A line `=== path` starts a file. Whatever follows `<~` on a line is a list of notes, split by `;`, and is left out of
the file:

    @wheel             gives this line a label
    spin -> wheel      the calls of `spin` here are resolved, to exactly the labelled lines
    spin ~> wheel top  they are not resolved, and these are exactly their possible targets
    spin -> external   or `unknown`: they have no target
    spin !> wheel      they are not resolved to that line, whatever else they are
    &spin -> wheel     `spin` is a resolved use of some other kind: a reference, an import or a base
"""

import textwrap
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from graphmind import Workspace

_USES = """
SELECT file, line, name, resolution, target_file, target_line FROM calls
UNION ALL
SELECT e.file, e.line, '&' || e.name, resolution, s.file, s.line
FROM edges e JOIN symbols s ON s.id = e.target_id WHERE e.kind IN ('references', 'imports', 'extends', 'implements')
"""


def write_project(root, text):
    """Write the files, and return the notes as (path, line, note)."""
    files, notes, path = {}, [], None
    for line in textwrap.dedent(text).strip("\n").split("\n"):
        if line.startswith("=== "):
            files[path := line[4:].strip()] = []
            continue
        code, marked, written = line.partition("<~")
        files[path].append(code.rstrip() if marked else code)
        notes += [(path, len(files[path]), note.strip()) for note in written.split(";") if note.strip()]
    for path, lines in files.items():
        Path(root, path).parent.mkdir(parents=True, exist_ok=True)
        Path(root, path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return notes


def query(text, sql):
    """The rows of a query on a project, as tuples."""
    with TemporaryDirectory() as root, Workspace(root) as workspace:
        write_project(root, text)
        return [tuple(row.values()) for row in workspace.sql(sql, all=True)["rows"]]


def check(text):
    """Index a project and hold it to its notes."""
    with TemporaryDirectory() as root, Workspace(root) as workspace:
        notes = write_project(root, text)
        rows = [tuple(row.values()) for row in workspace.sql(_USES, all=True)["rows"]]
    labels = {note[1:]: (path, line) for path, line, note in notes if note.startswith("@")}
    found = defaultdict(set)
    for path, line, name, resolution, *target in rows:
        found[path, line, name].add((resolution, tuple(target) if target[0] else None))

    claims = [(path, line, *note.split()) for path, line, note in notes if not note.startswith("@")]
    assert claims, "the project has nothing to check"
    mistakes = []
    for path, line, name, arrow, *targets in claims:
        got = found[path, line, name]
        if not _holds(arrow, targets, got, labels):
            mistakes.append(f"{path}:{line}: expected {name} {arrow} {' '.join(targets)}, got {sorted(got, key=str)}")
    assert not mistakes, "\n".join(mistakes)


def _holds(arrow, targets, got, labels):
    if targets in (["external"], ["unknown"]):
        return arrow == "->" and got == {(targets[0], None)}
    wanted = {labels[target] for target in targets}
    resolved, possible = (
        {target for kind, target in got if kind == resolution} for resolution in ("resolved", "possible")
    )
    if arrow == "!>":
        return bool(got) and not resolved & wanted
    return resolved == wanted if arrow == "->" else arrow == "~>" and not resolved and possible == wanted
