"""Runs the example that opens each page under docs/languages/, and compares its output with the page."""

import re
from pathlib import Path

import pytest

from tests.processes import run

PAGES = sorted((Path(__file__).parent.parent / "docs/languages").glob("*.md"))
EXAMPLE = re.compile(
    r"one file, `(?P<path>\S+)`\.\n\n```\w+\n(?P<source>.*?)```\n\n"
    r"```console\n\$ graphmind (?P<arguments>.*?)\n(?P<output>.*?)```",
    re.DOTALL,
)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_example_prints_what_the_page_shows(page, tmp_path):
    example = EXAMPLE.search(page.read_text("utf-8"))
    (tmp_path / example["path"]).write_text(example["source"])
    assert run(tmp_path, *example["arguments"].split()).stdout == example["output"]
