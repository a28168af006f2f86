"""`install`, `uninstall` and `init`. They are only commands, so that no server can be asked to edit an agent."""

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
User = Annotated[bool, typer.Option("--user/--project", help="For all of your projects, or for this one.")]
DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Show the changes, and make none.")]
Json = Annotated[bool, typer.Option("--json", help="The same as --format json.")]
Format = Annotated[Literal["text", "json"], typer.Option("--format")]

_READ_BY_AGENTS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_MAX_NAME = 200


def install(
    context: typer.Context,
    host: Host,
    user: User = False,
    dry_run: DryRun = False,
    command: Annotated[
        str | None,
        typer.Option(metavar="PROGRAM", help="How the host starts graphmind; by default this one's whole path."),
    ] = None,
    json_: Json = False,
    format_: Format = "text",
) -> None:
    """Set up an agent with the MCP server, hooks and a skill. All else in its files stays."""
    from graphmind.hosts import installer
    from graphmind.hosts.catalog import HOSTS
    from graphmind.hosts.parts import Setup
    from graphmind.hosts.receipt import Receipt

    root = _root(context, user)
    receipt, setup = (
        Receipt(root, user=user),
        Setup(host, (command.replace(os.sep, "/"),) if command else installer.this_program(), root, user),
    )
    edits = installer.plan_install(installer.layout(host, root, user=user), setup, receipt)
    notes = [] if host in HOSTS else installer.git_notes(setup)
    removals = installer.plan_uninstall(installer.leftovers(host, root, receipt, user=user), receipt)
    if not dry_run:
        installer.install(edits, receipt)
        if removals:
            installer.uninstall(removals, receipt)
    then = (
        HOSTS[host].then if host in HOSTS else "Each commit is now proposed as a fact: see `graphmind memory review`."
    )
    changed = any(it.old != it.new for it in edits) and not dry_run
    edits += [edit for edit in removals if edit.old != edit.new]
    _report(context.obj, edits, [then, *notes] if changed else notes, dry_run, json_ or format_ == "json")


def uninstall(
    context: typer.Context,
    host: Host,
    user: User = False,
    dry_run: DryRun = False,
    json_: Json = False,
    format_: Format = "text",
) -> None:
    """Take out what `install` put in. The memory stays."""
    from graphmind.hosts import installer
    from graphmind.hosts.receipt import Receipt

    root = _root(context, user)
    receipt = Receipt(root, user=user)
    places = {**installer.layout(host, root, user=user), **installer.leftovers(host, root, receipt, user=user)}
    edits = installer.plan_uninstall(places, receipt)
    if not dry_run:
        installer.uninstall(edits, receipt)
    earlier = [it.path for it in edits if it.new != it.old and any(part.find(it.new or "") for part in it.parts)]
    notes = [f"{path} named graphmind before the install; uninstall again to remove that too." for path in earlier]
    _report(context.obj, edits, notes, dry_run, json_ or format_ == "json")


