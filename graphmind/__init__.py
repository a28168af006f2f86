"""One graph of a codebase, for coding agents and the people who work with them."""

# Every command imports this module, even one that only forwards its request to a running worker. To keep that quick,
# import only modules that Python has already loaded. Even `typing` is too slow.
import os

if os.name == "nt":
    # Windows would look for `git` in the current folder first, and so could run a program from a repository.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"

TYPE_CHECKING = False  # Type checkers treat this like `typing.TYPE_CHECKING`.
if TYPE_CHECKING:
    from graphmind.base.errors import BusyError, GraphmindError, MemoryFileError, NotFoundError, UsageError
    from graphmind.workspace import Workspace

__version__ = "0.1.0"
__all__ = ["BusyError", "GraphmindError", "MemoryFileError", "NotFoundError", "UsageError", "Workspace", "__version__"]


def __getattr__(name: str) -> object:
    """Import a public name when it is first used, so that importing the package stays quick."""
    if name not in __all__:
        raise AttributeError(f"module 'graphmind' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("graphmind.workspace" if name == "Workspace" else "graphmind.base.errors"), name)
