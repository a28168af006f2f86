"""Implements the palace: a collection of stashes, each a named set of search results, as in the tool mpg."""
