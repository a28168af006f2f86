"""Gets text to search from a shell command (`--cmd`) or a URL (`--url`)."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple

from graphmind.base.text import decode

# These limits stop a command or a server that never finishes.
COMMAND_SECONDS = 60
URL_SECONDS = 30
MAX_COMMAND_BYTES = 64 * 2**20
MAX_URL_BYTES = 16 * 2**20

# A content type with one of these endings is text, even if it does not start with `text/`.
_TEXT_TYPE_ENDINGS = ("json", "xml", "script", "yaml", "toml", "sh", "sql")


class FetchResult(NamedTuple):
    """Holds the text that was received. If the text is incomplete, `failure` says why."""

    text: str = ""
    failure: str | None = None


def run_command(command: str | list[str], folder: str, stdin: bytes = b"", seconds: float | None = None) -> FetchResult:
    """Run a command with `stdin` as its input. A string runs in the shell, and a list runs directly.

    Output goes to files rather than pipes, because a background process of the command could keep a pipe open.
    """
    import subprocess
    from tempfile import TemporaryFile

    seconds = seconds or COMMAND_SECONDS
    with TemporaryFile() as input_file, TemporaryFile() as output, TemporaryFile() as error_output:
        input_file.write(stdin)
        input_file.seek(0)
        streams: dict[str, Any] = {"stdin": input_file, "stdout": output, "stderr": error_output}
        try:
            child = subprocess.Popen(
                command, shell=isinstance(command, str), cwd=folder, start_new_session=True, **streams
            )
        except (OSError, ValueError) as error:
            return FetchResult(failure=str(error))
        deadline, failure = time.monotonic() + seconds, None
        try:
            while failure is None and child.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.02)
                if max(os.fstat(stream.fileno()).st_size for stream in (output, error_output)) > MAX_COMMAND_BYTES:
                    failure = f"stopped after {MAX_COMMAND_BYTES >> 20} MB of output"
                elif child.returncode is None and time.monotonic() > deadline:
                    failure = f"stopped after {seconds} s"
        finally:
            with suppress(OSError):
                if sys.platform == "win32":
                    child.kill()
                else:
                    os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        output.seek(0)
        error_output.seek(0)
        if failure is None and child.returncode:
            failure = f"exit status {child.returncode}"
            if message := " ".join(decode(error_output.read(300)).split()):
                failure += f": {message}"
        return FetchResult(decode(output.read(MAX_COMMAND_BYTES)), failure)


def fetch_url(url: str) -> FetchResult:
    """Download a URL within a total time limit. A socket timeout alone would not stop a server that sends slowly."""
    results: list[FetchResult] = []
    thread = threading.Thread(target=lambda: results.append(_download(url)), daemon=True)
    thread.start()
    thread.join(URL_SECONDS)
    return results[0] if results else FetchResult(failure=f"no complete answer within {URL_SECONDS} s")


def _download(url: str) -> FetchResult:
    from http.client import HTTPException
    from urllib import request
    from urllib.parse import quote

    # The opener has no handler for `file:` or `ftp:`, so even a redirect cannot reach them.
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
        return FetchResult(failure="a URL must start with http:// or https://")
    try:
        with opener.open(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), timeout=URL_SECONDS) as response:
            content_type, charset = response.headers.get_content_type(), response.headers.get_content_charset()
            if not content_type.startswith("text/") and not content_type.endswith(_TEXT_TYPE_ENDINGS):
                return FetchResult(failure=f"it is {content_type}, not text")
            data = response.read(MAX_URL_BYTES + 1)
    except (OSError, ValueError, HTTPException) as error:
        return FetchResult(failure=str(error)[:200])
    return FetchResult(decode(data, charset), f"cut at {MAX_URL_BYTES >> 20} MB" if len(data) > MAX_URL_BYTES else None)
