"""Handles the languages that graphmind reads with only a tree-sitter query, such as Lua and Swift.

Their files get an outline, which is a list of definitions. Their calls are not resolved.
"""
