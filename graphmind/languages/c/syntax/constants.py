"""Defines the flags, kinds and keys that the C and C++ walker writes and the resolver reads."""

from __future__ import annotations

import posixpath
from typing import Final

from graphmind.syntax.facts import Flag

# These are flags of a definition. In each comment, "it" is the definition that has the flag.
INTERNAL: Final = Flag.CUSTOM  # No other translation unit can link to it.
DECLARATION_ONLY: Final = Flag.CUSTOM << 1  # It is only declared here, and is defined elsewhere.
CONDITIONAL: Final = Flag.CUSTOM << 2  # It is inside an `#if`. Its member `CONDITION` holds the conditions.
CONST: Final = Flag.CUSTOM << 3  # It is a method that can be called on a const object.
VIRTUAL: Final = Flag.CUSTOM << 4
EXPLICIT: Final = Flag.CUSTOM << 5  # It is declared `explicit`, or is an `enum class`.
TRANSPARENT: Final = Flag.CUSTOM << 6  # It is an inline or unnamed namespace.
TAKES_ARGUMENTS: Final = Flag.CUSTOM << 7  # It is a function-like macro.
# It is defined outside its class or namespace, like `File::open`. Its member `QUALIFIER` holds `File`.
QUALIFIED: Final = Flag.CUSTOM << 8
# It is a `mutable` or `static` variable, which stays writable through a const object.
MUTABLE: Final = Flag.CUSTOM << 9
# It specialises a class template, and its type is a tuple of the template arguments.
SPECIALISED: Final = Flag.CUSTOM << 10
RETURNS_REFERENCE: Final = Flag.CUSTOM << 11
# It is a template with a constraint, which the resolver does not evaluate.
CONSTRAINED: Final = Flag.CUSTOM << 12
# It is a C function. C has no overloads, so the types of its parameters are not recorded.
C_FUNCTION: Final = Flag.CUSTOM << 13
FRIEND: Final = Flag.CUSTOM << 14
EXTERN_VARIABLE: Final = Flag.CUSTOM << 15  # It is the `extern` declaration of a variable.

# These are kinds of definition.
PROTOTYPE: Final = "prototype"
USING: Final = "using"

# These keys store extra data among a definition's members. They cannot clash with a real member, because none is an
# identifier. `CONDITION` holds the text of an `#if`, and `BODY` holds the text of a macro.
CONDITION: Final = "#if"
BODY: Final = "#define"
QUALIFIER: Final = "::"
CONSTRUCTOR: Final = "<init>"
CONVERSION: Final = "operator cast"
USING_DIRECTIVES: Final = "using namespace"

# The following prefixes are added to a name to form the key under which it is stored or looked up.
# `DEFINED` marks a definition that can be linked to: `=open`, or `=File::open` if it is written with a qualifier.
DEFINED: Final = "="
TAG: Final = "struct "  # This marks a name after `struct`, `union`, `enum` or `class`.
NAMESPACE: Final = "namespace "  # This marks a name that must be a namespace.
SCOPE: Final = "scope "  # This marks a name before `::`. Its lookup skips variables and functions.
# This prefix, followed by a header's file name, finds the files that include that header.
INCLUDERS: Final = "#include "
UNEXPANDED: Final = "#undef "  # This marks a use of a name that must not be expanded as a macro.

# This suffix, after a class template's name, finds the specialisations of that template.
SPECIALISATIONS: Final = "<>"

_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++")


def is_header(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() not in _SOURCE_SUFFIXES


def is_plain_c(path: str) -> bool:
    return path.endswith(".c")
