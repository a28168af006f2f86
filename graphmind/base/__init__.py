"""Holds errors, atomic writes and other small utilities, which any other package may import."""
