"""Stores tasks as a series of artifacts, one for each step, and computes digests and trust from them."""
