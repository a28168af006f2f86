"""Keeps the memory small and safe: consolidating, purging, forgetting and restoring."""
