"""Run the benchmarks named on the command line, or else the one beside the peers, on a fresh copy of Django 5.2."""

import compileall
import os
import sys
from pathlib import Path

import graphmind
from bench import hooks, memory, reports, scale, search, side_by_side, transfer, upkeep
from bench import map as maps
from bench.common import copy_of, django

BENCHMARKS = {
    "peers": side_by_side.compare,
    "lines": search.same_lines,
    "fuzzy": search.fuzzy,
    "hooks": hooks.hooks,
    "map": maps.overview,
    "reports": reports.reports,
    "memory": memory.scale,
    "transfer": transfer.transfer,
    "upkeep": upkeep.upkeep,
    "copies": scale.copies,
    "linux": scale.linux,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"no benchmark is named {min(unknown)}; there are {', '.join(BENCHMARKS)}")
    # As an install would have it.
    compileall.compile_dir(Path(graphmind.__file__).parent, quiet=1)
    for name in names or ["peers"]:
        print(name, flush=True)
        # The benchmarks' snapshots stay out of the user's data folder.
        with copy_of(django()) as root:
            os.environ["XDG_DATA_HOME"] = str(root.parent / "data")
            BENCHMARKS[name](root)


if __name__ == "__main__":
    main(sys.argv[1:])
