"""Runs an operation for any frontend: parses the request, adds notes and notices, and fits the answer to its budget."""
