"""Runs an operation for any frontend: parses the request, adds stored notes, and fits the answer to its budget."""
