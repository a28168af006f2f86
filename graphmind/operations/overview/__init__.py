"""The project at a glance."""

from graphmind.operations.overview import project_map

__all__ = ["project_map"]
