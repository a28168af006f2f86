"""The project's risks, and the graph as a page or a diagram."""

from graphmind.operations.pictures import export, panoramic, view  # noqa: F401
