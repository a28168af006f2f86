"""Declares the operations that keep the memory small and clean."""
