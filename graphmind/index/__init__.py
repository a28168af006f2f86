"""Keeps the index equal to the files: walk, extract, resolve, rank, write."""
