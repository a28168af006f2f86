"""The hook as a process."""

import json
import os
import subprocess
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from graphmind.frontends import worker_control as warm
from tests.hosts.documented import CART, NEW, OLD, context_in, payload
from tests.processes import PROGRAM, wait_until

_IMPATIENT = (
    "from graphmind.frontends import launch; from graphmind.frontends.hooks import main as program;"
    "program.INPUT_SECONDS, program.DEADLINE_SECONDS = 0.2, 0.4; launch.main()"
)


def hook(data, *words, program=PROGRAM):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    done = subprocess.run([*program, "hook", *words], input=data, capture_output=True, timeout=60)
    assert done.returncode == 0
    return done


def test_a_second_session_is_told_what_the_first_learned(root, graphmind):
    """Through the commands that `install` wrote."""
    (root / "cart.py").write_text(CART)
    graphmind("install", "claude")
    server = json.loads((root / ".mcp.json").read_text())["mcpServers"]["graphmind"]
    hooks = json.loads((root / ".claude/settings.json").read_text())["hooks"]

    def fire(kind, **more):
        sent = payload("claude", root, kind, **more)
        command = hooks[sent["hook_event_name"]][0]["hooks"][0]["command"]
        done = subprocess.run(command, shell=True, input=json.dumps(sent), capture_output=True, text=True, check=True)
        return context_in("claude", kind, done.stdout)

    async def work():
        async with Client(StdioServerParameters(**server, cwd=root, env=dict(os.environ))) as client:

            async def use(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.content[0].text

            async def call(operation, **arguments):
                given = json.dumps(arguments | {"format": "json"})
                return json.loads(await use("call", operation=operation, arguments=given))

            await use("read", action="show", name="total")
            await use("remember", text="Totals are never rounded here.", type="decision", symbols=["total"])
            task = await call("task.start", goal="Make invoices match the ledger")
            failed = ["Decimal quantising broke refunds"]
            await call("task.progress", task_id=task["task_id"], summary="Tried it", failed_attempts=failed)
            await call("trail.save", label="Where cents go", conclusions=["`total` keeps every digit"])

    assert "Totals" not in fire("start")
    fire("prompt", prompt="Why are invoices a cent out?")
    anyio.run(work)
    fire("end")
    wait_until(lambda: "a cent out" in graphmind("memory", "list", "--kind", "session"))

    (root / "cart.py").write_text(CART.replace(OLD, NEW))
    said = fire("start", session="s2")
    assert len(said) <= 2400 * 4
    for known in ("never rounded", "broke refunds", "Where cents go", "match the ledger", "a cent out"):
        assert known in said
    assert "total in cart.py changed" in next(line for line in said.splitlines() if "never rounded" in line)


@pytest.mark.parametrize(
    "data",
    [b"", b"\xff\xfe\0", b"[1]", b'{"a":' * 50_000 + b"}", b'{"hook_event_name": 5}', b'{"hook_event_name": "New"}'],
    ids=lambda parameter: repr(parameter[:12]),
)
def test_nonsense_gets_silence(data):
    assert hook(data, "--nonsense", "--host").stdout == b""


def test_a_tool_call_imports_next_to_nothing(root):
    def imported(program, data):
        done = subprocess.run([sys.executable, "-X", "importtime", *program], input=data, capture_output=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}

    start = ["-c", "from graphmind.frontends.launch import main; main()", "hook"]
    # The first runs make the state folder, and ask git about it.
    for _ in range(2):
        imported(start, json.dumps(payload("claude", root, "tool")).encode())
    modules = imported(start, json.dumps(payload("claude", root, "edit")).encode())
    beyond = {
        module for module in modules - imported(["-c", "import json, contextlib"], b"") if "graphmind" not in module
    }
    assert "graphmind.state.session_log" in modules and beyond <= {"__future__", "_socket", "zlib", "errno", "gc"}


def test_streams_in_any_state(root, monkeypatch):
    monkeypatch.setenv("GRAPHMIND_NUDGE_EVERY", "1")
    sent = json.dumps(payload("claude", root, "tool"))
    for encoding in ("utf-8-sig", "utf-16"):
        assert context_in("claude", "tool", hook(f"{sent}\r\n".encode(encoding)).stdout.decode())
    for redirection in ("<&-", ">&- 2>&-", ">/dev/full", "</dev/zero"):
        script = ["sh", "-c", f'"$@" {redirection}', "sh", *PROGRAM]
        assert hook(sent.encode(), program=script).stdout == b""
    assert hook(sent.encode(), program=[*PROGRAM, "-C", "/nowhere"]).stdout == b""


@pytest.mark.parametrize("whole", [True, False])
def test_a_pipe_that_stays_open_is_not_waited_for(root, whole):
    sent = json.dumps(payload("claude", root, "prompt", prompt="remember this")).encode()
    program = PROGRAM if whole else [sys.executable, "-c", _IMPATIENT]
    with subprocess.Popen([*program, "hook"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(sent if whole else sent[:-1])
        assert process.wait(60) == 0 and bool(process.stdout.read()) == whole


def test_whatever_hangs_meets_the_deadline(root):
    (root / ".graphmind").mkdir()
    os.mkfifo(root / ".graphmind/settings.json")
    assert hook(payload("claude", root, "tool"), program=[sys.executable, "-c", _IMPATIENT]).stdout == b""


def test_the_worker_answers_edits_and_a_damaged_memory_is_survived(root, project):
    (root / "cart.py").write_text(CART)
    project().call("memory.add", text="Rounds once.", symbols=["total"])
    assert warm.spawn(str(root))
    try:
        assert b"Rounds once." in hook(payload("claude", root, "edit")).stdout
        assert warm.status(str(root))["answered"] == 1
    finally:
        warm.stop(str(root))
    (root / ".graphmind/memory.duckdb").write_bytes(b"junk")
    assert "cannot be read" in context_in("claude", "start", hook(payload("claude", root, "start")).stdout.decode())