def init(
    context: typer.Context,
    tenant: Annotated[str | None, typer.Option("--tenant-id", "--tenant", help="Whose memory to use here.")] = None,
    project: Annotated[
        str | None,
        typer.Option("--project-id", "--project", help="The label of new records; the folder's name at first."),
    ] = None,
    capture: Annotated[
        bool | None, typer.Option("--capture/--no-capture", help="Whether hooks record prompts, edits and commits.")
    ] = None,
    guidance: Annotated[bool, typer.Option(help="Write the guidance for agents, or take it out.")] = True,
    file: Annotated[
        list[str] | None,
        typer.Option(help="Where it goes; by default AGENTS.md, and CLAUDE.md and GEMINI.md if they exist."),
    ] = None,
    dry_run: DryRun = False,
    json_: Json = False,
    format_: Format = "text",
) -> None:
    """Set this workspace's tenant and project, and tell agents how to use graphmind."""
    from graphmind.hosts import files, installer
    from graphmind.hosts.parts import Block, Setup
    from graphmind.hosts.receipt import Receipt

    root = _root(context, False)
    stored, receipt = stored_settings(str(root)), Receipt(root, user=False)
    if (tenant is not None and not tenant.strip()) or max(len(tenant or ""), len(project or "")) > _MAX_NAME:
        raise UsageError(f"a tenant must have a name, and it and a project may have {_MAX_NAME} characters")
    given = {"tenant": tenant, "project": project, "capture": capture}
    settings = (
        {"tenant": "default", "project": Path(main_checkout(str(root))).name}
        | stored
        | {k: v for k, v in given.items() if v is not None}
    )

    names = file or [name for name in _READ_BY_AGENTS if name == "AGENTS.md" or (root / name).exists()]
    # One is often a link to another.
    paths = {(root / name).resolve(): root / name for name in reversed(names)}.values()
    places = {path: [Block("guidance", "<!-- {} -->")] for path in reversed(paths)}
    setup = Setup("", (), root, False)
    edits = installer.plan_install(places, setup, receipt) if guidance else installer.plan_uninstall(places, receipt)

    path = Path(settings_path(str(root)))
    old = files.read(path)
    new = json.dumps(settings, indent=2) + "\n" if settings != stored else old or ""
    if not dry_run:
        with files.blaming(path):
            make_state_folder(main_checkout(str(root)))
            if new != old:
                files.write(path, new)
            # Reading them also copies them to where `git clean` cannot reach.
            stored_settings(str(root))
        (installer.install if guidance else installer.uninstall)(edits, receipt)
    before, now = (it.get("tenant") or "default" for it in (stored, settings))
    notes = [f"Tenant {now}, project {settings['project'] or '(none)'}."]
    if now != before:
        notes.append(f"What tenant {before} stored is kept, and shows only with --tenant-id {before}.")
    _report(context.obj, [installer.Edit(path, (), old, new), *edits], notes, dry_run, json_ or format_ == "json")


def _root(context: typer.Context, user: bool) -> Path:
    root = Path(context.obj.root)
    if not user and root in (Path.home().resolve(), root.parent):
        raise UsageError(f"{root} is not a project: go to one, name one with -C, or install with --user")
    return root


def _report(invocation: Invocation, edits: Sequence[Edit], notes: list[str], dry_run: bool, as_data: bool) -> None:
    root, rows, lines = Path(invocation.root), [], []
    for edit in edits:
        path = (edit.path.relative_to(root) if edit.path.is_relative_to(root) else edit.path).as_posix()
        action = "keep" if edit.old == edit.new else "create" if edit.old is None else "update"
        action = "remove" if action == "update" and edit.new is None else action
        rows.append({"path": path, "action": action, "parts": [part.name for part in edit.parts]})
        said = "unchanged" if action == "keep" else f"would {action}" if dry_run else f"{action}d"
        lines.append(f"{said} {path}" + f" ({', '.join(part.name for part in edit.parts)})" * bool(edit.parts))
        if edit.aside:
            lines.append(f"  the earlier hook {'comes back from' if edit.new is None else 'runs as'} {edit.aside.name}")
        if dry_run:
            lines += _changed_lines(edit)
    text = as_json({"dry_run": dry_run, "files": rows, "notes": notes}) if as_data else "\n".join(lines + notes)
    invocation.write(printable(text) + "\n")


def _changed_lines(edit: Edit) -> list[str]:
    """With no lines around them, which could hold another server's keys. A whole file of graphmind's is not shown."""
    from difflib import unified_diff

    from graphmind.base.redaction import without_secrets
    from graphmind.hosts.templates import MARK

    old, new = edit.old or "", edit.new or ""
    if old == new or MARK in old + new:
        return []
    changes = list(unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))[2:]
    return [f"  {without_secrets(line)[:200]}" for line in changes if not line.startswith("@@")]
