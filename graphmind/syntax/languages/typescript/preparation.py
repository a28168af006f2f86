"""Turns a file into text that the grammars can parse, with every character left in its place."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Parser

from graphmind.syntax.catalog import Language

_MAX_EXPRESSION = 4_000
# The grammar knows neither the variance of type parameters nor `export type *`.
_GENERIC_HEAD = re.compile(rb"\b(?:interface|class|type) [\w$]+<[^{;]{1,600}")
_VARIANCE = re.compile(rb"(?<=[<,\s])(?:in out|in|out) (?=[A-Z]\w*\s*(?:extends\b|[=,>]))")
_TYPE_STAR = re.compile(rb"(?<=^export )type(?= \*)", re.MULTILINE)

_ATTRIBUTES = r"""(?:[^>"']|"[^"]*"|'[^']*'){0,2000}+"""
_BLOCK = re.compile(rf"<!--.*?(?:-->|\Z)|<(script|style)(\s{_ATTRIBUTES})?(?<!/)>(.*?)(?:</\1|\Z)", re.DOTALL | re.I)
_LANG = re.compile(r"""\blang\s*=\s*["']?(\w+)""")
_COMPONENT = re.compile(r"<([A-Z][\w.]*|[a-z]\w*(?:-\w+)+)(?=[\s/>])")
_VUE = re.compile(r'\{\{([^{}]+)\}\}|\s(?:[:@]|v-)[^\s="<>]{1,100}="([^"]+)"')
_SVELTE = re.compile(r"\{(?:[#:@](?:else if|if|each|await|key|html|render|const)\s)?")
_SVELTE_TAIL = re.compile(r"\s(?:as|then)\s.*", re.DOTALL)
_BRACE = re.compile(r"[{}]")
_VISIBLE = re.compile(r"[^\n]")


def prepared(source: bytes, language: Language) -> tuple[bytes, str]:
    grammar = language.grammar
    if language.name in ("vue", "svelte"):
        source, grammar = _component(source.decode(), language.name)
    elif grammar == "javascript" and b"@flow" in source[:1000]:
        grammar = "tsx"
    if grammar != "javascript":
        source = _GENERIC_HEAD.sub(lambda head: _VARIANCE.sub(_spaces, head[0]), source)
        source = _TYPE_STAR.sub(_spaces, source)
    return source, grammar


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

    from graphmind.syntax.extract import load_grammar

    parser, taken = Parser(load_grammar(grammar)), 0
    for start, statement in sorted([*_tags(markup), *(_vue(markup) if dialect == "vue" else _svelte(markup))]):
        if start >= taken and not parser.parse(statement.encode()).root_node.has_error:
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
