"""Checks the rules of the package's layout that import-linter cannot express."""

import ast
import re
from pathlib import Path

import grimp
import networkx as nx
import pytest

import graphmind
from graphmind.syntax.grammars import languages

PACKAGE = Path(graphmind.__file__).parent
RESOLVED = [language for language in languages().values() if language.level == "resolved"]
NAMES = "|".join(sorted({name for language in RESOLVED for name in (language.name, language.family)}))
EXTENSIONS = "|".join(sorted({re.escape(extension[1:]) for language in RESOLVED for extension in language.extensions}))

# A name counts if it is the whole string, or is quoted inside it, as in SQL.
LANGUAGE_NAME = re.compile(rf"\A(?:{NAMES})\Z|'(?:{NAMES})'")
# An extension counts after a dot, and among the alternatives of a regular expression such as `\.(?:a|b)`.
EXTENSION = re.compile(rf"\.(?:\((?:\?:)?(?:[^()|]+\|)*)?(?:{EXTENSIONS})(?![\w-])")

# Maps each module that may name a language to the reason.
EXCEPTIONS = {
    "search/filters.py": "ripgrep's type names and extensions differ from those in grammars/",
    "frontends/mpg/text_formats.py": "mpg's output fixes the names of its code fences",
    "frontends/mpg/entry.py": "it names a script that graphmind writes",
    "base/installation.py": "it names graphmind's own modules",
    "index/version.py": "it names graphmind's own modules",
    "search/semantic/word_index.py": "it names graphmind's own modules",
    "hosts/catalog.py": "it names the extension that graphmind installs in pi",
    "reports/view/assemble.py": "it names the scripts of graphmind's own page",
}


def language_strings(source):
    """Returns the strings in some Python source that hold a resolved language's name or extension."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    strings = (node.value for node in constants if isinstance(node.value, str))
    # A sentence for the user may give a file's name as an example.
    return [text for text in strings if LANGUAGE_NAME.search(text) or (EXTENSION.search(text) and " " not in text)]


@pytest.mark.parametrize(
    ("source", "names_language"),
    [
        ('file.family == "go"', True),
        ("query(\"WHERE family = 'rust'\")", True),
        ('path.endswith("_test.go")', True),
        (r're.compile(r"\.(?:json|rb)$")', True),
        ('f(f"{stem}.py")', True),
        ('"""Reads setup.py."""', False),
        ('about("A place, such as app.py:10.")', False),
        ('path.endswith(".json")', False),
    ],
)
def test_the_check_recognises_a_language_in_a_string(source, names_language):
    assert bool(language_strings(source)) == names_language


def test_no_module_outside_languages_names_a_language():
    paths = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    strings = {
        name: language_strings(path.read_text("utf-8"))
        for name, path in paths.items()
        if not name.startswith("languages/")
    }
    assert {name: texts for name, texts in strings.items() if texts and name not in EXCEPTIONS} == {}
    assert [name for name in EXCEPTIONS if not strings.get(name)] == [], "these exceptions are no longer needed"


def test_no_modules_import_each_other_in_a_circle():
    """An import inside a function counts too. One that only a type checker reads does not."""
    graph = grimp.build_graph("graphmind", exclude_type_checking_imports=True, cache_dir=None)
    imports = nx.DiGraph({module: graph.find_modules_directly_imported_by(module) for module in graph.modules})
    assert [sorted(modules) for modules in nx.strongly_connected_components(imports) if len(modules) > 1] == []
