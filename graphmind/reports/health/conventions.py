"""What a language says about a definition that nothing names: who else could reach it, and who calls it unasked."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from graphmind.store.schema import File, Node

_ANYWHERE = r"main|__\w+__|_|\W.*"
_IMPLICIT = {
    "python": r"_[a-z]\w*_|_(?:asdict|replace|make)|pytest_\w+",
    "go": r"init",
    "java": r"(?:read|write)Object\w*|readResolve|writeReplace|finalize|toString|equals|hashCode|clone",
    "csharp": r"Main|Dispose(?:Async)?|Get(?:Async)?Enumerator|GetAwaiter|Deconstruct|this|operator\b.*",
    "typescript": r"constructor|default|toString|toJSON|valueOf|then",
    "c": r"w?(?:Win|Dll)?[mM]ain|operator\b.*|LLVMFuzzer\w+",
    "php": r"__\w+",
    "ruby": r"initialize\w*|method_missing|respond_to_missing\?|included|extended|inherited|prepended|to_\w+|inspect"
    r"|each|call|hash|eql\?|coerce|const_missing|marshal_\w+",
}
_ATTRIBUTE = re.compile(r"@([\w.]+)|#\[\s*([\w:]+)|^\s*\[\s*([\w.]+)|//(export|go:\w+)|(__attribute__|__declspec)")
# These hand the definition to nobody.
_HARMLESS = frozenset(
    {
        *("staticmethod", "classmethod", "property", "cached_property", "setter", "deleter", "cache", "lru_cache"),
        *("dataclass", "contextmanager", "asynccontextmanager", "overload", "final"),
        *("inline", "cold", "must_use", "derive", "cfg", "allow", "doc", "repr", "non_exhaustive"),
        *("SuppressWarnings", "Deprecated", "Nullable", "NonNull", "Nonnull", "SafeVarargs", "Obsolete"),
    }
)
_NESTED = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_NO_BASE = frozenset(
    {"extends", "implements", "permits", "where", "public", "protected", "private", "virtual", "final"}
    | {"object", "Generic", "ABC", "ABCMeta", "metaclass", "Protocol"}
)
_DECLARATION = re.compile(r"(?:async\s+)?(?:function\s*\*?|(?:abstract\s+)?class|const|let|interface|type|enum)\s")
_ES_MODULE = re.compile(r"(?:import|export)\s|(?:module\.)?exports\b|(?:const|var|let)\s.*\brequire\(")
_VALUE = re.compile(r"(?:[(\[,=:?!&|]|=>|\breturn|\bdefault)\s*(?:async\s+)?(?:function\s*\*?|class)\s*$")
_IMPL = re.compile(r"(?:unsafe\s+)?impl\b")


def is_implicit(node: Node, file: File, lines: Sequence[str]) -> bool:
    """Whether the language, a base type or a test runner calls it, so that nothing has to name it."""
    if re.fullmatch(f"{_ANYWHERE}|{_IMPLICIT.get(file.family, '')}", node.name):
        return True
    marks = {it.rpartition("::")[2].rpartition(".")[2].lower() for it in attributes(node, lines)}
    if marks & {"override", "test", "bench"} or re.search(r"\boverride\b", node.signature.replace(node.name, "", 1)):
        return True
    if file.family == "typescript" and node.kind in ("function", "class"):
        return _is_value(node, lines)
    if file.family == "c" and node.kind == "type":
        return node.label != node.name  # Templates look for a member such as `value_type`.
    if file.family == "rust":
        return bool(re.match(r"(?:\w+\.)*tests?\.", node.label)) or _implements_trait(node, lines)
    # A method that names its interface, as in `void IDisposable.Dispose()`.
    return file.family == "csharp" and f".{node.name}" in node.signature.partition("(")[0]


def _is_value(node: Node, lines: Sequence[str]) -> bool:
    """A function that is passed on where it is written, as in `use(function name() {})`, is in use."""
    before = " ".join(
        [*lines[max(node.line - 2, 0) : node.line - 1], "".join(lines[node.line - 1 : node.line])[: node.col]]
    )
    return bool(_VALUE.search(before[-200:]))


def _implements_trait(node: Node, lines: Sequence[str]) -> bool:
    for at in range(min(node.line, len(lines)) - 1, -1, -1):
        if _IMPL.match(lines[at].lstrip()):
            header = " ".join(lines[at : node.line]).partition("{")[0]
            return bool(re.search(r"\bfor\b(?!\s*<)", header))
        if lines[at][:1] == "}" or (at == node.line - 1 and not lines[at][:1].isspace()):
            break
    return False


def attributes(node: Node, lines: Sequence[str]) -> list[str]:
    """Its decorators, annotations and attributes. Some languages count them into a definition's lines, and some not."""
    first = node.line_start - 1
    while 0 < first <= len(lines) and re.match(r"\s*(?:@|#?\[|//|\)?\]\s*$)", lines[first - 1]):
        first -= 1
    head = [*lines[first : node.line - 1], *(line[: node.col] for line in lines[node.line - 1 : node.line])]
    head = [line for line in head if not re.match(r"\s*(?:/?\*|//[/! ])", line)]
    found = ["".join(groups) for line in head for groups in _ATTRIBUTE.findall(line)]
    found += re.findall("__attribute__", node.signature)
    # The end of an attribute whose start is further up.
    return found or ["attribute" for line in head if re.match(r"\s*\)?\]\s*$", line)]


