"""Wherever likeness discards a text, only a true repeat goes."""

import pytest

from graphmind.memory.formats.deduplicate import drop_duplicates
from graphmind.memory.maintenance import retention
from graphmind.memory.records import Record
from graphmind.memory.text.duplicates import duplicate_key, find_duplicates, group_duplicates
from tests.upkeep.helpers import texts

FRAME = "When the nightly release job runs on the build server, {} as the deployment checklist asks."
DIFFERENT = [
    *(
        (FRAME.format(first), FRAME.format(second))
        for first, second in [
            ("signing is enabled", "signing is disabled"),
            ("export before the ledger", "export after the ledger"),
            ("billing calls shipping", "shipping calls billing"),
            ("billing calls shipping", "billing is called by shipping"),
            ("the cache is safe", "the cache is unsafe"),
            ("the cache is safe", "the cache is hardly safe"),
            ("workers retry", "workers fail to retry"),
            ("workers retry", "workers used to retry"),
            ("it uses blocking calls", "it uses non-blocking calls"),
            ("it signs builds", "it signs untrusted builds"),
            ("the check fails", "the check failed"),
            ("the importer waits", "the imported waits"),
            ("run grep -r", "run grep -R"),
            ("set MAX_SIZE", "set max_size"),
            ("call `Load`", "call `load`"),
            ("allow 5 MB", "allow 5 Mb"),
            ("wait 5 then 10", "wait 10 then 5"),
            ('split on ";"', 'split on ","'),
            ('split on " "', 'split on "  "'),
            ("run git add .", "run git add"),
            ("edit .env", "edit env"),
            ("call save! first", "call save first"),
            ("use http", "use https"),
            ("it is not the only way", "it is not only way"),
            ("it is not slow", "it is not just slow"),
            ("do not run the tests", "do not run all the tests"),
            ("if not, retry", "if not retry"),
        ]
    ),
    ("Stage it with git add .", "Stage it with git add"),
    ("The loop is:\nfor row in rows:\n  read\n  write", "The loop is:\nfor row in rows:\n  read\nwrite"),
    (
        "在生产环境中部署支付服务之前可以直接修改数据库的表结构",
        "在生产环境中部署支付服务之前不可以直接修改数据库的表结构",
    ),
    ("De cache van de betaaldienst is veilig te wissen", "De cache van de betaaldienst is niet veilig te wissen"),
    ("Cachen för betalningar får rensas under dagen", "Cachen för betalningar får inte rensas under dagen"),
    ("Die Maße der Pakete stehen im Lieferschein", "Die Masse der Pakete stehen im Lieferschein"),
]


def note(text, id_):
    return Record(id_, "chunk", "t", "a", 1, 1, "final", text, "note")


@pytest.mark.parametrize("pair", DIFFERENT)
def test_texts_that_differ_in_meaning_stay_apart(pair):
    for first, second in (pair, pair[::-1]):
        old, new = note(first, "old"), note(second, "new")
        assert find_duplicates(second, "note", [old], 0.1, detail_may_differ=True) == []
        assert drop_duplicates([new], [old], 0.1, 2) == [new]
        assert len(group_duplicates([old, new], 0.5)) == 2
        assert retention.duplicate_groups([old, new]) == [] and duplicate_key(old) != duplicate_key(new)


@pytest.mark.parametrize(
    "again",
    [
        "don't round the harbour fees in the café  twice",
        "DON'T ROUND THE HARBOUR FEES IN THE CAFÉ TWICE!",
        "Don't round the harbour fees\r\nin the cafe\u0301 twice.",
        "Do not round the harbour fees in the café twice.",
        "Please don’t round the harbour fees, in the café, twice",
    ],
)
def test_a_true_repeat_is_caught(again):
    old = note("Don't round the harbour fees in the café twice.", "old")
    assert [record for record, _ in find_duplicates(again, "fact", [old], 0.5)] == [old]
    assert len(group_duplicates([old, note(again, "new")])) == 1


def test_a_proposal_with_a_word_more_or_for_other_code_is_kept(project):
    workspace = project("=== a.py\ndef fire(): ...\ndef douse(): ...")
    text = "Run the tests before merging any of the release branches."
    first = workspace.memory_propose(text, symbols=["fire"])["chunk_id"]
    assert workspace.memory_propose(text.lower())["chunk_id"] == first
    for options in ({"symbols": ["douse"]}, {"tags": ["ci"]}, {"type": "convention"}):
        assert not workspace.memory_propose(text, **options)["duplicate"]
    assert not workspace.memory_propose(text.replace("the tests", "the slow tests"))["duplicate"]


def test_the_same_words_about_other_code_are_neither_replaced_nor_hidden(project, monkeypatch):
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")
    workspace = project("=== a.py\ndef fire(): ...\ndef douse(): ...")
    for name in ("fire", "douse"):
        workspace.memory_add("Returns None on failure.", symbols=[name], supersede_near_duplicates=True)
    assert len(texts(workspace)) == len(workspace.memory_search("failure", compact=True)["results"]) == 2
