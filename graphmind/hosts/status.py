"""Says whether a host is wired up whole, to a program that exists."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.hosts import files, jsonc
from graphmind.hosts.catalog import NAMES
from graphmind.hosts.git import PostCommit
from graphmind.hosts.hooks import Hooks
from graphmind.hosts.installer import layout, leftovers
from graphmind.hosts.parts import NAME, Part
from graphmind.hosts.receipt import Receipt


class Wiring(NamedTuple):
    host: str
    user: bool
    parts: list[str]
    problems: list[str]


def wirings(root: Path, *, user: bool) -> list[Wiring]:
    """Of the hosts in which there is any trace of graphmind."""
    found = []
    for host in NAMES:
        # Git is not wired up where there is no git.
        with suppress(UsageError):
            found.append(_wiring(host, root, user))
    return [it for it in found if it.parts or it.problems]


def _wiring(host: str, root: Path, user: bool) -> Wiring:
    wiring, receipt = Wiring(host, user, [], []), Receipt(root, user=user)
    for path, parts in layout(host, root, user=user).items():
        shown, text = path.relative_to(root) if path.is_relative_to(root) else path, ""
        try:
            text = files.read(path) or ""
            for part in parts:
                if NAME in text and (found := part.find(text)):
                    wiring.parts.append(part.name)
                    faults = [f"runs {it}, which is not there" for it in set(found.programs) if not _exists(it, root)]
                    faults += [f"has no hook for {', '.join(found.missing)}"] * bool(found.missing)
                    if found.withheld:
                        faults.append(f"does not pass {', '.join(found.withheld)} to the server")
                    wiring.problems.extend(f"{shown} {it}" for it in (*faults, *_switched_off(part, path, text)))
                # A server that was set up by hand is not expected to have the rest.
                elif receipt.knows(path):
                    wiring.problems.append(f"{shown} has lost its {part.name}")
        except (OSError, ValueError) as error:
            if NAME in text or receipt.knows(path):
                wiring.problems.append(f"{shown} cannot be read: {getattr(error, 'strerror', None) or error}")
    # Where the hook is also in its right place, what is left elsewhere does no harm.
    if not wiring.parts:
        for path in leftovers(host, root, receipt, user=user):
            wiring.problems.append(f"{os.path.relpath(path, root)} is no longer run, or will be written over")
    return wiring


def _exists(program: str, root: Path) -> bool:
    """A host's own variables cannot be looked up here."""
    return "$" in program or bool(shutil.which(root / os.path.expanduser(program) if "/" in program else program))


def _switched_off(part: Part, path: Path, text: str) -> list[str]:
    if isinstance(part, PostCommit) and not os.access(path, os.X_OK):
        return ["is not executable"]
    return ["sets disableAllHooks"] if isinstance(part, Hooks) and jsonc.load(text).get("disableAllHooks") else []
