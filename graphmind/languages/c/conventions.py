"""Lists the conventions of C, C++ and Objective-C that dead-code detection, `impact` and the reports rely on."""

import re

from graphmind.languages.conventions import COMMON_IMPLICIT_NAMES, Conventions, words

CONVENTIONS = Conventions(
    implicit_names=re.compile(rf"{COMMON_IMPLICIT_NAMES}|w?(?:Win|Dll)?[mM]ain|LLVMFuzzer\w+"),
    nested_types_are_implicit=True,
    harmless_decorators=words("nodiscard noreturn deprecated maybe_unused"),
    reflective_syntax=("##",),
    pastes_tokens=True,
    tests_may_be_private=True,
    # A macro that defines a function, such as `TEST`, is stored as that function's decorator.
    test_decorators=re.compile(r"(?:\w+_)?(?:TEST|SCENARIO)(?:_\w+)?"),
    macro_head=re.compile(r"#\s*define\s+\w+(?:\([^)]*\))?"),
)
