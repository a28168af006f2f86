"""Declares the memory's backups, exports and imports."""
