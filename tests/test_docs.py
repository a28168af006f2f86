"""The docs agree with the code. Run as a program, this rewrites the reference."""

import re
from pathlib import Path

from graphmind.operations.catalog import all_operations
from graphmind.operations.describe import argument_text
from graphmind.operations.registry import Request

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def reference():
    def table(arguments, positional=()):
        rows = ["", "| Argument | Flags | Meaning |", "| --- | --- | --- |"]
        for argument in arguments:
            flags = ", ".join(f"`{flag}`" for flag in ("--" + argument.name.replace("_", "-"), *argument.flags))
            meaning = argument_text(argument).replace("|", "\\|")
            rows.append(
                f"| `{argument.name}` | {'by position' if argument.name in positional else flags} | {meaning} |"
            )
        return rows if arguments else []

    shared = Request.__struct_fields__
    lines = [
        "# Reference",
        "",
        "Generated from the registry by `./dev reference`. A positional argument may also be given as a flag.",
        "Every operation takes `format`. It also takes those of the following that its `--help` lists:",
    ]
    lines += table(all_operations()["status"].arguments)
    for operation in all_operations().values():
        lines += ["", f"## {operation.name}", "", f"`graphmind {operation.command}`: {operation.description}"]
        lines += table(
            [argument for argument in operation.arguments if argument.name not in shared], operation.positional
        )
    return "\n".join(lines) + "\n"


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == reference(), "run ./dev reference"


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([\w/.-]+\.md)", page.read_text())]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_views_are_as_documented(project):
    workspace, page = project("=== a.py\ndef f(): f()"), (ROOT / "docs/sql.md").read_text()
    rows = re.findall(r"(?m)^\| `(\w+)` \|.*\| (`.*`) \|$", page)
    assert sorted(view for view, _ in rows) == [row["name"] for row in workspace.sql("SHOW TABLES")["rows"]]
    for view, columns in rows:
        assert re.findall(r"\w+", columns) == [row["column_name"] for row in workspace.sql(f"DESCRIBE {view}")["rows"]]
    assert workspace.sql(re.search(r"(?s)```sql(.*?)```", page)[1])["rows"] == [{"qualified_name": "a.f", "calls": 1}]


if __name__ == "__main__":
    (ROOT / "docs/reference.md").write_text(reference())


def test_the_benchmarks_load_and_each_is_documented():
    from bench.__main__ import BENCHMARKS

    page = (ROOT / "docs/benchmarks.md").read_text("utf-8")
    assert [name for name in BENCHMARKS if f"`./dev bench {name}`" not in page] == []
