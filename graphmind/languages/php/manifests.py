"""Reads `composer.json`, and describes the layout of PHP projects."""

from __future__ import annotations

import json
import re

from graphmind.languages.layout import ManifestType, ProjectLayout
from graphmind.languages.manifest import ManifestSummary
from graphmind.languages.manifest_formats import string_list, table_at

# Composer runs these scripts automatically, so they are not listed as commands.
_EVENT_SCRIPT = re.compile(r"(?:pre|post)-.*-(?:cmd|dump)|install")


def _summarize_composer(manifest: ManifestSummary, text: str) -> None:
    # The file is parsed as strict JSON, because Composer refuses comments and trailing commas too.
    data = table_at(json.loads(text))
    manifest.set_package_info(data.get("name"), data.get("version"), data.get("description"))
    manifest.add_dependencies({name: version for name, version in table_at(data, "require").items() if name != "php"})
    manifest.add_dependencies(data.get("require-dev"), "dev")
    scripts = (name for name in table_at(data, "scripts") if not _EVENT_SCRIPT.fullmatch(name))
    manifest.add_scripts("composer run", scripts)
    if manifest.find_file("phpunit.xml") or manifest.find_file("phpunit.xml.dist"):
        manifest.add_command("test", "vendor/bin/phpunit")
    manifest.add_command("install", "composer", "install")
    for path in string_list(data.get("bin")):
        manifest.add_entry_point("", path)


LAYOUT = ProjectLayout(
    order=8,
    manifests=(ManifestType(r"composer\.json", "composer", "php", _summarize_composer),),
    root_markers=r"composer\.json",
    entry_extensions="php",
    tool_files=r"phpunit\.xml(?:\.dist)?",
    manifest_tags="composer:json",
)
