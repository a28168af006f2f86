"""Rewrites a file into text that the tree-sitter grammars can parse, leaving every character at its position.

It hides syntax that the grammars get wrong, and turns a Vue or Svelte component into one script.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Parser

from graphmind.syntax.grammars import Language

# A search for a closing bracket or an earlier line stops after this many characters, which bounds its cost.
_MAX_SEARCH_CHARS = 4_000
# The grammar accepts neither `in` or `out` before a type parameter, nor `export type *`.
_GENERIC_HEAD = re.compile(rb"\b(?:interface|class|type) [\w$]+<[^{;]{1,600}")
_VARIANCE = re.compile(rb"(?<=[<,\s])(?:in|out)(?= (?:out )?[A-Z]\w*\s*(?:extends\b|[=,>]))")
_TYPE_STAR = re.compile(rb"type(?<=^export type)(?= \*)", re.MULTILINE)

# The grammar misreads `!a!.b` as `(!a)!.b`.
_NON_NULL = re.compile(rb"!(?<=[\w)\]]!)(?=[.\[(])")
# The grammar accepts no type arguments after `import("module").Name`.
_IMPORTED_GENERIC = re.compile(rb"""import\(["'][^"'\n]{1,300}["']\)(?:\.[\w$]+)+(?=<)""")
_ANGLE = re.compile(rb"=>|[<>]")
# Without semicolons, the grammar misreads a generic call signature as the type arguments of the line before.
_GENERIC_SIGNATURE = re.compile(rb"^([ \t]*)[ \t]<(?=[A-Z\n]|const )", re.MULTILINE)
_ENDS_TYPE = re.compile(rb"(?:[\w\])}'\"]|(?<!=)>)(?<!return)(?<!extends)\Z")

# JavaScript's grammar rejects `export { branch as if }`, so such a file is parsed with TypeScript's grammar.
_RESERVED = b"await|break|case|catch|class|const|delete|do|else|false|for|function|if|import|in|let|new|null|return"
_RESERVED_EXPORT = re.compile(
    rb" as (?:%b|switch|this|throw|true|try|typeof|var|void|while|with)(?:,\n|\s*})" % _RESERVED
)

_ATTRIBUTES = r"""(?:[^>"']|"[^"]*"|'[^']*'){0,2000}+"""
_SCRIPT_STYLE_OR_COMMENT = re.compile(
    rf"<!--.*?(?:-->|\Z)|<(script|style)(\s{_ATTRIBUTES})?(?<!/)>(.*?)(?:</\1|\Z)", re.DOTALL | re.I
)
_LANG = re.compile(r"""\blang\s*=\s*["']?(\w+)""")
_GRAMMAR_BY_LANG = {"ts": "typescript", "typescript": "typescript", "tsx": "tsx"}
_COMPONENT_TAG = re.compile(r"<([A-Z][\w.]*|[a-z]\w*(?:-\w+)+)(?=[\s/>])")
_VUE_EXPRESSION = re.compile(r'\{\{([^{}]+)\}\}|\s(?:[:@]|v-)[^\s="<>]{1,100}="([^"]+)"')
_SVELTE_EXPRESSION_START = re.compile(r"\{(?:[#:@](?:else if|if|each|await|key|html|render|const)\s|\.\.\.)?")
_SVELTE_TAIL = re.compile(r"\s(?:as|then)\s.*", re.DOTALL)
_BRACE = re.compile(r"[{}]")
_NOT_NEWLINE = re.compile(r"[^\n]")


def preprocess(source: bytes, language: Language) -> tuple[bytes, str]:
    """Returns the text to parse and the name of its grammar."""
    grammar = language.grammar
    if language.name in ("vue", "svelte"):
        source, grammar = _component_script(source.decode(), language.name)
    elif grammar == "javascript" and (b"@flow" in source[:1000] or _RESERVED_EXPORT.search(source)):
        grammar = "tsx"
    if grammar != "javascript":
        source = _GENERIC_HEAD.sub(lambda head: _VARIANCE.sub(lambda word: b"\f" * len(word[0]), head[0]), source)
        source = _TYPE_STAR.sub(_spaces, _blank_import_type_arguments(source))
        source = _NON_NULL.sub(b"\v", source)
    if grammar == "typescript":
        source = _GENERIC_SIGNATURE.sub(_insert_semicolon, source)
    return source, grammar


def restore_hidden_tokens(source: bytes) -> bytes:
    """Restores `!`, `in` and `out`, so that signatures read as they were written.

    `preprocess` hid them from the parser as vertical tabs and form feeds.
    """
    return source.replace(b"\v", b"!").replace(b"\f\f\f", b"out").replace(b"\f\f", b"in")


def _blank_import_type_arguments(source: bytes) -> bytes:
    """Blanks out the type arguments of each `import("module").Name<...>`."""
    parts, end = [], 0
    for match in _IMPORTED_GENERIC.finditer(source):
        start, depth = match.end(), 0
        if start <= end:
            continue
        for angle in _ANGLE.finditer(source, start, start + _MAX_SEARCH_CHARS):
            depth += {b"<": 1, b">": -1}.get(angle[0], 0)
            if depth == 0:
                parts += [source[end:start], _NOT_NEWLINE.sub(" ", source[start : angle.end()].decode()).encode()]
                end = angle.end()
                break
    return b"".join([*parts, source[end:]])


def _insert_semicolon(match: re.Match[bytes]) -> bytes:
    """Puts a semicolon before a generic call signature, if the line before it ends with a type."""
    preceding = match.string[max(0, match.start() - _MAX_SEARCH_CHARS) : match.start()]
    lines = (line.strip() for line in reversed(preceding.split(b"\n")))
    last_line = next((line for line in lines if line and not line.startswith((b"//", b"/*", b"*"))), b"")
    code = last_line.partition(b" //")[0]
    return b";" + match[1] + b"<" if _ENDS_TYPE.search(code[-20:]) else match[0]


def _spaces(match: re.Match[bytes]) -> bytes:
    return b" " * len(match[0])


def _component_script(text: str, dialect: str) -> tuple[bytes, str]:
    """Returns a Vue or Svelte component as one script, and the name of the script's grammar.

    Each component tag and each expression in the template becomes a statement.
    """
    characters = list(_NOT_NEWLINE.sub(" ", text))
    template, grammar, end = [], "javascript", 0
    for block in _SCRIPT_STYLE_OR_COMMENT.finditer(text):
        template += [text[end : block.start()], " " * len(block[0])]
        end = block.end()
        if (block[1] or "").lower() == "script" and "json" not in (block[2] or ""):
            lang = _LANG.search(block[2] or "")
            if lang:
                grammar = _GRAMMAR_BY_LANG.get(lang[1], grammar)
            characters[block.start(3) : block.end(3)] = block[3]
            for offset in (block.start(), block.end(3)):
                characters[offset : offset + 1] = ";" if offset < len(text) else ""
    markup = "".join([*template, text[end:]])

    from graphmind.syntax.parser import load_grammar

    parser, last_end = Parser(load_grammar(grammar)), 0
    expressions = _vue_statements(markup) if dialect == "vue" else _svelte_statements(markup)
    for start, statement in sorted([*_tag_statements(markup), *expressions]):
        if start < last_end:
            continue
        suffix = b"{}" if statement[0] == "{" else b""
        if not parser.parse(statement.encode() + suffix).root_node.has_error:
            last_end = start + len(statement)
            characters[start:last_end] = statement
    return "".join(characters).encode(), grammar


def _tag_statements(markup: str) -> Iterator[tuple[int, str]]:
    """Yields the offset of each component's tag, and the statement `;Name;` that replaces it."""
    for tag in _COMPONENT_TAG.finditer(markup):
        terminator = "" if markup[tag.end()] == "\n" else ";"
        yield tag.start(), ";" + tag[1].replace("-", "_") + terminator


def _vue_statements(markup: str) -> Iterator[tuple[int, str]]:
    """Yields the offset of each expression in a Vue template, and the statement `;(expression)` that replaces it."""
    for match in _VUE_EXPRESSION.finditer(markup):
        group = 1 if match[1] else 2
        if len(match[group]) < _MAX_SEARCH_CHARS:
            yield match.start(group) - 2, f";({match[group]})"


def _svelte_statements(markup: str) -> Iterator[tuple[int, str]]:
    """Yields the offset of each expression in a Svelte template, and the block `{expression}` that replaces it."""
    end = 0
    for match in _SVELTE_EXPRESSION_START.finditer(markup):
        if match.start() < end:
            continue
        depth, limit = 0, match.start() + _MAX_SEARCH_CHARS
        for brace in _BRACE.finditer(markup, match.start(), limit):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                code, end = markup[match.end() : brace.start()], brace.end()
                if "#" in match[0]:
                    code = _SVELTE_TAIL.sub(lambda tail: _NOT_NEWLINE.sub(" ", tail[0]), code)
                yield match.start(), "{" + _NOT_NEWLINE.sub(" ", match[0][1:]) + code + "}"
                break
        else:
            end = limit
