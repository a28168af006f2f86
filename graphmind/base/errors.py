"""Defines the errors that a user can act on. Any other exception is a bug, and exits with 99."""


class GraphmindError(Exception):
    """An operation failed, and the message says why."""

    code = "INTERNAL"
    exit_code = 99


class UsageError(GraphmindError):
    """The request is wrong: an unknown argument, a bad pattern, a path that is not there."""

    code = "BAD_PARAMS"
    exit_code = 2


class UnknownOperationError(UsageError):
    """No operation has the requested name."""

    code = "UNKNOWN_METHOD"


class BusyError(GraphmindError):
    """Another process held a lock for longer than the time limit."""

    code = "BUSY"


class NotFoundError(GraphmindError):
    """The memory has no record or stash (saved search result) with the requested id or name."""

    code = "NOT_FOUND"
    exit_code = 4


class MemoryFileError(GraphmindError):
    """The memory file is damaged, or was written by a newer graphmind. The file is left unchanged."""

    code = "MEMORY_UNREADABLE"
    exit_code = 4
