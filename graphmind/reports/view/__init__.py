"""One HTML file that shows a project: `contents` is its data, and `page/` its markup, style and scripts."""
