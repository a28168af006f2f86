"""Lays out `--help`: commands and options appear in titled panels, the everyday ones first."""

from __future__ import annotations

import re
from typing import Any

from typer.core import TyperCommand, TyperGroup

# These are the commands that have subcommands.
GROUP_DESCRIPTIONS = {
    "memory": "Store, search and maintain notes, facts and documents.",
    "task": "Track work that spans several sessions.",
    "trail": "Save an investigation, and resume it later.",
    "palace": "Save results under names, as stashes, and combine them.",
    "report": "Report on the code's risks, a session, or tokens spent.",
    "session": "Brief an agent's session, and save its summary.",
    "artifact": "Record and search the decisions and reviews of tasks.",
    "context": "Gather what an agent should know before it starts.",
}

# This maps each group to its panels, and each panel's title to its commands, in the order of display. The group "" is
# the top-level help.
PANELS: dict[str, dict[str, str]] = {
    "": {
        "Find and read code": "map seek def show outline",
        "Follow calls and other uses": "callers callees refs impact path imports implementations hierarchy",
        "Keep what you learn": "remember recall memory task trail",
        "Report, draw and query": "report view export sql",
        "Set up and check": "install uninstall init index status doctor warm",
        "For agents and programs": "mcp serve call batch describe tool-spec hook session",
        "Other names, from the MCP tools": "definition read related",
        "For users of mpg": "mpg palace",
        "For users of memd": "artifact context agent-context memory-md",
    },
    "memory": {
        "Store and find notes": "add search list get supersede delete add-batch set-expiry",
        "Review notes whose code has changed": "review stale reaffirm",
        "Propose and confirm facts": "propose confirm reject pack policy propose-commit compress",
        "Store and query documents": "ingest query verbatim",
        "Link records": "link unlink traverse",
        "Back up and share": "export import backup snapshots restore",
        "Inspect": "stats health log metrics",
        "Erase and tidy up": "forget prune consolidate maintenance",
        "For users of memd": (
            "audit cleanup-plan purge purge-archive unpurge compact dream session-start eval-counterfactual"
            " export-markdown export-omf import-omf preview-omf-import"
        ),
    },
    "task": {
        "Record work": "start progress finish add-evidence run-start run-finish",
        "Look it up": "list resume get search",
    },
    "trail": {"Commands": "save resume list merge"},
    "palace": {
        "Save and read stashes": "stash list get grow seek",
        "Combine stashes": "compose intersect except derive",
        "Link stashes": "link unlink related graph",
        "Erase stashes": "drop prune",
        "For users of mpg": "import prune-expired prune-tag prune-older-than prune-keep",
    },
    "report": {"Commands": "panoramic session efficiency"},
    "session": {"Commands": "brief save edited"},
    "artifact": {
        "Record": "decision review revision verification create",
        "Look up": "search get list-thread find-decisions find-failures find-evidence find-highlights find-related",
    },
    "context": {
        "Before a task": "find-relevant brief-project hot",
        "Subsystems and their owners": "subsystems files suggest-agent",
    },
}

# These are the panels of a command's options.
MAIN_OPTIONS, ADVANCED_OPTIONS, OUTPUT_OPTIONS, SCOPE_OPTIONS = "Options", "Less common options", "Output", "Scope"

_SENTENCE_BREAK = re.compile(r"(?<=\.)\s+(?=[A-Z`])")


class GroupWithPanels(TyperGroup):
    """Lists a group's commands in panels. Each command's first sentence wraps instead of being cut off."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        group = str(self.name) if ctx.parent else ""
        for title, names in PANELS[group].items():
            rows = [(name, _first_sentence(self.commands[name].help or "")) for name in names.split()]
            _write_panel(formatter, title, rows)
        _write_parameters(self, ctx, formatter)


class CommandWithPanels(TyperCommand):
    """Lists a command's own options before the options that all commands share."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write_parameters(self, ctx, formatter)


def _write_parameters(command: TyperCommand | TyperGroup, context: Any, formatter: Any) -> None:
    titles = ("Arguments", MAIN_OPTIONS, ADVANCED_OPTIONS, OUTPUT_OPTIONS, SCOPE_OPTIONS)
    panels: dict[str, list[tuple[str, str]]] = {title: [] for title in titles}
    for parameter in command.get_params(context):
        if row := parameter.get_help_record(context):
            default_title = "Arguments" if parameter.param_type_name == "argument" else MAIN_OPTIONS
            panels[getattr(parameter, "rich_help_panel", None) or default_title].append(row)
    for title, rows in panels.items():
        _write_panel(formatter, title, rows)


def _write_panel(formatter: Any, title: str, rows: list[tuple[str, str]]) -> None:
    if rows:
        with formatter.section(title):
            formatter.write_dl(rows)


def _first_sentence(description: str) -> str:
    return _SENTENCE_BREAK.split(" ".join(description.split()), maxsplit=1)[0]
