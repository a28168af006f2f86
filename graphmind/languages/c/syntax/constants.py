"""Defines the flags, kinds and keys that the C and C++ walker writes and the resolver reads."""

from __future__ import annotations

import posixpath
from typing import Final

from graphmind.syntax.facts import Flag

# These are flags of a definition. In each comment, "it" is the definition that has the flag.
INTERNAL: Final = Flag.LANGUAGE  # No other translation unit can link to it.
DECLARATION_ONLY: Final = Flag.LANGUAGE << 1  # It is only declared here, and is defined elsewhere.
CONDITIONAL: Final = Flag.LANGUAGE << 2  # It is inside an `#if`, which its member `CONDITION` gives.
CONST: Final = Flag.LANGUAGE << 3  # It is a method that can be called on a const object.
VIRTUAL: Final = Flag.LANGUAGE << 4
EXPLICIT: Final = Flag.LANGUAGE << 5
TRANSPARENT: Final = Flag.LANGUAGE << 6  # It is an inline or unnamed namespace.
TAKES_ARGUMENTS: Final = Flag.LANGUAGE << 7  # It is a function-like macro.
# It is defined outside its class or namespace, which its member `QUALIFIER` gives.
QUALIFIED: Final = Flag.LANGUAGE << 8
# It is a `mutable` or `static` variable, which stays writable through a const object.
MUTABLE: Final = Flag.LANGUAGE << 9
# It specialises a class template, and its type is a tuple of the template arguments.
SPECIALISED: Final = Flag.LANGUAGE << 10
RETURNS_REFERENCE: Final = Flag.LANGUAGE << 11
# It is a template with a constraint, which the resolver does not evaluate.
CONSTRAINED: Final = Flag.LANGUAGE << 12
# It is a C function. C has no overloads, so the types of its parameters are not recorded.
UNTYPED: Final = Flag.LANGUAGE << 13
FRIEND: Final = Flag.LANGUAGE << 14
OBJECT: Final = Flag.LANGUAGE << 15  # It is the `extern` declaration of a variable.

# These are kinds of definition.
PROTOTYPE: Final = "prototype"
USING: Final = "using"

# These are member keys that no identifier can spell. `CONDITION` and `BODY` hold the text of an `#if` or a macro.
CONDITION: Final = "#if"
BODY: Final = "#define"
QUALIFIER: Final = "::"
CONSTRUCTOR: Final = "<init>"
CONVERSION: Final = "operator cast"
DIRECTIVES: Final = "using namespace"

# These are prefixes of keys and names, except for `SPECIALISATIONS`, which is a suffix.
# This one marks a definition for linking: `=open`, or `=File::open` if it is written with a qualifier.
DEFINED: Final = "="
TAG: Final = "struct "
NAMESPACE: Final = "namespace "
SCOPE: Final = "scope "  # It marks a name before `::`, which no variable or function hides.
# This prefix, followed by a header's file name, finds the files that include that header.
INCLUDERS: Final = "#include "
UNEXPANDED: Final = "#undef "  # It marks a name that no macro can replace here.
SPECIALISATIONS: Final = "<>"

_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++")


def is_header(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() not in _SOURCE_SUFFIXES


def is_plain_c(path: str) -> bool:
    return path.endswith(".c")
