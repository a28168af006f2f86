"""Stashes: named sets of search results, as in mpg's mind palace."""
