import pytest

from graphmind.base.errors import UsageError
from graphmind.index.manager import IndexManager
from graphmind.search.hits import Document, Scope
from graphmind.search.semantic.search import semantic_hits
from tests.projects import write_project

pytestmark = pytest.mark.usefixtures("lexical")


def hits(shop, question, scope=None):
    index_manager = IndexManager(shop.root)
    index_manager.refresh()
    try:
        return semantic_hits(index_manager, scope or Scope(), question, explain=True)[0]
    finally:
        index_manager.close()


@pytest.mark.parametrize(
    ("question", "place"),
    [
        ("how are credit cards charged?", ("shop/payments.py", 4)),
        ("tests for charging a card", ("tests/test_payments.py", 4)),
        ("test_charge_card", ("tests/test_payments.py", 4)),
        ("Basket", ("shop/basket.py", 4)),
        ("trackParcel", ("shop/shipping.py", 6)),
        ("Basket.total", ("shop/basket.py", 10)),
        ("Courier::total()", ("shop/shipping.py", 2)),
        ("snow on the mountain", ("notes/weather.txt", 3)),
    ],
)
def test_the_first_line(shop, question, place):
    assert shop.places(question)[0] == place


def test_without_a_model_the_answer_says_so(shop):
    assert "lexical" in shop.ask("refund")["warning"]


@pytest.mark.parametrize("question", ["volcano", "?!", "\ud800"])
def test_nothing_relevant_gives_nothing(shop, question):
    assert hits(shop, question) == []


def test_a_huge_question_is_refused(shop):
    with pytest.raises(UsageError, match="10,000 characters"):
        hits(shop, "card " * 9999)


def test_parts_add_up_and_spans_mark_the_words(shop):
    found = hits(shop, "charging the total to cards")
    assert [hit.score for hit in found] == sorted((hit.score for hit in found), reverse=True)
    assert [sum(hit.parts.values()) for hit in found] == pytest.approx([hit.score for hit in found], abs=0.01)
    line = found[0].document.lines[found[0].line - 1]
    assert [line[start:stop] for start, stop in found[0].spans] == ["charge_card", "card"]


def test_of_two_equals_the_one_in_use_comes_first(shop):
    twin = "def round_price(price):\n    return price\n"
    write_project(shop.root, f"=== a.py\n{twin}=== b.py\n{twin}=== c.py\nimport b\nb.round_price(1)")
    first = hits(shop, "rounding of prices")[0]
    assert first.document.path == "b.py" and first.parts["used"] > 0 and first.parts["pagerank"] > 0


def test_source_comes_before_its_copies(shop):
    paths = ["examples/vat.py", "docs/vat.md", "vendor/vat.py", "tests/vat.py", "zone/vat.py"]
    write_project(shop.root, "".join(f"=== {path}\ndef add_tax(net):\n    return net\n" for path in paths))
    assert shop.places("adding tax")[0][0] == "zone/vat.py"
    assert "docs/vat.md" in [path for path, _ in shop.places("docs on adding tax")[:2]]


def test_a_constant_is_found_where_it_is_defined(shop):
    uses = "print(MAX_RETRIES, 'max retries')\n" * 9
    write_project(shop.root, f"=== limits.py\nimport os\nMAX_RETRIES = 3\n=== retries.py\nfrom limits import *\n{uses}")
    assert shop.places("MAX_RETRIES")[0] == ("limits.py", 2)


def test_a_phrase_finds_its_initials(shop):
    write_project(shop.root, "=== guard.py\ndef check_csrf():\n    pass")
    assert shop.places("cross-site request forgery") == [("guard.py", 1)]


def test_a_file_name_may_be_an_abbreviation(shop):
    write_project(shop.root, "=== app.py\n# the context\n=== ctx.py\n# the context")
    assert shop.places("context")[0][0] == "ctx.py"


def test_a_scope_narrows_the_index_and_adds_to_it(shop):
    log = Document("cmd:log", lambda: "started\nthe card was declined\n", on_disk=False)
    code = Document("/elsewhere/cards.py", lambda: "import card\n\n\ndef decline_card():\n    pass\n")
    found = hits(shop, "card", Scope(lambda file: file.path == "shop/payments.py", [log, code]))
    assert {hit.document.path for hit in found} == {"cmd:log", "/elsewhere/cards.py", "shop/payments.py"}
    alone = hits(shop, "declined card", Scope(unindexed_documents=[log, code], uses_index=False))
    assert {(log, 2), (code, 4)} <= {(hit.document, hit.line) for hit in alone}
    assert hits(shop, "card", Scope(lambda file: False)) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(shop, encoding):
    expected, path = shop.places("give money back"), shop.root / "shop/payments.py"
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert shop.places("give money back") == expected


def test_odd_files_do_no_harm(shop):
    for name, data in {
        "empty.py": b"",
        "blank.py": b"\n\n",
        "bytes.txt": b"\xff refund",
        "one.js": b"a," * 10**5,
    }.items():
        (shop.root / name).write_bytes(data)
    assert {("shop/payments.py", 9), ("bytes.txt", 1)} <= set(shop.places("refund"))
