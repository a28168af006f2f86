"""Every command in memd's manual, with its flags."""

import json
import shlex

import pytest

from graphmind.frontends import cli
from graphmind.frontends.invocation import Invocation
from graphmind.index.context import Caller
from tests.upkeep.helpers import add, days_ago


@pytest.fixture
def store(project):
    workspace, scope = project(), {"tenant_id": "acme", "project_id": "shop"}
    with days_ago(40):
        old, *_ = add(workspace, "Outdated.", *[{"text": "Keep prices in cents.", "type": "decision"}] * 2, **scope)
        workspace.call("memory.delete", chunk_id=old, **scope)
    return workspace


_SCOPE = "--tenant-id acme --project-id shop"
_OMF = {"omf": "1.0", "memories": [{"content": "From afar.", "category": "shop"}]}

# Command lines, run in turn, and what the last must print or the file named before a colon must hold.
COMMANDS = [
    (f"add {_SCOPE} --type decision --tags a,b Novel; search {_SCOPE} Novel --k 1", "Novel"),
    (f"add {_SCOPE} --text Novel --chunk-type decision; search {_SCOPE} --query Novel", "Novel"),
    ("get --tenant-id acme --chunk-id ID", "Keep prices"),
    ("delete --tenant-id acme ID; stats --tenant-id acme", "deleted_chunks: 2"),
    (
        f"agent-context {_SCOPE} --query prices --query cents --k 2 --token-budget 700 --format markdown "
        "--output c.md --log-dir logs",
        "c.md:Keep prices",
    ),
    ("memory export --tenant-id acme out.md", "out.md:Keep prices"),
    (f"export-markdown {_SCOPE}", "Keep prices"),
    (f"export-omf {_SCOPE}", '"omf":"1.0"'),
    (f"import-omf --tenant-id acme --input omf.json --fuzzy-threshold 0.9; memory list {_SCOPE}", "From afar."),
    ("import-omf omf.json; purge --apply --archive a; purge-archive a; eval-counterfactual q.jsonl", "0 of 1"),
    (f"init {_SCOPE}; memory list", "Keep prices"),
    (f"memory-md {_SCOPE} --project-dir . --output m.md --explain-output e.json --cross-tenant", "m.md:Keep prices"),
    (f"audit {_SCOPE} --format markdown --strict --page-size 9 --duplicate-examples 1 --top-projects 3", "1 repeat"),
    (
        f"cleanup-plan {_SCOPE} --project-dir . --output plan.md --archive-dir a --older-than-days 30 "
        "--candidate-limit 5",
        "plan.md:--min-records=1",
    ),
    (f"purge {_SCOPE} --older-than-days 30 --limit 5 --include-unreadable-active", "would purge 1 record"),
    (
        f"purge {_SCOPE} --archive a.json --apply --rewrite-segments --vacuum-metadata; "
        "purge-archive --archive a.json --expect-tenant-id acme --expect-project-id shop --min-records 1",
        "status: verified",
    ),
    (
        f"consolidate {_SCOPE} --project-dir . --max-region 50 --force --promote-to-shared; "
        "memory list --tenant-id shared",
        "#kind:consolidated",
    ),
    (f"session-start {_SCOPE} --project-dir .", "memory.md:Keep prices"),
    (
        f"consolidate {_SCOPE} --force; eval-counterfactual {_SCOPE} --project-dir . --queries q.jsonl --k 5",
        "for 1 of 1 queries",
    ),
    ("doctor", "memory"),
    ("batch --jsonl ROOT/rows.jsonl --stream", '"active_chunks":2'),
    ("warm start --idle 20; warm status; warm stop", "stopped"),
    ("maintenance --tenant-id acme --aggressive", "freed: "),
    ("""call memory.stats --json '{"tenant_id": "acme"}'""", '"active_chunks":2'),
]


@pytest.mark.parametrize(("lines", "expected"), COMMANDS, ids=[command[0].split()[0] for command in COMMANDS])
def test_a_command(store, lines, expected):
    (store.path / "omf.json").write_text(json.dumps(_OMF))
    (store.path / "q.jsonl").write_text('{"query": "prices"}')
    (store.path / "rows.jsonl").write_text('{"tool": "memory.stats", "arguments": {"tenant_id": "acme"}}')
    id_ = store.call("memory.list", tenant_id="acme")["results"][0]["chunk_id"]
    for line in lines.replace("ID", id_).replace("ROOT", str(store.path)).split("; "):
        printed = []
        invocation = Invocation(Caller(str(store.path)), printed.append, False, session=store._session)
        assert cli.execute(["-C", str(store.path), *shlex.split(line)], invocation) == 0
    name, _, text = expected.partition(":")
    assert text in (store.path / name).read_text() if name.endswith(".md") else expected in "".join(printed)
