"""mpg's servers and tool descriptions."""

import http.client
import json
import re
import subprocess
from contextlib import contextmanager

from tests.frontends.doors import piped
from tests.processes import command

TOOLS = ["mpg_search", "mpg_stash", "mpg_list_stashes", "mpg_get_stash", "mpg_drop_stash"]


def call(mpg, method, **params):
    [reply] = mpg.serve((method, {key.removesuffix("_"): value for key, value in params.items()}))
    return reply["result"]


def test_search_gives_the_result_or_the_envelope(mpg):
    result = call(mpg, "search", pattern="TODO", in_=["src"], max_nodes=2.0, clip_chars=0, sort="recent", unknown=1)
    assert [(node["source"]["id"], node["match_text"]) for node in result["nodes"]] == [
        ("$/src/old.py", "…TODO…"),
        ("$/src/db.test.ts", "…TODO…"),
    ]
    assert call(mpg, "search", pattern="b", cmd="echo abc")["nodes"][0]["match_spans"] == [[1, 2]]
    fuzzy = call(mpg, "search", pattern="sesion", fuzzy=True, format="agent-json", no_fill=True)
    assert (fuzzy["n_literal_matches"], fuzzy["n_fuzzy_matches"], fuzzy["fallback_used"]) == (0, 2, "fuzzy")
    assert fuzzy["warning"].startswith("strict mode: only 2")


def test_every_palace_method(palace):
    nodes = json.loads(palace("TODO top.ts --json").out.replace("$/", f"{palace.root}/"))["nodes"]
    assert call(palace, "palace.stash", name="top", note="", nodes=nodes, tags=["t"]) == {
        "action": "created",
        "name": "top",
    }
    assert call(palace, "palace.stash", name="top", note="n", pattern="TODO", in_="test")["action"] == "merged"
    call(palace, "search", pattern="rate", mp_stash="rate", mp_tag="a, b", mp_ttl="1h", **{"from": "auth"})
    assert [stash["name"] for stash in call(palace, "palace.list", tag_filter=["a", "b"])] == ["rate"]
    assert [stash["name"] for stash in call(palace, "palace.list", tags=["t"])] == ["top"]
    assert "nodes" not in call(palace, "palace.get", name="top") and call(palace, "palace.get", name="no") is None
    assert [node["stale"] for node in call(palace, "palace.get", name="top", with_nodes=True)["nodes"]] == [
        False,
        False,
    ]
    assert call(palace, "palace.compose", names=["top", "perf"]) == ["$/top.ts", "$/test/smoke.ts", "$/src/db.ts"]
    assert call(palace, "palace.intersect", names=["top", "perf"]) == ["$/test/smoke.ts"]
    assert call(palace, "palace.except", base="top", exclude=["perf"]) == ["$/top.ts"]
    link = {"from": "top", "to": "auth", "type": "see-also"}
    assert call(palace, "palace.link", note="why", **link) == {"linked": True, **link}
    [step] = call(palace, "palace.graph", name="auth")
    relation = palace.stashes["top"]["relations"][0]
    assert step == {"stash": "top", "depth": 1, "direction": "inbound", "via": "auth", "relation": relation}
    assert call(palace, "palace.list", palace_path="other.json") == []

    palace.edit("rate", expires_at="2020-01-01T00:00:00Z")
    palace.edit("auth", updated_at="2020-01-01T00:00:00Z")
    assert call(palace, "palace.prune_expired", dry_run=True) == {"removed": 1, "names": ["rate"], "dry_run": True}
    assert call(palace, "palace.prune_expired", everything=True, confirm=True)["names"] == ["rate"]
    assert call(palace, "palace.prune_older_than", duration="24h")["names"] == ["auth"]
    assert call(palace, "palace.prune_tag", tag="temp")["names"] == ["perf"]
    assert call(palace, "palace.prune_keep", n=1)["names"] == ["deprecated"]
    assert [call(palace, "palace.drop", name="top") for _ in range(2)] == [{"dropped": True}, {"dropped": False}]
    assert palace.stashes == {}


def test_failures_have_mpgs_codes_and_do_not_end_the_server(mpg):
    replies = mpg.serve(
        "{not json",
        "",
        '{"id": 7, "method": "nothing"}',
        ("search", {}),
        ("search", {"pattern": "("}),
        ("search", {"pattern": "x", "max_nodes": "many"}),
        ("search", {"pattern": "x", "stdin": True}),
        ("palace.stash", {"name": "a", "note": "", "nodes": [{"source": 1}]}),
        ("palace.list", {"palace_path": "a\0"}),
        ("palace.compose", {"names": ["no"]}),
        ("health", {}),
    )
    codes = [reply["error"]["code"] for reply in replies[:-1]]
    assert codes == ["BAD_PARAMS", "UNKNOWN_METHOD", *["BAD_PARAMS"] * 6, "INTERNAL"]
    assert [reply["id"] for reply in replies[:2]] == [None, 7]
    assert replies[-1]["result"] == {"ok": True, "version": "0.3.5", "palace_path": "$/.mpg/mind-palace.json"}


