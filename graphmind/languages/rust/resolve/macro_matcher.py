"""Matches the arguments of a `macro_rules!` invocation against a rule, to find the names that it captures."""

from __future__ import annotations

from typing import TypeAlias

TokenTree: TypeAlias = "str | list[TokenTree]"
Captures = dict[str, list[str]]
"""This maps each metavariable to the names that it captures. For a type such as `a::B<C>`, the name is `B`."""

# A very long list of tokens is cut off, and ends with this marker. The missing tokens are assumed to match.
_TRUNCATED = "…"
# A fragment of one of these kinds is a single token tree.
_SINGLE_TREE_FRAGMENTS = ("ident", "tt", "literal", "block")
# Deeper brackets are read as plain tokens, which bounds the recursion.
_MAX_NESTING = 32


def match_rule(pattern: str, arguments: str) -> Captures | None:
    """Returns what a rule's pattern captures from the arguments, or None if the rule does not match.

    Both strings consist of tokens separated by spaces.
    """
    captures: Captures = {}
    tokens = _parse_token_trees(arguments)
    return captures if _match_sequence(_parse_token_trees(pattern), tokens, 0, captures) == len(tokens) else None


def _parse_token_trees(text: str) -> list[TokenTree]:
    """Parses space-separated tokens into trees, with a nested list for each pair of brackets."""
    stack: list[list[TokenTree]] = [[]]
    for word in text.split():
        if word in "([{" and len(stack) < _MAX_NESTING:
            stack.append([])
            stack[-2].append(stack[-1])
        elif word == _TRUNCATED:
            for level in stack:
                level.append(word)
        elif word in ")]}" and len(stack) > 1:
            stack.pop()
        elif word[-1].isalnum() or word[-1] == "_" or word == "=>":
            stack[-1].append(word)
        else:
            # Punctuation is split into characters, because `>>` may be one token in the pattern but two in the
            # arguments, or the reverse.
            stack[-1].extend(word)
    return stack[0]


def _match_sequence(pattern: list[TokenTree], tokens: list[TokenTree], cursor: int, captures: Captures) -> int | None:
    """Returns the position after the tokens that a pattern matches, or None if the pattern does not match.

    Like rustc's matcher, this function never backtracks.
    """
    pattern_position = 0
    while pattern_position < len(pattern):
        part = pattern[pattern_position]
        if part == _TRUNCATED or tokens[cursor : cursor + 1] == [_TRUNCATED]:
            return len(tokens)
        pattern_position += 1
        following = pattern[pattern_position] if pattern_position < len(pattern) else ""
        end: int | None
        if part == "$" and isinstance(following, list):
            pattern_position += 2
            end = _match_repetition(following, tokens, cursor, captures)
        elif isinstance(part, str) and part.startswith("$") and ":" in part:
            name, _, kind = part.partition(":")
            end = _match_fragment(kind, tokens, cursor, following)
            if end is not None and (captured := _last_segment(tokens[cursor:end])):
                captures.setdefault(name, []).append(captured)
        elif cursor == len(tokens):
            return None
        elif isinstance(part, list) and isinstance(group := tokens[cursor], list):
            end = cursor + 1 if _match_sequence(part, group, 0, captures) == len(group) else None
        else:
            end = cursor + 1 if part == tokens[cursor] else None
        if end is None:
            return None
        cursor = end
    return len(tokens) if tokens[cursor : cursor + 1] == [_TRUNCATED] else cursor


def _match_repetition(pattern: list[TokenTree], tokens: list[TokenTree], cursor: int, captures: Captures) -> int:
    # The repetition's separator is not recorded, so any of the usual ones is accepted.
    """Matches the pattern inside a `$(...)*` as often as possible, and returns the position after the last match."""
    start = cursor
    while start < len(tokens) and (end := _match_sequence(pattern, tokens, start, captures)) and end > start:
        cursor = end
        has_separator = tokens[end : end + 1] in ([","], [";"], ["|"], ["+"])
        start = end + 1 if has_separator else end
    return cursor


def _match_fragment(kind: str, tokens: list[TokenTree], start: int, following: TokenTree) -> int | None:
    """Returns the position after a fragment such as `$x:expr`, or None if no such fragment is at `start`."""
    if kind == "vis":
        if tokens[start : start + 2] == ["pub", ["crate"]]:
            return start + 2
        return start + 1 if tokens[start : start + 1] == ["pub"] else start
    if kind in _SINGLE_TREE_FRAGMENTS or kind == "lifetime":
        if start == len(tokens) or (kind == "ident" and not str(tokens[start]).isidentifier()):
            return None
        length = 2 if tokens[start] == "'" else 1  # A lifetime is a quote followed by a name.
        return min(start + length, len(tokens))
    end = depth = 0
    for end in range(start, len(tokens) + 1):
        token = tokens[end] if end < len(tokens) else None
        if token is None:
            break
        if depth <= 0 and (token in (",", ";", "=>", _TRUNCATED) or (end > start and token == following)):
            break
        if kind in ("ty", "path"):
            if depth <= 0 and end > start and _is_name(token) and _is_name(tokens[end - 1]) and tokens[end - 2] != "'":
                break  # Another type starts here, with no separator before it.
            if token == "<":
                depth += 1
            elif token == ">":
                depth -= 1
    return end if end > start else None


def _is_name(token: TokenTree) -> bool:
    return str(token).isidentifier() and token not in ("mut", "dyn", "const")


def _last_segment(tokens: list[TokenTree]) -> str:
    names = tokens[: tokens.index("<")] if "<" in tokens else tokens
    return names[-1] if names and isinstance(names[-1], str) else ""
