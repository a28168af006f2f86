"""Declares the `palace.*` operations, which save results as named stashes and work with those."""
