import json
import subprocess
import sys

import pytest

from graphmind import Workspace
from graphmind.base.errors import UsageError
from tests.projects import write_project

FILLER = "".join(
    f"=== shop/{folder}/part{n}.py\nfrom shop.db.models import Order\n"
    + "".join(f"def {folder}_{n}_{k}(first, second):\n    return Order()\n" for k in range(12))
    for folder in ("mail", "search", "stock", "tax")
    for n in range(3)
)
SHOP = (
    '''
=== README.md
[![build](https://ci.example/b.svg)](https://ci.example)
# Shop

Sponsored by people who make other things entirely.

Shop is a small **store** that keeps [orders](docs/orders.md), sends their invoices by mail and works out every tax.

    ./dev test
=== dev
#!/bin/sh
=== pyproject.toml
[project]
name = "shop"
version = "1.2"
description = "Sells things."
dependencies = ["flask>=3", "private @ https://me:hunter2@host.example/p.zip"]
scripts = {shop = "shop.cli:main"}
[dependency-groups]
dev = ["pytest"]
=== .env
PASSWORD=hunter2
=== shop/__init__.py
=== shop/cli.py
from shop.web.views import checkout
def main():
    checkout(1)
=== shop/db/__init__.py
"""Orders and how they are stored. More words."""
=== shop/db/models.py
import sqlite3
API_KEY = "hunter2"
class Order:
    """One purchase."""
    def save(self, password="hunter2", mode="w"):
        return self._write()
    def _write(self):
        return sqlite3.connect("x").execute("INSERT INTO orders VALUES (1)", API_KEY)
class Unused:
    pass
=== shop/web/views.py
from shop.db.models import Order
def checkout(cart):
    """Charge the customer's credit card."""
    Order().save()
=== shop/testing/cases.py
class ShopTestCase:
    pass
=== tests/test_orders.py
from shop.testing.cases import ShopTestCase
class OrderTests(ShopTestCase):
    def test_it(self):
        ShopTestCase(), ShopTestCase()
'''
    + FILLER
)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    write_project(root, SHOP)
    with Workspace(root) as workspace:
        yield workspace


def printed(workspace, format="text", **arguments):
    return workspace.call("report.map", format=format, **arguments)["text"]


def symbols(result):
    return [symbol["name"] for subsystem in result.get("subsystems", ()) for symbol in subsystem.get("symbols", ())]


def test_it_says_what_the_project_is_and_how_to_work_on_it(shop):
    result = shop.call("report.map")
    assert (result["name"], result["version"], result["description"]) == ("shop", "1.2", "Sells things.")
    assert result["readme"].startswith("Shop is a small store that keeps orders, sends")
    assert result["manifests"] == [
        {
            "file_path": "pyproject.toml",
            "dependencies": {"flask": ">=3", "private": ""},
            "dev_dependencies": {"pytest": ""},
        }
    ]
    assert [command["command"] for command in result["commands"]] == ["./dev test", "pip install -e .", "pytest"]
    assert result["entry_points"] == [{"name": "shop", "target": "shop.cli:main"}, {"target": "shop/cli.py:2"}]
    assert result["configuration"] == [".env"]
    leading = result["subsystems"][0]
    assert (leading["name"], leading["summary"]) == ("shop/db", "Orders and how they are stored.")
    assert leading["symbols"][0]["signature"] == "class Order"


def test_no_test_class_and_no_secret_is_shown_however_large_the_budget(shop):
    text = printed(shop, all=True)
    assert 'def save(self, password=…, mode="w")' in text and "API_KEY" in text
    assert "hunter2" not in text + json.dumps(shop.call("report.map", all=True))
    assert "TestCase" not in text and "OrderTests" not in text and "left out" not in text


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
@pytest.mark.parametrize("tokens", [200, 450, 1000])
def test_every_budget_is_used_and_kept(shop, format, tokens):
    result = shop.call("report.map", format=format, max_tokens=tokens)
    size = len(json.dumps(result, separators=(",", ":"), ensure_ascii=False)) + 1
    assert 0.85 * 4 * tokens < size <= 4 * tokens
    assert "shop/db" in str(result) and "Order" in str(result) and "./dev test" in str(result)
    if format == "json":
        assert result["left_out"]["symbols"] + len(symbols(result)) == len(symbols(shop.call("report.map", all=True)))
    else:
        assert "… left out: " in result["text"]


def test_pages_hold_every_symbol_once(shop):
    seen, page = [], {"truncated": True, "next_offset": 0}
    while page["truncated"]:
        page = shop.call("report.map", offset=page["next_offset"], max_tokens=1500)
        seen += symbols(page)
    assert sorted(seen) == sorted(symbols(shop.call("report.map", all=True)))


