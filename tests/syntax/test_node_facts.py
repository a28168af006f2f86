"""Checks the flags, parameters, decorators and import timing that each walker stores."""

import re

import pytest

from graphmind.languages.extract import extract
from graphmind.store.node_facts import FLAG_NAMES, DeclaredParameter, NodeFlag, ParameterKind, parse_parameters
from graphmind.syntax.grammars import language_of

# Each expectation reads "flags | parameters | decorators | first line of the preamble".
CASES = {
    "test_a.py": (
        """import pytest
__all__ = ["_listed"]
def _listed(a, /, b=1, *rest, c, d=2, **more):
    def test_inner(): ...
@pytest.fixture(autouse=True)
def test_data(*, key): ...
class TestIt:
    @a.b(1)
    @override
    def test_one(self): ...
    @staticmethod
    def _helper(größe): ...
    def setUp(self): ...
    def __len__(self): ...
""",
        {
            "_listed": "exported | a b? *rest :c :d? **more |  | 3",
            "_listed.test_inner": "private |  |  | 4",
            "test_data": "test_hook fixture | :key | pytest.fixture | 5",
            "TestIt.test_one": "test override | @self | a.b override | 8",
            "TestIt._helper": "private static | größe | staticmethod | 11",
            "TestIt.setUp": "test_hook | @self |  | 13",
            "TestIt.__len__": "implicit | @self |  | 14",
        },
    ),
    "a.ts": (
        """/** Doc. */
@ui.Component({})
export abstract class A {
  // Why.
  @Input() private override f(this: A, a, b?, c = 1, {d}, ...rest) {}
  #g() {}
  set size(value) {}
}
function local() {}
function listed() {}
export { listed };
export const arrow = (a) => a;
const hidden = () => 1;
use(function passed() {});
""",
        {
            "A": "exported abstract |  | ui.Component | 1",
            "A.f": "private override | @this a b? c? _ *rest | Input | 4",
            "A.#g": "private |  |  | 6",
            "A.size": "setter | value |  | 7",
            "local": "private |  |  | 9",
            "listed": "exported |  |  | 10",
            "arrow": "exported | a |  | 12",
            "hidden": "private |  |  | 13",
            "passed": "used_as_value |  |  | 14",
        },
    ),
    "script.js": ("function global() {}", {"global": " |  |  | 1"}),
    "ATest.java": (
        """abstract class ATest {
  /** Doc. */
  @org.junit.Test(timeout = 1) @Deprecated
  public void adds(int a, String... rest) {}
  @BeforeEach private static void start() {}
  @Override public String toString() {}
}""",
        {
            "ATest": "abstract |  |  | 1",
            "ATest.adds": "exported test | a *rest | org.junit.Test Deprecated | 2",
            "ATest.start": "private test_hook static |  | BeforeEach | 5",
            "ATest.toString": "exported override implicit |  | Override | 6",
        },
    ),
    "ATests.cs": (
        """partial class A {
  /// <summary>Doc.</summary>
  [Fact, Xunit.Trait("a", "b")]
  public void Adds(int a = 1, params int[] rest) {}
  void TestHelper() {}
  void IRun.Run() {}
  public static void Extend(this A self, int b) {}
}""",
        {
            "A": "partial |  |  | 1",
            "A.Adds": "exported test | a? *rest | Fact Xunit.Trait | 2",
            "A.TestHelper": "private |  |  | 5",
            "A.Run": "override |  |  | 6",
            "A.Extend": "exported static | @self b |  | 7",
        },
    ),
    "a_test.go": (
        """package a
// Doc.
//go:noinline
func (t *T) run(a, b int, rest ...string) {}
func TestAdds(t *testing.T) {}
func TestMain(m *testing.M) {}
""",
        {
            "T.run": "private | @t a b *rest | go:noinline | 2",
            "TestAdds": "exported test | t |  | 5",
            "TestMain": "exported test_hook | m |  | 6",
        },
    ),
    "lib.rs": (
        """/// Doc.
#[derive(Debug)]
pub struct S { size: u8 }
impl Display for S {
    #[inline]
    fn fmt(&self, (a, b): Pair, f: F) {}
}
#[tokio::test]
pub(crate) fn adds() {}
""",
        {
            "S": "exported |  | derive | 1",
            "S.size": "private |  |  | 3",
            "S.fmt": "override | @self _ f | inline | 5",
            "adds": "private test |  | tokio::test | 8",
        },
    ),
    "a_test.cc": (
        """// Doc.
[[nodiscard]] static int f(int a, char, int b = 1, ...) {}
struct A : B { void g() override {} };
TEST_F(Door, Opens) {}
#define LOG(format, ...) 1
__attribute__((constructor))
void boot(void) {}
""",
        {
            "f": "private | a _ b? *_ | nodiscard | 1",
            "A.g": "override |  |  | 3",
            "Door.Opens": "test |  | TEST_F | 4",
            "LOG": " | format *_ |  | 5",
            "boot": " |  | __attribute__ | 6",
        },
    ),
    "ATest.php": (
        """<?php
abstract class A {
  /** @test */
  #[Attributes\\Group('a'), Small]
  public function adds($a, $b = 1, ...$rest) {}
  private static function testHelper() {}
}""",
        {
            "A": "abstract |  |  | 2",
            "A.adds": "exported test | a b? *rest | @test Attributes\\Group Small | 3",
            "A.testHelper": "private static |  |  | 6",
        },
    ),
    "a.rb": (
        "class A\n  # Doc.\n  def initialize(a, b = 1, *rest, c:, d: 2, **more, &block) end\nend",
        {"A.initialize": "implicit | a b? *rest :c :d? **more |  | 2"},
    ),
    "ATest.kt": (
        "class A {\n  // Doc.\n  @Test\n  fun adds() {}\n  private fun testHelper() {}\n}",
        {"A.adds": "test |  | Test | 2", "A.testHelper": "private |  |  | 5"},
    ),
}


