import json
import os
import shutil
import typing

import pytest

from graphmind import UsageError, Workspace
from graphmind.frontends import install_commands as installing
from graphmind.hosts import jsonc
from graphmind.hosts.catalog import HOST_NAMES, HOSTS
from graphmind.hosts.installer import files_for
from graphmind.hosts.status import host_statuses
from graphmind.state.settings import find_setting_problems, is_on
from tests.hosts.documented import tree

JSON = '\ufeff// mine\r\n{\r\n\t"mcpServers": {"other": {"command": "x"},}, /* kept */\r\n\t"servers": {\r\n\t},\r\n}'
TOML = '# mine\r\nmodel = "x" # kept'


def fill(host, root, user):
    paths = [host_file for host_file in files_for(host, root, user=user) if host_file.suffix in (".json", ".toml")]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((TOML if path.suffix == ".toml" else JSON).encode())
        path.chmod(0o640)
    return paths


def failures(root):
    with Workspace(root) as workspace:
        return {check["name"]: check["detail"] for check in workspace.call("doctor")["checks"] if not check["ok"]}


def test_the_command_takes_every_host():
    assert typing.get_args(typing.get_args(installing.Host)[0]) == HOST_NAMES


@pytest.mark.parametrize("filled", [False, True])
@pytest.mark.parametrize("scope", ["--project", "--user"])
@pytest.mark.parametrize("host", HOSTS)
def test_uninstall_restores_every_byte(graphmind, root, home, host, scope, filled):
    paths = fill(host, root, scope == "--user") if filled else []
    before, untouched = tree(root, home), tree(root if scope == "--user" else home)
    assert "would " in graphmind("install", host, scope, "--dry-run") and tree(root, home) == before

    graphmind("install", host, scope)
    installed = tree(root, home)
    assert tree(root if scope == "--user" else home) == untouched
    for path, parts in files_for(host, root, user=scope == "--user").items():
        found = [part.find(path.read_bytes().decode()) for part in parts]
        assert all(status and not status.missing_events for status in found)
    for path in paths:
        data = path.read_bytes()
        assert b"mine" in data and b"kept" in data and data.count(b"\n") == data.count(b"\r\n")
        assert installed[path][1] == before[path][1]

    assert "creat" not in graphmind("install", host, scope) and tree(root, home) == installed
    assert "would " in graphmind("uninstall", host, scope, "-n") and tree(root, home) == installed
    graphmind("uninstall", host, scope)
    assert tree(root, home) == before
    graphmind("uninstall", host, scope)
    assert tree(root, home) == before


@pytest.mark.parametrize("receipt", [True, False])
def test_all_hosts_at_once_come_out_in_any_order(graphmind, root, receipt):
    before = tree(root)
    for host in HOST_NAMES:
        graphmind("install", host)
    if not receipt:
        shutil.rmtree(root / ".graphmind")
    for host in HOST_NAMES:
        graphmind("uninstall", host)
    assert tree(root) == before


