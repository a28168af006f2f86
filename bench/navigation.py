"""Answer 30 navigation questions with graphmind, and with ripgrep plus reading the enclosing functions.

graphmind is right if its default answer names every true place and calls no other certain. ripgrep's reader is taken to
be perfect: it is right if every true place was printed, and it reads nothing where the matching lines are enough.
"""

from __future__ import annotations

import ast
import builtins
import re
import subprocess
import sys
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench.common import CACHE, GRAPHMIND, copy_of, printed, report
from graphmind.render.budget import tokens_in

_COMMANDS = {
    "definition": ["def"],
    "callers": ["callers"],
    "callees": ["callees"],
    "subclasses": ["implementations"],
    "importers": ["imports"],
    "where": ["seek", "--mode", "semantic", "--context", "0", "--page", "1", "--page-size", "5"],
}
_PLACE = re.compile(r"(?:([\w/]+\.py)|^ ):([\d,]+)")


class Outcome(NamedTuple):
    right: bool
    tokens: int
    searched: int = 0  # The part of them that ripgrep printed.


class Span(NamedTuple):
    path: str
    first: int
    line: int
    last: int
    owner: str  # Its class.


@cache
def functions(root: Path, path: str) -> list[Span]:
    found = []
    for parent in ast.walk(ast.parse((root / path).read_text())):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                first = min(part.lineno for part in (node, *node.decorator_list))
                found.append(Span(path, first, node.lineno, node.end_lineno or 0, getattr(parent, "name", "")))
    return found


def around(root: Path, place: str) -> list[Span]:
    """The innermost last."""
    path, _, line = place.partition(":")
    return sorted(function for function in functions(root, path) if function.first <= int(line) <= function.last)


class Reader:
    """Searches and reads, and counts all that it is shown."""

    def __init__(self, root: Path) -> None:
        self.root, self.searched, self.read_text = root, "", ""
        self.seen: set[str] = set()
        self._read: set[Span] = set()

    def search(self, pattern: str, *flags: str) -> dict[str, str]:
        output = printed(["rg", "-n", "--heading", "--sort=path", "-tpy", *flags, "-e", pattern], self.root)
        self.searched += output
        hits = {}
        for path, *lines in (group.splitlines() for group in output.split("\n\n") if group):
            hits |= {f"{path}:{number}": text for number, _, text in (line.partition(":") for line in lines)}
        self.seen |= hits.keys()
        return hits

    def read_around(self, place: str) -> str:
        spans = around(self.root, place)[-1:]
        if not spans or spans[0] in self._read:
            return ""
        self._read.add(span := spans[0])
        self.seen.add(f"{span.path}:{span.line}")
        text = "".join((self.root / span.path).read_text().splitlines(keepends=True)[span.first - 1 : span.last])
        self.read_text += text
        return text


def with_ripgrep(root: Path, question: dict[str, Any]) -> Outcome:
    reader, truth = Reader(root), set(question["truth"])
    owner, _, name = question["subject"].rpartition(".")
    match question["kind"]:
        case "definition":
            # Among namesakes, the lines of their classes tell which is meant.
            if len(hits := reader.search(rf"^\s*(async )?def {name}\b")) > 1:
                reader.search(rf"^\s*class {owner}\b")
        case "callers":
            for place, text in reader.search(rf"\b{name}\(").items():
                if not text.lstrip().startswith("def "):
                    reader.read_around(place)
        case "callees":
            hits = reader.search(rf"^\s*(async )?def {name}\b")
            body = reader.read_around(next(hit for hit in hits if around(root, hit)[-1].owner == owner))
            called = set(re.findall(r"\b([A-Za-z_]\w*)\(", body)) - {name, *dir(builtins)}
            # A name that is first given to a variable counts too.
            called |= set(re.findall(r"^\s*\w+ = (?:[\w.]+\.)?(\w+)$", body, re.MULTILINE))
            reader.search(rf"^\s*(def|class) ({'|'.join(sorted(called))})\b")
        case "subclasses":
            names = [name]
            while names:
                hits = reader.search(rf"^\s*class \w+\(.*\b({'|'.join(names)})\b")
                names = [re.findall(r"class (\w+)", text)[0] for text in hits.values()]
        case "importers":
            forms = rf"from (\.|{owner}\.){name} import|from (\.|{owner}) import .*\b{name}\b|import {owner}\.{name}\b"
            reader.search(rf"^\s*({forms})")
        case "where":
            # Definitions are read first, and reading stops at the answer.
            hits = reader.search(question["pattern"], "-i")
            for place in sorted(hits, key=lambda hit: "def " not in hits[hit]):
                if reader.read_around(place) and truth & {
                    f"{function.path}:{function.line}" for function in around(root, place)
                }:
                    break
    right = bool(truth & reader.seen) if question["kind"] == "where" else truth <= reader.seen
    return Outcome(right, tokens_in(reader.searched + reader.read_text), tokens_in(reader.searched))


