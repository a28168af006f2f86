"""Says how a definition's flags and parameters, and an import's timing, are stored in the index."""

from __future__ import annotations

from typing import Final, NamedTuple


class NodeFlag:
    """Names the bits of `Node.flags`, each of which says something about a definition.

    The bits are plain integers, which are much quicker than an `IntFlag`.
    """

    PRIVATE: Final = 1  # Code outside the workspace cannot use it, or by convention must not.
    EXPORTED: Final = 2  # The source declares it public, with a keyword or by the spelling of its name.
    TEST: Final = 4  # It is written as a test, which a test runner finds and calls.
    TEST_HOOK: Final = 8  # A test runner calls it around every test of its class or file.
    OVERRIDE: Final = 16  # The source says that it overrides or implements a member of a base.
    ABSTRACT: Final = 32  # It is a type that cannot have instances of its own, or a method without a body.
    GENERATED: Final = 64  # A tool wrote its file.
    IMPLICIT: Final = 128  # The language, its standard library or a tool calls it, so no code has to name it.
    USED_AS_VALUE: Final = 256  # Its definition is itself a value, as in `use(function name() {})`.
    PARTIAL: Final = 512  # Its definition may continue in other files, like a C# `partial class`.
    FIXTURE: Final = 1024  # A test runner calls it for each test that asks for it by name.
    STATIC: Final = 2048  # It is a member that takes no `this` or `self`.
    SETTER: Final = 4096  # It is the setter of a property.
    HAS_METACLASS: Final = 8192  # It is a class that names a metaclass, which runs when the class is defined.
    HAS_COMPUTED_BASE: Final = 16384  # It is a class like `class A(make_base())`, with no edge to its base.


FLAG_NAMES: Final[dict[int, str]] = {bit: name.lower() for name, bit in vars(NodeFlag).items() if name.isupper()}


class ParameterKind:
    """Names the kinds of parameter. Each value is the mark that precedes the name in `Node.parameters`."""

    POSITIONAL: Final = ""
    RECEIVER: Final = "@"
    REST: Final = "*"
    KEYWORD_ONLY: Final = ":"
    KEYWORD_REST: Final = "**"


class DeclaredParameter(NamedTuple):
    name: str  # It is `_` for a parameter without a name, such as a pattern.
    kind: str
    optional: bool


def format_parameter(name: str, kind: str = ParameterKind.POSITIONAL, *, optional: bool = False) -> str:
    """Returns one word of `Node.parameters`. For example, `:timeout?` is keyword-only and optional."""
    if not name.replace("$", "_").isidentifier():
        name = "_"
    return f"{kind}{name}?" if optional else kind + name


def parse_parameters(stored: str) -> list[DeclaredParameter]:
    """Returns the parameters in a value of `Node.parameters`, in order."""
    parameters = []
    for word in stored.split():
        name = word.lstrip("@*:")
        parameters.append(DeclaredParameter(name.removesuffix("?"), word.removesuffix(name), name.endswith("?")))
    return parameters


class ImportTiming:
    """Names the values of `ImportRow.timing`, which says when an import takes effect."""

    LOAD: Final = "load"  # The import runs or includes the imported file while the importing file loads.
    DEFERRED: Final = "deferred"  # The import runs later, for example when a function is called.
    TYPES: Final = "types"  # Only a type checker reads the import.
    NAMES: Final = "names"  # The import only makes names visible, and runs nothing.
