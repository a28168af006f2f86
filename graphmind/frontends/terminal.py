"""Reads and writes the process's own streams. Results go to stdout, and progress and messages to stderr."""

from __future__ import annotations

import errno
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from graphmind.base.errors import UsageError

if TYPE_CHECKING:
    from rich.progress import Progress

# All of stdin is read into memory, so an endless pipe must be refused.
MAX_STDIN_BYTES = 256 * 2**20

# Indexing that ends within this time shows no progress bar.
_QUIET_SECONDS = 0.5


def write(text: str) -> None:
    """Write to stdout as UTF-8, whatever the locale."""
    try:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        if not isinstance(error, BrokenPipeError) and (sys.platform, error.errno) != ("win32", errno.EINVAL):
            raise
        # The reader closed the pipe, as `head` does. Typer would report that as a failure.
        raise SystemExit(0) from None


def read_stdin() -> bytes:
    data = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_STDIN_BYTES:
        raise UsageError(f"stdin holds more than {MAX_STDIN_BYTES >> 20} MB")
    return data


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function that shows the progress of indexing on stderr.

    If stderr is not a terminal, no bar is drawn, and only the stages that wait for another process are printed.
    """
    started, printed_stages = time.monotonic(), set()
    bar: Progress | None = None

    def report(stage: str, done: int, total: int) -> None:
        nonlocal bar
        if time.monotonic() - started < _QUIET_SECONDS:
            return
        if not sys.stderr.isatty():
            if stage.startswith("waiting") and stage not in printed_stages:
                printed_stages.add(stage)
                print(f"graphmind: {stage}", file=sys.stderr)
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task("")
            bar.start()
        bar.update(bar.task_ids[0], description=f"Indexing: {stage}", completed=done, total=total)

    try:
        yield report
    finally:
        if bar is not None:
            bar.stop()
