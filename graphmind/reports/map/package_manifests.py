"""Readers for the manifests of other package managers. Those that are programs are searched for their usual lines."""

from __future__ import annotations

import json
import posixpath
import re
import tomllib
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from graphmind.base import jsonc
from graphmind.reports.map.manifest import Manifest, as_argument, strings, table

_LOCKS = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
_HOOK = re.compile(r"(?:pre|post)(?:pare|pack|publish\w*|install|version|build|test|start|-.*-(?:cmd|dump))|install")


def _json(manifest: Manifest, text: str) -> Mapping[str, Any]:
    data = table(json.loads(text))  # Its errors give the line.
    manifest.describe(data.get("name"), data.get("version"), data.get("description"))
    return data


def _first(pattern: str, text: str) -> str:
    return found[1] if (found := re.search(pattern, text, re.MULTILINE)) else ""


def _yaml_block(key: str, text: str) -> str:
    return _first(rf"^{key}:.*\n((?:[ \t#-].*\n|\n)*)", text + "\n")


def package_json(manifest: Manifest, text: str) -> None:
    data = _json(manifest, text)
    manifest.need_all(data.get("dependencies"))
    manifest.need_all(data.get("peerDependencies"))
    manifest.need_all(data.get("optionalDependencies"), "optional")
    manifest.need_all(data.get("devDependencies"), "dev")
    manifest.members = strings(table(data, "workspaces").get("packages", data.get("workspaces")))

    named = str(data.get("packageManager")).partition("@")[0]
    locked = (
        tool
        for up in range(manifest.path.count("/") + 1)
        for lock, tool in _LOCKS.items()
        if manifest.beside("../" * up + lock)
    )
    tool = named if named in ("npm", *_LOCKS.values()) else next(locked, "npm")
    scripts = table(data, "scripts")
    # `npm init` writes a test script that only fails.
    real = (name for name in scripts if not _HOOK.fullmatch(name) and "no test specified" not in str(scripts[name]))
    manifest.offer_each(f"{tool} run", real)
    if manifest.dependencies or manifest.members:
        manifest.offer("install", tool, "install")

    for name, target in (table(data, "bin") or {manifest.name: data.get("bin")}).items():
        manifest.enter(name, target)
    for main in (*strings(data.get("source")), *strings(data.get("main")), *strings(data.get("module"))):
        # What is built into `dist` is usually ignored, and no place to start reading.
        if manifest.beside(main):
            manifest.enter("", main)


def pnpm_workspace(manifest: Manifest, text: str) -> None:
    manifest.members = re.findall(r"""(?m)^[ \t]*-[ \t]*["']?([^"'\s#]+)""", _yaml_block("packages", text))


def deno(manifest: Manifest, text: str) -> None:
    data = table(jsonc.loads(text))
    manifest.describe(data.get("name"), data.get("version"))
    manifest.need_all(dict.fromkeys(name.rstrip("/") for name in table(data, "imports")))
    manifest.offer_each("deno task", table(data, "tasks"))


def composer(manifest: Manifest, text: str) -> None:
    data = _json(manifest, text)
    manifest.need_all({name: it for name, it in table(data, "require").items() if name != "php"})
    manifest.need_all(data.get("require-dev"), "dev")
    manifest.offer_each("composer run", (name for name in table(data, "scripts") if not _HOOK.fullmatch(name)))
    if manifest.beside("phpunit.xml") or manifest.beside("phpunit.xml.dist"):
        manifest.offer("test", "vendor/bin/phpunit")
    manifest.offer("install", "composer", "install")
    for path in strings(data.get("bin")):
        manifest.enter("", path)


def cargo(manifest: Manifest, text: str) -> None:
    data = tomllib.loads(text)
    for package in (table(data, "package"), table(data, "workspace", "package")):
        manifest.describe(package.get("name"), package.get("version"), package.get("description"))
    for part in (data, table(data, "workspace"), *table(data, "target").values()):
        manifest.need_all(table(part, "dependencies"))
        manifest.need_all({**table(part, "dev-dependencies"), **table(part, "build-dependencies")}, "dev")
    manifest.members = strings(table(data, "workspace").get("members"))
    every = ["--workspace"] * bool(manifest.members)
    manifest.offer("test", "cargo", "test", *every)
    manifest.offer("build", "cargo", "build", *every)
    for binary in data.get("bin", ()):
        manifest.enter(table(binary).get("name"), table(binary).get("path"))
    for path in (*strings(table(data, "lib").get("path")), "src/main.rs", "src/lib.rs"):
        if manifest.beside(path):
            manifest.enter("", path)


