"""Declares the `task.*` operations."""
