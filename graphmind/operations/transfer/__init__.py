"""The memory's backups, exports and imports."""
