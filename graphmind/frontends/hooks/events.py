"""What graphmind does on each event."""

from __future__ import annotations

import os
import sys

from graphmind.base.errors import GraphmindError
from graphmind.frontends.hooks import pending as marks
from graphmind.frontends.hooks.edited import MAX_EDITS, edited_folder, edits_in
from graphmind.frontends.hooks.nudges import NUDGES, REMINDER, UNREADABLE, nudges_for
from graphmind.frontends.hooks.operation_calls import ask, detach
from graphmind.frontends.hooks.payloads import TOOL, Event
from graphmind.git.folders import checkout_top, common_folder, git_folder, main_checkout
from graphmind.state.folder import MEMORY, state_folder
from graphmind.state.noted_files import noted_files
from graphmind.state.session_log import COMPACT, EDIT, END, PROMPT, START, SessionLog, session_key
from graphmind.state.settings import is_on, setting
from graphmind.state.workspace_root import find_workspace, is_workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NUDGE_EVERY = 10
MAX_PROMPT = 300

# How long a hook waits for a summary to be stored. Some hosts allow little more at a session's end.
_SAVE_SECONDS = {COMPACT: 5, END: 0.9}
# Gemini CLI announces an automatic compaction before every request, whether or not one follows.
_FALSE_ALARMS = 20
# Beside a briefing of so many characters, notes could take a reply past what a host accepts.
_CROWDED = 3500
_IDENTIFYING = ("tool_use_id", "tool_name", "tool_input", "file_path", "edits", "prompt", "source", "generation_id")


def respond(payload: dict[str, Any], host: str, directory: str | None, *, user: bool = False) -> str:
    event = Event(payload, host)
    if not event.name or not (root := _workspace(directory, event.folders, user=user)):
        return ""
    hook = _Hook(event, _checkout_in_use(root, event))
    hook.activity.heard_from(hook.session)
    if not event.kind:
        return ""
    same = repr([hook.session, event.kind, *map(payload.get, _IDENTIFYING)])
    if marks.is_echo(hook.activity, f"{host} {user}", same):
        if event.kind == END:
            hook.activity.record(hook.session, END)
        return ""
    handlers = {START: hook.start, PROMPT: hook.prompt, TOOL: hook.tool, EDIT: hook.edit}
    return event.reply("\n".join(filter(None, handlers.get(event.kind, hook.save)())))


def committed(directory: str | None, *, user: bool = False) -> None:
    """Proposed in the background, so that the commit does not wait."""
    from pathlib import Path

    from graphmind.git.run import commit_id

    if not (root := _workspace(directory, [], user=user)) or not _captures(root) or not (top := checkout_top(root)):
        return
    # A rebase only makes the same commits again.
    is_rebasing = any(os.path.exists(os.path.join(git_folder(top), name)) for name in ("rebase-merge", "rebase-apply"))
    if not is_rebasing and (commit := commit_id(Path(root), "HEAD")):
        detach(root, 0, "memory", "propose-commit", commit)


def _workspace(directory: str | None, folders: list[str], *, user: bool) -> str:
    """Empty where no state may be made: a `.graphmind` there would claim every folder below it."""
    if folder := next(filter(os.path.isdir, folders), None):
        directory = directory and os.path.abspath(os.path.expanduser(directory))
        os.chdir(folder)
    root, home = find_workspace(directory), os.path.realpath(os.path.expanduser("~"))
    # Cursor runs a user's hooks in its own folder.
    own = os.path.dirname(root) == home and os.path.basename(root).startswith(".")
    return "" if root in (home, os.path.dirname(root)) or ((user or own) and not is_workspace(root)) else root


def _checkout_in_use(root: str, event: Event) -> str:
    """An agent that enters a worktree keeps its project folder. Only its edits and its `cwd` say where it is."""
    if (top := checkout_top(root)) is None:
        return root
    for folder in filter(os.path.isdir, (edited_folder(event), event.text("cwd"))):
        other = checkout_top(os.path.realpath(folder))
        if other and (other == top or common_folder(other) == common_folder(top)):
            same_folder = os.path.normpath(os.path.join(other, os.path.relpath(root, top)))
            return same_folder if os.path.isdir(same_folder) else root
    return root


