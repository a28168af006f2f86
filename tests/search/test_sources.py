import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from graphmind import UsageError
from graphmind.search import external_sources as outside
from tests.processes import command, result

TREE = """
=== .gitignore
build/
=== src/a.py
needle
=== src/deep/b.ts
needle
=== src/deep/b.test.ts
needle
=== docs/c, d.md
needle
=== .hidden/e.py
needle
=== src/build/g.ts
needle
=== build/f.py
needle
"""
VISIBLE = ["docs/c, d.md", "src/a.py", "src/deep/b.test.ts", "src/deep/b.ts"]


def paths(found):
    return sorted(node["path"] for node in found["nodes"])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, VISIBLE),
        ({"paths": ["src/a.py", "docs/c, d.md"]}, VISIBLE[:2]),
        ({"paths": ["./src/deep/"]}, VISIBLE[2:]),
        ({"paths": ["src\\deep"]}, VISIBLE[2:]),
        ({"in": ["docs, src/a.py"]}, VISIBLE[:2]),
        ({"paths": ["**/*.{md,py}"]}, VISIBLE[:2]),
        ({"paths": ["src/*.ts"]}, []),
        ({"paths": ["src/*/*.ts"]}, VISIBLE[2:]),
        ({"glob": ["*.ts", "!*.test.ts"]}, ["src/deep/b.ts"]),
        ({"glob": ["!deep"]}, VISIBLE[:2]),
        ({"glob": ["!deep/", "*.{ts,py}"]}, ["src/a.py"]),
        ({"glob": ["src/*"]}, ["src/a.py"]),
        ({"glob": ["deep"]}, VISIBLE[2:]),
        ({"in": [",".join(["src/a.py"] * 5 + [".gitignore"] * 40)]}, ["src/a.py"]),
        ({"include": ["src/**"], "exclude": ["*.ts"]}, ["src/a.py"]),
        ({"type": ["py", "Markdown"]}, VISIBLE[:2]),
        ({"type_not": ["ts"]}, VISIBLE[:2]),
        ({"hidden": True, "type": "py"}, [".hidden/e.py", "src/a.py"]),
        ({"hidden": True, "paths": ["src"]}, VISIBLE[1:]),
        ({"no_ignore": True, "type": "py"}, ["build/f.py", "src/a.py"]),
        ({"paths": ["build", ".hidden/e.py"]}, [".hidden/e.py", "build/f.py"]),
    ],
)
def test_places_and_filters(project, arguments, expected):
    workspace = project(TREE)
    assert paths(workspace.call("seek", pattern="needle", **arguments)) == expected


def test_listing_and_counting(project):
    workspace = project(TREE)
    assert [file["path"] for file in workspace.seek(ls=True)["files"]] == VISIBLE
    assert workspace.seek("docs", ls=True)["files"] == [{"path": VISIBLE[0]}]
    assert workspace.seek("needle", ["docs"], count=True)["files"] == [{"path": VISIBLE[0], "count": 1}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lists_and_pattern_files_as_people_save_them(project, encoding):
    workspace = project(TREE)
    (workspace.path / ".list").write_bytes('# some\r\n\r\n"src\\a.py" \r\ndocs\r\n'.encode(encoding))
    (workspace.path / ".patterns").write_bytes("nee+dle\r\n\r\nhay\r\n".encode(encoding))
    assert paths(workspace.seek("@.list", pattern_file=".patterns")) == VISIBLE[:2]


def test_files_outside_the_workspace_need_no_index(project, tmp_path):
    workspace = project(TREE)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.log").write_text("hay\nneedle\n")
    assert paths(workspace.seek("needle", [str(tmp_path / "logs")], glob=[f"!{tmp_path.name}"])) == [
        str(tmp_path / "logs/a.log")
    ]
    assert not (workspace.path / ".graphmind").exists()


def test_a_failed_source_is_named_while_the_others_answer(project):
    workspace = project(TREE)
    found = workspace.seek("needle", ["src/a.py", "missing"], cmd=["echo needle", "echo oops >&2; exit 3"])
    assert paths(found) == ["cmd:echo needle", "src/a.py"]
    assert found["errors"] == ["missing: no such file or folder", "cmd:echo oops >&2; exit 3: exit status 3: oops"]
    with pytest.raises(UsageError, match="missing: no such file"):
        workspace.seek("needle", ["missing"])
    with pytest.raises(UsageError, match="no file type is named 'klingon'"):
        workspace.seek("needle", type=["klingon"])


def test_commands_have_limits(project, monkeypatch):
    monkeypatch.setattr(outside, "COMMAND_SECONDS", 0.5)
    monkeypatch.setattr(outside, "MAX_COMMAND_BYTES", 2**20)
    found = project(TREE).seek("needle", cmd=["echo needle; sleep 600 & sleep 600", "yes hay"])
    assert len(found["nodes"]) == 1
    assert [error.rpartition(": ")[2] for error in found["errors"]] == [
        "stopped after 0.5 s",
        "stopped after 1 MB of output",
    ]


@pytest.fixture
def site():
    done = threading.Event()

    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response({"/moved": 302, "/local": 302, "/missing": 404}.get(self.path, 200))
            self.send_header("Location", "/page" if self.path == "/moved" else "file:///absent")
            self.send_header("Content-Type", "image/png" if self.path == "/image" else "text/plain; charset=ISO-8859-1")
            self.end_headers()
            self.wfile.write("café needle\n".encode("latin-1") * (2**17 if self.path == "/huge" else 1))
            while self.path == "/drip" and not done.wait(0.1):
                self.wfile.write(b".")

    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        done.set()
        server.shutdown()


def test_urls(project, site, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    workspace = project(TREE)
    assert workspace.seek("café", url=[f"{site}/moved"])["nodes"][0]["match_text"] == "café needle"
    monkeypatch.setattr(outside, "MAX_URL_BYTES", 2**20)
    causes = {
        "/missing": "404",
        "/image": "not text",
        "/local": "not allowed",
        "/huge": "cut at 1 MB",
        "/drip": "within 2 s",
    }
    monkeypatch.setattr(outside, "URL_SECONDS", 2)
    errors = workspace.seek("hay", ["src"], url=[site + path for path in causes])["errors"]
    assert [cause in error for cause, error in zip(causes.values(), errors, strict=True)] == [True] * len(causes), (
        errors
    )


def test_stdin_is_read_only_when_asked_for(project):
    root = project(TREE).path
    assert paths(result(root, "seek", "needle", "-", stdin="a needle\n")) == ["stdin"]
    assert paths(result(root, "seek", "needle", "--in", "@-", stdin="src/a.py\n")) == ["src/a.py"]
    with subprocess.Popen(command(root, "seek", "needle"), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as idle:
        assert idle.wait(60) == 0
