"""Compares the texts of records, to tell true duplicates from texts that are merely similar."""
