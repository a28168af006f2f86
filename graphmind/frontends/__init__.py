"""Holds the ways in which programs and people reach the operations: the command line, the servers and hooks."""
