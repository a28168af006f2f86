"""Declares the `report.*` operations."""
