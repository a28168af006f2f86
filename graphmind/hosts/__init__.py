"""Wires graphmind into agents' configuration, and takes it out again. Only commands call what writes here."""
