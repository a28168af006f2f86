"""Declares a language's conventions: which names are called implicitly, what a test looks like, and so on.

Each language with a resolver of its own has one `CONVENTIONS` value in its `conventions.py`, which
`registry.conventions_of` finds. All other languages use the defaults here. Every pattern must match a whole name,
unless its comment says otherwise.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Final

NEVER: Final = re.compile(r"(?!)")
ALWAYS: Final = re.compile(r"")

# These are `main`, special methods such as `__add__`, the blank name `_`, and operators.
COMMON_IMPLICIT_NAMES: Final = r"main|__\w+__|_|[^\w#$].*|operator\W.*"
# These are the usual names of set-up and tear-down functions for tests, such as `setUp` and `teardown_class`.
COMMON_HOOK_NAMES: Final = r"(?i:(?:async|do)?_?(?:set_?up|tear_?down)\w*)"
# This matches an `=` that is not part of `==`, `!=`, `<=` or `=>`.
EQUALS_SIGN: Final = r"(?<![=!<])=(?![=>])"
# This matches a number, or a string in double quotes or backticks. The closing quote may be missing.
NUMBER_OR_STRING: Final = r"""(?<![\w$])\d[\w.]*|"(?:\\.?|[^"\\])*"?|`[^`]*`?"""

_NAME_SEPARATOR = re.compile(r"[.:\\@]")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def last_name(qualified_name: str) -> str:
    """Returns the last part of a name in any language's spelling, such as `Test` for `org.junit.Test`."""
    return _NAME_SEPARATOR.split(qualified_name)[-1]


