"""Everyday commands try no connection, whether from Python or from a library's native code.

They run in a network namespace of their own, where the kernel counts every attempt, even one that has no route.
"""

import json
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

NAMESPACE = ["unshare", "--map-root-user", "--net"]
ATTEMPTS = ("Ip.OutNoRoutes", "Ip.OutRequests", "Ip6OutNoRoutes", "Ip6OutRequests")
HOOKS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "afterFileEdit", "PreCompact", "SessionEnd")
# From linux/sockios.h and linux/if.h.
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def attempts():
    names, values = (line.split()[1:] for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    counters = {f"Ip.{name}": value for name, value in zip(names, values, strict=True)}
    if (ipv6 := Path("/proc/net/snmp6")).exists():
        counters |= dict(line.split() for line in ipv6.read_text().splitlines())
    return sum(int(counters.get(name, 0)) for name in ATTEMPTS)


def use_graphmind():
    """Runs inside the namespace. Prints what each step printed, and how many packets it tried to send."""
    import fcntl

    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    proxy = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
    os.environ.update(HTTP_PROXY=url, HTTPS_PROXY=url, ALL_PROXY=url)
    steps = {}

    def run(name, *words, stdin=""):
        before = attempts()
        command = [sys.executable, "-m", "graphmind", "--warm", "off", *words]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
        steps[name] = {"code": done.returncode, "output": done.stdout + done.stderr, "attempts": attempts() - before}

    run("add", "memory", "add", "A refund takes three days.", "--symbol", "refund")
    run("index", "index", "--embed")
    run("seek", "seek", "--mode", "semantic", "reimbursement of a purchase")
    run("recall", "memory", "search", "how long until I am reimbursed")
    for event in HOOKS:
        edit = {"tool_name": "Edit", "tool_input": {"file_path": "pay.py"}, "file_path": "pay.py"}
        payload = {"hook_event_name": event, "session_id": "one", "cwd": os.getcwd(), "prompt": "fix refund", **edit}
        run(event, "hook", stdin=json.dumps(payload))
    run("mcp", "mcp")
    before = attempts()
    socket.create_connection(proxy.getsockname()).close()
    print(json.dumps({"steps": steps, "control": attempts() - before}))


def test_indexing_searching_and_hooks_try_no_connection(tmp_path):
    if sys.platform != "linux" or subprocess.run([*NAMESPACE, "true"], capture_output=True).returncode:
        pytest.skip("this system gives no network namespace")
    from graphmind.retrieval.embedder import open_model
    from graphmind.retrieval.models import ModelSettings

    tokenizer = open_model(ModelSettings.from_environment()).files[0]
    (home := tmp_path / "home").mkdir()
    subprocess.run(["git", "init", "-q", root := tmp_path / "shop"], check=True)
    (root / "pay.py").write_text('def refund(order):\n    """Give the money back."""\n')
    # Nothing else is passed on: ONNX Runtime keeps quiet by itself where it sees a CI variable.
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "HF_HUB_CACHE": str(tokenizer.parents[3])}
    done = subprocess.run(
        [*NAMESPACE, sys.executable, "-P", __file__], cwd=root, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    steps = report["steps"]
    assert report["control"] > 0
    assert {name: step for name, step in steps.items() if step["attempts"] or step["code"]} == {}
    # Neither question shares a word with its answer, so the model ran.
    assert "def refund" in steps["seek"]["output"] and "three days" in steps["recall"]["output"]
    # Telemetry is queued on disk first, and a short command may end before the upload.
    assert [
        path for path in home.rglob("*") if path.is_file() and "graphmind" not in path.relative_to(home).parts
    ] == []


if __name__ == "__main__":
    use_graphmind()
