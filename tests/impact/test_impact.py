import pytest

from graphmind import Workspace
from graphmind.base.errors import UsageError
from graphmind.dispatch.session import Session
from graphmind.impact import walk
from graphmind.index.context import Caller
from tests.impact.test_diffs import commit, edit, run
from tests.projects import write_project

SHOP = """
=== shop/__init__.py
=== shop/money.py
import functools

RATE = 2

def convert(amount):
    return amount * RATE

def total(amounts):
    return sum(convert(each) for each in amounts)

def rounded(amount):
    return round(amount)

def all_rounded(amounts):
    return list(map(rounded, amounts))

def unused():
    pass

def parse(text):
    return int(text)

PARSERS = {"int": parse}

def read(kind, text):
    return PARSERS[kind](text)

def logged(function):
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper

def main():
    pass

if __name__ == "__main__":
    main()
=== shop/goods.py
import json
from shop.money import logged

class Item:
    def __init__(self):
        self.weight = 1

    def price(self):
        return 0

    @property
    def heavy(self):
        return self.weight > 1

    @heavy.setter
    def heavy(self, value):
        self.weight = 2

class Book(Item):
    def price(self):
        return 5

class Pen(Item):
    def price(self):
        return 1

    def __add__(self, other):
        return 2

class Printer:
    def show(self, kind):
        return getattr(self, "show_" + kind)()

    def show_book(self):
        return "book"

    def reset(self):
        pass

class Encoder(json.JSONEncoder):
    def default(self, value):
        return 0

def bill(item: Item):
    return item.price()

@logged
def ship():
    pass
=== tests/conftest.py
import pytest
from shop.money import total

@pytest.fixture
def basket():
    return total([1])

@pytest.fixture
def idle():
    return total([2])
=== tests/test_money.py
import pytest
from shop.money import all_rounded, convert, read

def test_convert():
    convert(1)

def test_basket(basket):
    pass

@pytest.mark.usefixtures("basket")
def test_marked():
    pass

def test_rounded():
    all_rounded([1])

def test_read():
    read("int", "1")
=== tests/test_goods.py
import json
from shop.goods import Book, Encoder, Pen, Printer, bill, ship

def test_book():
    bill(Book())

def test_pen():
    bill(Pen())

def test_sum():
    Pen() + 1

def test_heavy():
    Book().heavy = Book().heavy

def test_show():
    Printer().show("book")

def test_reset():
    Printer().reset()

def test_encode():
    json.dumps(1, cls=Encoder)

def test_ship():
    ship()
=== tests/test_cases.py
import unittest
from shop.till import close, count, start

class Shared:
    def test_count(self):
        count()

class Morning(Shared, unittest.TestCase):
    def setUp(self):
        start()

    def test_own(self):
        pass

class Evening(Shared, unittest.TestCase):
    def test_count(self):
        close()

class Late(Morning):
    pass
=== shop/till.py
def start(): pass
def count(): pass
def close(): pass
def wipe(): pass
=== tests/slow/conftest.py
import pytest
from shop.till import wipe

@pytest.fixture(autouse=True)
def clean():
    wipe()
=== tests/slow/test_slow.py
def test_slow():
    pass
"""

