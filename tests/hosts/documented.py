"""Payloads as each host's documents give them, and what is needed to read replies and files."""

import json
import os
import subprocess

OLD, NEW = "return sum(items)", "return round(sum(items))"
CART = f"def total(items):\n    {OLD}\n\n\ndef weight(items):\n    return len(items)\n"
PATCH = f"*** Begin Patch\n*** Update File: cart.py\n@@\n def total(items):\n-    {OLD}\n+    {NEW}\n*** End Patch"

_USUAL = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "tool": "PostToolUse",
    "compact": "PreCompact",
    "end": "SessionEnd",
}
EVENTS = {
    "claude": _USUAL,
    "codex": _USUAL,
    "pi": _USUAL,
    "vscode": _USUAL | {"end": "Stop"},
    "kiro": _USUAL | {"compact": "Stop", "end": "Stop"},
    "gemini": _USUAL | {"prompt": "BeforeAgent", "tool": "AfterTool", "compact": "PreCompress"},
    "cursor": {
        "start": "sessionStart",
        "prompt": "beforeSubmitPrompt",
        "tool": "postToolUse",
        "compact": "preCompact",
        "end": "sessionEnd",
    },
}


def payload(host, root, kind, session="s1", **more):
    name, file = EVENTS[host].get("tool" if kind == "edit" else kind), str(root / "cart.py")
    usual = {"hook_event_name": name, "session_id": session, "cwd": str(root), "transcript_path": "/t.jsonl"}
    base = {
        "codex": usual | {"model": "gpt-5", "permission_mode": "default"},
        "gemini": usual | {"timestamp": "2026-01-01T00:00:00Z"},
        "vscode": {"hookEventName": name, "sessionId": session, "cwd": str(root), "timestamp": "2026-01-01T00:00:00Z"},
        "kiro": {"hook_event_name": name, "session_id": f"sess_{session}", "cwd": str(root)},
        "cursor": {
            "hook_event_name": name,
            "conversation_id": session,
            "cursor_version": "3.20",
            "workspace_roots": [str(root)],
            "transcript_path": None,
        },
    }.get(host, usual)
    tool, given = {
        "claude": ("Edit", {"file_path": file, "old_string": OLD, "new_string": NEW}),
        "codex": ("apply_patch", {"command": PATCH}),
        "gemini": ("replace", {"file_path": file, "old_string": OLD, "new_string": NEW}),
        "vscode": ("editFiles", {"files": ["cart.py"]}),
        "kiro": ("fs_write", {"command": "str_replace", "path": file, "old_str": OLD, "new_str": NEW}),
        "cursor": ("Write", {"file_path": file, "content": CART.replace(OLD, NEW)}),
        "pi": ("edit", {"path": "cart.py", "edits": [{"oldText": OLD, "newText": NEW}]}),
    }[host]
    particular = {
        "start": {"source": "new" if host == "vscode" else "startup"},
        "tool": {"tool_name": "Read", "tool_input": {"file_path": file}, "tool_response": "…"},
        "edit": {"tool_name": tool, "tool_input": given, "tool_response": {}},
        "compact": {"trigger": "manual"},
        "end": {"reason": "other"},
    }
    return base | particular.get(kind, {}) | more


def context_in(host, kind, reply):
    """Checks that the reply has the host's shape, and no other key."""
    assert len(reply) < 8000
    if not reply or host == "kiro":
        assert not reply.startswith("{")
        return reply
    said = json.loads(reply)
    if host == "cursor":
        assert said.keys() == {"additional_context"} | ({"continue"} if kind == "prompt" else set())
        assert said.get("continue", True) is True
        return said["additional_context"]
    text = said["hookSpecificOutput"]["additionalContext"]
    name = EVENTS[host]["tool" if kind == "edit" else kind]
    assert said == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
    return text


def tree(*folders):
    """Every file's bytes and mode, every link's target, and every folder."""
    paths = [path for folder in folders for path in folder.rglob("*")]
    return {
        path: os.readlink(path) if path.is_symlink() else path.is_file() and (path.read_bytes(), path.stat().st_mode)
        for path in paths
    }


def git(root, *words):
    return subprocess.run(["git", *words], cwd=root, check=True, capture_output=True, text=True).stdout
