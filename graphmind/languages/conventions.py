"""Declares a language's conventions: which names are called implicitly, what a test looks like, and so on.

Each resolved language has one `CONVENTIONS` value in its `conventions.py`, which `registry.conventions_of` finds.
The defaults here serve the languages that are only outlined, and have no resolver of their own. Every pattern must
match a whole name, unless its comment says otherwise.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Final

NEVER: Final = re.compile(r"(?!)")
ALWAYS: Final = re.compile(r"")

# These are `main`, special methods such as `__add__`, the blank name `_`, and operators.
COMMON_IMPLICIT_NAMES: Final = r"main|__\w+__|_|[^\w#$].*|operator\W.*"
COMMON_HOOK_NAMES: Final = r"(?i:(?:async|do)?_?(?:set_?up|tear_?down)\w*)"
# These match a plain `=`, a number, and a string in double quotes or backticks that may be cut short.
EQUALS_SIGN: Final = r"(?<![=!<])=(?![=>])"
NUMBER_OR_STRING: Final = r"""(?<![\w$])\d[\w.]*|"(?:\\.?|[^"\\])*"?|`[^`]*`?"""

_NAME_SEPARATOR = re.compile(r"[.:\\@]")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def last_name(qualified_name: str) -> str:
    """Returns the last part of a name in any language's spelling, such as `Test` for `org.junit.Test`."""
    return _NAME_SEPARATOR.split(qualified_name)[-1]


@dataclass(frozen=True, kw_only=True)
class Conventions:
    # Calls that no name spells out.

    # The language or a tool always calls a definition with such a name.
    implicit_names: re.Pattern[str] = re.compile(COMMON_IMPLICIT_NAMES)
    # The standard library calls a method with such a name, if its type implements the matching protocol.
    protocol_methods: frozenset[str] = frozenset()
    # A type implements an interface without naming it, so any exported method may be called through one.
    implicit_interfaces: bool = False
    # Generic code looks for a type that is nested in a class by its name, as it does for `value_type`.
    nested_types_are_implicit: bool = False
    # A method may belong to a plain object, which can be passed anywhere.
    object_methods: bool = False
    # A class attribute is read only where it is named, and is not part of making an object.
    fields_are_class_attributes: bool = False
    # These decorators do not hand the definition to any other code.
    harmless_decorators: frozenset[str] = frozenset()
    # These base classes never call a subclass's methods themselves, and nothing searches for their subclasses.
    passive_bases: re.Pattern[str] = NEVER
    # Code may search for the subclasses of these bases, but they call only special methods and tests.
    inert_bases: re.Pattern[str] = re.compile(r"\w*(?:Enum|Error|Exception|TestCase)")
    # A subclass of one of these is a metaclass, whose `metaclass_methods` run when one of its classes is defined.
    metaclass_bases: frozenset[str] = frozenset()
    metaclass_methods: frozenset[str] = frozenset()
    # These methods run when a subclass is defined.
    subclass_hooks: frozenset[str] = frozenset()

    # Reflection.

    # These functions take the name of a definition as a string.
    reflective_functions: frozenset[str] = frozenset()
    # These other pieces of text show that a file reaches definitions by computed names.
    reflective_syntax: tuple[str, ...] = ()
    # This matches at the start of such a call or text if the name in it is a literal, so that nothing is computed.
    literal_reflection: re.Pattern[str] = NEVER
    # A macro from any included file can build names by joining tokens with `##`.
    pastes_tokens: bool = False
    case_insensitive_names: bool = False

    # Tests.

    # A function with such a name is a test, if it is of one of `test_kinds` and its path matches `test_paths`.
    test_names: re.Pattern[str] = re.compile(r"[tT]est.*")
    test_kinds: frozenset[str] = frozenset({"function", "method"})
    test_paths: re.Pattern[str] = re.compile(r".*", re.DOTALL)
    tests_may_be_private: bool = False
    # A function with such a decorator is a test, whatever its name.
    test_decorators: re.Pattern[str] = NEVER
    # If set, tests may lie in source files. It matches the start of the label (the name as qualified within the file)
    # of the code that supports those tests.
    inline_test_labels: re.Pattern[str] | None = None
    # A runner calls a function with such a name or decorator around each test.
    hook_names: re.Pattern[str] = re.compile(COMMON_HOOK_NAMES)
    hook_decorators: re.Pattern[str] = re.compile(r"\w*(?:Before|After|SetUp|TearDown|Initialize|Cleanup)\w*|\w*Rule")
    # If set, a runner collects tests only from matching paths, and from classes that look like test cases.
    collected_paths: re.Pattern[str] | None = None
    # A runner loads a file with this name for all the tests in its folder and below.
    shared_test_file: str = ""
    # A runner builds all the test files of a folder as one program.
    tests_share_folder: bool = False
    # Tests may be callbacks, as in `it("adds", ...)`.
    has_test_blocks: bool = False

    # Types.

    # Only a call creates an object. Naming a class in an annotation or a type check does not.
    objects_need_a_call: bool = False
    # If this is found on a line before a class's name, the class is used only as a type there.
    before_type_name: re.Pattern[str] = re.compile(r"\b(?:instanceof|catch)\b")
    # This is searched for in a function's lines, to find the one on which its body starts.
    body_start: re.Pattern[str] = re.compile(r"[:{]\s*(?:#.*)?$", re.MULTILINE)

    # Imports.

    # An import names a folder, and loads every file in it.
    imports_whole_folder: bool = False
    # A file with this name is loaded before any module in its folder.
    package_file: str = ""
    # A file with such a name, without its extension, is imported by the name of its folder.
    package_stems: frozenset[str] = frozenset()
    # These words may be in the path of an import although they name no folder or file.
    import_path_words: frozenset[str] = frozenset()
    # This matches an import, or one line of a long one. Text is used because removed lines are not in the index.
    import_line: re.Pattern[str] = re.compile(
        r"""(?:import|from|(?:pub )?use|using|\} from)\b.*|[\w."'/-]+(?: as \w+| "[^"]+")?,?|[)}];?"""
    )
    # Removing what this matches from such a line leaves the names that the line binds.
    import_syntax: re.Pattern[str] = re.compile(
        r"\bfrom\s+\S+|[\w.]+ as |[\w.-]+(?:/|::)|\b(?:import|static|type|pub|use|using)\b"
    )
    # If this is found in such a line, the import may have an effect even if the file uses none of its names.
    import_with_effect: re.Pattern[str] = NEVER

    # Loading.

    # Class bodies, decorators and other top-level code run when their module is imported.
    definitions_run_on_import: bool = False
    # A decorator is code that may hand a top-level definition to a registry when its module is imported.
    decorators_may_register: bool = False
    # The language calls a function with such a name when its module is loaded.
    load_hooks: frozenset[str] = frozenset()
    # An import of an interface or a type alias is erased, even if it is not marked.
    erases_type_imports: bool = False
    # This matches the start of a top-level statement that runs nothing when its module is imported.
    idle_statement: re.Pattern[str] = NEVER

    # Signatures.

    literal: re.Pattern[str] = re.compile(rf"{NUMBER_OR_STRING}|'(?:\\.?|[^'\\])*'?", re.DOTALL)
    # This regular expression matches the sign before a default or initial value, such as `=`.
    value_marker: str = EQUALS_SIGN
    # A parameter can have a default value.
    has_default_values: bool = True
    # A parameter list may be written without brackets.
    has_bare_parameters: bool = False
    # This matches the part of a macro's signature that comes before its body.
    macro_head: re.Pattern[str] = NEVER
