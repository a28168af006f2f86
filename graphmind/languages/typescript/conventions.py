"""Lists the conventions of TypeScript and JavaScript that the dead-code report and impact analysis rely on.

`languages/conventions.py` explains each field.
"""

import re

from graphmind.languages.conventions import ALWAYS, COMMON_IMPLICIT_NAMES, NEVER, Conventions, words

CONVENTIONS = Conventions(
    implicit_names=re.compile(rf"{COMMON_IMPLICIT_NAMES}|constructor|default|toString|toJSON|valueOf|then"),
    protocol_methods=words("next return render"),
    has_object_literal_methods=True,
    passive_bases=re.compile(r"Object"),
    reflective_syntax=("this[", "any)[", "eval(", "Reflect.", "getOwnPropertyNames"),
    test_names=NEVER,
    has_test_blocks=True,
    erases_type_imports=True,
    statement_without_effect=re.compile(
        r"export (?:default |type )?(?:\{|\w+;?$)|(?:module\.)?exports\b[\w.]* = [^(]*$"
    ),
    only_calls_create_objects=True,
    before_type_name=re.compile(r"\b(?:instanceof|catch)\b|^\s*(?:let|const) \w+: [^=]*$"),
    package_stems=words("index mod"),
    # An import may name `./cart.js` although the source file is `cart.ts`.
    import_path_words=words("js"),
    import_with_effect=ALWAYS,
    decorators_may_register=True,
)
