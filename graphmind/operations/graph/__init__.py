"""Declares the `graph.*` operations, which draw the code graph as a diagram or as an HTML page."""
