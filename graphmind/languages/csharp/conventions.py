"""Lists the conventions of C# that dead code, impact and the reports rely on."""

import re

from graphmind.languages.conventions import COMMON_HOOK_NAMES, COMMON_IMPLICIT_NAMES, Conventions, words

CONVENTIONS = Conventions(
    implicit_names=re.compile(
        rf"{COMMON_IMPLICIT_NAMES}|Main|Dispose(?:Async)?|Get(?:Async)?Enumerator|GetAwaiter|Deconstruct|this(?:\[\])?"
        r"|operator"
    ),
    protocol_methods=words("ToString Equals GetHashCode CompareTo MoveNext"),
    harmless_decorators=words("Obsolete"),
    passive_bases=re.compile(r"[oO]bject"),
    reflective_functions=words("GetMethod"),
    reflective_syntax=("BindingFlags", "GetMethods", "GetNestedType", "GetRuntimeMethod", "DeclaredMethods"),
    test_kinds=words("method"),
    test_decorators=re.compile(r"\w*Fact|\w*Theory|Test|TestCase\w*|\w*TestMethod"),
    hook_names=re.compile(rf"{COMMON_HOOK_NAMES}|Dispose|(?:Initialize|Dispose)Async"),
    only_calls_create_objects=True,
)
