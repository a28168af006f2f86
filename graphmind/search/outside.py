"""Text that no file holds: what a command prints, and what a URL serves."""

from __future__ import annotations

import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

from graphmind.syntax.text import decode

COMMAND_SECONDS = 60
URL_SECONDS = 30
MAX_COMMAND_BYTES = 64 * 2**20
MAX_URL_BYTES = 16 * 2**20


class Fetched(NamedTuple):
    """A source that failed part of the way still gives what it had."""

    text: str = ""
    failure: str | None = None


def run_command(command: str, folder: str) -> Fetched:
    import subprocess
    import tempfile

    with tempfile.TemporaryFile() as messages:
        try:
            child = subprocess.Popen(
                command,
                shell=True,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=messages,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Fetched(failure=str(error))
        late = threading.Event()

        def stop() -> None:
            with suppress(OSError):
                child.kill() if sys.platform == "win32" else os.killpg(child.pid, signal.SIGKILL)

        def give_up() -> None:
            late.set()
            stop()

        timer = threading.Timer(COMMAND_SECONDS, give_up)
        timer.start()
        with child:
            assert child.stdout is not None
            try:
                data = child.stdout.read(MAX_COMMAND_BYTES + 1)
                if len(data) <= MAX_COMMAND_BYTES:
                    child.wait()
            finally:
                timer.cancel()
                stop()
        messages.seek(0)
        said = " ".join(decode(messages.read(300)).split())
    failure = f"exit status {child.returncode}{said and ': ' + said}" if child.returncode else None
    if len(data) > MAX_COMMAND_BYTES:
        failure = f"stopped after {MAX_COMMAND_BYTES >> 20} MB of output"
    return Fetched(decode(data), f"stopped after {COMMAND_SECONDS} s" if late.is_set() else failure)


def fetch_url(url: str) -> Fetched:
    """In a thread, since a server that drips bytes never trips a socket's timeout."""
    results: list[Fetched] = []
    thread = threading.Thread(target=lambda: results.append(_download(url)), daemon=True)
    thread.start()
    thread.join(URL_SECONDS)
    return results[0] if results else Fetched(failure=f"no complete answer within {URL_SECONDS} s")


def _download(url: str) -> Fetched:
    from http.client import HTTPException
    from urllib import request
    from urllib.parse import quote

    # No handler for `file:` or `ftp:`, so not even a redirect reaches one.
    opener = request.OpenerDirector()
    handlers = (request.ProxyHandler, request.UnknownHandler, request.HTTPHandler, request.HTTPSHandler)
    for handler in (
        *handlers,
        request.HTTPDefaultErrorHandler,
        request.HTTPRedirectHandler,
        request.HTTPErrorProcessor,
    ):
        opener.add_handler(handler())
    opener.addheaders = [("User-Agent", "graphmind")]
    if not url.lower().startswith(("http://", "https://")):
        return Fetched(failure="a URL must start with http:// or https://")
    try:
        with opener.open(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), timeout=URL_SECONDS) as response:
            type_, charset = response.headers.get_content_type(), response.headers.get_content_charset()
            if not type_.startswith("text/") and not type_.endswith(
                ("json", "xml", "script", "yaml", "toml", "sh", "sql")
            ):
                return Fetched(failure=f"it is {type_}, not text")
            data = response.read(MAX_URL_BYTES + 1)
    except (OSError, ValueError, HTTPException) as error:
        return Fetched(failure=str(error)[:200])
    return Fetched(decode(data, charset), f"cut at {MAX_URL_BYTES >> 20} MB" if len(data) > MAX_URL_BYTES else None)
