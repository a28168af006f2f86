"""What each host's payloads mean, and the shape of the replies that it takes."""

from __future__ import annotations

import json
import re

from graphmind.state.session_log import COMPACT, EDIT, END, PROMPT, START

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TOOL = "tool"

# In small letters and without underscores.
_KINDS = {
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
_PREFACE = r"(?s)\A(?:\s*<(hook_context|system-reminder|task-notification|ide_\w+)>.*?</\1>)+"
_USUAL = {START: "SessionStart", PROMPT: "UserPromptSubmit", TOOL: "PostToolUse"}
# The events whose reply reaches the model, and their names in it.
_HEARD = {
    "claude": _USUAL,
    "codex": _USUAL,
    "pi": _USUAL,
    "cursor": _USUAL,
    "kiro": _USUAL | {EDIT: ""},
    "gemini": {START: "SessionStart", PROMPT: "BeforeAgent", TOOL: "AfterTool"},
    "vscode": {START: "SessionStart", TOOL: "PostToolUse"},
}


class Event:
    def __init__(self, payload: dict[str, Any], host: str) -> None:
        """`host` is the one whose configuration named the hook, if that is known."""
        self.payload = payload
        self.name = self.text("hook_event_name", "hookEventName")
        self.kind = _KINDS.get(self.name.lower().replace("_", ""), "")
        self.session = self.text("conversation_id", "session_id", "sessionId")
        self.tool = self.text("tool_name", "toolName")
        # Cursor and VS Code also run Claude Code's hooks.
        self.host = host if host in _HEARD and host != "claude" else self._host(guess=host != "claude")

    def text(self, *names: str) -> str:
        return first_text(self.payload, *names)

    def _host(self, *, guess: bool) -> str:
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
        """Where the work is, the likeliest first."""
        roots = self.payload.get("workspace_roots")
        folders = [*(roots if isinstance(roots, list) else ()), self.text("cwd")]
        return [it for it in folders if it and isinstance(it, str)]

    @property
    def prompt(self) -> str:
        """Without what the host has put before it, which in Gemini CLI is graphmind's own briefing."""
        return re.sub(_PREFACE, "", self.text("prompt")).strip()

    @property
    def is_heard(self) -> bool:
        return self.kind in _HEARD[self.host]

    @property
    def restarts_after_compaction(self) -> bool:
        return self.host in ("claude", "codex", "pi")

    def reply(self, context: str) -> str:
        if not context or not self.is_heard:
            return ""
        if self.host == "kiro":
            return f"{context}\n"
        reply: dict[str, object] = {"continue": True} if self.host == "cursor" and self.kind == PROMPT else {}
        if self.host == "cursor":
            reply["additional_context"] = context
        else:
            reply["hookSpecificOutput"] = {"hookEventName": _HEARD[self.host][self.kind], "additionalContext": context}
        return json.dumps(reply, ensure_ascii=False, separators=(",", ":")) + "\n"


def first_text(values: dict[str, Any], *names: str) -> str:
    return next((value for name in names if isinstance(value := values.get(name), str) and value), "")
