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
    ecosystem: str  # This names the package manager or build tool, such as `maven`.
    languages: str  # These are the languages that the tool builds, separated by spaces. Empty means any language.
    summarize: Callable[[ManifestSummary, str], None]  # This fills in a summary from the file's text.
    # If true, one build has many such files, as with Makefiles. Those in deeper folders are then not listed.
    is_recursive: bool = False
    # If true, the file is a script such as `test.sh`. Only scripts near the top folder are listed, after the manifests.
    is_script: bool = False
    # A manifest in a test folder is ignored as a fixture if it lies more than this many folders below the top folder.
    test_depth: int = 1


class ProjectLayout(NamedTuple):
    """Describes the roles of the files in one language's projects. Every `str` field is a regular expression."""

    # List the most informative type first. Manifests in the same folder are shown in this order.
    manifests: Sequence[ManifestType]
    # If two languages have the same amount of code, the language with the lower `order` has its manifests shown first.
    order: int = 50
    # This maps a file's name, or else its extension, to the parser of a format that only this language has.
    parsers: Mapping[str, Parser] = {}

    root_markers: str = ""  # This matches the names of files that mark the root of a project.
    entry_paths: str = ""  # This matches the paths of files that start a program by convention.
    entry_extensions: str = ""  # A file such as `main` or `app` starts a program if its extension matches this.
    settings_files: str = ""  # This matches the names of files that configure the product, in any letter case.
    tool_files: str = ""  # This matches the names of files that configure development tools, in any letter case.
    source_folders: str = ""  # Below a folder whose name matches this, even `example/` or `docs/` is product code.
    test_support: str = ""  # This matches the ends of paths of test helpers that lie beside the product's code.
    build_scripts: str = ""  # This matches the ends of paths of build scripts, which are not product code.
    declaration_files: str = ""  # This matches the ends of paths of files that only declare types, such as `.d.ts`.
    package_docs: str = ""  # This matches `<folder's name>/<file's name>` for the file that documents a package.
    doc_directives: str = ""  # This matches the starts of comments that are meant for a tool.
    # Searching the memory for a tag that matches this pattern, such as `go:mod`, returns a summary of the manifest.
    manifest_tags: str = ""

    package_stems: Sequence[str] = ()  # A file with such a stem, such as `package-info`, represents its folder.
    non_code_languages: Sequence[str] = ()  # Files in these languages are parsed, but do not count as code.
    prose_languages: Sequence[str] = ()  # These are document languages, in which headings count as definitions.
    language_aliases: Mapping[str, str] = {}  # This maps a language to a second name for its `lang:` tag.

    # A signature that starts with one of these prefixes, such as `module.exports`, need not contain a name.
    anonymous_exports: Sequence[str] = ()
    # This returns the folders, each ending in `/`, that hold code compiled from the project's own source.
    find_build_output: Callable[[Sequence[File]], list[str]] | None = None
