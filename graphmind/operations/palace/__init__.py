"""Declares the `palace.*` operations."""