def with_graphmind(root: Path, question: dict[str, Any]) -> Outcome:
    kind, truth = question["kind"], set(question["truth"])
    output = printed([GRAPHMIND, "--warm", "off", *_COMMANDS[kind], question["subject"]], root)
    if kind == "where":
        shown = {
            f"{function.path}:{function.line}" for place in _seek_places(output) for function in around(root, place)
        }
        return Outcome(bool(truth & shown), tokens_in(output))
    named: dict[bool, set[str]] = {True: set(), False: set()}
    certain, path = True, ""
    # A name that several definitions have is answered for each, the exact match first.
    first = output.partition(" definitions match\n")[2]
    first = re.split(r"\n(?=.* resolved, \d+ possible$)", first, flags=re.MULTILINE)[0] or output
    for line in first.splitlines()[kind != "definition" :]:
        certain = certain and not line.startswith("possible")
        for written, numbers in _PLACE.findall(line):
            path = written or path
            # In `callees`, a row starts with the lines of the calls.
            if written or kind != "callees":
                named[certain] |= {f"{path}:{number}" for number in numbers.split(",")}
    return Outcome(named[True] - {*question.get("also", ())} <= truth <= named[True] | named[False], tokens_in(output))


def _seek_places(output: str) -> list[str]:
    places, path = [], ""
    for line in output.splitlines():
        if file := re.match(r"[\w/]+\.py", line):
            path = file[0]
        elif (number := re.match(r"(\d+):", line)) and path:
            places.append(f"{path}:{number[1]}")
    return places


def main() -> None:
    here, corpus = Path(__file__).parent, CACHE / "python-rich"
    if not corpus.is_dir():
        fetch = [here / "accuracy/get_corpus.py", here / "accuracy/calls/corpora.json", corpus.name, corpus]
        subprocess.run([sys.executable, *fetch], check=True)
    totals: dict[str, Counter[str]] = {kind: Counter() for kind in (*_COMMANDS, "all")}
    ratios = []
    with copy_of(corpus) as root:
        for question in tomllib.loads((here / "navigation.toml").read_text())["question"]:
            ours, theirs = with_graphmind(root, question), with_ripgrep(root, question)
            ratios.append(ours.tokens / theirs.tokens)
            sides = (f"{reading.tokens:,} tokens{'' if reading.right else ', wrong'}" for reading in (ours, theirs))
            report(f"{question['kind']} {question['subject']}"[:44], " against ".join(sides))
            for total in (totals[question["kind"]], totals["all"]):
                total.update(asked=1, right=ours.right, tokens=ours.tokens, searched=theirs.searched)
                total.update(their_right=theirs.right, their_tokens=theirs.tokens)
    for kind, sums in totals.items():
        print(
            f"{kind} ({sums['asked']}): graphmind {sums['right']:d} right in {sums['tokens']:,} tokens; ripgrep "
            f"{sums['their_right']:d} in {sums['their_tokens']:,}, {sums['searched']:,} of them its own output; "
            f"ratio {sums['tokens'] / sums['their_tokens']:.2f}"
        )
    print(f"the median question's ratio is {median(ratios):.2f}")


if __name__ == "__main__":
    main()
