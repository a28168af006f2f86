import shutil
import subprocess

import pytest

from graphmind import UsageError, Workspace

TOTAL = """\
def total(items, rate):
    subtotal = sum(item.price * item.count for item in items)
    if subtotal > 100:
        subtotal -= 5
    return round(subtotal * (1 + rate), 2)
"""


def where(workspace, note):
    return [
        (anchor["state"], anchor["file_path"], anchor["line"])
        for anchor in workspace.memory_get(note)["chunk"]["anchors"]
    ]


def write(workspace, **files):
    for name, text in files.items():
        path = workspace.path / (name.replace("__", ".") if "__" in name else f"{name}.py")
        path.unlink() if text is None else path.write_text(text)


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_note_follows_its_function_through_every_kind_of_change(project, rebuild):
    workspace = project()
    write(workspace, cart=TOTAL, other="def other(): ...\n")
    note = workspace.memory_add("Rounds once, at the end.", symbols=["total"])["chunk_id"]
    renamed = TOTAL.replace("def total", "def amount_due")
    for files, expected in (
        ({}, ("intact", "cart.py", 1)),
        ({"cart": "import os\n\n" + TOTAL}, ("moved", "cart.py", 3)),
        ({"cart": "import os\n", "bill": "\n" + TOTAL}, ("moved", "bill.py", 2)),
        ({"bill": "\n" + renamed}, ("moved", "bill.py", 2)),
        ({"bill": "\n" + renamed.replace("-= 5", "-= 6")}, ("changed", "bill.py", 2)),
        ({"bill": "def unrelated(x):\n    return x\n"}, ("gone", "bill.py", 2)),
        ({"cart": TOTAL}, ("intact", "cart.py", 1)),
    ):
        write(workspace, **files)
        if rebuild:
            (workspace.path / ".graphmind/index.duckdb").unlink()
        assert where(workspace, note) == [expected], files


def test_it_is_found_when_moved_renamed_and_edited_all_at_once(project):
    workspace = project()
    write(workspace, cart=TOTAL)
    note = workspace.memory_add("Rounds once.", symbols=["total"])["chunk_id"]
    write(workspace, cart=None, bill=TOTAL.replace("def total", "def due").replace("100", "200"))
    assert where(workspace, note) == [("changed", "bill.py", 1)]


