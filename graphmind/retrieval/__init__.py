"""Ranks texts for a question, by words and by vectors. Code search and memory search both use it."""
