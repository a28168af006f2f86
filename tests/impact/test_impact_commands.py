"""The commands that `impact` writes. `test_impact_runners.py` runs them."""

import subprocess

import pytest

from graphmind import Workspace
from graphmind.impact import commands
from tests.impact.test_diffs import commit, edit, run
from tests.impact.test_impact import printed
from tests.projects import write_project

PROJECTS = """
=== mvn/pom.xml
<project><modules><module>core</module></modules></project>
=== mvn/core/pom.xml
<project/>
=== mvn/core/src/main/java/p/Sum.java
package p;
class Sum { void add() {} void each() {} }
=== mvn/core/src/test/java/p/SumTest.java
package p;
class SumTest {
  @Test void adds() { new Sum().add(); }
  @ParameterizedTest void many(int n) { new Sum().each(); }
}
=== grd/settings.gradle
include 'libs:core'
=== grd/gradlew
=== grd/libs/core/src/main/java/q/Rest.java
package q;
class Rest { void take() {} }
=== grd/libs/core/src/test/java/q/RestTest.java
package q;
class RestTest { @Test void takes() { new Rest().take(); } }
=== cs/Lib/A.cs
namespace N;
class A { public void Add() {} }
=== cs/Lib.Tests/Lib.Tests.csproj
=== cs/Lib.Tests/SumTests.cs
namespace N;
class SumTests {
  [Fact] public void Adds() { new A().Add(); }
}
=== rb/Gemfile
=== rb/lib/a.rb
class A
  def add; end
end
=== rb/spec/a_spec.rb
RSpec.describe "A" do
  it "adds" do
    A.new.add
  end
  it("idles") { 1 }
end
=== rails/Gemfile
=== rails/bin/rails
=== rails/app/models/pen.rb
class Pen
  def ink; end
end
=== rails/test/pen_test.rb
class PenTest < ActiveSupport::TestCase
  def test_ink
    Pen.new.ink
  end
end
=== php/composer.json
{"require-dev": {"pestphp/pest": "^3.1"}}
=== php/vendor/bin/pest
=== php/A.php
<?php class A { function add() {} }
=== php/tests/ATest.php
<?php
it('adds', function () { (new A())->add(); });
=== c/CMakeLists.txt
=== c/out/CMakeCache.txt
=== c/a.h
inline int add() { return 1; }
=== c/a_test.cpp
#include "a.h"
TEST(Sums, Adds) { add(); }
=== web/package.json
{"scripts": {"test": "tsc && cross-env TZ=UTC jest -c unit.json --passWithNoTests"},
 "devDependencies": {"@playwright/test": "1"}}
=== web/user.ts
export function login() {}
export function shout() {}
=== web/user.test.ts
import { shout } from "./user"
it("shouts", () => { shout() })
=== web/e2e/[id].spec.ts
import { test } from "./fixtures"
import { login } from "../user"
test("signs in", async ({ page }) => { login() })
=== go/go.mod
module sums
=== go/a.go
package sums
func Plus() {}
=== go/a_test.go
package sums
func TestPlus(t *testing.T) { Plus() }
=== go/a_plan9_test.go
package sums
func TestElsewhere(t *testing.T) { Plus() }
"""


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    write_project(root := tmp_path_factory.mktemp("projects"), PROJECTS)
    with Workspace(root, watch=True) as workspace:
        yield workspace


MODULES = "-pl core -am -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("Sum.add", f"(cd ./mvn && mvn test -Dtest=SumTest#adds {MODULES})"),
        ("Sum.each", f"(cd ./mvn && mvn test '-Dtest=SumTest*' {MODULES})"),
        ("take", "(cd ./grd && ./gradlew :libs:core:test --tests q.RestTest.takes)"),
        (
            "N.A.Add",
            "dotnet test cs/Lib.Tests/Lib.Tests.csproj --filter 'FullyQualifiedName~N.SumTests.Adds' "
            "-- RunConfiguration.TreatNoTestsAsError=true",
        ),
        ("rb/lib/a.rb::add", "(cd ./rb && bundle exec rspec spec/a_spec.rb:2)"),
        ("ink", "(cd ./rails && bin/rails test test/pen_test.rb)"),
        ("php/A.php::add", "(cd ./php && vendor/bin/pest tests/ATest.php)"),
        (
            "c/a.h::add",
            "(cd ./c && cmake --build out) </dev/null\n"
            "(cd ./c && ctest --test-dir out --output-on-failure --no-tests=error)",
        ),
        (
            "shout",
            "(cd ./web && env TZ=UTC npx --no-install jest -c unit.json -t '(shouts)$' --runTestsByPath user.test.ts)",
        ),
        ("login", r"(cd ./web && npx --no-install playwright test -g '(signs in)' 'e2e/\[id\]\.spec\.ts')"),
        (
            "Plus",
            "(cd ./go && go test -count=1 -run '^(TestPlus)$' .)  # go/a_plan9_test.go cannot run on this machine",
        ),
    ],
)
def test_each_runner_gets_its_own_command(projects, target, expected):
    assert "\n".join(projects.call("code.impact", targets=target, only="commands")["commands"]) == expected


SHOP = """
=== README.md
One.
=== HELP.md
One.
=== rates.json
20
=== deploy.sh
echo one
=== cart.py
def total(): return 1
def pay(): return total()
def unused(): return open("HELP.md")
=== lonely.py
def alone(): return 1
=== test_cart.py
from cart import pay
def test_pay(): pay()
def test_idle(): pass
=== commands/test.py
class Command(BaseCommand): pass
=== examples/demo/pyproject.toml
=== examples/demo/test_demo.py
def test_demo(): pass
=== web/package.json
{"devDependencies": {"jest": "29"}}
=== web/a.test.js
it("idles", () => {})
"""
PYTEST, JEST = "python3 -m pytest --ignore=examples/demo", "(cd ./web && npx --no-install jest)"


