"""Finds a package that another repository provides, in a workspace that holds several cloned repositories.

The resolver cannot see `.git`, so it treats the outermost folder with a manifest as the root of a clone.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from graphmind.resolve.project import Project, folder_and_parents, join

# A package inside a folder with one of these names is not meant for other repositories.
_PRIVATE_FOLDERS = frozenset(
    {"test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "examples", "vendor"}
)


def clone_root(project: Project, folder: str, *manifests: str) -> str | None:
    """Return the outermost folder, at or above `folder`, that has one of the manifests."""

    def find() -> str | None:
        for parent in reversed(folder_and_parents(folder)):
            if any(project.is_file(join(parent, name)) for name in manifests):
                return parent
        return None

    return project.memo.memoize(("clone", folder, manifests), find, None)


def paths_in_clone(clone: str | None, paths: Sequence[str]) -> Sequence[str]:
    """Return the paths that lie inside the folder `clone`. `paths` must be sorted."""
    # `0` is the character after `/`, so `clone0` sorts just after every path that starts with `clone/`.
    return paths[bisect_left(paths, f"{clone}/") : bisect_left(paths, f"{clone}0")] if clone else ()


def find_in_sibling_clone(project: Project, folder: str, candidates: Sequence[str], manifest: str) -> str | None:
    """Return the candidate folder that holds a package in another clone. All candidates declare the same package name.

    Test, example and vendored folders are ignored. Return None unless exactly one candidate is left and it lies outside
    the clone of `folder`.
    """
    eligible = [candidate for candidate in candidates if _PRIVATE_FOLDERS.isdisjoint(candidate.split("/"))]
    if len(eligible) != 1 or clone_root(project, eligible[0], manifest) == clone_root(project, folder, manifest):
        return None
    return eligible[0]