@pytest.mark.parametrize(
    ("name", "before", "after", "state"),
    [
        (
            "a",
            "def f(a, b):\n    return g(a, 'x') + b\n",
            'def f(\n  a,\n  b,\n):\n  # why\n  return (\n    g(a, "x")\n    + b\n  )\n',
            "intact",
        ),
        ("a", 'def f():\n    """One\n    two."""\n', 'def f():\r\n\t"""\r\n\tOne two.\r\n\t"""\r\n', "intact"),
        (
            "a__ts",
            "function f(a) { return a.map(x => x + 'y') }\n",
            'function f(a) {\n  return a.map((x) => x + "y");\n}\n',
            "intact",
        ),
        (
            "a__go",
            "package a; func f(a int) int { return a+1 }\n",
            "package a; func f(a int) int {\n\treturn a + 1\n}\n",
            "intact",
        ),
        ("a", "def f():\n    return u'x', 0XFF\n", 'def f():\n    return "x", 0xff\n', "intact"),
        ("a", "def f():\n    return b'x'\n", "def f():\n    return 'x'\n", "changed"),
        ("a__ts", "type f = A | B;\n", "type f =\n  | A\n  | B\n", "intact"),
        ("a__ts", "function f() { [1].map(g, {'a': 1}); }\n", "function f() {\n  ;[1].map(g, { a: 1 })\n}\n", "intact"),
        ("a__ts", "interface A { é: 'é'; f: B; g: C }\n", "interface A {\n  é: 1\n  f: B\n  g: D\n}\n", "moved"),
        ("a__ts", "interface A { ééé: 1; f: B }\n", "interface A { ééé: 1; f: C }\n", "changed"),
        ("a__rs", "impl A {\n#[inline]\nfn f() {}\n}\n", "impl A {\n#[cold]\nfn f() {}\n}\n", "changed"),
        ("a", "def f(a, b):\n    return (a + b) * 2\n", "def f(a, b):\n    return a + b * 2\n", "changed"),
        (
            "a",
            "def f(a):\n    if a:\n        g()\n        h()\n",
            "def f(a):\n    if a:\n        g()\n    h()\n",
            "changed",
        ),
        ("a", "def f():\n    return g\n", "def f():\n    return g()\n", "changed"),
        ("a", "def f(a):\n    return (a)\n", "def f(a):\n    return (a,)\n", "changed"),
        ("a", "def f():\n    return 'a b'\n", "def f():\n    return 'ab'\n", "changed"),
        ("a", "def f():\n    return ', '\n", "def f():\n    return ','\n", "changed"),
    ],
)
def test_reformatting_is_no_change_and_anything_else_is(project, name, before, after, state):
    workspace = project()
    write(workspace, **{name: before})
    note = workspace.memory_add("A note.", symbols=["f"])["chunk_id"]
    write(workspace, **{name: after})
    assert where(workspace, note)[0][0] == state


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"cart": TOTAL + TOTAL.replace("total(", "gross(")}, {"cart": TOTAL.replace("total(", "gross(")}),
        ({"cart": TOTAL, "copy": TOTAL}, {"cart": ""}),
        ({"cart": TOTAL, "copy": TOTAL}, {"cart": "", "copy": None, "moved": TOTAL}),
        ({"cart": TOTAL, "copy": TOTAL.replace("total(", "gross(")}, {"cart": None}),
        ({"cart": TOTAL}, {"cart": "", "new": "def total():\n    print('quite another thing')\n"}),
        ({"cart": TOTAL}, {"cart": TOTAL.replace("total(", "one(") + TOTAL.replace("total(", "two(")}),
    ],
)
def test_a_look_alike_is_never_taken_for_it(project, before, after):
    workspace = project()
    write(workspace, **before)
    note = workspace.memory_add("A note.", symbols=["cart.total"])["chunk_id"]
    write(workspace, **after)
    assert where(workspace, note)[0][0] == "gone"


def klass(name, *members):
    return f"class {name}:\n" + "".join(f"    {member}\n" for member in members)


def abstract(*names):
    return [f"def {name}(self) -> bool: raise NotImplementedError()" for name in names]


ENTER = "def __enter__(self): return self"
LOGGER = "logger = get_logger(__name__)\n"
METHOD = TOTAL.replace("\n", "\n    ").rstrip()
FLOW = METHOD.replace("total(", "{}(self, ")
GET = "def get_gate(self, most: int) -> Gate: return self.backend.get_gate(most)"
LOCK = "def create_lock(self) -> Lock: return self.backend.create_lock()"


