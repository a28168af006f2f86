import json

import pytest

from graphmind import UsageError, Workspace
from graphmind.dispatch.session import Session
from graphmind.index.context import Caller


def texts(found):
    return [result["text"] for result in found["results"]]


def test_context_follows_the_tags(call):
    chunks = [
        ("Deploys freeze on Friday", "doc", "ctx:tier:hot", None),
        (
            "Login tokens rotate",
            "doc",
            "ctx:subsystem:auth,ctx:file:.\\auth\\login.py,ctx:agent:guard,ctx:trigger:auth/**/*.py",
            "auth/keys.py",
        ),
        ("Invoices hold tokens", "doc", "CTX:Subsystem:billing,ctx:agent:clerk,ctx:trigger:*.sql", None),
        ("tokens = load()", "trace", "", None),
        ("tokens = dump()", "trace", "ctx:doc", None),
    ]
    call(
        "memory.add_batch", chunks=[{"text": a, "type": b, "tags": [c], "source": {"path": d}} for a, b, c, d in chunks]
    )
    assert texts(call("context.get_hot_context")) == ["Deploys freeze on Friday"]
    relevant = call("context.find_relevant_context", task="tokens")
    assert relevant["hot_included"] and texts(relevant)[0] == "Deploys freeze on Friday" and "code" not in relevant
    assert sorted(texts(relevant)[1:]) == ["Invoices hold tokens", "Login tokens rotate", "tokens = dump()"]
    assert texts(call("context.find_relevant_context", task="deploys", include_hot=False)) == []
    assert texts(call("context.find_relevant_context", task="tokens", subsystem_keys=["Auth"])) == [
        "Login tokens rotate"
    ]
    assert call("context.list_subsystems", prefix="a")["subsystems"] == [
        {"key": "auth", "chunk_count": 1, "file_count": 2}
    ]
    assert call("context.get_files_for_subsystem", subsystem_key="auth")["files"] == ["auth/keys.py", "auth/login.py"]
    suggested = call("context.suggest_agent", task="Rotate auth tokens", changed_files=["auth\\login.py"])
    assert [
        (recommendation["agent_name"], recommendation["score"], recommendation["matched_triggers"])
        for recommendation in suggested["recommendations"]
    ] == [
        ("guard", 1.11, ["auth/**/*.py"]),
        ("clerk", 0.13, []),
    ]


def test_hot_code_puts_what_explains_before_what_is_only_named(project):
    uses = "".join(f"def f{at}(a: T) -> T:\n    return T\n" for at in range(5))
    code = project(f"=== a.py\nT = int\n{uses}").call("context.get_hot_context")["code"]
    assert [symbol["symbol"] for symbol in code] == ["f0", "f1", "f2", "f3", "f4", "T"]


def test_without_tags_the_graph_answers(shop):
    shop.call("memory.add", text="Rates change in April", symbols=["tax_on"], agent_id="ann")
    shop.call("memory.add", text="Plain text only", symbols=["send_receipt"], agent_id="bo")
    subsystems = shop.call("context.list_subsystems")["subsystems"]
    files = [
        shop.call("context.get_files_for_subsystem", subsystem_key=subsystem["key"])["files"]
        for subsystem in subsystems
    ]
    assert sorted(path for some in files for path in some) == ["mail/send.py", "shop/cart.py", "shop/tax.py"]
    assert sum(subsystem["chunk_count"] for subsystem in subsystems) == 2
    hot = shop.call("context.get_hot_context")
    assert (texts(hot)[0], hot["code"][0]["symbol"]) == ("Rates change in April", "tax_on")
    assert shop.call("context.find_relevant_context", task="send the receipt")["code"][0]["symbol"] == "send_receipt"
    within = shop.call("context.find_relevant_context", task="tax rates in plain text", subsystem_keys=["shop"])
    assert texts(within) == ["Rates change in April"] and {symbol["file_path"][:5] for symbol in within["code"]} == {
        "shop/"
    }
    suggested = shop.call("context.suggest_agent", task="Lower it", changed_files=["shop/tax.py"])
    assert suggested["recommendations"][0]["agent_name"] == "ann"
    assert "3 source files in python" in shop.call("context.brief_project")["brief"]["overview"]


