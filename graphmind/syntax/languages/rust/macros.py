"""Macro arguments. The grammar leaves them as tokens, so they are parsed again, where they stand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from tree_sitter import Node, Parser, Range

from graphmind.syntax.facts import NULL, UNKNOWN, Expr
from graphmind.syntax.languages.rust.keys import MACRO
from graphmind.syntax.languages.rust.values import Values
from graphmind.syntax.visitor import child_of_type, children

# Each level of macros parses all that is inside it once more.
MAX_MACRO_NESTING = 16

_QUOTING = {"stringify", "quote", "quote_spanned", "parse_quote", "parse_quote_spanned", "cfg", "env", "option_env"}
_DIVERGING = {"panic", "unreachable", "todo", "unimplemented"}
_MATCHING = {"matches", "assert_matches", "debug_assert_matches"}
_RESULTS = {"format": "String", "concat": "Str", "include_str": "Str", "write": "Result", "writeln": "Result"}
_NAME_TOKENS = {"identifier", "self", "super", "crate", "metavariable", "primitive_type", "default", "union"}
_DECLARING = {"fn", "struct", "enum", "#", ".", "::", "'"}


class Macros(Values):
    _macro_depth = 0

    def statements(self, nodes: Sequence[Node]) -> Expr:
        """Walk items and statements in the current scope."""
        raise NotImplementedError

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self.grammar)

    def reparse(self, tokens: Sequence[Node], before: bytes = b"[", after: bytes = b"];") -> Node | None:
        """Parse tokens as if some text stood around them, and return the one statement that they then make."""
        start, end = tokens[0].start_byte - len(before), tokens[-1].end_byte
        row, column = tokens[0].start_point
        if start < 0:
            return None
        if column < len(before):
            # The line has no room, so the text goes on the one above.
            before, start, row, column = before + b"\n", start - 1, row - 1, len(before) + 1
        text = before + self.source[tokens[0].start_byte : end] + after
        if start < 0 or row < 0:
            return None
        place = (row, column - len(before))
        self._parser.included_ranges = [Range(place, (tokens[-1].end_point[0] + 1, 0), start, start + len(text))]
        root = self._parser.parse(lambda offset, _: text[offset - start :] if offset >= start else b"").root_node
        return None if root.has_error or root.named_child_count != 1 else root.children[0].named_child(0)

    def on_macro_invocation(self, node: Node) -> Expr:
        head, tree = node.child_by_field_name("macro"), child_of_type(node, "token_tree")
        name = self.head(head)
        self.named(head, MACRO, "calls")
        tokens = inside(tree)
        values: list[Expr] = []
        if tokens and name not in _QUOTING and self._macro_depth < MAX_MACRO_NESTING:
            self._macro_depth += 1
            values = self._macro_arguments(name, tokens, braced=self.text(node.children[-1].child(0)) == "{")
            self._macro_depth -= 1
        if name == "vec":
            return self.builtin("Vec", self.either(values))
        if name in _RESULTS:
            return self.builtin(_RESULTS[name])
        if values and name in ("try", "ready", "dbg", "pin"):
            return values[0] if name in ("dbg", "pin") else self.special("tried", values[0])
        return NULL if name in _DIVERGING else UNKNOWN

    def _macro_arguments(self, name: str, tokens: list[Node], *, braced: bool) -> list[Expr]:
        if name == "cfg_if":
            self._cfg_if(tokens)
        elif name in _MATCHING and (arms := self._match(tokens)):
            return [arms]
        elif name in ("lazy_static", "thread_local"):
            self.statics(tokens, lazy=name == "lazy_static")
        elif (braced or self.scope.holder is not None) and self._body(tokens):
            pass
        elif listed := self.reparse(tokens):
            values = self.visit_all(listed.named_children)
            return values[:1] if listed.child_by_field_name("length") else values
        elif not self._body(tokens):
            self.fragments(tokens)
        return []

    def statics(self, tokens: list[Node], *, lazy: bool) -> None:
        for piece in _split(tokens, (";",)):
            # Without its `ref`, a lazy static reads as a plain one.
            hidden = [token for token in piece if lazy and self.text(token) == "ref"][:1]
            source = self.source
            for token in hidden:
                self.source = source[: token.start_byte] + b"   " + source[token.end_byte :]
            block = self.reparse(piece, b"{", b";}")
            self.source = source
            count = len(self.definitions)
            self.statements(block.named_children) if block else self.fragments(piece)
            if not lazy and len(self.definitions) > count:
                self.definitions[count].type = self.builtin("LocalKey", self.definitions[count].type)

    def _body(self, tokens: list[Node]) -> bool:
        block = self.reparse(tokens, b"{", b"}") if tokens else None
        if block is not None:
            self.statements(block.named_children)
        return block is not None

    def _match(self, tokens: list[Node]) -> Expr:
        pieces = _split(tokens, (",",))
        subject = self.reparse(pieces[0]) if len(pieces) > 1 else None
        match = subject and self.reparse(pieces[1], b"match a{", b"=>0}")
        if subject is None or match is None:
            return UNKNOWN
        self.arms(match.child_by_field_name("body"), self.last_value(subject))
        for piece in pieces[2:]:
            self.fragments(piece)
        return self.builtin("bool")

    def _cfg_if(self, tokens: list[Node]) -> None:
        outer, test = self.condition, ""
        failed: list[str] = []
        for token in tokens:
            opening = self.text(token.child(0)) if token.type == "token_tree" else ""
            if opening == "[":
                test = self.text(child_of_type(token, "token_tree"))[1:-1]
            elif opening == "{":
                self.condition = (*outer, *failed[-16:], *filter(None, [test]))
                self._body(inside(token))
                failed.append(f"not({test})")
                test = ""
        self.condition = outer

    def fragments(self, tokens: list[Node]) -> None:
        """Find the calls among tokens that follow a syntax of the macro's own."""
        for piece in _split(tokens, (",", ";", "=>")):
            if not any(token.type in ("token_tree", "token_repetition") for token in piece):
                continue
            if listed := self.reparse(piece):
                self.visit_all(listed.named_children)
                continue
            for run in self._chains(piece):
                if len(run) > 1 and (listed := self.reparse(run)):
                    self.visit_all(listed.named_children)
                    continue
                for token in run:
                    if token.child_count > 2 and self._macro_depth < MAX_MACRO_NESTING:
                        self._macro_depth += 1
                        self.push()
                        if self.text(token.child(0)) != "{" or not self._body(inside(token)):
                            self.fragments(inside(token))
                        self.pop()
                        self._macro_depth -= 1

    def _chains(self, tokens: list[Node]) -> Iterator[list[Node]]:
        """The runs such as `a::b(c).d()`, and the groups in brackets that belong to none."""
        run: list[Node] = []
        previous = ""
        for token in tokens:
            form = token.type
            called = form == "token_tree" and (self.source[token.start_byte] != ord("{") or previous == "!")
            if run and (called or form in (".", "::", "?", "!") or (form in _NAME_TOKENS and previous in (".", "::"))):
                run.append(token)
            else:
                if any(each.type == "token_tree" for each in run):
                    yield run
                run = [token] if form in _NAME_TOKENS and previous not in _DECLARING else []
                if form in ("token_tree", "token_repetition") and previous != "#":
                    yield [token]
            previous = form
        if any(each.type == "token_tree" for each in run):
            yield run

    def transcribers(self, node: Node) -> None:
        """Walk the bodies of a `macro_rules!`. Its names mean what they do where it is used, unless from `$crate`."""
        first, definitions = len(self.uses), self.defining
        self.defining = False
        for rule in children(node):
            if rule.type == "macro_rule":
                self.push()
                if not self._body(tokens := inside(rule.child_by_field_name("right"))):
                    self.fragments(tokens)
                self.pop()
        self.defining = definitions
        for use in self.uses[first:]:
            use.expr = self.special("unhygienic", use.expr)


def inside(tree: Node | None) -> list[Node]:
    """The tokens between a pair of brackets."""
    tokens = [] if tree is None else [token for token in tree.children if not token.is_extra]
    if tree is not None and tree.type == "token_repetition":
        return tokens[2 : max((at for at, token in enumerate(tokens) if token.type == ")"), default=0)]
    return tokens[1:-1]


def _split(tokens: list[Node], separators: tuple[str, ...]) -> list[list[Node]]:
    pieces: list[list[Node]] = [[]]
    for token in tokens:
        if token.type in separators:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return [piece for piece in pieces if piece]
