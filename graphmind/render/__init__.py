"""Answers, their formats and the token budget."""
