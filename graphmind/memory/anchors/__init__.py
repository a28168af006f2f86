"""Ties records to code, and finds that code again after it was moved, renamed or edited."""