def test_tools_have_each_providers_shape(mpg):
    anthropic = mpg("tool-spec --format anthropic").json
    assert anthropic == mpg("tool-spec").json == call(mpg, "tool_spec")
    assert [(tool_spec["name"], list(tool_spec)) for tool_spec in anthropic] == [
        (tool, ["name", "description", "input_schema"]) for tool in TOOLS
    ]
    search = anthropic[0]["input_schema"]
    assert search["required"] == ["pattern"] and search["properties"]["in"]["items"] == {"type": "string"}
    assert search["properties"]["window_curve"]["enum"] == ["flat", "linear", "log"]
    declared = mpg("tool-spec --format gemini").json["functionDeclarations"]
    assert [tool_spec["parameters"] for tool_spec in declared] == [tool_spec["input_schema"] for tool_spec in anthropic]
    assert mpg("tool-spec --format openai").json == [
        {"type": "function", "function": tool_spec} for tool_spec in declared
    ]


def test_the_real_server_answers_each_line_as_it_comes(mpg):
    with piped(mpg.root, "mpg", "--serve") as (server, exchange):
        request = {"id": "a", "method": "search", "params": {"pattern": "fresh", "in": ["src"]}}
        assert exchange(request)["result"]["status"] == "no_matches"
        (mpg.root / "src/new.ts").write_text("fresh\n")
        assert exchange(request)["result"]["total_nodes"] == 1
        server.stdin.close()
        assert server.wait(60) == 0


@contextmanager
def http_server(root, *flags):
    words = command(root, "mpg", "--serve", "--serve-http", "--port", "0", *flags)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:

        def request(body=None, route="POST /", **headers):
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            text = json.dumps({"method": body[0], "params": body[1]}) if isinstance(body, tuple) else body
            connection.request(*route.split(), text, headers)
            with connection.getresponse() as response:
                answer = response.status, json.load(response)
            connection.close()
            return answer

        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
            yield request, port
        finally:
            server.kill()


def test_http_needs_no_token_and_so_keeps_to_its_folder(mpg):
    secret = mpg.root.parent / "secret.json"
    secret.write_text('{"TODO": "secret"}')
    (mpg.root / "src/link.json").symlink_to(secret)
    (mpg.root / "package.json").write_text("{}")
    node = {"source": {"id": str(secret), "type": "file"}, "match_line": 1, "start_line": 1, "end_line": 1}
    with http_server(mpg.root) as (request, port):
        assert request(route="GET /health") == (200, {"ok": True, "version": "0.3.5", "palace_path": str(mpg.path)})
        status, body = request(("search", {"pattern": "TODO", "in": ["src/*", "src"]}))
        assert (status, list(body), body["result"]["total_nodes"]) == (200, ["result"], 4)
        stash = {"name": "a", "note": ""}
        assert request(("palace.stash", stash | {"palace_path": ".mpg/task.json"}))[1]["result"]["action"] == "created"
        failures = [
            request("{bad"),
            request("{}"),
            request(("no", {})),
            request(route="GET /"),
            request(("search", {})),
        ]
        assert [status for status, _ in failures] == [400, 400, 404, 404, 200]
        for headers in ({"Origin": "null"}, {"Origin": f"http://127.0.0.1:{port}"}, {"Host": "shop.invalid"}):
            assert request(("health", {}), **headers)[0] == 403
        for method, params, message in [
            ("search", {"cmd": "touch ran"}, "cmd is not allowed"),
            ("palace.stash", stash | {"cmd": "touch ran"}, "cmd is not allowed"),
            ("search", {"url": f"http://127.0.0.1:{port}/health"}, "--allow-urls"),
            ("search", {"in": [str(secret)]}, "--allow-outside"),
            ("search", {"in": ["../*.json"]}, "--allow-outside"),
            ("search", {"in": ["src/link.json"]}, "--allow-outside"),
            ("search", {"in": ["@../secret.json"]}, "--allow-outside"),
            ("palace.stash", stash | {"nodes": [node | {"match_text": ""}]}, "--allow-outside"),
            ("palace.stash", stash | {"palace_path": "../new.json"}, "--allow-outside"),
            ("palace.stash", stash | {"palace_path": "package.json"}, "new or already a palace"),
            ("palace.stash", stash | {"palace_path": "conftest.py"}, "a .json file"),
        ]:
            assert message in request((method, {"pattern": "TODO"} | params))[1]["error"]["message"]
    assert not (mpg.root / "ran").exists() and not mpg.path.exists()


def test_http_goes_further_when_it_is_told_to_but_never_runs_a_command(mpg):
    with http_server(mpg.root / "src", "--allow-outside", "--allow-urls") as (request, _):
        assert request(("search", {"pattern": "TODO", "in": ["../top.ts"]}))[1]["result"]["total_nodes"] == 1
        assert "must start with http" in request(("search", {"pattern": "x", "url": "docs"}))[1]["error"]["message"]
        assert "cmd is not allowed" in request(("search", {"pattern": "x", "cmd": "true"}))[1]["error"]["message"]
