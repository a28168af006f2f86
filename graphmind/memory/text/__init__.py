"""Compares the texts of records, to tell a duplicate from a text that only looks like one."""
