"""Declares the `code.*` operations."""
