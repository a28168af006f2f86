"""Declares the `graph.*` operations."""
