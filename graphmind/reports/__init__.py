"""Answers questions about a whole project: its map, its health, and diagrams of its structure."""
