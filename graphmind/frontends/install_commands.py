"""Defines `install`, `uninstall` and `init`, which edit the configuration of agents and editors.

They are not declared as operations, so no request to a server can run them.
"""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphmind.base.errors import UsageError
from graphmind.frontends.invocation import Invocation
from graphmind.git.folders import main_checkout
from graphmind.render.budget import as_json, printable
from graphmind.state.folder import make_state_folder
from graphmind.state.settings import settings_path, stored_settings

if TYPE_CHECKING:
    from graphmind.hosts.installer import Edit

Host = Annotated[
    Literal["claude", "cursor", "codex", "gemini", "vscode", "kiro", "pi", "git"],
    typer.Argument(case_sensitive=False, help="The agent or editor, or git for the post-commit hook."),
]
User = Annotated[bool, typer.Option("--user/--project", help="Act on all of your projects, or only on this one.")]
DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Show the changes, and make none.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, like --format json.")]
Format = Annotated[Literal["text", "json"], typer.Option("--format", help="Print the answer in this format.")]

_GUIDANCE_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_AFTER_GIT_INSTALL = "Each commit is now proposed as a fact: see `graphmind memory review`."
# This is the same limit that requests put on the name of a tenant or a project.
_MAX_NAME_CHARACTERS = 200


def install(
    context: typer.Context,
    host: Host,
    user: User = False,
    dry_run: DryRun = False,
    command: Annotated[
        str | None,
        typer.Option(metavar="PROGRAM", help="Have the host run this program instead of graphmind's full path."),
    ] = None,
    json_: Json = False,
    format_: Format = "text",
) -> None:
    """Add graphmind's MCP server, hooks and skill to an agent or editor. Its other settings are kept."""
    from graphmind.hosts import installer
    from graphmind.hosts.catalog import HOSTS
    from graphmind.hosts.parts import Setup
    from graphmind.hosts.receipt import Receipt

    root = _root(context, user)
    program = (command.replace(os.sep, "/"),) if command else installer.this_program()
    # The receipt records what graphmind has changed, so that `uninstall` can undo it.
    receipt, setup = Receipt(root, user=user), Setup(host, program, root, user)
    edits = installer.plan_install(installer.files_for(host, root, user=user), setup, receipt)
    notes = [] if host in HOSTS else installer.git_notes(setup)
    removals = installer.plan_uninstall(installer.find_leftover_hooks(host, root, receipt, user=user), receipt)
    if not dry_run:
        installer.install(edits, receipt)
        if removals:
            installer.uninstall(removals, receipt)
        if any(edit.old != edit.new for edit in edits):
            notes.insert(0, HOSTS[host].next_step if host in HOSTS else _AFTER_GIT_INSTALL)
    edits += [edit for edit in removals if edit.old != edit.new]
    _report(context.obj, edits, notes, dry_run, json_ or format_ == "json")


def uninstall(
    context: typer.Context,
    host: Host,
    user: User = False,
    dry_run: DryRun = False,
    json_: Json = False,
    format_: Format = "text",
) -> None:
    """Remove what `install` added. The memory stays."""
    from graphmind.hosts import installer
    from graphmind.hosts.receipt import Receipt

    root = _root(context, user)
    receipt = Receipt(root, user=user)
    parts_by_file = {
        **installer.files_for(host, root, user=user),
        **installer.find_leftover_hooks(host, root, receipt, user=user),
    }
    edits = installer.plan_uninstall(parts_by_file, receipt)
    if not dry_run:
        installer.uninstall(edits, receipt)
    notes = []
    for edit in edits:
        if edit.new != edit.old and any(part.find(edit.new or "") for part in edit.parts):
            notes.append(f"{edit.path} named graphmind before the install; uninstall again to remove that too.")
    _report(context.obj, edits, notes, dry_run, json_ or format_ == "json")


