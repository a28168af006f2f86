"""Trails, summaries and usage: what sessions leave for later ones."""

# isort: off
from graphmind.operations.sessions import trail_save, trails, trail_resume, trail_merge, briefing, summaries, efficiency

__all__ = ["briefing", "efficiency", "summaries", "trail_merge", "trail_resume", "trail_save", "trails"]
