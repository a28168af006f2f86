"""`impact --format commands`, piped into `sh -e`, with the real runners that `./dev test` installs.

Each project has a test that always fails and that nothing reaches, so passing also shows that it was left out.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.impact.test_diffs import commit, edit, run

RUNNERS = Path(__file__).parents[2] / ".tools/runners"
IGNORED = "node_modules\n__pycache__/\n.pytest_cache/\ntarget/\nCargo.lock\n"


class Checkout:
    def __init__(self, workspace):
        self.workspace, self.root = workspace, workspace.path
        (self.root / ".gitignore").write_text(IGNORED)
        (self.root / "node_modules").symlink_to(RUNNERS / "node_modules")
        run(self.root, "init", "-q")
        commit(self.root)

    def run(self, **arguments):
        """The commands, their exit code, and all that they printed."""
        commands = self.workspace.call("code.impact", format="commands", **arguments)["text"]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        environment |= {
            # In our own environment, `tests` would be this package.
            "PATH": f"{Path(sys.executable).resolve().parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(RUNNERS / "python"),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        options = {"cwd": self.root, "env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["sh", "-e"], input=commands, text=True, timeout=300, **options)
        return commands.splitlines(), done.returncode, commands + done.stdout

    def passes(self, *targets):
        commands, code, output = self.run(targets=targets)
        assert code == 0, output
        return commands

    def catches(self, path, old, new, test):
        """The named test must be what fails, rather than the command itself."""
        edit(self.root / path, old, new)
        commands, code, output = self.run()
        assert code and test in output.split("\n", len(commands))[-1], output
        run(self.root, "checkout", "-q", ".")


@pytest.fixture
def checkout(project):
    assert (RUNNERS / "installed").exists(), "`./dev test` installs the runners"
    return lambda text: Checkout(project(text))


def test_pytest(checkout):
    shop = checkout("""
        === pytest.ini
        [pytest]
        === cart.py
        import json
        def total(x): return x
        def double(x): return 2 * x
        def vat(): return json.load(open("rates.json"))["vat"]
        === rates.json
        {"vat": 20}
        === tool.py
        def greeting(): return "hello"
        if __name__ == "__main__":
            print(greeting())
        === shared/tally.py
        def recount(): return 1
        === unit tests/test_cart.py
        from cart import total, vat
        def test_total(): assert total(1) == 1
        def test_vat(): assert vat() == 20
        def test_unrelated(): assert False
        === tests/test_made.py
        from cart import double
        def make(n):
            def check(): assert double(n) == 2 * n
            return check
        test_two = make(2)
        def test_zero(): assert double(0) == 0
        === tests/test_tool.py
        import subprocess, sys
        from tool import greeting
        def test_is_text(): assert isinstance(greeting(), str)
        def test_prints(): assert subprocess.check_output([sys.executable, "tool.py"]) == b"hello\\n"
        === tests/test_tally.py
        import sys; sys.path.insert(0, "shared")
        from tally import recount
        def test_recount(): assert recount() == 1
        === plugin/pyproject.toml
        [tool.pytest.ini_options]
        python_files = ["check_*.py"]
        addopts = "--doctest-modules"
        === plugin/fees.py
        def fee(): return 1
        def tip():
            '''
            >>> tip()
            5
            '''
            return 5
        === plugin/check_fees.py
        from fees import fee
        def test_fee(): assert fee() == 1
    """)
    assert len(shop.passes("total", "double", "greeting", "recount")) == 1
    shop.passes("fee")
    shop.catches("cart.py", "return x\n", "return -x\n", "test_total - ")
    shop.catches("cart.py", "2 * x", "3 * x", "test_two - ")
    shop.catches("tool.py", "hello", "bye", "test_prints - ")
    shop.catches("shared/tally.py", "1", "2", "test_recount - ")
    shop.catches("rates.json", "20", "21", "test_vat - ")
    shop.catches("plugin/fees.py", "return 1", "return 2", "test_fee - ")


def test_unittest(checkout):
    shop = checkout("""
        === cart.py
        def total(x): return x
        === tests/test_cart.py
        import unittest
        from cart import total
        class Shared:
            def test_total(self): self.assertEqual(total(1), 1)
        class CartTests(Shared, unittest.TestCase): pass
        === rates.json
        20
        === tests/test_other.py
        import unittest
        class Other(unittest.TestCase):
            def test_unrelated(self): self.fail()
    """)
    assert shop.passes("total") == ["python3 -m unittest tests.test_cart"]
    shop.catches("cart.py", "return x", "return -x", "FAIL: test_total")
    # Discovery would find nothing in a folder that is no package.
    shop.catches("rates.json", "20", "21", "FAIL: test_unrelated")


DJANGO = """
    === site/manage.py
    import os, sys
    from django.core.management import execute_from_command_line
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
    execute_from_command_line(sys.argv)
    === site/settings.py
    SECRET_KEY = "x"
    ROOT_URLCONF = "urls"
    INSTALLED_APPS = ["shop"]
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
    === site/urls.py
    from django.urls import path
    from shop import views
    urlpatterns = [path("", views.home)]
    === site/shop/__init__.py
    === site/shop/views.py
    from django.http import HttpResponse
    def total(x): return x
    def home(request): return HttpResponse(str(total(7)))
    === site/shop/tests.py
    from django.test import TestCase
    from shop.views import total
    class CartTests(TestCase):
        def test_total(self): self.assertEqual(total(0), 0)
        def test_unrelated(self): self.fail()
    === site/shop/test_pages.py
    from django.test import TestCase
    class PageTests(TestCase):
        def test_home(self): self.assertContains(self.client.get("/"), "7")
