"""The outline level. `outlines/` holds, for each language, a sample file and below it all that is read from it."""

import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from graphmind import Workspace
from graphmind.languages.extract import extract
from graphmind.languages.outline.syntax import query as queries
from graphmind.syntax import grammars as catalog
from graphmind.syntax.grammars import LanguageError, language_of, languages
from tests.projects import check, query, write_project

SAMPLES = Path(__file__).with_name("outlines")
OUTLINED = [name for name, language in languages().items() if language.level == "outline"]


def sample(language):
    """Its file name, its text and what is expected of it."""
    content = (SAMPLES / f"{language}.txt").read_text("utf-8")
    return re.fullmatch(r"=== (\S+)\n(.*)=== outline\n(.*)", content, re.DOTALL).groups()


def describe(path, text):
    _, uses, outlines, problem = extract(path, text, language_of(path))
    lines = [f"problem: {problem}"] if problem else []
    for outline in outlines:
        lines.append(
            " | ".join(
                filter(
                    None, (f"{outline.line_start}-{outline.line_end} {outline.kind} {outline.label}", outline.signature)
                )
            )
        )
        lines += [f"    {line}" for line in outline.doc.splitlines()]
    for imported in uses.imports:
        lines.append(
            " ".join(
                filter(None, ("import", imported.module, imported.name, imported.alias and f"as {imported.alias}"))
            )
        )
    for kind in ("extends", "implements", "calls", "references"):
        names = dict.fromkeys(use.name for use in uses.uses if use.kind == kind)
        lines += [f"{kind}: {' '.join(names)}"] if names else []
    for entry in (*outlines[1:], *uses.uses):
        assert text.split("\n")[entry.line - 1][entry.col :].startswith(entry.name), entry
    return "".join(f"{line}\n" for line in lines)


@pytest.mark.parametrize("language", OUTLINED)
def test_sample(language):
    path, text, expected = sample(language)
    assert language_of(path).name == language
    assert describe(path, text) == expected
    assert describe(path, text.removesuffix("\n")) == expected


def test_uses_are_possible_at_best():
    check("""
        === Kiln.kt
        class Kiln {
            fun fire() {}               <~ @kiln
            fun run(done: () -> Unit) {
                fire()                  <~ fire ~> kiln cannon free
                weigh()                 <~ weigh ~> weigh
                missing()               <~ missing -> unknown
            }
        }
        fun weigh() {}                  <~ @weigh
        === Cannon.java
        class Cannon { void fire() {} } <~ @cannon
        === free.scala
        def fire() = 1                  <~ @free
        === kiln.pl
        sub vent {}                     <~ @vent
        package Door;
        sub vent {}                     <~ @door
        $door->vent;                    <~ vent ~> door
        vent();                         <~ vent ~> vent door
        === kiln.lua
        function fire() end             <~ @lua
        function Gun:fire() end
        fire()                          <~ fire ~> lua
    """)


def test_a_local_hides_a_name_only_in_its_scope():
    project = """
        === kiln.lua
        function seal() end
        function first(seal)
          seal()
          return function() seal() end
        end
        function second()
          seal()
          each(function(seal) seal() end)
          seal()
          local seal = 1
          seal()
          door.seal()
        end
    """
    assert query(project, "SELECT line FROM calls WHERE name = 'seal' ORDER BY line") == [(7,), (9,), (12,)]


def test_letter_case_is_ignored_where_the_language_ignores_it():
    check("""
        === tools.cmake
        function(Fire_Kiln)     <~ @fire
        endfunction()
        === CMakeLists.txt
        FIRE_KILN()             <~ FIRE_KILN ~> fire
        Fire_Kiln()             <~ Fire_Kiln ~> fire
        === kiln.sh
        fire() { :; }
        FIRE                    <~ FIRE -> unknown
    """)


def test_bases_are_possible_edges():
    project = """
        === Oven.kt
        open class Oven
        fun Oven(size: Int) = Oven()
        === Kiln.kt
        class Kiln : Oven()
        class Door : library.Door()
        === Pot.swift
        class Oven {}
    """
    edges = """
        SELECT e.file, s.file, s.kind, resolution FROM edges e JOIN symbols s ON s.id = target_id
        WHERE e.kind = 'extends'
    """
    assert query(project, edges) == [("Kiln.kt", "Oven.kt", "class", "possible")]


