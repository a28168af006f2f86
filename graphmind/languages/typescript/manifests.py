"""Reads `package.json`, `pnpm-workspace.yaml` and `deno.json`, and describes a JavaScript project's layout.

TypeScript projects have the same layout. `languages/layout.py` explains each field of `LAYOUT`.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence

from graphmind.base import jsonc
from graphmind.languages.layout import ManifestType, ProjectLayout
from graphmind.languages.manifest import ManifestSummary
from graphmind.languages.manifest_formats import parse_yaml, string_list, table_at, value_at
from graphmind.store.schema import File

_LANGUAGES = "javascript typescript tsx vue svelte"
_MANAGER_BY_FILE = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
# The package manager runs these scripts by itself.
_LIFECYCLE_SCRIPT = re.compile(
    r"(?:pre|post)(?:pare|pack|publish\w*|install|version|build|test|start|-.*-(?:cmd|dump))|install"
)


def _summarize_package_json(manifest: ManifestSummary, text: str) -> None:
    # npm refuses comments and trailing commas, so the file is parsed strictly and is reported as malformed if it has
    # any.
    data = table_at(json.loads(text))
    manifest.set_package_info(data.get("name"), data.get("version"), data.get("description"))
    manifest.add_dependencies(data.get("dependencies"))
    manifest.add_dependencies(data.get("peerDependencies"))
    manifest.add_dependencies(data.get("optionalDependencies"), "optional")
    manifest.add_dependencies(data.get("devDependencies"), "dev")
    manifest.members = string_list(table_at(data, "workspaces").get("packages", data.get("workspaces")))

    manager = _package_manager(manifest, str(data.get("packageManager")).partition("@")[0])
    # `npm init` writes a test script that only fails.
    scripts = (name for name, script in table_at(data, "scripts").items() if "no test specified" not in str(script))
    manifest.add_scripts(f"{manager} run", (name for name in scripts if not _LIFECYCLE_SCRIPT.fullmatch(name)))
    if manifest.dependencies or manifest.members:
        manifest.add_command("install", manager, "install")

    for name, target in (table_at(data, "bin") or {manifest.name: data.get("bin")}).items():
        manifest.add_entry_point(name, target)
    for key in ("source", "main", "module"):
        for main in string_list(data.get(key)):
            # Only an indexed file is listed. That usually leaves out build output, such as `dist/index.js`.
            if manifest.find_file(main):
                manifest.add_entry_point("", main)


def _package_manager(manifest: ManifestSummary, declared: str) -> str:
    """Returns the declared package manager, or else the one that the nearest lock file belongs to."""
    if declared in ("npm", *_MANAGER_BY_FILE.values()):
        return declared
    for levels_up in range(manifest.path.count("/") + 1):
        for name, manager in _MANAGER_BY_FILE.items():
            if manifest.find_file("../" * levels_up + name):
                return manager
    return "npm"


def _summarize_pnpm_workspace(manifest: ManifestSummary, text: str) -> None:
    manifest.members = string_list(value_at(parse_yaml(text), "packages"))


def _summarize_deno(manifest: ManifestSummary, text: str) -> None:
    data = table_at(jsonc.loads(text))
    manifest.set_package_info(data.get("name"), data.get("version"))
    manifest.add_dependencies(dict.fromkeys(name.rstrip("/") for name in table_at(data, "imports")))
    manifest.add_scripts("deno task", table_at(data, "tasks"))


def _find_build_output(files: Sequence[File]) -> list[str]:
    """Returns the folders beside a `src/` in which every JavaScript file has a source map."""
    paths = {file.path for file in files}
    sources = (file.path for file in files if file.family == "typescript" and "/src/" in f"/{file.path}")
    packages = {path[: path.rfind("src/")] for path in sources}
    has_source_map: dict[str, list[bool]] = defaultdict(list)
    for path in paths:
        if path.endswith((".js", ".cjs", ".mjs")):
            folder = _folder_in_package(path, packages)
            if folder and posixpath.basename(folder) != "src":
                has_source_map[folder].append(f"{path}.map" in paths)
    return [f"{folder}/" for folder, per_file in has_source_map.items() if all(per_file)]


def _folder_in_package(path: str, packages: set[str]) -> str:
    """Returns the folder that holds a path and lies directly in a package, or "" if there is no such folder.

    For `app/dist/lib/cart.js` and the package `app/`, the result is `app/dist`.
    """
    folder = posixpath.dirname(path)
    while folder and folder[: folder.rfind("/") + 1] not in packages:
        folder = posixpath.dirname(folder)
    return folder


LAYOUT = ProjectLayout(
    order=2,
    manifests=(
        ManifestType(r"package\.json", "npm", _LANGUAGES, _summarize_package_json),
        ManifestType(r"pnpm-workspace\.yaml", "npm", _LANGUAGES, _summarize_pnpm_workspace),
        ManifestType(r"deno\.jsonc?", "deno", _LANGUAGES, _summarize_deno),
    ),
    root_markers=r"package\.json",
    entry_extensions="[cm]?[jt]sx?",
    tool_files=r"[jt]sconfig.*\.json|(?:biome|turbo|nx)\.json|(?:grunt|gulp)file\.\w+",
    test_support=r"\.test-d\.tsx?$",
    build_scripts=r"\.d\.[cm]?ts$|\.config\.[cm]?[jt]s$|^(?:grunt|gulp)file\.\w+$",
    declaration_files=r"\.d\.[cm]?ts$",
    package_docs=r".*/index\.[jt]sx?",
    doc_directives="eslint",
    manifest_tags="package:json",
    anonymous_exports=("module.exports",),
    package_stems=("index",),
    language_aliases={"tsx": "typescript"},
    find_build_output=_find_build_output,
)