"""
PYTEST_DJANGO = """\
    === site/pytest.ini
    [pytest]
    DJANGO_SETTINGS_MODULE = settings
    addopts = -p pytest_django.plugin
"""


@pytest.mark.parametrize(("settings", "program"), [("", "manage.py test"), (PYTEST_DJANGO, "-m pytest")])
def test_django(checkout, settings, program):
    site = checkout(DJANGO + settings)
    [command] = site.passes("total")
    assert program in command
    # Only a URL leads from the test to this.
    site.catches("site/shop/views.py", "return x", "return 0", "Couldn't find '7'")


@pytest.mark.parametrize(
    ("runner", "script", "head"),
    [
        ("jest", "jest --watch", 'const { add, sub } = require("../add");'),
        ("vitest", "vitest --globals", 'import { add, sub } from "../add";'),
        ("mocha", "mocha", 'const { add, sub } = require("../add");'),
        (
            "node",
            "node --test",
            'const { add, sub } = require("../add"); const { it, describe } = require("node:test");',
        ),
    ],
)
def test_javascript(checkout, runner, script, head):
    web = checkout(f"""
        === web/package.json
        {{"scripts": {{"test": "{script}"}}}}
        === web/add.js
        exports.add = (a, b) => a + b;
        exports.sub = (a, b) => a - b;
        === web/(shop)/[id].test.js
        {head}
        describe("sums", () => {{
          it("adds (a|b)  + 1?", () => {{ if (add(1, 2) !== 3) throw Error("wrong " + "sum") }});
          {"" if runner == "node" else 'it("unrelated", () => { throw Error("no") });'}
        }});
        === web/test/sub.test.js
        {head}
        it("takes nothing", () => {{ sub(1, 0) }});
        it("takes " + "$2", () => {{ if (sub(3, 2) !== 1) throw Error("wrong " + "rest") }});
        === web/test/other.test.js
        throw Error("unrelated");
    """)
    assert len(web.passes("web/add.js::add")) == 1
    web.catches("web/add.js", "a + b", "a * b", "wrong sum")
    web.catches("web/add.js", "a - b", "a * b", "wrong rest")


def test_go(checkout):
    kiln = checkout("""
        === go.mod
        module kiln
        go 1.19
        === store/fire.go
        package store
        func Fire() int { return 1 }
        func Cool() int { return 2 }
        === store/fire_test.go
        package store
        import "testing"
        func TestFire(t *testing.T) { if Fire() != 1 { t.Fail() } }
        func TestUnrelated(t *testing.T) { t.Fail() }
        === store/slow_test.go
        //go:build (slow || nightly) && !windows

        package store
        import "testing"
        func TestCool(t *testing.T) { if Cool() != 2 { t.Fail() } }
        === cmd/main.go
        package main
        import "kiln/store"
        func main() { var heat int = store.Fire(); print(heat) }
        === tools/go.mod
        module kiln/tools
        go 1.19
        === tools/rake.go
        package tools
        func Rake() int { return 3 }
        === tools/rake_test.go
        package tools
        import "testing"
        func TestRake(t *testing.T) { if Rake() != 3 { t.Fail() } }
    """)
    assert len(kiln.passes("Fire", "Cool", "Rake")) == 4
    kiln.catches("store/fire.go", "return 1", "return 0", "FAIL: TestFire")
    kiln.catches("store/fire.go", "Fire() int", "Fire() int64", "main.go:3")
    kiln.catches("store/fire.go", "return 2", "return 0", "FAIL: TestCool")
    kiln.catches("tools/rake.go", "return 3", "return 0", "FAIL: TestRake")


def test_cargo(checkout):
    farm = checkout("""
        === Cargo.toml
        [package]
        name = "farm"
        version = "0.1.0"
        edition = "2021"
        [workspace]
        members = ["crates/sums"]
        === src/main.rs
        fn main() {}
        #[test]
        fn unrelated() { panic!() }
        === crates/sums/Cargo.toml
        [package]
        name = "the-sums"
        version = "0.1.0"
        edition = "2021"
        [features]
        wide = []
        === crates/sums/src/lib.rs
        pub fn add() -> u8 { 1 }
        pub fn sub() -> u8 { 2 }
        /// ```
        /// assert_eq!(the_sums::mul(), 3);
        /// ```
        pub fn mul() -> u8 { 3 }
        pub fn div() -> u8 { 4 }
        #[cfg(test)]
        mod tests {
            use super::*;
            #[test]
            fn adds() { assert_eq!(add(), 1) }
            #[test]
            fn multiplies() { mul(); }
            #[test]
            fn unrelated() { panic!() }
        }
        === crates/sums/tests/wide.rs
        #![cfg(feature = "wide")]
        #[test]
        fn subtracts() { assert_eq!(the_sums::sub(), 2) }
        === crates/sums/tests/mixed.rs
        #[cfg(feature = "wide")]
        #[test]
        fn wide() { assert!(the_sums::div() > 2) }
        #[cfg(not(feature = "wide"))]
        #[test]
        fn narrow() { assert!(the_sums::div() < 6) }
    """)
    assert len(farm.passes("add", "sub", "mul")) == 3
    farm.catches("crates/sums/src/lib.rs", "{ 1 }", "{ 0 }", "adds ... FAILED")
    farm.catches("crates/sums/src/lib.rs", "{ 2 }", "{ 0 }", "subtracts ... FAILED")
    farm.catches("crates/sums/src/lib.rs", "{ 3 }", "{ 0 }", "mul (line 3) ... FAILED")
    farm.catches("crates/sums/src/lib.rs", "{ 4 }", "{ 0 }", "wide ... FAILED")
    farm.catches("crates/sums/src/lib.rs", "{ 4 }", "{ 9 }", "narrow ... FAILED")


def test_a_test_that_reads_its_input_does_not_swallow_the_next_command(checkout):
    shop = checkout("""
        === cart.py
        def total(): return 1
        === test_cart.py
        import sys, unittest
        from cart import total
        class Cart(unittest.TestCase):
            def test_total(self): self.assertEqual((total(), sys.stdin.read()), (1, ""))
        === web/add.js
        exports.add = () => 1;
        === web/add.test.js
        require("node:test")("adds", () => { require("./add").add() });
    """)
    first, last = shop.passes("total", "web/add.js")
    assert first.endswith(" </dev/null") and "node --test" in last


@pytest.mark.parametrize("arguments", [["nothing"], ["--commit", "nowhere"], ["--no-such-flag"], ["--max-tokens", "1"]])
def test_an_error_fails_the_shell_too(checkout, arguments):
    root = checkout("=== cart.py\ndef total(): pass").root
    program = [Path(sys.executable).with_name("graphmind"), "--warm", "off", "impact", "--format", "commands"]
    printed = subprocess.run([*program, *arguments], cwd=root, capture_output=True).stdout
    assert subprocess.run(["sh", "-e"], input=printed, cwd=root, capture_output=True).returncode in (1, 2)