@pytest.mark.parametrize(
    ("symbol", "before", "after", "found"),
    [
        pytest.param(
            "is_set",
            {"a": klass("Event", *abstract("is_set"), "x = 1")},
            {"a": klass("Event", "x = 1") + klass("Socket", *abstract("is_open"))},
            None,
            id="a stock body in another class",
        ),
        pytest.param(
            "is_set",
            {"a": klass("Event", *abstract("is_set", "wait", "clear"))},
            {"a": klass("Event", *abstract("wait", "clear", "is_open"))},
            None,
            id="a stock body elsewhere in its class",
        ),
        pytest.param(
            "wait",
            {"a": klass("Event", *abstract("is_set", "wait", "clear"))},
            {"a": klass("Event", *abstract("is_set", "block", "clear"))},
            "a.py Event.block",
            id="a stock body between the same neighbours",
        ),
        pytest.param(
            "__enter__",
            {"a": klass("Pool", "size = 1", ENTER), "b": klass("Client", "url = 2", ENTER.replace("enter", "iter"))},
            {"a": None, "b": klass("Client", "url = 2", ENTER.replace("self", "it"))},
            None,
            id="a stock method of a deleted class",
        ),
        pytest.param(
            "get_gate", {"a": klass("A", GET)}, {"a": klass("A", LOCK)}, None, id="another short wrapper in its place"
        ),
        pytest.param(
            "set_proxies",
            {"a": klass("A", "def set_proxies(self, value: bool) -> None: check(value, 20); self.proxies = value")},
            {"a": klass("A", "def set_strict(self, value: bool) -> None: self.config.strict = bool(value)")},
            None,
            id="another setter in its place",
        ),
        pytest.param(
            "a.total",
            {"a": TOTAL + TOTAL.replace("total(", "gross(")},
            {"a": "x = 1\n" + TOTAL.replace("total(", "net(")},
            None,
            id="a twin that is renamed",
        ),
        pytest.param(
            "Cart.total",
            {"a": klass("Cart", METHOD)},
            {"a": None, "b": klass("Cart", METHOD.replace("5", "6")) + klass("Old", METHOD.replace("100", "9"))},
            None,
            id="split in two",
        ),
        pytest.param(
            "a.logger",
            {"a": LOGGER + TOTAL, "b": LOGGER + "x = 1\n", "c": LOGGER + "y = 1\n"},
            {"a": None, "b": None, "c": None, "_a": LOGGER + TOTAL, "_b": LOGGER + "x = 1\n"},
            "_a.py logger",
            id="known by its siblings",
        ),
        pytest.param(
            "a.logger",
            {"a": LOGGER + TOTAL, "b": LOGGER},
            {"a": TOTAL, "c": LOGGER + "y = 1\n"},
            None,
            id="every file has one",
        ),
        pytest.param(
            "old_flow",
            {"a": klass("Auth", "realm = 1", FLOW.format("old_flow"))},
            {"a": None, "b": klass("Auth", "realm = 1", FLOW.format("new_flow").replace("subtotal", "s"))},
            "b.py Auth.new_flow",
            id="renamed and edited in a class that moved",
        ),
        pytest.param(
            "PATH",
            {"a": "BASE = 1\nPATH = BASE | USER\nQUERY = PATH | USER\n"},
            {"a": "_BASE = 1\n_PATH = _BASE | _USER\n_QUERY = _PATH | _USER\n"},
            "a.py _PATH",
            id="all made private",
        ),
        pytest.param(
            "info",
            {"a": klass("Reply", "x = 1", "def info(self): return self.headers")},
            {"a": klass("Base", "def info(self) -> H: return self.headers") + klass("Reply(Base)", "x = 1")},
            "a.py Base.info",
            id="pulled up",
        ),
        pytest.param("Late", {"a": klass("Late", "pass")}, {"a": "Late = b.Late\n"}, "a.py Late", id="now an alias"),
        pytest.param(
            "A.java:3",
            {"A__java": "class A {\nint size;\nint size() { return 1; }\n}\n"},
            {"A__java": "class A {\nint size;\n}\n"},
            None,
            id="a field of the same name",
        ),
    ],
)
def test_it_is_followed_only_on_evidence(project, symbol, before, after, found):
    workspace = project()
    write(workspace, **before)
    note = workspace.memory_add("A note.", symbols=[symbol])["chunk_id"]
    write(workspace, **after)
    (anchor,) = workspace.memory_get(note)["chunk"]["anchors"]
    assert (None if anchor["state"] == "gone" else f"{anchor['file_path']} {anchor['symbol']}") == found