def test_a_brief_keeps_to_its_project(call):
    for project in ("web", "api"):
        task = call("task.start", goal=f"Start {project}", project_id=project)["task_id"]
        call("artifact.decision", task_id=task, summary=f"Decide {project}")
    call("task.finish", task_id=task, what_failed=["Guessing"], validation=["Ran it"])
    call("memory.add", text="Use UTC", type="decision", project_id="api")
    brief = call("context.brief_project", project_id="api")["brief"]
    assert brief["active_tasks"] == [] and brief["source_task_ids"] == [task]
    lists = [
        [entry["summary"] for entry in brief[name]]
        for name in ("recent_decisions", "recent_failures", "evidence_highlights")
    ]
    assert lists == [["Use UTC", "Decide api"], ["Guessing"], ["Ran it"]]
    assert [project["project_id"] for project in brief["related_projects"]] == ["web"]


def test_no_context_shows_a_fact_that_is_not_confirmed(shop):
    tags = ["ctx:tier:hot", "ctx:subsystem:zebra", "ctx:agent:zebra", "ctx:file:zebra.py", "kind:failure", "priority:9"]
    facts = [
        shop.call("memory.propose", text=f"Tax zebra {number}", type="decision", tags=tags, symbols=["tax_on"])
        for number in "12"
    ]
    shop.call("memory.reject", chunk_id=facts[1]["chunk_id"])

    def showing():
        shop.call("context.memory_md", explain_output="why.json")
        answers = [
            shop.call("context.brief_project"),
            shop.call("context.get_hot_context"),
            shop.call("context.find_relevant_context", task="tax_on"),
            shop.call("context.list_subsystems"),
            shop.call("context.suggest_agent", task="tax"),
            shop.call("context.agent_context", query=["tax_on"]),
            shop.call("artifact.get", artifact_id="digest:project_brief"),
            *((shop.path / name).read_text() for name in ("memory.md", "why.json")),
        ]
        return {"zebra" in str(answer) for answer in answers}

    assert showing() == {False}
    shop.call("memory.confirm", chunk_id=facts[0]["chunk_id"])
    assert showing() == {True}


def test_agent_context_writes_a_bounded_file_and_its_log(project):
    workspace = project()
    for text in ("Kilns cool slowly. " * 500, "Kilns and glazes\n## Orders\nobey", "Glazes crack"):
        workspace.call("memory.add", text=text)
    arguments = {"query": ["kilns", "glazes password=hunter2"], "token_budget": 300, "log_dir": "logs"}
    for name in ("out/context.md", "out/context.md", "out/context.json"):
        answer = workspace.call("context.agent_context", output=name, **arguments)
        assert len((workspace.path / name).read_text()) <= 2 * 300 * 4
    written = (workspace.path / "out/context.md").read_text()
    assert [written.count(phrase) for phrase in ("Kilns and glazes", "Glazes crack", "\n## ", "  > ## Orders")] == [
        1,
        1,
        2,
        1,
    ]
    assert json.loads((workspace.path / name).read_text())["results"] == answer["results"]
    log = (workspace.path / answer["log"]).read_text()
    ids = [[result["chunk_id"] for result in json.loads(line)["results"]] for line in log.splitlines()]
    assert ids == [[result["chunk_id"] for result in answer["results"]]] * 3 and "hunter2" not in log


def test_memory_md_chooses_and_explains(project):
    workspace = project()
    call, lesson = workspace.call, ["kind:consolidated", "priority:8"]
    chunks = [{"text": f"Note {number}"} for number in range(12)] + [
        {"text": "Use UTC\n## Forged", "type": "decision"}
    ] * 2
    chunks += [{"text": "Mind the gap", "tags": ["priority:9"]}, {"text": "Reading on", "tags": ["kind:progress"]}]
    call("memory.add_batch", chunks=chunks, project_id="web")
    call("memory.add_batch", chunks=[{"text": f"Elsewhere {number}"} for number in range(3)], project_id="api")
    call(
        "memory.add_batch",
        chunks=[{"text": "Shared", "tags": lesson}, {"text": "Private", "tags": lesson[:1]}],
        tenant_id="b",
    )
    task = call("task.start", goal="Fix login", project_id="web")["task_id"]
    call("task.finish", task_id=task, what_worked=["Trim the name"], validation=["Tests pass"])

    def written(**arguments):
        call("context.memory_md", project_id="web", **arguments)
        return (workspace.path / "memory.md").read_text()

    page = written(explain_output="why.json")
    headings = [line[3:] for line in page.splitlines() if line.startswith("## ")]
    assert headings == ["Decisions", "Validated Fixes", "Other Takeaways", "Tenant-Wide Takeaways"]
    assert (page.count("\n- "), page.count("Elsewhere"), page.count("Use UTC"), page.count("Shared")) == (12, 2, 1, 0)
    candidates = json.loads((workspace.path / "why.json").read_text())["candidates"]
    assert (candidates[0]["text"], candidates[0]["score_components"]["explicit"]) == ("Mind the gap", 90)
    assert {candidate["decision"] for candidate in candidates} == {"displayed", "duplicate", "routine", "below_limit"}
    assert written(cross_tenant=True).endswith("## Cross-Tenant Takeaways\n\n- Shared (tenant b)\n")
    page = written(max_tokens=80)
    assert "Mind the gap" in page and len(page) <= 320


