"""Keeps the index up to date. It lists the files, extracts their facts, resolves their uses and writes the rows."""
