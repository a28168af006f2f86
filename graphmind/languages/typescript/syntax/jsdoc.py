"""The types that JavaScript states in comments. They are read with TypeScript's grammar."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property, lru_cache
from typing import NamedTuple

from tree_sitter import Node, Parser

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.annotations import Annotations, Input
from graphmind.syntax.facts import ALIAS, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op

_MAX_COMMENT = 20_000
_MAX_TYPE = 2_000
# A type is parsed as a result, since only there can it be `x is Y`.
_PREFIX = b"type _=()=>"
_TAG = re.compile(rb"(?<![^\s*])@(\w+)[ \t]*")
_NAME = re.compile(rb"[\s*]*(\[?)[ \t]*([\w$.]+(?:, *[A-Z]\w*)*)")
_BRACE = re.compile(rb"[{}]")
_MARGIN = re.compile(rb"(?<=\n)([ \t]*)\*")
# Closure's spellings: `?T`, `!T`, `T=`, `...T` and `Array.<T>`.
_CLOSURE = re.compile(rb"(?:^|(?<=[<|(,]))\s*[?!](?=[\w({\[])|[=?]$|^\.\.\.|\.(?=<)")
_DECLARING = re.compile(rb"@(?:typedef|callback|import)\b")
_IMPORT = re.compile(rb"[^@'\"]{1,2000}['\"][^'\"\n]*['\"]")


class Tag(NamedTuple):
    word: str
    type: bytes
    at: int  # Where the type starts in the file.
    name: str
    name_at: int
    optional: bool


class Comments(Annotations):
    _origin: tuple[int, int] | None = None  # Where the text being walked starts, while it is that of a comment.

    def tags(self, node: Node) -> list[Tag]:
        """The tags of the comment right before a node."""
        if self.typed or self._origin:
            return []
        before = self.source[max(0, node.start_byte - 200) : node.start_byte]
        if not before.rstrip().endswith(b"*/"):
            return []
        end = node.start_byte - len(before) + len(before.rstrip()) - 2
        start = self.source.rfind(b"/**", max(0, end - _MAX_COMMENT), end)
        if start < 0 or self.source.find(b"*/", start + 2, end) >= 0 or _DECLARING.search(self.source, start, end):
            return []
        return self._tags(start, end)

    def _tags(self, start: int, end: int) -> list[Tag]:
        tags, source = [], self.source
        for match in _TAG.finditer(source, start, end):
            at = after = match.end()
            written = b""
            if source[at : at + 1] == b"{" and match[1] != b"import":
                depth = 0
                for brace in _BRACE.finditer(source, at, min(end, at + _MAX_TYPE)):
                    depth += 1 if brace[0] == b"{" else -1
                    if depth == 0:
                        written, after = source[at + 1 : brace.start()], brace.end()
                        break
            name = _NAME.match(source, after, end)
            optional = written.endswith(b"=") or bool(name and name[1])
            text, name_at = (name[2].decode(), name.start(2)) if name else ("", after)
            tags.append(Tag(match[1].decode(), written, at + bool(written), text, name_at, optional))
        return tags

    def tagged(self, tags: list[Tag], *words: str, kind: str = "references") -> Expr:
        """The type of the first tag with one of these words."""
        tag = next((each for each in tags if each.word in words and each.type), None)
        return self.tag_type(tag, kind) if tag else UNKNOWN

    def stated(self, node: Node) -> Expr:
        return UNKNOWN if self.typed else self.tagged(self.tags(node), "type")

    def tag_type(self, tag: Tag, kind: str = "references", inputs: list[Input] | None = None) -> Expr:
        text = _CLOSURE.sub(lambda match: b" " * len(match[0]), _MARGIN.sub(rb"\1 ", tag.type))
        if text.strip() in (b"", b"*", b"Object", b"object"):
            return UNKNOWN
        # The grammar takes no type arguments after `import("module").Name`.
        text = text.partition(b"<")[0] if text.startswith(b"import(") else text
        root = _parsed(_PREFIX + text)
        function = None if root.has_error else root.children[0].child_by_field_name("value")
        if function is None:
            return UNKNOWN
        source, self._origin, self.source = self.source, self._place(tag.at), _PREFIX + text
        if inputs is None:
            value = self.annotation(function.child_by_field_name("return_type"), kind)
        else:
            value = self.result_type(function, inputs)
        self.source, self._origin = source, None
        return value

    @property
    def in_comment(self) -> bool:
        return self._origin is not None

    def position(self, node: Node) -> tuple[int, int]:
        if self._origin is None:
            return super().position(node)
        row, column = node.start_point
        return self._origin[0] + row, column if row else self._origin[1] + column - len(_PREFIX)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(rb"\n", self.source))]

    def _place(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, len(self.source[self._line_starts[line - 1] : offset].decode(errors="ignore"))

    def _define_tag(self, kind: str, name: str, tag: Tag, flags: int = 0) -> int:
        line, col = self._place(tag.name_at)
        signature = " ".join(f"@{tag.word} {{{tag.type[:100].decode(errors='ignore')}}} {name}".split())
        label = ".".join(filter(None, (self.outlines[self.scope.owner].label, name)))
        return self._add(name, label, kind, self.scope.owner, flags, (line, col, line, line), signature, "")

    def templates(self, tags: list[Tag], owner: int | None, flags: int = 0) -> None:
        for tag in tags:
            for name in tag.name.replace(",", " ").split() if tag.word == "template" else ():
                parameter = self._define_tag(TYPE_PARAMETER, name, tag, Flag.HIDDEN | flags)
                self.bind(f":{name}", self.reference(parameter), named=True)
                self.definitions[parameter].type = self.tag_type(tag)
                if owner is not None:
                    self.definitions[owner].type_parameters.append(parameter)

    def documented(self, inputs: list[Input], tags: list[Tag]) -> list[Input]:
        """The parameters, with the types that `@param` or a comment before each gives them."""
        given = [tag for tag in tags if tag.word in ("param", "arg", "argument")]
        whole = [tag for tag in given if "." not in tag.name]
        by_name = {tag.name: tag for tag in whole}
        result = []
        for position, each in enumerate(inputs):
            tag = by_name.get(each.name) if each.name else whole[position] if position < len(whole) else None
            if tag is None:
                result.append(each._replace(type=each.type or self.stated(each.node)))
                continue
            parts = [it for it in given if it.name.rpartition(".")[0] == tag.name]
            fields = [(it.name.rpartition(".")[2], self.tag_type(it)) for it in parts]
            declared = self.tag_type(tag) or (self.record(fields) if fields else UNKNOWN)
            if tag.type.startswith(b"..."):
                declared = self.builtin("Array", declared) if each.rest else UNKNOWN
            result.append(each._replace(type=declared, optional=each.optional or tag.optional))
        return result

    def declare_from_comments(self, root: Node) -> None:
        """`@typedef`, `@callback` and `@import` hold for the whole file, wherever they stand."""
        end = 0
        for match in () if self.typed else _DECLARING.finditer(self.source):
            at = match.start()
            comment = root.descendant_for_byte_range(at, at + 1) if at >= end else None
            if comment is None or comment.type != "comment":
                continue
            end = comment.end_byte
            tags = self._tags(comment.start_byte, min(end - 2, comment.start_byte + _MAX_COMMENT))
            starts = [at for at, tag in enumerate(tags) if tag.word in ("typedef", "callback", "import")]
            for start, stop in zip(starts, [*starts[1:], len(tags)], strict=False):
                if tags[start].word == "import":
                    self._import(tags[start], end)
                elif tags[start].name:
                    self._typedef(tags[start], tags[start + 1 : stop], tags)

    def _typedef(self, tag: Tag, parts: list[Tag], tags: list[Tag]) -> None:
        alias = self._define_tag(ALIAS, tag.name, tag)
        self.name_type(alias)
        self.add_member(0, keys.EXPORT + tag.name, self.make(Op.NAME, 0, tag.name))
        self.push().owner = alias
        self.templates(tags, alias)
        if tag.word == "callback":
            inputs = tuple([self.tag_type(it) for it in parts if it.word == "param" and "." not in it.name])
            value = self.make(Op.SIGNATURE, inputs, self.tagged(parts, "returns", "return"))
        else:
            fields = [(it.name, self.tag_type(it)) for it in parts if it.word in ("property", "prop")]
            value = self.record(fields) if fields else self.tag_type(tag)
        self.definitions[alias].type = value
        self.pop()

    def _import(self, tag: Tag, end: int) -> None:
        match = _IMPORT.match(self.source, tag.at, end)
        if match is None:
            return
        names, _, written = _MARGIN.sub(b" ", match[0]).decode(errors="ignore").rpartition("from")
        module = self.special("typings", text=written.strip()[1:-1])
        default, _, listed = names.partition("{")
        if words := default.replace(",", " ").split():
            self.name_value(words[-1], module if "*" in words else self.special("import", module, text="default"))
        for item in listed.partition("}")[0].split(","):
            if words := item.split():
                self.name_value(words[-1], self.special("import", module, text=words[0]))


@lru_cache(maxsize=512)
def _parsed(text: bytes) -> Node:
    from graphmind.syntax.parser import load_grammar

    return Parser(load_grammar("typescript")).parse(text).root_node
