import io
import json
import os
import shlex
import sys
from typing import NamedTuple

import pytest

from graphmind.frontends.mpg.program import main

LOGIN = """\
// Signs a user in.
export function login(user) {
  // TODO: add a rate limit
  const session = open(user);
  return session;
}
"""
# The oldest first.
FILES = {
    "src/auth/login.ts": LOGIN,
    "src/db.ts": "export const pool = 1; // TODO tune, or error\n",
    "src/db.test.ts": "// TODO test the pool\n",
    "src/old.py": "# TODO remove: deprecated, todo list, TODOS\n",
    "test/smoke.ts": "// TODO smoke error\n",
    "top.ts": "// TODO top\n",
    "README.md": "# Shop\nTo install it, run make.\nIt has auth, by JWT, in a ProviderContext.\n",
    "conductor/tracks/plan.md": "".join(f"Step {at}: send a Bearer token with call {at}.\n" for at in range(300)),
    "long.txt": "".join("needle".ljust(40, ".") + "\n" if at % 100 == 50 else "x" * 40 + "\n" for at in range(4000)),
    ".hidden/note.md": "TODO hidden\n",
    "dist/out.js": "// TODO built\n",
    ".gitignore": "dist/\n",
    ".git/HEAD": "ref: refs/heads/main\n",
}


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Mpg:
    """Runs a command line in this process, in a small project."""

    def __init__(self, root, patch, capture):
        self.root, self._patch, self._capture = root, patch, capture
        self.path = root / ".mpg/mind-palace.json"

    def __call__(self, line, stdin=None):
        piped = Terminal() if stdin is None else io.TextIOWrapper(io.BytesIO(stdin.encode()))
        self._patch.setattr(sys, "stdin", piped)
        code = main(shlex.split(line) if isinstance(line, str) else line, None)
        out, err = self._capture.readouterr()
        return Ran(code, out.replace(f"{self.root}/", "$/"), err.replace(f"{self.root}/", "$/"))

    def result(self, line, stdin=None):
        ran = self(f"{line} --json", stdin)
        assert ran.code in (0, 1), ran.err
        return ran.json

    def found(self, line, stdin=None):
        """The sources that matched, in order, each once."""
        nodes = self.result(line, stdin)["nodes"]
        return " ".join(dict.fromkeys(node["source"]["id"].removeprefix("$/") for node in nodes))

    def serve(self, *requests):
        lines = [
            request if isinstance(request, str) else json.dumps({"method": request[0], "params": request[1]})
            for request in requests
        ]
        return [json.loads(line) for line in self("--serve", "\n".join(lines)).out.splitlines()]

    @property
    def stashes(self):
        return json.loads(self.path.read_text().replace(f"{self.root}/", "$/"))["stashes"]

    def edit(self, name, **fields):
        palace = json.loads(self.path.read_text())
        palace["stashes"][name] |= fields
        self.path.write_text(json.dumps(palace))


@pytest.fixture
def mpg(tmp_path, monkeypatch, capsys):
    root = tmp_path.resolve() / "shop"
    for age, (name, text) in enumerate(FILES.items()):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        os.utime(root / name, (10**9 + age, 10**9 + age))
    monkeypatch.chdir(root)
    for name in ("MPG_PATTERN", "MPG_MIND_PALACE", "MPG_FORCE_RESET"):
        monkeypatch.delenv(name, raising=False)
    yield Mpg(root, monkeypatch, capsys)
    assert not list(tmp_path.rglob(".graphmind"))


@pytest.fixture
def palace(mpg):
    """The same, with three stashes."""
    mpg("TODO --in src/auth/ src/db.ts --mp-stash auth 'Auth TODOs' --mp-stash-tag p0 --mp-stash-tag auth")
    mpg("TODO --in src/db.ts test/ --mp-stash perf Hot --mp-stash-tag temp")
    mpg("deprecated --in src/ --mp-stash deprecated ''")
    return mpg
