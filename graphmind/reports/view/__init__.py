"""Builds the HTML page of `view`. `contents.py` gathers the page's data, and `page/` holds its markup and scripts."""
