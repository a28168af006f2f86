"""Stores what a session leaves for later ones: its summary, and the trails of its investigations."""
