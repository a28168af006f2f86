"""Which ignore files apply in a folder, and which of them wins.

The order is ripgrep's: `.graphmindignore` and `.rgignore`, then `.ignore`, then git's files. Within each kind the
nearest file wins. Git's files stop at the top of a repository, and a repository inside another has only its own.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from graphmind.index.git_excludes import excludes_of, is_repository, read_rules
from graphmind.index.ignore_patterns import IgnoreFile, parse_ignore_file
from graphmind.index.stamps import StampedFiles

IGNORE_FILES = (".gitignore", ".ignore", ".rgignore", ".graphmindignore")

_MARKS = frozenset({".git", *IGNORE_FILES})

# Ignore files, each with the folder that its patterns start from. The one that wins comes first.
_Layers = tuple[tuple[str, IgnoreFile], ...]


class IgnoreRules(NamedTuple):
    """Those in force in one folder. A folder is given as its real path, with `/` between its parts and at its end."""

    sources: StampedFiles  # Gathers the files that rules come from and that a watch on the walked folders would miss.
    reads_loose: bool  # Whether a `.gitignore` counts outside a repository.
    own: _Layers = ()
    general: _Layers = ()
    git: _Layers = ()
    loose: _Layers = ()
    in_repository: bool = False
    ignore_case: bool = False

    def verdicts(self, folder: str, entries: Mapping[str, bool]) -> dict[str, bool]:
        """For each entry that a rule names, whether it is ignored. `entries` says which are folders."""
        verdicts: dict[str, bool] = {}
        for base, ignore_file in reversed(self.own + self.general + self.git + self.loose):
            verdicts |= ignore_file.verdicts(folder[len(base) :], entries)
        return verdicts

    def above(self, folder: str) -> IgnoreRules:
        """With the rules of all the folders that hold this one."""
        rules = self
        for parent in reversed(Path(folder).parents):
            prefix = parent.as_posix().rstrip("/") + "/"
            self.sources.add(*(prefix + name for name in _MARKS))
            rules = rules.inside(prefix, [name for name in _MARKS if os.path.lexists(prefix + name)])
        return rules

    def inside(self, folder: str, names: Collection[str]) -> IgnoreRules:
        """With the rules of a folder that holds these names."""
        if _MARKS.isdisjoint(names):
            return self
        rules = self
        if ".git" in names and (is_repository(top := os.path.normpath(folder), self.sources) or not self.in_repository):
            files, ignore_case = excludes_of(top, self.sources)
            rules = self._replace(git=_layers(folder, files, ignore_case), in_repository=True, ignore_case=ignore_case)
        paths = {name: [folder + name] if name in names else [] for name in IGNORE_FILES}
        self.sources.add(*(folder + name for name in IGNORE_FILES if name in names and _is_linked(folder + name)))
        if rules.in_repository:
            rules = rules._replace(git=_layers(folder, paths[".gitignore"], rules.ignore_case) + rules.git)
        elif rules.reads_loose:
            rules = rules._replace(loose=_layers(folder, paths[".gitignore"]) + rules.loose)
        own = _layers(folder, paths[".graphmindignore"] + paths[".rgignore"], ripgrep=True)
        general = _layers(folder, paths[".ignore"], ripgrep=True)
        return rules._replace(own=own + rules.own, general=general + rules.general)


def _layers(folder: str, paths: list[str], ignore_case: bool = False, *, ripgrep: bool = False) -> _Layers:
    parsed = (parse_ignore_file(read_rules(path), ignore_case=ignore_case, ripgrep=ripgrep) for path in paths)
    return tuple((folder, ignore_file) for ignore_file in parsed if ignore_file)


def _is_linked(path: str) -> bool:
    """Whether the file can be changed under another name."""
    try:
        return os.path.islink(path) or os.stat(path).st_nlink > 1
    except OSError:
        return False