def _captures(root: str) -> bool:
    """Settings that cannot be read may have been meant to switch it off."""
    try:
        return is_on(root, "capture")
    except GraphmindError:
        return False


def _has_memory(root: str) -> bool:
    return os.path.exists(os.path.join(state_folder(main_checkout(root)), MEMORY))


class _Hook:
    def __init__(self, event: Event, root: str) -> None:
        self.event, self.root, self.activity = event, root, SessionLog(root)
        current = None if event.kind == START else self.activity.current()
        self.session = session_key(event.session or current or f"{event.host}-{os.urandom(4).hex()}")

    def start(self) -> list[str]:
        self.activity.record(self.session, START, host=self.event.host, source=self.event.text("source")[:20])
        marks.settle(self.activity, self.session, "brief")
        return [self._brief()]

    def prompt(self) -> list[str]:
        from graphmind.base.redaction import without_secrets

        prompt = self.event.prompt
        if prompt and _captures(self.root):
            text = " ".join(without_secrets(prompt[: 10 * MAX_PROMPT]).split())[:MAX_PROMPT]
            self.activity.record(self.session, PROMPT, text=text.encode(errors="replace").decode())
        for name in nudges_for(prompt):
            marks.owe(self.activity, self.session, name)
        # Cursor does not promise to pass this reply on, and a briefing is too much to lose.
        return self._owed(brief=self.event.host != "cursor") if self.event.is_heard else []

    def tool(self) -> list[str]:
        owed = self._owed()
        if "graphmind" in self.event.tool.lower():
            return owed
        every = self._number("nudge_every", NUDGE_EVERY)
        count = self.activity.count(self.session, "tools")
        room = sum(map(len, owed)) < _CROWDED
        return [*owed, *self.edit(notes=room), *[REMINDER] * bool(room and every and count and count % every == 0)]

    def edit(self, *, notes: bool = True) -> list[str]:
        edits = edits_in(self.event, self.root)
        paths = list(dict.fromkeys(it["path"] for it in edits))
        if paths and _captures(self.root):
            self.activity.record(self.session, EDIT, paths=paths)
        if not (notes and self.event.is_heard):
            if paths:
                marks.owe_notes(self.activity, self.session, paths)
            return []
        owed = dict.fromkeys(marks.settle_notes(self.activity, self.session))
        edits += [{"path": it} for it in owed if it not in paths][:MAX_EDITS]
        if not (edits and _has_memory(self.root)):
            return []
        if (noted := noted_files(self.root)) is not None:
            edits = [it for it in edits if it["path"] in noted]
        return [self._ask("session.edited", edits=edits)] if edits else []

    def save(self) -> list[str]:
        event = self.event
        if event.host == "gemini" and event.kind == COMPACT and event.text("trigger") != "manual":
            if self.activity.count(self.session, "alarms") % _FALSE_ALARMS != 1:
                return []
        else:
            self.activity.record(self.session, event.kind)
            if event.kind == COMPACT and not event.restarts_after_compaction:
                marks.owe(self.activity, self.session, "brief")
        if _captures(self.root):
            detach(self.root, _SAVE_SECONDS[event.kind], "session", "save", "--", self.session)
        return []

    def _owed(self, *, brief: bool = True) -> list[str]:
        """The briefing fills a reply by itself, so nothing else is settled with it."""
        if brief and marks.settle(self.activity, self.session, "brief"):
            return [self._brief()]
        return [text for name, text in NUDGES.items() if marks.settle(self.activity, self.session, name)]

    def _brief(self) -> str:
        tokens = self._number("session_tokens", None)
        return "" if tokens == 0 else self._ask("session.brief", max_tokens=tokens)

    def _number(self, name: str, default: int | None) -> int | None:
        """0 if it is switched off. `doctor` reports a value that cannot be read."""
        try:
            value = setting(self.root, name)
            return 0 if not is_on(self.root, name) else int(value) if value.isdecimal() else default
        except GraphmindError:
            return default

    def _ask(self, operation: str, **arguments: object) -> str:
        try:
            return ask(self.root, operation, session_id=self.session, **arguments)
        except GraphmindError as error:
            print(f"graphmind: {error}", file=sys.stderr)
            return UNREADABLE if operation == "session.brief" else ""
