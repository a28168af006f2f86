"""Stores and reads what users write themselves: chunks (plain notes), facts and documents, with their links."""
