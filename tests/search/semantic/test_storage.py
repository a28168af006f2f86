import random
import shutil
import subprocess
import sys
import threading

import pytest

from graphmind import Workspace
from graphmind.index.manager import IndexManager
from graphmind.search.hits import Document, Scope
from graphmind.search.semantic import ranking
from graphmind.search.semantic import segment_builder as building
from graphmind.search.semantic import word_index as library
from graphmind.search.semantic.search import MAX_ON_DEMAND, semantic_hits

WORDS = ["parcel", "card", "basket", "storm", "password", "ledger", "invoice", "depot"]


def scored(workspace, question):
    answer = workspace.call("seek", pattern=question, mode="semantic", effort="scan", all=True, explain=True)
    return answer["nodes"]


def command(shop, *words):
    return [sys.executable, "-m", "graphmind", "-C", shop.root, "--warm", "off", *words]


def test_plain_indexing_does_nothing_semantic(shop, ollama):
    shop.workspace.call("index")
    assert not shop.packs("words") and not shop.packs("vectors") and not ollama.requests


def test_an_updated_answer_equals_a_rebuilt_one(shop, ollama, tmp_path, monkeypatch):
    # Ranks may lag after an edit, and nothing else may.
    monkeypatch.setitem(ranking.WEIGHTS, "pagerank", 0)
    monkeypatch.setattr(library, "_RECENT_BYTES", 300)
    chance = random.Random(5)
    for step in range(8):
        path = shop.root / f"shop/{chance.choice(['basket', 'login', 'ledger', 'depot'])}.py"
        if path.exists() and chance.random() < 0.3:
            path.unlink()
        else:
            path.write_text(
                'def {}_{}():\n    """{} {}"""\n\n'.format(*chance.choices(WORDS, k=4)) * chance.randrange(4)
            )
        question = " ".join(chance.sample(WORDS, 3))
        copy = shutil.copytree(shop.root, tmp_path / str(step) / "shop", ignore=shutil.ignore_patterns(".graphmind"))
        with Workspace(copy) as fresh:
            assert scored(shop.workspace, question) == scored(fresh, question) != []


def test_an_edit_costs_that_file_alone(shop, ollama):
    shop.add_filler(100)
    assert shop.embed()[0] > 100
    before = shop.packs("words")[0].stat().st_ino
    with (shop.root / "shop/payments.py").open("a") as file:
        file.write("\n\ndef print_receipt(order):\n    return order\n")
    ollama.requests.clear()
    assert shop.places("print a receipt")[0] == ("shop/payments.py", 14)
    assert shop.packs("words")[0].stat().st_ino == before
    assert not any("charge card basket" in text or "step" in text for text in ollama.texts)
    assert shop.embed() == (0, None)


def test_a_file_edited_during_a_question_is_read_again(shop, lexical):
    index_manager, path = IndexManager(shop.root), shop.root / "shop/login.py"
    original = path.read_text()
    index_manager.refresh()
    path.write_text("lantern = 1\n")
    semantic_hits(index_manager, Scope(), "lantern", explain=False)
    path.write_text(original)
    assert semantic_hits(index_manager, Scope(), "password", explain=False)[0][0].document.path == "shop/login.py"
    index_manager.close()
    assert shop.places("lantern") == []


def test_a_question_embeds_only_a_shortlist_and_others_do_not_change_its_answer(shop, ollama):
    shop.add_filler(300)
    first = scored(shop.workspace, "value of a parcel")
    assert len(ollama.texts) <= MAX_ON_DEMAND + 4
    shop.ask("step 250 251 252")
    assert scored(shop.workspace, "value of a parcel") == first


def test_after_embedding_meaning_alone_finds_code_in_a_large_project(shop, ollama):
    shop.add_filler(300)
    assert "index --embed" in shop.ask("volcano")["warning"]
    assert shop.embed()[0] > 250
    assert shop.places("reimburse")[0] == ("shop/payments.py", 9)
    assert not shop.ask("volcano").get("warning")


def test_a_text_outside_the_index_leaves_nothing_behind(shop, ollama):
    scope, index_manager = (
        Scope(unindexed_documents=[Document("stdin", lambda: "refund\n")], uses_index=False),
        IndexManager(shop.root),
    )
    assert [len(semantic_hits(index_manager, scope, "reimburse", explain=False)[0]) for _ in range(2)] == [1, 1]
    index_manager.close()
    assert not (shop.root / ".graphmind").exists()


def test_vectors_of_two_models_never_mix(shop, ollama, monkeypatch):
    counts = []
    for name in ("first", "second", "first"):
        monkeypatch.setenv("GRAPHMIND_EMBED_MODEL", name)
        counts.append(shop.embed()[0])
        assert shop.places("reimburse")[0] == ("shop/payments.py", 9)
    assert counts[0] == counts[1] > counts[2] == 0


def test_a_model_that_changes_behind_its_name_is_noticed(shop, ollama):
    count, _ = shop.embed()
    ollama.dimensions = 300
    assert "another length" in shop.ask("refund")["warning"]
    assert shop.embed() == (count, None)


@pytest.mark.parametrize("kind", ["words", "vectors"])
@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-99], lambda data: data[:300] + b"!!" + data[302:]]
)
def test_a_damaged_pack_is_rebuilt(shop, ollama, kind, damage):
    expected = scored(shop.workspace, "refund a card")
    (path,) = shop.packs(kind)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with Workspace(shop.root) as workspace:
        assert scored(workspace, "refund a card") == expected
    assert [pack.read_bytes() != damaged for pack in shop.packs(kind)] == [True]


def test_words_of_another_version_are_rebuilt(shop, lexical, monkeypatch):
    shop.ask("refund")
    monkeypatch.setattr(library, "_code_digest", lambda: "a later version")
    with Workspace(shop.root) as workspace:
        assert scored(workspace, "refund")
    assert b"a later version" in shop.packs("words")[0].read_bytes()


def test_vectors_do_not_pile_up(shop, ollama):
    shop.embed()
    size = shop.packs("vectors")[0].stat().st_size
    for number in range(18):
        (shop.root / "notes/weather.txt").write_text(f"Storm number {number}.\n")
        assert shop.places("storm")
    assert len(shop.packs("vectors")) <= 16
    shop.embed()
    assert [path.stat().st_size for path in shop.packs("vectors")] == [size]


def test_killed_embedding_keeps_what_it_had_saved(shop, ollama):
    shop.add_filler(700)
    reached, killed = threading.Event(), threading.Event()
    ollama.script = [*[None] * 9, lambda handler: (reached.set(), killed.wait(60))]
    with subprocess.Popen(command(shop, "index", "--embed")) as process:
        assert reached.wait(60)
        process.kill()
    killed.set()
    count, warning = shop.embed()
    assert 0 < count < 300 and warning is None


def test_many_processes_give_one_answer(shop, ollama):
    shop.add_filler(30)
    words = command(shop, "seek", "refund a card", "--mode", "semantic", "--explain")
    processes = [subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for _ in range(4)]
    (output,) = {process.communicate()[0] for process in processes}
    assert b"def refund" in output and {process.returncode for process in processes} == {0}


def test_words_counted_in_several_processes_give_the_same_answer(shop, lexical, monkeypatch):
    expected, (path,) = scored(shop.workspace, "refund a card in a storm"), shop.packs("words")
    path.unlink()
    monkeypatch.setattr(building, "MIN_JOB_BYTES", 100)
    monkeypatch.setenv("GRAPHMIND_JOBS", "3")
    with Workspace(shop.root) as workspace:
        assert scored(workspace, "refund a card in a storm") == expected
