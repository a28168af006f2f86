import json

import anyio
import pytest

from tests.frontends.doors import http_server, mcp_client, piped, worker
from tests.navigate.test_navigation import STORE
from tests.processes import result, run

KILN = "=== kiln.py\ndef fire(): ...\nfire()"
CALLERS = {"method": "code.find_callers", "params": {"name": "fire"}}


def test_ndjson_names_each_fault_and_carries_on(project):
    with piped(project(KILN).path, "serve") as (server, exchange):
        for request, code, cause in (
            ("{oops", "BAD_PARAMS", "not valid JSON"),
            ("[" * 100_000, "BAD_PARAMS", "not valid JSON"),
            ("[1]", "BAD_PARAMS", "must be a JSON object"),
            ({"id": 1}, "BAD_PARAMS", '"method"'),
            ({"method": "nonsense"}, "UNKNOWN_METHOD", "nonsense"),
            ({"method": "seek", "params": {"patern": "x"}}, "BAD_PARAMS", "patern"),
            ({"method": "seek", "params": []}, "BAD_PARAMS", "params"),
            ({"method": "seek", "params": {"pattern": "x" * 9_000_000}}, "BAD_PARAMS", "larger than 8 MB"),
        ):
            error = exchange(request)["error"]
            assert error["code"] == code and cause in error["message"]
        exchange("", reply=False)
        answer = exchange({"id": "a", **CALLERS})
        assert (answer["id"], answer["result"]["total"]) == ("a", 1)
        assert exchange({"method": "health"})["result"]["ok"]
        server.stdin.close()
        assert (server.stdout.read(), server.wait(30)) == ("", 0)


def test_http_guards(project):
    with http_server(project(KILN).path) as request:
        assert request(method="GET", path="/health", Authorization="")[1]["ok"]
        assert request(CALLERS, Authorization="")[0] == request(CALLERS, Authorization="Bearer é")[0] == 401
        assert (
            request(CALLERS, Host="example.invalid")[0] == request(CALLERS, Host="localhost.example.invalid")[0] == 403
        )
        assert request(CALLERS, Origin="http://example.invalid")[0] == request(CALLERS, Origin="null")[0] == 403
        assert request(Content_Length="9000000")[0] == 413
        assert request("{oops")[0] == 400
        assert request({"method": "nonsense"})[0] == request(CALLERS, path="/other")[0] == 404
        for params in ({"cmd": "echo fire"}, {"url": "none"}, {"paths": [".."]}):
            status, body = request({"method": "seek", "params": {"pattern": "fire", **params}})
            assert status == 400 and "--allow-" in body["error"]["message"]
        status, body = request(CALLERS)
        assert (status, body["result"]["total"]) == (200, 1)


ROWS = ['{"tool": "def", "arguments": {"name": "fire"}}', "", "{oops", '{"tool": "status"}']


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_batch_goes_on_after_a_failure_if_told_to(project, tmp_path, encoding, newline):
    (tmp_path / "rows").write_bytes(newline.join(ROWS).encode(encoding))
    done = run(project(KILN).path, "batch", "--jsonl", tmp_path / "rows", "--continue-on-error")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["ok"], row["index"], row["line"]) for row in rows] == [(True, 0, 1), (False, 1, 3), (True, 2, 4)]
    assert done.returncode == 0 and "not valid JSON" in rows[1]["error"]


def test_batch_stops_at_a_failure_and_can_stream(project):
    root = project(KILN).path
    done = run(root, "batch", "--jsonl", "-", stdin="\n".join(ROWS))
    assert (done.returncode, len(done.stdout.splitlines())) == (2, 2)
    with piped(root, "batch", "--jsonl", "-", "--stream") as (_, exchange):
        assert exchange(ROWS[0])["result"]["total"] == 1
        (root / "more.py").write_text("def fire(): ...\n")
        assert exchange(ROWS[0])["result"]["total"] == 2


QUESTIONS = [
    ("code.find_callers", {"name": "save", "depth": 2}, ["callers", "save", "--depth", "2"]),
    ("code.find_definition", {"name": "sav"}, ["def", "sav"]),
    ("code.find_references", {"name": "Model", "max_tokens": 200}, ["refs", "Model", "--max-tokens", "200"]),
    ("seek", {"pattern": "SAVE", "ignore_case": True}, ["seek", "-i", "SAVE"]),
    ("sql", {"query": "FROM calls ORDER BY ALL"}, ["sql", "FROM calls ORDER BY ALL"]),
]


def test_every_door_gives_the_same_answers(project):
    workspace = project(STORE)
    root = workspace.path
    expected = [workspace.call(name, **arguments) for name, arguments, _ in QUESTIONS]
    assert [result(root, "--warm", "off", *words) for _, _, words in QUESTIONS] == expected
    with worker(root):
        assert [result(root, "--warm", "required", *words) for _, _, words in QUESTIONS] == expected
        assert [
            result(root, "call", name, "--json", json.dumps(arguments)) for name, arguments, _ in QUESTIONS
        ] == expected
        assert result(root, "warm", "status")["answered"] == 2 * len(QUESTIONS)
        text = run(root, *QUESTIONS[0][2]).stdout
    with http_server(root) as request:
        assert [
            request({"method": name, "params": arguments})[1]["result"] for name, arguments, _ in QUESTIONS
        ] == expected
    with piped(root, "serve") as (_, exchange):
        assert [
            exchange({"method": name, "params": arguments})["result"] for name, arguments, _ in QUESTIONS
        ] == expected
    with piped(root, "batch", "--jsonl", "-", "--stream") as (_, exchange):
        assert [
            exchange({"tool": name, "arguments": arguments})["result"] for name, arguments, _ in QUESTIONS
        ] == expected

    async def through_mcp():
        async with mcp_client(root) as client:
            calls = [
                {"operation": name, "arguments": json.dumps({**arguments, "format": "json"})}
                for name, arguments, _ in QUESTIONS
            ]
            assert [json.loads((await client.call_tool("call", call)).content[0].text) for call in calls] == expected
            assert (await client.call_tool("callers", QUESTIONS[0][1])).content[0].text == text

    anyio.run(through_mcp)


def test_a_server_follows_the_link_by_which_its_workspace_was_named(tmp_path):
    for release in ("one", "two"):
        (tmp_path / release).mkdir()
        (tmp_path / release / f"{release}.py").write_text("def fire(): ...\n")
    (current := tmp_path / "current").symlink_to("one")
    request = {"method": "code.find_definition", "params": {"name": "fire"}}
    with piped(current, "serve") as (_, exchange):
        assert exchange(request)["result"]["definitions"][0]["file_path"] == "one.py"
        current.unlink()
        current.symlink_to("two")
        assert exchange(request)["result"]["definitions"][0]["file_path"] == "two.py"
