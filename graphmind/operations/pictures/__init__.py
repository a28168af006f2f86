"""The project's risks, and the graph as a page or a diagram."""