@pytest.mark.parametrize(
    ("focus", "first", "near"),
    [
        ("checkout", "checkout", "Order.save"),
        ("shop/web/views.py", "checkout", "main"),
        ("shop/tax", "tax_0_0", "tax_0_1"),
        ("Order._write", "Order", "Order._write"),
        ("tests/test_orders.py", "OrderTests", "OrderTests.test_it"),
        ("where is the credit card charged", "checkout", "Order"),
    ],
)
def test_a_focus_brings_its_code_to_the_front(shop, focus, first, near):
    found = symbols(shop.call("report.map", focus=focus, max_tokens=350))
    assert found[0] == first and near in found


def test_a_focus_that_names_nothing_says_so(shop):
    with pytest.raises(UsageError, match="did you mean Order"):
        shop.call("report.map", focus="Ordre")


def test_the_command_takes_a_focus_with_or_without_its_flag(shop):
    command = [sys.executable, "-m", "graphmind", "-C", shop.path, "--warm", "off", "map", "main", "--focus", "Order"]
    assert "focus: main, Order\n" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_plain_map_loads_no_model(tmp_path):
    (tmp_path / "a.py").write_text("def f(): pass\n")
    script = (
        "import sys, graphmind; graphmind.Workspace(sys.argv[1]).call('report.map');"
        "assert not [it for it in sys.modules if it.startswith(('onnx', 'graphmind.search.semantic'))]"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


def test_it_follows_an_edit_and_shows_notes(project, tmp_path):
    workspace = project("=== a.py\ndef old(): pass\n")
    assert symbols(workspace.call("report.map")) == ["old"]
    (tmp_path / "project/a.py").write_text("def new(): pass\n")
    workspace.call("memory.add", text="Never call it twice.", symbols=["new"])
    assert symbols(workspace.call("report.map")) == ["new"]
    assert "on new: Never call it twice." in printed(workspace)


def test_a_workspace_without_code_still_has_a_map(project):
    assert printed(project()) == "project\n  no source code in a language that graphmind parses\n"
    text = printed(project("=== README\nRecipes for bread and cake.\n=== recipes/rye.txt\nflour\n"))
    assert "Recipes for bread and cake." in text and "set apart: recipes 1" in text


def test_names_stay_text(project, tmp_path):
    workspace = project('=== package.json\n{"name": "<b>*x*", "description": "[a](b)\\n# c", "scripts": {"a;rm": ""}}')
    (tmp_path / "project/a`\n# b.py").write_text("def f(): pass\n")
    text = printed(workspace, "markdown")
    assert "# \\<b\\>\\*x\\*\n" in text and "- \\[a\\](b) \\# c\n" in text
    assert "`` a`\\n# b.py:1 def f() ``" in text and "rm" not in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("=== a.go\npackage a\nfunc inner() {}\nfunc Outer() { inner() }", ["Outer", "inner"]),
        ("=== a.c\nstatic void inner(void) {}\nvoid outer(void) { inner(); }", ["outer", "inner"]),
        (
            "=== lib.rs\nfn inner() {}\npub fn outer() { inner() }\nmod tests {\n#[test]\nfn checks() {}\n}",
            ["outer", "inner"],
        ),
    ],
)
def test_what_is_exported_leads_and_tests_in_the_source_stay_out(project, text, expected):
    assert symbols(project(text).call("report.map", all=True)) == expected


def test_overloads_are_no_namesakes_and_the_source_is_the_entry_point(project):
    overloads = "".join(
        f"export function merge(a: {type_name}): void;\n" for type_name in ("string", "number", "boolean")
    )
    result = project(
        '=== package.json\n{"main": "dist/index.js"}\n=== dist/index.js\nfunction merge() {}\n=== src/index.ts\n'
        f"{overloads}export function merge(a: any) {{}}\nexport enum Mode {{ A }}\n"
    ).call("report.map")
    assert symbols(result)[0] == "merge"
    assert [point["target"] for point in result["entry_points"]] == ["src/index.ts", "dist/index.js"]


def test_commands_stand_apart_and_a_deep_folder_is_not_repeated(project):
    text = "=== Makefile\ntest:\n\ttrue\n=== go.mod\nmodule m\n=== main.go\npackage main\n"
    text += '=== a/b/c/pay/pay.go\npackage pay\nimport "m/a/b/c/db"\nfunc Pay() { db.Save() }\n'
    text = printed(project(text + "=== a/b/c/db/db.go\npackage db\nfunc Save() {}\n"))
    assert "  test: `go test ./...`, `make test`\n" in text and "a/b/c/pay (1 file) uses …/db\n" in text
