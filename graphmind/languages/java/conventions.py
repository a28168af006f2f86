"""Lists the conventions of Java and the other JVM languages, such as which methods are called implicitly.

Dead-code detection, impact analysis and the reports rely on these conventions.
"""

import re

from graphmind.languages.conventions import COMMON_IMPLICIT_NAMES, Conventions, words

CONVENTIONS = Conventions(
    implicit_names=re.compile(
        rf"{COMMON_IMPLICIT_NAMES}|(?:read|write)Object\w*|readResolve|writeReplace|finalize|toString|equals|hashCode"
        r"|clone"
    ),
    protocol_methods=words("compareTo compare iterator hasNext next close run call"),
    harmless_decorators=words("SuppressWarnings Deprecated Nullable NonNull Nonnull SafeVarargs"),
    passive_bases=re.compile(r"Object"),
    reflective_functions=words("getMethod getDeclaredMethod"),
    reflective_syntax=("getDeclared", "MethodHandles", "forName("),
    test_kinds=words("method"),
    test_decorators=re.compile(r"\w*Test|TestFactory|TestTemplate|Theory|Property"),
    only_calls_create_objects=True,
)
