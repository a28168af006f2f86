"""Assembles the HTML page of `view` as one file, with its scripts, its graph library and its data.

The page's Content Security Policy forbids it to fetch or run anything else.
"""

from __future__ import annotations

from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template

import msgspec

from graphmind.reports.diagrams.formats import GENERATED_MARK, safe_line

LIBRARY = "cytoscape-3.35.1.min.js"

# The order matters, because a script may use the earlier scripts while it loads.
_SCRIPTS = (
    "model.js",
    "elements.js",
    "layout.js",
    "stage.js",
    "overview.js",
    "neighbours.js",
    "memory.js",
    "search.js",
    "main.js",
)


def assemble(title: str, data: object) -> str:
    """Returns the HTML of the page."""

    def read(*parts: str) -> str:
        return files(__package__).joinpath(*parts).read_text("utf-8")

    style, library = read("page", "style.css"), read("vendor", LIBRARY)
    script = "\n".join(read("page", name) for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_hash(library)} {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    # Every `<` is escaped, so that no text in the data can close the `<script>` element that holds it.
    text = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    parts = {"style": style, "library": library, "script": script, "policy": policy, "data": text}
    return Template(read("page", "page.html")).substitute(parts, title=escape(safe_line(title)), mark=GENERATED_MARK)


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
