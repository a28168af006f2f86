"""Declares the `session.*` operations."""
