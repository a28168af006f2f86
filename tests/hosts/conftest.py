import subprocess

import pytest

from graphmind.frontends import cli
from graphmind.frontends.invocation import Invocation
from graphmind.index.context import Caller


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Nothing here may see or touch the real one."""
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("PI_CODING_AGENT_DIR", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.setenv(f"GIT_{name}", "test")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # A hook sets these for its own process, which here is the tests'.
    monkeypatch.setenv("GRAPHMIND_LOCK_TIMEOUT", "30")
    monkeypatch.chdir(tmp_path)
    return home


@pytest.fixture
def root(tmp_path):
    subprocess.run(["git", "init", "-q", root := tmp_path / "project"], check=True)
    return root


@pytest.fixture
def graphmind(root):
    """Runs a command line in this process, and returns what it printed."""

    def run(*words, folder=root):
        output = []
        cli.execute(["-C", str(folder), *words], Invocation(Caller(str(folder)), output.append, False))
        return "".join(output)

    return run
