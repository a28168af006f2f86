import json
import re

import anyio
import jsonschema
import pytest
from filelock import FileLock

from graphmind.dispatch.tools import tool_spec
from graphmind.operations.catalog import all_operations
from tests.frontends.doors import mcp_client, raw_mcp, tool_call
from tests.processes import write_many

KILN = "=== kiln.py\ndef fire(): ...\n=== studio.py\nfrom kiln import fire\ndef bake():\n    fire()"


async def said(client, tool, **arguments):
    answer = await client.call_tool(tool, arguments)
    [block] = answer.content
    return ("error: " if answer.is_error else "") + block.text


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
def test_the_sdk_s_client_gets_callers_from_an_unindexed_repository(project, options):
    root = project(KILN).path

    async def session():
        async with mcp_client(root, **options) as client:
            assert not (root / ".graphmind").exists(), "the handshake comes first"
            listed = (await client.list_tools()).tools
            sizes = [len(tool.model_dump_json(by_alias=True, exclude_none=True)) for tool in listed]
            assert len(listed) <= 12 and sum(sizes) + len(client.instructions) <= 8000
            assert all(tool.annotations.read_only_hint for tool in listed if tool.name in ("seek", "callers", "read"))
            assert "studio.py:3 bake" in await said(client, "callers", name="fire")
            assert "studio.py:1" in await said(client, "related", action="imports", name="kiln")
            assert "2-3 def bake()" in await said(client, "read", action="outline", name="studio.py")

            listing = await said(client, "call")
            assert "more: --offset" not in listing and all(
                name.rpartition(".")[2] in listing for name in all_operations()
            )
            assert "task.start: " in await said(client, "call", operation="task")
            assert "depth: (integer" in await said(client, "call", operation="code.find_callers", describe=True)
            assert await said(client, "call", operation="sql", arguments='{"query": "SELECT 7 AS n"}') == "n\n7\n"
            assert re.match("error: .*no argument 'nam'", await said(client, "callers", nam="fire"))
            assert re.match("error: no operation", await said(client, "nonsense"))

            (root / "shop.py").write_text("import kiln\nkiln.fire()\n")
            assert "shop.py:2" in await said(client, "callers", name="fire")

    anyio.run(session)


def test_a_question_during_the_first_index_gets_progress_and_then_its_answer(project):
    root = project(KILN).path
    write_many(root, 20)
    (root / ".graphmind").mkdir()
    other_process, progress = FileLock(root / ".graphmind/update.lock"), []

    async def note(done, total, message):
        progress.append(message)

    async def session():
        async with mcp_client(root, "--wait", "2") as client:
            with other_process:
                early = await client.call_tool("callers", {"name": "fire"}, progress_callback=note)
            assert early.is_error and "still being indexed" in early.content[0].text
            while "still being indexed" in (answer := await said(client, "callers", name="fire")):
                pass
            assert "studio.py:3" in answer

    anyio.run(session)
    assert progress and all(progress)


def test_paths_stay_inside_and_nothing_is_run_or_fetched_unless_allowed(project, tmp_path):
    root = project(KILN).path
    (tmp_path / "private.txt").write_text("fire secret\n")
    (root / "link").symlink_to(tmp_path)
    (root / "list").write_text("../private.txt\n")
    touch = f"touch {tmp_path}/ran; echo fire"

    async def session():
        async with mcp_client(root) as client:
            for path in (
                "../private.txt",
                str(tmp_path),
                "link/private.txt",
                "link",
                "../*.txt",
                "@list",
                "kiln.py,..",
            ):
                assert re.match(
                    "error: .*outside the workspace", await said(client, "seek", pattern="fire", paths=[path])
                ), path
            assert "outside" in await said(client, "seek", pattern_file="../private.txt")
            assert "secret" not in await said(
                client, "seek", pattern="fire", paths=["*/*.txt"], hidden=True, no_ignore=True
            )
            assert "--allow-commands" in await said(client, "seek", pattern="fire", cmd=touch)
            assert "--allow-urls" in await said(client, "seek", pattern="fire", url="none")
            assert "no stdin" in await said(client, "seek", pattern="fire", stdin=True)
        assert not (tmp_path / "ran").exists()
        async with mcp_client(root, "--allow-outside", "--allow-commands") as client:
            answer = await said(client, "seek", pattern="fire", paths=["link/private.txt"], cmd=touch)
            assert "secret" in answer and "cmd:" in answer

    anyio.run(session)


def test_the_server_survives_bad_requests_and_ends_with_its_client(project):
    with raw_mcp(project(KILN).path) as (server, exchange):
        assert "error" in exchange("{not json")
        assert "error" in exchange({"jsonrpc": "2.0", "id": 1, "method": "nonsense"})
        assert "larger than" in json.dumps(exchange(tool_call("seek", pattern="x" * 9_000_000)))
        server.stdin.buffer.write(json.dumps(tool_call("remember", text="Café"), ensure_ascii=False).encode("cp1252"))
        assert exchange("").keys() == {"jsonrpc", "id", "error"}
        assert "kiln.py:1" in json.dumps(exchange(tool_call("definition", name="fire")))
        server.stdin.close()
        assert (server.stdout.read(), server.wait(30)) == ("", 0)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
def test_tool_specs_keep_to_what_every_provider_accepts(provider):
    spec = tool_spec(provider)
    if provider == "openai":
        assert {tool["type"] for tool in spec} == {"function"}
    declared = spec["functionDeclarations"] if provider == "gemini" else [tool.get("function", tool) for tool in spec]
    key = "input_schema" if provider == "anthropic" else "parameters"
    for tool in declared:
        assert set(tool) == {"name", "description", key} and 0 < len(tool["description"]) <= 1024
        schema = tool[key]
        jsonschema.Draft202012Validator.check_schema(schema)
        assert set(schema) <= {"type", "properties", "required"} and set(schema.get("required", ())) <= set(
            schema["properties"]
        )
        assert all(re.fullmatch("[a-z][a-z0-9_]{0,39}", name) for name in (tool["name"], *schema["properties"]))
        for property_schema in schema["properties"].values():
            assert set(property_schema) <= {"type", "description", "enum", "items"}
            assert property_schema.get("items", property_schema)["type"] in ("string", "integer", "number", "boolean")
