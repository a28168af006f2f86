"""The `graphmind` program."""

import sys

from graphmind.errors import GraphmindError


def main() -> None:
    from graphmind.frontends.cli import build

    try:
        build()(prog_name="graphmind")
    except GraphmindError as error:
        print(f"graphmind: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
