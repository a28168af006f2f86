"""Reads the build files of CMake, Meson and Autoconf, and describes the layout of C and C++ projects."""

from __future__ import annotations

import re

from graphmind.languages.layout import ManifestType, ProjectLayout
from graphmind.languages.manifest import ManifestSummary, first_match

_LANGUAGES = "c cpp objc"


def _summarize_cmake(manifest: ManifestSummary, text: str) -> None:
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    project = re.search(r'(?i)\bproject[ \t]*\(\s*"?([\w.+-]+)([^()]*)', text)
    if project is None:
        return
    version = first_match(r'VERSION\s+"?([\d.]+)', project[2])
    manifest.set_package_info(project[1], version, first_match(r'DESCRIPTION\s+"(.*?)"', project[2]))
    for name, rest in re.findall(r"(?i)\b(?:find_package|FetchContent_Declare)[ \t]*\(\s*([\w.+-]+)([^()]*)", text):
        manifest.add_dependency(name, scope="runtime" if re.search("REQUIRED|GIT_REPOSITORY|URL", rest) else "optional")
    manifest.add_command("build", "cmake", "-B", "build", then=("cmake", "--build", "build"))
    if re.search(r"(?i)\b(?:enable_testing[ \t]*\(|include[ \t]*\(\s*CTest)", text):
        manifest.add_command("test", "ctest", "--test-dir", "build")


def _summarize_meson(manifest: ManifestSummary, text: str) -> None:
    if project := re.search(r"(?m)^project\(\s*'(.+?)'", text):
        manifest.set_package_info(project[1])
        for name in re.findall(r"\bdependency\(\s*'(.+?)'", text):
            manifest.add_dependency(name)
        manifest.add_command("build", "meson", "setup", "build", then=("meson", "compile", "-C", "build"))
        if re.search(r"\btest\(|subdir\('tests?'", text):
            manifest.add_command("test", "meson", "test", "-C", "build")


def _summarize_autoconf(manifest: ManifestSummary, text: str) -> None:
    if package := re.search(r"AC_INIT\(\[?([\w .+-]+)\]?,\s*\[?(\d[\w.-]*)?", text):
        manifest.set_package_info(package[1], package[2])
    if manifest.find_file("configure"):
        manifest.add_command("build", "./configure", then=("make",))
    else:
        manifest.add_command("build", "autoreconf", "-i")
    if "AM_INIT_AUTOMAKE" in text:
        manifest.add_command("test", "make", "check")


LAYOUT = ProjectLayout(
    order=9,
    manifests=(
        ManifestType(r"CMakeLists\.txt", "cmake", _LANGUAGES, _summarize_cmake, is_recursive=True),
        ManifestType(r"meson\.build", "meson", _LANGUAGES, _summarize_meson, is_recursive=True),
        ManifestType(r"configure\.ac", "autoconf", _LANGUAGES, _summarize_autoconf),
    ),
    root_markers=r"CMakeLists\.txt|meson\.build|configure\.ac",
    tool_files=r"\.clang-(?:format|tidy)",
)
