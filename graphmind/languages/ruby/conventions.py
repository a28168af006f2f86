"""Lists the conventions of Ruby that the dead-code report, `impact` and other reports rely on.

`languages/conventions.py` explains each field.
"""

import re

from graphmind.languages.conventions import COMMON_IMPLICIT_NAMES, EQUALS_SIGN, Conventions, words

CONVENTIONS = Conventions(
    implicit_names=re.compile(
        rf"{COMMON_IMPLICIT_NAMES}|initialize\w*|method_missing|respond_to_missing\?|included|extended|inherited"
        r"|prepended|to_\w+|inspect|each|call|hash|eql\?|coerce|const_missing|marshal_\w+"
    ),
    passive_bases=re.compile(r"Object"),
    reflective_functions=words("send public_send __send__"),
    reflective_syntax=("send ", "const_get", "method(", "constantize"),
    has_test_blocks=True,
    value_marker=rf"{EQUALS_SIGN}|(?<=\w):(?= )",
    has_bare_parameters=True,
)
