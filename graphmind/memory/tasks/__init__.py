"""Stores a task as a series of artifacts, one for each step, and computes summaries and trust from them."""
