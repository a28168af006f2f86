"""Declares the `context.*` operations."""