def init(
    context: typer.Context,
    tenant: Annotated[
        str | None, typer.Option("--tenant-id", "--tenant", help="Use this tenant's memory here.")
    ] = None,
    project: Annotated[
        str | None,
        typer.Option("--project-id", "--project", help="Put new records in this project (default: the folder's name)."),
    ] = None,
    capture: Annotated[
        bool | None, typer.Option("--capture/--no-capture", help="Let hooks record prompts, edits and commits.")
    ] = None,
    guidance: Annotated[bool, typer.Option(help="Write the guidance for agents, or take it out.")] = True,
    file: Annotated[
        list[str] | None,
        typer.Option(help="Put the guidance here; by default in AGENTS.md, and CLAUDE.md and GEMINI.md if they exist."),
    ] = None,
    dry_run: DryRun = False,
    json_: Json = False,
    format_: Format = "text",
) -> None:
    """Tell agents in AGENTS.md how to use graphmind, and save this workspace's settings."""
    from graphmind.hosts import files, installer
    from graphmind.hosts.parts import Block, Setup
    from graphmind.hosts.receipt import Receipt

    root = _root(context, False)
    stored, receipt = stored_settings(str(root)), Receipt(root, user=False)
    if (tenant is not None and not tenant.strip()) or max(len(tenant or ""), len(project or "")) > _MAX_NAME_CHARACTERS:
        raise UsageError(
            f"a tenant needs a name, and a tenant or project name may have at most {_MAX_NAME_CHARACTERS} characters"
        )
    overrides = {"tenant": tenant, "project": project, "capture": capture}
    settings = (
        {"tenant": "default", "project": Path(main_checkout(str(root))).name}
        | stored
        | {name: value for name, value in overrides.items() if value is not None}
    )

    names = file or [name for name in _GUIDANCE_FILES if name == "AGENTS.md" or (root / name).exists()]
    # One of these files is often a link to another, and must be edited only once.
    paths = {(root / name).resolve(): root / name for name in reversed(names)}.values()
    parts_by_file = {path: [Block("guidance", "<!-- {} -->")] for path in reversed(paths)}
    setup = Setup("", (), root, False)
    edits = (
        installer.plan_install(parts_by_file, setup, receipt)
        if guidance
        else installer.plan_uninstall(parts_by_file, receipt)
    )

    path = Path(settings_path(str(root)))
    old = files.read(path)
    new = json.dumps(settings, indent=2) + "\n" if settings != stored else old or ""
    if not dry_run:
        with files.reporting_errors(path):
            make_state_folder(main_checkout(str(root)))
            if new != old:
                files.write(path, new)
            # Reading the settings has a side effect: it saves a copy of them in a place safe from `git clean`.
            stored_settings(str(root))
        if guidance:
            installer.install(edits, receipt)
        else:
            installer.uninstall(edits, receipt)
    old_tenant, new_tenant = stored.get("tenant") or "default", settings.get("tenant") or "default"
    notes = [f"Tenant {new_tenant}, project {settings['project'] or '(none)'}."]
    if new_tenant != old_tenant:
        notes.append(f"What tenant {old_tenant} stored is kept, and shows only with --tenant-id {old_tenant}.")
    _report(context.obj, [installer.Edit(path, (), old, new), *edits], notes, dry_run, json_ or format_ == "json")


def _root(context: typer.Context, user: bool) -> Path:
    root = Path(context.obj.root)
    if not user and root in (Path.home().resolve(), root.parent):
        raise UsageError(f"{root} is not a project: go to one, name one with -C, or install with --user")
    return root


def _report(invocation: Invocation, edits: Sequence[Edit], notes: list[str], dry_run: bool, wants_json: bool) -> None:
    root, rows, lines = Path(invocation.root), [], []
    for edit in edits:
        path = (edit.path.relative_to(root) if edit.path.is_relative_to(root) else edit.path).as_posix()
        action, part_names = _action(edit), [part.name for part in edit.parts]
        rows.append({"path": path, "action": action, "parts": part_names})
        if action == "keep":
            line = f"unchanged {path}"
        elif dry_run:
            line = f"would {action} {path}"
        else:
            line = f"{action}d {path}"
        lines.append(f"{line} ({', '.join(part_names)})" if part_names else line)
        if edit.renamed_hook:
            verb = "comes back from" if edit.new is None else "runs as"
            lines.append(f"  the earlier hook {verb} {edit.renamed_hook.name}")
        if dry_run:
            lines += _changed_lines(edit)
    text = as_json({"dry_run": dry_run, "files": rows, "notes": notes}) if wants_json else "\n".join(lines + notes)
    invocation.write(printable(text) + "\n")


def _action(edit: Edit) -> str:
    if edit.old == edit.new:
        return "keep"
    if edit.old is None:
        return "create"
    return "remove" if edit.new is None else "update"


def _changed_lines(edit: Edit) -> list[str]:
    """Return the diff of an edit. Context lines are left out, because they could hold another server's API keys.

    A file that graphmind generates entirely, which contains `MARK`, gets no diff.
    """
    from difflib import unified_diff

    from graphmind.base.redaction import without_secrets
    from graphmind.hosts.templates import MARK

    old, new = edit.old or "", edit.new or ""
    if old == new or MARK in old + new:
        return []
    changes = list(unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))[2:]
    return [f"  {without_secrets(line)[:200]}" for line in changes if not line.startswith("@@")]
