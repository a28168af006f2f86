"""What hooks ask after an edit and after a commit. Neither uses the index, so neither waits for one."""

from graphmind.operations.edits import commits, notes  # noqa: F401
