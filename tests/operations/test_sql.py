import pytest

from graphmind import UsageError
from graphmind.store import sandbox

KILN = "=== kiln.py\nimport os\nclass Kiln:\n    def fire(self):\n        self.fire(), os.getcwd(), self.x.lost()"


def test_the_calls_view(project):
    rows = project(KILN).sql("FROM calls ORDER BY col")["rows"]
    assert list(rows[0]) == ["file", "line", "col", "name", "target_file", "target_line", "resolution"]
    assert [tuple(row.values())[2:] for row in rows] == [
        (13, "fire", "kiln.py", 3, "resolved"),
        (24, "getcwd", None, None, "external"),
        (41, "lost", None, None, "unknown"),
    ]


def test_the_other_views(project):
    workspace = project(KILN)
    contained = """SELECT s.qualified_name AS name FROM edges e JOIN symbols s ON s.id = target_id
        WHERE e.kind = 'contains' ORDER BY 1"""
    assert workspace.sql(contained)["rows"] == [{"name": "kiln.Kiln"}, {"name": "kiln.Kiln.fire"}]
    assert workspace.sql("SELECT module, target_file FROM imports")["rows"] == [{"module": "os", "target_file": None}]
    assert workspace.sql("SELECT path, lines FROM files")["rows"] == [{"path": "kiln.py", "lines": 4}]


def test_values_of_any_type_become_json(project):
    [row] = project(KILN).sql("SELECT 1.5 AS a, DATE '2020-01-02' AS a, [1], 'nan'::DOUBLE, 2::HUGEINT ** 3, {'k': 1}")[
        "rows"
    ]
    assert list(row.values()) == [1.5, "2020-01-02", [1], None, 8, {"k": 1}]


def test_it_only_reads_and_only_the_index(project, tmp_path):
    workspace = project(KILN)
    (tmp_path / "private.csv").write_text("a\n1\n")
    for query in (
        "DELETE FROM raw.files",
        "SELECT 1; DROP VIEW calls",
        "SET enable_external_access = true",
        f"FROM read_text('{tmp_path}/private.csv')",
        f"FROM '{tmp_path}/private.csv'",
        f"FROM glob('{tmp_path}/*')",
        f"COPY files TO '{tmp_path}/out.csv'",
        f"ATTACH '{tmp_path}/other.db'",
        f"EXPORT DATABASE '{tmp_path}/dump'",
        "SELEKT",
        "",
    ):
        with pytest.raises(UsageError):
            workspace.sql(query)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["private.csv", "project"]


def test_a_runaway_query_is_stopped(project, monkeypatch):
    monkeypatch.setattr(sandbox, "MAX_SECONDS", 0.3)
    with pytest.raises(UsageError, match="stopped after"):
        project(KILN).sql("SELECT sum(hash(range)) FROM range(1000000000000)")


def test_rows_are_paged(project):
    page = project(KILN).sql("SELECT range AS n FROM range(100000)", offset=50_000, max_tokens=50)
    assert page["total"] == 100_000 and page["rows"] == [{"n": n} for n in range(50_000, page["next_offset"])] != []
