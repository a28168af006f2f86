"""Decides which checkout of a repository answers a tool call.

A host keeps its MCP server where it started when an agent enters a git worktree, and several agents may share that
server. So only the call itself can say where its agent works. Where it does not, the answer says where it is from.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from graphmind.base.errors import UsageError
from graphmind.dispatch.tools import resolve_call
from graphmind.git.folders import checkout_top, common_folder, other_checkouts

CHECKOUT = "checkout"
CHECKOUT_SCHEMA = {"type": "string", "description": "Your git worktree's path."}

# The arguments that can hold a path to code. A pattern or a note's text may look like one, and is not.
_CODE_ARGUMENTS = (
    *("name", "path", "paths", "in", "module", "targets", "source", "target"),
    *("symbols", "near", "focus", "scope", "changed_files"),
)
_MAX_PATH_CHARS = 4096  # PATH_MAX on Linux.
# An error lists no more, since a repository can have hundreds.
_LISTED_CHECKOUTS = 10


class Route(NamedTuple):
    root: str
    name: str
    arguments: Mapping[str, Any]
    aside: str  # Says which checkout answers, unless the call named it or there is only one.


def route(root: str, name: str, arguments: Mapping[str, Any]) -> Route:
    """Only ever to a checkout that git records for the repository of `root`."""
    # A call that cannot be read here is for the session to refuse, or after an upgrade to answer.
    with suppress(UsageError):
        operation, arguments = resolve_call(name, arguments)
        name = operation.name
    given = dict(arguments)
    named = given.pop(CHECKOUT, None)
    checkouts = [root, *worktrees_beside(root)]
    if name == "describe" or (len(checkouts) == 1 and not named):
        return Route(root, name, given, "")

    implied = _make_paths_relative(given, checkouts)
    chosen = {*implied, _named_checkout(named, checkouts)} if named else implied
    if len(chosen) > 1:
        raise UsageError(f"the call names several checkouts ({', '.join(sorted(chosen))}); ask about one at a time")
    if chosen:
        answering = chosen.pop()
        return Route(answering, name, given, "" if named else f"From the checkout {answering}.")
    return Route(root, name, given, f'From {root}. In another git worktree, add the argument {CHECKOUT}="ITS PATH".')


def worktrees_beside(root: str) -> list[str]:
    """Leaves out a bare repository's own folder, which holds no code, and a link that leads out of its worktree."""
    if not (others := other_checkouts(root)):
        return []
    bare = common_folder(checkout_top(root) or root)
    return [folder for folder in others if folder != bare and os.path.realpath(folder) == folder]


def _named_checkout(named: object, checkouts: list[str]) -> str:
    """By the path of any folder in it, or else by the name of its top folder."""
    by_top = {checkout_top(folder) or folder: folder for folder in checkouts}
    if isinstance(named, str) and _could_be_path(named):
        namesakes = [folder for top, folder in by_top.items() if os.path.basename(top) == named]
        if len(namesakes) == 1:
            return namesakes[0]
        path = os.path.realpath(os.path.join(checkouts[0], os.path.expanduser(named)))
        if not namesakes and os.path.isdir(path) and (top := checkout_top(path) or path) in by_top:
            return by_top[top]
    known = ", ".join(checkouts[:_LISTED_CHECKOUTS])
    raise UsageError(f"{named!r:.200} does not name one checkout of this repository, which has {known}")


def _make_paths_relative(arguments: dict[str, Any], checkouts: list[str]) -> set[str]:
    """Rewrites each path that can only be of one checkout, and returns those checkouts."""
    implied = set()

    def relative(value: object) -> object:
        if not isinstance(value, str) or not _could_be_path(value) or not os.path.dirname(value):
            return value
        path = os.path.realpath(os.path.join(checkouts[0], value))
        holder = _innermost_holder(path, checkouts)
        # A relative path within the server's own checkout is just as much a path of any other.
        if holder is None or (holder == checkouts[0] and not os.path.isabs(value)):
            return value
        implied.add(holder)
        return os.path.relpath(path, holder)

    for name in arguments.keys() & _CODE_ARGUMENTS:
        value = arguments[name]
        arguments[name] = [relative(item) for item in value] if isinstance(value, list) else relative(value)
    return implied


def _innermost_holder(path: str, folders: Iterable[str]) -> str | None:
    holders = [folder for folder in folders if os.path.join(path, "").startswith(os.path.join(folder, ""))]
    return max(holders, key=len, default=None)


def _could_be_path(text: str) -> bool:
    return len(text) <= _MAX_PATH_CHARS and text.isprintable()
