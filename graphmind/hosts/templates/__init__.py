"""The files that graphmind writes whole."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

MARK = "Written by `graphmind install`"

_NOTICE = f"{MARK}. To keep your own edits, delete this line."


def filled(template: str, program: Sequence[str], hook: Sequence[str]) -> str:
    values = {
        "@NOTICE@": _NOTICE,
        "@GUIDANCE@\n": _read("guidance.md"),
        '["@PROGRAM@"]': json.dumps(program),
        '["@HOOK@"]': json.dumps(hook[len(program) :]),
    }
    return re.sub("|".join(map(re.escape, values)), lambda it: values[it[0]], _read(template))


def program_in(text: str) -> list[str]:
    return [json.loads(it) for it in re.findall(r'(?m)^const PROGRAM = \[("(?:[^"\\]|\\.)*")', text)]


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
