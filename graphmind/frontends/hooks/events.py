"""Handles each kind of event that an agent or editor (the host) sends to `graphmind hook`.

The event is written to the session's log. The reply may hold a briefing (what earlier sessions stored), the notes on
edited files, or a nudge (a fixed hint for the model).
"""

from __future__ import annotations

import os
import sys

from graphmind.base.errors import GraphmindError
from graphmind.frontends.hooks import pending
from graphmind.frontends.hooks.edited import MAX_EDITS, edited_folder, edits_in
from graphmind.frontends.hooks.nudges import BRIEFING_FAILED, NUDGES, REMINDER, nudges_for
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

# By default, once in this many tool calls, the model is reminded to store what it has learned.
NUDGE_EVERY = 10
# The session's log keeps only this much of each prompt.
MAX_PROMPT_CHARACTERS = 300

# A hook waits this long for the session's summary to be stored. At a session's end, some hosts allow little more time.
_SAVE_SECONDS = {COMPACT: 5, END: 0.9}
# Gemini CLI announces an automatic compaction before every request, even if it then compacts nothing. So the session's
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
    """Handle one payload, and return the reply to print, which may be empty.

    `user` is true if the hook was installed for all of the user's projects.
    """
    event = Event(payload, host)
    if not event.name or not (root := _find_root(directory, event.folders, user=user)):
        return ""
    handler = _EventHandler(event, _checkout_in_use(root, event))
    handler.session_log.set_current(handler.session)
    if not event.kind:
        return ""
    identity = repr([handler.session, event.kind, *map(payload.get, _EVENT_IDENTITY_KEYS)])
    if pending.is_duplicate_event(handler.session_log, f"{host} {user}", identity):
        if event.kind == END:
            handler.session_log.record(handler.session, END)
        return ""
    handlers = {
        START: handler.handle_start,
        PROMPT: handler.handle_prompt,
        TOOL: handler.handle_tool,
        EDIT: handler.handle_edit,
    }
    messages = handlers.get(event.kind, handler.save_summary)()
    return event.reply("\n".join(filter(None, messages)))


def propose_last_commit(directory: str | None, *, user: bool = False) -> None:
    """Propose the last commit's message as a fact to remember. This runs in the background, so git does not wait."""
    from pathlib import Path

    from graphmind.git.run import commit_id

    root = _find_root(directory, [], user=user)
    top = checkout_top(root) if root and _is_capture_on(root) else None
    if not top:
        return
    # A rebase only recreates existing commits, so its commits are not proposed.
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
    # Cursor runs user-level hooks from `~/.cursor`, which must not be mistaken for a workspace.
    is_hidden_in_home = os.path.dirname(root) == home and os.path.basename(root).startswith(".")
    is_file_system_root = root == os.path.dirname(root)
    if root == home or is_file_system_root or ((user or is_hidden_in_home) and not is_workspace(root)):
        return ""
    return root