def go_mod(manifest: Manifest, text: str) -> None:
    manifest.describe(_first(r'^module[ \t]+"?([^\s"]+)', text))
    blocks = re.findall(r"(?m)^require[ \t]*(\([^)]*|.*)", text)
    for name, version, rest in re.findall(r'(?m)^[ \t"]*([\w.~/-]+)"?[ \t]+(v\S+)(.*)', "\n".join(blocks)):
        if "// indirect" not in rest:
            manifest.need(name, version)
    manifest.offer("test", "go", "test", "./...")
    manifest.offer("build", "go", "build", "./...")


def go_work(manifest: Manifest, text: str) -> None:
    manifest.members = re.findall(r"\.[\w./-]*", " ".join(re.findall(r"(?m)^use[ \t]*(\([^)]*|.*)", text)))


def maven(manifest: Manifest, text: str) -> None:
    project = ElementTree.fromstring(text)
    manifest.describe(*(project.findtext(f"{{*}}{tag}") for tag in ("artifactId", "version", "description")))
    for it in project.iterfind("{*}dependencies/{*}dependency"):
        optional, scope = it.findtext("{*}optional") == "true", it.findtext("{*}scope")
        name = ":".join(filter(None, (it.findtext(f"{{*}}{tag}", "").strip() for tag in ("groupId", "artifactId"))))
        name = name.rpartition(":")[2] if "$" in name else name
        manifest.need(
            name, it.findtext("{*}version"), "dev" if scope == "test" else "optional" if optional else "runtime"
        )
    manifest.members = [it.text for it in project.iterfind("{*}modules/{*}module") if it.text]
    tool = "./mvnw" if manifest.beside("mvnw") else "mvn"
    manifest.offer("test", tool, "test")
    manifest.offer("build", tool, "package")


def _uncommented(text: str, mark: str) -> str:
    return "\n".join(line for line in text.splitlines() if not line.lstrip().startswith(mark))


def gradle(manifest: Manifest, text: str) -> None:
    text = _uncommented(text, "//")
    name = _first(r"""^rootProject\.name[ \t]*=[ \t]*["'](.+?)["']""", text)
    manifest.describe(name, _first(r"""^version[ \t=]+["'](.+?)["']""", text))
    declared = r"(?m)^[ \t]*(\w*(?:[iI]mplementation|[aA]pi|[cC]ompile(?:Only)?|[rR]untimeOnly))[ \t(]+(?:platform\()?"
    given = r"""(?:["']([\w.-]+:[\w.-]+)(?::([^"'\n]+))?["']|(libs\.[\w.]+))"""
    for kind, name, version, alias in re.findall(declared + given, text):
        manifest.need(name or alias, version, "dev" if "test" in kind.lower() else "runtime")
    included = " ".join(re.findall(r"(?m)^include\b(\([^)]*|.*)", text))
    manifest.members = re.findall(r"""["']:?([\w:.-]+)["']""", included)
    tool = "./gradlew" if manifest.beside("gradlew") else "gradle"
    manifest.offer("test", tool, "test")
    manifest.offer("build", tool, "build")


def sbt(manifest: Manifest, text: str) -> None:
    manifest.describe(_first(r'\bname[ \t]*:=[ \t]*"(.+?)"', text), _first(r'\bversion[ \t]*:=[ \t]*"(.+?)"', text))
    for group, name, rest in re.findall(r'"([\w.-]+)"[ \t]*%+[ \t]*"([\w.-]+)"[ \t]*%(.*)', _uncommented(text, "//")):
        manifest.need(f"{group}:{name}", _first('"(.+?)"', rest), "dev" if "test" in rest.lower() else "runtime")
    manifest.offer("test", "sbt", "test")
    manifest.offer("build", "sbt", "compile")


