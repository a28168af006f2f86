"""Lists the Rust conventions that dead-code detection, impact analysis and the reports rely on."""

import re

from graphmind.languages.conventions import ALWAYS, NEVER, NUMBER_OR_STRING, Conventions, words

CONVENTIONS = Conventions(
    protocol_methods=words(
        "fmt drop clone default eq cmp partial_cmp hash next into_iter from try_from from_str from_iter extend deref "
        "deref_mut as_ref borrow index index_mut poll add sub mul div rem neg not bitand bitor bitxor shl shr "
        "add_assign sub_assign mul_assign read write flush serialize deserialize"
    ),
    harmless_decorators=words("inline cold must_use derive cfg allow doc repr non_exhaustive"),
    # Code that uses a trait can call only the methods in that trait's `impl` block, and these methods are already
    # flagged as overrides. So implementing a trait never makes a type's other methods count as used.
    passive_bases=re.compile(r".*"),
    reflective_syntax=("paste!", "concat_idents!", "format_ident!"),
    test_names=NEVER,
    test_decorators=re.compile(r"\w*test|test_case|quickcheck"),
    inline_test_labels=re.compile(r"(?:\w+\.)*tests?\."),
    statement_without_effect=re.compile(r"impl\b"),
    # Single quotes are matched only around one character, because a lone apostrophe starts a lifetime such as `'a`.
    literal=re.compile(rf"{NUMBER_OR_STRING}|'\\?.'", re.DOTALL),
    has_default_values=False,
    package_stems=words("mod"),
    import_path_words=words("crate super self"),
    # Importing a trait makes its methods visible, even if the code never mentions the trait again.
    import_with_effect=ALWAYS,
)