def _checkout_in_use(root: str, event: Event) -> str:
    """Return the workspace's root in the git worktree where the agent works.

    When an agent enters a worktree, its project folder does not change. Only the paths of its edits and its `cwd` show
    which worktree it is in.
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
    """Say whether hooks may record activity. If the settings are unreadable, assume that recording is turned off."""
    try:
        return is_on(root, "capture")
    except GraphmindError:
        return False


def _has_memory(root: str) -> bool:
    return os.path.exists(os.path.join(state_folder(main_checkout(root)), MEMORY))


class _EventHandler:
    """Handles one event. Each public method returns the messages for the reply."""

    def __init__(self, event: Event, root: str) -> None:
        self.event, self.root, self.session_log = event, root, SessionLog(root)
        current = None if event.kind == START else self.session_log.current()
        self.session = session_key(event.session or current or f"{event.host}-{os.urandom(4).hex()}")

    def handle_start(self) -> list[str]:
        self.session_log.record(self.session, START, host=self.event.host, source=self.event.text("source")[:20])
        pending.take_deferred(self.session_log, self.session, "brief")
        return [self._briefing()]

    def handle_prompt(self) -> list[str]:
        from graphmind.base.redaction import without_secrets

        prompt = self.event.prompt
        if prompt and _is_capture_on(self.root):
            text = " ".join(without_secrets(prompt[: 10 * MAX_PROMPT_CHARACTERS]).split())[:MAX_PROMPT_CHARACTERS]
            self.session_log.record(self.session, PROMPT, text=text.encode(errors="replace").decode())
        for name in nudges_for(prompt):
            pending.defer(self.session_log, self.session, name)
        # Cursor may drop the reply to a prompt, so under Cursor the briefing waits for a later event.
        return self._deferred_messages(brief=self.event.host != "cursor") if self.event.reply_reaches_model else []

    def handle_tool(self) -> list[str]:
        messages = self._deferred_messages()
        if "graphmind" in self.event.tool.lower():
            return messages
        interval = self._numeric_setting("nudge_every", NUDGE_EVERY)
        count = self.session_log.count(self.session, "tools")
        has_room = sum(map(len, messages)) < _CROWDED_REPLY_CHARACTERS
        messages += self.handle_edit(show_notes=has_room)
        if has_room and interval and count and count % interval == 0:
            messages.append(REMINDER)
        return messages

    def handle_edit(self, *, show_notes: bool = True) -> list[str]:
        """Log the event's edits, and return the notes on the edited files. Defer notes that cannot be shown."""
        edits = edits_in(self.event, self.root)
        paths = list(dict.fromkeys(edit["path"] for edit in edits))
        if paths and _is_capture_on(self.root):
            self.session_log.record(self.session, EDIT, paths=paths)
        if not (show_notes and self.event.reply_reaches_model):
            if paths:
                pending.defer_notes(self.session_log, self.session, paths)
            return []
        deferred = dict.fromkeys(pending.take_deferred_notes(self.session_log, self.session))
        edits += [{"path": path} for path in deferred if path not in paths][:MAX_EDITS]
        if not (edits and _has_memory(self.root)):
            return []
        if (paths_with_notes := noted_files(self.root)) is not None:
            edits = [edit for edit in edits if edit["path"] in paths_with_notes]
        return [self._run_operation("session.edited", edits=edits)] if edits else []

    def save_summary(self) -> list[str]:
        """Save the session's summary, because the session is ending or the model's context is being compacted."""
        event = self.event
        if event.host == "gemini" and event.kind == COMPACT and event.text("trigger") != "manual":
            announcements = self.session_log.count(self.session, "alarms")
            if announcements % _GEMINI_COMPACTIONS_PER_SAVE != 1:
                return []
        else:
            self.session_log.record(self.session, event.kind)
            if event.kind == COMPACT and not event.restarts_after_compaction:
                pending.defer(self.session_log, self.session, "brief")
        if _is_capture_on(self.root):
            run_detached(self.root, _SAVE_SECONDS[event.kind], "session", "save", "--", self.session)
        return []

    def _deferred_messages(self, *, brief: bool = True) -> list[str]:
        """Return and clear the deferred messages. A briefing fills a whole reply, so it is returned alone."""
        if brief and pending.take_deferred(self.session_log, self.session, "brief"):
            return [self._briefing()]
        return [text for name, text in NUDGES.items() if pending.take_deferred(self.session_log, self.session, name)]

    def _briefing(self) -> str:
        tokens = self._numeric_setting("session_tokens", None)
        return "" if tokens == 0 else self._run_operation("session.brief", max_tokens=tokens)

    def _numeric_setting(self, name: str, default: int | None) -> int | None:
        """Return a setting as a number, or 0 if it is off.

        An unreadable setting gives the default. `graphmind doctor` reports such settings.
        """
        try:
            value = setting(self.root, name)
            if not is_on(self.root, name):
                return 0
            return int(value) if value.isdecimal() else default
        except GraphmindError:
            return default

    def _run_operation(self, operation: str, **arguments: object) -> str:
        try:
            return run_operation(self.root, operation, session_id=self.session, **arguments)
        except GraphmindError as error:
            print(f"graphmind: {error}", file=sys.stderr)
            return BRIEFING_FAILED if operation == "session.brief" else ""