def summary(outline):
    flags = " ".join(name for bit, name in FLAG_NAMES.items() if outline.flags & bit)
    return f"{flags} | {outline.parameters} | {outline.decorators} | {outline.preamble_line}"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("path", CASES)
def test_a_definition_stores_what_its_readers_need(path, newline):
    text, expected = CASES[path]
    role = "test" if "test" in path.lower() else "source"
    outlines = extract(path, text.replace("\n", newline), language_of(path), role).outlines
    assert {outline.label: summary(outline) for outline in outlines[1:] if outline.label in expected} == expected


@pytest.mark.parametrize(
    ("path", "text", "timings"),
    [
        ("a.py", "import a\ndef f():\n    import b\nclass C:\n    import c", "load deferred load"),
        ("a.py", "if typing.TYPE_CHECKING and x:\n    import a\nelse:\n    import b", "types load"),
        ("a.py", "if not TYPE_CHECKING:\n    import a\nelse:\n    import b", "load types"),
        ("a.py", "if TYPE_CHECKING or x:\n    import a\nif __name__ == '__main__':\n    import b", "load deferred"),
        ("a.ts", "import type A from 'a';\nimport {type B,\nC,\nD} from 'b';\nlet d: D = C;", "types types load types"),
        (
            "a.ts",
            "import 'a';\nexport type {B} from 'b';\nexport {C} from 'c';\nimport('d')",
            "load types load deferred",
        ),
        ("a.ts", "import {A} from 'a';\n@Injectable() class B { constructor(a: A) {} }", "load"),
        ("a.js", "import {A} from 'a';\nrun(() => {\n  require('b') })", "load deferred"),
        ("a.rb", "require 'a'\nautoload :B, 'b'\ndef f\n  require 'c'\nend", "load deferred deferred"),
        ("a.php", "<?php use A\\B;\nrequire 'c.php';", "names load"),
        ("a.lua", "require('a')\nfunction f()\n  require('b')\nend", "load deferred"),
        ("A.java", "import a.B;", "names"),
    ],
)
def test_an_import_stores_when_it_takes_effect(path, text, timings):
    imports = extract(path, text, language_of(path)).uses.imports
    assert " ".join(row.timing for row in sorted(imports, key=lambda row: row.line)) == timings


def test_stored_parameters_are_read_back():
    assert parse_parameters("@self a? **more") == [
        DeclaredParameter("self", ParameterKind.RECEIVER, optional=False),
        DeclaredParameter("a", ParameterKind.POSITIONAL, optional=True),
        DeclaredParameter("more", ParameterKind.KEYWORD_REST, optional=False),
    ]


def test_the_symbols_view_shows_them_as_lists(project):
    workspace = project("=== a.py\n# @generated\n@a.b\ndef _f(x, *y): ...")
    rows = workspace.call("sql", query="SELECT flags, parameters, decorators FROM symbols WHERE name = '_f'")["rows"]
    assert rows == [{"flags": ["private", "generated"], "parameters": ["x", "*y"], "decorators": ["a.b"]}]


def test_ruby_methods_are_private_in_every_form_of_private():
    text = """class A
  def open_first; end
  def hidden_symbol; end
  def hidden_string; end
  def hidden_listed; end
  def hidden_splat; end
  private :hidden_symbol, "hidden_string"
  private [:hidden_listed]
  private(*%i[hidden_splat])
  private def hidden_inline; end
  private memoize def hidden_wrapped; end
  private attr_reader :hidden_reader
  def open_after_inline; end
  def self.hidden_class_named; end
  private_class_method :hidden_class_named
  private_class_method def self.hidden_class_inline; end
  class << self
    def open_singleton; end
    private
    def hidden_singleton; end
  end
  def open_after_singleton; end

  private

  def hidden_plain
    def open_nested; end
  end
  attr_accessor :hidden_attribute
  define_method(:hidden_defined) {}
  def self.open_class_method; end
  alias open_alias open_first
  delegate :open_delegated, to: :open_first
  public def open_inline; end
  def open_again; end
  public :open_again
  class B
    def open_inner; end
  end
  def hidden_after_inner; end

  protected

  def open_protected; end
end
class A
  def open_reopened; end
end
module M
  private
  def open_function; end
  module_function :open_function
  module_function
  def open_shared; end
  private :open_shared
end
"""
    outlines = extract("a.rb", text, language_of("a.rb"), "source").outlines
    methods = {outline.name: outline.flags & NodeFlag.PRIVATE for outline in outlines if outline.kind == "method"}
    assert {name for name, is_private in methods.items() if is_private} == {
        *re.findall(r"hidden_\w+", text),
        "hidden_attribute=",
    }
    assert {name for name, is_private in methods.items() if not is_private} == set(re.findall(r"open_\w+", text))
