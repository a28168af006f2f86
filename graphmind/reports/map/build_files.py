"""Readers for build systems and task runners."""

from __future__ import annotations

import re

from graphmind.reports.map.manifest import Manifest, as_argument, purpose_of

_TARGETS = re.compile(r"(?m)^([A-Za-z][\w./ -]{0,200}):(?![:]?=)")


def make(manifest: Manifest, text: str) -> None:
    """A target that is not phony is a file on the way, unless its name says otherwise."""
    text = text.replace("\\\n", " ")
    phony = set(" ".join(re.findall(r"(?m)^\.PHONY[ \t]*:(.*)", text)).split())
    targets = list(dict.fromkeys(" ".join(_TARGETS.findall(text)).split()))
    wanted = [name for name in targets if name in phony or purpose_of(name) != "other"]
    if targets and (targets[0] not in wanted or targets[0] in ("all", "default")) and targets[0] != "help":
        manifest.offer("build", "make")
        wanted = [name for name in wanted if name not in (targets[0], "all")]
    manifest.offer_each("make", wanted)


def just(manifest: Manifest, text: str) -> None:
    manifest.offer_each("just", re.findall(r"(?m)^@?([A-Za-z][\w-]*)(?:[ \t][^:\n]*)?:(?!=)", text))


def rake(manifest: Manifest, text: str) -> None:
    tasks = re.findall(r"""(?m)^task[ (]+[:"']?(\w+)""", text)
    for maker, default in (("TestTask", "test"), ("RSpec::Core::RakeTask", "spec")):
        tasks += [name or default for name in re.findall(rf"(?m)^\S*{maker}\.(?:new|create)(?:[( ]:(\w+))?", text)]
    manifest.offer_each("bundle exec rake" if manifest.beside("Gemfile") else "rake", tasks)


def cmake(manifest: Manifest, text: str) -> None:
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    project = re.search(r'(?i)\bproject[ \t]*\(\s*"?([\w.+-]+)([^()]*)', text)
    if project is None:
        return
    version, description = (re.search(it, project[2]) for it in (r'VERSION\s+"?([\d.]+)', r'DESCRIPTION\s+"(.*?)"'))
    manifest.describe(project[1], version and version[1], description and description[1])
    for name, rest in re.findall(r"(?i)\b(?:find_package|FetchContent_Declare)[ \t]*\(\s*([\w.+-]+)([^()]*)", text):
        manifest.need(name, scope="runtime" if re.search("REQUIRED|GIT_REPOSITORY|URL", rest) else "optional")
    manifest.offer("build", "cmake", "-B", "build", then=("cmake", "--build", "build"))
    if re.search(r"(?i)\b(?:enable_testing[ \t]*\(|include[ \t]*\(\s*CTest)", text):
        manifest.offer("test", "ctest", "--test-dir", "build")


def meson(manifest: Manifest, text: str) -> None:
    if project := re.search(r"(?m)^project\(\s*'(.+?)'", text):
        manifest.describe(project[1])
        for name in re.findall(r"\bdependency\(\s*'(.+?)'", text):
            manifest.need(name)
        manifest.offer("build", "meson", "setup", "build", then=("meson", "compile", "-C", "build"))
        if re.search(r"\btest\(|subdir\('tests?'", text):
            manifest.offer("test", "meson", "test", "-C", "build")


def autoconf(manifest: Manifest, text: str) -> None:
    if about := re.search(r"AC_INIT\(\[?([\w .+-]+)\]?,\s*\[?(\d[\w.-]*)?", text):
        manifest.describe(about[1], about[2])
    if manifest.beside("configure"):
        manifest.offer("build", "./configure", then=("make",))
    else:
        manifest.offer("build", "autoreconf", "-i")
    if "AM_INIT_AUTOMAKE" in text:
        manifest.offer("test", "make", "check")


def bazel(manifest: Manifest, text: str) -> None:
    for name in re.findall(r'(?m)^bazel_dep\(\s*name = "(.+?)"', text):
        manifest.need(name)
    manifest.offer("test", "bazel", "test", "//...")
    manifest.offer("build", "bazel", "build", "//...")


def zig(manifest: Manifest, text: str) -> None:
    manifest.offer("build", "zig", "build")
    manifest.offer_each("zig build", re.findall(r'\.step\("(\w+)"', text))


def script(manifest: Manifest, text: str) -> None:
    """One whose name says that it builds or runs the tests."""
    name = manifest.path.rpartition("/")[2]
    purpose = "test" if "test" in name else "build"
    if name.endswith(".py"):
        manifest.offer(purpose, "python", as_argument(name))
    elif text.startswith("#!"):
        manifest.offer(purpose, f"./{name}")
