"""Follows docs/tutorial.md with the real program, and compares each output with the one that the page shows.

An `sh` block is run, and so is each `$` line of a `console` block. The `json` block is an agent's tool call, and the
`text` block is its answer. The install command is in a block without a language, and is not run.
"""

import json
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

PAGE = (Path(__file__).parent.parent / "docs/tutorial.md").read_text("utf-8")
BLOCKS = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", PAGE)
RECORD_ID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f-]{27})?\b")


def mask_ids(text):
    return RECORD_ID.sub("ID", text)


def shell_script():
    """Returns one script of the page's commands. It echoes each `$` line, so its output reads like the page."""
    lines = []
    for kind, text in BLOCKS:
        if kind == "sh":
            lines.append(text)
        elif kind == "console":
            for command in re.findall(r"(?m)^\$ (.*)", text):
                lines += ["cat <<'PROMPT'", f"$ {command}", "PROMPT", command]
    return "\n".join(lines)


def shown(wanted_kind):
    return "".join(text for kind, text in BLOCKS if kind == wanted_kind)


async def call_as_agent(root, tool_call):
    """Starts the server that `install` configured, as an agent would, and returns the text of one answer."""
    server = json.loads((root / ".mcp.json").read_text("utf-8"))["mcpServers"]["graphmind"]
    async with Client(StdioServerParameters(**server, cwd=root, env=dict(os.environ))) as client:
        [answer] = (await client.call_tool(tool_call["name"], tool_call["arguments"])).content
    return answer.text


def test_the_tutorial_shows_what_its_commands_print(tmp_path, monkeypatch):
    git_config = tmp_path / "gitconfig"
    git_config.write_text("[user]\nname = Reader\nemail = reader@example.com\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(git_config))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)

    done = subprocess.run(
        ["sh", "-ec", shell_script()],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=120,
    )

    assert mask_ids(done.stdout) == mask_ids(shown("console"))
    assert done.returncode == 0
    answer = anyio.run(call_as_agent, tmp_path / "shop", json.loads(shown("json")))
    assert mask_ids(answer) == mask_ids(shown("text"))
