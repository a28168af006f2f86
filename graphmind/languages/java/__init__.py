"""Holds the code that parses Java, resolves its names, reads its build files and builds its test commands."""
