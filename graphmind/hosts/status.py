"""Checks, for `doctor`, that each install in an agent or editor (a host) is complete and runs a program that exists."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.hosts import files, jsonc
from graphmind.hosts.catalog import HOST_NAMES
from graphmind.hosts.git import PostCommit
from graphmind.hosts.hooks import Hooks
from graphmind.hosts.installer import files_for, find_leftover_hooks
from graphmind.hosts.parts import NAME, Installed, Part
from graphmind.hosts.receipt import Receipt
from graphmind.reports.diagnostics import Check


class HostStatus(NamedTuple):
    host: str
    user: bool
    parts: list[str]
    problems: list[str]


def check_hosts(root: Path, *, include_user: bool) -> list[Check]:
    statuses = host_statuses(root, user=False)
    if include_user:
        statuses += host_statuses(root, user=True)
    checks = []
    for status in statuses:
        name = f"{status.host} --user" if status.user else status.host
        if status.problems:
            detail = f"{'; '.join(status.problems)}; see `graphmind install {name}`"
        else:
            detail = ", ".join(status.parts)
        checks.append(Check(name=name, ok=not status.problems, detail=detail))
    return checks or [
        Check(name="hosts", ok=True, detail="graphmind is installed in none; see `graphmind install --help`")
    ]


def host_statuses(root: Path, *, user: bool) -> list[HostStatus]:
    """Return the status of each host that has any trace of graphmind."""
    statuses = []
    for host in HOST_NAMES:
        # For the host "git", UsageError means that the folder is not a repository or that git is not installed.
        with suppress(UsageError):
            statuses.append(_host_status(host, root, user))
    return [status for status in statuses if status.parts or status.problems]


def _host_status(host: str, root: Path, user: bool) -> HostStatus:
    status, receipt = HostStatus(host, user, [], []), Receipt(root, user=user)
    for path, parts in files_for(host, root, user=user).items():
        shown_path, text = path.relative_to(root) if path.is_relative_to(root) else path, ""
        try:
            text = files.read(path) or ""
            for part in parts:
                if NAME in text and (installed := part.find(text)):
                    status.parts.append(part.name)
                    problems = _install_problems(installed, root) + _disabled_problems(part, path, text)
                    status.problems.extend(f"{shown_path} {problem}" for problem in problems)
                # A missing part is a problem only if `install` wrote this file. A setup made by hand may lack parts.
                elif receipt.knows(path):
                    status.problems.append(f"{shown_path} has lost its {part.name}")
        except (OSError, ValueError) as error:
            if NAME in text or receipt.knows(path):
                status.problems.append(f"{shown_path} cannot be read: {getattr(error, 'strerror', None) or error}")
    # A git hook left over from an earlier install is a problem only if there is no hook in the right place.
    if not status.parts:
        for path in find_leftover_hooks(host, root, receipt, user=user):
            status.problems.append(f"{os.path.relpath(path, root)} is no longer run, or will be written over")
    return status


def _install_problems(installed: Installed, root: Path) -> list[str]:
    programs = set(installed.programs)
    problems = [f"runs {program}, which is not there" for program in programs if not _may_exist(program, root)]
    if installed.missing_events:
        problems.append(f"has no hook for {', '.join(installed.missing_events)}")
    if installed.missing_variables:
        problems.append(f"does not pass {', '.join(installed.missing_variables)} to the server")
    return problems


def _may_exist(program: str, root: Path) -> bool:
    """Say whether a program exists. A path that contains a variable cannot be checked, so it is assumed to exist."""
    return "$" in program or bool(shutil.which(root / os.path.expanduser(program) if "/" in program else program))


def _disabled_problems(part: Part, path: Path, text: str) -> list[str]:
    if isinstance(part, PostCommit) and not os.access(path, os.X_OK):
        return ["is not executable"]
    return ["sets disableAllHooks"] if isinstance(part, Hooks) and jsonc.load(text).get("disableAllHooks") else []