def test_imports_find_their_files():
    project = """
        === api/kiln/kiln.proto
        import "clay/clay.proto";
        import "google/protobuf/any.proto";
        === api/clay/clay.proto
        === bin/fire.sh
        . ../lib/door.sh
        . ./door.sh
        === door.sh
        === lib/door.sh
        === Main.hs
        import Pottery.Clay
        import Twice
        === src/Clay.hs
        module Pottery.Clay where
        === a/Twice.hs
        module Twice where
        === b/Twice.hs
        module Twice where
    """
    assert dict(query(project, "SELECT module, target_file FROM imports")) == {
        "clay/clay.proto": "api/clay/clay.proto",
        "google/protobuf/any.proto": None,
        "../lib/door.sh": "lib/door.sh",
        "./door.sh": None,
        "Pottery.Clay": "src/Clay.hs",
        "Twice": None,
    }


def test_an_update_equals_a_rebuild(tmp_path):
    def rows(root):
        with Workspace(root) as workspace:
            views = ("calls", "edges", "imports", "(SELECT * EXCLUDE (rank) FROM symbols)")
            return [Counter(repr(row) for row in workspace.sql(f"FROM {view}", all=True)["rows"]) for view in views]

    root = tmp_path / "updated" / "project"
    write_project(root, """
        === use.cmake
        include(made.cmake)
        FIRE()
        === Kiln.swift
        class Kiln: Oven {}
        === Main.elm
        import Clay
    """)  # fmt: skip
    rounds = [
        {
            "made.cmake": "macro(fire)\nendmacro()",
            "Oven.swift": "class Oven {}",
            "Clay.elm": "module Clay exposing (..)",
        },
        {
            "made.cmake": "macro(FIRE)\nendmacro()",
            "Oven.swift": "func Oven() {}",
            "Clay.elm": "module Mud exposing (..)",
        },
        {"made.cmake": "macro(fire)\nendmacro()\nmacro(Fire)\nendmacro()", "Oven.swift": "protocol Oven {}"},
    ]
    before = rows(root)
    for number, files in enumerate(rounds):
        for path, text in files.items():
            (root / path).write_text(text)
        fresh = shutil.copytree(root, tmp_path / str(number) / "project", ignore=shutil.ignore_patterns(".graphmind"))
        after = rows(root)
        assert before != after == rows(fresh)
        before = after


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a/Dockerfile.dev", "", "dockerfile"),
        ("Dockerfile.md", "", "markdown"),
        ("KILN.SQL", "", "sql"),
        ("notes.txt", "", None),
        ("bin/fire", "#!/usr/bin/env -S A=1 bash -e\n", "bash"),
        ("bin/fire", "#! /usr/bin/lua5.4\n", "lua"),
        ("bin/fire.in", "#!/bin/sh\n", None),
        ("bin/fire", "#!/bin/shred\n", None),
    ],
)
def test_language_of_a_file(path, text, expected):
    assert getattr(language_of(path, text), "name", None) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("weigh.m", "function y = weigh(x)\n  y = scale(x);\nend\n"),
        ("kiln.fs", "void main() { glow(); }\n"),
        ("kiln.v", "Definition fire (x : nat) := seal x.\n"),
    ],
)
def test_another_language_with_the_same_extension_is_passed_over(path, text):
    assert describe(path, text) == f"1-{text.count(chr(10))} module {Path(path).stem}\n"


def test_deep_nesting_is_reported():
    assert "nested over" in describe("deep.lua", "x = " + "(" * 5000 + "f()" + ")" * 5000)
    assert "nested over" not in describe("wide.lua", "f()\n" * 5000)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "# kept\n" + "> " * 1100),
        ("a.md", "# kept\n\r" + "1. " * 1100),
        ("a.md", "# kept\n" + "".join(f"{'  ' * depth}- a\n" for depth in range(400))),
        ("a.kt", "fun kept() {}\nval x = " + '"${a}${' * 1100),
        ("a.pl", "sub kept {}\n$x = " + '"$a{b}{' * 400),
        ("a.md", "# kept\n> 12\U0010ffff"),
        ("a.sh", "kept() { :; }\necho {1..\U0010ffff}"),
    ],
    ids=["quotes", "carriage return", "lists", "kotlin", "perl", "list number", "range"],
)
def test_what_crashes_a_scanner_is_kept_from_it(path, text):
    program = (
        "import sys; from tests.languages.outline.test_outlines import extract, language_of; path = sys.argv[1]; "
        "print(extract(path, sys.stdin.buffer.read().decode(), language_of(path)).outlines[1].name)"
    )
    run = subprocess.run(
        [sys.executable, "-c", program, path], input=text.encode(), capture_output=True, cwd=SAMPLES.parents[3]
    )
    assert (run.returncode, run.stdout) == (0, b"kept\n")


