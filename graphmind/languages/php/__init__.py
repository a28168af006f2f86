"""Holds the code that parses PHP, resolves its names, reads its manifests and builds its test commands."""