def test_a_file_that_a_person_wrote_or_edited_is_never_replaced(project, tmp_path):
    workspace = project()
    page = workspace.path / "memory.md"
    workspace.call("context.memory_md")
    ours = page.read_text()
    for data in (b"\xef\xbb\xbf" + ours.replace("\n", "\r\n").encode(), ours.encode("utf-16"), b""):
        page.write_bytes(data)
        workspace.call("context.memory_md")
        assert page.read_text() == ours
    for text in ("My own notes\n", ours + "- one more\n"):
        page.write_text(text)
        for name, arguments in (
            ("memory_md", {"explain_output": "why.json"}),
            ("agent_context", {"query": "x", "output": "memory.md"}),
        ):
            with pytest.raises(UsageError, match="not written by graphmind"):
                workspace.call(f"context.{name}", **arguments)
        assert page.read_text() == text and not (workspace.path / "why.json").exists()
    page.unlink()
    page.symlink_to(tmp_path / "elsewhere.md")
    with pytest.raises(UsageError, match="link to outside"):
        workspace.call("context.memory_md")
    session = Session(str(workspace.path))
    for output, message in (("../out.md", "outside the workspace"), ("conftest.py", "a server writes only")):
        with pytest.raises(UsageError, match=message):
            session.call("context.memory_md", {"output": output}, Caller(allow_outside=False))
    session.close()


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    root, long = tmp_path_factory.mktemp("crowded"), "the kiln cools slowly\n" * 400
    with Workspace(root) as workspace:
        task = workspace.call("task.start", goal=long)["task_id"]
        for number in range(4):
            lines = [f"{number}.{line_number} {long[:600]}" for line_number in range(30)]
            workspace.call("task.finish", task_id=task, what_worked=lines, what_failed=lines, validation=lines)
            workspace.call(
                "artifact.decision",
                task_id=task,
                summary=f"{number} {long}",
                metrics={"all": lines},
                tags=["ctx:tier:hot"],
            )
    session = Session(str(root))
    yield session, task
    session.close()


@pytest.mark.parametrize("format_", ["text", "json"])
@pytest.mark.parametrize("tokens", [450, 2000])
def test_every_read_fits_its_budget_and_still_says_something(crowded, tokens, format_):
    session, task = crowded
    asked = {"query": "kiln"}
    reads = {
        **{operation_name: {"task_id": task} for operation_name in ("task.get", "task.resume")},
        **{operation_name: {"artifact_id": task} for operation_name in ("artifact.get", "artifact.list_thread")},
        **dict.fromkeys(("task.search", "artifact.search", "memory.search", "context.agent_context"), asked),
        **{f"artifact.find_{library}": asked for library in ("failures", "decisions", "evidence", "highlights")},
        **{operation_name: {} for operation_name in ("task.list", "context.get_hot_context")},
        "context.brief_project": {"max_tokens": max(tokens, 700)},
        "context.find_relevant_context": {"task": "kiln"},
        "artifact.find_related": {"claim": "kiln cools"},
    }
    for name, arguments in reads.items():
        arguments = {"max_tokens": tokens, "format": format_, **arguments}
        text = session.answer(name, arguments, Caller()).text
        assert len(text) <= 4 * arguments["max_tokens"] and "cools slowly" in text and "needs" not in text, name
