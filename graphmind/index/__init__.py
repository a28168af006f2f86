"""This package keeps the index equal to the files: it lists them, extracts facts, resolves uses and writes rows."""
