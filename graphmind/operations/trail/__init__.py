"""Declares the `trail.*` operations."""
