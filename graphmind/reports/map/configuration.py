"""Lists a project's configuration files. Only their names are examined, because their contents may hold secrets."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from graphmind.index.roles import SOURCE
from graphmind.languages.manifest import ManifestSummary
from graphmind.languages.registry import layout_pattern
from graphmind.reports.structure import OTHER, Structure
from graphmind.store.graph import Graph

_INFRASTRUCTURE_NAMES = (
    r"(?:docker|container)file(?:\..+)?|(?:docker-)?compose(?:\..+)?\.ya?ml|procfile|jenkinsfile|vagrantfile"
    r"|\.(?:gitlab-ci|travis|appveyor|cirrus)\.yml|azure-pipelines\.yml|(?:serverless|chart|kustomization)\.ya?ml"
    r"|(?:fly|netlify|wrangler)\.toml|vercel\.json|main\.tf"
)
INFRASTRUCTURE = re.compile(rf"(?i)(?:.*/)?(?:{_INFRASTRUCTURE_NAMES})|\.(?:github/workflows|circleci|ci)/.+")
_PRODUCT_SETTINGS = re.compile(
    r"(?i)\.env(?:\..+)?|(?:app|local_|global_)?settings(?:\.\w+)?\.(?:json|toml|ya?ml)|[^.].*\.conf"
    r"|(?:config|application(?:-\w+)?|app)(?:\.\w+)?\.(?:json|toml|ya?ml|ini|properties)|"
    + layout_pattern(lambda layout: layout.settings_files)
)
_TOOL_SETTINGS = re.compile(
    r"(?i)\.[\w-]+rc(?:\.\w+)?|.+\.config\.\w+|.+\.(?:toml|ini|cfg|ya?ml)|\.(?:editorconfig|tool-versions|\w+-version)|"
    + layout_pattern(lambda layout: layout.tool_files)
)
# The index leaves out hidden files, so these folders are listed on disk.
_FOLDERS_WITH_HIDDEN_FILES = ("", ".github/workflows/", ".circleci/", ".ci/")


def find_configuration(graph: Graph, structure: Structure, manifests: list[ManifestSummary]) -> list[str]:
    """Lists the configuration files' paths: first the product's settings, then deployment files, then tool settings."""
    subsystems = (subsystem for subsystem in structure.subsystems if subsystem.role in (SOURCE, OTHER))
    paths = {file.path for subsystem in subsystems for file in subsystem.files} | _hidden_files(graph.root)
    paths -= {manifest.path for manifest in manifests if manifest.declares_package}
    ranked = []
    for path in paths:
        depth, name = path.count("/"), path.rpartition("/")[2]
        if depth <= 3 and _PRODUCT_SETTINGS.fullmatch(name) and not path.startswith(("doc", "example")):
            ranked.append((depth, path))
        elif depth <= 2 and INFRASTRUCTURE.fullmatch(path):
            ranked.append((1 + depth, path))
        elif depth == 0 and _TOOL_SETTINGS.fullmatch(name) and "lock" not in name:
            ranked.append((3 if name.startswith(".") else 2, path))
    return [path for _, path in sorted(ranked)]


def _hidden_files(root: Path) -> set[str]:
    paths = set()
    for folder in _FOLDERS_WITH_HIDDEN_FILES:
        with suppress(OSError):
            if (root / folder).resolve().is_relative_to(root.resolve()):
                names = (entry.name for entry in os.scandir(root / folder) if entry.is_file(follow_symlinks=False))
                paths |= {folder + name for name in names if name.isprintable() and (folder + name).startswith(".")}
    return paths
