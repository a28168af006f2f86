"""Finds the records that answer a question."""
