"""Lists the conventions of Go that dead code, impact and the reports rely on."""

import re

from graphmind.languages.conventions import COMMON_HOOK_NAMES, COMMON_IMPLICIT_NAMES, Conventions, words

CONVENTIONS = Conventions(
    implicit_names=re.compile(rf"{COMMON_IMPLICIT_NAMES}|init"),
    protocol_methods=words(
        "String GoString Format Error Unwrap Is As Len Less Swap Push Pop Read Write Close ServeHTTP Scan Value Set "
        "MarshalJSON UnmarshalJSON MarshalText UnmarshalText"
    ),
    implicit_interfaces=True,
    harmless_decorators=words("noinline nosplit noescape generate"),
    # An embedded type cannot call the methods of the type that embeds it.
    passive_bases=re.compile(r".*"),
    reflective_functions=words("MethodByName"),
    test_names=re.compile(r"(?!TestMain$)(?:Test|Example|Fuzz)(?![a-z]).*"),
    test_paths=re.compile(r".*_test\.go"),
    hook_names=re.compile(rf"{COMMON_HOOK_NAMES}|TestMain"),
    tests_share_folder=True,
    imports_whole_folder=True,
    import_with_effect=re.compile('_ "'),
    load_hooks=words("init"),
)
