"""The editors alone, with no receipt to fall back on."""

import json
import re
import tomllib
from pathlib import Path

import pyjson5
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmind.base.environment import VARIABLES
from graphmind.hosts import jsonc
from graphmind.hosts.parts import Setup
from graphmind.hosts.servers import TomlServer

SETUP = Setup("codex", ("/a b/graphmind",), Path("/"), False)

_GAPS = st.sampled_from(["", " ", "\n", "\n\t", "\r\n  ", ' // c, "}\n', "/* c ] */", "\n\n/*c\n*/ "])


@st.composite
def _objects(draw, depth=2):
    keys, text = draw(st.lists(st.sampled_from("abh"), unique=True)), "{"
    for key in keys:
        plain = st.sampled_from(["1.0", '"//,}"', '"\\""', "[]", "[1, 2,]", '"é"'])
        value = draw(_objects(depth - 1) if key == "h" and depth else st.just("{}") if key == "h" else plain)
        comma = "," if key != keys[-1] or draw(st.booleans()) else ""
        text += f'{draw(_GAPS)}"{key}":{draw(_GAPS)}{value}{draw(_GAPS)}{comma}'
    return text + draw(_GAPS) + "}"


@settings(max_examples=60)
@given(_objects(), _GAPS)
def test_a_put_and_a_delete_change_nothing_else(text, around):
    text, comments = around + text + around, lambda content: re.findall(r'// c, "}|/\*.*?\*/', content, re.DOTALL)
    before = pyjson5.decode(text)
    added = jsonc.put(text, ("h", "new", 0), {"x": 1})
    assert pyjson5.decode(added) == before | {"h": before.get("h", {}) | {"new": [{"x": 1}]}}
    left = iter(added)
    assert all(character in left for character in text), "only insertions"
    for key in pyjson5.decode(added):
        without = jsonc.delete(added, [key])
        assert pyjson5.decode(without) == {
            setting_name: value for setting_name, value in pyjson5.decode(added).items() if setting_name != key
        }
    undone = jsonc.delete(added, ("h", "new") if "h" in before else ("h",))
    assert pyjson5.decode(undone) == before and comments(undone) == comments(text)


@pytest.mark.parametrize("indent", ["  ", "    ", "\t"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_entry_is_laid_out_like_its_neighbours(indent, newline):
    def laid_out(value):
        return "\ufeff" + json.dumps(value, indent=indent).replace("\n", newline)

    text = laid_out({"a": {"b": 1}})
    added = jsonc.put(text, ("a", "c", 0), {"d": [1]})
    assert added == laid_out({"a": {"b": 1, "c": [{"d": [1]}]}})
    assert jsonc.delete(added, ("a", "c")) == text


def test_null_and_repeated_keys_are_read_as_a_host_reads_them():
    assert json.loads(jsonc.put('{"a": null}', ("a", "b"), 1)) == {"a": {"b": 1}}
    assert json.loads(jsonc.put('{"a": {}, "a": {"c": 2}}', ("a", "b"), 1)) == {"a": {"c": 2, "b": 1}}


@pytest.mark.parametrize(
    "text",
    [
        '# top\nmodel = "x"\n\n[mcp_servers.other]  # why\ncommand = "y"\n\n# about z\n[z]\na = 1\n',
        'mcp_servers = { other = { command = "y" } }\n',
        'mcp_servers.other.command = "y"\r\n',
        "\ufeff[mcp_servers]\n",
    ],
)
def test_toml_keeps_everything_else(text):
    added = TomlServer().add(text, SETUP)
    servers = tomllib.loads(added.lstrip("\ufeff"))["mcp_servers"]
    assert servers["graphmind"] == {"command": "/a b/graphmind", "args": ["mcp"], "env_vars": list(VARIABLES)}
    assert TomlServer().add(added, SETUP) == added
    assert TomlServer().remove(added, "").replace(" ", "") == text.replace(" ", "")


def test_toml_keeps_the_comment_of_the_table_that_follows():
    text = '[mcp_servers.graphmind]\ncommand = "old"\n\n[mcp_servers.graphmind.env]\nA = "1"\n\n# about z\n[z]\n'
    added = TomlServer().add(text, SETUP)
    assert tomllib.loads(added)["mcp_servers"]["graphmind"]["env"] == {"A": "1"} and "old" not in added
    assert TomlServer().remove(added, "").strip() == "# about z\n[z]"
