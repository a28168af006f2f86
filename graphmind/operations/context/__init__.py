"""Declares the `context.*` operations, which tell an agent what to know before it starts work."""
