"""Turns a file into text that the grammars can parse, with every character left in its place."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Parser

from graphmind.syntax.grammars import Language

_MAX_EXPRESSION = 4_000
# The grammar knows neither the variance of type parameters nor `export type *`.
_GENERIC_HEAD = re.compile(rb"\b(?:interface|class|type) [\w$]+<[^{;]{1,600}")
_VARIANCE = re.compile(rb"(?<=[<,\s])(?:in|out)(?= (?:out )?[A-Z]\w*\s*(?:extends\b|[=,>]))")
_TYPE_STAR = re.compile(rb"type(?<=^export type)(?= \*)", re.MULTILINE)

# It takes `!a!.b` for `(!a)!.b`.
_NON_NULL = re.compile(rb"!(?<=[\w)\]]!)(?=[.\[(])")
# It takes no type arguments after `import("module").Name`.
_IMPORTED_GENERIC = re.compile(rb"""import\(["'][^"'\n]{1,300}["']\)(?:\.[\w$]+)+(?=<)""")
_ANGLE = re.compile(rb"=>|[<>]")
# Without semicolons, it takes a generic call signature for the type arguments of the line before.
_GENERIC_SIGNATURE = re.compile(rb"^([ \t]*)[ \t]<(?=[A-Z\n]|const )", re.MULTILINE)
_ENDS_TYPE = re.compile(rb"(?:[\w\])}'\"]|(?<!=)>)(?<!return)(?<!extends)\Z")

# JavaScript's grammar refuses `export { branch as if }`, which TypeScript's takes.
_RESERVED = b"await|break|case|catch|class|const|delete|do|else|false|for|function|if|import|in|let|new|null|return"
_RESERVED_EXPORT = re.compile(
    rb" as (?:%b|switch|this|throw|true|try|typeof|var|void|while|with)(?:,\n|\s*})" % _RESERVED
)

_ATTRIBUTES = r"""(?:[^>"']|"[^"]*"|'[^']*'){0,2000}+"""
_BLOCK = re.compile(rf"<!--.*?(?:-->|\Z)|<(script|style)(\s{_ATTRIBUTES})?(?<!/)>(.*?)(?:</\1|\Z)", re.DOTALL | re.I)
_LANG = re.compile(r"""\blang\s*=\s*["']?(\w+)""")
_COMPONENT = re.compile(r"<([A-Z][\w.]*|[a-z]\w*(?:-\w+)+)(?=[\s/>])")
_VUE = re.compile(r'\{\{([^{}]+)\}\}|\s(?:[:@]|v-)[^\s="<>]{1,100}="([^"]+)"')
_SVELTE = re.compile(r"\{(?:[#:@](?:else if|if|each|await|key|html|render|const)\s|\.\.\.)?")
_SVELTE_TAIL = re.compile(r"\s(?:as|then)\s.*", re.DOTALL)
_BRACE = re.compile(r"[{}]")
_VISIBLE = re.compile(r"[^\n]")


def prepared(source: bytes, language: Language) -> tuple[bytes, str]:
    grammar = language.grammar
    if language.name in ("vue", "svelte"):
        source, grammar = _component(source.decode(), language.name)
    elif grammar == "javascript" and (b"@flow" in source[:1000] or _RESERVED_EXPORT.search(source)):
        grammar = "tsx"
    if grammar != "javascript":
        source = _GENERIC_HEAD.sub(lambda head: _VARIANCE.sub(lambda word: b"\f" * len(word[0]), head[0]), source)
        source = _NON_NULL.sub(b"\v", _TYPE_STAR.sub(_spaces, _without_imported_arguments(source)))
    if grammar == "typescript":
        source = _GENERIC_SIGNATURE.sub(_separated, source)
    return source, grammar


def restored(source: bytes) -> bytes:
    """Put back what rare kinds of space have hidden from the parser, so that signatures read as they were written."""
    return source.replace(b"\v", b"!").replace(b"\f\f\f", b"out").replace(b"\f\f", b"in")


def _without_imported_arguments(source: bytes) -> bytes:
    parts, end = [], 0
    for match in _IMPORTED_GENERIC.finditer(source):
        start, depth = match.end(), 0
        for angle in _ANGLE.finditer(source, start, start + _MAX_EXPRESSION) if start > end else ():
            depth += {b"<": 1, b">": -1}.get(angle[0], 0)
            if depth == 0:
                parts += [source[end:start], _VISIBLE.sub(" ", source[start : angle.end()].decode()).encode()]
                end = angle.end()
                break
    return b"".join([*parts, source[end:]])


def _separated(match: re.Match[bytes]) -> bytes:
    lines = (line.strip() for line in reversed(match.string[max(0, match.start() - 4000) : match.start()].split(b"\n")))
    code = next((line for line in lines if line and not line.startswith((b"//", b"/*", b"*"))), b"")
    return b";" + match[1] + b"<" if _ENDS_TYPE.search(code.partition(b" //")[0][-20:]) else match[0]


def _spaces(match: re.Match[bytes]) -> bytes:
    return b" " * len(match[0])


def _component(text: str, dialect: str) -> tuple[bytes, str]:
    """Keep the scripts, and make a statement of each component and expression in the template."""
    kept = list(_VISIBLE.sub(" ", text))
    template, grammar, end = [], "javascript", 0
    for block in _BLOCK.finditer(text):
        template += [text[end : block.start()], " " * len(block[0])]
        end = block.end()
        if (block[1] or "").lower() == "script" and "json" not in (block[2] or ""):
            lang = _LANG.search(block[2] or "")
            grammar = {"ts": "typescript", "typescript": "typescript", "tsx": "tsx"}.get(
                lang[1] if lang else "", grammar
            )
            kept[block.start(3) : block.end(3)] = block[3]
            for at in (block.start(), block.end(3)):
                kept[at : at + 1] = ";" if at < len(text) else ""
    markup = "".join([*template, text[end:]])

    from graphmind.syntax.parser import load_grammar

    parser, taken = Parser(load_grammar(grammar)), 0
    for start, statement in sorted([*_tags(markup), *(_vue(markup) if dialect == "vue" else _svelte(markup))]):
        if start >= taken and not parser.parse(statement.encode() + b"{}" * (statement[0] == "{")).root_node.has_error:
            taken = start + len(statement)
            kept[start:taken] = statement
    return "".join(kept).encode(), grammar


def _tags(markup: str) -> Iterator[tuple[int, str]]:
    for tag in _COMPONENT.finditer(markup):
        yield tag.start(), f";{tag[1].replace('-', '_')}{'' if markup[tag.end()] == chr(10) else ';'}"


def _vue(markup: str) -> Iterator[tuple[int, str]]:
    for match in _VUE.finditer(markup):
        group = 1 if match[1] else 2
        if len(match[group]) < _MAX_EXPRESSION:
            yield match.start(group) - 2, f";({match[group]})"


def _svelte(markup: str) -> Iterator[tuple[int, str]]:
    end = 0
    for match in _SVELTE.finditer(markup):
        depth = 0
        for brace in _BRACE.finditer(markup, match.start(), match.start() + _MAX_EXPRESSION * (match.start() >= end)):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                code, end = markup[match.end() : brace.start()], brace.end()
                if "#" in match[0]:
                    code = _SVELTE_TAIL.sub(lambda tail: _VISIBLE.sub(" ", tail[0]), code)
                yield match.start(), "{" + _VISIBLE.sub(" ", match[0][1:]) + code + "}"
                break
        else:
            end = max(end, match.start() + _MAX_EXPRESSION * (match.start() >= end))
