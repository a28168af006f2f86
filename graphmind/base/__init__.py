"""Errors, atomic writes and other small things that all the rest uses. A hook may import any of it."""
