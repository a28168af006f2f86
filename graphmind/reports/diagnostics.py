"""Runs the checks of `doctor` on the installation, the index, the memory and the settings.

Each check returns a line that describes what it found, or raises an error that says what is wrong.
"""

from __future__ import annotations

import os
import platform
import shutil
from collections.abc import Callable
from typing import TypedDict

from graphmind import __version__
from graphmind.base.errors import GraphmindError
from graphmind.git.folders import checkout_top
from graphmind.index.watcher import watcher_for
from graphmind.memory.context import Context
from graphmind.render.budget import pluralize
from graphmind.state.folder import MEMORY, SETTINGS, foreign_file
from graphmind.state.settings import find_setting_problems, is_on
from graphmind.state.workspace_root import FOLDER
from graphmind.store.database import DamagedIndexError
from graphmind.store.schema import TABLES
from graphmind.syntax.grammars import languages

_COUNT_DANGLING_EDGES = (
    "SELECT count(*) FROM graph.raw.edges WHERE target <> 0 AND target NOT IN (SELECT id FROM graph.raw.nodes)"
)


class Check(TypedDict):
    name: str
    ok: bool
    detail: str


def run_checks(context: Context) -> list[Check]:
    results = []
    for name, check in _CHECKS.items():
        try:
            results.append(Check(name=name, ok=True, detail=check(context)))
        except Exception as error:
            results.append(Check(name=name, ok=False, detail=str(error)[:300] or type(error).__name__))
    return results


def _check_install(context: Context) -> str:
    from importlib.metadata import version

    libraries = ", ".join(f"{name} {version(name)}" for name in ("duckdb", "tree-sitter", "google-re2"))
    return f"graphmind {__version__} on Python {platform.python_version()}; {libraries}"


def _check_grammars(context: Context) -> str:
    from graphmind.languages.extract import extract

    for language in languages().values():
        extract("empty", "", language)
    return f"{pluralize(len(languages()), 'language')} load"


def _check_workspace(context: Context) -> str:
    folder = context.index_manager.database.folder
    if not os.access(folder if folder.exists() else context.root, os.W_OK):
        raise GraphmindError(f"{folder} cannot be written; change its permissions")
    return f"{context.root}, {shutil.disk_usage(context.root).free / 1e9:.1f} GB free"


def _check_index(context: Context) -> str:
    """Verify the index, and rebuild it if it is damaged.

    Every table is read in full, because DuckDB verifies only the data that it reads.
    """
    index_manager = context.index_manager

    def verify() -> str:
        index_manager.refresh()
        with index_manager.database.reading() as connection:
            for table in TABLES.values():
                connection.execute(f"SELECT max(hash(COLUMNS(*))) FROM graph.raw.{table}").fetchall()
            if dangling := connection.execute(_COUNT_DANGLING_EDGES).fetchall()[0][0]:
                raise DamagedIndexError(f"{pluralize(dangling, 'edge')} lead nowhere")
            problems = connection.execute("SELECT count(*) FROM graph.raw.files WHERE problem <> ''").fetchall()[0][0]
        problem_note = f"; {pluralize(problems, 'file')} not fully parsed or resolved, see `status`" if problems else ""
        return f"sound and up to date{problem_note}"

    try:
        return verify()
    except DamagedIndexError as error:
        index_manager.discard()
        return f"rebuilt ({error}); now {verify()}"


def _check_memory(context: Context) -> str:
    store = context.store
    findings = [f"{pluralize(len(store.records), 'record')} in {store.journal.path}" if store.changes else "empty"]
    root = str(store.journal.root)
    if tracked_file := foreign_file(root, MEMORY):
        findings.append(
            f"{tracked_file} is in git and is not used; if you trust it, `graphmind memory import` takes it"
        )
    if (
        (checkout_root := checkout_top(root))
        and checkout_root != root
        and os.path.exists(os.path.join(checkout_root, FOLDER, MEMORY))
    ):
        findings.append(f"this folder is a workspace of its own, so the memory of {checkout_root} is not seen here")
    return "; ".join(findings)


def _check_backups(context: Context) -> str:
    """Check the backups by making an empty write. Any write updates the latest snapshot if that is out of date."""
    store = context.store
    backups = store.journal.backups
    if not is_on(str(store.journal.root), "backups"):
        return "switched off"
    if not store.changes:
        return "nothing to back up yet"
    with store.transaction("", ""):
        pass
    if failure := backups.failure:
        backups.failure = ""
        raise GraphmindError(failure)
    return f"up to date in {backups.snapshots.folder}"


def _check_watcher(context: Context) -> str:
    if (watcher := watcher_for(context.root)) is None:
        return "none here, so servers check every file before each answer"
    watcher.close()
    return "inotify"


def _check_settings(context: Context) -> str:
    root = str(context.root)
    if problems := find_setting_problems(root):
        raise GraphmindError("; ".join(problems[:5]))
    capture = "on" if is_on(root, "capture") else "off"
    summary = f"tenant {context.tenant}, project {context.project or '(none)'}, capture {capture}"
    tracked_file = foreign_file(root, SETTINGS)
    return f"{summary}; {tracked_file} is in git, so it can only switch capture off" if tracked_file else summary


_CHECKS: dict[str, Callable[[Context], str]] = {
    "install": _check_install,
    "grammars": _check_grammars,
    "workspace": _check_workspace,
    "index": _check_index,
    "memory": _check_memory,
    "backups": _check_backups,
    "watcher": _check_watcher,
    "settings": _check_settings,
}
