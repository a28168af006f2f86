"""The extension, under Node, with a stand-in for pi and the real graphmind."""

import json
import shutil
import subprocess

import pytest

from tests.hosts.documented import CART, NEW, OLD

_DRIVER = """
import extension from "./extension.mts";
const handlers = {}, said = [];
let memo;
extension({ on: (name, handler) => (handlers[name] = handler), registerCommand: (_, it) => (memo = it.handler) });
const ui = { notify: (text, level) => said.push(`${level}: ${text}`), confirm: async () => true };
const ctx = { cwd: process.argv[2], ui, sessionManager: { getSessionId: () => "p1" } };
for (const step of JSON.parse(process.argv[3])) {
  if (typeof step === "string") await memo(step, ctx);
  else said.push(await handlers[step.type](step, ctx));
}
console.log(JSON.stringify(said));
"""


def test_the_extension(root, graphmind, project, tmp_path):
    node = [shutil.which("node"), "--experimental-strip-types", "--no-warnings"]
    if not node[0] or subprocess.run([*node, "-e", ""], capture_output=True).returncode:
        pytest.skip("needs Node 22.6 or later")
    (root / "cart.py").write_text(CART)
    (workspace := project()).call("memory.add", text="Rounds once.", symbols=["total"], type="decision")
    graphmind("install", "pi")
    shutil.copy(root / ".pi/extensions/graphmind.ts", tmp_path / "extension.mts")
    (tmp_path / "driver.mjs").write_text(_DRIVER)
    edit = {"path": "cart.py", "edits": [{"oldText": OLD, "newText": NEW}]}
    steps = [
        {"type": "session_start", "reason": "startup"},
        {"type": "before_agent_start", "prompt": "remember this"},
        {"type": "tool_result", "toolName": "edit", "input": edit, "content": [{"type": "text", "text": "done"}]},
        "store -n $(echo 'as typed') --tags a,b",
        "list --tags a",
        "delete 1",
        "delete 7",
        "harvest",
        "path",
        "delete --all",
    ]
    done = subprocess.run([*node, tmp_path / "driver.mjs", root, json.dumps(steps)], capture_output=True, check=True)
    _, prompt, tool, stored, listed, deleted, mistake, harvest, path, cleared = json.loads(done.stdout)
    assert all(phrase in prompt["message"]["content"] for phrase in ("Rounds once.", "memory.propose"))
    assert tool["content"][0]["text"] == "done" and "Rounds once." in tool["content"][1]["text"]
    assert listed == f"info: 1. [{stored[-9:-1]}] -n $(echo 'as typed') #a #b"
    assert deleted == f"info: Deleted {stored[-9:]}" and mistake.startswith("error: Give a number")
    assert "cart.py" in harvest and path == f"info: {root}/.graphmind/memory.duckdb"
    assert cleared == "info: Deleted 1." and workspace.call("memory.list", kind="chunk")["total"] == 0
