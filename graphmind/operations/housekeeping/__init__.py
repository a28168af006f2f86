"""Keeping the memory small and clean."""
