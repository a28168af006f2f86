"""What each host needs, and where it keeps it."""

from __future__ import annotations

from typing import Any, NamedTuple

from graphmind.hosts.hooks import FlatHooks, NestedHooks, TriggerHooks
from graphmind.hosts.parts import OwnFile, Part
from graphmind.hosts.servers import Server, TomlServer

# A hook gives up by itself before this.
_SECONDS = 10
_WAIT: dict[str, Any] = {"timeout": _SECONDS}
_COMMAND: dict[str, Any] = {"type": "command", **_WAIT}
_STDIO = {"type": "stdio"}
_TURN = ("SessionStart", "UserPromptSubmit", "PostToolUse")
_CURSOR = ("sessionStart", "beforeSubmitPrompt", "postToolUse", "afterFileEdit", "preCompact", "sessionEnd")
_GEMINI = ("SessionStart", "BeforeAgent", "AfterTool", "PreCompress", "SessionEnd")
_SKILL = OwnFile("skill", "skill.md")
_SKILL_PATH = "skills/graphmind/SKILL.md"


class Place(NamedTuple):
    part: Part
    project: str  # Relative to the workspace.
    user: str = ""  # Relative to the home folder, if it differs.
    user_part: Part | None = None


class Host(NamedTuple):
    places: tuple[Place, ...]
    then: str  # What the user must still do.
    moved_by: tuple[str, str] = ("", "")  # A variable, and the part of the user's paths that it stands for.


HOSTS = {
    "claude": Host(
        (
            Place(Server("mcpServers"), ".mcp.json", ".claude.json"),
            Place(NestedHooks(dict.fromkeys((*_TURN, "PreCompact", "SessionEnd"), _COMMAND)), ".claude/settings.json"),
            Place(_SKILL, f".claude/{_SKILL_PATH}"),
        ),
        "Restart Claude Code, and approve the server if it asks.",
        ("CLAUDE_CONFIG_DIR", ".claude/"),
    ),
    "cursor": Host(
        (
            Place(Server("mcpServers", _STDIO, "${workspaceFolder}", "${env:NAME}"), ".cursor/mcp.json"),
            Place(FlatHooks(dict.fromkeys(_CURSOR, _WAIT), version=1), ".cursor/hooks.json"),
            Place(_SKILL, f".cursor/{_SKILL_PATH}"),
        ),
        "Restart Cursor, and enable the server in its MCP settings.",
    ),
    "codex": Host(
        (
            Place(TomlServer(), ".codex/config.toml"),
            Place(
                NestedHooks(
                    dict.fromkeys((*_TURN, "PreCompact"), _COMMAND) | {"SessionEnd": _COMMAND | {"timeout": 3}}
                ),
                ".codex/hooks.json",
            ),
            # Other hosts read `.agents/skills` too, and would warn of a second skill with this name.
            Place(_SKILL, f".codex/{_SKILL_PATH}"),
        ),
        "Restart Codex, trust the project, and trust the new hooks in /hooks.",
        ("CODEX_HOME", ".codex/"),
    ),
    "gemini": Host(
        (
            Place(Server("mcpServers", reference="${NAME}"), ".gemini/settings.json"),
            Place(
                NestedHooks(dict.fromkeys(_GEMINI, _COMMAND | {"timeout": _SECONDS * 1000})), ".gemini/settings.json"
            ),
            Place(_SKILL, f".gemini/{_SKILL_PATH}"),
        ),
        "Restart Gemini CLI, and trust the folder if it asks.",
        ("GEMINI_CLI_HOME", ""),
    ),
    "vscode": Host(
        (
            Place(
                Server("servers", _STDIO, "${workspaceFolder}"),
                ".vscode/mcp.json",
                ".copilot/mcp-config.json",
                Server("mcpServers", _STDIO),
            ),
            Place(
                FlatHooks(dict.fromkeys((*_TURN, "PreCompact"), _COMMAND)),
                ".github/hooks/graphmind.json",
                ".copilot/hooks/graphmind.json",
            ),
            Place(_SKILL, f".github/{_SKILL_PATH}", f".copilot/{_SKILL_PATH}"),
        ),
        "Reload VS Code, and trust the server when it asks.",
    ),
    "kiro": Host(
        (
            # Kiro does not say in which folder it starts a server.
            Place(
                Server("mcpServers", folder="{root}", reference="${NAME}"),
                ".kiro/settings/mcp.json",
                "",
                Server("mcpServers", reference="${NAME}"),
            ),
            Place(TriggerHooks(dict.fromkeys(_TURN, _WAIT)), ".kiro/hooks/graphmind.json"),
            Place(OwnFile("steering", "steering.md"), ".kiro/steering/graphmind.md"),
        ),
        "Restart Kiro, and approve the server's environment variables if it asks.",
    ),
    "pi": Host(
        (
            Place(Server("mcpServers", {"exposure": "direct"}), ".pi/mcp.json", ".pi/agent/mcp.json"),
            Place(OwnFile("extension", "pi.ts"), ".pi/extensions/graphmind.ts", ".pi/agent/extensions/graphmind.ts"),
            Place(_SKILL, f".pi/{_SKILL_PATH}", f".pi/agent/{_SKILL_PATH}"),
        ),
        "Restart pi, and trust the project if it asks.",
        ("PI_CODING_AGENT_DIR", ".pi/agent/"),
    ),
}
GIT = "git"
NAMES = (*HOSTS, GIT)
