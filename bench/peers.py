"""graphmind and the other tools, behind one interface. One that is not installed is left out of the run."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.common import CACHE, GRAPHMIND

CODEGRAPH = "@colbymchenry/codegraph@1.6.1"

_QUIET = ("NO_UPDATE_CHECK", "NO_DOWNLOAD", "NO_DAEMON", "NO_INSTALL_REFRESH")


@dataclass(eq=False)
class Tool:
    """Its command lines, to be run in the workspace."""

    name: str
    ask: Callable[[str], list[str]]  # Who calls a name or, for a text search, where it occurs.
    build: list[str] | None = None
    update: list[str] | None = None
    state: str = ""  # Where it keeps its index.
    environment: Callable[[Path], dict[str, str]] = lambda root: {}

    def env(self, root: Path) -> dict[str, str]:
        return {**os.environ, **self.environment(root)}


_COLD = [GRAPHMIND, "--warm", "off"]
OURS = Tool("graphmind", lambda name: [*_COLD, "callers", name], [*_COLD, "index"], [*_COLD, "index"], ".graphmind")


def ripgrep() -> str | None:
    return shutil.which("rg")


def codegraph() -> Tool | None:
    program = CACHE / "codegraph/node_modules/.bin/codegraph"
    if not program.exists() and shutil.which("npm"):
        subprocess.run(["npm", "install", "--silent", "--prefix", str(CACHE / "codegraph"), CODEGRAPH], check=False)

    def environment(root: Path) -> dict[str, str]:
        switches = {f"CODEGRAPH_{name}": "1" for name in _QUIET} | {"CODEGRAPH_MCP_TOOLS": "callers"}
        return {**switches, "CODEGRAPH_TELEMETRY": "0", "DO_NOT_TRACK": "1", "HOME": str(root.parent)}

    run = str(program)
    tool = Tool(
        "codegraph",
        lambda symbol_name: [run, "callers", symbol_name],
        [run, "init", "-y"],
        [run, "sync"],
        ".codegraph",
        environment,
    )
    return tool if program.exists() else None


def installed() -> list[Tool]:
    codesearch = Tool(
        "codesearch",
        lambda name: ["csearch", "-n", name],
        ["cindex", "-reset", "."],
        ["cindex"],
        ".csearch",
        lambda root: {"CSEARCHINDEX": str(root / ".csearch")},
    )
    rg = Tool("ripgrep", lambda name: ["rg", "-n", name, "."])
    return [tool for tool in (OURS, codegraph(), shutil.which("cindex") and codesearch, ripgrep() and rg) if tool]


@contextmanager
def server(command: list[str], root: Path, **options: Any) -> Iterator[Callable[[dict[str, Any]], tuple[Any, float]]]:
    """Yields a function that sends a line of JSON, and returns the reply's result with the seconds that it took."""
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:

        def ask(request: dict[str, Any]) -> tuple[Any, float]:
            assert process.stdin and process.stdout
            started = time.perf_counter()
            process.stdin.write(json.dumps({"id": 1, **request}).encode() + b"\n")
            process.stdin.flush()
            line = process.stdout.readline()
            taken, reply = time.perf_counter() - started, json.loads(line)
            if "result" not in reply or reply["result"].get("isError"):
                raise RuntimeError(line[:500])
            return reply["result"], taken

        yield ask
