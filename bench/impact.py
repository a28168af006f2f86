"""Break seeded functions of real projects, and see whether `impact` had named the tests that then fail.

Usage: python -m bench.impact [PROJECT ...]. The failing tests are cached, so only the first run is slow.
"""

from __future__ import annotations

import ast
import json
import os
import random
import subprocess
import sys
import tarfile
from collections import Counter
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bench.common import CACHE, copy_of, report
from graphmind import Workspace

BREAKS = 20
SEED = 8
_SECONDS = 300


class Project(NamedTuple):
    version: str
    needs: tuple[str, ...] = ()
    options: tuple[str, ...] = ()


PROJECTS = {
    "marshmallow": Project("3.26.1", ("packaging", "simplejson", "tzdata")),
    "click": Project("8.1.8"),
    # Held out: the rules were written without looking at it. The tests that start servers are slow.
    "werkzeug": Project(
        "3.1.3", ("markupsafe", "ephemeral-port-reserve", "watchdog", "pytest-timeout"), ("-m", "not dev_server")
    ),
}


def prepare(name: str, project: Project) -> Path:
    """The source distribution in `source`, beside a virtual environment that can test it."""
    home = CACHE / "impact" / f"{name}-{project.version}"
    if not (home / "source").is_dir():
        home.mkdir(parents=True, exist_ok=True)
        pip = [sys.executable, "-m", "pip", "--quiet"]
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "venv"], check=True)
        needs = ["pytest==8.3.5", f"{name}=={project.version}", *project.needs]
        subprocess.run([*pip, "--python", home / "venv/bin/python", "install", "--no-compile", *needs], check=True)
        with TemporaryDirectory(dir=home) as folder:
            subprocess.run([*pip, "download", "--no-deps", "--no-binary", name, "-d", folder, needs[1]], check=True)
            with tarfile.open(next(Path(folder).glob("*.tar.gz"))) as archive:
                archive.extractall(folder, filter="data")
            next(path for path in Path(folder).iterdir() if path.is_dir()).rename(home / "source")
    return home


def passing(home: Path, root: Path, project: Project) -> set[str]:
    """The cases that pass, each with its parameters."""
    command = [home / "venv/bin/python", "-m", "pytest", "-q", "-rp", "--tb=no", "--assert=plain"]
    command += ["-p", "no:cacheprovider", "--continue-on-collection-errors", *project.options, "tests"]
    environment = {**os.environ, "PYTHONPATH": str(root / "src"), "PYTHONHASHSEED": "0"}
    output = subprocess.run(command, cwd=root, env=environment, capture_output=True, timeout=_SECONDS).stdout
    return {line[7:] for line in output.decode(errors="replace").splitlines() if line.startswith("PASSED ")}


def counted(cases: set[str]) -> dict[str, int]:
    """By test function, since the name of a case may differ from run to run."""
    return Counter(case.partition("[")[0] for case in cases)


def failures(home: Path, project: Project) -> dict[str, list[str]]:
    """Under "" every test that passes, and under each broken function those that then do not."""
    if (cached := home / f"failures-{SEED}-{BREAKS}.json").exists():
        return dict(json.loads(cached.read_text()))
    with copy_of(home / "source") as root:
        before = counted(passing(home, root, project))
        found = {"": sorted(before)}
        functions = [
            (path, node)
            for path in sorted((root / "src").rglob("*.py"))
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.body[0].lineno > node.lineno
            if not isinstance(node.body[-1], ast.Expr) or not isinstance(node.body[-1].value, ast.Constant)
        ]
        random.Random(SEED).shuffle(functions)
        for path, node in functions:
            original, first = path.read_text(), node.body[0]
            lines = original.split("\n")
            start = min(part.lineno for part in (first, *getattr(first, "decorator_list", ())))
            lines.insert(start - 1, " " * first.col_offset + "raise RuntimeError('broken')")
            path.write_text("\n".join(lines))
            after = counted(passing(home, root, project))
            path.write_text(original)
            # A function that no test notices says nothing, so another is drawn.
            if failed := sorted(test for test, count in before.items() if after.get(test, 0) < count):
                found[f"{path.relative_to(root)}:{node.lineno}"] = failed
            if len(found) > BREAKS:
                break
    cached.write_text(json.dumps(found))
    return found


def score(name: str, project: Project) -> None:
    home = prepare(name, project)
    failing = failures(home, project)
    suite = set(failing.pop(""))
    rows = []
    with copy_of(home / "source") as root, Workspace(root, watch=True) as workspace:
        for place, failed in failing.items():
            result = workspace.call("code.impact", targets=[place], all=True)
            named = {test["id"] for test in result["tests"]} & suite
            certain = {test["id"] for test in result["tests"] if test["resolution"] == "resolved"} & suite
            rows.append(
                row := (len(failed), len(named & {*failed}), len(named), len(certain & {*failed}), len(certain))
            )
            report(result["changed"][0]["label"], "{} fail, {} of them named; {} selected".format(*row))
    failed_, hit, selected, hit_certain, selected_certain = zip(*rows, strict=True)
    print(f"{name} {project.version}: {len(suite)} tests")
    mean_named = mean(named / failed for failed, named, *_ in rows)
    report(
        "failing tests named",
        f"{sum(hit) / sum(failed_):.1%} of {sum(failed_)}; {mean_named:.1%} on average for a break",
    )
    report("suite selected, median", f"{median(selected) / len(suite):.1%}")
    report("suite failing, median", f"{median(failed_) / len(suite):.1%}")
    certainly = f"{sum(hit_certain) / sum(failed_):.1%} named, {median(selected_certain) / len(suite):.1%} selected"
    report("by certain reach alone", certainly)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or PROJECTS:
        score(chosen, PROJECTS[chosen])
