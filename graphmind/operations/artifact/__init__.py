"""Declares the `artifact.*` operations."""
