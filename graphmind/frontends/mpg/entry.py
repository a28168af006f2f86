"""`mpg --print-entry`. Its callers run `node PATH ARGUMENTS`, so the path must be that of a script."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from pathlib import Path

from platformdirs import user_cache_path

_SCRIPT = """\
const words = ["-P", "-m", "graphmind", "mpg", ...process.argv.slice(2)];
const child = require("node:child_process").spawn(PYTHON, words, { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code) => process.exit(code ?? 99));
"""


def entry_path() -> Path:
    """In the cache folder, one for each installation."""
    script = _SCRIPT.replace("PYTHON", json.dumps(sys.executable))
    name = f"mpg-{hashlib.sha256(script.encode()).hexdigest()[:12]}.cjs"
    path = user_cache_path("graphmind", ensure_exists=True) / name
    if not path.exists():
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(script)
        draft.replace(path)
    return path