@pytest.mark.parametrize("read_between", [False, True])
def test_lines_go_along_with_their_definition(project, read_between):
    workspace = project()
    write(workspace, cart=TOTAL)
    note = workspace.memory_add("The discount.", symbols=["cart.py:4-4"])["chunk_id"]
    renamed = TOTAL.replace("def total", "def due")
    for files in ({"cart": "", "bill": TOTAL}, {"bill": renamed}):
        write(workspace, **files)
        assert not read_between or where(workspace, note) == [("moved", "bill.py", 4)]
    write(workspace, bill=renamed.replace("-= 5", "-= 6"))
    assert where(workspace, note) == [("changed", "bill.py", 4)]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"cart": TOTAL, "copy": TOTAL}, {"cart": ""}, ("gone", "cart.py", 4)),
        ({"cart": TOTAL + TOTAL.replace("total(", "gross(").replace("5", "6")}, None, ("gone", "cart.py", 4)),
        ({"cart": TOTAL}, {"cart": TOTAL.replace("-= 5", "-= (\n5\n)")}, ("intact", "cart.py", 4)),
        (
            {"cart": TOTAL.replace("5", "(a + b) * 5")},
            {"cart": TOTAL.replace("5", "a + b * 5")},
            ("changed", "cart.py", 4),
        ),
    ],
)
def test_lines_ignore_copies_and_wrapping(project, before, after, expected):
    workspace = project()
    write(workspace, **before)
    note = workspace.memory_add("The discount.", symbols=["cart.py:4-4"])["chunk_id"]
    write(workspace, **(after or {"cart": before["cart"].removeprefix(TOTAL)}))
    assert where(workspace, note) == [expected]


def test_a_method_follows_its_renamed_class_and_an_overload_stays_itself(project):
    workspace = project()
    overloads = ["int add(int a) { return a + 1; }\n", "int add(String s) { return s.length(); }\n"]
    write(
        workspace,
        shapes="class Box:\n    def size(self):\n        return 1\n",
        A__java="class A {\n" + "".join(overloads) + "}\n",
    )
    notes = [
        workspace.memory_add("A note.", symbols=[locator])["chunk_id"]
        for locator in ("Box.size", "A.java:2", "A.java:3")
    ]
    write(
        workspace,
        shapes="class Crate:\n    def size(self):\n        return 1\n",
        A__java="class A {\n" + overloads[1] + "}\n",
    )
    assert [where(workspace, note)[0][::2] for note in notes] == [("moved", 2), ("gone", 2), ("moved", 2)]


def test_lines_are_followed_too(project):
    workspace = project()
    write(workspace, cart=TOTAL, app__ini="[server]\nport = 80\nhost = a\n")
    note = workspace.memory_add("The discount.", symbols=["cart.py:3-4"])["chunk_id"]
    whole = workspace.memory_add("Read at start.", symbols=["app.ini"])["chunk_id"]
    for files, expected in (
        ({"cart": "\n\n" + TOTAL}, ("moved", "cart.py", 5)),
        ({"cart": TOTAL.replace("> 100", ">100")}, ("intact", "cart.py", 3)),
        ({"cart": TOTAL.replace("-= 5", "-= 7")}, ("changed", "cart.py", 3)),
        ({"cart": None, "bill": TOTAL}, ("moved", "bill.py", 3)),
        ({"bill": ""}, ("gone", "bill.py", 3)),
    ):
        write(workspace, **files)
        assert where(workspace, note) == [expected], files
    write(workspace, app__ini="[server]\nport = 81\nhost = a\n")
    assert where(workspace, whole) == [("changed", "app.ini", 1)]


SHOP = """
=== shop.py
class Cart:
    def save(self): ...
    def add_item(self):
        return self.save()
class Order:
    def save(self): ...
def checkout():
    Cart().add_item()
"""


def test_names_in_the_text_are_recognised_only_when_unambiguous(project):
    workspace = project(SHOP)
    added = workspace.memory_add(
        "At checkout, Cart.save and add_item() run, e.g. before `save`. See shop.py:8 and no_such_thing."
    )
    assert [(anchor["symbol"], anchor["line"]) for anchor in added["anchors"]] == [
        ("Cart.save", 2),
        ("Cart.add_item", 3),
        ("checkout", 8),
    ]
    for name, cause in (("save", "2 definitions"), ("chekout", "try checkout"), ("shop.py:7-99", "not a range")):
        with pytest.raises(UsageError, match=cause):
            workspace.memory_add("A note.", symbols=[name])


