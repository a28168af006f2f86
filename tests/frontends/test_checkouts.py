"""An MCP server answers from the worktree that a call names, and otherwise says which checkout it answered from."""

import json
import subprocess

import anyio
import pytest

from graphmind import UsageError
from graphmind.dispatch.checkouts import route
from tests.frontends.doors import mcp_client


def git(root, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
    subprocess.run(["git", *identity, "-C", root, *words], check=True, capture_output=True)


@pytest.fixture
def main(tmp_path):
    (root := tmp_path / "shop/app").mkdir(parents=True)
    (root / "cart.py").write_text("def total(x):\n    return x\n")
    (root.parent / ".gitignore").write_text("trees/\n")
    git(root.parent, "init", "-q")
    git(root.parent, "add", ".")
    git(root.parent, "commit", "-qm", "First")
    return root.parent


def add_worktree(main, path):
    git(main, "worktree", "add", "-q", "--detach", path)
    (path / "app/cart.py").write_text("def total(x):\n    return round(x)\n")
    return path


def test_a_server_follows_a_call_into_a_worktree_made_after_it_started(main):
    async def session():
        async with mcp_client(main) as client:

            async def said(tool, **arguments):
                return "\n".join(block.text for block in (await client.call_tool(tool, arguments)).content)

            assert "checkout" not in (await client.list_tools()).model_dump_json()
            assert "From " not in await said("read", action="show", name="total")
            fix = add_worktree(main, main / "trees/fix")

            unnamed = await said("read", action="show", name="total")
            assert "round" not in unnamed and unnamed.count(f"From {main}. In another git worktree") == 1
            assert f"From {main}." in await said("impact")
            assert f"From {main}." in await said("impact", format="tests")
            assert f"From {main}." in await said("callers", name="total", depth="deep")
            assert f"From {main}." in json.loads(await said("definition", name="total", format="json"))["aside"]
            assert len(await said("seek", pattern="x", max_tokens=80)) <= 320

            named = await said("read", action="show", name="total", checkout=str(fix))
            assert "round(x)" in named and "From " not in named
            assert "total" in await said("call", operation="code.impact", arguments='{"checkout": "fix"}')
            by_path = await said("read", action="show", name=f"{fix}/app/cart.py:1")
            assert "round(x)" in by_path and f"From the checkout {fix}." in by_path
            # Another agent's call is not taken for this one's.
            assert "round" not in await said("read", action="show", name="total")

            await said("remember", text="Totals are rounded", symbols=["total"], checkout=str(fix))
            assert "Totals are rounded" in await said("recall", query="rounded")
            git(main, "worktree", "remove", "--force", fix)
            assert "does not name one checkout" in await said("definition", name="total", checkout=str(fix))

    anyio.run(session)


def test_which_checkout_a_call_means(main, tmp_path):
    nested, beside = add_worktree(main, main / "trees/fix"), add_worktree(main, tmp_path / "beside")

    def routed(server, tool, **arguments):
        found = route(str(server), tool, arguments)
        return found.root, found.arguments

    assert routed(main, "seek", paths=["trees/fix/app"]) == (str(nested), {"paths": ["app"]})
    assert routed(main, "seek", paths=["app/cart.py"], checkout="beside") == (str(beside), {"paths": ["app/cart.py"]})
    assert routed(main, "seek", pattern=f"{beside}/app", checkout=None) == (str(main), {"pattern": f"{beside}/app"})
    assert routed(main, "map", checkout=f"{beside}/app/")[0] == str(beside)
    assert routed(nested, "impact", targets=[f"{main}/app/cart.py"]) == (str(main), {"targets": ["app/cart.py"]})
    assert routed(main / "app", "map", checkout=str(beside))[0] == str(beside / "app")
    with pytest.raises(UsageError, match="several checkouts"):
        routed(main, "seek", paths=[str(nested)], checkout=str(beside))


def test_only_the_repository_s_own_checkouts_can_be_named(main, tmp_path):
    beside = add_worktree(main, tmp_path / "beside")
    git(tmp_path, "clone", "-q", main, stranger := tmp_path / "stranger")
    (beside / "link").symlink_to(stranger)
    for named in (stranger, tmp_path, beside / "link", main / "trees/gone", "\0"):
        with pytest.raises(UsageError, match="does not name one checkout"):
            route(str(main), "map", {"checkout": str(named)})
    through_link = {"paths": [f"{beside}/link/app"]}
    assert route(str(main), "seek", through_link)[:3] == (str(main), "seek", through_link)
