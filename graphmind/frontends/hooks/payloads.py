"""Parses the hook payloads of different agents and editors (hosts) into an `Event`, and formats each host's reply."""

from __future__ import annotations

import json
import re

from graphmind.state.session_log import COMPACT, EDIT, END, PROMPT, START

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TOOL = "tool"

# The names here are in lower case and have no underscores.
_KIND_BY_EVENT_NAME = {
    "sessionstart": START,
    "agentspawn": START,
    "userpromptsubmit": PROMPT,
    "beforesubmitprompt": PROMPT,
    "beforeagent": PROMPT,
    "beforeagentstart": PROMPT,
    "posttooluse": TOOL,
    "aftertool": TOOL,
    "toolresult": TOOL,
    "afterfileedit": EDIT,
    "postfilesave": EDIT,
    "precompact": COMPACT,
    "precompress": COMPACT,
    "sessionbeforecompact": COMPACT,
    "sessionend": END,
    "sessionshutdown": END,
}
# This matches the tagged blocks that a host puts before the user's prompt.
_HOST_PREFACE = r"(?s)\A(?:\s*<(hook_context|system-reminder|task-notification|ide_\w+)>.*?</\1>)+"
_COMMON_REPLY_NAMES = {START: "SessionStart", PROMPT: "UserPromptSubmit", TOOL: "PostToolUse"}
# For each host, this lists the kinds of event whose reply reaches the model. Each kind maps to the event name that the
# reply must state.
_REPLY_NAMES = {
    "claude": _COMMON_REPLY_NAMES,
    "codex": _COMMON_REPLY_NAMES,
    "pi": _COMMON_REPLY_NAMES,
    "cursor": _COMMON_REPLY_NAMES,
    "kiro": _COMMON_REPLY_NAMES | {EDIT: ""},
    "gemini": {START: "SessionStart", PROMPT: "BeforeAgent", TOOL: "AfterTool"},
    "vscode": {START: "SessionStart", TOOL: "PostToolUse"},
}


class Event:
    def __init__(self, payload: dict[str, Any], host: str) -> None:
        """Read a payload. `host` is the value of the hook's `--host` option, which may be empty."""
        self.payload = payload
        self.name = self.text("hook_event_name", "hookEventName")
        self.kind = _KIND_BY_EVENT_NAME.get(self.name.lower().replace("_", ""), "")
        self.session = self.text("conversation_id", "session_id", "sessionId")
        self.tool = self.text("tool_name", "toolName")
        # Cursor and VS Code also run Claude Code's hooks, so `--host claude` does not prove which host this is.
        is_certain = host in _REPLY_NAMES and host != "claude"
        self.host = host if is_certain else self._detect_host(guess=host != "claude")

    def text(self, *names: str) -> str:
        """Return the payload's first non-empty string under one of these keys, or ""."""
        return first_text(self.payload, *names)

    def _detect_host(self, *, guess: bool) -> str:
        """Return the host that the payload's keys and event name point to.

        With `guess`, the form of the session's id also counts, although it is weak evidence.
        """
        keys = self.payload.keys()
        if keys & {"cursor_version", "conversation_id", "workspace_roots"}:
            return "cursor"
        if self.name in ("BeforeAgent", "AfterTool", "PreCompress"):
            return "gemini"
        if keys & {"hookEventName", "sessionId"} or self.text("source") == "new":
            return "vscode"
        if "timestamp" in keys:
            return "gemini" if self.kind in (START, END) else "vscode"
        if self.name in ("agentSpawn", "userPromptSubmit", "PostFileSave"):
            return "kiro"
        if guess and self.session.startswith("sess_") and "transcript_path" not in keys:
            return "kiro"
        return "cursor" if self.name[:1].islower() and "_" not in self.name else "claude"

    @property
    def folders(self) -> list[str]:
        """Return the folders where the agent may be working, the likeliest first."""
        roots = self.payload.get("workspace_roots")
        folders = [*(roots if isinstance(roots, list) else ()), self.text("cwd")]
        return [folder for folder in folders if folder and isinstance(folder, str)]

    @property
    def prompt(self) -> str:
        """Return the user's prompt without what the host put before it, such as graphmind's own briefing."""
        return re.sub(_HOST_PREFACE, "", self.text("prompt")).strip()

    @property
    def reply_reaches_model(self) -> bool:
        return self.kind in _REPLY_NAMES[self.host]

    @property
    def restarts_after_compaction(self) -> bool:
        """Say whether the host sends a new start event after it has compacted the model's context."""
        return self.host in ("claude", "codex", "pi")

    def reply(self, context: str) -> str:
        """Wrap `context`, the text for the model, in the reply format of the host."""
        if not context or not self.reply_reaches_model:
            return ""
        if self.host == "kiro":
            return f"{context}\n"
        reply: dict[str, object] = {"continue": True} if self.host == "cursor" and self.kind == PROMPT else {}
        if self.host == "cursor":
            reply["additional_context"] = context
        else:
            reply["hookSpecificOutput"] = {
                "hookEventName": _REPLY_NAMES[self.host][self.kind],
                "additionalContext": context,
            }
        return json.dumps(reply, ensure_ascii=False, separators=(",", ":")) + "\n"


def first_text(values: dict[str, Any], *names: str) -> str:
    """Return the first non-empty string stored under one of these names, or "" if there is none."""
    return next((value for value in map(values.get, names) if value and isinstance(value, str)), "")
