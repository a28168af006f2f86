"""Turns `--glob` and `--type` arguments into a function that tests paths. They mean what they mean in ripgrep."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from functools import cache

from graphmind.base.errors import UsageError
from graphmind.syntax.grammars import languages

# A glob may have this many wildcards. Each wildcard multiplies the backtracking that a match can need.
MAX_WILDCARDS = 12

# These are ripgrep's file types that graphmind does not parse, or for which ripgrep knows more extensions.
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
    """Return a function that says whether a path matches a glob. A folder's path must end with a slash.

    Unless `anchored` is set, a glob without a folder, such as `*.py`, matches at any depth.
    """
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
    """Return each folder above a path, with a final slash. `a/b/c.py` gives `a/` and `a/b/`."""
    return [path[: position + 1] for position, character in enumerate(path) if character == "/" and position]


def make_path_filter(globs: Sequence[str], types: Sequence[str], not_types: Sequence[str]) -> PathTest | None:
    """Return a test of paths, or None if there is nothing to filter.

    The last glob that matches decides. A glob that starts with `!` excludes, and an excluded folder is not entered.
    """
    if not (globs or types or not_types):
        return None
    expanded = []
    for glob in globs:
        expanded.append(glob)
        if set(glob).isdisjoint("!*?[{."):
            # A plain name may be a folder, which stands for everything in it.
            expanded.append(f"**/{glob.strip('/')}/**")
    rules = [(not glob.startswith("!"), glob_test(glob.removeprefix("!"))) for glob in reversed(expanded)]
    default = not any(include for include, _ in rules)
    wanted, unwanted = _extensions_and_names(types), _extensions_and_names(not_types)

    @cache
    def is_included(path: str, default: bool) -> bool:
        return next((include for include, matches in rules if matches(path)), default)

    def admits(path: str) -> bool:
        name = posixpath.basename(path)
        name_and_extension = (name, posixpath.splitext(name)[1].lower())
        if (wanted and wanted.isdisjoint(name_and_extension)) or not unwanted.isdisjoint(name_and_extension):
            return False
        return all(is_included(folder, True) for folder in folders_above(path)) and is_included(path, default)

    return admits


def _extensions_and_names(types: Sequence[str]) -> set[str]:
    """Return the extensions and file names of the given types. A type is named by its language or an extension."""
    known = {name: {*language.extensions, *language.filenames} for name, language in languages().items()}
    known |= {name: {f".{extension}" for extension in extensions.split()} for name, extensions in _TYPES.items()}
    selected = set()
    for type_name in (type_.strip() for listed in types for type_ in listed.split(",")):
        name = type_name.lower().lstrip(".")
        with_that_extension = (patterns for patterns in known.values() if f".{name}" in patterns)
        matching = known.get(_ALIASES.get(name, name)) or next(with_that_extension, None)
        if matching is None:
            raise UsageError(
                f"no file type is named {type_name[:80]!r}; use a glob, or one of {', '.join(sorted(known))}"
            )
        selected |= matching
    return selected
