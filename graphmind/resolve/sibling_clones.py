"""Finds a package in another repository that is cloned beside this one, within the same workspace.

The resolver cannot see `.git`, so it takes the outermost folder with a manifest for the root of a clone.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from graphmind.resolve.project import Project, folder_and_parents, join

# A package inside a folder with one of these names is not meant for other repositories.
_NOT_PUBLISHED = frozenset({"test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "examples", "vendor"})


def clone_root(project: Project, folder: str, *manifests: str) -> str | None:
    """Return the outermost folder, at or above this one, that has one of the manifests."""

    def find() -> str | None:
        for parent in reversed(folder_and_parents(folder)):
            if any(project.is_file(join(parent, name)) for name in manifests):
                return parent
        return None

    return project.memo.memoize(("clone", folder, manifests), find, None)


def paths_in_clone(clone: str | None, paths: Sequence[str]) -> Sequence[str]:
    """Return the paths that lie in a clone. `paths` must be sorted. The range ends at `0`, the character after `/`."""
    return paths[bisect_left(paths, f"{clone}/") : bisect_left(paths, f"{clone}0")] if clone else ()


def find_in_sibling_clone(project: Project, folder: str, candidates: Sequence[str], manifest: str) -> str | None:
    """Return the candidate folder that holds a package in another clone. All candidates declare the same package name.

    Test, example and vendored folders are ignored. Return None unless exactly one candidate is left and it lies outside
    the clone of `folder`.
    """
    offered = [candidate for candidate in candidates if _NOT_PUBLISHED.isdisjoint(candidate.split("/"))]
    if len(offered) != 1 or clone_root(project, offered[0], manifest) == clone_root(project, folder, manifest):
        return None
    return offered[0]
