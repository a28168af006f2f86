"""Stores what has been learned about the code: records, their links, and their anchors in the graph."""
