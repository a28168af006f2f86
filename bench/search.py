"""Whether seek finds ripgrep's lines, how much it prints, and how often fuzzy search guesses right."""

from __future__ import annotations

import random
import string
from pathlib import Path

from bench import peers
from bench.common import GRAPHMIND, printed, report
from bench.side_by_side import sample_names
from graphmind import Workspace

_FLAGS = {"-i": "ignore_case", "-w": "word", "-F": "fixed_strings", "-U": "multiline", "-S": "smart_case"}
PATTERNS = [
    *[
        ("", regex)
        for regex in ("zq", "☃", "ß", "日本語", "get_object_or_404", "^class \\w+Error\\(", "\\):$", "^$x|^\\t\\tif")
    ],
    *[
        ("", regex)
        for regex in ("TODO|FIXME|XXX", "\\bété\\b", "\\p{Greek}{12}", "\\w{70}", "[^\\W\\d_]ñ\\w+", "\\d{4}-\\d\\d-31")
    ],
    *[
        ("", regex)
        for regex in ("(?:get|set)_?(cache|cookie)s?\\b", "\\s+$", "[[:upper:]]{25}", "colou?r\\B", "\\x{a0}»")
    ],
    *[("-i", regex) for regex in ("querySET\\.filter", "ПАРОЛЬ", "straße|ÉTÉ", "ſelect_for")],
    *[("-w", regex) for regex in ("ORM", "año", "re\\.\\w+")],
    ("-F", "**kwargs):  #"),
    ("-F", "[0-9]+"),
    ("-U", "try:\\n\\s+import \\w+\\n"),
    ("-S", "csrf_exempt"),
]


def same_lines(root: Path) -> None:
    if not (rg := peers.ripgrep()):
        report("ripgrep's lines", "not measured: ripgrep is not installed")
        return
    same = lines = 0
    with Workspace(root, watch=True) as workspace:
        for flag, pattern in PATTERNS:
            output = printed([rg, "-n", "--null", *flag.split(), "-e", pattern, "."], root)
            rows = [line.partition("\0") for line in output.split("\n") if "\0" in line]
            theirs = {(path[2:], int(rest.partition(":")[0])) for path, _, rest in rows}
            options = {_FLAGS[flag]: True} if flag else {}
            nodes = workspace.call("seek", pattern=pattern, all=True, effort="scan", **options)["nodes"]
            ours = {(node["path"], node["match_line"]) for node in nodes}
            same, lines = same + (ours == theirs), lines + len(theirs)
            if ours != theirs:
                report(f"differs: {flag} {pattern}", f"{len(ours ^ theirs)} lines, such as {min(ours ^ theirs)}")
    report("patterns with exactly ripgrep's lines", f"{same} of {len(PATTERNS)} ({lines:,} lines)")

    scan, names = [GRAPHMIND, "seek", "--effort", "scan", "--clip", "30"], sample_names(root, 20)
    theirs_size = sum(len(printed([rg, "-n", name], root)) for name in names)
    for label, flags in (("within its budget", []), ("with --all", ["--all"])):
        size = sum(len(printed([*scan, name, *flags], root)) for name in names)
        report(f"characters of a scan, {label}", f"{size:,}, {size / theirs_size:.2f} x ripgrep's {theirs_size:,}")


def typo(name: str, edits: int, chance: random.Random) -> str:
    for _ in range(edits):
        at, letter = chance.randrange(len(name) - 1), chance.choice(string.ascii_lowercase)
        here, following = name[at : at + 2]
        changed = chance.choice([following, letter + here + following, letter + following, following + here])
        name = name[:at] + changed + name[at + 2 :]
    return name


def fuzzy(root: Path) -> None:
    chance, right, names = random.Random(0), 0, sample_names(root, 200)
    with Workspace(root, watch=True) as workspace:
        for number, name in enumerate(names):
            nodes = workspace.seek(typo(name, 1 + number % 2, chance), mode="fuzzy", max_nodes=1)["nodes"]
            right += any((node["symbol"] or "").rpartition(".")[2] == name for node in nodes)
    report("typos whose symbol comes first", f"{right} of {len(names)}")
