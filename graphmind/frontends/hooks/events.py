"""Handles each kind of hook event: it logs the event, and replies with a briefing, notes or a hint."""

from __future__ import annotations

import os
import sys

from graphmind.base.errors import GraphmindError
from graphmind.frontends.hooks import pending
from graphmind.frontends.hooks.edited import MAX_EDITS, edited_folder, edits_in
from graphmind.frontends.hooks.nudges import NUDGES, REMINDER, UNREADABLE, nudges_for
from graphmind.frontends.hooks.operation_calls import run_detached, run_operation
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

# By default the model is reminded to store what it has learned after this many tool calls.
NUDGE_EVERY = 10
# The session's log keeps only this much of each prompt.
MAX_PROMPT_CHARACTERS = 300

# A hook waits this long for a summary to be stored. Some hosts allow little more at a session's end.
_SAVE_SECONDS = {COMPACT: 5, END: 0.9}
# Gemini CLI announces an automatic compaction before every request, whether or not one follows. So the
# summary is saved only once in this many announcements.
_GEMINI_COMPACTIONS_PER_SAVE = 20
# No notes are added to a reply that is already this long, because they could take it past a host's size limit.
_CROWDED_REPLY_CHARACTERS = 3500
# Two payloads of the same session and kind describe the same event if they agree on these keys.
_EVENT_IDENTITY_KEYS = (
    "tool_use_id",
    "tool_name",
    "tool_input",
    "file_path",
    "edits",
    "prompt",
    "source",
    "generation_id",
)


def respond(payload: dict[str, Any], host: str, directory: str | None, *, user: bool = False) -> str:
    """Handle one payload, and return the reply to print, which may be empty."""
    event = Event(payload, host)
    if not event.name or not (root := _find_root(directory, event.folders, user=user)):
        return ""
    hook = _EventHandler(event, _checkout_in_use(root, event))
    hook.activity.set_current(hook.session)
    if not event.kind:
        return ""
    identity = repr([hook.session, event.kind, *map(payload.get, _EVENT_IDENTITY_KEYS)])
    if pending.is_duplicate_event(hook.activity, f"{host} {user}", identity):
        if event.kind == END:
            hook.activity.record(hook.session, END)
        return ""
    handlers = {START: hook.start, PROMPT: hook.prompt, TOOL: hook.tool, EDIT: hook.edit}
    return event.reply("\n".join(filter(None, handlers.get(event.kind, hook.save)())))


def propose_last_commit(directory: str | None, *, user: bool = False) -> None:
    """Propose the message of the commit just made as a fact, in the background so that git does not wait."""
    from pathlib import Path

    from graphmind.git.run import commit_id

    root = _find_root(directory, [], user=user)
    top = checkout_top(root) if root and _is_capture_on(root) else None
    if not top:
        return
    # A rebase only makes the same commits again.
    is_rebasing = any(os.path.exists(os.path.join(git_folder(top), name)) for name in ("rebase-merge", "rebase-apply"))
    if not is_rebasing and (commit := commit_id(Path(root), "HEAD")):
        run_detached(root, 0, "memory", "propose-commit", commit)


def _find_root(directory: str | None, folders: list[str], *, user: bool) -> str:
    """Return the workspace's root, or "" if the hook is running where it should do nothing.

    One such place is the home folder. A `.graphmind` there would make it the workspace of every folder below.
    """
    if folder := next(filter(os.path.isdir, folders), None):
        directory = directory and os.path.abspath(os.path.expanduser(directory))
        os.chdir(folder)
    root, home = find_workspace(directory), os.path.realpath(os.path.expanduser("~"))
    # Cursor runs user-level hooks from its own hidden folder in the home folder, and that is no workspace.
    is_hidden_in_home = os.path.dirname(root) == home and os.path.basename(root).startswith(".")
    if root in (home, os.path.dirname(root)) or ((user or is_hidden_in_home) and not is_workspace(root)):
        return ""
    return root


def _checkout_in_use(root: str, event: Event) -> str:
    """Return the workspace in the git worktree where the agent works.

    An agent that enters a worktree keeps its project folder, so only its edits and its `cwd` say where it is.
    """
    if (top := checkout_top(root)) is None:
        return root
    for folder in filter(os.path.isdir, (edited_folder(event), event.text("cwd"))):
        other = checkout_top(os.path.realpath(folder))
        if other and (other == top or common_folder(other) == common_folder(top)):
            same_folder = os.path.normpath(os.path.join(other, os.path.relpath(root, top)))
            return same_folder if os.path.isdir(same_folder) else root
    return root


