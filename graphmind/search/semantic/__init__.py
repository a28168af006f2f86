"""Answers a question in plain words, by ranking chunks of code with BM25, vectors and the graph."""
