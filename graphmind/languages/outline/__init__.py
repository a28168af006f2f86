"""This package handles the languages that have only a tree-sitter query.

Their files get an outline of definitions, but their calls are not resolved.
"""
