import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from filelock import ReadWriteLock

import graphmind
from graphmind.syntax.grammars import GRAMMARS
from tests.frontends.doors import piped, raw_mcp, tool_call, worker
from tests.processes import command, is_gone, result, run, wait_until

KILN = "=== kiln.py\ndef fire(): ...\nfire()"


def test_the_worker_is_private_fresh_and_reached_without_heavy_imports(project):
    root = project(KILN).path
    assert run(root, "--warm", "required", "def", "fire").returncode == 2
    assert run(root, "warm", "status").returncode == 1
    with worker(root) as status:
        socket = Path(status["socket"])
        assert (socket.stat().st_mode & 0o777, socket.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        (root / "kiln.py").write_text("def burn(): ...\n")
        done = run(root, "def", "burn", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "kiln.py:1" in done.stdout and "graphmind.frontends.worker_client" in imported
        assert not imported & {"duckdb", "typer", "numpy", "msgspec"}
        assert result(root, "warm", "start")["pid"] == status["pid"]
        assert result(root, "seek", "x", "-", stdin="x\n")["total"] == 1
        assert run(root, "seek", "(").returncode == 2
    assert is_gone(status["pid"]) and not socket.exists()


def test_a_command_s_own_settings_hold_beside_a_worker_that_has_others(project, tmp_path):
    workspace = project(KILN)
    root = workspace.path
    with worker(root):
        result(root, "memory", "add", "Acme pays late", env=os.environ | {"GRAPHMIND_TENANT": "acme"})
        result(root, "seek", "UNRECORDED", env=os.environ | {"GRAPHMIND_CAPTURE": "off"})
        result(root, "def", "fire", env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)})
        assert result(root, "warm", "status")["answered"] == 0
    assert [workspace.call("memory.list", tenant_id=name)["total"] for name in ("acme", "default")] == [1, 0]
    assert not any("UNRECORDED" in log.read_text() for log in root.glob(".graphmind/sessions/*.jsonl"))


def test_a_killed_worker_and_its_stale_socket_are_recovered_from(project):
    root = project(KILN).path
    with worker(root) as status:
        os.kill(status["pid"], signal.SIGKILL)
        assert result(root, "def", "fire")["total"] == 1
        assert result(root, "--warm", "required", "def", "fire")["total"] == 1
        assert result(root, "warm", "status")["pid"] != status["pid"]


def test_the_worker_leaves_when_idle_or_when_its_workspace_goes(project):
    root = project(KILN).path
    with worker(root, "--idle", "2") as status:
        wait_until(lambda: is_gone(status["pid"]))
    with worker(root) as status:
        shutil.rmtree(root)
        wait_until(lambda: is_gone(status["pid"]))


def test_an_upgrade_replaces_the_worker(project, tmp_path, monkeypatch):
    root = project(KILN).path
    installed = shutil.copytree(Path(graphmind.__file__).parent, tmp_path / "site/graphmind")
    shutil.copytree(GRAMMARS, installed / "grammars", dirs_exist_ok=True)
    monkeypatch.setenv("PYTHONPATH", str(installed.parent))
    with worker(root) as old:
        source = installed / "__init__.py"
        source.write_text(source.read_text().replace(graphmind.__version__, "99.0"))
        assert result(root, "def", "fire")["total"] == 1
        assert result(root, "warm", "status")["version"] == "99.0" and is_gone(old["pid"])


def test_without_a_private_socket_commands_run_cold(project, monkeypatch, tmp_path_factory):
    root, runtime = project(KILN).path, tmp_path_factory.mktemp("r")
    (runtime / f"graphmind-{os.getuid()}").mkdir()
    (runtime / f"graphmind-{os.getuid()}").chmod(0o777)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(runtime))
    assert "run without a worker" in run(root, "warm", "start").stdout
    assert result(root, "def", "fire")["total"] == 1


def test_a_lock_wait_has_a_limit_and_a_dead_holder_frees_it(project):
    root = project(KILN).path
    result(root, "index")
    hold = f"from filelock import {ReadWriteLock.__name__} as L; (held := L(input())).acquire_write(); print(); input()"
    with subprocess.Popen(
        [sys.executable, "-uc", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as holder:
        print(root / ".graphmind/index.lock", file=holder.stdin, flush=True)
        holder.stdout.readline()
        done = run(root, "def", "fire", env=os.environ | {"GRAPHMIND_LOCK_TIMEOUT": "0.2"})
        holder.kill()
    assert done.returncode == 99 and "another graphmind process has held" in done.stderr
    assert result(root, "def", "fire")["total"] == 1


def test_eight_processes_share_a_workspace_through_edits_and_kills(project):
    """Each asker rewrites a file of its own, and must see that very version as a caller."""
    root = project("=== kiln.py\n" + "".join(f"def fire{number}(): ...\n" for number in range(8))).path
    killed = threading.Barrier(8, timeout=200)

    def rounds(number, ask, steps):
        for step in steps:
            (root / f"user{number}.py").write_text(f"import kiln\ndef step{step}():\n    kiln.fire{number}()\n")
            answer = ask(f"fire{number}")
            assert f"step{step}" in answer and "1 resolved" in answer, answer

    def through_server(number):
        for steps in (range(2), range(2, 5)):
            with raw_mcp(root) if number % 2 else piped(root, "serve") as (server, exchange):

                def request(name):
                    return (
                        tool_call("callers", name=name)
                        if number % 2
                        else {"method": "callers", "params": {"name": name, "format": "text"}}
                    )

                rounds(number, lambda name: json.dumps(exchange(request(name))), steps)
                # Killed in the middle of an update.
                (root / f"user{number}.py").write_text("pass\n")
                exchange(request("fire0"), reply=False)
                time.sleep(0.02 * number)
                server.kill()
            if steps.start == 0:
                killed.wait()

    def through_cli(number):
        def ask(name):
            done = run(root, "--warm", "off" if number % 2 else "auto", "callers", name)
            return done.stdout + done.stderr

        rounds(number, ask, range(2))
        with subprocess.Popen(
            command(root, "--warm", "off", "index", "--rebuild"), stdout=subprocess.DEVNULL
        ) as doomed:
            time.sleep(0.3 * number)
            doomed.kill()
        killed.wait()
        if number == 4:
            os.kill(status["pid"], signal.SIGKILL)
        rounds(number, ask, range(2, 5))

    def ask_or_abort(number):
        try:
            (through_server if number < 4 else through_cli)(number)
        except threading.BrokenBarrierError:
            pass  # Another asker has the failure to report.
        except BaseException:
            killed.abort()
            raise

    with worker(root) as status, ThreadPoolExecutor(8) as askers:
        list(askers.map(ask_or_abort, range(8)))
    assert not killed.broken
    wait_until(
        lambda: (
            not [
                process for process in psutil.process_iter(["cmdline"]) if str(root) in (process.info["cmdline"] or ())
            ]
        )
    )
