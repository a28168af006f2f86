"""This package finds the definition that each name in the code refers to.

It turns each file's facts (its parsed definitions and expressions) into edges, with one evaluator for all languages.
"""
