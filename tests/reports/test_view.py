import pytest

from graphmind import Workspace
from graphmind.base.errors import UsageError
from graphmind.reports.view import contents
from graphmind.reports.view.signatures import without_values
from tests.projects import write_project
from tests.reports.browser import find_chromium, started

SHOP = """
=== shop/pay.py
class Card:
    def charge(self, amount):
        '''Takes the money.'''
        audit()
class Gift(Card):
    def charge(self, amount): ...
def audit(): ...
=== shop/cart.py
from shop.pay import Card, Gift
def checkout(card: Card): card.charge(1)
def redeem(): Gift().charge(1)
def guess(it): it.charge(1)
=== web/page.js
function unrelated(it) { it.charge(1); }
=== tests/test_cart.py
from shop.cart import checkout
def test_it(): checkout(None)
"""
MARKUP = '</script><!--<script><img src=x onerror="alert(1)"> $title ${x} &amp;'
ODD_PATH = "odd/<b onclick=x>#?%41: é.py"


@pytest.fixture(scope="module")
def browser():
    with started(find_chromium()) as browser:
        yield browser


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("view") / "<i>shop&"
    write_project(root, f"{SHOP}=== {ODD_PATH}\ndef odd(text='{MARKUP}'):\n    '''{MARKUP}'''")
    with Workspace(root) as workspace:
        workspace.call("memory.add", text="Amounts are in cents.", symbols=["Card.charge"])
        workspace.call("memory.add", text=f"{MARKUP}\n{MARKUP}", symbols=[f"{ODD_PATH}:1"])
        workspace.call("memory.add", text="Another tenant's secret.", tenant_id="other")
        workspace.call("palace.stash", name="audits", operation="seek", arguments={"pattern": "audit"})
        visits = [{"node_external_id": "checkout", "annotation": "starts here"}, "Card.charge"]
        workspace.call("trail.save", label="Double charge", visited_nodes=visits, explicit_only=True)
        (root / "shop/pay.py").write_text(
            (root / "shop/pay.py").read_text().replace("    audit()", "    return audit()")
        )
        yield workspace


@pytest.fixture(scope="module")
def file(shop):
    return shop.path / shop.call("graph.view", out=shop.path.parent / "all.html", memory=True, values=True)["path"]


@pytest.fixture
def page(browser, file):
    browser.open(file)
    yield browser
    assert browser.problems() == []


def listed(page, title):
    return page.run(
        f"""[...document.querySelectorAll("#details section")]
        .filter((it) => it.querySelector("h2").firstChild.textContent === {title!r})
        .flatMap((it) => [...it.querySelectorAll("li")])
        .map((it) => [...it.children].map((part) => part.textContent))"""
    )


def title(page):
    return page.texts("h1")[0]


