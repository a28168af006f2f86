"""Declares the `memory.*` operations."""
