"""Globs and file types, with the meanings that ripgrep gives them."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from functools import cache

from graphmind.base.errors import UsageError
from graphmind.syntax.grammars import languages

# Matching a glob backtracks, once for each wildcard.
MAX_WILDCARDS = 12

# Types that are not one of the languages, or that take in more than it does.
_TYPES = {
    "c": "c h cats",
    "cpp": "cpp cc cxx c++ hpp hh hxx h inl",
    "config": "cfg conf config ini",
    "css": "css scss",
    "csv": "csv",
    "html": "html htm ejs",
    "javascript": "js jsx mjs cjs vue",
    "json": "json jsonl jsonc sarif",
    "less": "less",
    "log": "log",
    "markdown": "md markdown mdx mkd mkdn mdown",
    "po": "po",
    "rst": "rst",
    "sass": "sass scss",
    "svg": "svg",
    "tex": "tex ltx cls sty bib",
    "toml": "toml",
    "txt": "txt",
    "typescript": "ts tsx mts cts",
    "xml": "xml xsd xsl xslt dtd",
    "yaml": "yaml yml",
}
_ALIASES = {"js": "javascript", "ts": "typescript", "md": "markdown", "c++": "cpp", "c#": "csharp", "yml": "yaml"}

PathTest = Callable[[str], bool]


def glob_test(pattern: str, *, anchored: bool = False) -> PathTest:
    """Whether a path matches; a folder's must end with a slash. Unless anchored, a bare name matches at any depth."""
    from wcmatch import glob

    if pattern.replace("**", "*").count("*") > MAX_WILDCARDS:
        raise UsageError(f"the glob {pattern[:80]} has more than {MAX_WILDCARDS} wildcards")
    if any(pattern.count(opening) > pattern.count(closing) + pattern.count("\\") for opening, closing in ("[]", "{}")):
        raise UsageError(f"bad glob {pattern[:80]}: a bracket is never closed")
    anchored = anchored or "/" in pattern.rstrip("/")
    body = pattern.removeprefix("./").lstrip("/") if anchored else f"**/{pattern}"
    try:
        return glob.compile(body, flags=glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX).match
    except Exception as error:
        raise UsageError(f"bad glob {pattern[:80]}: {error}") from None


def folders_above(path: str) -> list[str]:
    return [path[: at + 1] for at, character in enumerate(path) if character == "/" and at]


def filter_for(globs: Sequence[str], types: Sequence[str], not_types: Sequence[str]) -> PathTest | None:
    """The last glob that matches decides, `!` excludes, and an excluded folder is not entered."""
    if not (globs or types or not_types):
        return None
    # A folder that is named outright stands for all that it holds.
    globs = [it for each in globs for it in (each, *[f"**/{each.strip('/')}/**"] * (not set(each) & set("!*?[{.")))]
    rules = [(not each.startswith("!"), glob_test(each.removeprefix("!"))) for each in reversed(globs)]
    otherwise = not any(include for include, _ in rules)
    wanted, unwanted = _endings(types), _endings(not_types)

    @cache
    def verdict(path: str, otherwise: bool) -> bool:
        return next((include for include, matches in rules if matches(path)), otherwise)

    def admits(path: str) -> bool:
        name = posixpath.basename(path)
        keys = (name, posixpath.splitext(name)[1].lower())
        if (wanted and wanted.isdisjoint(keys)) or not unwanted.isdisjoint(keys):
            return False
        return all(verdict(folder, True) for folder in folders_above(path)) and verdict(path, otherwise)

    return admits


def _endings(types: Sequence[str]) -> set[str]:
    """The extensions and file names of some types. A type may be named by its language or by an extension."""
    known = {name: {*it.extensions, *it.filenames} for name, it in languages().items()}
    known |= {name: {f".{each}" for each in extensions.split()} for name, extensions in _TYPES.items()}
    endings = set()
    for written in (each.strip() for listed in types for each in listed.split(",")):
        name = written.lower().lstrip(".")
        found = known.get(_ALIASES.get(name, name)) or next((it for it in known.values() if f".{name}" in it), None)
        if found is None:
            raise UsageError(
                f"no file type is named {written[:80]!r}; use a glob, or one of {', '.join(sorted(known))}"
            )
        endings |= found
    return endings