def test_it_asks_for_nothing_and_is_allowed_to_run_nothing_else(browser, file):
    assert "secret" not in file.read_text()
    browser.open(file)
    assert browser.problems() == []
    requests = [request["request"]["url"] for request in browser.happened("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
    assert browser.run("document.querySelectorAll('#canvas canvas').length") > 0
    injected = "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))"
    assert browser.run(f"{injected}; window.ran") is None


def test_the_keyboard_alone_leads_from_the_overview_to_a_symbol_and_back(page):
    page.press("g")
    first = page.run("document.activeElement.hash")
    assert first.startswith("#/subsystem/")
    page.press("Enter")
    assert page.run("[location.hash, document.activeElement.className]") == [first, "card lit"]
    page.go("#/file/shop/pay.py")
    page.press("g")
    assert page.texts(":focus b") == ["Card"]
    page.press("ArrowLeft")
    assert page.texts(":focus b") == ["cart.py"]
    page.press("ArrowRight", "Enter")
    assert title(page) == "Gift"
    page.press("u")
    assert (title(page), page.texts(":focus b")) == ("shop/pay.py", ["Gift"])
    page.press("d", "Tab")
    assert page.run("document.activeElement.closest('#details a') !== null")


def test_search_finds_symbols_files_and_notes(page):
    page.press("/", *"charge")
    assert page.run("[...document.querySelectorAll('[role=option]')].map((it) => it.firstChild.data)")[:2] == [
        "Card.charge",
        "Gift.charge",
    ]
    page.press("ArrowDown", "Enter")
    assert title(page) == "Gift.charge"
    for typed, found in (("CART.py", "shop/cart.py"), ("cents", "Amounts are in cents.")):
        page.press("/", *typed, "Enter")
        assert title(page) == found
    page.press("/", *"zzz")
    assert page.texts("[role=option]") == ["Nothing matches"]


def test_resolved_and_possible_callers_are_apart_and_agree_with_the_command(page, shop):
    page.go("#/symbol/shop/pay.py:Gift.charge")
    assert listed(page, "Callers") == [["redeem", "shop/cart.py:3"]]
    assert listed(page, "Possible callers") == [
        ["checkout", "shop/cart.py:2 · through a base that this overrides"],
        ["guess", "shop/cart.py:4 · same name only"],
    ]
    assert page.texts(".card.possible b") == ["checkout", "guess"]
    callers = shop.call("code.find_callers", name="Gift.charge")["callers"]
    assert [(caller["call_line"], caller["resolution"]) for caller in callers] == [
        (3, "resolved"),
        (2, "possible"),
        (4, "possible"),
    ]


def test_notes_stashes_and_trails_lead_to_their_code(page):
    page.go("#/symbol/shop/pay.py:Card.charge")
    records = dict(listed(page, "Notes, stashes and trails"))
    assert {"Amounts are in cents.", "Double charge"} <= records.keys()
    assert records["Amounts are in cents."].endswith("its code has changed")
    page.go("#/trails")
    page.press("d", "Tab", "Enter")
    assert page.texts(".card b") == ["1. checkout", "2. Card.charge"]
    assert listed(page, "Visited")[0] == ["checkout", "shop/cart.py:2 · starts here"]
    page.go("#/stashes")
    page.press("d", "Tab", "Enter")
    assert title(page) == "audits" and "audit" in page.texts(".card b")


def test_every_link_opens_and_names_stay_text(page):
    assert title(page) == "<i>shop&"
    pending, titles = ["#/"], {}
    while pending:
        if (address := pending.pop()) not in titles:
            page.go(address)
            titles[address] = title(page)
            assert page.texts("main img, main script, main [onclick], p.warn") == []
            pending += page.run("[...document.links].map((it) => it.hash)")
    assert {ODD_PATH, MARKUP, "odd", "test_it"} <= set(titles.values())
    page.go(next(address for address in titles if titles[address] == "odd"))
    assert page.texts("pre, p.text") == [f"def odd(text='{MARKUP}')", MARKUP]


def test_a_deep_link_opens_in_the_systems_theme(browser, file):
    ground = "getComputedStyle(document.body).backgroundColor"
    browser.open(file, "#/symbol/shop/cart.py:checkout", scheme="dark")
    assert (title(browser), browser.run(ground)) == ("checkout", "rgb(16, 20, 27)")
    browser.press("t")
    assert browser.run(ground) == "rgb(245, 246, 248)"
    for lost in ("#/symbol/shop/cart.py:gone", "#/file/%E0", "#/constructor"):
        browser.go(lost)
        assert browser.texts("p.warn") == ["What that address names is not in this page."]
    assert browser.problems() == []


def test_past_its_limits_the_page_says_what_it_lacks(browser, shop, tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MAX_SYMBOLS_WITH_TESTS", 5)
    assert shop.call("graph.view", out=tmp_path / "less.html")["left_out"] == {"symbols": 1}
    browser.open(tmp_path / "less.html", "#/symbol/shop/cart.py:checkout")
    assert listed(browser, "Callers") == [["tests/test_cart.py", "line 2"]]

    for limit in ("MAX_FILES", "MAX_SYMBOLS", "MAX_LINKS"):
        monkeypatch.setattr(contents, limit, 4)
    assert shop.call("graph.view", out=tmp_path / "least.html")["files"] == 4
    browser.open(tmp_path / "least.html")
    assert "Left out of this page, tests first: 1 files" in browser.texts("#details")[0]
    assert browser.problems() == []


def test_a_scope_without_memory(browser, shop, tmp_path):
    result = shop.call("graph.view", scope="shop/pay.py", memory=False, out=tmp_path / "pay.html")
    assert (result["files"], result["records"]) == (1, 0) and "cents" not in (tmp_path / "pay.html").read_text()
    browser.open(tmp_path / "pay.html", "#/symbol/shop/pay.py:Card.charge")
    assert browser.texts("p.warn") == ["1 more use of it is not in this page: ask graphmind refs."]


@pytest.mark.parametrize(("text", "said"), [("", "has no files"), ("=== docs/a.txt\nwords", "only folders and files")])
def test_a_workspace_without_code(browser, project, text, said):
    workspace = project(text)
    browser.open(workspace.path / workspace.call("graph.view")["path"])
    assert said in browser.texts("#details")[0] and len(browser.texts(".card")) == bool(text)
    assert browser.problems() == []


def test_by_default_a_page_holds_no_note_and_no_value(project):
    workspace = project("=== a.py\nLIMIT = 'quince'\ndef pay(user='rhubarb'):\n    '''Use password=marmalade here.'''")
    workspace.call("memory.add", text="About gooseberry.", symbols=["pay"])
    private = ["quince", "rhubarb", "marmalade", "gooseberry"]

    def shown(**arguments):
        text = (workspace.path / workspace.call("graph.view", **arguments)["path"]).read_text()
        return [word for word in private if word in text]

    assert workspace.call("graph.view")["path"] == ".graphmind/view.html"
    assert shown() == shown(out="page.html") == []
    assert shown(out="page.html", memory=True) == ["gooseberry"]
    assert shown(values=True) == private[:3]
    assert "--memory" in workspace.call("graph.view", format="text")["text"]
    for out in (None, ".graphmind/notes.html"):
        with pytest.raises(UsageError, match="--out"):
            shown(memory=True, out=out)


@pytest.mark.parametrize(
    ("language", "kind", "name", "signature", "expected"),
    [
        ("python", "variable", "T", 'T: dict[str, int] = {"a": 1}', "T: dict[str, int] = …"),
        ("python", "method", "m", "def m(p='a, b)', *, q=f(1, x), r) -> int", "def m(p=…, *, q=…, r) -> int"),
        ("python", "function", "m", 'def m(p="cut sho', "def m(p=…"),
        ("typescript", "function", "f", "f = (a: (b) => void = g, c = /x/): A", "f = (a: (b) => void = …, c = …): A"),
        ("typescript", "type", "T", 'type T<X = Y> = "a" | X', "type T<X = Y> = … | X"),
        ("go", "field", "F", 'F string `default:"a"`', "F string …"),
        ("c", "macro", "K", "#define K word", "#define K"),
        ("cpp", "variable", "n", "int32_t n{0x1F}", "int32_t n{…}"),
        ("cpp", "method", "operator=", "S& operator=(const S& o)", "S& operator=(const S& o)"),
        ("java", "constant", "A", 'A("a", 9)', "A(…, …)"),
        ("ruby", "method", "n", "def n a = :b, c: %q(d), e:", "def n a = …, c: …, e:"),
        ("php", "constant", "K", "define('K', 'a')", "define(…, …)"),
        ("rust", "function", "f", "fn f<'a>(x: &'a dyn I<T = u8>)", "fn f<'a>(x: &'a dyn I<T = u8>)"),
        ("bash", "variable", "P", "export P=word", "export P=…"),
    ],
)
def test_a_signature_loses_its_values_and_keeps_its_shape(language, kind, name, signature, expected):
    assert without_values(signature, name, kind, language) == expected