@pytest.mark.parametrize("language", OUTLINED)
def test_mangled_files_keep_their_places_in_order(language):
    path, whole, _ = sample(language)
    chance = random.Random(language)
    for _ in range(30):
        text = whole[: chance.randrange(len(whole))]
        for _ in range(chance.randrange(4)):
            at = chance.randint(0, len(text))
            text = text[:at] + chance.choice(["", *"\"'`({[})]\n\r\\é😀"]) + text[at + chance.randrange(9) :]
        module, *outlines = extract(path, text, languages()[language]).outlines
        for outline in outlines:
            assert 1 <= outline.line_start <= outline.line <= outline.line_end <= module.line_end, text


@pytest.fixture
def add_language(tmp_path, monkeypatch):
    """Puts one folder in the place of `grammars/`, and gives a function that writes its two files."""

    def forget():
        for cached in (catalog.languages, catalog._languages_by_pattern, queries.compile_language):
            cached.cache_clear()

    def add(toml, scm, name="odin"):
        folder = tmp_path / "grammars" / name
        folder.mkdir(parents=True)
        (folder / "language.toml").write_bytes(toml.encode())
        if scm is not None:
            (folder / "outline.scm").write_bytes(scm.encode())
        forget()

    for module in (catalog, queries):
        monkeypatch.setattr(module, "GRAMMARS", tmp_path / "grammars")
    yield add
    forget()


GUIDE = (SAMPLES.parents[3] / "docs" / "languages" / "outlines.md").read_text("utf-8")
TOML, SCM = (re.search(f"```{kind}\n(.*?)```", GUIDE, re.DOTALL)[1] for kind in ("toml", "scheme"))


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_the_example_in_the_guide_adds_a_language(add_language, saved):
    add_language(saved(TOML), saved(SCM))
    check("""
        === kiln.odin
        package kiln
        seal :: proc() {}   <~ @seal
        fire :: proc() {
            seal()          <~ seal ~> seal
        }
    """)


@pytest.mark.parametrize(
    ("toml", "scm", "message"),
    [
        (TOML + "name =\n", SCM, "language.toml: .*line 5"),
        (TOML + "extension = []", SCM, "language.toml: .*unknown field `extension`"),
        (TOML.replace('".odin"', '"odin"'), SCM, "language.toml: an extension is"),
        (TOML.replace('name = "odin"', 'name = "thor"'), SCM, "language.toml: `name` must be"),
        (TOML.replace('grammar = "odin"', 'grammar = "thor"'), SCM, "language.toml: no grammar is named 'thor'"),
        (TOML + "blank = ['(']", SCM, "language.toml: missing \\)"),
        (TOML + "fallback = ['(?P<proc>a)']", SCM, "language.toml: each `fallback` needs"),
        (TOML, None, "outline.scm: No such file"),
        (TOML, "(procedur) @call", "outline.scm: Invalid node type.*procedur"),
        (TOML, "(comment) @comment\n(identifier) @cal", "outline.scm: line 2: unknown capture @cal"),
        (TOML, "(identifier) @definition.function", "outline.scm: line 1: @name and"),
        (TOML, "((identifier) @call (#set! parts))", "outline.scm: line 1: unknown setting `parts`"),
        (TOML, '((identifier) @call (#match? @call "("))', "outline.scm: "),
        (TOML, '((identifier) @call (#not-any-of? @call "a" "b"))', "outline.scm: .*use #not-match"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_broken_file_is_named(add_language, toml, scm, message):
    add_language(toml, scm)
    with pytest.raises(LanguageError, match=f"^grammars/odin/{message}"):
        extract("kiln.odin", "", language_of("kiln.odin"))


def test_two_languages_cannot_claim_one_extension(add_language):
    add_language(TOML, SCM)
    add_language(TOML.replace('name = "odin"', 'name = "thor"'), SCM, "thor")
    with pytest.raises(LanguageError, match=r"^grammars/thor/language.toml: .odin already belongs to odin"):
        language_of("kiln.odin")


def test_the_guide_lists_every_language():
    assert re.findall(r"^\| ([a-z-]+) \| `", GUIDE, re.MULTILINE) == sorted(OUTLINED)
