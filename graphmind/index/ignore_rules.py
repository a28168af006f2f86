"""Works out which ignore files apply in a folder, and which of them wins.

The order of precedence is ripgrep's: `.graphmindignore` and `.rgignore`, then `.ignore`, then git's files. Within each
kind, the nearest file wins. Git's files apply only inside their own repository, and not in a repository nested in it.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from graphmind.index.git_excludes import excludes_of, is_repository, read_file_or_empty
from graphmind.index.ignore_patterns import IgnoreFile, parse_ignore_file
from graphmind.index.stamps import StampedFiles

IGNORE_FILES = (".gitignore", ".ignore", ".rgignore", ".graphmindignore")

# A folder that holds none of these names adds no rules.
_RULE_NAMES = frozenset({".git", *IGNORE_FILES})

# A layer pairs an ignore file with the folder that its patterns are relative to. Earlier layers take precedence.
_Layers = tuple[tuple[str, IgnoreFile], ...]


class IgnoreRules(NamedTuple):
    """Holds the rules that apply in one folder.

    The methods take a folder as its real path, which uses `/` as its separator and ends with `/`.
    """

    # These ignore and configuration files are tracked separately, because the file watcher would miss their changes.
    sources: StampedFiles
    reads_gitignore_outside_git: bool
    tool_files: _Layers = ()  # These are `.graphmindignore` and `.rgignore`.
    dot_ignore_files: _Layers = ()
    git_files: _Layers = ()
    files_outside_git: _Layers = ()  # These are the `.gitignore` files that are not in any repository.
    in_repository: bool = False
    ignore_case: bool = False

    def match_entries(self, folder: str, entries: Mapping[str, bool]) -> dict[str, bool]:
        """Map each entry that a rule matches to whether it is ignored. `entries` says which entries are folders."""
        ignored: dict[str, bool] = {}
        layers = self.tool_files + self.dot_ignore_files + self.git_files + self.files_outside_git
        for base, ignore_file in reversed(layers):
            ignored |= ignore_file.match_entries(folder[len(base) :], entries)
        return ignored

    def with_parents(self, folder: str) -> IgnoreRules:
        """Return these rules plus the rules of every folder above `folder`."""
        rules = self
        for parent in reversed(Path(folder).parents):
            prefix = parent.as_posix().rstrip("/") + "/"
            self.sources.add(*(prefix + name for name in _RULE_NAMES))
            rules = rules.with_folder(prefix, [name for name in _RULE_NAMES if os.path.lexists(prefix + name)])
        return rules

    def with_folder(self, folder: str, names: Collection[str]) -> IgnoreRules:
        """Return these rules plus the rules of `folder`. `names` lists the folder's entries."""
        if _RULE_NAMES.isdisjoint(names):
            return self
        rules = self
        if ".git" in names and (is_repository(top := os.path.normpath(folder), self.sources) or not self.in_repository):
            files, ignore_case = excludes_of(top, self.sources)
            rules = self._replace(
                git_files=_layers(folder, files, ignore_case), in_repository=True, ignore_case=ignore_case
            )
        paths = {name: [folder + name] if name in names else [] for name in IGNORE_FILES}
        self.sources.add(*(folder + name for name in IGNORE_FILES if name in names and _is_linked(folder + name)))
        if rules.in_repository:
            rules = rules._replace(git_files=_layers(folder, paths[".gitignore"], rules.ignore_case) + rules.git_files)
        elif rules.reads_gitignore_outside_git:
            rules = rules._replace(files_outside_git=_layers(folder, paths[".gitignore"]) + rules.files_outside_git)
        tool_files = _layers(folder, paths[".graphmindignore"] + paths[".rgignore"], ripgrep=True)
        dot_ignore_files = _layers(folder, paths[".ignore"], ripgrep=True)
        return rules._replace(
            tool_files=tool_files + rules.tool_files, dot_ignore_files=dot_ignore_files + rules.dot_ignore_files
        )


def _layers(folder: str, paths: list[str], ignore_case: bool = False, *, ripgrep: bool = False) -> _Layers:
    parsed = (parse_ignore_file(read_file_or_empty(path), ignore_case=ignore_case, ripgrep=ripgrep) for path in paths)
    return tuple((folder, ignore_file) for ignore_file in parsed if ignore_file)


def _is_linked(path: str) -> bool:
    """Say whether the file can be changed under another name, as a symbolic or hard link can."""
    try:
        return os.path.islink(path) or os.stat(path).st_nlink > 1
    except OSError:
        return False
