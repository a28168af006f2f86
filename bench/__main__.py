"""Run the benchmarks named on the command line, or else the one beside the peers, on a fresh copy of Django 5.2."""

import compileall
import sys
from pathlib import Path

import graphmind
from bench import memory, scale, search, side_by_side
from bench.common import copy_of, django

BENCHMARKS = {
    "peers": side_by_side.compare,
    "lines": search.same_lines,
    "fuzzy": search.fuzzy,
    "memory": memory.scale,
    "copies": scale.copies,
    "linux": scale.linux,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"no benchmark is named {min(unknown)}; there are {', '.join(BENCHMARKS)}")
    # As an install would have it.
    compileall.compile_dir(Path(graphmind.__file__).parent, quiet=1)
    with copy_of(django()) as root:
        for name in names or ["peers"]:
            print(name, flush=True)
            BENCHMARKS[name](root)


main(sys.argv[1:])
