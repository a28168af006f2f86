"""Writes and reads the records that users write themselves: chunks, facts and documents, with their links."""