def dotnet(manifest: Manifest, text: str) -> None:
    project, file = ElementTree.fromstring(text), posixpath.basename(manifest.path)
    version, description = (project.findtext(f".//{{*}}{tag}") for tag in ("Version", "Description"))
    manifest.describe(file.rpartition(".")[0], version, description)
    for it in project.iterfind(".//{*}PackageReference"):
        scope = it.get("PrivateAssets", it.findtext("{*}PrivateAssets", "")).lower()
        version = it.get("Version", it.findtext("{*}Version"))
        manifest.need(it.get("Include"), version, "dev" if scope == "all" else "runtime")
    # Only a project in the style of the SDK is sure to work with `dotnet`.
    if "Microsoft.NET.Test.Sdk" in manifest.dependencies:
        manifest.offer("test", "dotnet", "test", as_argument(file))
    manifest.offer("build", *(("dotnet", "build") if project.get("Sdk") else ("msbuild",)), as_argument(file))


def gems(manifest: Manifest, text: str) -> None:
    """A Gemfile or a gemspec."""
    text = _uncommented(text, "#")
    about = (
        rf"""^[ \t]*\w+\.{key}[ \t]*=[ \t]*["'](.+?)["'](?:\.freeze)?$""" for key in ("name", "version", "summary")
    )
    manifest.describe(*(_first(pattern, text) for pattern in about))
    needed = re.compile(r"""\s*(gem|\w+\.add_\w*dependency)[ (]+(?:["']|%q<)([\w.-]+)["'>](?:[^"':]*["']([^"']+))?""")
    in_group = False
    for line in text.splitlines():
        for_developers = bool(re.search("(?:group|add_).{0,60}(?:development|test)", line[:200]))
        if re.match(r"(?:group|end)\b", line):
            in_group = for_developers
        elif found := needed.match(line):
            manifest.need(found[2], found[3], "dev" if in_group or for_developers else "runtime")
    if manifest.path.endswith("Gemfile"):
        if any(name.startswith("rspec") for name in manifest.dependencies):
            manifest.offer("test", "bundle", "exec", "rspec")
        elif manifest.beside("bin/rails"):
            manifest.offer("test", "bin/rails", "test")
        manifest.offer("install", "bundle", "install")


def pubspec(manifest: Manifest, text: str) -> None:
    about = (rf"""^{key}:[ \t>|-]*\s?[ \t]*["']?([^"\n]*[^"'\n])""" for key in ("name", "version", "description"))
    manifest.describe(*(_first(pattern, text) for pattern in about))
    for key in ("dependencies", "dev_dependencies"):
        for name, version in re.findall(r"(?m)^  (\w+):(.*)", _yaml_block(key, text)):
            manifest.need(name, version.strip(" '\""), "runtime" if key == "dependencies" else "dev")
    tool = "flutter" if "flutter" in manifest.dependencies else "dart"
    if not manifest.dependencies.keys().isdisjoint(("test", "flutter_test")):
        manifest.offer("test", tool, "test")
    manifest.offer("install", tool, "pub", "get")


def mix(manifest: Manifest, text: str) -> None:
    manifest.describe(_first(r"\bapp: :(\w+)", text), _first(r'\bversion:? "(.+?)"', text))
    for name, rest in re.findall(r'\{:(\w+), ((?:"[\d~>=]|git|path:|in_umbrella)[^{}]*)\}', _uncommented(text, "#")):
        manifest.need(name, _first('^"(.+?)"', rest), "dev" if "only:" in rest and ":prod" not in rest else "runtime")
    manifest.offer("test", "mix", "test")
    manifest.offer("build", "mix", "compile")


def swift(manifest: Manifest, text: str) -> None:
    manifest.describe(_first(r'Package\(\s*name: "(.+?)"', text))
    for address in re.findall(r'\.package\([^()]{0,200}?url: "(.+?)"', _uncommented(text, "//")):
        manifest.need(address.rpartition("/")[2].removesuffix(".git"))
    if ".testTarget(" in text:
        manifest.offer("test", "swift", "test")
    manifest.offer("build", "swift", "build")