@dataclass(frozen=True, kw_only=True)
class Conventions:
    # Implicit calls, which do not appear in the source.

    # The language or a tool always calls a definition with such a name.
    implicit_names: re.Pattern[str] = re.compile(COMMON_IMPLICIT_NAMES)
    # The standard library calls a method with such a name, if its type implements the matching protocol.
    protocol_methods: frozenset[str] = frozenset()
    # A type implements an interface without naming it, so any exported method may be called through an interface.
    implicit_interfaces: bool = False
    # Templates may use a type alias in a class just because of its name, such as `value_type` in C++.
    nested_types_are_implicit: bool = False
    # A method may belong to an object literal, as in `{ run() {} }`, and any code that gets the object may call it.
    has_object_literal_methods: bool = False
    # A field belongs to the class, as in Python. Only code that names the field uses it, and creating an object does
    # not.
    fields_are_class_attributes: bool = False
    # These decorators do not register the definition or pass it to other code, so they do not count as a use.
    harmless_decorators: frozenset[str] = frozenset()
    # These base classes never call a subclass's methods themselves, and nothing searches for their subclasses.
    passive_bases: re.Pattern[str] = NEVER
    # These base classes call no methods of a subclass other than special methods and tests. Unlike with
    # `passive_bases`, code may search for their subclasses.
    non_calling_bases: re.Pattern[str] = re.compile(r"\w*(?:Enum|Error|Exception|TestCase)")
    # A class that extends one of these bases is a metaclass.
    metaclass_bases: frozenset[str] = frozenset()
    # These methods of a metaclass run when a class with that metaclass is defined.
    metaclass_methods: frozenset[str] = frozenset()
    # These methods run when a subclass is defined.
    subclass_hooks: frozenset[str] = frozenset()

    # Reflection.

    # These functions take the name of a definition as a string.
    reflective_functions: frozenset[str] = frozenset()
    # Any of these pieces of text, such as `BindingFlags` in C#, also shows that a file uses reflection.
    reflective_syntax: tuple[str, ...] = ()
    # This matches the start of a use of reflection that names its target with a literal, not a computed name.
    literal_reflection: re.Pattern[str] = NEVER
    # A macro from any included file can build names by joining tokens with `##`.
    pastes_tokens: bool = False
    case_insensitive_names: bool = False

    # Tests.

    # A function with such a name is a test, if its kind is in `test_kinds` and its path matches `test_paths`.
    test_names: re.Pattern[str] = re.compile(r"[tT]est.*")
    test_kinds: frozenset[str] = frozenset({"function", "method"})
    test_paths: re.Pattern[str] = re.compile(r".*", re.DOTALL)
    tests_may_be_private: bool = False
    # A function with such a decorator is a test, whatever its name.
    test_decorators: re.Pattern[str] = NEVER
    # If this is set, tests may be written in source files. The pattern finds the helpers of those tests by the start of
    # their label, which is a definition's name within its file, such as `Cart.total`.
    inline_test_labels: re.Pattern[str] | None = None
    # A runner calls a function with such a name or decorator around each test.
    hook_names: re.Pattern[str] = re.compile(COMMON_HOOK_NAMES)
    hook_decorators: re.Pattern[str] = re.compile(r"\w*(?:Before|After|SetUp|TearDown|Initialize|Cleanup)\w*|\w*Rule")
    # If this is set, a runner collects tests only from matching paths, and from classes that look like test cases.
    collected_paths: re.Pattern[str] | None = None
    # A runner loads a file with this name for all the tests in its folder and below.
    shared_test_file: str = ""
    # A runner builds all the test files of a folder as one program.
    tests_share_folder: bool = False
    # Tests may be callbacks, as in `it("adds", ...)`.
    has_test_blocks: bool = False

    # Types.

    # Only a call creates an object. Naming a class in an annotation or a type check does not.
    only_calls_create_objects: bool = False
    # If this is found before a class's name on the same line, the class is used only as a type there.
    before_type_name: re.Pattern[str] = re.compile(r"\b(?:instanceof|catch)\b")
    # This is found on the line where a function's signature ends and its body starts.
    body_start: re.Pattern[str] = re.compile(r"[:{]\s*(?:#.*)?$", re.MULTILINE)

    # Imports.

    # An import names a folder, and loads every file in it.
    imports_whole_folder: bool = False
    # A file with this name is loaded before any module in its folder.
    package_file: str = ""
    # A file with one of these stems, such as `index` for `index.js`, is imported by the name of its folder.
    package_stems: frozenset[str] = frozenset()
    # These words may be in the path of an import although they name no folder or file.
    import_path_words: frozenset[str] = frozenset()
    # This matches an import, or one line of a multi-line import. Imports in a diff are recognized by their text,
    # because removed lines are not in the index.
    import_line: re.Pattern[str] = re.compile(
        r"""(?:import|from|(?:pub )?use|using|\} from)\b.*|[\w."'/-]+(?: as \w+| "[^"]+")?,?|[)}];?"""
    )
    # This matches the keywords and paths in an import line. The rest of the line is the names that the import binds.
    import_syntax: re.Pattern[str] = re.compile(
        r"\bfrom\s+\S+|[\w.]+ as |[\w.-]+(?:/|::)|\b(?:import|static|type|pub|use|using)\b"
    )
    # If this is found in an import line, the import may have an effect even if its names are never used.
    import_with_effect: re.Pattern[str] = NEVER

    # Loading.

    # Class bodies, decorators and other top-level code run when their module is imported.
    definitions_run_on_import: bool = False
    # A decorator is code that may hand a top-level definition to a registry when its module is imported.
    decorators_may_register: bool = False
    # The language calls a function with such a name when its module is loaded.
    load_hooks: frozenset[str] = frozenset()
    # The compiler removes an import of an interface or a type alias, even if it is not written as `import type`.
    erases_type_imports: bool = False
    # This matches the start of a top-level statement that runs nothing when its module is imported.
    statement_without_effect: re.Pattern[str] = NEVER

    # Signatures.

    # This matches a number or a string in a signature.
    literal: re.Pattern[str] = re.compile(rf"{NUMBER_OR_STRING}|'(?:\\.?|[^'\\])*'?", re.DOTALL)
    # This regular expression matches the sign before a default or initial value, such as `=`.
    value_marker: str = EQUALS_SIGN
    # A parameter can have a default value.
    has_default_values: bool = True
    # A parameter list may be written without brackets.
    has_bare_parameters: bool = False
    # This matches the part of a macro's signature that comes before its body.
    macro_head: re.Pattern[str] = NEVER
