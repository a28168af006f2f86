"""Runs the resolver on files that are held in memory, in any order, and counts its work."""

import gc
import sys
from collections import defaultdict

import msgspec

from graphmind.languages.extract import extract
from graphmind.languages.resolver import Resolver
from graphmind.resolve.paths import Paths
from graphmind.store.schema import Edge
from graphmind.syntax.facts import wildcard_imports_of
from graphmind.syntax.grammars import language_of


class MemorySources:
    def __init__(self, files, root="/project"):
        """`files` holds the text of each path. Manifests are read from `root`."""
        self.root, self.paths = str(root), Paths(set(files))
        self.extractions = {
            path: extract(path, files[path], language) for path in sorted(files) if (language := language_of(path))
        }
        self._publishers = defaultdict(list)
        for path, extraction in self.extractions.items():
            for key in extraction.facts.published:
                self._publishers[key].append(path)

    def facts(self, path):
        return msgspec.msgpack.encode(self.extractions[path].facts) if path in self.extractions else None

    def wildcard_imports(self, path):
        head = wildcard_imports_of(self.extractions[path].facts) if path in self.extractions else None
        return head and msgspec.msgpack.encode(head)

    def publishers(self, key):
        return self._publishers.get(key, ())

    def resolve(self, paths=None):
        """The result for each of these files, from one new resolver."""
        resolver = Resolver(self)
        return {
            path: resolver.resolve(0, path, language_of(path), self.extractions[path].uses)
            for path in (self.extractions if paths is None else paths)
        }

    def resolved_calls(self, results):
        """Each as (path, line, name, the target's path, the target's label)."""
        places = {
            outline.id: (path, outline.label)
            for path, extraction in self.extractions.items()
            for outline in extraction.outlines
        }
        return [
            (path, edge.line, edge.name, *places[edge.target])
            for path, result in results.items()
            for edge in map(Edge._make, result.edges)
            if edge.kind == "calls" and edge.resolution == "resolved"
        ]


def counting_calls(function):
    """The function's result, and how many Python and built-in calls it made."""
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += event in ("call", "c_call")

    # The collector would count the freeing of earlier resolvers.
    gc.disable()
    sys.setprofile(note)
    try:
        return function(), count
    finally:
        sys.setprofile(None)
        gc.enable()
