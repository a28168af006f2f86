"""Clones that lie side by side. The resolver cannot see `.git`, so a clone ends at its outermost manifest."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from graphmind.resolve.project import Project, folder_and_parents, join

_NOT_PUBLISHED = frozenset({"test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "examples", "vendor"})


def clone_root(project: Project, folder: str, *manifests: str) -> str | None:
    """The outermost folder with one of the manifests, at or above this one."""

    def find() -> str | None:
        above = reversed(folder_and_parents(folder))
        return next((it for it in above if any(project.is_file(join(it, name)) for name in manifests)), None)

    return project.memo.memoize(("clone", folder, manifests), find, None)


def paths_in_clone(clone: str | None, paths: Sequence[str]) -> Sequence[str]:
    """Those of some sorted paths that lie in a clone, found without looking at the others. `0` follows `/`."""
    return paths[bisect_left(paths, f"{clone}/") : bisect_left(paths, f"{clone}0")] if clone else ()


def find_in_sibling_clone(project: Project, folder: str, namesakes: Sequence[str], manifest: str) -> str | None:
    """Of the folders whose manifests declare one name, the one that another clone offers to this folder.

    There is none if several are offered, or if the folder's own clone has the name.
    """
    offered = [it for it in namesakes if _NOT_PUBLISHED.isdisjoint(it.split("/"))]
    if len(offered) != 1 or clone_root(project, offered[0], manifest) == clone_root(project, folder, manifest):
        return None
    return offered[0]
