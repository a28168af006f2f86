"""Defines how a language describes the files of its projects: manifests, entry points, settings and build output.

Each `languages/<language>/manifests.py` exports one `ProjectLayout`, as `LAYOUT`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from graphmind.languages.manifest import ManifestSummary
    from graphmind.languages.manifest_formats import Parser
    from graphmind.store.schema import File


class ManifestType(NamedTuple):
    """Describes one kind of manifest or build file."""

    pattern: str  # This regular expression matches the file's name. It must have no groups.
    ecosystem: str
    languages: str  # This lists the languages that it builds, separated by spaces, or is empty if it builds any.
    summarize: Callable[[ManifestSummary, str], None]  # This fills in a summary from the file's text.
    is_recursive: bool = False  # A file of this type in a subfolder is a part of the one above it.
    is_script: bool = False  # A script counts only near the top of the project, and after the manifests.
    test_depth: int = 1  # Among the tests, a file more than this many folders deep is a fixture.


class ProjectLayout(NamedTuple):
    """Says what the files of one language's projects mean. A field of type `str` is a regular expression."""

    # Where two manifests lie side by side, the one that is listed first is the more informative.
    manifests: Sequence[ManifestType]
    # If two languages have the same amount of code, the manifests of the one with the lower number are shown first.
    order: int = 50
    # This maps a file's name, or else its extension, to the parser of a format that only this language has.
    parsers: Mapping[str, Parser] = {}

    root_markers: str = ""  # This matches the names of files that mark the root of a project.
    entry_paths: str = ""  # This matches the paths of files that start a program by convention.
    entry_extensions: str = ""  # A file such as `main` or `app` starts a program if its extension matches this.
    settings_files: str = ""  # This matches the names of files that configure the product, in any letter case.
    tool_files: str = ""  # This matches the names of files that configure development tools, in any letter case.
    source_folders: str = ""  # Below a folder whose name matches this, even `example/` or `docs/` is product code.
    test_support: str = ""  # This matches the ends of paths that lie among the source but only serve tests.
    build_scripts: str = ""  # This matches the ends of paths that are code, but no part of the product.
    declaration_files: str = ""  # This matches the ends of paths that only declare the types of other code.
    package_docs: str = ""  # This matches `<folder's name>/<file's name>` for the file that documents a package.
    doc_directives: str = ""  # This matches the starts of comments that are meant for a tool.
    manifest_tags: str = ""  # `memory search` uses these tags to ask for the note on a manifest.

    package_stems: Sequence[str] = ()  # A file with one of these stems stands for its folder.
    non_code_languages: Sequence[str] = ()  # Files in these languages are parsed, but do not count as code.
    prose_languages: Sequence[str] = ()  # Files in these languages are documents, with headings for definitions.
    language_aliases: Mapping[str, str] = {}  # This maps a language to a second name for its `lang:` tag.

    anonymous_exports: Sequence[str] = ()  # A signature that starts with one of these is complete without a name.
    # This returns the folders, each ending in `/`, that hold code compiled from the project's own source.
    find_build_output: Callable[[Sequence[File]], list[str]] | None = None
