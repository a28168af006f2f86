"""Builds what answers show of records, as data and as lines of text."""
