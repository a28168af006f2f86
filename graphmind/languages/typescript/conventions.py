"""Lists the conventions of TypeScript and JavaScript that dead code, impact and the reports rely on."""

import re

from graphmind.languages.conventions import COMMON_IMPLICIT_NAMES, NEVER, Conventions, words

CONVENTIONS = Conventions(
    implicit_names=re.compile(rf"{COMMON_IMPLICIT_NAMES}|constructor|default|toString|toJSON|valueOf|then"),
    protocol_methods=words("next return render"),
    object_methods=True,
    passive_bases=re.compile(r"Object"),
    reflective_syntax=("this[", "any)[", "eval(", "Reflect.", "getOwnPropertyNames"),
    test_names=NEVER,
    has_test_blocks=True,
    erases_type_imports=True,
    idle_statement=re.compile(r"export (?:default |type )?(?:\{|\w+;?$)|(?:module\.)?exports\b[\w.]* = [^(]*$"),
)
