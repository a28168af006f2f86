"""Decides which checkout of a repository (the main one or a git worktree) answers a tool call.

When an agent enters a git worktree, its MCP server stays in the folder where the server started, and several agents may
share that server. So only the call itself can say where its agent works. If the call names no checkout, the answer
states which checkout it came from.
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

# Only these arguments can hold a path to code. Others, such as a search pattern, are never treated as paths.
_CODE_ARGUMENTS = (
    *("name", "path", "paths", "in", "module", "targets", "source", "target"),
    *("symbols", "near", "focus", "scope", "changed_files"),
)
_MAX_PATH_CHARS = 4096  # This is PATH_MAX on Linux.
# An error lists only this many checkouts, since a repository can have hundreds.
_MAX_LISTED_CHECKOUTS = 10


class Route(NamedTuple):
    """Says which checkout (`root`) runs which operation (`name`), and with what arguments."""

    root: str
    name: str
    arguments: Mapping[str, Any]
    aside: str  # This remark for the answer names the checkout. It is empty if the choice of checkout is obvious.


def route(root: str, name: str, arguments: Mapping[str, Any]) -> Route:
    """Choose the checkout that answers a call. It is either `root` or another checkout of the same repository."""
    # An invalid call is passed on unchanged. The session then refuses it, unless an upgraded graphmind understands it.
    with suppress(UsageError):
        operation, arguments = resolve_call(name, arguments)
        name = operation.name
    remaining_arguments = dict(arguments)
    requested = remaining_arguments.pop(CHECKOUT, None)
    checkouts = [root, *sibling_checkouts(root)]
    if name == "describe" or (len(checkouts) == 1 and not requested):
        return Route(root, name, remaining_arguments, "")

    # The argument `checkout` names a checkout outright. A path in another argument can also imply a checkout.
    implied = _make_paths_relative(remaining_arguments, checkouts)
    chosen = {*implied, _find_checkout(requested, checkouts)} if requested else implied
    if len(chosen) > 1:
        raise UsageError(f"the call names several checkouts ({', '.join(sorted(chosen))}); ask about one at a time")
    if chosen:
        answering = chosen.pop()
        return Route(answering, name, remaining_arguments, "" if requested else f"From the checkout {answering}.")
    remark = f'From {root}. In another git worktree, add the argument {CHECKOUT}="ITS PATH".'
    return Route(root, name, remaining_arguments, remark)


def sibling_checkouts(root: str) -> list[str]:
    """Return the repository's other checkouts, except a bare repository and paths that go through a symbolic link."""
    if not (others := other_checkouts(root)):
        return []
    bare = common_folder(checkout_top(root) or root)
    return [folder for folder in others if folder != bare and os.path.realpath(folder) == folder]


def _find_checkout(requested: object, checkouts: list[str]) -> str:
    """Return the checkout that `requested` refers to: by its top folder's name, or by the path of any folder in it."""
    by_top = {checkout_top(folder) or folder: folder for folder in checkouts}
    if isinstance(requested, str) and _could_be_path(requested):
        same_name = [folder for top, folder in by_top.items() if os.path.basename(top) == requested]
        if len(same_name) == 1:
            return same_name[0]
        path = os.path.realpath(os.path.join(checkouts[0], os.path.expanduser(requested)))
        if not same_name and os.path.isdir(path) and (top := checkout_top(path) or path) in by_top:
            return by_top[top]
    known = ", ".join(checkouts[:_MAX_LISTED_CHECKOUTS])
    raise UsageError(f"{requested!r:.200} does not name one checkout of this repository, which has {known}")


def _make_paths_relative(arguments: dict[str, Any], checkouts: list[str]) -> set[str]:
    """Find the path arguments that point into one particular checkout, and make them relative to that checkout.

    `arguments` is changed in place. Return the checkouts that those paths pointed into.
    """
    implied = set()

    def relative(value: object) -> object:
        if not isinstance(value, str) or not _could_be_path(value) or not os.path.dirname(value):
            return value
        path = os.path.realpath(os.path.join(checkouts[0], value))
        checkout = _innermost_checkout(path, checkouts)
        # A relative path inside the server's own checkout could belong to any checkout, so it implies none.
        if checkout is None or (checkout == checkouts[0] and not os.path.isabs(value)):
            return value
        implied.add(checkout)
        return os.path.relpath(path, checkout)

    for name in arguments.keys() & _CODE_ARGUMENTS:
        value = arguments[name]
        arguments[name] = [relative(item) for item in value] if isinstance(value, list) else relative(value)
    return implied


def _innermost_checkout(path: str, folders: Iterable[str]) -> str | None:
    containing = [folder for folder in folders if os.path.join(path, "").startswith(os.path.join(folder, ""))]
    return max(containing, key=len, default=None)


def _could_be_path(text: str) -> bool:
    return len(text) <= _MAX_PATH_CHARS and text.isprintable()
