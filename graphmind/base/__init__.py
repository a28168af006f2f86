"""Holds errors, atomic writes and other small utilities. Hooks may import any of them."""
