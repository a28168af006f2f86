"""Stores what has been learned about the code: records, links between records, and anchors that tie them to code."""
