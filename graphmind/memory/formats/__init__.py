"""Reads and writes the memory as files: graphmind's own export, and other systems' formats."""
