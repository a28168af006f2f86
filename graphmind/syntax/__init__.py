"""Holds the language-neutral part of parsing: the base walker, and the facts that it extracts from one file."""
