"""Runs git, finds its folders and parses its diffs. No other package runs git itself."""
