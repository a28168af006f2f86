"""Reads `Cargo.toml`, and describes the layout of Rust projects."""

from __future__ import annotations

import tomllib

from graphmind.languages.layout import ManifestType, ProjectLayout
from graphmind.languages.manifest import ManifestSummary
from graphmind.languages.manifest_formats import string_list, table_at


def _summarize_cargo(manifest: ManifestSummary, text: str) -> None:
    data = tomllib.loads(text)
    for package in (table_at(data, "package"), table_at(data, "workspace", "package")):
        manifest.set_package_info(package.get("name"), package.get("version"), package.get("description"))
    for section in (data, table_at(data, "workspace"), *table_at(data, "target").values()):
        manifest.add_dependencies(table_at(section, "dependencies"))
        manifest.add_dependencies(
            {**table_at(section, "dev-dependencies"), **table_at(section, "build-dependencies")}, "dev"
        )
    manifest.members = string_list(table_at(data, "workspace").get("members"))
    options = ["--workspace"] if manifest.members else []
    manifest.add_command("test", "cargo", "test", *options)
    manifest.add_command("build", "cargo", "build", *options)
    for binary in data.get("bin", ()):
        manifest.add_entry_point(table_at(binary).get("name"), table_at(binary).get("path"))
    for path in (*string_list(table_at(data, "lib").get("path")), "src/main.rs", "src/lib.rs"):
        if manifest.find_file(path):
            manifest.add_entry_point("", path)


LAYOUT = ProjectLayout(
    order=3,
    manifests=(ManifestType(r"Cargo\.toml", "cargo", "rust", _summarize_cargo),),
    root_markers=r"Cargo\.toml",
    build_scripts=r"^build\.rs$",
    package_docs=r".*/(?:mod|lib)\.rs",
    manifest_tags="cargo:toml",
    package_stems=("mod", "lib"),
)
