"""Implements palaces, as in the search tool mpg. A palace holds stashes, which are named sets of search results."""
