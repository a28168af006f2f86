"""Renders the result of an import as text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from graphmind.memory.formats.access import larger_tenant_warnings
from graphmind.memory.records import SHORT_ID
from graphmind.render.budget import pluralize

_COUNT_LABELS = {
    "updated": "updated",
    "unchanged": "unchanged",
    "duplicates": "already here",
    "skipped": "archived and left out",
    "filtered": "archived and left out",
}
_OMISSIONS = {
    "erased": "skipped as erased from this memory; use --revive to import them",
    "other_tenants": "of other tenants left out",
    "policies": "left out, because only a person can import a policy",
}


def import_text(result: Mapping[str, Any]) -> list[str]:
    verb = "would import" if result["dry_run"] else "imported"
    new_count = result["imported"] if "imported" in result else result["to_import"]
    counts = [f"{result[key]:,} {label}" for key, label in _COUNT_LABELS.items() if result.get(key)]
    lines = [", ".join([f"{verb} {pluralize(new_count, 'new record')}", *counts])]
    for key, reason in _OMISSIONS.items():
        if result.get(key):
            lines.append(f"{pluralize(result[key], 'record')} {reason}")
    for id_ in result.get("conflicts", ()):
        lines.append(f"one record had two texts; the second text is now [{id_[-SHORT_ID:]}], #conflict")
    for new_name, old_name in result.get("renamed", {}).items():
        lines.append(f"two stashes were named {old_name}; the older is now {new_name}")
    return lines + larger_tenant_warnings(result.get("unselected_tenants", {}))