def registered_by(node: Node, lines: Sequence[str]) -> str | None:
    return next((it for it in attributes(node, lines) if it.rpartition(".")[2] not in _HARMLESS), None)


def outside_base(class_: Node, file: File, known: Collection[str]) -> str | None:
    """A base that is not among those found in the workspace. The index keeps no edge to one."""
    if file.family in ("go", "rust"):
        return None
    named = (word.end() for word in re.finditer(r"[\w$]+", class_.signature) if word[0] == class_.name)
    bases = class_.signature[next(named, 0) :]
    while (shorter := _NESTED.sub("", bases)) != bases:
        bases = shorter
    written = re.findall(r"\w+(?:(?:\.|::|\\)\w+)*", bases)
    return next((it for it in written if (last := re.split(r"\W", it)[-1]) not in known and last not in _NO_BASE), None)


def is_private(node: Node, parent: Node, file: File, lines: Sequence[str]) -> bool:
    """Whether code outside the workspace cannot use it or, in Python, is asked not to."""
    modifiers = node.signature.partition(node.name + "(")[0].split()
    match file.family:
        case "python":
            return node.name.startswith("_") or parent.kind in ("function", "method")
        case "go":
            return node.name[0].islower() or node.name[0] == "_"
        case "rust":
            return parent.kind != "trait" and modifiers[:1] != ["pub"] and "extern" not in modifiers
        case "c":
            return "static" in modifiers and node.kind == "function" and file.path.endswith((".c", ".cc", ".cpp"))
        case "typescript" if node.kind not in ("method", "property"):
            return not parent.parent and _is_local_to_module(node, file, lines)
        case "typescript" | "java" | "csharp" | "php":
            return "private" in modifiers and "native" not in modifiers
    return False


def _is_local_to_module(node: Node, file: File, lines: Sequence[str]) -> bool:
    """A script's functions are global."""
    declared = any(map(_DECLARATION.match, lines[node.line - 1 : node.line]))
    return declared and not file.path.endswith(".d.ts") and any(map(_ES_MODULE.match, lines))


def own_lines(node: Node, lines: Sequence[str]) -> range:
    """With the comment above it, which often starts with its name."""
    first = node.line_start
    while 1 < first <= len(lines) and re.match(r"\s*(?:/[/*]|\*|#[ \[]|@)", lines[first - 2]):
        first -= 1
    return range(first, node.line_end + 1)
