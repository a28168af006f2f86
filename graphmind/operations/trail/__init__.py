"""Declares the `trail.*` operations. A trail is a saved investigation: the symbols visited and what was concluded."""
