"""Reads MSBuild project files, such as `App.csproj`, and describes the layout of .NET projects."""

from __future__ import annotations

import posixpath
from typing import Any

from graphmind.languages.layout import ManifestType, ProjectLayout
from graphmind.languages.manifest import ManifestSummary, escape_leading_dash
from graphmind.languages.manifest_formats import parse_xml


def parse_project(text: str) -> dict[str, Any]:
    """Parses a project file into a table of its properties, package references and global `using` namespaces."""
    project = parse_xml(text)
    references = [
        {key: item.get(key, item.findtext("{*}" + key, "")) for key in ("Include", "Version", "PrivateAssets")}
        for item in project.iterfind(".//{*}PackageReference")
    ]
    # Only plain `Using` items are read. An item with other attributes or with children is an alias, a static import or
    # a conditional import.
    usings = [item for item in project.iterfind(".//{*}Using") if item.keys() == ["Include"] and len(item) == 0]
    return {
        "Sdk": project.get("Sdk"),
        "Version": project.findtext(".//{*}Version"),
        "Description": project.findtext(".//{*}Description"),
        "PackageReference": references,
        "Using": [item.get("Include") for item in usings],
    }


def _summarize_project(manifest: ManifestSummary, text: str) -> None:
    project, name = parse_project(text), posixpath.basename(manifest.path)
    manifest.set_package_info(name.rpartition(".")[0], project["Version"], project["Description"])
    for reference in project["PackageReference"]:
        is_private = reference["PrivateAssets"].lower() == "all"
        manifest.add_dependency(reference["Include"], reference["Version"], "dev" if is_private else "runtime")
    if "Microsoft.NET.Test.Sdk" in manifest.dependencies:
        manifest.add_command("test", "dotnet", "test", escape_leading_dash(name))
    # Only an SDK-style project is sure to build with `dotnet`.
    builder = ["dotnet", "build"] if project["Sdk"] else ["msbuild"]
    manifest.add_command("build", *builder, escape_leading_dash(name))


LAYOUT = ProjectLayout(
    order=6,
    # Each test project has its own folder, such as `test/App.Tests/`.
    manifests=(ManifestType(r"[^/]+\.(?:cs|fs|vb)proj", "dotnet", "csharp fsharp", _summarize_project, test_depth=2),),
    parsers={".csproj": parse_project},
    root_markers=r".+\.(?:sln|csproj)",
    entry_paths=r"(?:.*/)?Program\.cs",
    tool_files=r"directory\.\w+\.props|global\.json",
)
