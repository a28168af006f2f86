"""Fills in this folder's templates, which are the skill and guidance files for agents and the pi agent's extension."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

# graphmind updates or removes a file only while the file contains this text.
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
    """Return, as a list, the program that an installed copy of `pi.ts` runs. For other templates the list is empty."""
    return [json.loads(literal) for literal in re.findall(r'(?m)^const PROGRAM = \[("(?:[^"\\]|\\.)*")', text)]


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
