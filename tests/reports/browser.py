"""Drives headless Chromium through its DevTools pipe, which needs no driver and no port."""

import base64
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from select import select
from tempfile import TemporaryDirectory

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe"
)
_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
_CODES = {"Enter": 13, "Tab": 9, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
# Chromium reads from descriptor 3 and writes to 4.
_LAUNCH = "import os, sys; os.dup2(0, 3); os.dup2(1, 4); os.dup2(2, 1); os.execv(sys.argv[1], sys.argv[1:])"
_SETTLED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def find_chromium():
    found = next(filter(None, map(shutil.which, [os.environ.get("GRAPHMIND_CHROMIUM", ""), *_NAMES])), None)
    assert found, "these tests need Chromium on PATH, or named by GRAPHMIND_CHROMIUM"
    return found


@contextmanager
def started(chromium):
    flags = _FLAGS.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [sys.executable, "-c", _LAUNCH, chromium, *flags, f"--user-data-dir={profile}"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, bufsize=0, **pipes) as process:
            try:
                yield Browser(process)
            finally:
                process.terminate()


class Browser:
    def __init__(self, process):
        self._process, self._unread, self._count, self._session = process, b"", 0, {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1440, 860)

    def send(self, method, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._count:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select([self._process.stdout], [], [], 120)[0], "Chromium does not answer"
            chunk = self._process.stdout.read(2**20)
            assert chunk, "Chromium has ended"
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        if "method" in (message := json.loads(text)):
            self.events.append(message)
        return message

    def resize(self, width, height):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def open(self, path, address="", scheme="light"):
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        for url in ("about:blank", path.as_uri() + address):
            self.events.clear()
            self.send("Page.navigate", url=url)
            while not self.happened("Page.loadEventFired"):
                self._receive()
        self.run(_SETTLED)

    def happened(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def problems(self):
        """Exceptions, dialogs, and whatever the browser logged, such as a breach of the page's policy."""
        self.run(_SETTLED)
        return self.happened(
            "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening"
        )

    def run(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map((it) => it.textContent)")

    def go(self, address):
        self.run(f"location.hash = {json.dumps(address)}; {_SETTLED}")

    def press(self, *keys):
        for key in keys:
            text = {"text": "\r" if key == "Enter" else key} if len(key) == 1 or key == "Enter" else {}
            common = {"key": key, "windowsVirtualKeyCode": _CODES.get(key, 0)}
            self.send("Input.dispatchKeyEvent", type="keyDown", **common, **text)
            self.send("Input.dispatchKeyEvent", type="keyUp", **common)
        self.run(_SETTLED)

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])
