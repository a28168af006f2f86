"""This package resolves names. It turns each file's facts into edges, with one lazy evaluator for all languages."""
