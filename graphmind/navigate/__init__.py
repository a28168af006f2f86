"""Answers questions about symbols: where they are defined, what they use, and what uses them."""
