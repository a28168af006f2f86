"""Matches a macro's arguments to one of its rules, far enough to tell which names it is given."""

from __future__ import annotations

from typing import TypeAlias

Tree: TypeAlias = "str | list[Tree]"
Captures = dict[str, list[str]]
"""For each `$name`, the last name of each type, path or identifier that it takes."""

_CUT = "…"  # Ends tokens that were too many to keep. What follows is taken to match.
_SINGLE = ("ident", "tt", "literal", "block")
_MAX_NESTING = 32


def match(pattern: str, written: str) -> Captures | None:
    captures: Captures = {}
    tokens = _trees(written)
    return captures if _sequence(_trees(pattern), tokens, 0, captures) == len(tokens) else None


def _trees(text: str) -> list[Tree]:
    stack: list[list[Tree]] = [[]]
    for word in text.split():
        if word in "([{" and len(stack) < _MAX_NESTING:
            stack.append([])
            stack[-2].append(stack[-1])
        elif word == _CUT:
            for level in stack:
                level.append(word)
        elif word in ")]}" and len(stack) > 1:
            stack.pop()
        else:
            # Marks such as `>>` may be one token on one side and two on the other.
            stack[-1] += [word] if word[-1].isalnum() or word[-1] == "_" or word == "=>" else word
    return stack[0]


def _sequence(pattern: list[Tree], tokens: list[Tree], at: int, captures: Captures) -> int | None:
    """Where the tokens that a pattern takes end. Rust's matcher never goes back, and neither does this."""
    position = 0
    while position < len(pattern):
        part = pattern[position]
        if part == _CUT or tokens[at : at + 1] == [_CUT]:
            return len(tokens)
        position += 1
        following = pattern[position] if position < len(pattern) else ""
        end: int | None
        if part == "$" and isinstance(following, list):
            position += 2
            end = _repetition(following, tokens, at, captures)
        elif isinstance(part, str) and part.startswith("$") and ":" in part:
            name, _, kind = part.partition(":")
            end = _fragment(kind, tokens, at, following)
            if end is not None and (head := _head(tokens[at:end])):
                captures.setdefault(name, []).append(head)
        elif at == len(tokens):
            return None
        elif isinstance(part, list) and isinstance(group := tokens[at], list):
            end = at + 1 if _sequence(part, group, 0, captures) == len(group) else None
        else:
            end = at + 1 if part == tokens[at] else None
        if end is None:
            return None
        at = end
    return len(tokens) if tokens[at : at + 1] == [_CUT] else at


def _repetition(pattern: list[Tree], tokens: list[Tree], at: int, captures: Captures) -> int:
    # The grammar does not keep the separator, so any of the usual ones is taken.
    start = at
    while start < len(tokens) and (end := _sequence(pattern, tokens, start, captures)) and end > start:
        at = end
        start = end + (tokens[end : end + 1] in ([","], [";"], ["|"], ["+"]))
    return at


def _fragment(kind: str, tokens: list[Tree], at: int, following: Tree) -> int | None:
    if kind == "vis":
        return at + (tokens[at : at + 1] == ["pub"]) + (tokens[at : at + 2] == ["pub", ["crate"]])
    if kind in _SINGLE or kind == "lifetime":
        if at == len(tokens) or (kind == "ident" and not str(tokens[at]).isidentifier()):
            return None
        return min(at + 1 + (tokens[at] == "'"), len(tokens))
    end = depth = 0
    for end in range(at, len(tokens) + 1):
        token = tokens[end] if end < len(tokens) else None
        if token is None or (depth <= 0 and (token in (",", ";", "=>", _CUT) or (end > at and token == following))):
            break
        if kind in ("ty", "path"):
            if depth <= 0 and end > at and _is_name(token) and _is_name(tokens[end - 1]) and tokens[end - 2] != "'":
                break  # The next of several types with nothing between them.
            depth += (token == "<") - (token == ">")
    return end if end > at else None


def _is_name(token: Tree) -> bool:
    return str(token).isidentifier() and token not in ("mut", "dyn", "const")


def _head(tokens: list[Tree]) -> str:
    names = tokens[: tokens.index("<")] if "<" in tokens else tokens
    return names[-1] if names and isinstance(names[-1], str) else ""
