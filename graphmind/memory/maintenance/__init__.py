"""Keeps the memory small and safe, by consolidating, purging, forgetting and restoring records."""