def _is_capture_on(root: str) -> bool:
    """Say whether hooks may record activity. If the settings are unreadable, assume that the user turned it off."""
    try:
        return is_on(root, "capture")
    except GraphmindError:
        return False


def _has_memory(root: str) -> bool:
    return os.path.exists(os.path.join(state_folder(main_checkout(root)), MEMORY))


class _EventHandler:
    def __init__(self, event: Event, root: str) -> None:
        self.event, self.root, self.activity = event, root, SessionLog(root)
        current = None if event.kind == START else self.activity.current()
        self.session = session_key(event.session or current or f"{event.host}-{os.urandom(4).hex()}")

    def start(self) -> list[str]:
        self.activity.record(self.session, START, host=self.event.host, source=self.event.text("source")[:20])
        pending.take_deferred(self.activity, self.session, "brief")
        return [self._briefing()]

    def prompt(self) -> list[str]:
        from graphmind.base.redaction import without_secrets

        prompt = self.event.prompt
        if prompt and _is_capture_on(self.root):
            text = " ".join(without_secrets(prompt[: 10 * MAX_PROMPT_CHARACTERS]).split())[:MAX_PROMPT_CHARACTERS]
            self.activity.record(self.session, PROMPT, text=text.encode(errors="replace").decode())
        for name in nudges_for(prompt):
            pending.defer(self.activity, self.session, name)
        # Cursor may drop this reply, so there the briefing waits for a later event.
        return self._deferred_messages(brief=self.event.host != "cursor") if self.event.reply_reaches_model else []

    def tool(self) -> list[str]:
        messages = self._deferred_messages()
        if "graphmind" in self.event.tool.lower():
            return messages
        interval = self._numeric_setting("nudge_every", NUDGE_EVERY)
        count = self.activity.count(self.session, "tools")
        has_room = sum(map(len, messages)) < _CROWDED_REPLY_CHARACTERS
        messages += self.edit(notes=has_room)
        if has_room and interval and count and count % interval == 0:
            messages.append(REMINDER)
        return messages

    def edit(self, *, notes: bool = True) -> list[str]:
        edits = edits_in(self.event, self.root)
        paths = list(dict.fromkeys(edit["path"] for edit in edits))
        if paths and _is_capture_on(self.root):
            self.activity.record(self.session, EDIT, paths=paths)
        if not (notes and self.event.reply_reaches_model):
            if paths:
                pending.defer_notes(self.activity, self.session, paths)
            return []
        deferred = dict.fromkeys(pending.take_deferred_notes(self.activity, self.session))
        edits += [{"path": path} for path in deferred if path not in paths][:MAX_EDITS]
        if not (edits and _has_memory(self.root)):
            return []
        if (paths_with_notes := noted_files(self.root)) is not None:
            edits = [edit for edit in edits if edit["path"] in paths_with_notes]
        return [self._run("session.edited", edits=edits)] if edits else []

    def save(self) -> list[str]:
        event = self.event
        if event.host == "gemini" and event.kind == COMPACT and event.text("trigger") != "manual":
            if self.activity.count(self.session, "alarms") % _GEMINI_COMPACTIONS_PER_SAVE != 1:
                return []
        else:
            self.activity.record(self.session, event.kind)
            if event.kind == COMPACT and not event.restarts_after_compaction:
                pending.defer(self.activity, self.session, "brief")
        if _is_capture_on(self.root):
            run_detached(self.root, _SAVE_SECONDS[event.kind], "session", "save", "--", self.session)
        return []

    def _deferred_messages(self, *, brief: bool = True) -> list[str]:
        """Return and clear the deferred messages. A briefing fills a whole reply, so it is returned alone."""
        if brief and pending.take_deferred(self.activity, self.session, "brief"):
            return [self._briefing()]
        return [text for name, text in NUDGES.items() if pending.take_deferred(self.activity, self.session, name)]

    def _briefing(self) -> str:
        tokens = self._numeric_setting("session_tokens", None)
        return "" if tokens == 0 else self._run("session.brief", max_tokens=tokens)

    def _numeric_setting(self, name: str, default: int | None) -> int | None:
        """Return a setting as a number, or 0 if it is off. An unreadable one gives the default; `doctor` reports it."""
        try:
            value = setting(self.root, name)
            if not is_on(self.root, name):
                return 0
            return int(value) if value.isdecimal() else default
        except GraphmindError:
            return default

    def _run(self, operation: str, **arguments: object) -> str:
        try:
            return run_operation(self.root, operation, session_id=self.session, **arguments)
        except GraphmindError as error:
            print(f"graphmind: {error}", file=sys.stderr)
            return UNREADABLE if operation == "session.brief" else ""
