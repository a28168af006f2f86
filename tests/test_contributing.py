"""Checks CONTRIBUTING.md and docs/architecture.md against the code."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
GUIDE = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text("utf-8")
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
CONTRACTS = SETTINGS["tool"]["importlinter"]["contracts"]


def test_the_traced_call_prints_what_the_guide_shows(capsys):
    snippet, output = re.search(r"(?s)<<'END'\n(.*?)END\n```\s*```text\n(.*?)```", GUIDE).groups()
    exec(snippet, {})
    assert capsys.readouterr().out == output


@pytest.mark.parametrize("page", [GUIDE, ARCHITECTURE], ids=["guide", "architecture"])
def test_the_files_that_are_named_exist(page):
    paths = re.findall(r"`([\w.]+/[\w./]*)`", page)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists() and not (ROOT / "graphmind" / path).exists()] == []


def test_the_links_of_the_guide_lead_somewhere():
    links = re.findall(r"\]\(([\w/.-]+\.md)", GUIDE)
    assert links and [link for link in links if not (ROOT / link).exists()] == []


def test_the_map_lists_the_layers_in_order():
    layers = next(contract["layers"] for contract in CONTRACTS if contract["type"] == "layers")
    assert [f"graphmind.{name}" for name in re.findall(r"(?m)^\| `(\w+)` \|", ARCHITECTURE)] == layers
