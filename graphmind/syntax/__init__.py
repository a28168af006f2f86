"""Turns one file into language-neutral facts. Nothing here looks at a second file."""
