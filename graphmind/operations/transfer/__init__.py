"""The memory's backups, exports and imports."""

from graphmind.operations.transfer import backups, exports, imports

__all__ = ["backups", "exports", "imports"]
