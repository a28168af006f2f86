"""Every language that has only a tree-sitter query, and so an outline but no resolved calls."""