OTHERS = """
=== js/a.ts
export function add(a: number) { return a }
export function setup() {}
function hidden() {}
export { hidden }
=== js/a.test.ts
import { add, setup } from "./a"
describe("sums (small)", () => {
  beforeEach(() => { setup() })
  function twice() { add(3) }
  it("adds", () => { add(1) })
  it.each([1])(`doubles %d`, function (x) { twice() })
  it("idles", () => {})
})
test("alone", () => {})
=== old/package.json
{"devDependencies": {"mocha": "10"}}
=== old/b.js
function halve() {}
function other() {}
module.exports = {
  halve,
  other,
}
=== old/b.spec.js
const { halve, other } = require("./b")
it("halves", function () { halve() })
it("does not", function () { other() })
=== rs/Cargo.toml
[package]
name = "sums"
=== rs/src/lib.rs
pub fn add() {}
#[cfg(test)]
mod tests {
    use super::*;
    fn helper() { add() }
    #[test]
    #[should_panic]
    fn adds() { helper() }
    #[test]
    fn idles() {}
}
=== go/go.mod
module sums
=== go/a.go
package sums
func Add() {}
func Prepare() {}
=== go/a_test.go
package sums
func TestAdd(t *testing.T) { t.Run("one", func(t *testing.T) { Add() }) }
func TestIdle(t *testing.T) {}
=== go/main_test.go
package sums
func TestMain(m *testing.M) { Prepare() }
=== java/src/main/java/p/A.java
package p;
class A { void add() {} static void open() {} }
=== java/src/test/java/p/ATest.java
package p;
class ATest {
  @BeforeEach void before() { A.open(); }
  @Test
  void adds() { new A().add(); }
  @Nested class Inner { @Test void idles() {} }
}
=== cs/A.cs
namespace N;
class A { public void Add() {} }
=== cs/SumTests.cs
namespace N;
class SumTests {
  [Fact] public void Adds() { new A().Add(); }
  [Fact] public void Idles() {}
}
=== rb/lib/a.rb
class A
  def add; end
end
=== rb/spec/a_spec.rb
RSpec.describe A do
  let(:a) { A.new }
  it "adds" do
    a.add
  end
  it("idles") { 1 }
end
=== php/A.php
<?php class A { function add() {} }
=== php/tests/ATest.php
<?php class ATest extends TestCase {
  /** @test */
  public function adds() { (new A())->add(); }
  public function testIdles() {}
}
=== c/a.h
inline int add() { return 1; }
=== c/a_test.cpp
#include "a.h"
TEST(Sums, Adds) { add(); }
TEST(Sums, Idles) { }
=== c/test_plain.c
#include "a.h"
int main(void) { return add(); }
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    write_project(root := tmp_path_factory.mktemp("shop"), SHOP + OTHERS.lstrip("\n"))
    with Workspace(root, watch=True) as workspace:
        yield workspace


def names(rows, field):
    """What is only possible gets a `?`."""
    return {row[field].partition("::")[2] or row[field] for row in rows if row["resolution"] == "resolved"} | {
        (row[field].partition("::")[2] or row[field]) + "?" for row in rows if row["resolution"] == "possible"
    }


def printed(root, name, **arguments):
    session = Session(str(root))
    try:
        return session.answer(name, arguments, Caller()).text
    finally:
        session.close()


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("convert", "test_convert test_basket test_marked?"),
        ("RATE", "test_convert test_basket test_marked?"),
        ("rounded", "test_rounded?"),
        ("parse", "test_read?"),
        ("unused", ""),
        ("shop/money.py::main", ""),
        ("logged.wrapper", "test_ship?"),
        ("Item.__init__", "test_book test_pen test_sum test_heavy"),
        # `bill` may call any item's price, but only one test gives it a book.
        ("Book.price", "test_book?"),
        ("Pen.__add__", "test_pen? test_sum?"),
        ("shop/goods.py:12", "test_heavy"),
        ("shop/goods.py:16", "test_heavy?"),
        ("show_book", "test_show?"),
        ("Encoder.default", "test_encode?"),
        ("Printer", "test_show test_reset"),
        ("start", "Morning::test_count Morning::test_own Late::test_count Late::test_own"),
        ("count", "Morning::test_count Late::test_count"),
        ("wipe", "test_slow"),
        ("test_convert", "test_convert"),
    ],
)
def test_how_python_code_is_reached(shop, target, expected):
    assert names(shop.call("code.impact", targets=[target], all=True)["tests"], "id") == set(expected.split())


def test_what_runs_at_import_reaches_every_importer(shop):
    tests = shop.call("code.impact", targets=["logged"], all=True)["tests"]
    assert [test["name"] for test in tests if test["resolution"] == "resolved"] == ["test_ship"]
    assert {(test["file_path"], test.get("reason")) for test in tests[1:]} == {
        ("tests/test_goods.py", "runs at import")
    }


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("js/a.ts::add", [r"js/a.test.ts -t 'sums \(small\) adds'", r"js/a.test.ts -t 'sums \(small\) doubles .*'"]),
        ("js/a.ts::hidden", []),
        ("halve", ["old/b.spec.js -g halves"]),
        ("rs/src/lib.rs::add", ["tests::adds"]),
        ("go/a.go::Add", ["-C go . -run '^TestAdd$'"]),
        ("Prepare", ["-C go . -run '^TestAdd$'", "-C go . -run '^TestIdle$'"]),
        ("p.A.add", ["p.ATest#adds"]),
        ("A.open", ["p.ATest#adds", "'p.ATest$Inner#idles'"]),
        ("N.A.Add", ["--filter FullyQualifiedName=N.SumTests.Adds"]),
        ("rb/lib/a.rb::add", ["rb/spec/a_spec.rb:3"]),
        ("php/A.php::add", [r"php/tests/ATest.php --filter '/::adds\b/'"]),
        ("c/a.h::add", ["--gtest_filter=Sums.Adds"]),
    ],
)
def test_tests_are_named_as_their_runner_wants(shop, target, expected):
    tests = shop.call("code.impact", targets=[target], all=True)["tests"]
    assert [(test["id"], test["resolution"]) for test in tests] == [(id_, "resolved") for id_ in expected]


def test_a_hook_reaches_its_group_and_a_script_is_run_whole(shop):
    assert [test["name"] for test in shop.call("code.impact", targets="setup")["tests"]] == [
        "adds",
        "doubles %d",
        "idles",
    ]
    files = shop.call("code.impact", targets="c/a.h::add")["test_files"]
    assert [(file["file_path"], file["tests"]) for file in files] == [("c/a_test.cpp", 1), ("c/test_plain.c", 0)]


def test_callers_and_importers(shop):
    result = shop.call("code.impact", targets="RATE")
    callers = [(caller["label"], caller["line"], caller["via"], caller["depth"]) for caller in result["callers"]]
    assert callers == [
        ("convert", 6, "RATE", 1),
        ("total", 9, "convert", 2),
        ("basket", 6, "total", 3),
        ("idle", 10, "total", 3),
    ]
    assert names(shop.call("code.impact", targets="RATE", depth=1)["callers"], "label") == {"convert"}
    assert names(shop.call("code.impact", targets="Book.price")["callers"], "label") == {"bill?"}
    assert shop.call("code.impact", targets="Book.price", certain=True)["callers"] == []
    importers = shop.call("code.impact", targets="logged")["importers"]
    assert [(importer["file_path"], importer["depth"]) for importer in importers] == [
        ("shop/goods.py", 1),
        ("tests/test_goods.py", 2),
    ]
    assert names(shop.call("code.impact", targets="shop/till.py")["test_files"], "file_path") == {
        "tests/test_cases.py",
        "tests/slow/test_slow.py",
    }


def test_bad_requests(shop):
    assert shop.call("code.impact", targets=["convert", "convrt"])["suggestions"][0] == "convert"
    for arguments, cause in [
        ({}, "not in a git repository; name a symbol"),
        ({"targets": "convert", "staged": True}, "not both"),
        ({"targets": "rs/Cargo.toml"}, "is not code"),
        ({"patch": "missing.diff"}, "No such file"),
        ({"patch": "shop"}, "not a regular file"),
    ]:
        with pytest.raises(UsageError, match=cause):
            shop.call("code.impact", **arguments)


def test_defining_a_class_runs_its_metaclass_and_its_base(project):
    workspace = project("""
        === kinds.py
        class Meta(type):
            def __new__(cls, *parts): made().OPTIONS()
        class Options: pass
        class Base(metaclass=Meta):
            OPTIONS = Options
            def __init_subclass__(cls): pass
        === made.py
        from kinds import Base
        class Made(Base): pass
        === test_made.py
        import made
        def test_anything(): pass
    """)
    for target in ("Meta.__new__", "__init_subclass__", "Options"):
        assert [test["reason"] for test in workspace.call("code.impact", targets=target)["tests"]] == ["runs at import"]


def test_a_workspace_without_code(project):
    workspace = project()
    assert workspace.call("code.impact", targets=".")["not_found"] == "."
    run(workspace.path, "init", "-q")
    (workspace.path / "notes.txt").write_text("hello")
    assert "notes.txt (added) (not indexed as code" in printed(workspace.path, "code.impact")
    assert printed(workspace.path, "code.impact", targets="nothing", format="tests").startswith("no definition")


def test_a_wide_reach_keeps_every_section_and_its_notes_within_budget(project, monkeypatch):
    callers = "".join(f"def user_{n}():\n    core()\n" for n in range(300))
    tests = "".join(f"def test_{n}():\n    users.user_{n}()\n" for n in range(300))
    users = f"=== users.py\nfrom lib import core\n{callers}def passer():\n    map(core)\ndef top():\n    passer()\n"
    workspace = project(f"=== lib.py\ndef core(): pass\n{users}=== test_users.py\nimport users\n{tests}")
    workspace.call("memory.add", text="Needs the lock.", symbols=["user_299"])
    text = printed(workspace.path, "code.impact", targets="core", max_tokens=300)
    assert len(text) <= 1200
    for part in (
        "of 300):",
        "certain tests",
        "possible callers",
        "test_users.py (300)",
        "importers",
        "Needs the lock.",
    ):
        assert part in text
    assert "\n… " in printed(workspace.path, "code.impact", targets="core", format="tests", max_tokens=99)
    listed = printed(workspace.path, "code.impact", targets="core", format="tests", all=True).splitlines()
    assert listed == [f"test_users.py::test_{n}" for n in range(300)]
    monkeypatch.setattr(walk, "QUICK_ROWS", 10)
    quick, whole = (workspace.call("code.impact", targets="core", all=run_all) for run_all in (False, True))
    assert (quick["complete"], quick["totals"]["callers"]) == (False, {"resolved": 300, "possible": 1})
    assert (whole["complete"], whole["totals"]["callers"]) == (True, {"resolved": 300, "possible": 2})


def test_the_impact_of_diffs(project):
    workspace = project(SHOP)
    run(root := workspace.path, "init", "-q")
    commit(root)
    assert printed(root, "code.impact") == "no code is changed in the working tree\n"

    def after(path, old, new):
        run(root, "checkout", "-q", ".")
        edit(root / path, old, new)
        result = workspace.call("code.impact", all=True)
        changed = [(change["label"], change["status"]) for change in result["changed"]]
        return changed, names(result["callers"], "label"), names(result["tests"], "id")

    assert after("shop/money.py", "round(amount)", "amount") == (
        [("rounded", "modified")],
        {"all_rounded?"},
        {"test_rounded?"},
    )
    assert after("shop/goods.py", "import json", "import simplejson as json")[2] == {"test_encode?"}
    changed, callers, tests = after("shop/money.py", "def convert(amount):\n    return amount * RATE\n", "")
    assert changed == [("convert", "removed")]
    assert {"total", "basket"} <= callers and {"test_convert", "test_basket", "test_read"} <= tests
    assert after("shop/goods.py", "    def price(self):\n        return 5\n", "    pass\n")[2] >= {"test_book"}
    assert after("shop/goods.py", "def reset", "def clear")[2] == {"test_reset?", "test_show?"}

    run(root, "checkout", "-q", ".")
    run(root, "rm", "-q", "shop/till.py")
    result = workspace.call("code.impact", staged=True, all=True)
    assert [(change["file_path"], change["status"]) for change in result["changed"]] == [("shop/till.py", "deleted")]
    assert {"Morning.setUp", "clean"} <= names(result["callers"], "label")
    assert names(result["importers"], "file_path") == {"tests/test_cases.py?", "tests/slow/conftest.py?"}
    patch = run(root, "diff", "--cached")
    commit(root)
    for arguments in ({"commit": "HEAD"}, {"base": "HEAD~1"}, {"patch": patch}):
        assert workspace.call("code.impact", **arguments, all=True)["tests"] == result["tests"]


def test_a_rust_test_is_named_from_the_root_of_its_crate(project):
    test = "#[test]\nfn checks() { sums::add() }\n"
    places = ["src/net/mod.rs", "src/bin/tool.rs", "cli/core/config.rs", "tests/whole.rs", "tests/it/part.rs"]
    workspace = project(
        '=== Cargo.toml\n[package]\nname = "sums"\n=== src/lib.rs\n=== cli/core/main.rs\n=== tests/it/main.rs\n'
        + "".join(f"=== {place}\n{test}" for place in places)
    )
    ids = [workspace.call("code.impact", targets=place)["tests"][0]["id"] for place in places]
    assert ids == ["net::checks", "checks", "config::checks", "checks", "part::checks"]


def test_a_prototype_is_no_caller_and_a_tuples_field_no_base(project):
    workspace = project("""
        === a.h
        int add(void);
        === a.c
        #include "a.h"
        int add(void) { return 1; }
        int twice(void) { return add() + add(); }
        === lib.rs
        pub struct Args(other::Matches);
        impl Args {
            pub fn look(&self) {}
        }
        pub fn reads(args: Args) { args.look() }
        pub fn holds(args: Args) {}
    """)
    for target, caller in (("add", "twice"), ("Args.look", "reads")):
        assert [caller["label"] for caller in workspace.call("code.impact", targets=target)["callers"]] == [caller]


@pytest.mark.parametrize("target", ["HEAD~1", "main..HEAD", "origin/main...topic", "1fd10a3"])
def test_a_revision_without_its_flag_is_told_which_to_take(shop, target):
    with pytest.raises(UsageError, match="give --commit or --base"):
        shop.call("code.impact", targets=target)


def test_a_built_name_must_end_as_its_string_does(project):
    workspace = project("""
        === a.py
        class Row:
            def get_page(self): pass
            def get_size_display(self): pass
        def old(row, name): return getattr(row, "get_%s_display" % name)()
        def new(row, name): return getattr(row, f"get_{name}_display")()
        def any_(row, name): return getattr(row, "get_%s" % name)()
    """)
    for target, callers in (("get_page", {"any_"}), ("get_size_display", {"old", "new", "any_"})):
        assert {caller["label"] for caller in workspace.call("code.impact", targets=target)["callers"]} == callers


def test_a_built_name_may_have_only_its_end_in_a_string(project):
    workspace = project("""
        === a.py
        class Bus:
            def start_handler(self): pass
            def start_other(self): pass
        def send(bus, kind): return getattr(bus, kind + "_handler")()
    """)
    for target, callers in (("start_handler", {"send"}), ("start_other", set())):
        assert {row["label"] for row in workspace.call("code.impact", targets=target)["callers"]} == callers


def test_a_test_is_known_by_its_decorators_and_bases_and_not_by_their_text(project):
    workspace = project("""
        === a.py
        def add(): pass
        === test_a.py
        from unittest import TestCase as Case, mock
        from a import add
        class Adding(Case):
            @mock.patch("a.fixture_dirs")
            def test_adds(self, _): add()
    """)
    result = workspace.call("code.impact", targets="add")
    assert (len(result["tests"]), result["callers"]) == (1, [])


def test_far_importers_do_not_fill_a_short_answer(project):
    users = "".join(f"=== user{n}.py\nimport near\n" for n in range(30))
    result = project(f"=== a.py\ndef f(): pass\n=== near.py\nfrom a import f\n{users}").call("code.impact", targets="f")
    assert (len(result["importers"]), result["totals"]["importers"]["resolved"]) == (11, 31)


def test_every_call_site_of_a_direct_caller_is_listed(project):
    workspace = project("""
        === cart.py
        def total(x): return x
        def fee(): return 1
        === shop.py
        from cart import fee, total
        def checkout(a, b):
            first = total(a)
            print(fee())
            return total(b)
        if __name__ == "__main__":
            total(1)
            total(2)
    """)
    text = printed(root := workspace.path, "code.impact", targets="total", only="callers")
    assert "shop.py:7,8 (top level) -> total" in text and ":3,5 checkout -> total" in text
    assert ":3,4,5 checkout -> " in printed(root, "code.impact", targets=["total", "fee"])
    run(root, "init", "-q")
    commit(root)
    edit(root / "cart.py", "total(x)", "total(x, rate)")
    edit(root / "shop.py", "total(a)", "total(a, 2)")
    assert ":3,5 checkout -> total" in printed(root, "code.impact")


def test_the_list_of_tests_is_quoted_and_says_what_it_lacks(project):
    workspace = project("""
        === cart.py
        def total(x): return x
        def pay(): return total(1)
        === rates.json
        {"vat": 20}
        === README.md
        One.
        === unit tests/conftest.py
        import cart
        DEFAULT = cart.total(0)
        === unit tests/test_é.py
        from cart import pay
        def test_pay(): pay()
        === unit tests/signin.spec.ts
        test("signs in", async () => {});
        === test_made.py
        from cart import total
        def make(n): return lambda: total(n)
        test_two = make(2)
        def test_other(): pass
    """)
    run(root := workspace.path, "init", "-q")
    commit(root)
    edit(root / "cart.py", "return x", "return -x")
    edit(root / "README.md", "One", "Two")
    assert printed(root, "code.impact", format="tests") == "'unit tests/test_é.py::test_pay'\ntest_made.py\n"
    assert printed(root, "code.impact", format="tests", depth=1).endswith("… the search stopped at depth 1\n")
    edit(root / "rates.json", "20", "21")
    assert "\n… the reach of rates.json is not known" in printed(root, "code.impact", format="tests")


def test_ids_that_a_runner_would_read_as_patterns_or_options(project):
    workspace = project(r"""
        === lib.js
        export function net() {}
        === (shop)/[id].test.js
        import { net } from "../lib"
        it("--force  it", () => { net() })
        it("joins " + "two", () => { net() })
        it("on \t", () => { net() })
        it("on \n", () => { net() })
        === sum.h
        inline int sum() { return 1; }
        === tests/sum_test.cpp
        #include "../sum.h"
        TEST_CASE("$5, `or` less") { sum(); }
    """)
    file = "--runTestsByPath '(shop)/[id].test.js'"
    ids = printed(workspace.path, "code.impact", targets="net", format="tests").splitlines()
    assert ids == [f"{file} -t '[-]-force  it'", f"{file} -t '.*'", f"{file} -t 'on .*'", file]
    assert printed(workspace.path, "code.impact", targets="sum.h::sum", format="tests") == "'$5\\, `or` less'\n"


def test_a_dropped_import_reaches_importers_only_where_it_ran_something(project):
    workspace = project("""
        === go.mod
        module kiln
        === fire.go
        package kiln
        import (
            "log"
        )
        func Fire() {
            log.Print("hot")
            print("hot")
        }
        === glaze_test.go
        package kiln
        func TestGlaze(t *testing.T) {}
        === app.py
        import plugins
        def start(): pass
        === test_app.py
        import app
        def test_app(): pass
    """)
    run(root := workspace.path, "init", "-q")
    commit(root)
    for old, new in (('    "log"\n', ""), ('    log.Print("hot")\n', ""), ("hot", "warm")):
        edit(root / "fire.go", old, new)
    edit(root / "app.py", "import plugins\n", "")
    assert names(workspace.call("code.impact")["tests"], "id") == {"test_app?"}


def test_links_grow_with_overrides_plus_calls_not_with_their_product(project, monkeypatch):
    overrides = "".join(f"class Kind{n}(Base):\n    def accept(self): pass\n" for n in range(40))
    calls = "".join(f"def use{n}(node: Base): node.accept()\n" for n in range(40))
    workspace = project(f"=== a.py\nclass Base:\n    def accept(self): pass\n{overrides}{calls}")
    counts, follow = [], walk.Walk.follow
    monkeypatch.setattr(walk.Walk, "follow", lambda *arguments: counts.append(len(arguments[3])) or follow(*arguments))
    assert len(workspace.call("code.impact", targets="accept", all=True)["callers"]) == 40
    assert 80 <= sum(counts) < 200
