"""Declares the `memory.*` operations, which store, search and maintain what has been learned about the code."""
