"""What the adapter and the rules agree on: flags, kinds and keys."""

from __future__ import annotations

import posixpath
from typing import Final

from graphmind.syntax.facts import Flag

INTERNAL: Final = Flag.LANGUAGE  # No other translation unit can link to it.
DECLARED: Final = Flag.LANGUAGE << 1  # Its definition is elsewhere.
CONDITIONAL: Final = Flag.LANGUAGE << 2  # Inside an `#if`, which its member `CONDITION` gives.
CONST: Final = Flag.LANGUAGE << 3  # A method that a const object can call.
VIRTUAL: Final = Flag.LANGUAGE << 4
EXPLICIT: Final = Flag.LANGUAGE << 5
TRANSPARENT: Final = Flag.LANGUAGE << 6  # An inline or unnamed namespace.
TAKES_ARGUMENTS: Final = Flag.LANGUAGE << 7  # A function-like macro.
QUALIFIED: Final = Flag.LANGUAGE << 8  # Defined outside its class or namespace, which its member `QUALIFIER` gives.
MUTABLE: Final = Flag.LANGUAGE << 9
SPECIALISED: Final = Flag.LANGUAGE << 10  # A specialisation of a class template. Its type is a tuple of the arguments.
GIVES_REFERENCE: Final = Flag.LANGUAGE << 11
CONSTRAINED: Final = Flag.LANGUAGE << 12  # A template that takes only some types, by a test that is not evaluated.
UNTYPED: Final = Flag.LANGUAGE << 13  # A function of C, which has no overloads, so its parameters are not recorded.
FRIEND: Final = Flag.LANGUAGE << 14
OBJECT: Final = Flag.LANGUAGE << 15  # The prototype of a variable.

PROTOTYPE: Final = "prototype"
USING: Final = "using"

# Members that no identifier can spell. `CONDITION` and `BODY` hold text, in a special expression.
CONDITION: Final = "#if"
BODY: Final = "#define"
QUALIFIER: Final = "::"
CONSTRUCTOR: Final = "<init>"
CONVERSION: Final = "operator cast"
DIRECTIVES: Final = "using namespace"

# Prefixes of keys and names.
DEFINED: Final = "="  # What a linker sees: `=open`, or `=Door::open` for a definition written with a qualifier.
TAG: Final = "struct "
NAMESPACE: Final = "namespace "
SCOPE: Final = "scope "  # A name before `::`, which no variable or function hides.
INCLUDERS: Final = "#include "
UNEXPANDED: Final = "#undef "  # A name that no macro can replace here.
SPECIALISATIONS: Final = "<>"

_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".c++")


def is_header(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() not in _SOURCES


def is_plain_c(path: str) -> bool:
    return path.endswith(".c")
