"""What the benchmarks share: the corpus, the floor that a parse sets, and how a process is measured."""

from __future__ import annotations

import os
import resource
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple

import psutil
from platformdirs import user_cache_path

CACHE = user_cache_path("graphmind-corpora")
GRAPHMIND = str(Path(sys.executable).with_name("graphmind"))


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # The peak of the resident memory of all its processes together.
    output: str


def django(version: str = "5.2") -> Path:
    """Django's source distribution, downloaded once. Index a copy of it."""
    if not (kept := CACHE / f"Django-{version}").is_dir():
        CACHE.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=CACHE) as folder:
            download = ["download", "--quiet", "--no-deps", "--no-binary", "django", "--dest", folder]
            subprocess.run([sys.executable, "-m", "pip", *download, f"django=={version}"], check=True)
            with tarfile.open(next(Path(folder).glob("*.tar.gz"))) as archive:
                archive.extractall(folder, filter="data")
            next(path for path in Path(folder).iterdir() if path.is_dir()).rename(kept)
    return kept


@contextmanager
def copy_of(source: Path) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(shutil.copytree(source, Path(folder, source.name), symlinks=True))


def bare_parse(root: Path, grammar: Any = "python", pattern: str = "*.py", rounds: int = 3) -> float:
    """The CPU seconds that tree-sitter needs for some files, once they are in memory: the median of some rounds."""
    from tree_sitter_language_pack import get_parser

    parser, sources = get_parser(grammar), [path.read_bytes() for path in root.rglob(pattern) if path.is_file()]
    times = []
    for _ in range(rounds):
        started = time.process_time()
        for source in sources:
            parser.parse(source)
        times.append(time.process_time() - started)
    return median(times)


def measure(command: Sequence[str], root: Path, **options: Any) -> Cost:
    before, started, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    with TemporaryFile("w+") as output:
        process = subprocess.Popen(command, cwd=root, stdin=subprocess.DEVNULL, stdout=output, **options)
        while process.poll() is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak = max(
                    peak, sum(process.memory_info().rss for process in (parent, *parent.children(recursive=True)))
                )
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Cost(
            wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak / 1e6, output.read()
        )


def printed(command: Sequence[str], root: Path, **options: Any) -> str:
    done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, **options)
    if done.returncode > 1:
        raise RuntimeError(f"{command} failed: {done.stderr.decode()}")
    return done.stdout.decode(errors="replace")


def seconds(commands: Sequence[Sequence[str]], root: Path, **options: Any) -> float:
    """The median wall time of whole processes."""
    times = []
    for command in commands:
        started = time.perf_counter()
        printed(command, root, **options)
        times.append(time.perf_counter() - started)
    return median(times)


def megabytes_in(folder: Path) -> float:
    return sum(os.path.getsize(path) for path in (folder, *folder.rglob("*")) if path.is_file()) / 1e6


def report(name: str, figure: str) -> None:
    print(f"  {name:<44} {figure}", flush=True)
