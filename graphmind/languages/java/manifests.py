"""Reads the build files of Maven, Gradle and sbt, and describes the layout of JVM projects."""

from __future__ import annotations

import re
from typing import Any

from graphmind.languages.layout import ManifestType, ProjectLayout
from graphmind.languages.manifest import DependencyScope, ManifestSummary, first_match, without_comment_lines
from graphmind.languages.manifest_formats import parse_xml

_LANGUAGES = "java kotlin scala groovy"
_HTML_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)\w+;")


def parse_pom(text: str) -> dict[str, Any]:
    """Parses `pom.xml` into a table of the project's identity, dependencies and modules."""
    from html import unescape

    # Unlike an XML parser, Maven accepts HTML's named entities.
    project = parse_xml(_HTML_ENTITY.sub(lambda entity: unescape(entity[0]), text))

    def texts(path: str) -> list[str]:
        return [element.text.strip() for element in project.iterfind(path) if element.text]

    tags = ("groupId", "artifactId", "version", "scope", "optional")
    return {
        **{tag: project.findtext("{*}" + tag) for tag in ("artifactId", "version", "description")},
        "dependencies": [
            {tag: dependency.findtext("{*}" + tag, "").strip() for tag in tags}
            for dependency in project.iterfind("{*}dependencies/{*}dependency")
        ],
        "modules": texts("{*}modules/{*}module"),
        "profile_modules": texts("{*}profiles/{*}profile/{*}modules/{*}module"),
    }


def _summarize_pom(manifest: ManifestSummary, text: str) -> None:
    pom = parse_pom(text)
    manifest.set_package_info(pom["artifactId"], pom["version"], pom["description"])
    for dependency in pom["dependencies"]:
        group, name = dependency["groupId"], dependency["artifactId"]
        # A group such as `${project.groupId}` is a variable that only Maven can expand, so it is left out.
        if group and "$" not in group:
            name = f"{group}:{name}"
        scope: DependencyScope = "optional" if dependency["optional"] == "true" else "runtime"
        manifest.add_dependency(name, dependency["version"], "dev" if dependency["scope"] == "test" else scope)
    manifest.members = pom["modules"]
    tool = "./mvnw" if manifest.find_file("mvnw") else "mvn"
    manifest.add_command("test", tool, "test")
    manifest.add_command("build", tool, "package")


def _summarize_gradle(manifest: ManifestSummary, text: str) -> None:
    text = without_comment_lines(text, "//")
    name = first_match(r"""^rootProject\.name[ \t]*=[ \t]*["'](.+?)["']""", text)
    manifest.set_package_info(name, first_match(r"""^version[ \t=]+["'](.+?)["']""", text))
    keyword_pattern = (
        r"(?m)^[ \t]*(\w*(?:[iI]mplementation|[aA]pi|[cC]ompile(?:Only)?|[rR]untimeOnly))[ \t(]+(?:platform\()?"
    )
    coordinates_pattern = r"""(?:["']([\w.-]+:[\w.-]+)(?::([^"'\n]+))?["']|(libs\.[\w.]+))"""
    for keyword, name, version, alias in re.findall(keyword_pattern + coordinates_pattern, text):
        manifest.add_dependency(name or alias, version, "dev" if "test" in keyword.lower() else "runtime")
    included = " ".join(re.findall(r"(?m)^include\b(\([^)]*|.*)", text))
    manifest.members = re.findall(r"""["']:?([\w:.-]+)["']""", included)
    tool = "./gradlew" if manifest.find_file("gradlew") else "gradle"
    manifest.add_command("test", tool, "test")
    manifest.add_command("build", tool, "build")


def _summarize_sbt(manifest: ManifestSummary, text: str) -> None:
    manifest.set_package_info(
        first_match(r'\bname[ \t]*:=[ \t]*"(.+?)"', text), first_match(r'\bversion[ \t]*:=[ \t]*"(.+?)"', text)
    )
    for group, name, version_and_scope in re.findall(
        r'"([\w.-]+)"[ \t]*%+[ \t]*"([\w.-]+)"[ \t]*%(.*)', without_comment_lines(text, "//")
    ):
        manifest.add_dependency(
            f"{group}:{name}",
            first_match('"(.+?)"', version_and_scope),
            "dev" if "test" in version_and_scope.lower() else "runtime",
        )
    manifest.add_command("test", "sbt", "test")
    manifest.add_command("build", "sbt", "compile")


LAYOUT = ProjectLayout(
    order=5,
    manifests=(
        ManifestType(r"pom\.xml", "maven", _LANGUAGES, _summarize_pom),
        ManifestType(r"(?:settings|build)\.gradle(?:\.kts)?", "gradle", _LANGUAGES, _summarize_gradle),
        ManifestType(r"build\.sbt", "sbt", _LANGUAGES, _summarize_sbt),
    ),
    parsers={"pom.xml": parse_pom},
    root_markers=r"pom\.xml|(?:build|settings)\.gradle(?:\.kts)?",
    tool_files=r"gradle\.properties",
    source_folders="java|kotlin|scala|com|org",
    build_scripts=r"\.gradle(?:\.kts)?$",
    package_docs=r".*/package-info\.java",
    package_stems=("package-info",),
)
