"""Trails, summaries and usage: what sessions leave for later ones."""
