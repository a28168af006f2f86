"""Lists the conventions of PHP, such as which methods are called implicitly.

Dead-code detection, impact analysis and the reports rely on these conventions.
"""

import re

from graphmind.languages.conventions import COMMON_IMPLICIT_NAMES, Conventions, words

CONVENTIONS = Conventions(
    implicit_names=re.compile(rf"{COMMON_IMPLICIT_NAMES}|__\w+"),
    protocol_methods=words(
        "offsetGet offsetSet offsetExists offsetUnset getIterator count jsonSerialize current next key valid rewind"
    ),
    reflective_functions=words("call_user_func call_user_func_array method_exists"),
    reflective_syntax=("->$", "->{", "::$", "::{", "Reflection", "get_class_methods", "$this,"),
    case_insensitive_names=True,
    test_kinds=words("method"),
    test_decorators=re.compile(r"[tT]est"),
    hook_decorators=re.compile(r"(?:[bB]efore|[aA]fter)(?:Class)?"),
    only_calls_create_objects=True,
)
