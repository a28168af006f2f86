"""A question finds the notes that answer it, however often it has been asked before."""

import pytest

from graphmind.state.session_log import PROMPT, SessionLog

QUESTION = "how are refunds handled"
ANSWER = "Refunds go through the ledger service, or the books stop balancing."


@pytest.fixture(autouse=True)
def _words_alone(monkeypatch):
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")


def found(workspace, name, **arguments):
    return [hit["text"] for hit in workspace.call(name, **arguments)["results"]]


def test_recorded_questions_never_outrank_their_answer(project):
    workspace = project()
    workspace.memory_add(ANSWER)
    for session in ("one", "two", "three"):
        SessionLog(str(workspace.path)).record(session, PROMPT, text=QUESTION)
        workspace.memory_search(QUESTION)
        workspace.call("session.save")
    workspace.call("artifact.find_related", claim=QUESTION, create_artifact=True)

    assert found(workspace, "context.agent_context", query=QUESTION) == [ANSWER]
    assert found(workspace, "context.find_relevant_context", task=QUESTION)[0] == ANSWER
    assert found(workspace, "memory.search", query="refunds", exact=True)[0] == ANSWER
    assert found(workspace, "memory.search", query=QUESTION, k=1) == [ANSWER]
    hits = workspace.memory_search(QUESTION)["results"]
    assert len(hits) == 5 and hits[0]["score"] == max(hit["score"] for hit in hits)
    assert workspace.call("context.brief_project")["brief"]["recent_decisions"] == []


def test_a_search_does_not_find_itself(project):
    workspace = project("=== a.py\ndef fire(): ...")
    workspace.find_definition("fire")
    workspace.memory_search(QUESTION)
    workspace.call("session.save")
    assert found(workspace, "memory.search", query=QUESTION) == []
    assert found(workspace, "memory.search", query=QUESTION, exact=True) == []
    assert QUESTION in found(workspace, "memory.search", query="fire")[0]


def test_a_name_finds_the_notes_on_it(project):
    source = "class Cart:\n    def total(self, items):\n        return round(sum(item.price for item in items), 2)\n"
    workspace = project("=== cart.py\n" + source + "def other(): ...")
    workspace.memory_add("Rounds once.", symbols=["total"])
    workspace.memory_add("Is slow.", symbols=["other"])
    for query in ("total", "total()", "`total`", "Total", "Cart", "Cart.total", "what does total do?"):
        assert found(workspace, "memory.search", query=query) == ["Rounds once."], query
    assert found(workspace, "context.agent_context", query="total") == ["Rounds once."]
    (workspace.path / "cart.py").write_text(source.replace("total", "amount"))
    for query in ("amount", "total"):
        assert found(workspace, "memory.search", query=query) == ["Rounds once."], query


def test_a_note_stays_text_in_the_context_for_an_agent(project):
    workspace = project()
    workspace.memory_add("Refunds:\n# <img src=x> [here](y)", tags=["<b>"])
    page = workspace.call("context.agent_context", query="<i>refunds", format="markdown")["text"]
    assert "## \\<i\\>refunds" in page and "\\#\\<b\\>" in page
    assert "  > ```\n  > Refunds:\n  > # <img src=x> [here](y)\n  > ```\n" in page
