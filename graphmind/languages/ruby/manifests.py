"""Reads Gemfiles, gemspecs and Rakefiles without running them, and describes the layout of Ruby projects."""

from __future__ import annotations

import re

from graphmind.languages.layout import ManifestType, ProjectLayout
from graphmind.languages.manifest import ManifestSummary, first_match, without_comment_lines


def _summarize_gems(manifest: ManifestSummary, text: str) -> None:
    """Reads a Gemfile or a gemspec."""
    text = without_comment_lines(text, "#")
    patterns = (
        rf"""^[ \t]*\w+\.{key}[ \t]*=[ \t]*["'](.+?)["'](?:\.freeze)?$""" for key in ("name", "version", "summary")
    )
    manifest.set_package_info(*(first_match(pattern, text) for pattern in patterns))
    dependency_pattern = re.compile(
        r"""\s*(gem|\w+\.add_\w*dependency)[ (]+(?:["']|%q<)([\w.-]+)["'>](?:[^"':]*["']([^"']+))?"""
    )
    in_dev_group = False  # This is true inside `group :development do` or `group :test do`.
    for line in text.splitlines():
        is_dev = bool(re.search("(?:group|add_).{0,60}(?:development|test)", line[:200]))
        if re.match(r"(?:group|end)\b", line):
            in_dev_group = is_dev
        elif match := dependency_pattern.match(line):
            manifest.add_dependency(match[2], match[3], "dev" if in_dev_group or is_dev else "runtime")
    if manifest.path.endswith("Gemfile"):
        if any(name.startswith("rspec") for name in manifest.dependencies):
            manifest.add_command("test", "bundle", "exec", "rspec")
        elif manifest.find_file("bin/rails"):
            manifest.add_command("test", "bin/rails", "test")
        manifest.add_command("install", "bundle", "install")


def _summarize_rake(manifest: ManifestSummary, text: str) -> None:
    tasks = re.findall(r"""(?m)^task[ (]+[:"']?(\w+)""", text)
    for task_class, default_name in (("TestTask", "test"), ("RSpec::Core::RakeTask", "spec")):
        tasks += [
            name or default_name for name in re.findall(rf"(?m)^\S*{task_class}\.(?:new|create)(?:[( ]:(\w+))?", text)
        ]
    manifest.add_scripts("bundle exec rake" if manifest.find_file("Gemfile") else "rake", tasks)


LAYOUT = ProjectLayout(
    order=7,
    manifests=(
        ManifestType(r"[^/]+\.gemspec|Gemfile", "ruby", "ruby", _summarize_gems),
        ManifestType(r"Rakefile", "ruby", "ruby", _summarize_rake),
    ),
    root_markers=r"Gemfile|.+\.gemspec",
    entry_paths=r"(?:.*/)?config\.ru",
    entry_extensions="rb",
    tool_files=r"\.rspec",
    build_scripts=r"\.gemspec$|(?:^|/)(?:rake|gem)file$",
)
