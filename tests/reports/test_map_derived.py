import pytest

from graphmind import Workspace
from tests.projects import write_project

APP = """
=== README.md
# App
App is a tiny server for notes.
=== package.json
{"name": "app", "main": "src/index.ts", "dependencies": {"express": "^4"}, "scripts": {"test": "vitest"}}
=== tsconfig.json
{"compilerOptions": {"token": "hunter2"}}
=== Dockerfile
FROM node
=== src/index.ts
import express from "express";
import { slug } from "./util";
export function serve() { return slug("a"); }
=== src/util.ts
export function slug(title: string) { return title; }
=== tools/store.py
def load(db):
    return db.execute("SELECT id FROM notes")
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    root = tmp_path_factory.mktemp("app")
    write_project(root, APP)
    with Workspace(root) as workspace:
        yield workspace


def texts(workspace, **arguments):
    return [result["text"] for result in workspace.call("memory.search", **arguments)["results"]]


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"query": "What's the architecture?"}, "src: slug, serve"),
        ({"query": "architecture", "tags": "project:structure"}, "Architecture of app"),
        ({"query": "dependencies?"}, "Dependencies: express ^4"),
        ({"query": "package", "tags": "project:manifest"}, "Commands: npm run test"),
        ({"query": "project:readme"}, "App is a tiny server for notes."),
        ({"query": "how do I run the tests"}, "test: npm run test (package.json)"),
        ({"tags": "project:entry,file:src:index.ts"}, "Entry points: src/index.ts"),
        ({"tags": "project:config"}, "Configuration files: tsconfig.json"),
        ({"tags": "project:infra"}, "Dockerfile"),
        ({"tags": "file:src:util:ts"}, "1: function slug(title: string)\nUsed by: src/index.ts"),
        ({"query": "summary of util.ts"}, "File: src/util.ts"),
        ({"query": "tsconfig.json"}, "Keys: compilerOptions"),
        ({"query": "slug", "tags": "project:file"}, "File: src/util.ts"),
    ],
)
def test_a_harvests_questions_are_answered_from_the_graph(app, asked, said):
    hit = app.call("memory.search", **asked)["results"][0]
    assert said in hit["text"] and "hunter2" not in hit["text"]
    assert hit["chunk_type"] == "derived" and hit["score"] > 0
    assert app.call("memory.get", chunk_id=hit["chunk_id"])["chunk"]["text"] == hit["text"]


@pytest.mark.parametrize(
    ("tags", "paths"),
    [
        ("lang:python", ["tools/store.py"]),
        ("LANG:TypeScript", ["src/index.ts", "src/util.ts"]),
        ("db:sql", ["tools/store.py"]),
        ("api:http", ["src/index.ts"]),
        ("api:http,lang:python", []),
        ("project:file,mine", []),
    ],
)
def test_tags_choose_files(app, tags, paths):
    assert sorted(text.split()[1] for text in texts(app, tags=tags)) == paths


def test_they_follow_the_code_and_are_never_stored(project, tmp_path):
    workspace = project("=== a.py\ndef old(): pass")
    (hit,) = workspace.call("memory.search", query="a.py")["results"]
    (tmp_path / "project/a.py").write_text("def new(): pass\n")
    assert "def new()" in workspace.call("memory.get", chunk_id=hit["chunk_id"])["chunk"]["text"]
    (tmp_path / "project/a.py").unlink()
    assert not workspace.call("memory.get", chunk_id=hit["chunk_id"])["found"]
    assert workspace.call("memory.list")["results"] == []


def test_an_ordinary_search_builds_no_index_and_stored_notes_come_first(project, tmp_path):
    workspace = project(APP)
    assert texts(workspace, query="why the architecture changed") == texts(workspace, tags="auth") == []
    assert not (tmp_path / "project/.graphmind/index.duckdb").exists()
    workspace.call("memory.add", text="Mine.", tags=["lang:python"])
    assert texts(workspace, tags="lang:python", k=1) == ["Mine."]
    assert [text[:5] for text in texts(workspace, tags="lang:python")] == ["Mine.", "File:"]
    assert texts(workspace, tags="lang:python", types="note") == ["Mine."]
