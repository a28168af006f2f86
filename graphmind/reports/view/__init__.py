"""Makes one HTML file that shows a project. `contents` is its data, and `page/` has its markup, style and scripts."""
