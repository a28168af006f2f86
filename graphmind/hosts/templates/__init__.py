"""Fills in the templates in this folder, from which graphmind writes skills, guidance and pi's extension."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

# A file that holds this text is graphmind's to update or remove.
MARK = "Written by `graphmind install`"

_NOTICE = f"{MARK}. To keep your own edits, delete this line."


def fill_template(template: str, program: Sequence[str], hook: Sequence[str]) -> str:
    values = {
        "@NOTICE@": _NOTICE,
        "@GUIDANCE@\n": _read("guidance.md"),
        '["@PROGRAM@"]': json.dumps(program),
        '["@HOOK@"]': json.dumps(hook[len(program) :]),
    }
    return re.sub("|".join(map(re.escape, values)), lambda match: values[match[0]], _read(template))


def programs_in(text: str) -> list[str]:
    """Return the program that an installed copy of `pi.ts` runs. The other templates run none."""
    return [json.loads(literal) for literal in re.findall(r'(?m)^const PROGRAM = \[("(?:[^"\\]|\\.)*")', text)]


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
