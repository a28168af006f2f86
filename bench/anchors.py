"""Whether notes follow their code through ten successive releases of a package.

The truth comes from Python's `ast`. Where a definition leaves its place, `anchors.toml` says where it went.
"""

from __future__ import annotations

import ast
import copy
import random
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from bench.common import CACHE, report
from graphmind import Workspace

NOTES = 200
PACKAGES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
# Deleted a release earlier, and packed again by mistake. With them, a definition would be in two places.
STRAYS = {"httpx-0.11.1": ["httpx/concurrency/", "httpx/multipart.py"]}


class Definition(NamedTuple):
    line: int
    code: str  # Its syntax, whatever it is called.


Release = dict[str, Definition]  # By `path:qualified name`.


def download(package: str, version: str) -> Path:
    folder = CACHE / "releases" / f"{package}-{version}"
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--dest", scratch]
            subprocess.run(["pip", "download", *options, f"{package}=={version}"], check=True)
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                strays = tuple(STRAYS.get(folder.name, ()))
                names = [
                    member_name
                    for member_name in wheel.namelist()
                    if member_name.endswith(".py") and not member_name.startswith(strays)
                ]
                wheel.extractall(Path(scratch, "code"), names)
            Path(scratch, "code").rename(folder)
    return folder


def _dump(definition: ast.AST, name: str) -> str:
    definition = copy.deepcopy(definition)
    for node in ast.walk(definition):
        for field, value in ast.iter_fields(node):
            if value == name and not isinstance(node, ast.Constant):
                setattr(node, field, "")
        # A docstring may be indented or wrapped anew.
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            node.value.value = " ".join(node.value.value.split())
    return ast.dump(definition)


def _is_stub(node: ast.AST) -> bool:
    return any(ast.unparse(decorator).endswith("overload") for decorator in getattr(node, "decorator_list", ()))


def _defined(scope: ast.AST, prefix: str) -> Iterator[tuple[str, Definition]]:
    """Classes, functions, methods, and the variables of modules and classes."""
    # A name means its implementation, rather than the `@overload` stubs above that.
    for node in sorted(ast.iter_child_nodes(scope), key=_is_stub):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield prefix + node.name, Definition(node.lineno, _dump(node, node.name))
            if isinstance(node, ast.ClassDef):
                yield from _defined(node, f"{prefix}{node.name}.")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name):
                yield prefix + target.id, Definition(node.lineno, _dump(node, target.id))
        else:
            yield from _defined(node, prefix)


def definitions(root: Path) -> Release:
    """A name that a file defines again is numbered from the second time on: `path:name#2`."""
    found: Release = {}
    for path in sorted(root.rglob("*.py")):
        times: Counter[str] = Counter()
        for key, definition in _defined(ast.parse(path.read_bytes()), f"{path.relative_to(root).as_posix()}:"):
            times[key] += 1
            found[key if times[key] == 1 else f"{key}#{times[key]}"] = definition
    return found


def successor(key: str, release: Release, moves: dict[str, str]) -> str:
    """Where a definition is in the next release, or "" if it went. A file or a class takes its members along."""
    if key in moves or key in release:
        return moves.get(key, key)
    owner = max((move for move in moves if key.startswith((f"{move}:", f"{move}."))), key=len, default=None)
    if owner is not None and not moves[owner]:
        return ""
    if owner is not None and (moved := moves[owner] + key.removeprefix(owner)) in release:
        return moved
    raise LookupError(f"{key} has left its place, and anchors.toml does not say where to")


def sample(release: Release) -> list[str]:
    once = [key for key in release if "#" not in key and f"{key}#2" not in release]
    return sorted(random.Random(0).sample(once, NOTES))


def verdict(anchor: dict[str, Any], first: str, before: Definition, key: str, now: Definition | None) -> str:
    if anchor["state"] == "gone":
        return "lost" if now else "right"
    if now is None or (anchor["file_path"], anchor["line"]) != (key.partition(":")[0], now.line):
        return "on a wrong symbol"
    state = "changed" if now.code != before.code else "intact" if (key, now.line) == (first, before.line) else "moved"
    return "right" if anchor["state"] == state else "in a wrong state"


def replay(package: str, *, every_release: bool, verbose: bool) -> None:
    versions = list(PACKAGES[package])
    roots = [download(package, version) for version in versions]
    start = definitions(roots[0])
    places = {key: key for key in sample(start)}
    last_seen = dict(places)
    readings: Counter[str] = Counter()
    with TemporaryDirectory() as folder, Workspace(shutil.copytree(roots[0], folder, dirs_exist_ok=True)) as workspace:
        symbols = {key: f"{key.partition(':')[0]}:{start[key].line}" for key in places}
        added = workspace.memory_add_batch([{"text": "A note.", "symbols": [symbol]} for symbol in symbols.values()])
        notes = dict(zip(places, added["chunk_ids"], strict=True))
        for version, root in list(zip(versions, roots, strict=True))[1:]:
            release = definitions(root)
            for first, key in places.items():
                # One that went is back if its file defines its name again.
                key = successor(key, release, PACKAGES[package][version]) if key else last_seen[first]
                places[first] = key if key in release else ""
                last_seen[first] = places[first] or last_seen[first]
            if not every_release and version != versions[-1]:
                continue
            for path in list(Path(folder).rglob("*.py")):
                path.unlink()
            shutil.copytree(root, folder, dirs_exist_ok=True)
            verdicts: Counter[str] = Counter()
            anchors = {
                result["chunk_id"]: result["anchors"]
                for result in workspace.memory_list(limit=NOTES, all=True)["results"]
            }
            for first, key in places.items():
                (anchor,) = anchors[notes[first]]
                verdicts[judged := verdict(anchor, first, start[first], key, release[key] if key else None)] += 1
                if verbose and judged != "right":
                    found = "{state} {file_path}:{line} {symbol}".format_map(anchor)
                    print(f"    {version} {first} is {judged}: {found}, not {key or 'gone'}")
            readings += verdicts
    if every_release:
        fates = Counter(_fate(first, key) for first, key in places.items())
        report(f"{NOTES} definitions, {versions[0]} to {versions[-1]}", _listed(fates))
        report("read at every release: all readings", _shares(readings))
    report("read at every release: the last" if every_release else "read only at the last", _shares(verdicts))


def _fate(first: str, last: str) -> str:
    if not last:
        return "went"
    if first.partition(":")[2] != last.partition(":")[2]:
        return "were renamed or changed class"
    return "stayed in their file" if first == last else "changed file"


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.most_common())


def _shares(verdicts: Counter[str]) -> str:
    verdicts["on a wrong symbol"] += 0
    return f"{verdicts['right'] / verdicts.total():.1%} of {verdicts.total()}: {_listed(verdicts)}"


def main(words: list[str]) -> None:
    for package in [word for word in words if word != "--verbose"] or PACKAGES:
        print(package, flush=True)
        for every_release in (True, False):
            replay(package, every_release=every_release, verbose="--verbose" in words)


if __name__ == "__main__":
    main(sys.argv[1:])