def test_what_is_written_has_each_hosts_shape(graphmind, root):
    for host in HOSTS:
        graphmind("install", host, "--command", "graphmind")

    def read(path):
        return json.loads((root / path).read_text())

    def hook(host, **more):
        return {"command": f"graphmind hook --host {host} --project", **more}

    assert read(".mcp.json") == {"mcpServers": {"graphmind": {"command": "graphmind", "args": ["mcp"]}}}
    assert read(".claude/settings.json")["hooks"]["SessionEnd"] == [
        {"hooks": [hook("claude", type="command", timeout=10)]}
    ]
    assert read(".gemini/settings.json")["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] == 10_000
    assert read(".codex/hooks.json")["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] == 3
    assert read(".cursor/hooks.json")["version"] == 1
    assert read(".cursor/hooks.json")["hooks"]["sessionStart"] == [hook("cursor", timeout=10)]
    assert read(".vscode/mcp.json")["servers"]["graphmind"]["type"] == "stdio"
    assert read(".github/hooks/graphmind.json")["hooks"]["SessionStart"] == [hook("vscode", type="command", timeout=10)]
    assert read(".kiro/hooks/graphmind.json")["hooks"][0]["action"] == hook("kiro", type="command")
    assert read(".pi/mcp.json")["mcpServers"]["graphmind"]["exposure"] == "direct"
    assert (root / ".claude/skills/graphmind/SKILL.md").read_text().startswith("---\nname: graphmind\n")


def test_later_edits_outlive_a_reinstall_and_an_uninstall(graphmind, root):
    (path := root / ".claude/settings.json").parent.mkdir()
    theirs = '{\n  // mine\n  "hooks": {\n    "PostToolUse": [\n      {"hooks": [{"command": "lint"}]}\n    ]\n  }\n}\n'
    path.write_text(theirs)
    graphmind("install", "claude")
    beside = jsonc.put(path.read_text(), ("hooks", "SessionStart", 0, "hooks", 1), {"command": "hello"})
    path.write_text(beside.replace("mine", "still mine"))
    graphmind("install", "claude", "--command", "/new place/gm")
    assert path.read_text().count("'/new place/gm' hook") == path.read_text().count(" hook ") == 5
    graphmind("uninstall", "claude")
    assert path.read_text().startswith(theirs.replace("mine", "still mine")[:-8])
    assert jsonc.load(path.read_text())["hooks"] == {
        "PostToolUse": [{"hooks": [{"command": "lint"}]}],
        "SessionStart": [{"hooks": [{"command": "hello"}]}],
    }


def test_a_server_set_up_by_hand_keeps_its_flags_and_comes_back(graphmind, root):
    theirs = '{"mcpServers": {"graphmind": {"command": "gm", "args": ["mcp", "--allow-urls"], "env": {"A": "1"}}}}'
    (path := root / ".mcp.json").write_text(theirs)
    graphmind("install", "claude", "--command", "graphmind")
    assert path.read_text() == theirs.replace('"gm"', '"graphmind"')
    assert "uninstall again" in graphmind("uninstall", "claude") and path.read_text() == theirs
    graphmind("uninstall", "claude")
    assert not path.exists()


@pytest.mark.parametrize(
    ("host", "name", "data", "said"),
    [
        ("claude", ".claude/settings.json", b'{\n"hooks": {\n"a" 1}}', "line 3"),
        ("claude", ".claude/settings.json", b"[]", "JSON object"),
        ("claude", ".claude/settings.json", b'{"hooks": []}', "hooks must be an object"),
        ("claude", ".claude/settings.json", b'{"hooks": {"SessionEnd": {}}}', "SessionEnd must be a list"),
        ("claude", ".claude/settings.json", b'{"a":' * 100_000, "nested"),
        ("claude", ".claude/settings.json", b"{} /* open", "line 1"),
        ("claude", ".claude/settings.json", "{}".encode("utf-16"), "UTF-8"),
        ("claude", ".claude", b"a file", "not a folder"),
        ("codex", ".codex/config.toml", b"a = 1\nb =", "TOML"),
        ("codex", ".codex/config.toml", b"mcp_servers = 3", "must be"),
    ],
    ids=lambda parameter: str(parameter)[:20],
)
def test_an_unreadable_file_stops_the_whole_install(graphmind, root, host, name, data, said):
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).write_bytes(data)
    before = tree(root)
    with pytest.raises(UsageError, match=f"{name}.*{said}.*nothing was changed"):
        graphmind("install", host)
    assert tree(root) == before


@pytest.mark.parametrize("data", [b"", b"\n", b"\xef\xbb\xbf", b"// nothing", b"{ }", b'{"a": "\\ud83d"} // caf\xe9'])
def test_odd_files_and_links_come_back(graphmind, root, home, data):
    (home / "real.json").write_bytes(data)
    (root / ".mcp.json").symlink_to(home / "real.json")
    before = tree(root, home)
    graphmind("install", "claude")
    assert "graphmind" in jsonc.load((home / "real.json").read_text(errors="replace"))["mcpServers"]
    graphmind("uninstall", "claude")
    assert tree(root, home) == before


def test_a_skill_without_the_mark_is_the_users(graphmind, root):
    (skill := root / ".claude/skills/graphmind/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("mine")
    graphmind("install", "claude")
    graphmind("uninstall", "claude")
    assert skill.read_text() == "mine"


def test_a_hosts_own_variable_moves_its_files(graphmind, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "c"))
    graphmind("install", "CLAUDE", "--user")
    assert sorted(os.listdir(home / "c")) == [".claude.json", "settings.json", "skills"]
    with pytest.raises(UsageError, match="not a project"):
        graphmind("install", "claude", folder=home)


def test_init_sets_the_scope_and_one_block(graphmind, root):
    (root / "AGENTS.md").write_bytes(theirs := b"# Rules\r\nBe brief.")
    (root / "CLAUDE.md").symlink_to("AGENTS.md")
    before = tree(root)
    assert "would " in graphmind("init", "--dry-run") and tree(root) == before
    graphmind("init", "--tenant-id", "acme")
    written = (root / "AGENTS.md").read_bytes()
    assert written.startswith(theirs) and written.count(b"graphmind:start") == 1
    assert "Tenant acme, project project" in graphmind("init") and (root / "AGENTS.md").read_bytes() == written
    with Workspace(root) as workspace:
        workspace.call("memory.add", text="Kept for acme.")
        assert workspace.call("memory.list", tenant_id="acme")["results"][0]["project_id"] == "project"
    graphmind("init", "--no-guidance")
    assert (root / "AGENTS.md").read_bytes() == theirs
    (root / "AGENTS.md").write_text("<!-- graphmind:start -->\nmine\n")
    with pytest.raises(UsageError, match="not one pair"):
        graphmind("init")


def test_a_setting_that_has_no_effect_is_reported(root):
    (root / ".graphmind").mkdir()
    (file := root / ".graphmind/settings.json").write_text('{"Capture": "Disabled", "nudge-every": 3, "backups": true}')
    assert find_setting_problems(str(root)) == [] and not is_on(str(root), "capture")
    file.write_text('{"tenant_id": "acme", "capture": "never", "nudge_every": "ten"}')
    unknown, *values = find_setting_problems(str(root))
    assert unknown.startswith("'tenant_id' is not one of tenant, project")
    assert values == ["capture must be on or off, not 'never'", "nudge_every must be a whole number or off, not 'ten'"]


def test_doctor_names_what_is_wrong_with_the_wiring(graphmind, root):
    for host in ("claude", "gemini", "git"):
        graphmind("install", host)
    (root / ".vscode").mkdir()
    (root / ".vscode/mcp.json").write_text("broken, and none of graph mind's business")
    assert [(status.host, status.problems) for status in host_statuses(root, user=False)] == [
        ("claude", []),
        ("gemini", []),
        ("git", []),
    ]

    graphmind("install", "pi", "--user", "--command", "/nowhere/graphmind")
    (root / ".mcp.json").write_text("{}")
    (path := root / ".claude/settings.json").write_text(jsonc.delete(path.read_text(), ("hooks", "PreCompact")))
    (path := root / ".gemini/settings.json").write_text(path.read_text() + "}")
    (root / ".git/hooks/post-commit").chmod(0o644)
    (root / ".graphmind/settings.json").write_text('{"nudge_every": "often"}')
    found = failures(root)
    assert "lost its server" in found["claude"] and "no hook for PreCompact" in found["claude"]
    assert "graphmind.ts runs /nowhere/graphmind" in found["pi --user"] and "not executable" in found["git"]
    assert "not valid JSON" in found["gemini"] and "often" in found["settings"]
    for host in ("claude", "git"):
        graphmind("install", host)
    assert [status.host for status in host_statuses(root, user=False) if status.problems] == ["gemini"]
