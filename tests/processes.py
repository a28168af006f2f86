"""Runs the real program."""

import json
import subprocess
import sys
import time

import psutil

PROGRAM = [sys.executable, "-P", "-m", "graphmind"]


def command(root, *words):
    return [*PROGRAM, "-C", str(root), *map(str, words)]


def run(root, *words, stdin="", **options):
    return subprocess.run(
        command(root, *words), input=stdin, capture_output=True, encoding="utf-8", timeout=120, **options
    )


def result(root, *words, **options):
    done = run(root, *words, "--format", "json", **options)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def write_many(root, count):
    """Enough files for an update to use worker processes. Each calls the one before."""
    for number in range(count):
        before = max(number - 1, 0)
        body = "".join(f"def f{number}_{at}():\n    return m{before}.f{before}_{at}()\n" for at in range(20))
        (root / f"m{number}.py").write_text(f"import m{before}\n{body}")
