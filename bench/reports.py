"""Each report on Django, warm, as a ratio to a bare parse."""

from __future__ import annotations

import subprocess
from pathlib import Path

from bench.common import GRAPHMIND, bare_parse, printed, report, seconds

COMMANDS = (
    ["map"],
    ["impact", "Model.save"],
    ["report", "panoramic"],
    ["view"],
    ["report", "efficiency"],
    ["report", "session"],
)
_COMMITS = 1000


def _add_history(root: Path) -> None:
    """A source distribution has none, and reading it is part of the report. Each commit edits one module."""
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for step in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Django"]):
        subprocess.run([*git, *step], cwd=root, check=True, capture_output=True)
    modules, stream = sorted(root.glob("django/**/*.py")), []
    for number in range(_COMMITS):
        path = modules[number * number % len(modules)]
        path.write_bytes(text := path.read_bytes() + b"# edited\n")
        head = "commit refs/heads/main\ncommitter bench <bench@example.com> now\ndata 0\n"
        if number == 0:
            head += "from refs/heads/main^0\n"
        stream += [f"{head}M 644 inline {path.relative_to(root).as_posix()}\ndata {len(text)}\n".encode(), text]
    subprocess.run([*git, "fast-import", "--quiet", "--date-format=now"], cwd=root, input=b"".join(stream), check=True)
    subprocess.run([*git, "reset", "--quiet"], cwd=root, check=True)


def reports(root: Path) -> None:
    """Whole commands through the worker: again on an unchanged workspace, and first after an edit."""
    _add_history(root)
    floor, warm, edited = bare_parse(root), [GRAPHMIND, "--warm", "required"], root / "django/shortcuts.py"
    report("bare parse", f"{floor:.2f} s")
    printed([GRAPHMIND, "--warm", "off", "index"], root)
    printed([GRAPHMIND, "warm", "start"], root)
    try:
        for command in COMMANDS:
            printed([*warm, *command], root)
            again = seconds([[*warm, *command]] * 5, root)
            edited.write_text(edited.read_text("utf-8") + "# edited\n", "utf-8")
            printed([*warm, "index"], root)
            fresh = seconds([[*warm, *command]], root)
            figures = (f"{taken:.2f} s, {taken / floor:.2f} x" for taken in (again, fresh))
            report(" ".join(command), "{}; after an edit {}".format(*figures))
    finally:
        printed([GRAPHMIND, "warm", "stop"], root)
    report("the view's size", f"{(root / '.graphmind/view.html').stat().st_size / 1e6:.1f} MB")
