"""A host that filters a server's environment passes on graphmind's variables, by name."""

import json
import os
import re
import tomllib
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

import graphmind as package
from graphmind import Workspace
from graphmind.base.environment import VARIABLES, drop_unset_references
from graphmind.hosts.status import host_statuses

FILES = {
    "codex": ".codex/config.toml",
    "cursor": ".cursor/mcp.json",
    "gemini": ".gemini/settings.json",
    "kiro": ".kiro/settings/mcp.json",
}


def entry_in(root, host):
    text = (root / FILES[host]).read_text()
    return (tomllib.loads(text)["mcp_servers"] if host == "codex" else json.loads(text)["mcpServers"])["graphmind"]


def server_environment(host, entry):
    """What a host that passes nothing of its own accord makes of the entry."""

    def expanded(reference):
        return os.environ.get(reference[1], "" if host == "cursor" else reference[0])

    pattern = r"\$\{env:(\w+)\}" if host == "cursor" else r"\$\{(\w+)\}"
    named = {name: os.environ[name] for name in ("HOME", "PATH", *entry.get("env_vars", ())) if name in os.environ}
    return named | {name: re.sub(pattern, expanded, value) for name, value in entry.get("env", {}).items()}


@pytest.mark.parametrize("host", FILES)
def test_the_server_gets_the_values_that_the_host_has_and_the_file_none(root, graphmind, monkeypatch, host):
    monkeypatch.setenv("GRAPHMIND_EMBED_KEY", "a-secret")
    graphmind("install", host)
    assert "a-secret" not in (root / FILES[host]).read_text()
    monkeypatch.setenv("GRAPHMIND_AUTHOR", "Set later")
    wanted = {name: os.environ[name] for name in VARIABLES if os.environ.get(name)}
    monkeypatch.setattr(os, "environ", server_environment(host, entry_in(root, host)))
    drop_unset_references()
    assert {name: os.environ[name] for name in VARIABLES if name in os.environ} == wanted


@pytest.mark.parametrize("host", ["codex", "kiro"])
def test_the_tenant_and_the_capture_setting_hold_in_the_server(root, graphmind, monkeypatch, host):
    monkeypatch.setenv("GRAPHMIND_TENANT", "acme")
    monkeypatch.setenv("GRAPHMIND_CAPTURE", "off")
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")
    graphmind("install", host)
    entry = entry_in(root, host)
    server = StdioServerParameters(
        command=entry["command"], args=entry["args"], env=server_environment(host, entry), cwd=root
    )

    async def session():
        async with Client(server) as client:
            await client.call_tool("seek", {"pattern": "UNRECORDED"})
            await client.call_tool("remember", {"text": "Acme pays late"})

    anyio.run(session)
    with Workspace(root) as workspace:
        assert workspace.call("memory.list")["total"] == 1
    assert not list(root.glob(".graphmind/sessions/*.jsonl"))


@pytest.mark.parametrize(
    ("host", "old"),
    [
        (
            "codex",
            '[mcp_servers.graphmind]\ncommand = "sh"\nenv_vars = ["MINE", { name = "FAR", source = "remote" }]\n',
        ),
        ("codex", '[mcp_servers.graphmind]\ncommand = "sh"\n[mcp_servers.graphmind.env]\nGRAPHMIND_JOBS = "MINE"\n'),
        ("cursor", '{"mcpServers": {"graphmind": {"command": "sh", "env": {"GRAPHMIND_JOBS": "MINE"}}}}'),
    ],
)
def test_doctor_notices_an_old_entry_and_install_mends_it(root, graphmind, host, old):
    (path := root / FILES[host]).parent.mkdir()
    path.write_text(old)
    [wiring] = host_statuses(root, user=False)
    assert "does not pass GRAPHMIND_TENANT, GRAPHMIND_CAPTURE" in wiring.problems[0]
    graphmind("install", host)
    assert not host_statuses(root, user=False)[0].problems and "MINE" in str(entry_in(root, host))
    assert "updated" not in graphmind("install", host)
    graphmind("uninstall", host)
    assert path.read_text() == old


def test_every_variable_that_the_code_or_the_docs_name_is_passed():
    folder = Path(package.__file__).parent
    texts = [path.read_text() for path in (*folder.rglob("*.py"), folder.parent / "docs/limits.md")]
    named = {name for text in texts for name in re.findall(r"GRAPHMIND_[A-Z_]*[A-Z]", text)}
    # The token is for `serve --http` alone.
    assert named - {"GRAPHMIND_TOKEN"} <= set(VARIABLES)
