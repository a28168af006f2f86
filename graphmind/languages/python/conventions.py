"""Lists the conventions of Python that the dead-code report, `impact` and other reports rely on.

`languages/conventions.py` explains each field.
"""

import re

from graphmind.languages.conventions import ALWAYS, COMMON_HOOK_NAMES, COMMON_IMPLICIT_NAMES, Conventions, words

CONVENTIONS = Conventions(
    implicit_names=re.compile(rf"{COMMON_IMPLICIT_NAMES}|_[a-z]\w*_|_(?:asdict|replace|make)|pytest_\w+"),
    fields_are_class_attributes=True,
    harmless_decorators=words(
        "staticmethod classmethod property cached_property setter deleter cache lru_cache dataclass contextmanager "
        "asynccontextmanager overload final"
    ),
    passive_bases=re.compile(r"object|Generic|ABC|ABCMeta|Protocol"),
    non_calling_bases=re.compile(r"NamedTuple|TypedDict|\w*(?:Enum|Error|Exception|TestCase)"),
    metaclass_bases=words("type ABCMeta EnumMeta EnumType"),
    metaclass_methods=words("__new__ __init__ __prepare__"),
    subclass_hooks=words("__init_subclass__"),
    reflective_functions=words("getattr methodcaller attrgetter __getattribute__ usefixtures getfixturevalue"),
    reflective_syntax=(
        *("globals(", "locals(", "vars(", " dir(", "(dir(", "eval(", "exec("),
        *("getmembers", "__dict__[", "__dict__."),
    ),
    literal_reflection=re.compile(
        r"""getattr\([^,()]+,\s*(['"])\w+\1\s*[,)]|__dict__(?:\[['"]\w+['"]\]|\.(?:update|copy|pop)\()"""
    ),
    test_names=re.compile(r"test.*"),
    hook_names=re.compile(rf"{COMMON_HOOK_NAMES}|pytest_\w+|load_tests"),
    collected_paths=re.compile(r"(?:.*/)?(?:test[^/]*|[^/]*_tests?)\.py"),
    shared_test_file="conftest.py",
    statement_without_effect=re.compile(r"if __name__ ?==|\w+ = [\w.]*(?:TypeVar|NewType)\("),
    only_calls_create_objects=True,
    before_type_name=re.compile(r"\b(?:isinstance|issubclass|except)\b|^\s*self\.\w+: [^=]*$"),
    package_file="__init__.py",
    package_stems=words("__init__"),
    import_with_effect=ALWAYS,
    definitions_run_on_import=True,
    decorators_may_register=True,
)
