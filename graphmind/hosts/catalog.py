"""Lists the agents and editors (hosts) that graphmind can be installed in, and the files to edit for each."""

from __future__ import annotations

from typing import Any, NamedTuple

from graphmind.hosts.hooks import FlatHooks, NestedHooks, TriggerHooks
from graphmind.hosts.parts import OwnFile, Part
from graphmind.hosts.servers import Server, TomlServer

# Hosts are told to wait this long for a hook. The hook gives up by itself a little earlier.
_TIMEOUT_SECONDS = 10
_TIMEOUT: dict[str, Any] = {"timeout": _TIMEOUT_SECONDS}
_COMMAND_HOOK: dict[str, Any] = {"type": "command", **_TIMEOUT}
_STDIO = {"type": "stdio"}
_COMMON_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse")
_CURSOR_EVENTS = ("sessionStart", "beforeSubmitPrompt", "postToolUse", "afterFileEdit", "preCompact", "sessionEnd")
_GEMINI_EVENTS = ("SessionStart", "BeforeAgent", "AfterTool", "PreCompress", "SessionEnd")
_SKILL = OwnFile("skill", "skill.md")
_SKILL_PATH = "skills/graphmind/SKILL.md"


class HostFile(NamedTuple):
    part: Part  # graphmind adds this to the file.
    project_path: str  # This is relative to the workspace.
    user_path: str = ""  # This is relative to the home folder. By default it is the same as `project_path`.
    user_part: Part | None = None  # If set, this takes the place of `part` with `install --user`.


class Host(NamedTuple):
    files: tuple[HostFile, ...]
    next_step: str  # This tells the user what is left to do after the install.
    # An environment variable can move the host's folder. This pair holds the variable's name and the folder's default
    # path, such as ("CODEX_HOME", ".codex/").
    folder_override: tuple[str, str] = ("", "")


HOSTS = {
    "claude": Host(
        (
            HostFile(Server("mcpServers"), ".mcp.json", ".claude.json"),
            HostFile(
                NestedHooks(dict.fromkeys((*_COMMON_EVENTS, "PreCompact", "SessionEnd"), _COMMAND_HOOK)),
                ".claude/settings.json",
            ),
            HostFile(_SKILL, f".claude/{_SKILL_PATH}"),
        ),
        "Restart Claude Code, and approve the server if it asks.",
        ("CLAUDE_CONFIG_DIR", ".claude/"),
    ),
    "cursor": Host(
        (
            HostFile(Server("mcpServers", _STDIO, "${workspaceFolder}", "${env:NAME}"), ".cursor/mcp.json"),
            HostFile(FlatHooks(dict.fromkeys(_CURSOR_EVENTS, _TIMEOUT), version=1), ".cursor/hooks.json"),
            HostFile(_SKILL, f".cursor/{_SKILL_PATH}"),
        ),
        "Restart Cursor, and enable the server in its MCP settings.",
    ),
    "codex": Host(
        (
            HostFile(TomlServer(), ".codex/config.toml"),
            HostFile(
                NestedHooks(
                    dict.fromkeys((*_COMMON_EVENTS, "PreCompact"), _COMMAND_HOOK)
                    | {"SessionEnd": _COMMAND_HOOK | {"timeout": 3}}
                ),
                ".codex/hooks.json",
            ),
            # Other hosts read `.agents/skills` too, and would warn of a second skill with this name.
            HostFile(_SKILL, f".codex/{_SKILL_PATH}"),
        ),
        "Restart Codex, trust the project, and trust the new hooks in /hooks.",
        ("CODEX_HOME", ".codex/"),
    ),
    "gemini": Host(
        (
            HostFile(Server("mcpServers", reference="${NAME}"), ".gemini/settings.json"),
            HostFile(
                NestedHooks(dict.fromkeys(_GEMINI_EVENTS, _COMMAND_HOOK | {"timeout": _TIMEOUT_SECONDS * 1000})),
                ".gemini/settings.json",
            ),
            HostFile(_SKILL, f".gemini/{_SKILL_PATH}"),
        ),
        "Restart Gemini CLI, and trust the folder if it asks.",
        ("GEMINI_CLI_HOME", ""),
    ),
    "vscode": Host(
        (
            HostFile(
                Server("servers", _STDIO, "${workspaceFolder}"),
                ".vscode/mcp.json",
                ".copilot/mcp-config.json",
                Server("mcpServers", _STDIO),
            ),
            HostFile(
                FlatHooks(dict.fromkeys((*_COMMON_EVENTS, "PreCompact"), _COMMAND_HOOK)),
                ".github/hooks/graphmind.json",
                ".copilot/hooks/graphmind.json",
            ),
            HostFile(_SKILL, f".github/{_SKILL_PATH}", f".copilot/{_SKILL_PATH}"),
        ),
        "Reload VS Code, and trust the server when it asks.",
    ),
    "kiro": Host(
        (
            # Kiro does not say in which folder it starts a server.
            HostFile(
                Server("mcpServers", folder="{root}", reference="${NAME}"),
                ".kiro/settings/mcp.json",
                "",
                Server("mcpServers", reference="${NAME}"),
            ),
            HostFile(TriggerHooks(dict.fromkeys(_COMMON_EVENTS, _TIMEOUT)), ".kiro/hooks/graphmind.json"),
            HostFile(OwnFile("steering", "steering.md"), ".kiro/steering/graphmind.md"),
        ),
        "Restart Kiro, and approve the server's environment variables if it asks.",
    ),
    "pi": Host(
        (
            HostFile(Server("mcpServers", {"exposure": "direct"}), ".pi/mcp.json", ".pi/agent/mcp.json"),
            HostFile(OwnFile("extension", "pi.ts"), ".pi/extensions/graphmind.ts", ".pi/agent/extensions/graphmind.ts"),
            HostFile(_SKILL, f".pi/{_SKILL_PATH}", f".pi/agent/{_SKILL_PATH}"),
        ),
        "Restart pi, and trust the project if it asks.",
        ("PI_CODING_AGENT_DIR", ".pi/agent/"),
    ),
}
GIT = "git"
HOST_NAMES = (*HOSTS, GIT)
