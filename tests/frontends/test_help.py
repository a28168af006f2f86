"""The help lists every command once, and offers only the arguments that have an effect."""

import pytest

from graphmind import UsageError
from graphmind.frontends import cli
from graphmind.frontends.cli import build_cli
from graphmind.frontends.help_panels import GROUP_DESCRIPTIONS, PANELS
from graphmind.operations import common_arguments
from graphmind.operations.catalog import TOOLS, all_operations
from tests.processes import result, run

KILN = "=== kiln.py\ndef fire(): ...\ndef outline():\n    fire()"


@pytest.mark.parametrize("group", ["", *GROUP_DESCRIPTIONS])
def test_every_command_is_in_one_panel_with_a_whole_sentence(group, capsys, monkeypatch):
    commands = build_cli().commands[group].commands if group else build_cli().commands
    assert sorted(" ".join(PANELS[group].values()).split()) == sorted(commands)

    monkeypatch.setenv("COLUMNS", "80")
    assert cli.run([*group.split(), "--help"]) == 0
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= 80
    for title in PANELS[group]:
        panel = text.partition(f"\n{title}:\n")[2].partition("\n\n")[0]
        rows = panel.replace("\n   ", " ").splitlines()
        assert [row.split()[0] for row in rows] == PANELS[group][title].split()
        assert [row for row in rows if not row.endswith(".") or row.endswith("...")] == []


def test_every_tool_name_is_a_command():
    assert TOOLS.keys() <= build_cli().commands.keys()


@pytest.mark.parametrize(
    ("words", "same"),
    [
        ("definition fire", "def fire"),
        ("read fire", "show fire"),
        ("read outline", "show outline"),
        ("read outline kiln.py", "outline kiln.py"),
        ("related fire", "refs fire"),
        ("related outline --action callees", "callees outline"),
    ],
)
def test_a_tool_name_runs_its_command(project, words, same):
    root = project(KILN).path
    assert result(root, *words.split()) == result(root, *same.split())


def test_remember_and_recall(project):
    root = project(KILN).path
    stored = result(root, "remember", "The kiln cools overnight.", "--symbol", "fire")
    assert result(root, "recall", "kiln cools")["results"][0]["chunk_id"] == stored["chunk_id"]


def test_help_offers_only_the_common_arguments_that_have_an_effect(tmp_path):
    flags = ("--max-tokens", "--offset", "--tenant-id", "--project-id", "--repo")

    def offered(*command):
        text = run(tmp_path, *command, "--help").stdout
        return [flag for flag in flags if flag in text]

    assert offered("callers") == list(flags)
    assert offered("memory", "add") == ["--tenant-id", "--project-id"]
    assert offered("status") == ["--max-tokens", "--offset", "--repo"]


def test_the_tables_of_common_arguments_name_real_operations():
    known = {*all_operations(), *(f"{operation.group}." for operation in all_operations().values())}
    tables = ("_TAKE_REPO", "_IGNORE_TENANT", "_IGNORE_PROJECT", "_WRITES_WITH_BUDGET")
    assert {name for table in tables for name in getattr(common_arguments, table)} <= known


def test_an_argument_that_would_be_ignored_with_harm_is_refused(project):
    workspace = project(KILN)
    workspace.call("palace.stash", name="fires", operation="seek", arguments={"pattern": "fire"})
    with pytest.raises(UsageError, match="no project"):
        workspace.call("palace.prune", keep=0, project_id="other")
    with pytest.raises(UsageError, match="no further pages"):
        workspace.memory_add("Stored twice?", offset=1)
    assert workspace.palace_list()["total"] == 1
    assert workspace.memory_list()["total"] == 0
