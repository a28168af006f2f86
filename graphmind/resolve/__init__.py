"""Turns facts into edges, with one lazy evaluator for all languages."""
