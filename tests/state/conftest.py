import json
import subprocess

import pytest

from graphmind import Workspace
from graphmind.frontends.hooks.events import respond


class Repository:
    """A checkout, asked afresh each time as a new process would."""

    def __init__(self, path):
        self.path = path

    def git(self, *words):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.test"]
        done = subprocess.run(["git", *identity, *map(str, words)], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit(self, *paths):
        self.git("add", "-f", *paths)
        self.git("commit", "-qm", "change")

    def call(self, operation, **arguments):
        with Workspace(self.path) as workspace:
            return workspace.call(operation, **arguments)

    def add(self, text, **arguments):
        return self.call("memory.add", text=text, **arguments)["chunk_id"]

    def notes(self):
        return sorted(row["text"] for row in self.call("sql", query="SELECT text FROM records")["rows"])

    def choose(self, **settings):
        (self.path / ".graphmind").mkdir(exist_ok=True)
        (self.path / ".graphmind/settings.json").write_text(json.dumps(settings))

    def prompt(self, text):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(self.path), "prompt": text}
        respond(payload, "claude", None)

    def worktree(self, path):
        self.git("worktree", "add", "-q", "--detach", path)
        return Repository(path)

    def clone(self, path):
        self.git("clone", "-q", ".", path)
        return Repository(path)

    def move(self, path):
        self.path = self.path.rename(path)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app").mkdir()
    (tmp_path / "app/cart.py").write_text("def total(x):\n    return x\n")
    made = Repository(tmp_path / "app")
    made.git("init", "-q")
    made.commit(".")
    return made


@pytest.fixture
def files_holding(tmp_path):
    def find(text):
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        return [str(path.relative_to(tmp_path)) for path in files if text.encode() in path.read_bytes()]

    return find