def commands_for(root, **arguments):
    lines = printed(root, "code.impact", format="commands", **arguments).splitlines()
    return [line.partition("  # ")[0].removesuffix(" </dev/null") for line in lines]


def test_what_the_graph_cannot_follow_is_covered_by_a_wider_run(project):
    run(root := project(SHOP).path, "init", "-q")
    commit(root)
    for path, old, new, expected in [
        ("README.md", "One", "Two", ["# no test is affected"]),
        ("cart.py", "return 1", "return 2", ["python3 -m pytest test_cart.py::test_pay"]),
        ("cart.py", "open(", "str(", ["python3 -m pytest test_cart.py"]),
        ("lonely.py", "1", "2", [PYTEST]),
        ("web/package.json", "29", "30", [JEST]),
        ("HELP.md", "One", "Two", [PYTEST, JEST]),
        ("rates.json", "20", "21", [PYTEST, JEST]),
        ("deploy.sh", "one", "two", [PYTEST, JEST]),
    ]:
        edit(root / path, old, new)
        assert commands_for(root, depth=1) == expected, path
        run(root, "checkout", "-q", ".")
    assert commands_for(root, targets="alone", certain=True) == [PYTEST]
    (root / "lonely.py").unlink()
    assert commands_for(root) == [PYTEST]


def test_commands_grow_coarser_to_fit_and_are_never_cut(project, monkeypatch):
    tests = "from cart import total\n" + "".join(f"def test_number_{n}(): total()\n" for n in range(20))
    root = project("=== cart.py\ndef total(): pass\n" + "".join(f"=== test_{n}.py\n{tests}" for n in range(20))).path
    [by_test], [by_file], [whole] = (commands_for(root, targets="total", max_tokens=n) for n in (9000, 200, 20))
    assert (by_test.count("::"), by_file.count(".py"), whole) == (400, 20, "python3 -m pytest")
    monkeypatch.setattr(commands, "MAX_COMMAND_CHARS", 1000)
    assert commands_for(root, targets="total", all=True) == [by_file]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("=== a.py\ndef add(): pass", "no test was found to run"),
        (
            '=== a.js\nexport function add() {}\n=== a.test.js\nimport {add} from "./a"\nit("a", () => add())',
            "no test script",
        ),
    ],
)
def test_with_nothing_to_run_the_commands_fail_and_say_why(project, files, cause):
    text = printed(project(files).path, "code.impact", targets="add", format="commands")
    done = subprocess.run(["sh", "-e"], input=text, text=True, capture_output=True)
    assert done.returncode == 1 and cause in done.stderr


HIDDEN = """
=== cart.py
def total(): return 1
def fee(): return 2
def tip(): return 3
def vat(): return 4
class Item:
    def price(self): return 5
=== jobs.py
def nightly(): return load("app.cart.total")
=== report.py
from elsewhere.cart import fee
def report(): return fee()
=== page.html
{{ item.price }}
=== plugin.py
import pytest, cart
@pytest.fixture
def tipped(): return cart.tip()
=== test_cart.py
import cart
def test_all(): cart.total(), cart.fee(), cart.tip(), cart.Item().price()
def test_idle(): pass
=== test_jobs.py
from jobs import nightly
def test_nightly(): nightly()
=== test_report.py
from report import report
def test_report(): report()
=== test_pages.py
def test_page(client): client.get("/")
=== test_tips.py
def test_tip(tipped): pass
=== test_script.py
import cart
assert cart.vat() == 4
"""


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("total", "pytest test_cart.py::test_all test_jobs.py::test_nightly test_pages.py"),
        ("fee", "pytest test_cart.py::test_all test_pages.py test_report.py::test_report"),
        ("price", "pytest test_cart.py::test_all test_pages.py"),
        ("tip", "pytest test_cart.py::test_all test_pages.py test_tips.py"),
        ("vat", "test_script"),
        ("page.html", "pytest"),
    ],
)
def test_a_test_of_its_own_does_not_hide_the_other_ways_to_a_function(project, target, expected):
    assert commands_for(project(HIDDEN).path, targets=target) == [f"python3 -m {expected}"]


def test_code_that_is_commented_out_or_left_unparsable_is_tested(project):
    workspace = project("""
        === package.json
        {"devDependencies": {"jest": "29"}}
        === a.js
        export function add() {
          check()
          return 1
        }
        === a.test.js
        import { add } from "./a"
        it("adds", () => { add() })
    """)
    run(root := workspace.path, "init", "-q")
    commit(root)
    for new, is_tested in (
        ("/*\n  check()\n*/", True),
        ("/*\n  why\n*/\n  check()", True),
        ("// why\n  check()", False),
        ("check(((", True),
    ):
        edit(root / "a.js", "  check()", new)
        assert ("jest" in commands_for(root)[0]) == is_tested
        run(root, "checkout", "-q", ".")


def test_a_django_application_without_a_script(project):
    workspace = project("""
        === cart.py
        def total(): pass
        === tests/settings.py
        INSTALLED_APPS = []
        === tests/test_cart.py
        from django.test import TestCase
        from cart import total
        class Cart(TestCase):
            def test_total(self): total()
    """)
    label = "tests.test_cart.Cart.test_total"
    assert printed(workspace.path, "code.impact", targets="total", format="tests") == f"{label}\n"
    assert commands_for(workspace.path, targets="total") == [
        f"python3 -m django test --noinput --settings=tests.settings {label}"
    ]
