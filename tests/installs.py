"""Installs the wheel into fresh environments, and uses every dependency through it. It needs uv and a package index.

    python -m tests.installs [PYTHON...]

The Python that runs this gets the lowest versions that `pyproject.toml` allows. Each one named gets the newest.
Nothing may be compiled, since many users have no compiler.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

ROOT = Path(__file__).parents[1]
FILES = {
    "shop/pay.py": 'def refund(order):\n    """Give the money back."""\n\n\ndef cancel(order):\n    refund(order)\n',
    "web/cart.ts": "export function total() {}\n",
    "web/page.ts": 'import { total } from "@/cart";\nexport function render() { total(); }\n',
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./web/*"]}}, /* a comment */}',
    "Ledger.cs": "class Ledger { void Post() {} }\n",
    ".gitignore": "ignored/\n",
}
# A command, and what its output must hold.
STEPS = [
    (["index"], "files"),
    (["callers", "refund"], "cancel"),
    (["callers", "total"], "render"),
    (["def", "Ledger.Post"], "Ledger.cs"),
    (["seek", r"ref\w+\(", "-g", "**/*.{py,ts}"], "shop/pay.py"),
    (["seek", "refnud", "--mode", "fuzzy"], "shop/pay.py"),
    (["memory", "add", "Refunds take three days.", "--symbol", "refund"], "shop/pay.py"),
    (["memory", "search", "refunding"], "three days"),
    (["memory", "export", "memory.jsonl"], "1 record"),
    (["sql", "SELECT name FROM calls"], "refund"),
    (["map"], "shop"),
    (["report", "panoramic"], "pay.py"),
    (["view"], "view.html"),
    (["install", "codex"], "config.toml"),
    (["--help"], "callers"),
]


def install(python: str, wheel: Path, folder: Path, resolution: str) -> Path:
    subprocess.run(["uv", "venv", "--quiet", "--python", python, folder], check=True)
    # Only requirements that are named outright count as direct, and a wheel's are not.
    requirements = ["-r", ROOT / "pyproject.toml", wheel]
    subprocess.run(
        [
            "uv",
            "pip",
            "install",
            "--quiet",
            "--no-build",
            "--python",
            folder,
            "--resolution",
            resolution,
            *requirements,
        ],
        check=True,
    )
    return folder / ("Scripts" if os.name == "nt" else "bin")


def check(scripts: Path, root: Path) -> None:
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    subprocess.run(["git", "init", "-q", root], check=True)
    graphmind = [scripts / "graphmind", "-C", root, "--warm", "off"]
    has_runtime = any(scripts.parent.glob("**/site-packages/onnxruntime"))
    semantic = (["seek", "--mode", "semantic", "reimbursement"], "def refund")
    by_words = (["seek", "--mode", "semantic", "giving money"], "ONNX Runtime")
    for words, expected in [*STEPS, semantic if has_runtime else by_words]:
        done = subprocess.run([*graphmind, *words], cwd=root, capture_output=True, text=True)
        assert done.returncode == 0 and expected in done.stdout + done.stderr and "Warning" not in done.stderr, done
    check_mcp(graphmind)
    check_http(graphmind)


def check_mcp(graphmind: list) -> None:
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 1, "method": "tools/call", "params": {"name": "seek", "arguments": {"pattern": "refund"}}},
    ]
    with subprocess.Popen([*graphmind, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            reply = server.stdout.readline() if "id" in message else ""
    assert "shop/pay.py" in reply, reply


def check_http(graphmind: list) -> None:
    with subprocess.Popen([*graphmind, "serve", "--http", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            words = server.stderr.readline().split()
            address, token = words[words.index("token") - 2], words[words.index("token") + 1]
            body = json.dumps({"id": 1, "method": "seek", "params": {"pattern": "refund"}}).encode()
            request = Request(address, body, {"Authorization": f"Bearer {token}"})
            reply = build_opener(ProxyHandler({})).open(request).read().decode()
        finally:
            server.terminate()
    assert "shop/pay.py" in reply, reply


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
        (wheel,) = folder.glob("*.whl")
        cases = [(sys.executable, "lowest-direct"), *((python, "highest") for python in sys.argv[1:])]
        for number, (python, resolution) in enumerate(cases):
            scripts = install(python, wheel, folder / f"environment{number}", resolution)
            with_own_data = {"XDG_DATA_HOME": folder / f"data{number}", "HF_HOME": folder / f"models{number}"}
            os.environ.update({name: str(path) for name, path in with_own_data.items()})
            check(scripts, folder / f"project{number}")
            print(f"{python}, {resolution} versions: every step answered")


if __name__ == "__main__":
    main()
