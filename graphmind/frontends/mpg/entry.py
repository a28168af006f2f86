"""Implements `mpg --print-entry`, which prints the path of a Node script that starts `graphmind mpg`.

The path must lead to a Node script, because programs written for mpg run it as `node PATH ARGUMENTS`.
"""

from __future__ import annotations

import hashlib
import json
import sys
from pathlib import Path

from platformdirs import user_cache_path

from graphmind.base.atomic import atomic_write

_SCRIPT = """\
const words = ["-P", "-m", "graphmind", "mpg", ...process.argv.slice(2)];
const child = require("node:child_process").spawn(PYTHON, words, { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code) => process.exit(code ?? 99));
"""


def entry_path() -> Path:
    """Return the path of this installation's script in the cache folder, and write the script if it is missing."""
    script = _SCRIPT.replace("PYTHON", json.dumps(sys.executable))
    name = f"mpg-{hashlib.sha256(script.encode()).hexdigest()[:12]}.cjs"
    path = user_cache_path("graphmind", ensure_exists=True) / name
    if not path.exists():
        with atomic_write(path, durable=False) as file:
            file.write(script.encode())
    return path