@pytest.mark.parametrize("watch", [False, True])
def test_answers_show_the_notes_on_their_symbols(project, watch):
    workspace = project(SHOP, watch=watch)
    workspace.memory_add("Not safe to call twice.\nMore detail.", symbols=["add_item"])
    workspace.memory_propose("Unconfirmed.", symbols=["add_item"])
    workspace.memory_add("Another tenant's.", symbols=["add_item"], tenant_id="other")
    asked = [
        ("def", {"name": "add_item"}),
        ("show", {"name": "add_item"}),
        ("callers", {"name": "Cart.save"}),
        ("seek", {"pattern": "return"}),
    ]
    for name, arguments in asked:
        assert [note["text"] for note in workspace.call(name, **arguments)["notes"]] == ["Not safe to call twice."]
    assert "notes" not in workspace.find_definition("Order.save")
    for tokens in (20, 30, 60):
        text = workspace.call("def", name="add_item", format="text", max_tokens=tokens)["text"]
        assert len(text) <= 4 * tokens and "shop.py:3" in text
    assert "on Cart.add_item: Not safe to call twice.\n" in text
    (workspace.path / "shop.py").rename(workspace.path / "store.py")
    assert workspace.find_definition("add_item")["notes"][0]["state"] == "moved"


def test_stale_notes_are_listed_until_they_are_reaffirmed(project):
    workspace = project()
    write(workspace, cart=TOTAL + "def brief(): ...\ndef stable(): return 1\n")
    changed, gone, _ = (workspace.memory_add(name, symbols=[name])["chunk_id"] for name in ("total", "brief", "stable"))
    due = workspace.memory_add("Check the rate.", review_after_ms=1)["chunk_id"]
    write(workspace, cart="def stable(): return 1\n" + TOTAL.replace("100", "50"))
    assert [result["chunk_id"] for result in workspace.memory_stale()["results"]] == [gone, changed, due]
    for note in (changed, gone, due):
        workspace.memory_reaffirm(note)
    assert workspace.memory_stale()["results"] == [] and where(workspace, changed) == [("intact", "cart.py", 2)]


def test_sql_joins_notes_to_the_graph(project):
    workspace = project(SHOP)
    workspace.memory_add("Slow.", symbols=["add_item"], tags=["perf"])
    query = """SELECT r.text, r.tags, a.state, s.name FROM records r JOIN anchors a ON a.record_id = r.id
        JOIN edges e ON e.target_id = a.symbol_id AND e.kind = 'calls' JOIN symbols s ON s.id = e.source_id"""
    assert workspace.sql(query)["rows"] == [{"text": "Slow.", "tags": ["perf"], "state": "intact", "name": "checkout"}]
    assert workspace.sql(query, tenant_id="other")["rows"] == []


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_worktrees_share_a_memory_and_each_sees_its_own_code(project, tmp_path):
    workspace = project()
    write(workspace, cart=TOTAL)
    git = ["git", "-C", str(workspace.path), "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    for words in (
        ["init", "-q"],
        ["add", "."],
        ["commit", "-qm", "Start"],
        ["worktree", "add", "-q", str(tmp_path / "branch")],
    ):
        subprocess.run([*git, *words], check=True)
    with Workspace(tmp_path / "branch") as branch:
        note = branch.memory_add("Rounds once.", symbols=["total"])["chunk_id"]
        write(branch, cart=None, bill=TOTAL)
        for _ in range(2):
            assert (where(branch, note), where(workspace, note)) == (
                [("moved", "bill.py", 1)],
                [("intact", "cart.py", 1)],
            )
    assert [entry["action"] for entry in workspace.memory_log()["entries"]] == ["follow", "add"]
    assert not (tmp_path / "branch/.graphmind/memory.duckdb").exists()
