"""`doctor`: is everything in working order, and if not, what to do."""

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
from graphmind.operations.registry import Request, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.state.folder import MEMORY, SETTINGS, foreign_file
from graphmind.state.settings import is_on, mistakes
from graphmind.state.workspace_root import FOLDER
from graphmind.store.database import DamagedIndexError
from graphmind.store.schema import TABLES
from graphmind.syntax.grammars import languages

_DANGLING = "SELECT count(*) FROM graph.raw.edges WHERE target <> 0 AND target NOT IN (SELECT id FROM graph.raw.nodes)"


class Doctor(Request):
    pass


class Check(TypedDict):
    name: str
    ok: bool
    detail: str


class Checked(Paged):
    ok: bool
    checks: list[Check]


def _install(context: Context) -> str:
    from importlib.metadata import version

    libraries = ", ".join(f"{name} {version(name)}" for name in ("duckdb", "tree-sitter", "google-re2"))
    return f"graphmind {__version__} on Python {platform.python_version()}; {libraries}"


def _grammars(context: Context) -> str:
    from graphmind.languages.extract import extract

    for language in languages().values():
        extract("empty", "", language)
    return f"{pluralize(len(languages()), 'language')} load"


def _workspace(context: Context) -> str:
    folder = context.index_manager.database.folder
    if not os.access(folder if folder.exists() else context.root, os.W_OK):
        raise GraphmindError(f"{folder} cannot be written; change its permissions")
    return f"{context.root}, {shutil.disk_usage(context.root).free / 1e9:.1f} GB free"


def _index(context: Context) -> str:
    """Reads every block, since DuckDB checks only those that a query touches."""
    index_manager = context.index_manager

    def verify() -> str:
        index_manager.refresh()
        with index_manager.database.reading() as connection:
            for table in TABLES.values():
                connection.execute(f"SELECT max(hash(COLUMNS(*))) FROM graph.raw.{table}").fetchall()
            if dangling := connection.execute(_DANGLING).fetchall()[0][0]:
                raise DamagedIndexError(f"{pluralize(dangling, 'edge')} lead nowhere")
            problems = connection.execute("SELECT count(*) FROM graph.raw.files WHERE problem <> ''").fetchall()[0][0]
        unsettled = f"; {pluralize(problems, 'file')} not fully parsed or resolved, see `status`" if problems else ""
        return f"sound and up to date{unsettled}"

    try:
        return verify()
    except DamagedIndexError as error:
        index_manager.discard()
        return f"rebuilt ({error}); now {verify()}"


def _memory(context: Context) -> str:
    store = context.store
    found = [f"{pluralize(len(store.records), 'record')} in {store.journal.path}" if store.changes else "empty"]
    root = str(store.journal.root)
    if foreign := foreign_file(root, MEMORY):
        found.append(f"{foreign} is in git and is not used; if you trust it, `graphmind memory import` takes it")
    if (top := checkout_top(root)) and top != root and os.path.exists(os.path.join(top, FOLDER, MEMORY)):
        found.append(f"this folder is a workspace of its own, so the memory of {top} is not seen here")
    return "; ".join(found)


def _backups(context: Context) -> str:
    """Brings the running snapshot up to date, if a write could not."""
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


def _watcher(context: Context) -> str:
    if (watcher := watcher_for(context.root)) is None:
        return "none here, so servers check every file before each answer"
    watcher.close()
    return "inotify"


def _settings(context: Context) -> str:
    root = str(context.root)
    if found := mistakes(root):
        raise GraphmindError("; ".join(found[:5]))
    capture = "on" if is_on(root, "capture") else "off"
    chosen = f"tenant {context.tenant}, project {context.project or '(none)'}, capture {capture}"
    foreign = foreign_file(root, SETTINGS)
    return f"{chosen}; {foreign} is in git, so it can only switch capture off" if foreign else chosen


def _hosts(context: Context) -> list[Check]:
    """A server's caller is told of the workspace's files only."""
    from graphmind.hosts.status import host_statuses

    checks = []
    for it in host_statuses(context.root, user=False) + (
        host_statuses(context.root, user=True) if context.caller.outside else []
    ):
        name = it.host + " --user" * it.user
        detail = f"{'; '.join(it.problems)}; see `graphmind install {name}`" if it.problems else ", ".join(it.parts)
        checks.append(Check(name=name, ok=not it.problems, detail=detail))
    return checks or [Check(name="hosts", ok=True, detail="none is wired up; see `graphmind install --help`")]


_CHECKS: dict[str, Callable[[Context], str]] = {
    "install": _install,
    "grammars": _grammars,
    "workspace": _workspace,
    "index": _index,
    "memory": _memory,
    "backups": _backups,
    "watcher": _watcher,
    "settings": _settings,
}


def _text(result: Checked) -> list[str]:
    return [f"{'ok' if it['ok'] else 'FAILED'} {it['name']}: {it['detail']}" for it in result["checks"]]


@operation("doctor", Doctor, command="doctor", text=_text)
def doctor(context: Context, request: Doctor) -> Items[Checked]:
    """Check the install, the workspace, the agents' wiring and the whole index, which is rebuilt if it is damaged."""
    checks = []
    for name, check in _CHECKS.items():
        try:
            checks.append(Check(name=name, ok=True, detail=check(context)))
        except Exception as error:
            checks.append(Check(name=name, ok=False, detail=str(error)[:300] or type(error).__name__))
    checks += _hosts(context)
    ok = all(check["ok"] for check in checks)
    return Items(len(checks), lambda start, stop: {"ok": ok, "checks": checks[start:stop]}, exit_code=int(not ok))
