"""Finds the ignore files that git applies to a whole repository: `info/exclude`, and `core.excludesFile`.

Only git knows where all its configuration files are and which of their includes apply, so this module asks git. The
answer is cached until a configuration file changes. Clones that add no settings of their own share one cached answer.
"""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from graphmind.git.folders import git_folder
from graphmind.git.run import GitError, query
from graphmind.index.stamps import StampedFiles

# Git itself refuses an ignore file that is larger.
_MAX_FILE_BYTES = 100 * 2**20
# The cache is emptied when it reaches this size, which is more repositories than a workspace holds.
_MAX_CACHED_CONFIGURATIONS = 4096

_INCLUDE_KEY = re.compile(r"include(?:if\..*)?\.path")
_SETTING_LINE = re.compile(rb'^[ \t]*(excludesfile|ignorecase)[ \t]*(?:=[ \t]*"?([^"#;\r\n]*))?', re.I | re.M)
# A repository whose configuration matches this cannot share a cached answer with other repositories.
_NOT_SHAREABLE = re.compile(rb"\[include|excludesfile|worktreeconfig", re.I)
_RELEVANT_SETTING = re.compile(rb"\[include|excludesfile|ignorecase", re.I)
_GIT_PREFIX = "%(prefix)/"  # This stands for the folder that git is installed in.
_FALSE = ("", "0", "false", "no", "off")


class Excludes(NamedTuple):
    files: list[str]  # These are in order of precedence, the highest first.
    ignore_case: bool


class _Configuration(NamedTuple):
    values: dict[str, str]
    watched_files: StampedFiles
    is_conditional: bool  # An `includeIf` may make these values differ with the repository or the branch.


_cache: dict[object, _Configuration] = {}


def is_repository(repository_root: str, watched_files: StampedFiles) -> bool:
    """Say whether git treats a folder with a `.git` as a repository. A copied submodule or worktree may not be one."""
    head = os.path.join(git_folder(repository_root), "HEAD")
    if not (has_head := os.path.lexists(head)):
        watched_files.add(head)
    return has_head


def excludes_of(repository_root: str, watched_files: StampedFiles) -> Excludes:
    """Return a repository's ignore files, and add every file that could change the answer to `sources`."""
    git_dir = git_folder(repository_root)
    common_dir = os.path.join(
        git_dir, os.fsdecode(read_file_or_empty(os.path.join(git_dir, "commondir")).rstrip(b"\r\n"))
    )
    configuration = _configuration(repository_root, git_dir, common_dir, watched_files)
    watched_files.include(configuration.watched_files)
    files = [os.path.join(common_dir, "info", "exclude")]
    if excludes_file := configuration.values.get("core.excludesfile", _in_user_folder("ignore")):
        files.append(os.path.join(repository_root, os.path.expanduser(excludes_file)))
    watched_files.add(*files)
    return Excludes(files, configuration.values.get("core.ignorecase", "").lower() not in _FALSE)


def read_file_or_empty(path: str) -> bytes:
    """Return a file's content, or no bytes if it is missing, unreadable or special. Opening a pipe would block."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(min(os.fstat(file.fileno()).st_size, _MAX_FILE_BYTES))
    except OSError:
        pass
    return b""


def _configuration(repository_root: str, git_dir: str, common_dir: str, watched_files: StampedFiles) -> _Configuration:
    local_files = [os.path.join(common_dir, "config")]
    local_text = read_file_or_empty(local_files[0])
    if b"worktreeconfig" in local_text.lower():
        local_files.append(os.path.join(git_dir, "config.worktree"))
    watched_files.add(*local_files)

    environment = tuple(_config_environment())
    own_key = environment, repository_root, git_dir, *map(read_file_or_empty, local_files)
    shared_key = own_key if _NOT_SHAREABLE.search(local_text) else (environment, *_SETTING_LINE.findall(local_text))
    for key in (own_key, shared_key):
        if (cached := _cache.get(key)) and not cached.watched_files.may_have_changed():
            return cached
    try:
        configuration = _ask_git(repository_root, git_dir)
    except GitError:
        configuration = None
    if configuration is None:
        return _read_without_git(local_files)
    if len(_cache) >= _MAX_CACHED_CONFIGURATIONS:
        _cache.clear()
    _cache[own_key if configuration.is_conditional else shared_key] = configuration
    return configuration


def _ask_git(repository_root: str, git_dir: str) -> _Configuration | None:
    """Read the configuration with `git config`, or return None if that lists nothing."""
    values, watched_files, is_conditional = {}, StampedFiles(), False
    watched_files.add(*_outer_config_files())
    fields = query(Path(repository_root), "config", "-z", "--show-origin", "--list").split("\0")
    if len(fields) < 2:
        return None
    for origin, entry in zip(fields[::2], fields[1::2], strict=False):
        key, has_value, value = entry.partition("\n")
        origin_file = os.path.join(repository_root, origin.removeprefix("file:"))
        if origin.startswith("file:"):
            watched_files.add(origin_file)
        if _INCLUDE_KEY.fullmatch(key):
            # A missing or empty included file never appears in git's output, so watch the path that the include gives.
            watched_files.add(included := os.path.join(os.path.dirname(origin_file), os.path.expanduser(value)))
            may_matter = (
                value.startswith(_GIT_PREFIX) or _RELEVANT_SETTING.search(read_file_or_empty(included)) is not None
            )
            is_conditional |= may_matter and key != "include.path"
        elif key in ("core.excludesfile", "core.ignorecase"):
            values[key] = value if has_value else "true"
    if values.get("core.excludesfile", "").startswith(_GIT_PREFIX):
        values["core.excludesfile"] = query(
            Path(repository_root), "config", "--type=path", "--get", "core.excludesfile"
        )
    if is_conditional:
        # An `includeIf` may depend on the branch, and these files say which branch is checked out.
        watched_files.add(os.path.join(git_dir, "HEAD"), os.path.join(git_dir, "reftable", "tables.list"))
    return _Configuration(values, watched_files, is_conditional)


def _read_without_git(local_files: list[str]) -> _Configuration:
    """Read the settings directly, ignoring includes. This is used if git is missing or refuses the repository."""
    values, watched_files = {}, StampedFiles()
    for path in (*_outer_config_files(), *local_files):
        watched_files.add(path)
        for name, value in _SETTING_LINE.findall(read_file_or_empty(path)):
            values[f"core.{name.decode().lower()}"] = os.fsdecode(value.strip())
    return _Configuration(values, watched_files, False)


def _config_environment() -> list[tuple[str, str]]:
    names = (name for name in os.environ if name.startswith("GIT_CONFIG") or name in ("HOME", "XDG_CONFIG_HOME"))
    return [(name, os.environ[name]) for name in names]


def _outer_config_files() -> list[str]:
    """Return the system's and the user's configuration files, even missing ones. Later files take precedence."""
    program_prefix = os.path.dirname(os.path.dirname(shutil.which("git") or "/bin/git"))
    defaults = {
        "GIT_CONFIG_SYSTEM": ["/etc/gitconfig", os.path.join(program_prefix, "etc", "gitconfig")],
        "GIT_CONFIG_GLOBAL": [_in_user_folder("config"), os.path.expanduser("~/.gitconfig")],
    }
    return [path for name, paths in defaults.items() for path in ([os.environ[name]] if name in os.environ else paths)]


def _in_user_folder(name: str) -> str:
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git", name)
