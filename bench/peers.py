"""The other tools. A figure whose peer is not installed is reported without its ratio."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from bench.common import CACHE

CODEGRAPH = "@colbymchenry/codegraph@1.6.1"

_QUIET = ("NO_UPDATE_CHECK", "NO_DOWNLOAD", "NO_DAEMON", "NO_INSTALL_REFRESH")


def ripgrep() -> str | None:
    return shutil.which("rg")


def codegraph() -> str | None:
    program = CACHE / "codegraph/node_modules/.bin/codegraph"
    if not program.exists() and shutil.which("npm"):
        subprocess.run(["npm", "install", "--silent", "--prefix", str(CACHE / "codegraph"), CODEGRAPH], check=False)
    return str(program) if program.exists() else None


def codegraph_environment(home: Path) -> dict[str, str]:
    switches = {f"CODEGRAPH_{name}": "1" for name in _QUIET}
    return {**os.environ, **switches, "CODEGRAPH_TELEMETRY": "0", "DO_NOT_TRACK": "1", "HOME": str(home)}
