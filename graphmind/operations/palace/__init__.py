"""Declares the `palace.*` operations. A stash is a result saved under a name, and a palace is a set of stashes."""
